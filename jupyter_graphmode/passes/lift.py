"""Closes branches and loop bodies: each free variable becomes one parameter.

The graphs of one node get the same signature. Inner nodes are lifted first, so that what they need
shows up as free variables of the graph round them.
"""

from ..ir.nodes import PARAMETER, FuncGraph, Node


def lift(graph: FuncGraph) -> FuncGraph:
    for node in graph.nodes:
        free = list(dict.fromkeys(v for inner in node.graphs for v in lift(inner).free_variables()))
        for inner in node.graphs:
            params = [Node(PARAMETER, name=value.name, span=value.span) for value in free]
            inner.substitute(dict(zip(free, params, strict=True)))
            inner.params += params
        node.args += tuple(free)
    return graph
