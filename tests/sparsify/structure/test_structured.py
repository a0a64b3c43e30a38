"""Matrices that are past the limit and not sparse, against NumPy on the dense form."""

import pickle
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
import scipy.sparse as sp
from dense_oracle import check, sparsified, untidy
from emulator import emulated
from scipy.sparse import linalg

from jupyter_graphmode import GraphModeError
from jupyter_graphmode.runtime.context import Context, Options

N = 400
LIMIT = 2 * N * N  # bytes: no N x N matrix of numbers fits


def inputs(n=N, kind=sp.csr_array):
    """Ratings, with some empty rows and columns."""
    rng = np.random.default_rng(0)
    places = rng.integers(3, n, (2, 3 * n))
    A = kind(sp.coo_array((rng.integers(1, 6, 3 * n).astype(float), places), shape=(n, n)))
    U, V = rng.normal(size=(2, n, 3))
    return {"A": A, "U": U, "V": V, "x": rng.random(n), "c": rng.integers(0, 5, n), "n": n}


TEXTBOOK = {
    "google matrix": """
P = A / A.sum(axis=1, keepdims=True)
P[np.isnan(P)] = 1 / n
G = 0.85 * P + 0.15 * np.ones((n, n)) / n
for _ in range(5):
    x = x @ G
result = x""",
    "dangling rows": """
out = A.sum(axis=1)
P = A / np.maximum(out, 1)[:, None]
P[out == 0] = x / x.sum()
result = P.T @ x, P.sum(axis=1)""",
    "standardised": """
Z = (A - A.mean(axis=0)) / A.std(axis=0)
nans = np.isnan(Z).sum(), Z @ x, x @ Z
Z = np.nan_to_num(Z)
result = nans, Z.T @ (Z @ U), Z.std(axis=0), Z.var(axis=1), Z.max(axis=1), np.linalg.norm(Z)""",
    "centred in place": """
X = A.copy()
X -= X.mean(axis=0)
C = X.T @ X / (n - 1)
result = C @ x, np.diag(C), np.trace(C), X[5], X[:4, :9]""",
    "double centring": """
H = np.eye(n) - np.ones((n, n)) / n
result = (H @ A @ H) @ x, (A - A.mean(0) - A.mean(1, keepdims=True) + A.mean()) @ x""",
    "cosine neighbours": """
norms = np.sqrt((A * A).sum(axis=0))
S = np.nan_to_num(A.T @ A / np.outer(norms, norms))
np.fill_diagonal(S, -1)
best = np.argsort(-S, axis=1, kind="stable")[:, :4]
result = np.take_along_axis(S, best, axis=1), np.sort(S, axis=1)[:, -2:]""",
    "jaccard": """
B = (A > 0).astype(float)
both = B @ B.T
sizes = B.sum(axis=1)
result = (both / (sizes[:, None] + sizes - both + 1e-9)).sum(axis=1)""",
    "modularity": """
W = A + A.T
k = W.sum(axis=1)
B = W - np.outer(k, k) / k.sum()
result = B @ x, (B * (c[:, None] == c)).sum() / k.sum()""",
    "factorisation": """
pred = U @ V.T + x[:, None] + 3
E = (A > 0) * (A - pred)
U += 0.1 * E @ V
result = U, pred[7], pred[[1, 2], [3, 4]], ((A - pred) ** 2).sum(), pred.mean(axis=0)""",
    "multiplicative updates": """
W, H = abs(U), abs(V.T)
result = H * (W.T @ (A / (W @ H + 1e-9))) / (W.T @ np.ones_like(A))""",
    "complement graph": """
N = (A == 0).astype(float)
np.fill_diagonal(N, 0)
result = N @ x, N.sum(axis=0), (1 - A / 9).prod(axis=0), (A == 0) @ (c == 0)""",
    "missing ratings": """
R = np.where(A > 0, A, np.nan)
means = np.nanmean(R, axis=1, keepdims=True)
result = np.where(np.isnan(R), np.nan_to_num(means), R) @ x""",
    "block model": """
B = np.arange(25.0).reshape(5, 5) / 100
P = B[c][:, c]
result = (A * P).sum(), P @ x, x @ B[np.ix_(c, c[::-1])], B[c[:, None], c][3]""",
    "scaling": """
K = A + 1e-3
for _ in range(10):
    K /= K.sum(axis=1, keepdims=True)
    K = K / K.sum(axis=0)
result = K @ x""",
    "repeated means": """
means = A.mean(axis=0)
tiled, repeated = np.tile(means, (n, 1)), np.repeat(means[:, None], n, axis=1)
result = (A - tiled + repeated) @ x, (A - np.broadcast_to(means, (n, n))) @ x""",
    "columns": """
e = np.ones((n, 1))
D = e * x - U[:, :1] * U[:, 0] + (U[:, [1]] - x) + (np.c_[x] - x) * (np.array([x]).T - x)
result = (A * D).sum()""",
    "range of each column": """
Z = (A - A.min(axis=0)) / (A.max(axis=0) - A.min(axis=0))
result = np.nanmax(Z, 0), np.nanmin(Z, axis=1), np.nanmax(Z)""",
    "Baum-Welch": """
T = A + 0.01
T = T / T.sum(axis=1)[:, np.newaxis]
xi = np.zeros((n, n))
for emitted in abs(U.T):
    xi += T * np.outer(x, emitted)
    x = np.dot(x, T) * emitted
result = (xi / xi.sum(axis=1, keepdims=True)).sum(axis=0)""",
    "Keener's ranking": """
K = (A + 1) / (A + A.T + 2)
K = 0.5 + 0.5 * np.sign(K - 0.5) * np.sqrt(np.abs(2 * K - 1))
result = K.dot(K.dot(x))""",
    "randomised PCA": """
X = np.log1p(A)
X = X - np.mean(X, axis=0)
Q, _ = np.linalg.qr(X.T @ (X @ U))
result = np.linalg.svd(X @ Q, compute_uv=False) ** 2 / np.sum(X**2)""",
    "chi-square": """
O = A + np.eye(n)
expected = np.outer(O.sum(axis=1), O.sum(axis=0)) / O.sum()
result = ((O - expected) ** 2 / expected).sum(), np.linalg.norm(O / expected**0.5, axis=1)""",
    "similar users": """
means = A.sum(1) / np.maximum((A != 0).sum(1), 1)
D = np.where(A != 0, A - means[:, None], 0)
norms = np.sqrt((D**2).sum(1))
S = D @ D.T / (norms[:, None] * norms[None, :])
S[np.isnan(S)] = 0
pred = means[:, None] + S @ D / (np.abs(S).sum(1, keepdims=True) + 1e-8)
result = np.sort(np.where(A != 0, -np.inf, pred), axis=1)[:, -3:]""",
    "softmax": """
E = np.exp(A - A.max(axis=1, keepdims=True))
result = (E / E.sum(axis=1, keepdims=True)) @ U""",
}


