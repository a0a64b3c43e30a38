"""`%%graphmode --rewrite`."""

import re
import runpy

import pytest
from IPython.core.error import UsageError
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from jupyter_graphmode import last_run

SETUP = """%load_ext jupyter_graphmode
import numpy as xp
from jupyter_graphmode.rewrite import PatternEngine, RULES, SymbolTree
swap = PatternEngine("xp.sin(v)", "xp.cos(v)")"""


@pytest.fixture
def shell():
    shell = InteractiveShell.instance(config=Config({"HistoryManager": {"enabled": False}}))
    shell.run_cell(SETUP).raise_error()
    yield shell
    InteractiveShell.clear_instance()


def shown(capsys):
    return re.sub(r"\x1b\[[0-9;]*m", "", capsys.readouterr().out)


def test_rules_and_engines_apply_in_order_and_show_the_diff(shell, capsys):
    cell = "%%graphmode --rewrite log1p --rewrite swap\n\nxp.log(1 + 1e-20) * xp.sin(0)  # <b>é"
    assert shell.run_cell(cell).result == 1e-20
    assert (
        "rewrite: log1p 1 match, swap 1 match\n@@ -3 +3 @@\n"
        "-xp.log(1 + 1e-20) * xp.sin(0)  # <b>é\n+xp.log1p(1e-20) * xp.cos(0)  # <b>é\n"
    ) in shown(capsys)


def test_a_rule_that_matches_nothing_explains_itself(shell, capsys):
    shell.run_cell("K, y = xp.eye(2), xp.ones(2)")
    cell = "%%graphmode --rewrite solve --rewrite hypot\nKi = xp.linalg.inv(K)\ny @ Ki @ y"
    assert shell.run_cell(cell).result == 2
    text = shown(capsys)
    assert (
        "solve 0 matches, hypot 0 matches\n  solve: line 3: `y @ Ki @ y` is left, as later" in text
    )
    assert "  hypot: nothing here fits. It changes sqrt(a**2 + b**2) to" in text


def test_all_applies_the_most_specific_rule_once(shell, capsys):
    cell = """%%graphmode --rewrite all
def f(K, y):
    return y @ xp.linalg.inv(K) @ y + xp.log(1 + xp.exp(y)), xp.log(1 + (y > 0))
f(xp.eye(1), xp.array([1000.0]))[0][0]"""
    assert shell.run_cell(cell).result == 1001000
    text = shown(capsys)
    assert "rewrite: solve 1 match, softplus 1 match\n  all: line 3: " in text
    assert "else y @ xp.linalg.inv(K) @ y) + xp.logaddexp(0, y)" in text
    shell.run_cell("%%graphmode --rewrite all\nz = 1")
    assert "rewrite: all 0 matches" in shown(capsys)


def test_quiet_hides_the_diff_and_a_semicolon_the_result(shell, capsys):
    shell.run_cell("both = [swap, RULES['expm1']]")
    assert shell.run_cell(
        "%%graphmode --quiet --rewrite both\ny = xp.sin(0)\nxp.exp(y) - 1;"
    ).success
    assert (shell.user_ns["y"], shown(capsys)) == (1, "")


def test_a_changed_engine_or_helper_takes_effect(shell):
    cell = "%%graphmode --quiet --rewrite swap\nxp.sin(0)"
    assert shell.run_cell(cell).result == 1
    shell.run_cell("swap = PatternEngine('xp.sin(v)', 'mine(v)')")
    for value in (5, 6):
        shell.run_cell(f"def mine(v): return {value}")
        assert shell.run_cell(cell).result == value


def test_an_engine_may_name_functions_that_the_cell_defines(shell):
    shell.run_cell("swap = PatternEngine('old(v)', 'new(v)')")
    cell = "%%graphmode --quiet --rewrite swap\ndef old(v): return 1\ndef new(v): return 2\nold(0)"
    assert [shell.run_cell(cell).result for _ in range(2)] == [2, 2]


def test_a_variable_that_is_no_engine_does_not_hide_a_rule(shell, capsys):
    shell.run_cell("from numpy import log1p")
    assert shell.run_cell("%%graphmode --rewrite log1p\nxp.log(1 + 1e-20)").result == 1e-20


@pytest.mark.parametrize("name", ["nothing", "xp"])
def test_a_wrong_name_runs_nothing(shell, name):
    error = shell.run_cell(f"%%graphmode --rewrite {name}\nran = 1").error_in_exec
    assert isinstance(error, UsageError)
    assert f"--rewrite {name}:" in str(error)
    assert "ran" not in shell.user_ns


def test_an_error_points_at_the_users_line(shell, capsys):
    cell = """%%graphmode --quiet --rewrite logsumexp --rewrite solve
def f(A, b):
    s = xp.log(xp.sum(xp.exp(b)))
    t = xp.linalg.inv(A)
    return t @ b
f(xp.zeros((2, 2)), xp.ones(2))"""
    assert "Singular" in str(shell.run_cell(cell).error_in_exec)
    text = shown(capsys)
    assert "----> 6 f(xp.zeros" in text
    assert re.search("----> 5 +return t @ b", text)


def test_a_syntax_error_is_pythons(shell):
    assert isinstance(
        shell.run_cell("%%graphmode --rewrite swap\ny = (").error_in_exec, SyntaxError
    )


def test_rewritten_functions_compile_and_stay_rewritten(shell):
    shell.run_cell("%%graphmode --quiet --rewrite swap\ndef f(x):\n    return xp.sin(x) * 2")
    cell = "%%graphmode --quiet --compile always\nt = 0.0\nfor i in range(3):\n    t += f(0.0)\nt"
    assert shell.run_cell(cell).result == 6
    assert last_run().kernel_calls == 1
    assert "xp.cos(x)" in shell.run_cell("SymbolTree.create(f).get_code()").result


def test_constants_and_classes_of_a_notebook_are_saved(shell, tmp_path):
    shell.user_ns["path"] = tmp_path / "saved.py"
    for cell in (
        "import enum\nK = 3\nclass Mode(enum.Enum):\n    ON = 2",
        "class Net:\n    def __call__(self, x):\n        return xp.sin(x) * K * Mode.ON.value",
        "tree = SymbolTree.create(Net()); swap.apply(tree); tree.save(path)",
    ):
        shell.run_cell(cell).raise_error()
    assert runpy.run_path(str(tmp_path / "saved.py"))["network"](0) == 6
