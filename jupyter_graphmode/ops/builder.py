"""Adds typed nodes to a graph, and keeps track of where a failed guard can resume.

A guard leaves for the oldest frame state since which nothing visible was written: Python then runs
the pure statements after it again. That keeps intermediate arrays out of frame states, where they
would get in the way of fusion. Where there is no such frame state, the guard *restarts* the region:
the host takes back every write, and Python runs all of it.
"""

from __future__ import annotations

import contextlib
import dataclasses
import functools
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence, Set
from typing import Any, NamedTuple

from ..ir.control import FRAME_STATE, GUARD
from ..ir.errors import Declined
from ..ir.nodes import CONSTANT, Effect, FuncGraph, Node, Op, constant
from ..ir.spans import Span
from ..ir.types import BOOL, INT, DType, ScalarType, Type
from .inputs.entry import Entry
from .layouts import Layout
from .primitives import elementwise as e
from .primitives.arrays import base_of, makes_array
from .primitives.folding import folded, known
from .values import ObjectRef, Value, describe, is_scalar, literal

Int = Node | int


class Exit(NamedTuple):
    """Why a guard leaves, and for which line."""

    reason: str
    span: Span | None

    def __repr__(self) -> str:
        return repr(self.reason)


class Weak(Exit):
    """The exit of a guard that is needed only as long as one of the nodes that it `serves` is."""

    serves: Sequence[Node]

    @classmethod
    def of(cls, why: Exit, serves: Sequence[Node]) -> Weak:
        weak = cls(*why)
        weak.serves = serves
        return weak


RESTART = "restart"  # the state of the frame state that stands for the region's entry


class Mutation(Op):
    """Changes what its first argument stands for, which is not an array."""


class Allocation(Op):
    """Makes something for a `Mutation` to change."""


def _format(node: Node, *values: Any) -> bool:
    """The text is written when a region commits, which is no part of its graph."""
    given = iter(values)
    node.attr.invoke(
        [None if type(one) is ObjectRef else next(given) for one in node.attr.operands]
    )
    return True


# Like a library call, which gives a text to write. Its first argument stands for all the streams.
OUTPUT = Mutation("output", Effect.ANY, _format)


@dataclasses.dataclass
class Position:
    """What holds at the end of the graph being built."""

    graph: FuncGraph
    frame_state: Node | None = None
    spoiled_by: Node | None = None  # the first node since the frame state to write visibly
    loop: FuncGraph | None = None  # the body of the innermost one
    scope: Hashable = None  # what is made in one is made again each time that its code runs
    is_conditional: bool = False  # some iterations of that loop may not come here
    stale: bool = True  # the next statement should take a new frame state
    equal: dict[Node, Node] = dataclasses.field(default_factory=dict)  # extents, by guards so far
    fields: dict[Any, Value] = dataclasses.field(default_factory=dict)  # by place
    read: Set[object] = frozenset()  # the iterators that may have been
    consumers: dict[Any, Value] = dataclasses.field(default_factory=dict)  # see `infer/generators`

    @property
    def in_loop(self) -> bool:
        return self.loop is not None


