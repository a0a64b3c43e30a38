"""Finds the least and greatest value of each integer, and settles the tests that those decide.

That removes the wrap-around from most indices and the overflow guard from most counters.
"""

import operator
from collections.abc import Callable, Hashable
from typing import NamedTuple

from ..ir.control import ASSUME, GUARD, IF, LOOP, TEST
from ..ir.nodes import CONSTANT, EXTRACT, FuncGraph, Node, Op, constant
from ..ir.types import BOOL, INT
from ..ops.builder import is_arithmetic
from ..ops.containers import heap
from ..ops.layouts import HEAP_WORDS
from ..ops.primitives import elementwise as e
from ..ops.primitives.arrays import MAX_EXTENT
from .constant_folding import fold_constants


class Bounds(NamedTuple):
    low: int
    high: int

    def __or__(self, other: "Bounds") -> "Bounds":
        return Bounds(min(self.low, other.low), max(self.high, other.high))

    def __and__(self, other: "Bounds") -> "Bounds":
        return Bounds(max(self.low, other.low), min(self.high, other.high))


class _Offset(NamedTuple):
    """An integer that is exactly another, or nothing, plus a constant."""

    base: Node | None
    by: int


_ANY = Bounds(-(2**63), 2**63 - 1)
_EXACT: dict[Op, Callable[[int, int], int]] = {
    e.ADD: operator.add,
    e.SUBTRACT: operator.sub,
    e.MULTIPLY: operator.mul,
}
# Each order as `first + gap <= second`: whether the operands swap, and the gap.
_ORDERS: dict[Op, tuple[int, int]] = {
    e.LESS: (0, 1),
    e.LESS_EQUAL: (0, 0),
    e.GREATER: (1, 1),
    e.GREATER_EQUAL: (1, 0),
}


class _Facts:
    """What the guards, tests and branches so far have shown."""

    def __init__(self, outer: "_Facts | None" = None) -> None:
        self.bounds: dict[Node, Bounds] = dict(outer.bounds) if outer else {}
        self.relations: set[Hashable] = set(outer.relations) if outer else set()
        self.offsets: dict[_Offset, Node] = dict(outer.offsets) if outer else {}


def settle_by_ranges(graph: FuncGraph) -> FuncGraph:
    analysis = _Analysis()
    for param in graph.params:
        if getattr(param.attr, "axis", None) is not None:
            analysis.defined[param] = Bounds(0, MAX_EXTENT)
    analysis.visit(graph, _Facts())
    for inner in graph.nested():
        inner.nodes = [node for node in inner.nodes if not analysis.is_idle.get(node)]
    return fold_constants(graph, {node: to for node, to in analysis.simpler.items() if to})