@pytest.mark.parametrize("kind", [sp.csr_array, sp.csc_matrix])
@pytest.mark.parametrize("name", TEXTBOOK)
def test_textbook_code_gives_the_dense_result(name, kind):
    assert not isinstance(check(TEXTBOOK[name], limit=LIMIT, **inputs(kind=kind)), Exception)


@pytest.mark.parametrize("name", TEXTBOOK)
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_textbook_code_never_computes_every_element(name):
    *_, log = sparsified(TEXTBOOK[name], inputs(4000), limit=4000**2 - 1)
    assert not [event for event in log.events if "every element" in event.text]


BY_BLOCKS = """
np.exp(U @ V.T).sum(axis=1), (U @ V.T).argmax(axis=0), np.tanh(x[:, None] - x) @ U
np.argsort(-(U @ V.T), axis=1)[:, :5], np.flip(np.argsort(U @ V.T, 0), 0)[:2], np.triu(A + 1) @ x
np.sort(np.argpartition(U @ V.T, -3, axis=1)[:, -3:]), np.nonzero(U @ V.T > 8)
np.linalg.solve(np.eye(n) - (A + 1) / (2 * n), x), np.hstack([U, A - x]) @ np.r_[1, 2, 3, x]
np.cov(A) @ x, np.diag(np.corrcoef(A + np.eye(n), rowvar=False), 1), np.median(A - x, axis=1)
"""


@pytest.mark.parametrize("line", BY_BLOCKS.strip().split("\n"))
def test_other_operations_stay_within_the_limit(line):
    assert not isinstance(check(f"result = {line}", limit=LIMIT, **inputs()), Exception)


