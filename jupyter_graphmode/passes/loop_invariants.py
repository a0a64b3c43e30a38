"""Moves arithmetic and guards whose operands do not change out of their loop.

Arithmetic is total, so it may run when the loop does not. A moved guard leaves for the frame state
before the loop, and Python then runs the loop with every check in its place.
"""

from ..infer.resumability import valid_frame_states
from ..ir.control import ASSUME, GUARD, LOOP, TRIPS
from ..ir.nodes import FuncGraph, Node
from ..ir.types import BOOL
from ..ops.builder import is_arithmetic
from ..ops.primitives import elementwise as e
from ..ops.values import literal


def hoist_loop_invariants(graph: FuncGraph) -> FuncGraph:
    _hoist_within(graph, valid_frame_states(graph))
    return graph


def _hoist_within(graph: FuncGraph, valid: dict[Node, Node | None]) -> None:
    nodes, graph.nodes = graph.nodes, []
    for node in nodes:
        for inner in node.graphs:
            _hoist_within(inner, valid)
        if node.op is LOOP:
            _hoist_from(node.graphs[0], graph, valid[node])
        graph.add(node)


def _hoist_from(body: FuncGraph, outer: FuncGraph, frame_state: Node | None) -> None:
    varying = set(body.params)
    trips = next((node.args[0] for node in body.nodes if node.op is TRIPS), None)
    nodes, body.nodes = body.nodes, []
    for node in nodes:
        if is_arithmetic(node) and varying.isdisjoint(node.args):
            outer.add(node)
        elif node.op is GUARD and frame_state and node.args[0] not in varying:
            condition = node.args[0]
            if trips:
                body.nodes.insert(0, Node(ASSUME, [condition]))
                skipped = outer.add(Node(e.LESS_EQUAL, [trips, literal(0)], type=BOOL))
                condition = outer.add(Node(e.UNLESS_SKIPPED, [condition, skipped], type=BOOL))
            node.args = (condition, frame_state)
            outer.add(node)
        else:
            varying.add(body.add(node))
