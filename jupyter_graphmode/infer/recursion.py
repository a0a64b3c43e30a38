"""A recursive function becomes a native function, built like a loop: until its types settle.

Python cannot take over inside one, so every exit from it restarts the region. Only an interrupt
keeps what it has done.
"""

import dataclasses
import itertools
import operator
from collections.abc import Callable, Sequence

from ..frontend.cpython.source import FunctionSource
from ..ir.control import FRAME_STATE, POLL
from ..ir.errors import Declined
from ..ir.nodes import PARAMETER, FuncGraph, Node, Op
from ..ir.types import INT, Type
from ..ops.builder import Builder
from ..ops.merging import MAX_PASSES, Unreached, is_older_than
from ..ops.phi_types import NOTHING, PhiType, built, flattened, widened
from ..ops.primitives import elementwise as e
from ..ops.primitives import functions
from ..ops.python.fields import assigned
from ..ops.values import ObjectRef, Value
from .frame_states import Frame, Unwinding, captured, closures_in


@dataclasses.dataclass
class _Function:
    frame: Frame
    body: FuncGraph
    takes: PhiType  # its arguments and the fields
    gives: PhiType  # its result and the fields
    wants: PhiType  # what its own calls pass
    saves: PhiType  # the fields, whenever one is assigned
    wants_saved: PhiType


class Recursion:
    def __init__(self, b: Builder, known: set[FunctionSource], run: Callable[..., Value]) -> None:
        """`run` types a function's graph in a frame."""
        self.b, self._run = b, run
        self.known = known  # from earlier rounds too
        self.open: list[_Function] = []
        b.after_field_write = self._save_fields

    @property
    def is_active(self) -> bool:
        return bool(self.open)

    def claims(self, frame: Frame) -> bool:
        assert frame.caller and frame.source
        if frame.source in self.known:
            return True
        if not frame.is_model and any(one.source is frame.source for one in frame.caller.stack()):
            self.b.entry.fixpoint.learn(self.known, frame.source)
            raise Declined(f"`{frame.source.layout.name}` is recursive")
        return False

    def call(self, frame: Frame, graph: FuncGraph, arguments: Sequence[Value]) -> Value:
        b = self.b
        passed = tuple(arguments), tuple(b.at.fields.values())
        again = next((one for one in self.open if one.frame.source is frame.source), None)
        return (
            self._call_again(again, frame, passed) if again else self._define(frame, graph, passed)
        )

    def _save_fields(self) -> None:
        if self.open:
            b, function = self.b, self.open[0]
            fields, is_outside = tuple(b.at.fields.values()), is_older_than(function.body)
            function.wants_saved = widened(b, function.wants_saved, fields, is_outside)
            if function.wants_saved == function.saves:
                _pass(b, functions.SAVE_FIELDS, function.saves, fields)

    def _call_again(self, function: _Function, frame: Frame, passed: Value) -> Value:
        b = self.b
        if function is not self.open[-1] or not _is_same_function(b, function.frame, frame):
            raise Declined("recursion through several recursive functions is not compiled")
        _require_no_own_closure(function.frame, passed)
        function.wants = widened(b, function.wants, passed, is_older_than(function.body))
        if function.wants != function.takes or function.gives is NOTHING:
            raise Unreached("a recursion has no end")
        depth = b.index(e.SUBTRACT, function.body.params[0], _frames_between(function.frame, frame))
        node = b.emit(functions.RECURSE, [depth, *flattened(b, function.takes, passed)])
        return _results(b, node, function.gives)

    def _define(self, frame: Frame, graph: FuncGraph, passed: Value) -> Value:
        b = self.b
        since, span, frame.resumable = len(b.written), b.span, False
        takes = widened(b, NOTHING, passed, lambda _: True)
        saves = widened(b, NOTHING, passed[1], lambda _: True)
        gives: PhiType = NOTHING
        for _ in range(MAX_PASSES):
            del b.written[since:]
            with b.inside(b.nested("function")) as place, b.repeated():
                function = _Function(frame, place.graph, takes, gives, takes, saves, saves)
                self.open.append(function)
                try:
                    returned = self._build(function, graph)
                except Unreached:
                    if function.wants == takes:
                        raise
                    takes, saves = function.wants, function.wants_saved
                    continue
                finally:
                    self.open.pop()
                gives = widened(b, gives, returned, is_older_than(place.graph))
                if (function.wants, function.wants_saved, gives) == (takes, saves, function.gives):
                    _pass(b, functions.RETURN, gives, returned)
                    break
            takes, saves = function.wants, function.wants_saved
        else:
            raise Declined(
                "the types in the recursion do not settle", "keep each to one type", span
            )
        function.body.set_outputs([])
        depth = b.index(e.SUBTRACT, b.emit(functions.DEPTH_LEFT, type=INT), len(frame.stack()))
        depth = self._depth_inside(frame) or depth
        args = [depth, *flattened(b, takes, passed)]
        if not self.open:
            _pass(b, functions.SAVE_FIELDS, saves, passed[1])
        node = b.at.graph.add(Node(functions.INVOKE, args, graphs=(function.body,), span=span))
        b.note_writes(node, since)
        result = _results(b, node, gives)
        if not self.open:
            self._poll_after(node, frame, saves)
        return result

    def _poll_after(self, call: Node, frame: Frame, saves: PhiType) -> None:
        """This is where an interrupt inside the call comes out."""
        b, positions = self.b, itertools.count()
        saved = built(
            saves,
            lambda type, shape: b.emit(functions.SAVED_FIELD, [call], next(positions), type, shape),
        )
        (places, _), inputs = assigned(b)
        values, frames = captured(frame.last_resumable(), ((places, saved), inputs))
        b.emit(POLL, [b.emit(FRAME_STATE, values, Unwinding(frames, may_restart=False))])

    def _depth_inside(self, frame: Frame) -> Node | None:
        if not self.open:
            return None
        outer = self.open[-1]
        frames = _frames_between(outer.frame, frame)
        return self.b.index(e.SUBTRACT, outer.body.params[0], frames)

    def _build(self, function: _Function, graph: FuncGraph) -> Value:
        b = self.b

        def parameter(type: Type, shape: list[Node]) -> Node:
            function.body.params.append(Node(PARAMETER, type=type, shape=shape, span=b.span))
            return function.body.params[-1]

        b.at.frame_state, b.at.spoiled_by = b.restart, None
        b.guard(b.test(e.GREATER, parameter(INT, []), 0), "the recursion is too deep")
        b.emit(POLL, [b.restart])
        arguments, values = built(function.takes, parameter)
        b.at.fields = dict(zip(b.at.fields, values, strict=True))
        result = self._run(function.frame, graph, arguments)
        _require_no_own_closure(function.frame, result)
        return result, tuple(b.at.fields.values())


