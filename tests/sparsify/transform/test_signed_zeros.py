"""A function that tells -0.0 from 0.0 sees the zeros that the dense expression would give it."""

import numpy as np
import pytest
import scipy.sparse as sp
from dense_oracle import check
from emulator import emulated

from jupyter_graphmode.runtime.context import Context, Options

READERS = """
1 / X; 1 // X; B / X; X ** -1; X ** -3.0; np.reciprocal(X); np.float_power(X, -1); np.signbit(X)
np.arctan2(X, -1); np.arctan2(0, X); np.arctan2(B, X); np.copysign(1, X); np.copysign(B, X)
np.angle(X); 1 / X < 0; np.exp(-1 / X); np.divmod(1, X); np.divide(1, X, dtype=float)
scipy.special.gamma(X); np.where(B > 0, 1 / X, 0); np.signbit(X) * B; np.sqrt(X * (1 + 0j) - 1)
"""
ZEROS = ["A", "-A", "A * v", "A * D", "2 * -A", "A * 0", "np.round(A / 9)", "-A[:1]", "-(A @ B)"]


def inputs():
    rng = np.random.default_rng(0)
    A = sp.random_array((7, 7), density=0.4, format="csr", rng=rng)
    A.data = rng.choice([-2.0, -1.0, -0.0, 1.0, 3.0], A.nnz)
    B = A.copy()
    B.data = rng.choice([-1.0, 2.0], A.nnz)
    return {"A": A, "B": B, "v": rng.normal(size=7), "D": rng.normal(size=(7, 7))}


@pytest.mark.parametrize("is_compiled", [False, True], ids=["rules", "compiled"])
@pytest.mark.parametrize("reader", READERS.strip().replace("\n", "; ").split("; "))
def test_within_an_expression(reader, is_compiled):
    for zeros in ZEROS:
        cell = f"result = {reader.replace('X', f'({zeros})')}"
        context = Context(Options("always")) if is_compiled else None
        with emulated():
            assert not isinstance(
                check(cell, "import scipy.special", context=context, **inputs()), Exception
            )


@pytest.mark.parametrize("line", ["D /= -A", "B /= A * v", "np.divide(1, -A, out=B)"])
def test_in_place(line):
    check(f"{line}\nresult = 0", **inputs())


def test_a_function_that_ignores_the_sign_stays_sparse():
    cell = "result = np.sqrt(abs(-A / (1 + v * v)[:, None] * v)) + np.arctan2(A * D, 1) ** 2"
    assert sp.issparse(check(cell, **inputs()))


@pytest.mark.parametrize("reader", ["1 / Y", "np.arctan2(Y, -1)", "np.signbit(Y.T)", "Y ** -1"])
@pytest.mark.parametrize("zeros", ZEROS)
def test_through_variables(zeros, reader):
    check(f"X = {zeros}\nY = X * 2\nresult = {reader}", **inputs())


def test_a_divisor_without_negative_zeros_stays_sparse():
    assert sp.issparse(check("result = abs(A) * 2\nC = 1 / result", **inputs()))