class Builder:
    can_resume: Callable[[], bool]  # whether Python could take over after the present statement
    call: Callable[..., Value]  # inference's way to call a value, or a function of `models`

    def __init__(self, graph: FuncGraph, entry: Entry) -> None:
        self.at = Position(graph)
        self.entry = entry
        self.layouts = entry.layouts
        self.span: Span | None = None
        self.site: Hashable = None  # the operation in hand, by a name that lasts for every round
        self.written: list[Node] = []  # the base of everything written so far
        self.codes = entry.codes  # the tag for each kind of alternative of a variant
        self.products: dict[Node, tuple[Value, Value]] = {}  # sparse factors, for a mask to find
        self.after_field_write: Callable[[], None] = lambda: None
        self.walked: list[Layout] = []  # the containers that the loops in hand go through
        self._root = graph

    @functools.cached_property
    def restart(self) -> Node:
        self._root.nodes.insert(0, Node(FRAME_STATE, attr=RESTART))
        return self._root.nodes[0]

    def emit(
        self,
        op: Op,
        args: Iterable[Node] = (),
        attr: Any = None,
        type: Type | None = None,
        shape: Iterable[Node] = (),
    ) -> Node:
        node = Node(op, args, attr, type=type, shape=shape, span=self.span)
        if (simpler := folded(node)) is not node:
            return simpler
        self.at.graph.add(node)
        if writes(op):
            self.written.append(base_of(node.args[0]))
            self.note_writes(node, since=len(self.written) - 1)
        return node

    def attempt(
        self, op: Mutation, args: Iterable[Node], attr: Any, type: Type, reason: str
    ) -> None:
        """A write that says whether it was made. If it was not, the region leaves."""
        node = self.at.graph.add(Node(op, args, attr, type=type, span=self.span))
        self.guard(node, reason)
        self.written.append(node.args[0])
        self.note_writes(node, since=len(self.written) - 1)

    def apply(self, op: e.Elementwise, type: ScalarType, *args: Node | int | float) -> Node:
        """A scalar operation. A bare number gets the type of the last node among the operands."""
        like = next((arg.type for arg in reversed(args) if isinstance(arg, Node)), INT)
        assert isinstance(like, ScalarType)
        nodes = [a if isinstance(a, Node) else constant(like.box(a), like) for a in args]
        if nodes[-1].dtype.kind == "c" and not op.source(nodes[-1].dtype, type.dtype):
            raise Declined(f"`{op.name}` is not compiled for a complex number here")
        return self.emit(op, nodes, type=type)

    def test(self, op: e.Elementwise, *args: Node | int | float) -> Node:
        return self.apply(op, BOOL, *args)

    def index(self, op: e.Elementwise, *args: Int) -> Node:
        """Arithmetic on extents and indices, which cannot overflow."""
        return self.apply(op, INT, *args)

    def select(self, condition: Node, then: Int, otherwise: Int) -> Node:
        left, right = (v if isinstance(v, Node) else literal(v) for v in (then, otherwise))
        return self.emit(e.SELECT, [condition, left, right], type=left.type)

    def convert(self, scalar: Node, type: ScalarType | DType) -> Node:
        """The scalar as another type, with C's rules and no check."""
        type = type if isinstance(type, ScalarType) else ScalarType(type)
        if scalar.type == type:
            return scalar
        truncates = scalar.dtype.kind == "f" and type.dtype.kind in "iu"
        return self.apply(e.TRUNCATE if truncates else e.CAST, type, scalar)

    def integer(self, value: Value, role: str) -> Node:
        """What `operator.index` gives."""
        if isinstance(value, int):
            value = literal(value)
        if not is_scalar(value) or value.dtype.kind not in "iu":
            raise Declined(f"{role} is {describe(value)}, which is not compiled")
        node = self.convert(value, INT)
        if value.dtype == "uint64":
            self.guard(self.test(e.GREATER_EQUAL, node, 0), "an integer outgrew 64 bits")
        return node

    def static(self, value: Value, role: str) -> Any:
        """The Python value of an argument that shapes the code, such as an axis."""
        if type(value) is tuple:
            return tuple(self.static(part, role) for part in value)
        return self.entry.pin(value, role)

    def example(self, node: Node) -> Any:
        """What a scalar is for the values that we specialise on, or None. Only ever a hint."""
        return self.entry.example(node)

    def representative(self, extent: Node) -> Node:
        return representative(extent, self.at.equal)

    def same(self, left: Node, right: Node) -> bool:
        left, right = self.representative(left), self.representative(right)
        return left is right or (left.op is right.op is CONSTANT and left.attr == right.attr)

    def require_same(self, left: Node, right: Node, reason: str) -> Node:
        """Guard that two extents are equal, and give the better known of them."""
        if not self.same(left, right):
            self.guard(self.test(e.EQUAL, left, right), reason)
            older, newer = sorted(map(self.representative, (left, right)), key=seniority)
            self.at.equal[newer] = older
        # A 1 that is only guarded stays as it is: a constant 1 would mean that the axis broadcasts.
        return min(left, right, key=lambda extent: (known(extent) == 1, seniority(extent)))

    def guard(self, condition: Node, reason: str, span: Span | None = None) -> None:
        if condition.op is CONSTANT:
            if not condition.attr:
                raise Declined(reason)
            return
        assert self.at.frame_state
        why = Exit(reason, span or self.span)
        guard = Node(GUARD, [condition, self.at.frame_state], why, span=self.span)
        nodes, spoiler = self.at.graph.nodes, self.at.spoiled_by
        if spoiler is None:
            nodes.append(guard)
        elif spoiler not in nodes or not insert_early(nodes, nodes.index(spoiler), guard):
            guard.args = condition, self.restart
            nodes.append(guard)

    def take_frame_state(self, values: Sequence[Node], state: object) -> None:
        self.at.frame_state = self.emit(FRAME_STATE, values, state)
        self.at.spoiled_by, self.at.stale = None, False

    def note_writes(self, node: Node, since: int) -> None:
        """Account for what `node`, or the graphs in it, wrote."""
        frame_state = self.at.frame_state
        assert frame_state
        for base in self.written[since:]:
            self.at.stale = True
            if spoils(base, frame_state):
                self.at.spoiled_by = self.at.spoiled_by or node

    @contextlib.contextmanager
    def inside(self, position: Position) -> Iterator[Position]:
        outer, self.at = self.at, position
        try:
            yield position
        finally:
            self.at = outer

    def nested(self, name: str, is_loop: bool = False) -> Position:
        at, graph = self.at, FuncGraph(name, span=self.span)
        return Position(
            graph,
            at.frame_state,
            at.spoiled_by,
            stale=at.stale,
            read=at.read,
            loop=graph if is_loop else at.loop,
            is_conditional=not is_loop,
            scope=graph if is_loop else at.scope,
            equal=dict(at.equal),
            fields=dict(at.fields),
            consumers=dict(at.consumers),
        )

    @contextlib.contextmanager
    def repeated(self) -> Iterator[None]:
        """For code that may run again, though no loop is being built round it."""
        scope, self.at.scope = self.at.scope, object()
        try:
            yield
        finally:
            self.at.scope = scope

    def outside_loops(self) -> contextlib.AbstractContextManager[Position]:
        """For what needs only inputs that never change, and no guard."""
        return self.inside(Position(self._root))