def test_a_product_of_sparse_matrices_that_fills_in_is_kept_as_its_factors():
    names = inputs()
    names["A"] = sp.vstack([names["A"][1:], np.ones((1, N))], "csr")
    cell = "S = A.T @ A\nresult = S.sum(0), np.sort(S)[:, -2:], S[3], np.trace(A.T @ A @ A)"
    check(cell, limit=LIMIT, **names)
    check("X = A - x[:, None] / n\nresult = X.T @ X", limit=LIMIT, **names)
    assert "sparse product" in repr(sparsified(cell, names, limit=LIMIT)[0]["S"])


def exact(matrix, vector):
    return (matrix.astype(np.longdouble) @ vector.astype(np.longdouble)).astype(float)


CANCELLING = """
D - D.mean(axis=0)
(D - D.mean(axis=0)) / (D.std(axis=0) + 1)
(D - D.mean(axis=0)).T
(D - D.mean(axis=0)) ** 2
np.where(A != 0, A, 1e12 * (c == 0))
np.where(A != 0, A, spike)
far[:, None] - far
(far[:, None] - far) ** 2
(far[:, None] - far) * x
A + far[:, None] - 1e9
np.outer(far, x) - np.outer(far + 1, x)
"""


@pytest.mark.parametrize("is_compiled", [False, True], ids=["rules", "compiled"])
@pytest.mark.parametrize("line", CANCELLING.strip().split("\n"))
def test_a_large_mean_costs_no_more_accuracy_than_in_the_dense_form(line, is_compiled):
    names, rng = inputs(), np.random.default_rng(1)
    D = names["A"].toarray()
    D[:, 5], D[1:, 6] = 1e9 + rng.random(N), -1e7 + rng.random(N - 1)
    spike = np.where(np.arange(N) == names["A"].indices[0], 1e15, 1.0)
    names |= {"D": sp.csr_array(D), "far": 1e9 + rng.random(N), "spike": spike}
    with emulated():
        context = Context(Options("always")) if is_compiled else None
        cell = f"X = {line}\nfor _ in range(2):\n    y = X @ x"
        got = sparsified(cell, names, limit=LIMIT, context=context)[0]["y"]
    X = eval(line, {"np": np, **names, "D": D, "A": names["A"].toarray()})
    is_rounded = line.startswith("np.outer")  # its dense elements have lost those digits themselves
    sizes = abs(np.outer(names["far"], names["x"]) if is_rounded else X) @ names["x"]
    assert (abs(got - exact(X, names["x"])) <= 64 * np.finfo(float).eps * sizes).all()


@pytest.mark.parametrize("scale", [1e170, 1e-170])
def test_factors_of_unlike_sizes_neither_overflow_nor_vanish(scale):
    cell = f"result = np.outer(x / {scale}, x * {scale}) @ (x * {scale}) / {scale}"
    check(cell, limit=LIMIT, **inputs())


def test_a_sum_of_nothing_is_exactly_zero():
    names = inputs()
    names["x"] = names["A"][[7]].toarray()[0] / 7
    assert check("result = (A == 0) @ x", limit=LIMIT, **names)[7] == 0


@pytest.mark.parametrize("kind", [sp.csr_array, sp.coo_matrix])
def test_a_loop_of_products_compiles(kind):
    cell = """\
G = (A - A.mean(axis=0)) / (A.std(axis=0) + 1)
np.fill_diagonal(G, 0)
for _ in range(3):
    x = G.T @ np.dot(G, x) + x @ G / len(G)
    U = G @ U + (U.T @ G).T / G.shape[0]
result = x, U"""
    context = Context(Options("always"))
    with emulated():
        check(cell, limit=LIMIT, context=context, **inputs(kind=kind))
    assert context.report.kernel_calls and not context.report.exits
    assert all(line.number not in (4, 5, 6) for line in context.report.refusals)


NAMED = """
pred = U @ V.T; E = (A > 0) * (A - pred); U += 0.01 * (E @ V); result = pred
pred = 3 + x[:, None] + np.dot(U, V.T); V *= 0.5; x += (A * pred).sum(1); result = pred, x
P = np.outer(x, x); Q, R = P, P + 1; S = P + 1; x *= (A * R).sum() / 1e4; result = P is Q, R is S, P
pred = np.clip(U.dot(V.T), 0, 1); result = np.where(A > 0, pred, 0).sum(), pred.shape, pred
"""


