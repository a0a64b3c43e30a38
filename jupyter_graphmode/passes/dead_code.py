"""Removes the pure nodes and the phis that nothing needs."""

from collections.abc import Iterable

from ..ir.control import IF, LOOP
from ..ir.nodes import EXTRACT, Effect, FuncGraph, Node
from .utils.queries import reached, sources_of


def remove_dead_code(graph: FuncGraph) -> FuncGraph:
    needed = _needed(graph)
    for node in list(graph.walk()):
        if node.op is LOOP:
            body = node.graphs[0]
            kept = [k for k, param in enumerate(body.params) if param in needed]
            node.args = tuple(node.args[k] for k in kept)
            body.params = [body.params[k] for k in kept]
            _keep_results(node, kept, needed)
        elif node.op is IF:
            _keep_results(node, sorted({user.attr for user in needed[node]}), needed)
    for inner in list(graph.nested()):
        inner.nodes = [node for node in inner.nodes if node in needed or node is inner.result]
    return graph


def _keep_results(node: Node, kept: list[int], needed: dict[Node, list[Node]]) -> None:
    for inner in node.graphs:
        inner.result.args = tuple(inner.outputs[k] for k in kept)
    for extract in needed[node]:
        extract.attr = kept.index(extract.attr)


def _needed(graph: FuncGraph) -> dict[Node, list[Node]]:
    """The needed nodes; each branch and loop comes with the needed nodes that take its results."""
    nodes = list(graph.walk())
    feeds: dict[Node, tuple[Node, ...]] = {}
    for loop in (node for node in nodes if node.op is LOOP):
        (body,) = loop.graphs
        feeds.update(zip(body.params, zip(loop.args, body.outputs, strict=True), strict=True))

    def needs(node: Node) -> Iterable[Node]:
        if node.op is EXTRACT:
            return *node.inputs, *sources_of(node)
        return () if node.op is LOOP else (*node.inputs, *feeds.get(node, ()))

    roots = (node for node in nodes if node.op.effect is not Effect.PURE)
    needed: dict[Node, list[Node]] = {node: [] for node in reached(roots, needs)}
    for node in needed:
        if node.op is EXTRACT:
            needed[node.args[0]].append(node)
    return needed
