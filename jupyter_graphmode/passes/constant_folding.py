"""Applies the folding rules again, now that other passes have made operands equal or constant."""

from ..ir.control import ASSUME, GUARD
from ..ir.nodes import FuncGraph, Node
from ..ops.primitives.folding import folded, known
from .utils.editing import taken_out


def fold_constants(graph: FuncGraph, replaced: dict[Node, Node] | None = None) -> FuncGraph:
    replaced = {} if replaced is None else replaced
    for node in taken_out(graph, replaced):
        for inner in node.graphs:
            fold_constants(inner, replaced)
        if node in replaced:
            replaced[node] = replaced.get(replaced[node], replaced[node])
        elif (simpler := folded(node)) is not node:
            replaced[node] = simpler
        elif node.op not in (GUARD, ASSUME) or not known(node.args[0]):
            graph.add(node)
    return graph
