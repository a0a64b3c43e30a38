import itertools
import math

import numpy as np
import pytest
from ops.sweeps import agrees, layouts
from oracle import check

from jupyter_graphmode.ops.numpy.creation import _arange_fuses


def test_filled_arrays():
    source = """r = (np.zeros(n), np.ones((n, 2), "i2", "F"), np.zeros(shape=(0, n), dtype=bool),
        np.full(n, True), np.full((2, n), np.float32(-0.0)), np.full(n, 2.5, int))"""
    assert agrees(source, n=np.uint8(5))


@pytest.mark.parametrize("shape", [-1, 2.0, True, (), (2**40, 2**40), (0, 2**62), None])
def test_a_bad_shape_gives_no_array(shape):
    assert not agrees("r = np.zeros(shape)", shape=shape)


@pytest.mark.parametrize("dtype", ["a", "i4,,", "nonsense", (int, -1), np.floating, ">f8", "f2"])
def test_a_bad_dtype_gives_no_array(dtype):
    assert not agrees("r = np.zeros(5, dtype)", dtype=dtype)


def test_copies_keep_or_choose_their_layout():
    source = """r = (np.ones_like(a), np.full_like(a, 3, np.int8), a.copy(), a.copy("F"),
        np.copy(a), np.array(a), a.astype(int), np.asarray(a, "f4"))\nsame = np.asarray(a, float)"""
    assert all(agrees(source, a=a) for a in layouts((5, 3, 6)))


def test_arange():
    ends = [0, -0.0, 7, -2.5, 0.3, np.int64(-4), math.nan]
    steps = [1, -3, 0.1, 0, math.inf]
    outcomes = [
        agrees("r = np.arange(a, b, step)", a=a, b=b, step=step)
        for a, b, step in itertools.product(ends, ends, steps)
    ]
    assert sum(outcomes) >= (18 if _arange_fuses() else 100)


@pytest.mark.skipif(_arange_fuses(), reason="this NumPy counts with fused multiply-adds")
def test_arange_of_floats_in_native_code():
    check("out[:] = np.arange(start, 100.25, 0.1)", "start = 0.3; out = np.zeros(1000)")


def test_arange_with_a_dtype():
    assert agrees("r = np.arange(300, dtype=np.uint8), np.arange(-5, 5, 2, np.float32)")
    assert not agrees("r = np.arange(255, 300, dtype=np.uint8)")
    assert not agrees("r = np.arange(n, n + 9, dtype=np.float32)", n=2**24)


def test_linspace():
    source = "r = np.linspace(a, b, n), np.linspace(a, b, n, endpoint=False), np.linspace(a, b)"
    for a, b, n in itertools.product([-0.0, 1, -math.inf], [0.3, -7], [2, 11]):
        assert agrees(source, a=a, b=b, n=n)
    assert not agrees("r = np.linspace(0, 1, 1)")
    assert not agrees("r = np.linspace(0, 5e-324, 9)")


def test_progressions_in_native_code():
    source = """
        out[0] = np.linspace(-0.1, 0.7, n)
        out[1] = np.arange(3 * n, 0, -3) + np.full(n, 0.5)
        x = np.linspace(0, 1, n) * 2
        y = np.linspace(0, 1, n)
    """
    check(source, "n = 1001; out = np.zeros((2, n))")
