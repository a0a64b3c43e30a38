import gc
import textwrap

import oracle
import pytest
from scalar_programs import blocks_of, define

from jupyter_graphmode import GraphModeError, parse
from jupyter_graphmode.frontend.analysis.limits import MAX_NESTING
from jupyter_graphmode.ir.trace import Trace


def function_of(lines):
    return define("def f(n):\n s = 0\n" + textwrap.indent("\n".join(lines), " ") + "\n return s")


LONG = {
    "statements": [f"s = s + {k}" for k in range(5000)],
    "ifs": [f"if n > {k}: s += 1" for k in range(1000)],
    "loops": ["for i in range(2): s += i"] * 300,
    "early returns": [f"if n == {k}: return {-k}" for k in range(1000)],
    "elif chain": ["if n < 0: s = 1", *(f"elif n == {k}: s = {-k}" for k in range(200))],
    "sum": ["s = " + " + ".join(["n"] * 600)],
    "conjunction": ["if " + " and ".join(f"n != {k}" for k in range(100)) + ": s = 1"],
}


@pytest.mark.parametrize("lines", LONG.values(), ids=LONG)
def test_long_function(lines):
    f = function_of(lines)
    graph = parse(f)
    assert [graph(n) for n in (0, 199, 2000)] == [f(n) for n in (0, 199, 2000)]


def test_nesting_beyond_the_recursion_limit_is_refused_clearly():
    branches = ["if n < 0: s = 1", *(f"elif n == {k}: s = 2" for k in range(400))]
    with pytest.raises(GraphModeError, match=f"too deep: .* within {MAX_NESTING} levels"):
        parse(function_of(branches))
    assert gc.isenabled()


def test_a_read_far_from_its_write_places_few_phis():
    lines = [f"v{k} = n + {k}\nfor _ in 'ab':\n if n > {k}: s += v{k // 2}" for k in range(100)]
    f, trace = function_of(lines), Trace()
    blocks_of(f, trace)
    assert sum(event.kind == "phi" for event in trace.events) < 20 * len(lines)
    assert parse(f)(70) == f(70)


NESTED = {
    "elif": lambda depth: "if i < 0: pass\n" + "elif i < -1: pass\n" * depth + "else: s += i",
    "sum": lambda depth: "s = s" + " + i" * depth,
    "calls": lambda depth: "s += " + "abs(" * depth + "i" + ")" * depth,
}


@pytest.mark.parametrize("body", NESTED.values(), ids=NESTED)
def test_a_cell_past_the_limit_of_nesting_runs_in_python_and_says_so(body):
    def report(depth):
        cell = "s = 0\nfor i in range(9):\n" + textwrap.indent(body(depth), " ")
        return str(oracle.check(cell, native=False, mode="auto").report)

    assert f"the cell nests more than {MAX_NESTING} levels deep" in report(MAX_NESTING)
    assert "nests" not in report(MAX_NESTING - 5)
