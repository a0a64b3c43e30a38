"""Reads a container's length and address once, before a loop or a recursion that keeps them."""

from ..ir.control import LOOP
from ..ir.nodes import FuncGraph, Node
from ..ops.containers.heap import HEADER, changes_header
from ..ops.primitives.functions import INVOKE, RECURSE
from .utils.queries import defined_in


def hoist_headers(graph: FuncGraph) -> FuncGraph:
    nodes, graph.nodes = graph.nodes, []
    for node in nodes:
        if node.op in (LOOP, INVOKE):
            graph.nodes += _taken_from(node)
        for inner in node.graphs:
            hoist_headers(inner)
        graph.add(node)
    return graph


def _taken_from(node: Node) -> list[Node]:
    """A read is safe wherever its address is known, since one that is not in use is zero."""
    (body,) = node.graphs
    inside = list(body.walk())
    if node.op is LOOP and any(one.op is RECURSE for one in inside):
        return []  # the rest of the function runs in it too
    changed = {one.attr.layout.root for one in inside if changes_header(one)}
    varying = defined_in(body)
    taken: dict[tuple[Node, int], Node] = {}
    replaced: dict[Node, Node] = {}
    for one in inside:
        if one.op is HEADER and one.args[0] not in varying and one.attr.layout.root not in changed:
            replaced[one] = taken.setdefault((one.args[0], one.attr.word), one)
    for graph in body.nested():
        graph.nodes = [one for one in graph.nodes if one not in replaced]
    body.substitute(replaced)
    return list(taken.values())
