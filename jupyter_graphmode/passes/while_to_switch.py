"""Rewrites each lifted `While` and `If` as tail calls, `Switch` and `Partial`.

header(v) = Switch(condition(v), Partial(step, v), Partial(exit, v))()
step(v)   = header(*body(v))
"""

from collections.abc import Sequence

from ..ir.control import CALL, IF, PARTIAL, SWITCH, WHILE
from ..ir.nodes import EXTRACT, PARAMETER, FuncGraph, Node, constant


def while_to_switch(graph: FuncGraph) -> FuncGraph:
    nodes, graph.nodes = graph.nodes, []
    for node in nodes:
        inner = [while_to_switch(part) for part in node.graphs]
        if node.op is IF:
            node.op, node.args = CALL, (_switch(graph, node.args[0], inner, node.args[1:]),)
        elif node.op is WHILE:
            header = _header(node, *inner)
            node.op, node.args, node.attr = CALL, (constant(header), *node.args), None
        node.graphs = ()
        graph.add(node)
    return graph


def _header(loop: Node, condition: FuncGraph, body: FuncGraph) -> FuncGraph:
    def like_body(name: str) -> FuncGraph:
        return FuncGraph(name, [Node(PARAMETER, name=p.name) for p in body.params], loop.span)

    carried = loop.attr.carried
    header, step, leave = like_body("header"), like_body("step"), like_body("exit")
    leave.set_outputs(leave.params[:carried])

    stepped = step.add(Node(CALL, [constant(body), *step.params]))
    values = [step.add(Node(EXTRACT, [stepped], position)) for position in range(carried)]
    step.result = step.add(Node(CALL, [constant(header), *values, *step.params[carried:]]))

    testing = header
    if loop.attr.stops:
        testing = like_body("running")
        _branch(header, header.params[0], [leave, testing])
    _branch(testing, testing.add(Node(CALL, [constant(condition), *testing.params])), [step, leave])
    return header


def _branch(graph: FuncGraph, test: Node, arms: Sequence[FuncGraph]) -> None:
    graph.result = graph.add(Node(CALL, [_switch(graph, test, arms, graph.params)]))


def _switch(
    graph: FuncGraph, test: Node, arms: Sequence[FuncGraph], values: Sequence[Node]
) -> Node:
    closures = [graph.add(Node(PARTIAL, [constant(arm), *values])) for arm in arms]
    return graph.add(Node(SWITCH, [test, *closures]))