@pytest.mark.parametrize("line", NAMED.strip().split("\n"))
def test_a_named_product_compiles_and_keeps_the_values_it_was_made_from(line):
    body, _, result = line.rpartition("; ")
    context = Context(Options("always"))
    with emulated():
        check(f"for _ in range(3):\n    {body}\n{result}", limit=LIMIT, context=context, **inputs())
    assert context.report.kernel_calls
    assert not {2, 3} & {line.number for line in context.report.refusals}
    assert all(line.number == 4 for line, *_ in context.report.exits)


@pytest.mark.parametrize(
    "use",
    ["pred[1] = 0", "pred *= 2", "pred.T[2] += 1", "np.negative(pred, out=pred)", "x = pred @ x"],
)
def test_compiled_code_leaves_other_uses_of_a_named_product_to_the_rules(use):
    cell = f"for _ in range(2):\n    pred = U @ V.T\n    {use}\n    result = A * pred, pred"
    with emulated():
        check(cell, limit=LIMIT, context=Context(Options("always")), **inputs())


def test_a_write_to_a_row_stores_only_what_it_changes():
    cell = "pred = U @ V.T\nfor u in range(20):\n    row = pred[u]\n    row[A[u] > 0] = -np.inf"
    names = inputs()
    check(f"{cell}\nresult = pred", limit=LIMIT, **names)
    pred = sparsified(cell, names, limit=LIMIT)[0]["pred"]
    assert f" {names['A'][:20].nnz} stored entries" in repr(pred)


@pytest.fixture
def centred():
    names = inputs()
    A = names["A"].toarray()
    return sparsified("X = A - A.mean(axis=0)", names, limit=LIMIT)[0]["X"], A - A.mean(axis=0)


def test_it_says_what_it_is():
    names, *_ = sparsified("pred = U @ U.T\nE = A - pred", inputs(200_000))
    assert repr(names["pred"]) == (
        "<structured 200,000 x 200,000 matrix of float64: rank 3 product; 320 GB if dense>"
    )
    assert "stored entries, elsewhere subtract(0, rank 3 product)" in str(names["E"])
    for convert in (np.asarray, lambda one: one.toarray(), np.linalg.inv):
        with pytest.raises(GraphModeError, match="320 GB, past the limit"):
            convert(names["pred"])
    with pytest.raises(
        GraphModeError, match=r"in `test_it_says_what_it_is`: .* under `%%sparsify`"
    ):
        names["A"] @ names["pred"]


def test_below_the_limit_it_is_an_ndarray():
    names, *_ = sparsified("pred = U @ V.T\nG = A + 1\nJ = np.ones((n, n))", inputs())
    assert {type(names[name]) for name in ("pred", "G", "J")} == {np.ndarray}


def test_it_is_a_linear_operator(centred):
    X, dense = centred
    assert isinstance(X, linalg.LinearOperator)
    values = linalg.svds(X, 3, return_singular_vectors=False, rng=0)
    np.testing.assert_allclose(np.sort(values)[::-1], np.linalg.svd(dense)[1][:3])
    ones, other = np.ones(N), linalg.aslinearoperator(sp.eye_array(N))
    np.testing.assert_allclose((X @ other + other).H @ ones, dense.T @ ones + 1)


def test_it_has_an_arrays_meaning_in_plain_code(centred):
    X, dense = centred
    for line in ("(2 - X * X).sum(axis=1)", "np.ones(400) @ abs(X).T", "X[3]", "np.max(X, axis=0)"):
        np.testing.assert_allclose(*(eval(line, {"np": np, "X": one}) for one in (X, dense)))


def test_it_unpickles_in_a_new_process(centred):
    code = "import pickle, sys; print(pickle.load(sys.stdin.buffer).max())"
    done = subprocess.run(
        [sys.executable, "-c", code],
        input=pickle.dumps(centred[0]),
        capture_output=True,
        check=True,
    )
    assert float(done.stdout) == centred[1].max()


