"""Moves a reduction up to an earlier one over the same rows, so that one pass can do both.

Its lazy arrays go with it. It passes no write that could reach what it reads, and no guard that its
shapes and places might rest on.
"""

from collections.abc import Iterable

from ..infer.resumability import writes_in
from ..ir.control import ASSUME, GUARD, TEST
from ..ir.nodes import CONSTANT, FuncGraph, Node
from ..ops.builder import is_arithmetic, representative
from ..ops.primitives import elementwise as e
from ..ops.primitives.arrays import FILL, IOTA, REDUCE, VIEW, base_of, makes_array
from ..ops.primitives.folding import known
from ..ops.primitives.functions import RECURSE
from .utils.queries import reached

_MAX_DISTANCE = 400  # in nodes, which keeps the pass linear
_CHECKS = (ASSUME, GUARD, TEST)


def gather_reductions(graph: FuncGraph) -> FuncGraph:
    if sum(node.op is REDUCE for node in graph.walk()) > 1:
        mover = _Mover(graph)
        for inner in graph.nested():
            nodes, inner.nodes = inner.nodes, []
            for node in nodes:
                inner.add(node)
                if node.op is REDUCE:
                    mover.move_last(inner.nodes)
    return graph


class _Mover:
    def __init__(self, graph: FuncGraph) -> None:
        self.made: dict[Node, int] = {}  # when
        self.alike: dict[Node, Node] = {}  # numbers that are probably equal; fusion will know
        self.related: dict[Node, Node] = {}  # numbers that checks speak of together
        for count, node in enumerate(graph.walk()):
            phis = (param for inner in node.graphs for param in inner.params)
            self.made.update(dict.fromkeys([node, *phis], count))
            if node.op is e.EQUAL and not node.is_array:
                _unite(self.alike, node.args)
            elif node.op in _CHECKS:
                _unite(self.related, _numbers_under(node.args[:1]))

    def move_last(self, nodes: list[Node]) -> None:
        rows, arrays = self._rows(nodes[-1]), _arrays_under(nodes[-1])
        for position in range(len(nodes) - 2, max(len(nodes) - _MAX_DISTANCE, -1), -1):
            anchor = nodes[position]
            if (
                anchor.op is REDUCE
                and self._rows(anchor) is rows
                and arrays & _arrays_under(anchor)
            ):
                tail = nodes[position + 1 :]
                moved = _needed_among(set(tail), nodes[-1])
                if self._can_pass(moved, tail, anchor):
                    nodes[position + 1 :] = sorted(tail, key=moved.__contains__, reverse=True)
                return

    def _rows(self, reduction: Node) -> Node:
        (operand,) = reduction.args
        extents = [operand.shape[axis] for axis in operand.array_type.order]
        return representative(next((n for n in extents if known(n) != 1), extents[0]), self.alike)

    def _can_pass(self, moved: set[Node], tail: list[Node], anchor: Node) -> bool:
        inputs = {one for node in moved for one in node.inputs}
        if not all(map(_may_be_lazy, moved - {tail[-1]})) or (
            anchor in inputs and not anchor.is_array
        ):
            return False
        read = {base_of(one) for one in inputs if one.is_array}
        topics = self._topics(one for one in inputs if not one.is_array)
        for node in (node for node in tail if node not in moved):
            if any(one.op is RECURSE for graph in node.graphs for one in graph.walk()):
                return False
            if node.op in (TEST, RECURSE) or (
                node.op in _CHECKS and topics & self._topics(node.args[:1])
            ):
                return False
            written = (base for base in writes_in(node) if base.is_array)
            if any(self._may_be_same(base, one) for base in written for one in read):
                return False
        return True

    def _topics(self, scalars: Iterable[Node]) -> set[Node]:
        return {representative(number, self.related) for number in _numbers_under(scalars)}

    def _may_be_same(self, *arrays: Node) -> bool:
        """A new array shares no memory with one that was there before it."""
        older, younger = sorted(arrays, key=lambda node: self.made.get(node, -1))
        return older is younger or not makes_array(younger)


def _unite(leaders: dict[Node, Node], nodes: Iterable[Node]) -> None:
    found = list(dict.fromkeys(representative(node, leaders) for node in nodes))
    leaders.update((other, found[0]) for other in found[1:])


def _may_be_lazy(node: Node) -> bool:
    return isinstance(node.op, e.Elementwise) or node.op in (FILL, IOTA, VIEW)


def _needed_among(nodes: set[Node], user: Node) -> set[Node]:
    return set(reached([user], lambda node: nodes.intersection(node.inputs)))


def _arrays_under(reduction: Node) -> set[Node]:
    under = reached(reduction.args, lambda n: n.inputs if n.is_array and _may_be_lazy(n) else ())
    return {node for node in under if node.is_array}


def _numbers_under(scalars: Iterable[Node]) -> list[Node]:
    under = reached(scalars, lambda node: node.inputs if is_arithmetic(node) else ())
    return [node for node in under if node.op is not CONSTANT and not is_arithmetic(node)]
