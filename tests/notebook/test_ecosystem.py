"""Other libraries in the same cell, and other ways to run a notebook."""

import os
import subprocess
import sys

import numpy as np
import pytest

from jupyter_graphmode import last_run

ALWAYS = "%%graphmode --compile always --quiet\n"
TOTAL = """
def total(x, scale=2.0):
    s = 0.0
    for v in x:
        s += scale * v
    return s
"""


def both_ways(shell, cell):
    """The result of the plain cell, and that of the compiled one."""
    runs = [shell.run_cell(magic + cell) for magic in ("", ALWAYS)]
    for run in runs:
        run.raise_error()
    assert last_run().kernel_calls
    return [run.result for run in runs]


def test_solve_ivp_calls_a_compiled_function(shell):
    cell = """
    from scipy.integrate import solve_ivp
    def chain(t, y):
        rate = xp.zeros_like(y)
        for i in range(1, y.size):
            rate[i] = y[i - 1] - y[i]
        return rate
    solve_ivp(chain, (0, 3), xp.eye(40)[0]).y
    """
    np.testing.assert_array_equal(*both_ways(shell, cell))


def test_minimize_calls_a_compiled_function(shell):
    cell = """
    from scipy.optimize import minimize
    def valley(x):
        s = 0.0
        for i in range(x.size - 1):
            s += 100 * (x[i + 1] - x[i] * x[i]) ** 2 + (1 - x[i]) ** 2
        return s
    minimize(valley, xp.zeros(6)).x
    """
    np.testing.assert_array_equal(*both_ways(shell, cell))


def test_pandas_xarray_and_matplotlib_round_a_hot_loop(shell):
    cell = """
    import io, pandas as pd, xarray as xr
    from matplotlib.figure import Figure
    frame = pd.DataFrame({"rain": xp.arange(60.0) % 7, "site": ["a", "b"] * 30})
    rain, level = frame["rain"].to_numpy(), xp.zeros(60)
    for day in range(1, 60):
        level[day] = 0.9 * level[day - 1] + rain[day]
    frame["level"] = level * 2 + 1
    grid = xr.DataArray(level.reshape(6, 10), dims=("y", "x")) * 2 + 1
    figure, image = Figure(), io.BytesIO()
    figure.subplots().plot(frame["level"])
    figure.savefig(image, format="png")
    frame.groupby("site")["level"].mean(), grid.mean("x"), image.getvalue()
    """
    want, got = both_ways(shell, cell)
    assert got[0].equals(want[0])
    assert got[1].identical(want[1])
    assert got[2] == want[2]


def test_cell_calls_the_users_own_numba_function(shell):
    cell = "import numba\n@numba.njit" + TOTAL + "x = xp.arange(9.0)\n"
    cell += "for _ in range(3):\n    x = x * 0.5 + 1\n    x[0] = total(x, 2.0)\nx"
    np.testing.assert_array_equal(*both_ways(shell, cell))


@pytest.mark.parametrize(
    ("definition", "use"),
    [
        (TOTAL, "numba.njit(total)(x)"),
        (TOTAL + "total = jit(total)", "numba.njit(total)(x)"),
        ("def f(v): return v * 2", "numba.vectorize(f)(x).sum()"),
        (
            "def scaler(k):\n    def f(v): return v * k\n    return f",
            "numba.njit(scaler(2))(x.sum())",
        ),
        (
            TOTAL + "inner = numba.njit(total)\n"
            "@functools.wraps(total)\ndef twice(x, scale): return 2 * inner(x, scale)",
            "numba.njit(twice)(x, 1.0)",
        ),
    ],
    ids=["function", "jit", "vectorize", "closure", "wrapper"],
)
def test_numba_compiles_a_function_from_an_earlier_magic_cell(shell, definition, use):
    shell.run_cell("import functools, numba\nfrom jupyter_graphmode import jit\nx = xp.ones(4)")
    shell.run_cell(ALWAYS + definition).raise_error()
    assert shell.run_cell(use).result == 8


def test_terminal_ipython(tmp_path):
    script = tmp_path / "session.ipy"
    cell = "%%graphmode --compile always\ns = 0\nfor i in range(9):\n    s += i * i\nprint(s)\n"
    script.write_text(cell)
    command = [sys.executable, "-m", "IPython", "--ext", "jupyter_graphmode", script]
    environment = os.environ | {"IPYTHONDIR": str(tmp_path)}
    done = subprocess.run(command, capture_output=True, text=True, check=True, env=environment)
    assert "204\ngraphmode: no speed-up" in done.stdout
    assert "native  lines 3-4" in done.stdout
