"""Each rule against NumPy on the dense form, and what must stay sparse."""

import numpy as np
import pytest
import scipy.sparse as sp
from dense_oracle import KINDS, check, sparsified, untidy

from jupyter_graphmode import GraphModeError

N = 300
TIGHT = N * N // 2  # bytes: no dense N x N matrix fits

STAYING_SPARSE = """
A * B, A @ B, A.T @ A, v @ A, A @ U, U.T @ A, np.dot(A, v), v.dot(A), np.inner(A, B), np.dot(2, A)
np.linalg.multi_dot([A, B, v]), np.linalg.matrix_power(A, 3), np.kron(A[:9, :9], B[:30, :30])
np.einsum('ij,ik,jk->ij', A, U, U), np.einsum('ij,jk,kl->li', A, B, A)
np.einsum('ij,ik->jk', A, U), np.einsum('ij,jk->k', A, U), np.einsum('ij,ji->', A, B)
np.einsum('ii->i', A), np.einsum('ij->j', A), np.einsum('i,ij,j', v, A, v), np.vdot(A, B)
np.exp(A) - 1, A * np.cos(B), (A != 0) * (A - A.mean()), np.where(A == 0, 0, 1 / A)
A * (U @ U.T), (B - np.dot(U, U.T)) ** 2 * A, A * np.outer(v, v), A * (v[:, None] - v), (A @ B) * A
np.where(A > 0, U @ U.T, 0), (U @ U.T)[A > 0], (A == 0).sum(axis=0), np.exp(A).max(axis=1)
A / np.r_[0, np.ones(299)][:, None], np.nan_to_num(A * np.r_[np.inf, v[1:]])
A.sum(), A.mean(0), A.var(axis=1, ddof=1), np.nansum(A), A.argmin(0), np.argmax(A)
np.linalg.norm(A, -1), np.linalg.norm(A, 3, axis=0), np.linalg.norm(A, 0, 1), A.any(1)
np.eye(300) - np.diag(v) @ A, np.eye(300, 400, -7), np.diag(v, 2), np.linalg.inv(np.diag(v + 9))
np.linalg.solve(A + 50 * np.eye(300), U), np.trace(A, 1), np.triu(A, 1), np.diff(A, axis=0)
np.allclose(A, A.T), np.array_equal(A, A.copy()), A.item(1, 2), np.clip(A, None, 1)
A[3], A[:, -1], A[2:, ::-3], A[v > 0], A[[1, 1], [2, 3]], A[4, [1, 2]], A[..., 2, None]
np.block([[A, U], [U.T, np.eye(2)]]), np.column_stack([v, A]), np.vstack([A, v]), np.delete(A, 3, 1)
np.divide(A, v[:, None], out=np.zeros_like(A), where=v[:, None] != 0), np.sqrt(abs(A), dtype='f')
np.log(A, np.zeros_like(A), where=A > 0), np.add(A, B, out=(A,)), np.negative(A, out=B, where=v > 0)
np.matmul(A, v, out=v), A.sum(axis=0, out=np.zeros(300)), np.dot(v, A, out=U[:, 0].copy())
A @ np.stack([U, U]), np.stack([U.T, U.T]) @ A, np.trace(A @ B @ A), np.diag(A @ A @ B), A.prod(0)
np.argsort(A, kind='stable')[:, :3], np.sort(A, axis=0)[-2:], np.trace(np.linalg.matrix_power(A, 3))
len(A), A.size, np.shape(A), isinstance(A, np.ndarray), 3 in A, [r.max() for r in A], np.asarray(A)
f'{(A * B).sum():.1f} {A.size!r}', list(map(np.count_nonzero, [A, B])), np.repeat(A, 2, axis=0)
"""


def inputs(kind=sp.csr_array, dtype=float, n=N, density=0.01):
    rng = np.random.default_rng(0)
    matrices = {name: untidy(rng, (n, n), kind, dtype, density) for name in "AB"}
    return matrices | {"v": rng.integers(-2, 3, n) * 0.5, "U": rng.integers(-2, 3, (n, 2)) * 0.5}


@pytest.mark.parametrize("kind", [sp.csr_array, sp.csc_matrix, sp.coo_array])
@pytest.mark.parametrize("line", STAYING_SPARSE.strip().split("\n"))
def test_these_need_no_dense_matrix(line, kind):
    limit = 8 * TIGHT if "np.inf" in line or "np.r_[0" in line else TIGHT
    assert not isinstance(check(f"result = {line}", limit=limit, **inputs(kind)), Exception)


@pytest.mark.parametrize("dtype", [bool, np.int8, np.uint8, np.float32, complex])
def test_dtypes_follow_numpy(dtype):
    cell = """result = (
        A + B, A * 2.5, A ** 2, A @ B, A @ v, A / 3, np.sqrt(abs(A)), A.sum(0), A.mean(1),
        A.var(), A.max(0), A.argmax(1), np.linalg.norm(A), np.trace(A), np.einsum('ij,ij->i', A, B),
        np.hstack([A, U]), np.kron(A, B), A.real, A.imag, A.conj().T, A > 0, A.astype(bool))"""
    assert isinstance(check(cell, **inputs(sp.coo_array, dtype, 7, 0.5)), tuple)


