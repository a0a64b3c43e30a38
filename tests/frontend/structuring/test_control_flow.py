import itertools
import sys
import textwrap

import pytest
from scalar_programs import World, blocks_of, define, forms, from_printed, on_executor

from jupyter_graphmode.frontend.structuring.structure import structure
from jupyter_graphmode.ir.control import IF, WHILE
from jupyter_graphmode.ir.printer import format_graph
from jupyter_graphmode.passes.pipeline import FOR_EXECUTOR, STRUCTURING, run_passes

MIXED = """
def f(n, a, b):
    s = 0
    while s < n:
        if s % 2: s += a
        else: s += b
    return s
"""


def test_successive_ifs_sit_side_by_side():
    f = define("def f(x):\n if x > 1: x -= 1\n if x > 2: x -= 2\n if x > 3: x -= 3\n return x")
    graph = structure(blocks_of(f))
    assert sum(node.op is IF for node in graph.nodes) == 3
    assert sum(node.op is IF for node in graph.walk()) == 3


@pytest.mark.parametrize("passes", [[structure], STRUCTURING])
def test_the_printed_form_names_its_parts_and_runs(passes):
    f = define(MIXED)
    graph = run_passes(blocks_of(f), passes)
    for name in ("true_fn", "false_fn", "while_condition", "while_body"):
        assert f"def {name}(" in format_graph(graph)
    assert from_printed(f, graph)(20, 3, 5) == f(20, 3, 5)


def test_lifting_closes_graphs_and_gives_siblings_one_signature():
    graph = run_passes(blocks_of(define(MIXED)), STRUCTURING)
    signatures = {
        node.op: [[param.name for param in inner.params] for inner in node.graphs]
        for node in graph.walk()
        if node.graphs
    }
    assert signatures == {WHILE: [["s", "n", "a", "b"]] * 2, IF: [["s", "a", "b"]] * 2}
    assert not any(inner.free_variables() for inner in graph.nested())


def test_while_to_switch_leaves_only_calls():
    graph = run_passes(blocks_of(define(MIXED)), FOR_EXECUTOR)
    assert not any(node.graphs for block in graph.reachable() for node in block.nodes)
    assert {"header", "step", "exit"} <= {block.name for block in graph.reachable()}


def test_tail_calls_run_in_constant_stack():
    f = define("def f(n):\n while n: n -= 1\n return n")
    assert on_executor(f, run_passes(blocks_of(f), FOR_EXECUTOR))(20 * sys.getrecursionlimit()) == 0


JUMPS = ["pass", "break", "continue", "return s, i"]


@pytest.mark.parametrize("jumps", list(itertools.product(JUMPS, repeat=3)), ids="-".join)
def test_jumps_from_an_inner_loop_its_else_and_the_outer_loop(jumps):
    text = """
        def f(n):
            s = 0
            for i in range(3):
                j = 0
                while j < i:
                    j += 1
                    t = log(s + j)
                    if t == n: {}
                    s += 2
                else:
                    s += 1
                    if s > n: {}
                if (s + n) % 3 == 0:
                    s += t
                    {}
                s *= 2
            else:
                s = -s
            return s, j
    """
    f = define(textwrap.dedent(text).format(*jumps))
    world = World(f)
    expected = [world.observe(f, n) for n in range(10)]
    for name, graph in forms(f):
        assert [world.observe(on_executor(f, graph), n) for n in range(10)] == expected, name
