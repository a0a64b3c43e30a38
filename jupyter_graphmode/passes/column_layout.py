"""Keeps an array in another memory order while the region runs, if its loops go across the grain.

This is for an array that the region makes and that its loops use a column at a time. Python never
sees the working copy: each frame state rematerialises it in the original order.
"""

import collections

from ..ir.control import FRAME_STATE, LOOP
from ..ir.nodes import FuncGraph, Node
from ..ir.types import ArrayType
from ..ops.primitives import arrays as p
from ..ops.primitives.elementwise import CAST
from .utils.rematerialisation import rematerialise

_IN_ANY_ORDER = p.ASSIGN, FRAME_STATE, p.LOAD, p.REDUCE, p.STORE, p.VIEW


def choose_layouts(graph: FuncGraph) -> FuncGraph:
    along: dict[Node, set[int | None]] = collections.defaultdict(set)
    for node in _in_nested_loops(graph, depth=0):
        if p.makes_array(node) or node.op in (p.ASSIGN, p.REDUCE):
            for operand in node.args:
                if operand.is_array:
                    along[p.base_of(operand)].add(_only_axis(operand))
    # Whatever else takes the array, a phi above all, expects the order in its type.
    for node in graph.walk():
        if not p.makes_array(node) and node.op not in _IN_ANY_ORDER:
            for operand in node.args:
                along[p.base_of(operand)].add(None)
    for array in graph.nodes.copy():
        if array.op in (p.EMPTY, p.FILL) and len(along[array]) == 1:
            (axis,) = along[array]
            if axis is not None and axis != array.array_type.order[-1]:
                _reorder(graph, array, axis)
    return graph


def _in_nested_loops(graph: FuncGraph, depth: int) -> list[Node]:
    """In a single loop each column is likely used once, and the final copy would undo the gain."""
    nodes = list(graph.nodes) if depth > 1 else []
    for node in graph.nodes:
        for inner in node.graphs:
            nodes += _in_nested_loops(inner, depth + (node.op is LOOP))
    return nodes


def _only_axis(operand: Node) -> int | None:
    """The axis of its base that a one-dimensional view runs along."""
    is_line = operand.op is p.VIEW and len(operand.shape) == 1 and 0 in operand.attr
    return operand.attr.index(0) if is_line else None


def _reorder(graph: FuncGraph, array: Node, innermost: int) -> None:
    shown = array.array_type
    order = (*(axis for axis in shown.order if axis != innermost), innermost)
    array.type = ArrayType.dense(shown.dtype, order)
    rematerialise(graph, array, lambda _: Node(CAST, [array], type=shown, shape=array.shape))
