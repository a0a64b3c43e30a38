"""When `--compile auto` compiles, and what the report says."""

import subprocess
import sys

from oracle import check, run

from jupyter_graphmode.runtime import faults
from jupyter_graphmode.runtime.cells import MAX_CELL_LINES
from jupyter_graphmode.runtime.native import specialisation

HEAT = """
for step in range(steps):
    u[1:-1] += 0.1 * (u[2:] - 2 * u[1:-1] + u[:-2])
"""


def test_trivial_cell_imports_neither_numba_nor_ipython():
    code = """
import sys, numpy as np, jupyter_graphmode
from jupyter_graphmode.runtime.cells import Cell, ast
names = {"np": np}
Cell(ast.parse("x = np.ones(200)\\nfor i in range(9): x = x * 2 + i"), "", 0, True).run(names)
print(names["x"][0], "numba" in sys.modules, "IPython" in sys.modules)
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert done.stdout == "1014.0 False False\n"


def test_predicted_work_decides_for_a_for_loop():
    setup = "u = np.arange(50.0) ** 2; steps = "
    assert check(HEAT, setup + "20", mode="auto", native=False).report.kernel_calls == 0
    assert check(HEAT, setup + "20_000", mode="auto").report.kernel_calls == 1


def test_prediction_sees_through_calls_and_broadcasting():
    cell = "def f(x): return np.abs(x[:, None] - x[None, :]).max(axis=1)\ny = f(x)"
    assert check(cell, "x = np.arange(4000.0)", mode="auto").report.kernel_calls == 1


def test_prediction_follows_buffers_that_are_swapped():
    cell = "for _ in range(200):\n    v[1:-1] = u[2:] - u[:-2]\n    u, v = v, u"
    assert check(cell, "u, v = np.ones((2, 400_000))", mode="auto").report.kernel_calls == 1


def test_while_loop_compiles_in_mid_run():
    cell = "i = s = 0\nwhile i < n:\n    s += i % 7\n    i += 1\nelse:\n    s = -s"
    assert check(cell, "n = 1000", mode="auto", native=False).report.kernel_calls == 0
    assert check(cell, "n = 1_000_000", mode="auto").report.kernel_calls == 1


def test_calls_from_python_add_up():
    cell = "def f(x): return (x * 2 + 1) * x\nys = [f(x)[-1] for _ in range(800)]"
    calls = check(cell, "x = np.ones(300_000)", mode="auto", native=False).report.kernel_calls
    assert 0 < calls < 800


def test_statement_beside_one_that_stays_in_python_still_gets_hot():
    cell = "for _ in range(200):\n    u[1:] += 0.5 * u[:-1] - 1\n    peaks.append(bytes(u[:5]))"
    setup = "u = np.ones(300_000); peaks = []"
    assert check(cell, setup, mode="auto", native=False).report.kernel_calls > 50


def test_hook_that_slept_on_small_arrays_wakes_for_large_ones():
    cell = """
    def f(x): return (x * 2 + 1) * x
    ys = []
    for x in [np.ones(10), np.ones(2_000_000)]:
        for _ in range(40):
            ys.append(bytes(f(x)[:1]))
    """
    assert check(cell, mode="auto", native=False).report.kernel_calls > 20


def test_new_size_reuses_the_code_and_new_dtype_does_not(monkeypatch):
    made, original = [], specialisation.emit_program
    monkeypatch.setattr(
        specialisation, "emit_program", lambda p, w: made.append(p) or original(p, w)
    )
    cell = "def f(x): return x * 2 + 1\nys = [f(x).tobytes() for x in xs]"
    setup = "xs = [np.ones(9), np.ones(500), np.ones(9, np.float32)]"
    assert check(cell, setup, native=False).report.kernel_calls == 3
    assert len(made) == 2


def test_overlapping_arguments_get_code_of_their_own():
    cell = "def shift(a, b): a[1:] = b[:-1] + 1\n[id(shift(*pair)) for pair in [(x, y), (y, y)]]"
    setup = "x, y = np.zeros(99), np.arange(99.0) ** 2"
    assert check(cell, setup, native=False).report.kernel_calls == 2


def test_fault_in_the_compiler_falls_back_and_is_owned_up_to(monkeypatch):
    monkeypatch.setattr(faults, "raise_faults", False)
    monkeypatch.setattr(specialisation, "emit_program", lambda *_: 1 / 0)
    report = check(HEAT, "u = np.arange(50.0); steps = 3", native=False).report
    assert "line 2: a bug in graphmode (ZeroDivisionError" in str(report)


def test_cell_past_the_size_limit_runs_plainly_and_says_so():
    result = run("for i in range(9): pass" + "\n" * (MAX_CELL_LINES + 1) + "x = i")
    assert result.names["x"] == 8
    assert "longer than 10,000 lines" in str(result.report)


def test_summary_names_native_lines_hot_python_lines_and_exits():
    cell = """\
    for i in range(9):
        total = 2 ** (i * 9)
    for i in range(200_000):
        items.append(bytes(i % 2))
    y = np.sort(x)
    """
    lines = str(run(cell, "items = []; x = np.ones(3)").report).splitlines()
    assert "compiled in" in lines[0]
    assert lines[1].startswith("  native  lines 1-2: scalar code, run ")
    assert lines[2].startswith("  Python  line 4: `bytes`")
    assert lines[3] == "  exit    line 2: an integer outgrew 64 bits; Python took over 2 times"
    assert len(lines) == 4


def test_summary_explains_slow_lines_that_have_no_region():
    cell = """\
    import time
    def naps():
        for _ in range(2):
            yield time.sleep(0.05)
    taken = [nap for nap in naps()]
    with np.errstate():
        assert not time.sleep(0.1)
    """
    summary = str(run(cell, mode="auto").report)
    assert "line 3: the loop is not compiled because it yields" in summary
    assert "line 4: `time.sleep` is not compiled" in summary
    assert "line 7: its time goes to library code" in summary


def test_a_loop_learns_from_its_first_iterations_how_long_the_loops_inside_it_are():
    cell = "for k in range(4000):\n    n = 0\n    while n < 2000: n += 1\n    total += n"
    report = check(cell, "total = 0", mode="auto").report
    assert report.kernel_calls == 1