WRITES = """
pred = U @ V.T; U[:] = 0; result = pred[0]
G = A + 1; A[5] = 7; result = G[5]
G = A + 1; H = G; T = G.T; row = G[2]; G *= 2; T[0, 2] = 9; row[1] = 4; result = H[2], row, T[1]
pred = U @ V.T; scores = pred[4]; scores[A[4] > 0] = -np.inf; result = scores.argmax(), pred[4]
B = A; A -= x; A += x; result = B
M = np.ones((n, n)); [M := M * 0.5 + 1 + np.outer(x, x) * 0 for _ in range(60)]; result = M @ x
"""


@pytest.mark.parametrize("kind", [sp.csr_array, sp.csr_matrix])
@pytest.mark.parametrize("line", WRITES.strip().split("\n"))
def test_writes_and_views_behave_as_in_numpy(line, kind):
    assert not isinstance(check(line, limit=LIMIT, **inputs(kind=kind)), Exception)


@pytest.mark.parametrize("is_compiled", [False, True], ids=["rules", "compiled"])
@pytest.mark.parametrize(
    "line",
    [
        "M @ x",
        "U.T.dot(M)",
        "M * 0.5",
        "M.astype(float)",
        "np.where(M, 1.0, 2.0)",
        "np.sqrt(2 * M)",
    ],
)
def test_a_dense_mask_is_not_widened_past_the_limit(line, is_compiled):
    names, cell = inputs(1000), f"for _ in range(2):\n    result = {line}"
    names["M"] = names["c"][:, None] == names["c"]
    context = Context(Options("always")) if is_compiled else None
    with emulated():
        check(cell, limit=2 * 1000**2, context=context, **names)
        tracemalloc.start()
        sparsified(cell, names, limit=2 * 1000**2, context=context)
    peak, _ = tracemalloc.get_traced_memory()[1], tracemalloc.stop()
    assert peak < 6 * 1000**2


@pytest.mark.parametrize("dtype", [bool, np.int8, np.uint8, np.float32, complex])
def test_dtypes_follow_numpy(dtype):
    rng = np.random.default_rng(0)
    v = rng.integers(0, 100, N).astype(dtype)
    cell = """G = A + v
H = G * v[:, None]
result = G @ v, v @ H, H.sum(0), G.mean(1), H.var(), G.max(1), np.linalg.norm(H), H.conj()[3]"""
    A = untidy(rng, (N, N), sp.coo_array, dtype, 0.01)
    assert isinstance(check(cell, limit=N * N - 1, A=A, v=v), tuple)


@pytest.mark.parametrize(
    ("line", "remedy"),
    [
        ("np.linalg.eigh(A)", "eigsh"),
        ("scipy.linalg.svd(A + 1)", "svds"),
        ("np.linalg.inv(A)", "np.linalg.solve"),
        ("scipy.linalg.expm(A)", "expm_multiply"),
        ("np.linalg.lstsq(A, x)", "lsqr"),
        ("A.toarray()", "leave the conversion out"),
        ("np.random.default_rng(0).random((n, n))", "random_array"),
        ("np.random.rand(n, n)", "random_array"),
        ("np.meshgrid(x, x)", "broadcast"),
        ("np.einsum('ik,jk', U, U)", "write it with `@`"),
        ("np.zeros((n, n, 2))", "a block of rows"),
        ("np.kron(x, U)", "a block of rows"),
        ("U[:, None] - U", "a block of rows"),
        ("np.kron(x, x)", "a block of rows"),
        ("np.arange(n * n)", "a block of rows"),
        ("np.dstack([U, U])[:, c % 3]", "a block of rows"),
        ("np.kron(A, A)", "a block of rows"),
        ("np.ones((n, n))[np.c_[:n], np.arange(n) * np.ones((2, 1, 1), int)]", "a block of rows"),
        ("np.exp(U @ U.T).sum()", "take the rows that you need"),
    ],
)
@pytest.mark.parametrize("is_compiled", [False, True], ids=["rules", "compiled"])
def test_a_refusal_comes_before_any_allocation_and_names_what_works(line, remedy, is_compiled):
    names, context = inputs(2**18 + 1), Context(Options("always")) if is_compiled else None
    tracemalloc.start()
    try:
        with emulated(), pytest.raises(GraphModeError, match=f"line 3: .*; .*{remedy}"):
            cell = f"for _ in range(2):\n    result = {line}"
            sparsified(cell, names, "import scipy.linalg", context=context)
        assert tracemalloc.get_traced_memory()[1] < 2**29
    finally:
        tracemalloc.stop()
