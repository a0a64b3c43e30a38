"""Replaces a branch whose arms do the same array operations on different numbers by one arm.

`X @ w + b` branches on the type of `b` if that begins as `0.0` and becomes NumPy's float. With
`b` chosen first, the sum can fuse with its neighbours.
"""

from ..ir.control import IF
from ..ir.nodes import CONSTANT, EXTRACT, FuncGraph, Node
from ..ops.builder import is_arithmetic
from ..ops.primitives.elementwise import SELECT, Elementwise
from .utils.editing import taken_out


def merge_branches(graph: FuncGraph, replaced: dict[Node, Node] | None = None) -> FuncGraph:
    replaced = {} if replaced is None else replaced
    results: dict[Node, list[Node]] = {}
    for node in taken_out(graph, replaced):
        for inner in node.graphs:
            merge_branches(inner, replaced)
        if node.op is IF and _are_alike(*node.graphs):
            results[node] = _merged(node, graph)
        elif node.op is EXTRACT and node.args[0] in results:
            replaced[node] = results[node.args[0]][node.attr]
            replaced[node].name = replaced[node].name or node.name
        else:
            graph.add(node)
    return graph


def _array_work(arm: FuncGraph) -> list[Node]:
    return [node for node in arm.nodes if not is_arithmetic(node) and node is not arm.result]


def _are_alike(left: FuncGraph, right: FuncGraph) -> bool:
    ones, others = _array_work(left), _array_work(right)
    if not ones or len(ones) != len(others):
        return False
    partner = dict(zip(ones, others, strict=True))

    def fit(one: Node, other: Node) -> bool:
        return partner.get(one, one) is other if one.is_array else one.dtype == other.dtype

    return all(
        isinstance(one.op, Elementwise)
        and (one.op, one.type) == (other.op, other.type)
        and all(map(_is_same, one.shape, other.shape))
        and all(
            fit(a, b) and a.is_array == b.is_array
            for a, b in zip(one.args, other.args, strict=True)
        )
        for one, other in partner.items()
    ) and all(map(fit, left.outputs, right.outputs))


def _is_same(one: Node, other: Node) -> bool:
    return one is other or (one.op is other.op is CONSTANT and repr(one.attr) == repr(other.attr))


def _merged(branch: Node, graph: FuncGraph) -> list[Node]:
    """Adds the branch's work to the graph, and gives its results."""

    def chosen(one: Node, other: Node) -> Node:
        if one.is_array or _is_same(one, other):
            return one
        return graph.add(
            Node(SELECT, [branch.args[0], one, other], type=one.type, span=branch.span)
        )

    left, right = branch.graphs
    graph.nodes += (node for arm in branch.graphs for node in arm.nodes if is_arithmetic(node))
    for one, other in zip(_array_work(left), _array_work(right), strict=True):
        one.args = tuple(map(chosen, one.args, other.args))
        graph.add(one)
    return list(map(chosen, left.outputs, right.outputs))
