"""An innermost loop keeps an element in a register if no other access can be to that element."""

import oracle
import pytest
from emulator import emulated

SETUP = """
t = np.arange(144).reshape(12, 12) * 7 % 31; a, b = np.sin(t), np.cos(t); m = t > 9
def f(t, a, b, m, n):
    for i in range(n):
        for j in range(i + 1, n):
            {}
"""
CALL = "f(t, a, b, m, 12)"
HELD = [
    "for k in range(i + 1, j): t[i, j] = max(t[i, j], t[i, k] + t[k + 1, j])",
    "for k in range(i, j):\n             if t[i, k] + 1 < t[i, j]: t[i, j] = t[i, k] + 1",
    "for k in range(n): a[i, j] += b[i, k] * b[k, j]",
    "for k in range(i): a[i, j] -= b[i, k] * a[k, j] / 99",
    "for k in range(n): m[i, j] ^= b[j, k] > 0",
    "for k in range(n): a[i, 0] += b[j, k]; a[i, 1] += a[i, 0]",
]
IN_MEMORY = [
    "for k in range(n): t[i, j] = min(t[i, j], t[i, k] + t[k, j])",
    "for k in range(i, j + 1): t[i, j] = (t[i, j] + t[i, k]) & 15",
    "for k in range(i, j): t[i, j] += t[k, j] & 3",
    "for k in range(j, 0, -1): t[i, j] += t[i, k] & 3",
    "for k in range(n): a[i, j] += a.T[j, k] / 99",
]


@pytest.mark.parametrize("loop", HELD + IN_MEMORY)
def test_emulated(loop):
    setup = SETUP.format(loop)
    assert bool(oracle.planned(CALL, setup).accumulators) == (loop in HELD)
    for failures in ({}, {"fail_at": 30}):
        with emulated(**failures):
            oracle.check(CALL, setup)


@pytest.mark.parametrize("loop", HELD[::2])
def test_compiled(loop):
    run = oracle.check(CALL, SETUP.format(loop))
    assert any("held" in one.native.program.driver for one in run.report.specialisations)
