import math

import numpy as np
import pytest

import jupyter_graphmode as gm


def energy(x):
    total = 0.0
    for i in range(len(x)):
        total += math.exp(-x[i]) * x[i] / 3
    return total


def thirds(x):
    out = np.empty_like(x)
    for i in range(len(x)):
        out[i] = x[i] / 3
    return out


def test_only_fastmath_divides_by_a_reciprocal():
    x = np.arange(100.0)
    assert (x / 3 != x * (1 / 3)).any()
    assert (gm.jit(thirds, strict=True)(x) == x / 3).all()
    assert (gm.jit(thirds, strict=True, fastmath=True)(x) == x * (1 / 3)).all()


def test_results_stay_close_and_errors_still_raise():
    fast, x = gm.jit(energy, strict=True, fastmath=True), np.linspace(-3, 40, 999)
    assert fast(x) == pytest.approx(energy(x), rel=1e-13)
    with pytest.raises(OverflowError):
        fast(x * 1000)
