"""The progress line that shows while a cell compiles."""

from typing import Any

from IPython.display import display


class Progress:
    """One line that says what is being compiled, and is emptied afterwards."""

    def __init__(self) -> None:
        self._handle: Any = None
        self._shown = ""

    def __call__(self, what: str) -> None:
        if what == self._shown:
            return
        self._shown, bundle = what, {"text/plain": what and f"graphmode: {what}"}
        if self._handle:
            self._handle.update(bundle, raw=True)
        else:
            self._handle = display(bundle, raw=True, display_id=True)
