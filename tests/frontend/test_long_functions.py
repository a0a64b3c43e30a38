import textwrap

import pytest
from scalar_programs import define

from jupyter_graphmode import GraphModeError, parse


def function_of(lines):
    return define("def f(n):\n s = 0\n" + textwrap.indent("\n".join(lines), " ") + "\n return s")


LONG = {
    "statements": [f"s = s + {k}" for k in range(5000)],
    "ifs": [f"if n > {k}: s += 1" for k in range(1000)],
    "loops": ["for i in range(2): s += i"] * 300,
    "early returns": [f"if n == {k}: return {-k}" for k in range(300)],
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
    with pytest.raises(GraphModeError, match="nests too deeply"):
        parse(function_of([f"if n == {k}: return" for k in range(1000)]))
