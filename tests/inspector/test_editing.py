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
    changed = dict.fromkeys(["x", "the state of np.random"], "different")
    assert verdicts(inspector) == changed | {"y": "same", "z": "same"}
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


HELPERS = """
import collections, random
calls, log, total = 0, [], np.zeros(2)
def note(x):
    global calls
    calls += 1
    log.append(x)
    total[0] += x
class Model:
    made = 0
    def __init__(self):
        self.weights = collections.deque([1.0])
    def step(self, rate):
        self.weights[0] -= rate
    def count(self, n):
        type(self).made += n
model, view = Model(), total[:1]
"""


def compared(shell, inspect, cell, edited, setup=HELPERS, magic="%%graphmode"):
    """The inspector once the cell's last statement is replaced."""
    shell.run_cell(setup, store_history=True).raise_error()
    inspector = inspect(f"{magic}\n{cell}")
    edit(inspector, -1, edit="replace", source=edited)
    return inspector


def test_comparison_leaves_what_helpers_write_alone(shell, inspect):
    inspector, names = compared(shell, inspect, "note(1)", "note(2)"), shell.user_ns
    assert verdicts(inspector) == {"log": "different", "total": "different"}
    assert (names["calls"], names["log"], names["total"][0]) == (1, [1], 1)


@pytest.mark.parametrize(
    ("cell", "edited", "expected"),
    [
        ("y = 1\ny + 1", "y + 2", {"y": "same", "last expression": "different"}),
        ("y = 1\ny + 1", "2 * y", {"y": "same", "last expression": "same"}),
        ("model.step(0.5)", "model.step(0.25)", {"model": "different"}),
        ("model.count(1)", "model.count(2)", {"model": "different"}),
        ("note(1)\ny = view[0]", "y = total[0]", {"y": "same"}),
        ("y = random.random()", "y = 0 + random.random()", {"y": "same"}),
        ("random.random();", "y = 0", {"the state of random": "different"}),
        ("y = (k for k in log)", "y = (k + 1 for k in log)", {"y": "unknown"}),
        ("def f(): return 1", "def f(): return 2", {"f": "unknown"}),
        ("y = 5", "pass", {"y": "absent"}),
    ],
)
def test_comparison_sees_all_that_the_code_reaches(shell, inspect, cell, edited, expected):
    found = verdicts(compared(shell, inspect, cell, edited))
    assert found.items() >= expected.items()
    assert set(found.values()) <= {*expected.values(), "absent"}


def test_method_is_compared_on_its_object(shell, inspect):
    shell.run_cell(HELPERS + "from jupyter_graphmode.rewrite import SymbolTree", True)
    inspector = inspect("display(SymbolTree.create(model.step))")
    edit(inspector, -1, edit="replace", source="self.weights[0] += rate")
    found = verdicts(inspector, "0.5")
    assert found == {"result": "same", "argument 0": "same", "self": "different"}


def test_function_is_compared_on_what_it_reaches(shell, inspect):
    shell.run_cell(HELPERS + "def fit(rate):\n    note(1)\n    model.step(rate)", True)
    inspector = inspect("%graphmode fit")
    edit(inspector, -1, edit="replace", source="model.step(2 * rate)")
    found = verdicts(inspector, "log.append(0) or 0.5")
    assert found == {"result": "same", "argument 0": "same", "model": "different"}
    assert (shell.user_ns["log"], shell.user_ns["model"].weights[0]) == ([], 1)


def test_comparison_changes_no_file(shell, inspect, tmp_path):
    path = tmp_path / "data"
    setup = f"m = np.memmap({str(path)!r}, float, 'w+', shape=2)\ndef bump(k): m[0] += k"
    inspector = compared(shell, inspect, "bump(1)", "bump(2)", setup)
    assert verdicts(inspector) == {"m": "different"}
    edit(inspector, -1, edit="replace", source=f"np.ones(9).tofile({str(path)!r})")
    assert f"would write to `{path}`" in inspector.refusal("compare", arguments="")
    assert np.fromfile(path).tolist() == shell.user_ns["m"].tolist() == [1, 0]


@pytest.mark.parametrize("names", ["", "D"])
def test_comparison_follows_sparsify(shell, inspect, names):
    """For SciPy's matrices `*` is a product, but under the magic it is elementwise."""
    setup = "import scipy.sparse as sp\nD = np.array([[1.0, 2], [0, 3]])\nA = sp.csr_matrix(D)"
    cell, magic = "B = A * A + D", f"%%sparsify {names}"
    inspector = compared(shell, inspect, cell, "B = A @ A + D", setup, magic)
    assert verdicts(inspector) == {"B": "different"}
    edit(inspector, -1, edit="replace", source="B = np.square(A) + D")
    assert verdicts(inspector) == {"B": "same"}
