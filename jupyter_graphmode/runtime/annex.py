"""What a function with hooks carries for the tools that look inside functions.

Numba cannot read our hooks, but compiles whichever attribute `__numba__` names: the same function
without them. Cloudpickle sends a function's `__dict__`, and with it what `travel` needs.
"""

import types
import weakref
from collections.abc import Iterator
from typing import Any

from . import travel

_PLAIN = "__graphmode_plain__"
_OURS = ("__numba__", _PLAIN)


class Annex(dict[str, Any]):
    """A hooked function's `__dict__`.

    It does not list our entries. If `functools.wraps` copied them, Numba would compile the wrapped
    function in place of the wrapper.
    """

    def __init__(self, function: types.FunctionType, plain: types.FunctionType) -> None:
        super().__init__(vars(function) | {"__numba__": _PLAIN, _PLAIN: plain})
        self._function = weakref.ref(function)

    def _listed(self) -> dict[str, Any]:
        return {key: value for key, value in super().items() if key not in _OURS}

    def __iter__(self) -> Iterator[str]:
        return iter(self._listed())

    def __len__(self) -> int:
        return len(self._listed())

    def __repr__(self) -> str:
        return repr(self._listed())

    def keys(self) -> Any:
        return self._listed().keys()

    def values(self) -> Any:
        return self._listed().values()

    def items(self) -> Any:
        return self._listed().items()

    def __reduce__(self) -> tuple[Any, ...]:
        function = self._function()
        tickets = travel.tickets(function) if function else []
        return _arrived, (self._listed(), tickets, self[_PLAIN])


def _arrived(
    listed: dict[str, Any], tickets: list[travel.Ticket], plain: types.FunctionType
) -> dict[str, Any]:
    travel.arrive(tickets)
    if tickets:
        function, *_ = tickets[0]
        annex(function, plain)  # Dask pickles a task again on its way to the worker
    return listed


def annex(function: types.FunctionType, plain: types.FunctionType) -> None:
    function.__dict__ = Annex(function, plain)
