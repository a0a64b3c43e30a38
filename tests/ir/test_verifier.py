import pytest
from scalar_programs import blocks_of, define

from jupyter_graphmode.ir.control import IF, PARTIAL, WHILE
from jupyter_graphmode.ir.errors import MalformedGraph
from jupyter_graphmode.ir.nodes import PARAMETER, Node
from jupyter_graphmode.ir.verifier import verify
from jupyter_graphmode.passes.pipeline import FOR_EXECUTOR, STRUCTURING, run_passes

TEXT = """
def f(x, n):
    if x: y = x + 1
    else: y = x - 1
    while y < n: y *= 2
    return y
"""


def graph_after(passes):
    return run_passes(blocks_of(define(TEXT)), passes)


def block_named(graph, name):
    return next(block for block in graph.reachable() if block.name == name)


def node_with(graph, op):
    return next(node for block in graph.reachable() for node in block.walk() if node.op is op)


def test_a_value_from_one_branch_cannot_be_used_at_the_join():
    graph = graph_after([])
    join = block_named(graph, "join")
    join.result.substitute({join.params[0]: block_named(graph, "true_fn").nodes[0]})
    with pytest.raises(MalformedGraph, match=r"after parse: .* does not dominate"):
        verify(graph, after="parse")


def test_a_value_cannot_escape_a_structured_branch():
    graph = graph_after(STRUCTURING)
    graph.result = node_with(graph, IF).graphs[0].nodes[0]
    with pytest.raises(MalformedGraph, match="does not dominate"):
        verify(graph, after="lift")


def test_a_node_is_defined_once():
    graph = graph_after(STRUCTURING)
    graph.nodes.append(graph.nodes[0])
    with pytest.raises(MalformedGraph, match="defined twice"):
        verify(graph, after="lift")


@pytest.mark.parametrize("name", ["join", "header", "true_fn"])
def test_a_jump_passes_one_value_for_each_parameter(name):
    graph = graph_after([])
    block_named(graph, name).params.append(Node(PARAMETER))
    with pytest.raises(MalformedGraph, match=r"passes \d values for \d"):
        verify(graph, after="parse")


@pytest.mark.parametrize(
    ("passes", "op"), [(STRUCTURING, IF), (STRUCTURING, WHILE), (FOR_EXECUTOR, PARTIAL)]
)
def test_a_missing_argument_is_caught(passes, op):
    graph = graph_after(passes)
    node = node_with(graph, op)
    node.args = node.args[:-1]
    with pytest.raises(MalformedGraph, match=r"passes \d values for \d"):
        verify(graph, after="a pass")


def test_branches_give_as_many_values_as_each_other():
    graph = graph_after(STRUCTURING)
    node_with(graph, IF).graphs[0].set_outputs([])
    with pytest.raises(MalformedGraph, match="passes 0 values for 1"):
        verify(graph, after="a pass")


def test_the_pipeline_names_the_guilty_pass():
    def reverse_nodes(graph):
        graph.nodes.reverse()
        return graph

    with pytest.raises(MalformedGraph, match="after reverse_nodes"):
        graph_after([*STRUCTURING, reverse_nodes])
