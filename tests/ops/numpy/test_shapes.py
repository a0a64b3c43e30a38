import itertools

import numpy as np
import pytest
from ops.sweeps import agrees, layouts
from oracle import check


@pytest.mark.parametrize(
    "expression",
    [
        "a.shape, a.size, a.ndim, len(a)",
        "a.T",
        "a.real",
        "a.transpose(1, -1, 0)",
        "np.swapaxes(a, 0, -1)",
        "np.flip(a)",
        "np.flip(a, (0, 2))",
        "np.expand_dims(a, (1, -1))",
        "a[0, 0].reshape(-1, 1)",
        "a[0, 0].reshape((1, 6))",
        "np.roll(a, -20, 1)",
        "np.roll(a, (1, 2), (0, 0))",
        "np.diff(a > 9, axis=0)",
        "np.outer(a[0, 0], a[:, 1, 1])",
    ],
)
def test_rearranging(expression):
    assert all(agrees(f"r = {expression}", a=a) for a in layouts((5, 3, 6)))


def test_results_are_laid_out_as_numpy_does():
    def same_strides(want, got, where):
        assert getattr(got, "strides", None) == getattr(want, "strides", None), where

    for a, b in itertools.product(layouts((5, 3, 6)), repeat=2):
        source = "r = a + b\ns = np.where(a, b[:, :1], 0)\nt = a[0] * b"
        assert agrees(source, same_strides, a=a, b=b)


@pytest.mark.parametrize(
    "expression",
    ["a.transpose(0, 0)", "np.roll(a, 1.5, 0)", "np.flip(a, 2)", "a[0].reshape(4, 1)", "a + a.T"],
)
def test_a_mismatch_gives_no_value(expression):
    assert not agrees(f"r = {expression}", a=np.ones((5, 6)))


def test_rolling_in_native_code():
    source = """
        for shift in range(-8, 9):
            a += np.roll(a, shift) - np.flip(a)
        rolled = np.roll(a, 1)
        nothing = np.roll(a[:0], 3, 0)
    """
    check(source, "a = np.arange(7)")
