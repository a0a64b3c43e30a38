"""Promotion, weak scalars, casting and guards. These are settled before any code is written."""

import itertools
import math
import random

import numpy as np
import pytest
from ops.sweeps import BINARY, COMPARISONS, DTYPES, agrees, assert_within_ulps, edges, pairs, reason

from jupyter_graphmode.ops.primitives.elementwise import UFUNCS

PYTHON = [bool, int, float]


def compares(source, **names):
    return agrees(source, *[assert_within_ulps] * ("**" in source), **names)


@pytest.mark.parametrize("symbol", ["+", "/", "//", "**", "<<", "&", "<"])
def test_every_pair_of_dtypes(symbol):
    compiled = 0
    for left, right in itertools.product(DTYPES, DTYPES):
        x, y = pairs(left, right)
        compiled += compares(f"r = x {symbol} y", x=x, y=y)
    assert compiled > 50


@pytest.mark.parametrize("symbol", BINARY + COMPARISONS)
def test_python_numbers_give_way_or_are_left_to_numpy(symbol):
    choose = random.Random(symbol).choice
    compiled = 0
    for dtype, kind in itertools.product(DTYPES, PYTHON):
        x = choose([edges(dtype), choose(edges(dtype))])
        source = choose([f"r = x {symbol} y", f"r = y {symbol} x"])
        compiled += compares(source, x=x, y=choose(edges(kind)))
    assert compiled > 5


def test_every_ufunc_has_numpys_result_type():
    for ufunc in (one for one in UFUNCS if hasattr(np, one.__name__)):
        source = f"r = np.{ufunc.__name__}({', '.join('x' * ufunc.nin)})"
        samples = [2.5, 3, np.int16(3), np.arange(5, dtype=np.uint8), np.ones(5, np.float32)]
        assert sum(agrees(source, x=x) for x in samples) >= 2, source


@pytest.mark.parametrize("source", ["x += y", "x /= y", "np.less(y, 1, out=x)", "np.sqrt(y, x)"])
def test_outputs_follow_the_casting_rule(source):
    kinds = ["bool", "int8", "uint16", "int64", "float32", "float64"]
    outcomes = [
        agrees(source, **dict(zip("xy", pairs(*both), strict=True)))
        for both in itertools.product(kinds, kinds)
    ]
    assert sum(outcomes) >= 8


@pytest.mark.parametrize("source", ["a[0] = x", "a[:] = x", "r = np.full_like(a, x)"])
def test_stores_convert(source):
    values = [True, 7, -1, 300, 2**60 + 2**36 + 1, -0.5, 2.5, 1e300, math.nan, np.int64(300)]
    values += [np.uint64(2**63), np.float32(255.5), np.int64(2**60 + 2**36 + 1)]
    for dtype in ["bool", "uint8", "int64", "uint64", "float32"]:
        assert sum(agrees(source, a=np.zeros(5, dtype), x=x) for x in values) >= 3


@pytest.mark.parametrize("x", [np.float64(-0.0), np.float32(-np.inf), np.array([-0.0, -np.inf])])
def test_only_the_operator_on_scalars_takes_no_root(x):
    assert agrees("r = np.power(x, 0.5)\ns = x ** 0.5\nt = pow(x, p)", x=x, p=0.5)


@pytest.mark.parametrize("dtype", ["int8", "float32", "float64", "complex64"])
def test_the_operator_takes_the_shortcuts_of_this_numpy(dtype):
    x = np.array([-0.0, 3, -7, 0.1]).astype(dtype)
    for kind in (int, float, np.int64, np.float32, np.float64):
        for p in map(kind, (-1, 0, 0.5, 1, 2)):
            assert compares("r = x ** p", x=x, p=p) or (p == -1 and dtype == "int8")
            compares("r = x.real ** ps[0]", x=x, ps=np.array([p]))
            compares("r = x ** p", x=np.array(x[0]), p=p)
            compares("x **= p", x=x, p=p)


def test_clip_takes_a_python_number_as_an_array():
    y = np.ones(5, np.float32)
    assert agrees("r = np.clip(2.5, y, None)\ns = np.clip(1, np.uint64(3), None)", y=y)
    assert agrees("r = y.clip(max=0)\ns = y.clip()\nt = np.clip(y, a_min=2, a_max=0)", y=y)
    assert not agrees("r = y.clip(low, 2)", y=y, low=math.nan)


def test_literals_beyond_int64_meet_uint64():
    source = "r = x * 0x9E3779B97F4A7C15 ^ np.uint64(0xFFFFFFFFFFFFFFFF)"
    assert agrees(source, x=edges("uint64"))
    assert not agrees(source, x=edges("int64"))
    assert not agrees("r = x + 0x10000000000000000", x=edges("uint64"))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_round(dtype):
    x = np.concatenate([edges(dtype), np.linspace(-99, 99, 1001, dtype=dtype)])
    assert agrees("r = np.round(x)\ns = x.round(3)\nt = np.round(x[-7], -1)", x=x)


def test_a_wrong_dtype_is_explained():
    small = np.ones(5, np.int8)
    assert "gives float16" in reason("r = np.sqrt(x)", x=small)
    assert "does not fit int8" in reason("r = x + 300", x=small)
    assert "Cannot cast" in reason("x += 0.5", x=small)