class _Analysis:
    """A loop is visited until its assumptions hold, and each visit overwrites the one before."""

    def __init__(self) -> None:
        self.defined: dict[Node, Bounds] = {}
        self.simpler: dict[Node, Node | None] = {}
        self.is_idle: dict[Node, bool] = {}  # of guards
        self._falling: set[Node] = set()  # phis that go below their first value
        self._rising: set[Node] = set()
        self._offsets: dict[Node, _Offset | None] = {}
        self._results: dict[Node, list[Bounds]] = {}
        self._facts = _Facts()

    def of(self, node: Node) -> Bounds:
        if node.op is CONSTANT and _is_integer(node):
            return Bounds(int(node.attr), int(node.attr))
        return self._facts.bounds.get(node) or self.defined.get(node, _ANY)

    def visit(self, graph: FuncGraph, facts: _Facts) -> None:
        self._facts = facts
        for node in graph.nodes:
            if node.op in (GUARD, ASSUME, TEST):
                self.is_idle[node] = node.op is GUARD and self._truth(node.args[0]) is True
                self._learn(node.args[0], True)
            elif node.graphs:
                self._results[node] = self._visit_inside(node, facts)
                self._facts = facts
            elif _is_integer(node):
                self.defined[node] = self._bounds(node)
                self.simpler[node] = self._chosen(node) or self._same_offset(node)
            elif is_arithmetic(node) and node.type == BOOL:
                truth = self._truth(node)
                self.simpler[node] = None if truth is None else constant(truth, BOOL)

    def _visit_inside(self, node: Node, facts: _Facts) -> list[Bounds]:
        if node.op is LOOP:
            return self._loop(node, facts)
        results = []
        for inner, is_first in zip(node.graphs, (True, False), strict=False):
            self._facts = _Facts(facts)
            if node.op is IF:
                self._learn(node.args[0], is_first)
            self.visit(inner, self._facts)
            results.append([self.of(output) for output in inner.outputs])
        return list(map(operator.or_, *results)) if node.op is IF else []

    def _loop(self, loop: Node, facts: _Facts) -> list[Bounds]:
        (body,), firsts = loop.graphs, [self.of(arg) for arg in loop.args]
        while True:
            assumed = [self._widened(*pair) for pair in zip(body.params, firsts, strict=True)]
            self.defined.update(zip(body.params, assumed, strict=True))
            self.visit(body, _Facts(facts))
            count = len(self._falling) + len(self._rising)
            for param, was, output in zip(body.params, assumed, body.outputs, strict=True):
                self._falling.update([param] * (self.of(output).low < was.low))
                self._rising.update([param] * (self.of(output).high > was.high))
            if count == len(self._falling) + len(self._rising):
                return assumed

    def _widened(self, param: Node, first: Bounds) -> Bounds:
        low = _ANY.low if param in self._falling else first.low
        return Bounds(low, _ANY.high if param in self._rising else first.high)

    # Integers

    def _bounds(self, node: Node) -> Bounds:
        if node.op is EXTRACT and node.args[0].op in (IF, LOOP):
            return self._results[node.args[0]][int(node.attr)]
        if node.op is heap.HEADER:
            return Bounds(0, HEAP_WORDS)
        if node.op is e.SELECT:
            chosen = self._chosen(node)
            return self.of(chosen) if chosen else self.of(node.args[1]) | self.of(node.args[2])
        if not is_arithmetic(node) or not all(map(_is_integer, node.args)):
            return _ANY
        first, second = self.of(node.args[0]), self.of(node.args[-1])
        if node.op in _EXACT:
            exact = _exactly(node.op, first, second)
            is_guarded = _relation(e.FITS[node.op], *node.args) in self._facts.relations
            return exact & _ANY if is_guarded or exact & _ANY == exact else _ANY
        if node.op in (e.MINIMUM, e.MAXIMUM):
            return Bounds(*map(min if node.op is e.MINIMUM else max, first, second))
        if node.op is e.REMAINDER and second.low >= 0:
            return Bounds(0, max(second.high - 1, 0))
        if node.op is e.FLOOR_DIVIDE and second.low > 0:
            return _corners(operator.floordiv, first, second)
        if node.op is e.RIGHT_SHIFT and second.low >= 0 and second.high < 64:
            return _corners(operator.rshift, first, second)
        if node.op is e.AND and max(first.low, second.low) >= 0:
            return Bounds(0, min(one.high for one in (first, second) if one.low >= 0))
        return first if node.op is e.CAST else _ANY

    def _chosen(self, node: Node) -> Node | None:
        """The operand that a choice always gives."""
        takes_first = None
        if node.op is e.SELECT:
            takes_first = self._truth(node.args[0])
        elif node.op in (e.MINIMUM, e.MAXIMUM):
            low, high = node.args if node.op is e.MINIMUM else node.args[::-1]
            is_ordered = self._is_below(low, 0, high)
            takes_first = True if is_ordered else False if self._is_below(high, 0, low) else None
        chosen = None if takes_first is None else node.args[-2 if takes_first else -1]
        return chosen if chosen and chosen.type == node.type else None

    def _offset(self, node: Node) -> _Offset:
        node = self.simpler.get(node) or node
        if node.op is CONSTANT:
            return _Offset(None, int(node.attr))
        return self._offsets.get(node) or _Offset(node, 0)

    def _same_offset(self, node: Node) -> Node | None:
        """What a sum or a difference equals, such as `n` for the length of `a[1 : n + 1]`."""
        self._offsets[node] = None
        if node.op not in (e.ADD, e.SUBTRACT) or node.type != INT or self.of(node) == _ANY:
            return None
        left, right = map(self._offset, node.args)
        by = _EXACT[node.op](left.by, right.by)
        if right.base is None or (left.base is None and node.op is e.ADD):
            offset = _Offset(left.base or right.base, by)
        elif left.base is right.base and node.op is e.SUBTRACT:
            offset = _Offset(None, by)
        else:
            return None
        if not offset.base:
            return constant(by, INT) if abs(by) < 2**63 else None
        self._offsets[node] = offset
        same = self._facts.offsets.setdefault(offset, node) if by else offset.base
        return same if same is not node and same.type == INT else None

    # Conditions

    def _is_below(self, first: Node, gap: int, second: Node) -> bool:
        low, high = self._offset(first), self._offset(second)
        if low.base is high.base:
            return low.by + gap <= high.by
        is_related = _relation(e.LESS, first, second) in self._facts.relations
        return is_related or self.of(first).high + gap <= self.of(second).low

    def _truth(self, node: Node) -> bool | None:
        if node.op is CONSTANT:
            return bool(node.attr)
        if not is_arithmetic(node) or len(node.args) != 2 or not all(map(_is_integer, node.args)):
            return None
        first, second = (self.simpler.get(arg) or arg for arg in node.args)
        if node.op in _ORDERS:
            swaps, gap = _ORDERS[node.op]
            first, second = (second, first) if swaps else (first, second)
            if self._is_below(first, gap, second):
                return True
            return False if self._is_below(second, 1 - gap, first) else None
        if node.op in (e.EQUAL, e.NOT_EQUAL):
            differ = self._is_below(first, 1, second) or self._is_below(second, 1, first)
            is_settled = differ or self._offset(first) == self._offset(second)
            return differ == (node.op is e.NOT_EQUAL) if is_settled else None
        if node.op is e.WITHIN:
            return (self.of(first).low >= 0 and self._is_below(first, 1, second)) or None
        for op, fits in e.FITS.items():
            if node.op is fits:
                exact = _exactly(op, self.of(first), self.of(second))
                return exact & _ANY == exact or None
        return None

    def _learn(self, condition: Node, holds: bool) -> None:
        op, args = condition.op, condition.args
        if not is_arithmetic(condition):
            return
        if op is e.INVERT or op is (e.AND if holds else e.OR):
            for arg in args:
                self._learn(arg, holds != (op is e.INVERT))
        elif op is e.SELECT and (is_first := self._truth(args[0])) is not None:
            self._learn(args[1 if is_first else 2], holds)
        elif not all(map(_is_integer, args)):
            return
        elif op in _ORDERS:
            swaps, gap = _ORDERS[op]
            first, second = args[::-1] if bool(swaps) == holds else args
            self._order(first, gap if holds else 1 - gap, second)
        elif op is e.WITHIN and holds and self.of(args[1]).low >= 0:
            self._order(constant(0, INT), 0, args[0])
            self._order(args[0], 1, args[1])
        elif op in e.FITS.values() and holds:
            self._facts.relations.add(_relation(op, *args))

    def _order(self, first: Node, gap: int, second: Node) -> None:
        below, above = self.of(first), self.of(second)
        self._narrow(first, below & Bounds(_ANY.low, above.high - gap))
        self._narrow(second, above & Bounds(below.low + gap, _ANY.high))
        if gap:
            self._facts.relations.add(_relation(e.LESS, first, second))

    def _narrow(self, node: Node, bounds: Bounds) -> None:
        if bounds.low > bounds.high:  # this code never runs, and must not widen a loop's phis
            was = self.of(node)
            bounds = Bounds(*[was.low if bounds.high < was.low else was.high] * 2)
        self._facts.bounds[node] = bounds
        if same := self.simpler.get(node):
            self._facts.bounds[same] = bounds


def _is_integer(node: Node) -> bool:
    return node.type is not None and not node.is_array and node.dtype == INT.dtype


def _relation(op: Hashable, *args: Node) -> Hashable:
    return op, *(arg.attr if arg.op is CONSTANT else arg for arg in args)


def _corners(function: Callable[[int, int], int], first: Bounds, second: Bounds) -> Bounds:
    values = [function(left, right) for left in first for right in second]
    return Bounds(min(values), max(values))


def _exactly(op: Op, first: Bounds, second: Bounds) -> Bounds:
    return _corners(_EXACT[op], first, second)
