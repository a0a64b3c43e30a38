"""Computes a value once, and checks a condition once.

Arithmetic is shared wherever the first dominates the second. What reads memory is shared only with
no write in between, and an array only if neither copy can be told from the other: neither is ever
written, kept in a variable or passed on.
"""

from collections.abc import Hashable

from ..ir.control import GUARD
from ..ir.nodes import CONSTANT, Effect, FuncGraph, Node
from ..ops.builder import is_arithmetic
from ..ops.primitives.arrays import LOAD, REDUCE, VIEW, makes_array
from ..ops.primitives.functions import RECURSE
from .utils.editing import taken_out
from .utils.queries import escaping_arrays


def share_common_subexpressions(graph: FuncGraph) -> FuncGraph:
    _share(graph, {}, {}, escaping_arrays(graph))
    return graph


def _key(node: Node) -> Hashable:
    if node.op is CONSTANT:
        return node.type, repr(node.attr)
    # Two views are two objects, so they are never merged; but they show the same elements.
    return _description(node) if node.op is VIEW else node


def _description(node: Node) -> Hashable:
    if node.op is GUARD:
        return GUARD, _key(node.args[0])
    return node.op, node.attr, node.type, tuple(map(_key, node.inputs))


def _share(
    graph: FuncGraph, timeless: dict[Hashable, Node], replaced: dict[Node, Node], fixed: set[Node]
) -> None:
    since_write: dict[Hashable, Node] = {}
    for node in taken_out(graph, replaced):
        for inner in node.graphs:
            _share(inner, dict(timeless), replaced, fixed)
        if node.graphs or node.op.effect is Effect.WRITES or node.op is RECURSE:
            since_write.clear()
        first = node
        if is_arithmetic(node) or node.op is GUARD:
            first = timeless.setdefault(_description(node), node)
        elif (makes_array(node) or node.op in (LOAD, REDUCE)) and node not in fixed:
            first = since_write.setdefault(_description(node), node)
        if first is node:
            graph.add(node)
        else:
            replaced[node] = first
