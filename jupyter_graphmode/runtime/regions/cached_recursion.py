"""A recursion behind `functools.cache`, which native code does again from its outermost call.

Each call that an open frame still makes adds little to a large cache, so it would never repay
copying that. Instead, once the work has repaid compiling, native code tries the outermost call, on
the cache as it was then. If it gets to the end, and can change nothing but the cache, then
Python's frames have changed nothing else either, and are dropped. Otherwise they go on undisturbed.
"""

import ast
import contextvars
import functools
import operator
import sys
import traceback
import types
from typing import Any, NamedTuple

from ...backend.emit.heap_emitter import uses_heap
from ...frontend.analysis.names import class_round
from ...frontend.cpython.source import FunctionSource
from ...frontend.cpython.variables import Variables
from ...infer.resumability import writes_in
from ...ir import control
from ...ir.nodes import Effect
from ...ops.builder import is_new
from ...ops.inputs import cache_objects
from ...ops.inputs.entry import HeapInput
from ...ops.inputs.ownership import is_installed
from ...ops.primitives import functions
from ..context import Context
from ..deopt import continuations
from ..tiering.accounts import CALL_COST
from .recursion import EVERY_CALL, RecursionRegion, is_useless
from .region import Activation, Match

# Nanoseconds: Python's for a hit, and what a new entry costs more when native code makes it.
_HIT, _WRITING_BACK = 200, 1000
_ENOUGH_MISSES = 8192  # to tell that there is nothing to gain
_MAX_ENTRIES = 10_000  # of a cache that is copied on the chance of a long call
_HARMLESS = {control.IF, control.LOOP, control.POLL, control.FRAME_STATE, control.TEST}
_HARMLESS |= {control.TRIPS, control.ASSUME, functions.INVOKE, functions.RECURSE, functions.RETURN}
_HARMLESS |= {functions.SAVE_FIELDS, functions.SAVED_FIELD, functions.RESULT}


def is_cache(decorator: ast.expr) -> bool:
    name = ast.unparse(decorator.func if isinstance(decorator, ast.Call) else decorator)
    return name.removeprefix("functools.") in ("cache", "lru_cache")


def is_cached(source: FunctionSource) -> bool:
    decorators = getattr(source.syntax, "decorator_list", ())
    return any(map(is_cache, decorators)) and not class_round(source.layout.qualname)


class _Outermost(NamedTuple):
    """A call that is under way, and how things stood when it began."""

    region: RecursionRegion
    caller: types.FrameType | None
    variables: Variables
    arguments: list[Any]
    wrapper: Any
    table: dict[Any, Any]
    counts: list[int]


_outermost: contextvars.ContextVar[tuple[_Outermost, ...]] = contextvars.ContextVar(
    "outermost", default=()
)


class _Finished(BaseException):
    """Takes the result past the frames that are dropped."""


class _Stopped(BaseException):
    """Native code has not got to the end."""


class _Host(continuations.StandInHost):
    def _run(self, *args: Any, **keywords: Any) -> Any:
        if cache_objects.is_replaced():
            raise _Stopped
        return super()._run(*args, **keywords)


class CachedRecursionRegion(RecursionRegion):
    __slots__ = ()
    host_class, suffix = _Host, ".__wrapped__"  # the wrapper has already counted this call

    def function_in(self, named: Any) -> Any:
        if type(named) is not cache_objects.WRAPPER or not cache_objects.is_plain(named):
            return None
        function = cache_objects.part(named, "function")
        return function if vars(named).get("__wrapped__") is function else None

    def decide(self, mode: str, variables: Variables, context: Context) -> Activation | None:
        if mode == "always":
            return super().decide(mode, variables, context)
        wrapper = variables.get(self.layout.name)
        call = next((one for one in _outermost.get() if one.region is self), None)
        if not call and len(table := cache_objects.part(wrapper, "table")) <= _MAX_ENTRIES:
            copied = Variables(
                self.layout, variables.globals, variables.cells, dict(variables.locals)
            )
            caller, arguments = sys._getframe(2).f_back, self._arguments(copied)
            cache = wrapper, table.copy(), cache_objects.counts(wrapper)
            call = _Outermost(self, caller, copied, arguments, *cache)
            return Activation(variables, functools.partial(self._run_outermost, call, variables))
        if call and call.wrapper is wrapper and not context.options_for(self.options).check:
            self._try_natively(call, mode, context)
        else:
            self.sleep()
        return None

    def _arguments(self, variables: Variables) -> list[Any]:
        return list(map(variables.get, self.layout.parameters))

    def _run_outermost(self, call: _Outermost, variables: Variables) -> Any:
        self._done = self._credited = self._batch = 0
        self.count_more()
        self.earn(-CALL_COST)
        token = _outermost.set((*_outermost.get(), call))
        try:
            return self.host.run_statements(0, 1, variables)
        except _Finished as finished:
            if finished.args[0] is not call:
                raise
            return finished.args[1]
        finally:
            _outermost.reset(token)
            self.is_due, self._batch = EVERY_CALL, 0

    def _try_natively(self, call: _Outermost, mode: str, context: Context) -> None:
        variables, wrapper = call.variables, call.wrapper
        hits, misses = map(operator.sub, cache_objects.counts(wrapper), call.counts)
        self._done = hits * _HIT + misses * (self._each - _WRITING_BACK)
        if self._done <= self._credited:
            return self.count_more() if misses < _ENOUGH_MISSES else self.sleep()
        with cache_objects.replacing(wrapper, call.table):
            match = self.match(mode, variables, context)
            if match and is_useless(match):
                self.explain(match, variables, context, is_hot=True)
                return self.sleep()
            if match and not match.specialisation.declined and _has_effects(match, wrapper):
                return self.sleep()
            if not match or not self.has_repaid(match, variables, context):
                return self.count_more()
            step = self._may_drop_frames(call) and self.native_step(match, variables, context)
            try:
                if not step:
                    raise _Stopped
                result = step()
            except _Stopped:
                return self.sleep()
        cache_objects.rewrite(wrapper, call.table, [-hits, -misses])
        raise _Finished(call, result)

    def _may_drop_frames(self, call: _Outermost) -> bool:
        """Whether no handler would see that, and no closure has been given other arguments."""
        for frame, _ in traceback.walk_stack(sys._getframe()):
            code = frame.f_code
            if frame is call.caller:
                break
            is_own = code.co_name == self.layout.name and code.co_filename == self.layout.filename
            if code.co_exceptiontable and not is_own and not is_installed(code.co_filename):
                return False
        else:
            return False  # a task or a thread has inherited the context
        handlers = ast.Try | ast.TryStar | ast.With
        pairs = zip(call.arguments, self._arguments(call.variables), strict=True)
        return all(old is new for old, new in pairs) and not any(
            isinstance(node, handlers) for node in ast.walk(self._source.syntax)
        )


def _has_effects(match: Match, wrapper: Any) -> bool:
    """Whether it may change anything but this cache and what it makes."""
    specialisation, table = match.specialisation, cache_objects.part(wrapper, "table")
    graph = specialisation.graph
    for base in (base for node in graph.nodes for base in writes_in(node) if not is_new(base)):
        if not isinstance(base.attr, HeapInput) or match.sources[base.attr.source] is not table:
            return True
    return specialisation.has_fields or any(
        node.op.effect is Effect.ANY and node.op not in _HARMLESS and not uses_heap(node)
        for node in graph.walk()
    )
