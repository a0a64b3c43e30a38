"""Computes both arms of a small branch and selects the result, so that nothing is mispredicted."""

from ..ir.control import FRAME_STATE, GUARD, IF
from ..ir.nodes import EXTRACT, FuncGraph, Node
from ..ir.types import BOOL
from ..ops.builder import is_arithmetic
from ..ops.primitives import elementwise as e

_MAX_COST = 8  # in additions


def flatten_small_branches(graph: FuncGraph) -> FuncGraph:
    nodes, graph.nodes = graph.nodes, []
    flattened = set()
    for node in nodes:
        for inner in node.graphs:
            flatten_small_branches(inner)
        if node.op is IF and _is_small(node):
            flattened.add(node)
            _inline_arms(node, graph)
            continue
        if node.op is EXTRACT and (branch := node.args[0]) in flattened:
            choices = (arm.outputs[node.attr] for arm in branch.graphs)
            node.op, node.args, node.attr = e.SELECT, (branch.args[0], *choices), None
        graph.add(node)
    return graph


def _is_small(branch: Node) -> bool:
    nodes = [node for arm in branch.graphs for node in arm.nodes if node is not arm.result]
    outputs = [output for arm in branch.graphs for output in arm.outputs]
    work = [node for node in nodes if node.op is not FRAME_STATE and not _is_movable(node, nodes)]
    if not all(map(is_arithmetic, work)) or any(output.is_array for output in outputs):
        return False
    return sum(node.op.cost for node in work if isinstance(node.op, e.Elementwise)) <= _MAX_COST


def _is_movable(node: Node, others: list[Node]) -> bool:
    """Other guards, such as those on extents, tell later passes something about their arm."""
    return node.op is GUARD and node.args[0].op in e.FITS.values() and node.args[1] not in others


def _inline_arms(branch: Node, graph: FuncGraph) -> None:
    test = branch.args[0]
    skips = graph.add(Node(e.INVERT, [test], type=BOOL)), test
    for arm, skipped in zip(branch.graphs, skips, strict=True):
        for node in arm.nodes:
            if node.op is GUARD:
                holds = graph.add(Node(e.OR, [node.args[0], skipped], type=BOOL))
                node.args = holds, node.args[1]
            if node.op is GUARD or is_arithmetic(node):
                graph.add(node)
