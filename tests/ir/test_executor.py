import pytest

from jupyter_graphmode.ir.control import GUARD, LOOP, TEST
from jupyter_graphmode.ir.executor import GuardFailed, execute
from jupyter_graphmode.ir.nodes import PARAMETER, FuncGraph, Node, Op, constant
from jupyter_graphmode.ir.verifier import verify

ADD = Op("add", evaluate=lambda _, a, b: a + b)


def test_a_loop_gives_its_parameters_when_a_test_fails():
    n, total = Node(PARAMETER), Node(PARAMETER)
    body = FuncGraph("body", [n, total])
    body.add(Node(TEST, [n]))
    body.set_outputs([body.add(Node(ADD, [n, constant(-1)])), body.add(Node(ADD, [total, n]))])
    graph = FuncGraph("f", [Node(PARAMETER)])
    graph.result = graph.add(Node(LOOP, [*graph.params, constant(0)], graphs=(body,)))
    verify(graph, after="building")
    assert execute(graph, [4]) == (0, 10)


def test_a_failed_guard_says_why():
    graph = FuncGraph("f", [Node(PARAMETER)])
    graph.add(Node(GUARD, graph.params, "out of bounds"))
    assert execute(graph, [True]) is None
    with pytest.raises(GuardFailed, match="out of bounds"):
        execute(graph, [False])
