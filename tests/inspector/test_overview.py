"""What the Source, Graph, Phi, Passes and Sparse views are given."""

import collections

import pytest

from jupyter_graphmode.runtime.native.code import NativeCode

ALWAYS = "%%graphmode --compile always\n"
COLLATZ = """\
def collatz(n):
    steps = 0
    while n != 1:
        if n % 2:
            n = 3 * n + 1
        else:
            n //= 2
        steps += 1
    return steps
count = collatz(27)
"""
CONTROL = """\
def search(items, limit):
    for item in items:
        while item:
            item -= 1
            if item == limit:
                break
            if item % 2 and limit or item > 7:
                continue
            if item < 0:
                return [k for k in items if k]
        else:
            limit += 1
    try:
        return lambda: limit
    finally:
        del items
"""


def cards_in(items):
    for item in items:
        if "arms" in item:
            yield from (card for arm in item["arms"] for card in cards_in(arm))
        else:
            yield item


def named(programs, title):
    (program,) = (one for one in programs if one["title"] == title)
    return program


def text_at(overview, place):
    index, line, column, _, end_column = place
    source = overview["sources"][index]
    return source["lines"][line - source["first"]].encode()[column:end_column].decode()


def test_lines_have_their_tier_reason_and_types(inspect):
    body = """\
total = 0
for i in range(70):
    total += 1 << i
import json
for k in range(3):
    text = json.dumps(k)
draw = np.random.default_rng(0)
"""
    lines = {one["line"]: one for one in inspect(ALWAYS + body).ask("overview")["lines"]}
    assert lines[3]["tier"] == "native" and lines[3]["seconds"] > 0
    assert lines[3]["reasons"][0].startswith("lines 3-4: scalar code")
    assert lines[4]["tier"] == "exit" and "Python took over" in lines[4]["reasons"][-1]
    assert ["total", "int", True] in lines[4]["types"]
    assert lines[7]["tier"] in ("python", "slow") and "dumps" in lines[7]["reasons"][0]
    assert lines[8]["tier"] == "library"


def test_inlined_function_is_sure_to_have_run_only_if_its_call_is(inspect):
    body = """\
def usual(x):
    return x + 1
def rare(x):
    return x - 1
def unused(x):
    return x * 2
t = 0
for i in range(9):
    t += usual(i) + (rare(i) if i > 99 else 0)
"""
    lines = {one["line"]: one for one in inspect(ALWAYS + body).ask("overview")["lines"]}
    assert [(lines[k]["tier"], lines[k]["isSure"]) for k in (3, 5)] == [
        ("native", True),
        ("native", False),
    ]
    assert 7 not in lines


def test_function_from_another_cell_is_listed_with_its_caller(shell, inspect):
    shell.run_cell("one = 1\ndef double(x):\n    return 2 * x", store_history=True)
    overview = inspect(f"{ALWAYS}t = 0\nfor i in range(9):\n    t += double(i)").ask("overview")
    listed = {"title": "double", "first": 2, "lines": ["def double(x):", "    return 2 * x"]}
    assert overview["sources"][1] == listed
    assert {one["tier"] for one in overview["lines"] if one["source"] == 1} == {"native"}


@pytest.mark.parametrize("body", [COLLATZ, CONTROL], ids=["compiled", "control"])
def test_every_stage_can_be_drawn(inspect, body):
    overview = inspect(ALWAYS + body).ask("overview")
    assert overview["remarks"] == [] and bool(overview["compiled"]) == (body is COLLATZ)
    for program in overview["parsed"] + overview["compiled"]:
        for stage in program["stages"]:
            cards = list(cards_in(stage["items"]))
            ids = [card["id"] for card in cards]
            assert len(set(ids)) == len(ids)
            assert {target for card in cards for target, _ in card["to"]} <= set(ids)
            rows = [program["rows"][k] for card in cards for k in card["rows"]]
            assert {used for row in rows for used in row[5]} <= {row[0] for row in rows}
            assert stage["purpose"]


