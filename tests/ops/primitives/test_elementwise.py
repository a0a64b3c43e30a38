"""The code of each elementwise record, compiled, against NumPy on edge values."""

import re

import numpy as np
import pytest
from ops.sweeps import DTYPES, agrees, check_natively, edges, pairs

from jupyter_graphmode.ops.primitives import elementwise as e

TRANSCENDENTAL = [
    u for u in e.UFUNCS if re.match(r"exp(?!it)|log\d|log$|sin|cos|tan|arc|cbrt|hypot", u.__name__)
]
EXACT = [u for u in e.UFUNCS if u not in (*TRANSCENDENTAL, np.power) and hasattr(np, u.__name__)]


def calls(ufuncs):
    return [f"np.{ufunc.__name__}({'x' if ufunc.nin == 1 else 'x, y'})" for ufunc in ufuncs]


def has_code(ufunc, dtype):
    return e.UFUNCS[ufunc].source(np.dtype(dtype), np.dtype(dtype)) is not None


@pytest.mark.parametrize("dtype", ["bool", "int8", "int64", "uint64", "float32", "float64"])
def test_exact_ufuncs(dtype):
    ufuncs = [ufunc for ufunc in EXACT if has_code(ufunc, dtype)]
    check_natively(calls(ufuncs), *pairs(dtype, dtype), in_loop=True)


@pytest.mark.parametrize("dtype", ["uint8", "int32", "float32"])
def test_exact_ufuncs_in_vector_lanes(dtype):
    expressions = ["x // y", "x % y", "np.maximum(x, y)", "np.minimum(x, y)", "np.sign(x)"]
    expressions += ["np.clip(x, 0, 3)", "np.where(x, x, y)"]
    expressions += ["np.clip(x, -0.0, 0.0)"] if dtype == "float32" else ["x << y", "x >> y"]
    check_natively(expressions, *pairs(dtype, dtype))


def test_each_transcendental_names_its_own_function():
    x = edges("float64")
    check_natively([*calls(TRANSCENDENTAL), "x ** y"], x, x[::-1], in_loop=True, ulps=4)


@pytest.mark.parametrize("in_loop", [False, True])
def test_llvm_may_not_assume_that_int64_never_overflows(in_loop):
    x = np.append(edges("int64"), 3037000500)
    expressions = ["x + 1 > x", "x - 1 < x", "x * 4 // 4", "x**2 < 0", "x**6 < 0", "abs(x) < 0"]
    check_natively(expressions, x, x, in_loop=in_loop)


def test_integer_powers_wrap_for_any_exponent():
    check_natively(["x ** y", "x ** 0", "x ** 100_000"], *pairs("uint64", "uint64"))


def test_evaluating_a_power_is_total():
    # Inference evaluates the extent as a hint, before the guard has had its say.
    assert not agrees("r = np.ones(n**k)[1:]", n=np.int64(2), k=-1)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_small_powers_over_the_whole_range(dtype):
    info = np.finfo(dtype)
    logarithms = np.linspace(info.minexp - info.nmant, info.maxexp - 1, 20_001)
    x = np.concatenate([edges(dtype), (2**logarithms).astype(dtype)])
    check_natively([f"x ** {power}" for power in (2, 0.5, -1)], x, x)
    check_natively([f"x ** {power}" for power in (3, 4, -2, -0.5, 1.5, -1.5)], x, x, ulps=4)


@pytest.mark.parametrize("source", ["float32", "float64", "int64", "uint64"])
def test_casts(source):
    targets = [t for t in DTYPES if e.CAST.source(np.dtype(source), np.dtype(t)) and t != source]
    assert {"int32", "bool"} < set(targets)
    x = np.tile(edges(source), 5)
    check_natively([f"x.astype(np.{target})" for target in targets], x, x)
