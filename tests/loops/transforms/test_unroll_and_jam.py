"""Rows that go several at once keep their totals apart."""

import oracle
import pytest
from emulator import emulated

SETUP = """
rng = np.random.default_rng(0)
A, v, B, W = rng.random((13, 11)), rng.random(11), rng.random((6, 9, 7)), rng.random((6, 9))
"""


@pytest.mark.parametrize(
    "source",
    [
        "r = A[1:] @ v - A[:-1] @ v",
        "r = (A[2:] * v).sum(1) + (A[:-2] * v).sum(1)",
        "r = ((W / W.sum(1, keepdims=True))[:, :, None] * B).sum(1)",
    ],
)
def test_totals_that_two_rows_or_two_loops_have_in_common(source):
    with emulated():
        oracle.check(source, SETUP, exact=False)
