"""Moves each guard up to just after its operands, so that none stands between array operations.

It stays after its frame state, and so after every write that Python would not do again.
"""

from ..ir.control import GUARD
from ..ir.nodes import FuncGraph, Node
from ..ops.builder import insert_early, is_arithmetic
from ..ops.primitives.arrays import STRIDED, VIEW, makes_array


def move_guards_up(graph: FuncGraph) -> FuncGraph:
    for inner in graph.nested():
        nodes, inner.nodes = inner.nodes, []
        floor = 0  # guards pass only arithmetic and the making of arrays
        for node in nodes:
            if node.op is GUARD and insert_early(inner.nodes, floor, node):
                floor = inner.nodes.index(node, floor) + 1
                continue
            inner.add(node)
            if not _can_be_passed(node):
                floor = len(inner.nodes)
    return graph


def _can_be_passed(node: Node) -> bool:
    return is_arithmetic(node) or makes_array(node) or node.op in (VIEW, STRIDED)
