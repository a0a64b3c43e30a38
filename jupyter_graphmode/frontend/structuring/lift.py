"""Closes branches and loop bodies: each free variable becomes one parameter.

The graphs of one node get the same signature. Inner nodes are lifted first, so what they need is
among their arguments, and no graph is looked at twice however deeply it lies.
"""

from ...ir.control import own_body
from ...ir.nodes import CONSTANT, PARAMETER, FuncGraph, Node


def lift(graph: FuncGraph) -> FuncGraph:
    for node in graph.nodes:
        if body := own_body(node):
            lift(body)
        free: dict[Node, None] = {}
        for inner in node.graphs:
            free.update(dict.fromkeys(_free_variables(lift(inner))))
        for inner in node.graphs:
            params = {value: Node(PARAMETER, name=value.name, span=value.span) for value in free}
            for user in inner.nodes:
                user.substitute(params)
            inner.result = params.get(inner.result, inner.result)
            inner.params += params.values()
        node.args += tuple(free)
    return graph


def _free_variables(graph: FuncGraph) -> list[Node]:
    own = {*graph.params, *graph.nodes}
    used = [*(value for node in graph.nodes for value in node.inputs), graph.result]
    return [value for value in used if value not in own and value.op is not CONSTANT]