def _require_no_own_closure(frame: Frame, value: Value) -> None:
    """One frame stands for every call, so a closure could not tell whose variables it shares."""
    if any(frame in closure.frame.stack() for closure in closures_in(value) if closure.frame):
        raise Declined("a recursive function passes on a function that it defines")


def _frames_between(outer: Frame, inner: Frame) -> int:
    return len(inner.stack()) - len(outer.stack())


def _is_same_function(b: Builder, outer: Frame, inner: Frame) -> bool:
    first, second = outer.function, inner.function
    if not isinstance(first, ObjectRef) or not isinstance(second, ObjectRef):
        return bool(first == second)
    if b.entry.objects[first.source] is not b.entry.objects[second.source]:
        return False
    b.entry.signature.require(operator.is_, first.source, second.source)
    return True


def _pass(b: Builder, op: Op, phi_type: PhiType, value: Value) -> None:
    phis: list[Node] = []

    def phi(type: Type, shape: list[Node]) -> Node:
        phis.append(Node(PARAMETER, type=type))
        return phis[-1]

    built(phi_type, phi)
    b.emit(op, flattened(b, phi_type, value), tuple(phis))


def _results(b: Builder, call: Node, phi_type: PhiType) -> Value:
    positions = itertools.count()
    result, values = built(
        phi_type, lambda type, shape: b.emit(functions.RESULT, [call], next(positions), type, shape)
    )
    b.at.fields = dict(zip(b.at.fields, values, strict=True))
    return result
