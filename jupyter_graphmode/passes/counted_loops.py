"""Prepares innermost loops of known length for the vectoriser or for blocks of steps.

Both need a loop with one way out. An index that moves by a constant step is checked at both ends,
before the loop. If that fails, Python runs the loop, and raises where it should.
"""

import functools
from collections.abc import Sequence

from ..infer.resumability import valid_frame_states
from ..ir.control import ASSUME, FRAME_STATE, GUARD, IF, LOOP, POLL, TEST, TRIPS
from ..ir.nodes import EXTRACT, TUPLE, FuncGraph, Node, Op
from ..ir.types import BOOL, INT, ScalarType
from ..ops.builder import is_arithmetic
from ..ops.containers import heap
from ..ops.primitives import elementwise as e
from ..ops.primitives.arrays import ASSIGN, LOAD, STORE, VIEW, makes_array
from ..ops.primitives.folding import known
from ..ops.values import literal
from .utils.queries import counters_of

_MAX_SLOPE = 2**32
_QUICK = {
    *(ASSUME, FRAME_STATE, EXTRACT, GUARD, IF, POLL, TEST, TRIPS, TUPLE),
    *(LOAD, STORE, VIEW, heap.HEADER, heap.RESERVE, heap.SET_HEADER, heap.SET_WORD, heap.WORD),
}
_CHECKED = {fits: op for op, fits in e.FITS.items()}


def exact_trips(body: FuncGraph, with_arrays: bool = False) -> Node | None:
    """How often an innermost loop of scalar code runs, if that is settled before it starts."""
    nodes = list(body.walk())
    trips, tests = ([node for node in body.nodes if node.op is op] for op in (TRIPS, TEST))
    if len(trips) != 1 or len(tests) != 1 or sum(node.op is POLL for node in nodes) != 1:
        return None
    others = [node for node in nodes if not (is_arithmetic(node) or node.op in _QUICK)]
    if not all(with_arrays and (makes_array(one) or one.op is ASSIGN) for one in others):
        return None
    if others and any(node.op in (LOAD, STORE) for node in nodes):
        return None  # neither vectors nor blocks of steps could come of it
    before = body.nodes[: body.nodes.index(tests[0])]
    # A list that grows is measured anew each time, and a dict's size is guarded.
    is_plain = all(is_arithmetic(n) or (n.type is None and n.op is not GUARD) for n in before)
    has_branch = any(node.graphs for node in before)
    return trips[0].args[0] if is_plain and not has_branch else None


def check_at_both_ends(graph: FuncGraph) -> FuncGraph:
    valid = valid_frame_states(graph)
    for outer in list(graph.nested()):
        nodes, outer.nodes = outer.nodes, []
        for node in nodes:
            if node.op is LOOP and (frame_state := valid[node]):
                trips = exact_trips(node.graphs[0], with_arrays=True)
                if trips:
                    Ends(node.graphs[0], node.args, trips, outer).hoist_guards(frame_state)
            outer.add(node)
    return graph


class Ends:
    """The first and the last of `trips` iterations. What it takes to tell goes to `outer`."""

    def __init__(
        self, body: FuncGraph, firsts: Sequence[Node], trips: Node, outer: FuncGraph
    ) -> None:
        self.body, self.trips, self.outer = body, trips, outer
        self.inside = {*self.body.params, *self.body.nodes}
        self.firsts = dict(zip(self.body.params, firsts, strict=True))
        self.slopes: dict[Node, int] = {}
        for counter, step in counters_of(self.body).items():
            self._note(counter, step)
        for node in self.body.nodes:
            if is_arithmetic(node) and node.type == INT:
                self._note(node, self._slope(node.op, node.args))

    def _note(self, node: Node, slope: int | None) -> None:
        if slope is not None and abs(slope) <= _MAX_SLOPE:
            self.slopes[node] = slope

    def _slope(self, op: Op, args: tuple[Node, ...]) -> int | None:
        if not all(arg in self.slopes or arg not in self.inside for arg in args):
            return None
        slopes = [self.slopes.get(arg, 0) for arg in args]
        if op in (e.ADD, e.SUBTRACT):
            return slopes[0] + slopes[1] * (1 if op is e.ADD else -1)
        factors = [(known(arg), slope) for arg, slope in zip(args, slopes[::-1], strict=True)]
        products = (int(factor) * slope for factor, slope in factors if factor is not None)
        return next(products, None) if op is e.MULTIPLY else None

    def hoist_guards(self, frame_state: Node) -> None:
        for guard in [node for node in self.body.nodes if node.op is GUARD]:
            if conditions := self.conditions(guard.args[0]):
                holds = functools.reduce(functools.partial(self._add, e.AND, BOOL), conditions)
                skipped = self._add(e.LESS_EQUAL, BOOL, self.trips, literal(0))
                guard.args = self._add(e.UNLESS_SKIPPED, BOOL, holds, skipped), frame_state
                self.body.nodes.remove(guard)
                self.outer.add(guard)

    def conditions(self, condition: Node) -> list[Node]:
        """Which imply that it holds throughout. None if that cannot be told."""
        op, args = condition.op, condition.args
        if op is e.WITHIN and args[0] in self.slopes and args[1] not in self.inside:
            first, (fits, way) = self.first(args[0]), self._way(self.slopes[args[0]])
            ends = first, self._add(e.ADD, INT, first, way)
            return [fits, *(self._add(e.WITHIN, BOOL, end, args[1]) for end in ends)]
        if op in _CHECKED and (slope := self._slope(_CHECKED[op], args)) and abs(slope) < 2**63:
            firsts, (fits, way) = [self.first(arg) for arg in args], self._way(slope)
            first = self._add(_CHECKED[op], INT, *firsts)
            return [fits, self._add(op, BOOL, *firsts), self._add(e.SUM_FITS, BOOL, first, way)]
        return []

    def _way(self, slope: int) -> tuple[Node, Node]:
        """Whether the distance from the first value to the last fits, and that distance."""
        operands = self._add(e.ADD, INT, self.trips, literal(-1)), literal(slope)
        return self._add(e.PRODUCT_FITS, BOOL, *operands), self._add(e.MULTIPLY, INT, *operands)

    def first(self, node: Node) -> Node:
        if node in self.inside and node not in self.firsts:
            self.firsts[node] = self._add(node.op, INT, *map(self.first, node.args))
        return self.firsts.get(node, node)

    def _add(self, op: Op, type: ScalarType, *args: Node) -> Node:
        return self.outer.add(Node(op, args, type=type))
