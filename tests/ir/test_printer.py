import pytest
from scalar_programs import blocks_of, define, from_printed

from jupyter_graphmode.ir.printer import format_constant, format_graph
from jupyter_graphmode.passes.pipeline import STRUCTURING, run_passes


def test_blocks_print_as_functions():
    f = define("def f(x, c, k):\n y = x\n if c:\n  y = x + k\n return y * k")
    assert format_graph(blocks_of(f)).splitlines() == [
        "def f(x_1, c_1, k_1):",
        "    t_1 = operator.truth(c_1)",
        "    return Switch(t_1, true_fn, false_fn)()",
        "def true_fn():",
        "    y_1 = x_1 + k_1",
        "    return join(y_1)",
        "def false_fn():",
        "    return join(x_1)",
        "def join(y_2):",
        "    t_2 = y_2 * k_1",
        "    return t_2",
    ]


@pytest.mark.parametrize(
    "value", [-1, -0.0, 1e999, float("nan"), 1e999j, ..., "it's\n", b"\0", None]
)
def test_a_constant_prints_as_itself(value):
    assert repr(eval(format_constant(value))) == repr(value)


def test_a_huge_integer_prints():
    assert eval(format_constant(10**5000)) == 10**5000


@pytest.mark.parametrize(
    "text",
    [
        "x_1 = t_1 = true_fn = 5\ndef f(x): return x + x_1 + t_1 + (true_fn if x else 0)",
        "f = lambda x: (2).real ** -x",
        "def f(é): return [é * k for k in range(é)], f'{é}'",
        "def f(x):\n for mode in 'ab':\n  try: return {mode: x}\n  finally: x = 0",
    ],
)
def test_the_printed_form_runs(text):
    f = define(text)
    assert from_printed(f, run_passes(blocks_of(f), STRUCTURING))(3) == f(3)