def spoils(written: Node, frame_state: Node) -> bool:
    """Whether a write rules out the frame state. Python would make a younger array again."""
    return not (is_new(written) and written.id > frame_state.id)


def writes(op: Op) -> bool:
    return op.effect is Effect.WRITES or isinstance(op, Mutation)


def is_new(node: Node) -> bool:
    return makes_array(node) or isinstance(node.op, Allocation)


def representative(node: Node, equal: Mapping[Node, Node]) -> Node:
    """The node that stands for all those which guards have shown to equal this one."""
    while node in equal:
        node = equal[node]
    return node


def seniority(node: Node) -> int:
    """Sorts constants first, then nodes as they were made."""
    return -1 if node.op is CONSTANT else node.id


def is_arithmetic(node: Node) -> bool:
    """A scalar operation on scalars: it can stand anywhere after its operands."""
    return isinstance(node.op, e.Elementwise) and not node.is_array


def insert_early(nodes: list[Node], position: int, guard: Node) -> bool:
    """Put `guard` at `position`, with the arithmetic that it needs; False if it needs more."""
    later = set(nodes[position:])
    moved: set[Node] = set()
    pending = list(guard.args)
    while pending:
        node = pending.pop()
        if node in later and node not in moved:
            if not is_arithmetic(node):
                return False
            moved.add(node)
            pending += node.args
    tail = nodes[position:]
    nodes[position:] = [
        *(n for n in tail if n in moved),
        guard,
        *(n for n in tail if n not in moved),
    ]
    return True
