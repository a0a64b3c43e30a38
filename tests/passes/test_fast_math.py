import math

import numpy as np
import pytest

import jupyter_graphmode as gm


def energy(x):
    total = 0.0
    for i in range(len(x)):
        total += math.exp(-x[i]) * x[i] / 3
    return total


def kept_in_order(x):
    total = 0.0
    for i in range(len(x)):
        total += x[i]
    return total


def test_only_fastmath_regroups_a_loop():
    x = np.append(1.0, np.full(10_000, 1e-17))
    assert gm.jit(kept_in_order, compile="always")(x) == 1
    assert 1 < gm.jit(kept_in_order, compile="always", fastmath=True)(x) < 1 + 2e-13


def test_results_stay_close_and_errors_still_raise():
    fast, x = gm.jit(energy, strict=True, fastmath=True), np.linspace(-3, 40, 999)
    assert fast(x) == pytest.approx(energy(x), rel=1e-13)
    with pytest.raises(OverflowError):
        fast(x * 1000)
