"""Rewrites each lifted `While` and `If` as tail calls, `Switch` and `Partial`.

header(v) = Switch(condition(v), Partial(step, v), Partial(exit, v))()
step(v)   = header(*body(v))
"""

from collections.abc import Sequence

from ...ir.control import CALL, IF, PARTIAL, SWITCH, WHILE, own_body
from ...ir.nodes import EXTRACT, PARAMETER, TUPLE, FuncGraph, Node, constant


def while_to_switch(graph: FuncGraph) -> FuncGraph:
    nodes, graph.nodes = graph.nodes, []
    for node in nodes:
        for inner in filter(None, (*node.graphs, own_body(node))):
            while_to_switch(inner)
        if node.op is IF:
            node.op, node.args = CALL, (_switch(graph, node.args[0], node.graphs, node.args[1:]),)
        elif node.op is WHILE:
            header = _header(node, *node.graphs)
            node.op, node.args, node.attr = CALL, (constant(header), *node.args), None
        node.graphs = ()
        graph.add(node)
    return graph


def _header(loop: Node, condition: FuncGraph, body: FuncGraph) -> FuncGraph:
    def like_body(name: str) -> FuncGraph:
        params = [Node(PARAMETER, name=param.name, span=param.span) for param in body.params]
        return FuncGraph(name, params, loop.span)

    def call(caller: FuncGraph, callee: FuncGraph, values: Sequence[Node]) -> Node:
        return caller.add(Node(CALL, [constant(callee), *values], span=loop.span))

    carried = loop.attr.carried
    header, step, leave = like_body("header"), like_body("step"), like_body("exit")
    leave.result = leave.add(Node(TUPLE, leave.params[:carried], span=loop.span))

    stepped = call(step, body, step.params)
    values = [step.add(Node(EXTRACT, [stepped], k, span=loop.span)) for k in range(carried)]
    step.result = call(step, header, values + step.params[carried:])

    testing = header
    if loop.attr.stops:
        testing = like_body("running")
        _branch(header, header.params[0], [leave, testing])
    _branch(testing, call(testing, condition, testing.params), [step, leave])
    return header


def _branch(graph: FuncGraph, test: Node, arms: Sequence[FuncGraph]) -> None:
    chosen = _switch(graph, test, arms, graph.params)
    graph.result = graph.add(Node(CALL, [chosen], span=chosen.span))


def _switch(
    graph: FuncGraph, test: Node, arms: Sequence[FuncGraph], values: Sequence[Node]
) -> Node:
    span = arms[0].span
    closures = [graph.add(Node(PARTIAL, [constant(arm), *values], span=span)) for arm in arms]
    return graph.add(Node(SWITCH, [test, *closures], span=span))
