"""Compares a sum of squares with a bound, in place of comparing its square root with a number.

The bound is the very square at which the rounded root passes that number, so no answer changes.
"""

import collections

from ..ir.control import FRAME_STATE
from ..ir.nodes import FuncGraph, Node, Op
from ..ir.types import FLOAT, ScalarType
from ..ops.primitives import elementwise as e
from ..ops.primitives.arrays import REDUCE
from .utils.queries import escaping_arrays, reached

_BOUNDS: dict[Op, Op] = {
    **dict.fromkeys((e.LESS, e.GREATER_EQUAL), e.LEAST_SQUARE),
    **dict.fromkeys((e.LESS_EQUAL, e.GREATER), e.GREATEST_SQUARE),
}


def compare_squares(graph: FuncGraph) -> FuncGraph:
    users = (node for node in graph.walk() if node.op is not FRAME_STATE)
    others = collections.Counter(
        arg for node in users for arg in node.args if not _compares_root(node)
    )
    others.update(graph.result.args)
    changed = escaping_arrays(graph, ignored=[FRAME_STATE])
    for inner in graph.nested():
        nodes, inner.nodes = inner.nodes, []
        for node in nodes:
            if (
                _compares_root(node)
                and not others[root := node.args[0]]
                and changed.isdisjoint(_under(root))
            ):
                type = ScalarType(FLOAT.dtype)
                bound = inner.add(Node(_BOUNDS[node.op], node.args[1:], type=type))
                node.args = root.args[0], bound
            inner.add(node)
    return graph


def _compares_root(node: Node) -> bool:
    if node.op not in _BOUNDS:
        return False
    root, number = node.args
    is_root = root.op is e.SQRT and root.is_array and root.dtype == FLOAT.dtype
    return is_root and not number.is_array and _is_never_negative(root.args[0])


def _is_never_negative(node: Node) -> bool:
    """Or NumPy would warn of its root."""
    if node.op is e.MULTIPLY:
        return node.args[0] is node.args[1]
    is_sum = node.op is e.ADD or (node.op is REDUCE and node.attr.combine is e.ADD)
    if is_sum or (node.op is e.CAST and node.args[0].dtype.kind == "f"):
        return all(map(_is_never_negative, node.args))
    return node.op is e.SQUARE


def _under(root: Node) -> list[Node]:
    """The squares and their sums, which a write could make negative."""
    return reached(root.args, lambda node: () if node.op in (e.MULTIPLY, e.SQUARE) else node.args)
