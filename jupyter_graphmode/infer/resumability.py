"""Which frame state Python could resume from at each node."""

from ..ir.control import FRAME_STATE
from ..ir.nodes import FuncGraph, Node
from ..ops.builder import spoils, writes
from ..ops.primitives.arrays import base_of
from .frame_states import is_last_resort


def writes_in(node: Node) -> list[Node]:
    """The base of everything that the node, or anything inside it, writes."""
    inner = (one for graph in node.graphs for one in graph.walk())
    return [base_of(one.args[0]) for one in (node, *inner) if writes(one.op)]


def valid_frame_states(graph: FuncGraph) -> dict[Node, Node | None]:
    """For each node, the latest frame state if nothing has spoiled it before that node."""
    valid: dict[Node, Node | None] = {}

    def visit(graph: FuncGraph, current: Node | None) -> None:
        for node in graph.nodes:
            before = valid[node] = current
            if node.op is FRAME_STATE and not is_last_resort(node):
                current = node
            elif current and any(spoils(base, current) for base in writes_in(node)):
                current = None
            for inner in node.graphs:
                # A loop's later iterations come after its writes.
                visit(inner, before if len(node.graphs) > 1 else current)

    visit(graph, None)
    return valid
