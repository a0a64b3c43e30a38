"""Gives hooks to the functions that a library calls back: lambdas, and those from other cells.

The library gets the very function that the user passed. A detour (`backend/jit/detours.py`) sends
its calls to the fast entry or to an instrumented clone, until the clone's hooks sleep.
"""

import contextlib
import ctypes
import functools
import types
from typing import Any

from ...backend.abi.objects import are_as_assumed
from ...backend.jit.detours import Detour, Router, known_detour, set_detour
from ...frontend.cpython.source import hooked_source, source_of
from ...ir.errors import Declined
from ...ops.inputs.ownership import is_users
from ..context import CURRENT, running_context
from ..fast_entry.hook import FastEntry
from ..fast_entry.pricing import may_gain
from ..faults import faults_as_refusals
from ..options import Options
from ..regions.loop import LoopRegion
from ..regions.recursion import is_recursive
from ..tiering.accounts import ENTRY_COST, Gate, Hook, current_aside, totals
from .clones import Cloner

_ROUTING_COST, _BATCH = ENTRY_COST / 20, 32  # so many lambdas are paid for at once
_WORTH_OF_CALL = _ROUTING_COST / 2  # of one that a fast entry takes or counts


@functools.cache
def _router() -> Router:
    return Router(CURRENT, current_aside)


def offer(
    callback: Any, clone: Cloner, options: Options | None = None, is_ours: bool = False
) -> Detour | None:
    """One that `is_ours` was written under the magic. Any other is left alone outside a cell."""
    if type(callback) is functools.partial:
        callback = callback.func
    function = callback.__func__ if type(callback) is types.MethodType else callback
    if type(function) is not types.FunctionType or current_aside():
        return None
    is_known, detour = known_detour(function.__code__)
    if not is_known and (is_ours or running_context()):
        detour = set_detour(function.__code__, _detour(function, clone, options, is_ours))
    if detour:
        _router().route(function)
    return detour


def _detour(
    function: types.FunctionType, clone: Cloner, options: Options | None, is_ours: bool
) -> Detour | None:
    if not is_users(function) or not are_as_assumed():
        return None
    with contextlib.suppress(Declined), faults_as_refusals():
        source, own = source_of(function), function.__code__
        # From Python 3.12 on, each level of a recursion would go through C.
        if not may_gain(source) or is_recursive(source):
            return None
        is_hooked = hooked_source(own) is not None
        code = own if is_hooked else clone(function, options).__code__
        hooks = [one for one in code.co_consts if isinstance(one, Hook)]
        entry = next((one for one in hooks if isinstance(one, FastEntry)), None)
        if entry and code.co_freevars == own.co_freevars == tuple(sorted(source.layout.free)):
            _router()
            entry.is_called_back = True
            gate = _gate([] if is_hooked else [one for one in hooks if one is not entry])
            outside = is_hooked or is_ours or None
            return Detour(
                ctypes.addressof(entry.direct), None if is_hooked else code, gate, entry, outside
            )
    return None


def _gate(hooks: list[Hook]) -> Gate:
    """Without the hooks of branches, which may never be reached and so never sleep."""
    gate = Gate([one for one in hooks if one.gates or isinstance(one, LoopRegion)] or hooks)
    gate.on = any(one.on for one in gate.hooks)
    return gate


class LambdaHook(Hook):
    """Stands round a lambda. It sleeps if such functions are made more often than called back."""

    def __init__(self, options: Options | None, clone: Cloner) -> None:
        super().__init__()
        self.options, self._clone = options, clone
        self._seen = totals.progress

    def __reduce__(self) -> tuple[Any, ...]:
        return LambdaHook, (self.options, self._clone)

    def reset(self) -> None:
        super().reset()
        self._unbilled = 0

    def made(self, function: types.FunctionType) -> types.FunctionType:
        if current_aside():
            self.sleep()
        elif self._unbilled:
            self._unbilled -= 1
            _router().route(function)
        elif detour := offer(function, self._clone, self.options, is_ours=True):
            before, self._seen = self._seen, totals.progress + detour.hook.calls * _WORTH_OF_CALL
            self.earn(max(self._seen - before, 0) - _BATCH * _ROUTING_COST)
            self._unbilled = _BATCH - 1
        else:
            self.sleep()
        return function
