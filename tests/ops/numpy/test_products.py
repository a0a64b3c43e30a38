import itertools

import numpy as np
import pytest
from emulator import emulated
from ops.sweeps import agrees, layouts, roughly
from oracle import check, planned

from jupyter_graphmode.ops.primitives.arrays import LIBRARY


def numbers(*shape, dtype=float):
    return np.random.default_rng(sum(shape)).integers(-3, 4, shape).astype(dtype)


def library_calls(source, setup):
    return sum(node.op is LIBRARY for node in planned(source, setup).graph.walk())


@pytest.mark.parametrize("dtype", ["bool", "int8", "float32"])
@pytest.mark.parametrize(
    ("left", "right"),
    [
        ((6,), (6,)),
        ((5, 6), (6,)),
        ((6,), (6, 7)),
        ((5, 6), (6, 7)),
        ((3, 3), (3, 2)),
        ((5, 1), (1, 7)),
        ((8, 5, 6), (6, 7)),
        ((6,), (8, 6, 7)),
        ((8, 1, 5, 3), (2, 3, 7)),
        ((1, 3, 3), (1, 3, 3)),
        ((5, 0), (0, 7)),
    ],
)
def test_matrix_products(left, right, dtype):
    a, b = numbers(*left, dtype=dtype), numbers(*right, dtype=dtype)
    assert agrees("r = a @ b, np.dot(a, b), np.matmul(a, 2.0 * b)", roughly, a=a, b=b)


def test_products_in_every_layout():
    for a, b in itertools.product(layouts((5, 2, 3)), layouts((5, 3, 6))):
        source = "r = a @ b, a[0].dot(b[0]), np.inner(a, a), np.vdot(a, a)"
        assert agrees(source + ", np.einsum('nij,njk->nki', a, b)", roughly, a=a, b=b)


@pytest.mark.parametrize(
    "call",
    [
        "einsum('ij,jk', m, m.T)",
        "einsum('ij,ij', m, m)",
        "einsum('ij->j', m)",
        "einsum('i,j->ji', m[0], m[:, 0])",
        "einsum('...i,...i->...', t, m)",
        "einsum('bij,bkj,k->bi', t, t, m[:, 0])",
        "einsum('bij,ckj->ikb', t, t)",
        "einsum('bij, kj, kl -> lbi', t, m, m)",
        "einsum('bij,kj,kl->l', t, m, m, optimize=True)",
        "tensordot(t, m)",
        "tensordot(t, m.T, 1)",
        "tensordot(t, t, axes=[[0, 2], [0, 2]])",
        "tensordot(m, m, 0)",
    ],
)
def test_tensor_products(call):
    assert agrees(f"r = np.{call}", roughly, m=numbers(5, 6), t=numbers(7, 5, 6))


@pytest.mark.parametrize(
    "call", ["m @ m", "m[:, :1] @ m", "np.einsum('ij,jk', m, m)", "np.einsum('ij->k', m)", "m @ 2"]
)
def test_mismatches_give_no_value(call):
    assert not agrees(f"r = {call}", m=numbers(5, 6))


def test_only_large_products_go_to_blas():
    setup = "m, v, t = np.ones((50, 50)), np.ones(50), np.ones((50, 3, 3))"
    assert library_calls("r = m @ v, v @ m, t @ t, m @ t[:, 0]", setup) == 0
    assert library_calls("r = m @ m", setup) == 1


LOOP = """
for k in range(6):
    a = (a[::-1] @ b[:, :n]) * 0.5 + 1
    total += (b @ b).sum()
    n -= k == stop
"""


@pytest.mark.parametrize("stop", [9, 3], ids=["to the end", "to an error"])
def test_a_library_call_does_not_break_the_loop(stop):
    setup = f"a, b, n, total, stop = np.ones((7, 6)), np.eye(6) * 2, 6, 0.0, {stop}"
    with emulated():
        check(LOOP, setup)
    assert check(LOOP, setup).report.kernel_calls == 1


def test_matrices_are_multiplied_without_python():
    source = """for _ in range(2):
        r = A @ B, A.T @ A, B[::-1, ::2].T.dot(A.T), A[:, :k] @ B[:k]
        z = (A * 1j) @ (B + 0j)"""
    setup = "rng = np.random.default_rng(0); A, B, k = rng.random((6, 7)), rng.random((7, 11)), 0"
    (specialisation,) = check(source, setup).report.specialisations
    assert "ask(" not in specialisation.native.program.driver