WRITES = """
r = A[2]; r[1:3] = 7; r *= 2; A[2, 0] = 5; result = r
T = A.T; T[0, 1] = 9; A[3] = 1; T[4] += 1; result = T
S = A[1:4]; R = S[1]; S *= 3; R[0] = 4; A[2, 2] = 8; result = S, R
for row in A: row -= row.max()
A.real[0, 0] = 3; np.einsum('ii->i', A)[...] += 1; d = A.diagonal(); A[1, 1] = 6; result = d
np.random.default_rng(0).shuffle(A); A[1].sort(); np.put(A, [3], [4]); np.multiply(A, 2, out=A)
C = A[[0, 1]]; C[0, 0] = 99; D = A.copy(); D[0] = 3; E = A * 1; E[...] = 0; result = C, D, E
A[A > 0] = A[A > 0] * 2; A[abs(A) < 2] = 0; A[[0, 0]] = B[:2]; A[:, [1, 1]] += U; A @= B
D = np.ones(A.shape); D[A > 0] = 0; D += A; D[:] = D * B; D[:2] = A[:2]; result = D
box = [A]; box[len(box) - 1] *= 2; box[0] += B; first, *rest = A; result = first, rest
"""


@pytest.mark.parametrize("kind", KINDS[:8])
@pytest.mark.parametrize("line", WRITES.strip().split("\n"))
def test_writes_and_views_behave_as_in_numpy(line, kind):
    assert not isinstance(check(f"result = 0\n{line}", **inputs(kind, n=6, density=0.5)), Exception)


def test_a_write_through_a_reshaped_matrix_is_right_or_refused():
    check("A.ravel()[7] = 4; A.reshape(4, 9)[1] = 2; result = 0", **inputs(n=6))
    with pytest.raises(GraphModeError, match=r"line 2: a write while `reshape` or `ravel`"):
        sparsified("A.T.ravel()[7] = 4", inputs(n=6))
    with pytest.raises(GraphModeError, match=r"line 2: writing through `\.flat`"):
        sparsified("A.flat[::7] = 4", inputs(n=6))


def test_a_write_that_no_rule_sees_fails():
    names, *_ = sparsified("row = A[0]", inputs(n=6))
    with pytest.raises(ValueError, match="read-only"):
        names["row"][0] = 1


ERRORS = """
A + B[:3]; A @ v[:3]; A[6]; A[0, 0, 0]; A[[1, 2], [1, 2, 3]]; A[1.5]; A.sum(axis=2); bool(A)
A[v[:2] > 0]; np.linalg.solve(A * 0, v); np.linalg.solve(A[:2], v); np.linalg.inv(A * 0); A + 'x'
np.hstack([A, B[:2]]); np.einsum('ij,j->k', A, v); A.reshape(5, -1); A[:0].max(); A * None
"""


@pytest.mark.parametrize(
    "line",
    [
        *(one.strip() for one in ERRORS.strip().replace("\n", ";").split(";")),
        *("A[0] = v[:3]", "A *= 1j", "A[:2] += B", "A.diagonal()[0] = 1", "A[0, 0] = v"),
    ],
)
def test_errors_are_numpys(line):
    assert isinstance(check(line, **inputs(n=6, density=0.5)), Exception)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("(A + 1).ravel()", "`ravel` has no sparse rule"),
        ("np.cumsum(A, axis=1)", "`cumsum` has no sparse rule"),
        ("np.vander(U[:, 0])", "`vander` makes a larger array"),
    ],
)
def test_a_huge_dense_result_is_refused_before_it_is_allocated(line, cause):
    n = 10**6
    names = {"A": sp.eye_array(n, format="csr"), "U": np.ones((n, 1))}
    expected = f"line 3: {cause}.* 1,000,000 x 1,000,000 array of 8.0 TB.*--allow-dense"
    with pytest.raises(GraphModeError, match=expected):
        sparsified(f"\nB = {line}", names)


def test_large_zeros_can_be_filled_element_by_element():
    cell = """
K = np.zeros((n, n))
for i in range(0, n - 1, 100):
    K[i, i] += 2
    K[i, i + 1] = -1
result = K @ np.arange(n)
"""
    names, *_ = sparsified(cell, {"n": 100_000})
    assert type(names["K"]) is sp.csr_array and names["K"].nnz == 2000
    assert names["result"][500] == 499


def corrupt(kind, damage):
    matrix = kind(np.eye(4))
    exec(damage, {"A": matrix})
    return matrix


@pytest.mark.parametrize("line", ["A @ np.ones(4)", "A + A", "A.sum(0)", "A[1]", "np.sort(A)"])
@pytest.mark.parametrize(
    ("kind", "damage"),
    [
        (sp.csr_array, "A.indices[1] = 10**9"),
        (sp.csc_matrix, "A.indices[1] = -5"),
        (sp.csr_array, "A.indptr[2] = 10**9"),
        (sp.coo_array, "A.col[1] = 10**9"),
        (sp.bsr_array, "A.indices[1] = 10**9"),
    ],
)
def test_corrupt_indices_raise(line, kind, damage):
    with pytest.raises(ValueError, match="is corrupt"):
        sparsified(line, {"A": corrupt(kind, damage)})


@pytest.mark.parametrize("kind", [sp.csr_array, sp.csc_matrix, sp.coo_array])
def test_a_product_that_is_made_in_bands_is_whole(kind):
    A = untidy(np.random.default_rng(0), (300, 300), kind, density=0.5)
    assert sp.issparse(check("result = A @ A.T", A=A))


def test_graph_searches_get_the_sparse_matrix_with_the_dense_ones_edges():
    A = abs(untidy(np.random.default_rng(0), (300, 300), density=0.005))
    cell = "result = csgraph.connected_components(A)[1], csgraph.dijkstra(A, indices=0)"
    assert not A.data.all()
    assert isinstance(check(cell, "from scipy.sparse import csgraph", 300**2, A=A), tuple)


def test_spy_draws_a_matrix_that_is_past_the_limit():
    figure = pytest.importorskip("matplotlib.figure").Figure()
    names = {"A": sp.eye_array(10**5, format="csr"), "axes": figure.subplots()}
    assert len(sparsified("marks = axes.spy(A > 0)", names)[0]["marks"].get_xdata()) == 10**5
