"""The Rewrite view's edits and comparisons."""

import numpy as np
import pytest

CELL = "%%graphmode\ny = np.log(1 + x)  # small\nx[0] = 9\nz = y.sum()\n"


@pytest.fixture
def inspector(shell, inspect):
    shell.run_cell("x = np.full(4, 1e-3)")
    return inspect(CELL)


def edit(inspector, position, **record):
    node = inspector.ask("tree")["nodes"][position]["name"]
    return inspector.ask("edit", record={"node": node, **record})


def verdicts(inspector, arguments=""):
    values = inspector.ask("compare", arguments=arguments)["values"]
    return {name: verdict for name, verdict, _ in values}


def test_offered_rule_applies_and_is_undone(inspector):
    start = inspector.ask("tree")
    (offer,) = (one for one in start["offers"] if one["name"] == "log1p")
    diff = inspector.ask("edit", record=offer["record"])["diff"]
    assert diff[:2] == [
        ["-", 1, "y = np.log(1 + x)  # small"],
        ["+", 0, "y = np.log1p(x)  # small"],
    ]
    assert verdicts(inspector)["y"] == "close"
    assert inspector.ask("undo") == start and start["edits"] == 0


@pytest.mark.parametrize("source", ["y = (", "", "return\0"])
def test_failing_edit_says_why_and_changes_nothing(inspector, source):
    start = inspector.ask("tree")
    record = {"edit": "replace", "node": start["nodes"][0]["name"], "source": source}
    assert "Error" not in inspector.refusal("edit", record=record).partition(":")[0]
    assert inspector.ask("tree") == start


def test_comparison_runs_on_copies(shell, inspector):
    edit(inspector, 2, edit="replace", source="x[1] = 7 + np.random.random()")
    before, state = shell.user_ns["x"].copy(), np.random.get_state()[1:3]
    assert verdicts(inspector) == {"x": "different", "y": "same", "z": "same"}
    np.testing.assert_equal((shell.user_ns["x"], np.random.get_state()[1:3]), (before, state))


def test_edited_code_that_raises_is_reported(inspector):
    edit(inspector, 1, edit="replace", source="x[4] = 0")
    refusal = inspector.refusal("compare", arguments="")
    assert refusal.startswith("the edited code raised IndexError")


def test_function_is_compared_on_typed_arguments(shell, inspect):
    shell.run_cell("def f(a, k=2):\n    a *= k\n    return a.sum()\nv = np.ones(3)", True)
    inspector = inspect("%graphmode f")
    edit(inspector, -1, edit="replace", source="return a.max()")
    assert set(verdicts(inspector, "v, k=3").values()) == {"same", "different"}
    assert shell.user_ns["v"].sum() == 3
    assert inspector.ask("overview")["cellText"] == ""


def test_only_a_whole_cell_can_be_written_back(inspect, inspector):
    assert inspector.ask("overview")["cellText"] == CELL
    assert inspect("%graphmode").ask("overview")["cellText"] == ""


def test_cell_with_magic_lines_is_not_edited(inspect):
    assert "cannot be edited" in inspect("%%graphmode\n%time a = 1\nb = 2").refusal("tree")
