"""Context managers: the user's own, and an `np.errstate` that ignores errors."""

import functools
from collections.abc import Iterable
from typing import Any

import numpy as np

from ...ir.errors import Declined
from ..builder import Builder
from ..containers import heap
from ..primitives.float_errors import FLAGS
from ..registry import defines
from ..values import NONE, Aggregate, Restore, Static, Value, literal, refusal
from .classes import special_method

_KINDS = ("all", "under", *FLAGS)


class ErrorState(Aggregate):
    """The kinds of error that it ignores."""

    description = "an `np.errstate`"
    is_transient = True


class Entered(Aggregate):
    """A manager inside its `with`. A continuation has a `with` of its own on what this becomes."""

    description = "a context manager"

    def restored(self, restore: Restore, made: dict[int, Any]) -> Any:
        return _Resumed(restore(self[0]))


class Ignoring(Entered):
    """An `ErrorState` inside its `with`."""

    def restored(self, restore: Restore, made: dict[int, Any]) -> Any:
        actions: dict[str, Any] = {kind.value: "ignore" for kind in self}
        return np.errstate(**actions)


class _Resumed:
    def __init__(self, manager: Any) -> None:
        self._manager = manager

    def __enter__(self) -> None:
        pass

    @property
    def __exit__(self) -> Any:
        """The manager's own, so that no frame of ours stands between."""
        return functools.partial(type(self._manager).__exit__, self._manager)


@defines(np.errstate)
def error_state(b: Builder, /, **actions: Value) -> ErrorState:
    for kind, action in actions.items():
        if kind not in _KINDS or b.static(action, f"`{kind}`") != "ignore":
            raise Declined(
                "`np.errstate` is compiled only to ignore errors", "put it round the loop"
            )
    return ErrorState(map(Static, actions))


def ignored_flags(values: Iterable[Value]) -> int:
    kinds = {kind.value for value in values if isinstance(value, Ignoring) for kind in value}
    return sum(flag for kind, flag in FLAGS.items() if {kind, "all"} & kinds)


def manager(b: Builder, value: Value, has_jump: bool) -> Entered:
    if isinstance(value, ErrorState):
        return Ignoring(value)
    methods = (special_method(b, value, name) for name in ("__enter__", "__exit__"))
    if not heap.is_instance(value) or not all(methods):
        raise refusal("`with` on", value, "put it round the loop")
    if has_jump:
        raise Declined("a jump out of a `with` is not compiled", "put the `with` round the loop")
    return Entered([value])


def enter(b: Builder, entered: Entered) -> Value:
    if isinstance(entered, Ignoring):
        return NONE
    return b.call(special_method(b, entered[0], "__enter__"), entered[0])


def leave(b: Builder, entered: Entered) -> None:
    if not isinstance(entered, Ignoring):
        b.call(special_method(b, entered[0], "__exit__"), entered[0], *[literal(None)] * 3)
