import typing

import pytest
from scalar_programs import blocks_of, define, forms, random_program

from jupyter_graphmode.frontend import python_ops as py
from jupyter_graphmode.frontend.cpython.interpret import INTERPRET
from jupyter_graphmode.ir.trace import EventKind, Trace

ONE = """
def f(x, c, k):
    y = x
    if c:
        y = x + k
    return y * k
"""

TWO = """
def f(n, k):
    s = 0; i = 0
    while i < n:
        if i > k: s = s + k
        i = i + 1
    return s
"""


def nodes_of(text, op):
    blocks = blocks_of(define(text)).reachable()
    return [node for block in blocks for node in block.nodes if node.op is op]


@pytest.mark.parametrize(
    ("text", "kept", "removed"),
    [
        (ONE, {"join": ["y"]}, {("join", "k")}),
        (
            TWO,
            {"header": ["i", "s"], "join": ["s"]},
            {("header", "n"), ("header", "k"), ("join", "i"), ("join", "n"), ("join", "k")},
        ),
    ],
)
def test_only_phis_that_choose_are_kept(text, kept, removed):
    trace = Trace()
    _, *blocks = blocks_of(define(text), trace).reachable()
    assert {b.name: [p.name for p in b.params] for b in blocks if b.params} == kept
    names = {block.id: block.name for block in blocks}
    assert {(names[e.block], e.name) for e in trace.events if e.kind == "remove"} == removed


def test_unassigned_local_and_phi_for_a_break_are_explained():
    text = """
def f(n):
    for i in range(9):
        if n > 9:
            found = n
        n += 1
        if n % 7 == 0:
            break
    else:
        return 0
    return found, n
"""
    blocks_of(define(text), trace := Trace())
    reasons = {(event.kind, event.name): event.reason for event in trace.events}
    assert "`break`" in reasons["keep", "n"]
    assert not [one for one in trace.events if "outside" in one.reason]
    assert [one for one in trace.events if "not been assigned" in one.reason]


def test_every_step_is_an_event_with_its_place_and_reason():
    trace = Trace()
    blocks = {block.id for block in blocks_of(define(TWO), trace).reachable()}
    assert {event.kind for event in trace.events} == set(typing.get_args(EventKind)) - {"keep"}
    for event in trace.events:
        assert event.block in blocks
        assert 2 <= event.span.line <= 7
        assert event.reason.endswith(".")
        if event.kind != "mature":
            assert event.nodes
            assert f"`{event.name}`" in event.reason


def test_a_node_spans_its_own_expression():
    lines = ONE.splitlines()
    spans = [node.span for node in nodes_of(ONE, py.OPERATOR)]
    assert [lines[s.line - 1][s.column : s.end_column] for s in spans] == ["x + k", "y * k"]


@pytest.mark.parametrize("seed", range(5))
def test_every_node_has_a_span_in_every_form(seed):
    for name, graph in forms(define(random_program(seed))):
        graphs = [inner for block in graph.reachable() for inner in block.nested()]
        assert all(node.span for g in graphs for node in (*g.params, *g.nodes)), name


def test_only_a_variable_that_may_be_unbound_is_checked():
    text = "def f(c):\n a = 0\n if c: a = b = 1\n return a + b + c"
    assert [node.attr for node in nodes_of(text, py.BOUND)] == ["b"]


def test_an_interpret_node_takes_only_the_variables_that_it_names():
    (node,) = nodes_of("def f(a, b, c):\n return (k for k in a + c)", INTERPRET)
    assert [arg.name for arg in node.args] == ["a", "c"]
