"""What a function with hooks carries for the tools that look inside functions.

Numba cannot read our hooks, but compiles whichever attribute `__numba__` names: the same function
without them. Cloudpickle sends a function's `__dict__`, and with it what `travel` needs.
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


class _Luggage:
    def __init__(self, function: types.FunctionType, plain: types.FunctionType) -> None:
        self._function = weakref.ref(function)
        self._plain = plain

    def __reduce__(self) -> tuple[Any, ...]:
        function = self._function()
        return _arrived, (pickling.tickets(function) if function else [], self._plain)


def _arrived(tickets: list[pickling.Ticket], plain: types.FunctionType) -> _Luggage | None:
    pickling.arrive(tickets)
    if not tickets:
        return None
    function, *_ = tickets[0]
    return annex(function, plain)  # Dask pickles a task again on its way to the worker


def annex(function: types.FunctionType, plain: types.FunctionType) -> _Luggage:
    luggage = _Luggage(function, plain)
    ours = {"__graphmode__": luggage, "__numba__": _PLAIN, _PLAIN: plain}
    function.__dict__ = _Attributes(vars(function) | ours)
    return luggage
