"""What a function with hooks carries for the tools that look inside functions.

Numba cannot read our hooks, but compiles whichever attribute `__numba__` names: the same function
without them. Cloudpickle sends a function's `__dict__`, and with it what `pickling.py` needs.
"""

import types
import weakref
from collections.abc import Iterator
from typing import Any

from . import pickling

_PLAIN = "__graphmode_plain__"
_UNLISTED = ("__numba__", _PLAIN)


class _Attributes(dict[str, Any]):
    """A hooked function's `__dict__`.

    It does not list Numba's entries. If `functools.wraps` copied them, Numba would compile the
    wrapped function in place of the wrapper.
    """

    def _listed(self) -> dict[str, Any]:
        return {key: value for key, value in super().items() if key not in _UNLISTED}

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


class _Sources:
    def __init__(self, function: types.FunctionType, plain: types.FunctionType) -> None:
        self._function = weakref.ref(function)
        self._plain = plain

    def __reduce__(self) -> tuple[Any, ...]:
        function = self._function()
        return _unpickled, (pickling.source_records(function) if function else [], self._plain)


def _unpickled(records: list[pickling.SourceRecord], plain: types.FunctionType) -> _Sources | None:
    pickling.restore(records)
    if not records:
        return None
    function, *_ = records[0]
    return add_metadata(function, plain)  # Dask pickles a task again on its way to the worker


def add_metadata(function: types.FunctionType, plain: types.FunctionType) -> _Sources:
    sources = _Sources(function, plain)
    ours = {"__graphmode__": sources, "__numba__": _PLAIN, _PLAIN: plain}
    function.__dict__ = _Attributes(vars(function) | ours)
    return sources
