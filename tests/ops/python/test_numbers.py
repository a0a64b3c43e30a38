"""Python's own numbers are exact to the bit, or leave by a guard."""

import itertools
import random

import numpy as np
import pytest
from ops.sweeps import BINARY, COMPARISONS, agrees, check_natively, edges
from oracle import check

KINDS = [bool, int, float]
MATH = "exp expm1 log log1p log2 log10 sqrt sin cos tan asin acos atan erf erfc fabs floor ceil"
MATH += " sinh cosh tanh asinh atanh"


@pytest.mark.parametrize(
    "expression",
    [f"x {symbol} y" for symbol in BINARY + COMPARISONS]
    + ["min(x, y)", "max((x, y))", "divmod(x, y)", "math.pow(x, y)", "math.copysign(x, y)"],
)
def test_two_operands(expression):
    choose = random.Random(expression).choice
    compiled = 0
    for left, right, _ in itertools.product(KINDS, KINDS, range(8)):
        compiled += agrees(f"r = {expression}", x=choose(edges(left)), y=choose(edges(right)))
    assert compiled > 15


@pytest.mark.parametrize(
    "function", ["-", "+", "~", "not ", "abs", "int", "float", "round", "math.floor", "math.log"]
)
def test_one_operand(function):
    values = [*edges(bool), *edges(int), *edges(float), np.uint64(2**63), np.float32(2.5)]
    assert sum(agrees(f"r = {function}(x)", x=x) for x in values) > 15


@pytest.mark.parametrize(
    ("expression", "x", "y"),
    [
        ("x + y", 2**63 - 1, 1),
        ("x - y", -(2**63), 1),
        ("x * y", -(2**63), -1),
        ("x // y", -(2**63), -1),
        ("x % y", 1, 0),
        ("x / y", 2**53 + 1, 3),
        ("x << y", 1, 63),
        ("x >> y", 1, -1),
        ("x ** y", 2, 63),
        ("x ** y", 0, -1),
        ("x ** y", -8.0, 0.5),
        ("x ** y", 10.0, 400),
        ("x == y", 2**53 + 1, 2.0**53),
        ("x // y", 1.0, -0.0),
    ],
)
def test_python_takes_over(expression, x, y):
    assert not agrees(f"r = {expression}", x=x, y=y)


def test_powers_of_one_stay_native():
    assert agrees("r = x ** y", x=-1, y=2**40 + 1)


def test_math_is_cpythons_to_the_bit():
    x, y = np.random.default_rng(0).uniform(0.01, 1, (2, 2000))
    expressions = [f"math.{name}(x)" for name in MATH.split()]
    expressions += ["math.acosh(x + 1)", "math.atan2(x, -y)", "x ** y", "x ** 3", "2 ** x"]
    expressions += ["-x // y", "-x % y", "round(x * 8) / 3"]
    check_natively(expressions, x, y, in_loop=float)


def test_integers_round_down_in_native_code():
    x, y = np.array([*itertools.product([-7, 7, 0, -1, 2**30], [-3, -1, 2, 5])]).T
    expressions = ["x // y", "x % y", "x / y", "x >> (y + 60)", "x << y + 3", "y ** (x % 20)"]
    check_natively(expressions, x, y, in_loop=int)


def test_an_overflow_in_native_code_grows_the_integer():
    source = """
        total, product = 2**63 - 3, -(2**61)
        for i in range(3):
            total += 1
            product *= 2
    """
    exits = check(source, native=False).report.exits
    assert [reason for _, reason in exits] == ["an integer outgrew 64 bits"]
