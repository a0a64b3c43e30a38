"""A kernel skips the rows that a mask leaves out."""

import oracle
import pytest
from emulator import emulated

from jupyter_graphmode.loops.nests import loops_in

SETUP = "X = np.sin(np.arange(600.0)).reshape(30, 20); w = np.cos(np.arange(30.0)); X[1, 1] = -0.0"


def skips(source):
    kernels = oracle.planned(source, SETUP).kernels
    return any(loop.condition for kernel in kernels for loop in loops_in(kernel.body))


@pytest.mark.parametrize(
    "source", ["r = X[w > 0].sum(axis=0)", "r = X[w > 0].var(axis=0)", "X[w < 0.5] *= 2"]
)
def test_rows_are_skipped(source):
    assert skips(source)
    oracle.check(source, SETUP, exact=False)


@pytest.mark.parametrize(
    "source",
    [
        "r = np.where(w[:, None] > 0, np.log(X + 2), 0).sum(axis=0)",
        "X += np.where(w[:, None] > 0, X, 0)",
        "X[w > 0] = 1; X += 1",
    ],
)
def test_other_rows_are_not(source):
    assert not skips(source)
    with emulated():
        oracle.check(source, SETUP, exact=False)
