"""What happens to a notebook over a day: edits, resets, reloads and other magics."""

import re

import IPython
import pytest

from jupyter_graphmode import last_run

ALWAYS = "%%graphmode --compile always\n"
SERIES = "def series(n):\n    s = 0\n    for i in range(n):\n        s += term(i)\n    return s\n"


def native_result(shell, cell):
    ran = shell.run_cell(ALWAYS + cell)
    ran.raise_error()
    assert last_run().kernel_calls
    return ran.result


@pytest.mark.parametrize("magic", ["", ALWAYS], ids=["plain", "magic"])
def test_redefined_helper_and_changed_global(shell, magic):
    shell.run_cell(magic + SERIES + "def term(i): return i * weight\nweight = 2")
    assert native_result(shell, "series(10)") == 90
    shell.run_cell("weight = 3")
    assert native_result(shell, "series(10)") == 135
    shell.run_cell(magic + "def term(i): return i + weight")
    assert native_result(shell, "series(10)") == 75
    shell.run_cell("del weight")
    assert isinstance(shell.run_cell(ALWAYS + "series(10)").error_in_exec, NameError)


def test_reset_frees_the_arrays_and_the_cell_runs_again(shell):
    cell = "import numpy as np\nx = np.ones(9)\nfor i in range(3):\n    x += i\nfloat(x[0])"
    assert native_result(shell, cell) == 4
    watched = shell.run_cell("__import__('weakref').ref(x)").result
    shell.run_cell("%reset -f")
    assert watched() is None
    assert native_result(shell, "%reset -f\n" + cell) == 4


def test_timeit_calls_a_function_from_the_magic_natively(shell, output):
    native_result(shell, SERIES + "def term(i): return i * 2\n%timeit -n 2 -r 1 series(10)")
    assert "per loop" in output()


@pytest.mark.parametrize(
    "cell", ["%time y = series(10)\ny", "y = %time series(10)\ny", "%%time\ny = series(10)\ny"]
)
def test_what_time_times_is_compiled(shell, output, cell):
    shell.run_cell(SERIES + "def term(i): return i * 2")
    assert native_result(shell, cell) == 90
    assert "Wall time" in output()


@pytest.mark.skipif(IPython.version_info < (8,), reason="its `%%time` swallows errors")
def test_cell_under_time_keeps_its_line_numbers(shell, output):
    native_result(shell, "%%time\nfor i in range(3):\n    y = i * 2")
    assert "native  lines 3-4" in output()
    assert isinstance(shell.run_cell(ALWAYS + "%%time\n1 / 0").error_in_exec, ZeroDivisionError)
    assert re.search(r"-> 3 1 / 0", output())


@pytest.mark.skipif(IPython.version_info < (8,), reason="it misreads `x = !` from Python 3.12")
def test_shell_command_sees_what_native_code_assigned(shell):
    cell = "n = 0\nfor i in range(5):\n    n += i\nwords = !echo {n} $i\nwords"
    assert native_result(shell, cell) == ["10 4"]


@pytest.mark.parametrize(
    ("cell", "error"),
    [
        ("def down(n): return down(n + 1) + 1\ndown(0)", RecursionError),
        ("y = xp.zeros(10**15) * 2 + 1", MemoryError),
        ("for i in range(9):\n    x[i * 10**9] = 0", IndexError),
    ],
)
def test_variables_survive_an_error(shell, cell, error):
    shell.run_cell("%xmode minimal\nx = xp.arange(9.0)")
    assert isinstance(shell.run_cell(ALWAYS + cell).error_in_exec, error)
    assert native_result(shell, "(x * 2 + 1).sum()") == 81


def test_help_page(shell, output):
    shell.run_cell("%%graphmode?")
    page = output()
    assert "%%graphmode [--compile auto|always|never]" in page
    for flag in ("device", "fastmath", "no-strict", "check", "rewrite", "show", "quiet"):
        assert f"--{flag}" in page