def test_nodes_keep_their_names_through_the_passes(inspect):
    program = named(inspect(ALWAYS + COLLATZ).ask("overview")["parsed"], "def collatz")
    stages = [stage["name"] for stage in program["stages"]]
    assert stages[0] == "parse" and {"structure", "lift", "while_to_switch"} <= set(stages)
    names = collections.defaultdict(set)
    for id, name, *_ in program["rows"]:
        names[id].add(name)
    assert max(len(found - {""}) for found in names.values()) == 1


def test_phi_trace_marks_the_source_and_says_why(inspect):
    overview = inspect(ALWAYS + COLLATZ).ask("overview")
    program = named(overview["parsed"], "def collatz")
    events, cards = program["events"], list(cards_in(program["stages"][0]["items"]))
    kinds = {"write", "read", "phi", "mature", "argument", "remove"}
    assert {event["kind"] for event in events} == kinds
    assert {event["card"] for event in events} <= {card["id"] for card in cards}
    assert all(event["reason"].endswith(".") and event["place"] for event in events)
    (removal,) = (event for event in events if event["kind"] == "remove")
    assert removal["variable"] == "steps" and text_at(overview, removal["place"]) == "steps += 1"
    assert {row[3] for row in program["rows"] if row[2].startswith("φ")} >= {"int"}


def test_details_of_a_node_in_a_cell_as_people_type_it(inspect):
    body = "def aire(côté):\r\n\té = 'é'; x = côté * π\r\n\treturn x\r\n"
    inspector = inspect("%%graphmode\r\n" + body)
    overview = inspector.ask("overview")
    place = next(row[6] for row in named(overview["parsed"], "def aire")["rows"] if "*" in row[2])
    assert text_at(overview, place) == "côté * π"
    details = inspector.ask("details", place=place)
    assert details["syntax"][0] == "BinOp(" and details["scope"] == "aire"
    assert dict(details["names"])["reads"] == ["côté", "x", "π"]


def test_cell_with_no_statement_has_no_graph(inspect):
    overview = inspect("%%graphmode\n# nothing yet").ask("overview")
    assert overview["parsed"] == overview["compiled"] == []


def test_number_of_graphs_is_capped(inspect):
    body = "".join(f"def f{k}(): pass\n" for k in range(50))
    overview = inspect("%%graphmode\n" + body).ask("overview")
    assert len(overview["parsed"]) == 40 and "only 40 functions" in overview["remarks"][0]


def test_sparse_events_lie_on_lines_of_their_sources(shell, inspect):
    setup = "import scipy.sparse\nA = scipy.sparse.eye_array(9).tocsr()\n"
    shell.run_cell(setup + "def soft(M):\n    return np.exp(M)", store_history=True)
    sparse = inspect("%%sparsify\nB = 2 * A\nC = np.cos(B)\nD = soft(B)").ask("overview")["sparse"]
    formats = {one["name"]: one["format"] for one in sparse["variables"]}
    assert formats == {"A": "csr", "B": "csr", "C": "dense", "D": "dense"}
    lines = {
        (source["name"], number): text.strip()
        for source in sparse["sources"]
        for number, text in enumerate(source["original"].split("\n"), source["first_line"])
    }
    marked = [lines[event["source"], event["line"]] for event in sparse["events"]]
    assert marked == ["C = np.cos(B)", "return np.exp(M)"]


def test_no_verdict_hides_a_wrong_answer(shell, inspect, monkeypatch):
    def miscompiled(code, sources, *rest, call=NativeCode.call, **keywords):
        outcome = call(code, sources, *rest, **keywords)
        if any(one is shell.user_ns["b"] for one in sources):
            shell.user_ns["b"][0] = 7
        return outcome

    monkeypatch.setattr(NativeCode, "call", miscompiled)
    shell.run_cell("a, b = np.ones(9), np.ones(9, int)")
    loop = "for i in range(9):\n        x[i] += 1"
    two_lines = f"x = a\nif True:\n    {loop}\nx = b\nif True:\n    {loop}"
    one_line = f"def f(x):\n    {loop}\nprint(f(a), f(b), f(a.astype('f')))"
    for cell in (two_lines, one_line):
        bundle = inspect(f"%%graphmode --check --compile always\n{cell}").bundle
        summary, _, listing = bundle["text/html"].partition("</summary>")
        assert all("DIFFERS" in text for text in (summary, listing, bundle["text/plain"]))
