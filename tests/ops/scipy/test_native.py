"""SciPy's matrices in compiled regions, with SciPy's meaning and its very arrays."""

import numpy as np
import pytest
import scipy.sparse as sp
from emulator import emulated
from oracle import check, planned, run

SETUP = """
import scipy.sparse as sp
import scipy.sparse.linalg as spla
from dense_oracle import untidy
rng = np.random.default_rng(1)
A, B = (untidy(rng, (7, 7), sp.{kind}, {dtype}, 0.5) for _ in range(2))
W = untidy(rng, (7, 5), sp.{kind}, {dtype}, 0.5)
if {tidy}:
    for one in (A, B, W):
        one.sum_duplicates()
    del one
C = A.copy()
C.data = C.data[::-1].copy()
x, y, X = rng.integers(-2, 3, 7) / 2, np.arange(5.0), rng.integers(-3, 4, (7, 6)) / 1
D = rng.integers(-3, 4, (7, 7)) / 1
del rng
"""


def setup(kind="csr_array", dtype="float", tidy=True, more=""):
    return SETUP.format(kind=kind, dtype=dtype, tidy=tidy) + more


@pytest.fixture(autouse=True)
def emulator(request):
    if "really" in request.node.name:
        yield
    else:
        with emulated():
            yield


def calls_of(source, names):
    return [
        node.attr.name for node in planned(source, names).graph.walk() if node.op.name == "library"
    ]


PRODUCTS = """
r = A @ x, x @ A, W @ y, W.T @ x, x @ W, A @ X, X.T @ W, W.T @ X[:, :2], A.dot(x) + x
s = W.sum(axis=0), W.sum(1), (2 * W).T @ x, -A @ x[:, None], W.shape, W.nnz
"""


@pytest.mark.parametrize("tidy", [True, False])
@pytest.mark.parametrize("kind", ["csr_array", "csc_matrix", "coo_array"])
def test_products_and_sums_need_no_scipy(kind, tidy):
    check(PRODUCTS, setup(kind, tidy=tidy), exact=False)
    assert not calls_of(PRODUCTS, setup(kind, tidy=tidy))


@pytest.mark.parametrize("dtype", ["np.int8", "bool", "np.float32", "complex"])
def test_dtypes_are_scipys(dtype):
    source = (
        "r = A @ x, A.T @ x.astype(A.dtype), A.sum(axis=0), A.sum(), A * 2, A / 2, A.diagonal()"
    )
    check(source, setup(dtype=dtype), exact=False)


ENTRYWISE = """
r = abs(A), -A, A * 0.5, 3 * A, A / 4, A.power(2), A.expm1(), A.astype(int), A.copy(), A > 0, 1 < A
s = A + C, A - A, A.multiply(C), A != C, A.multiply(x), A.multiply(x[:, None]), A.multiply(D)
t = (A != 0) * np.inf, (A > 0).nnz, (A - C).sum(), A.diagonal(), W.diagonal(), A[2, -1], A.T[3, 1]
"""


@pytest.mark.parametrize("kind", ["csr_array", "csc_array", "csr_matrix"])
def test_results_store_what_scipy_would(kind):
    check(ENTRYWISE, setup(kind), exact=False)
    is_turned = kind == "csc_array" and (sp.csc_array(np.eye(2)) > 0).format != "csc"  # SciPy 1.16
    assert is_turned or not calls_of(ENTRYWISE, setup(kind))


@pytest.mark.parametrize("kind", ["csr_array", "csc_array", "csr_matrix", "coo_array"])
def test_scaling_by_diagonals_keeps_scipys_order(kind):
    source = """
    S = sp.diags_array(x)
    r = S @ A, A @ S, S @ A @ S, (S @ A).multiply(A @ S), (S @ A) @ x, S @ x, (S @ A).T
    s = A + 2 * sp.eye_array(7), sp.diags(x) @ A, abs(A @ S)
    """
    check(source, setup(kind), exact=False)


@pytest.mark.parametrize("kind", ["csr_array", "csc_matrix", "coo_array"])
def test_a_new_pattern_is_left_to_scipy_within_the_loop(kind):
    source = """
    M, t = A, x
    for _ in range(2):
        M = M @ B + A
        t = t + (A - B) @ x + M.tocsr().diagonal() + B.max()
    """
    # Whether SciPy narrows a `*_matrix`'s 64-bit indices depends on memory that it has not set.
    narrowed = f"A, B = (sp.{kind}(one.toarray()) for one in (A, B))"
    check(source, setup(kind, more=narrowed), exact=False)


def test_star_is_a_product_of_matrices_and_elementwise_on_arrays():
    for kind in ("csr_matrix", "csr_array"):
        check("r = A * x, A * C, A**2, x @ A * 2", setup(kind), exact=False)


def test_the_sums_of_a_matrix_class():
    source = """
    m = A.sum(axis=1)
    r = np.asarray(m).ravel() * 2, A.sum(0).A1 + 1, np.array(A.sum(1)).flatten()
    """
    check(source, setup("csr_matrix"))


@pytest.mark.parametrize("rank", [2, 6])
def test_a_dense_product_under_a_mask_is_not_built(rank):
    names = setup(more=f"U, V = X[:, :{rank}].copy(), X[::-1, :{rank}].copy()")
    source = "E = (A != 0).astype(float) * (U @ V.T - D) - A\nr = E @ V, E.T @ U, (E * E).sum()"
    check(source, names, exact=False)
    assert not calls_of(source, names)
    kernels = planned(source, names).kernels
    assert {node.span.line for one in kernels for node in one.nodes if len(node.shape) > 1} == {2}


def test_a_product_that_was_written_to_is_read_as_it_is():
    check("P = X @ X.T\nX[0] = 5\nP[1] += 1\nr = A * P", setup())
    check("def f():\n P = X @ X.T\n X[0] = 5\n return A * P\nr = f()", setup())


@pytest.mark.parametrize("kind", ["csr_array", "csc_array"])
def test_a_sparse_product_under_a_mask_is_not_built(kind):
    source = "r = ((A @ B) * C).sum(), (C * (A @ A)) @ x"
    check(source, setup(kind))
    assert not calls_of(source, setup(kind))
    got = check(source, setup(kind, more="B.data[:] = np.inf"), native=False)
    assert got.report.exits


def test_zeros_of_a_vector_still_meet_an_inf():
    source = "for _ in range(2):\n    r = A.T @ (x * 0)\n    {}"
    assert np.isnan(check(source.format(""), setup(more="A.data[3] = np.inf")).names["r"]).any()
    assert np.isnan(check(source.format("A.data[3] = np.inf"), setup()).names["r"]).any()


def test_dropped_zeros_do_not_meet_an_inf():
    check("x[:] = np.inf\nr = (A > 0) @ x, (A > 0).T @ x, sp.diags_array(x) @ (A > 0)", setup())


def test_variables_share_a_matrix_as_in_python():
    source = """
    M = old = A
    for _ in range(2):
        old, M = M, M * 0.5
        same, turned = M, M.T
        again, first = turned, A.tocsr()
    """
    names = check(source, setup()).names
    assert names["same"] is names["M"] and names["again"] is names["turned"]
    assert names["first"] is names["A"]
    assert np.shares_memory(names["M"].data, names["turned"].data)
    assert not np.shares_memory(names["M"].indices, names["A"].indices)


def test_writes_to_the_entries_reach_the_matrix():
    source = """
    for i in range(A.shape[0]):
        A.data[A.indptr[i] : A.indptr[i + 1]] *= i
        A *= 2
        A.data += 1
        x = x + A @ np.sign(x)
    """
    check(source, setup(tidy=False), exact=False)


@pytest.mark.parametrize("kind", ["csr_array", "coo_array"])
@pytest.mark.parametrize("call", ["A.sum()", "abs(A)", "A.power(2)", "A.max()", "(A > 0)"])
def test_an_input_is_tidied_where_scipy_would_tidy_it(kind, call):
    check(f"for _ in range(3):\n    r = A.nnz, {call}", setup(kind, tidy=False), native=False)


def test_factorisations_and_other_formats_stay_in_the_loop():
    more = """
K = sp.csc_array(A + 20 * sp.eye_array(7))
lu, solve, T = spla.splu(K), spla.factorized(K), sp.diags([1.0, 2.0], [0, 1], shape=(7, 7))
"""
    source = "for _ in range(3):\n    x = lu.solve(T @ x) + solve(K @ x) + spla.spsolve(K, x)"
    check(source, setup(more=more), exact=False)


def test_scipy_gives_its_own_errors_and_warnings():
    for source in ("A @ y", "A + W", "A / 0", "A[7, 0]", "A + 1", "A.power(0)", "len(A)"):
        assert check(f"for _ in range(2):\n    r = {source}", setup(), native=False).error


def test_empty_matrices():
    more = "A, Z = sp.csr_array((7, 7)), sp.csc_array((0, 7))"
    check("r = A @ x, x @ A, A.sum(), A * 2, Z @ x, Z.sum(axis=0), A.T @ X", setup(more=more))


@pytest.mark.parametrize("mode", ["always", "auto"])
@pytest.mark.parametrize(
    ("kind", "damage"),
    [
        ("csr_array", "A.indices[2] = 10**9"),
        ("csc_array", "A.indices[2] = -1"),
        ("csr_matrix", "A.indptr[3] = 10**9"),
        ("csr_array", "A.indptr = A.indptr[[0, -1]]"),
        ("coo_array", "A.row[0] = 7"),
    ],
)
def test_corrupt_indices_raise(kind, damage, mode):
    with pytest.raises(ValueError, match="is corrupt"):
        run("for _ in range(3):\n    x = A @ x", setup(kind, more=damage), mode)


def test_indices_are_not_trusted_where_they_are_written():
    source = "for k in range(3):\n    places[k] = 0\n    x = A @ x"
    got = check(source, setup(more="places = A.indices[1:]"), native=False)
    assert "indices of a sparse matrix are written" in str(got.report.refusals)
    check("for k in range(3):\n    A.indices[k] = 0", setup(more="A.indices[1] = -5"))


SOLVER = """
r, p = x.copy(), x.copy()
rs = r @ r
for _ in range(3):
    q = K @ p
    alpha = rs / (p @ q)
    r = r - alpha * q
    new = r @ r
    p, rs = r + new / rs * p, new
"""


def test_a_product_shares_its_kernel_with_its_neighbours():
    plan = planned(SOLVER, setup(more="K = sp.csr_array(A @ A.T)"))
    (kernel,) = (k for k in plan.kernels if any(node.op.name == "line_sums" for node in k.nodes))
    assert [node.op.name for node in kernel.nodes] == ["line_sums", "reduce"]


@pytest.mark.parametrize("start", ["np.ones(n)", "np.eye(1, n)[0]"])
def test_a_loop_really_goes_through_short_lines_by_entries_unless_few_take_part(start):
    names = f"""
    import scipy.sparse as sp
    n = 8000
    A, v = sp.random_array((n, n), density=5 / n, format="csr", rng=0), {start}
    """
    run = check("for _ in range(3): v = A.T @ v", names, exact=False)
    (compiled,) = (one for one in run.report.specialisations if one.native)
    assert sum(node.op.name == "bins" for node in compiled.graph.walk()) == 2


def test_threads_really_share_uneven_rows():
    names = """
    import scipy.sparse as sp
    rng = np.random.default_rng(0)
    rows, columns = (3000 * rng.random(60_000) ** 4).astype(int), rng.integers(0, 3000, 60_000)
    A = sp.csr_array((rng.integers(1, 4, 60_000) / 2, (rows, columns)), shape=(3000, 3000))
    x = rng.integers(0, 3, 3000) / 1
    """
    check("r = A @ x, x @ A, ((A @ A) * A).sum(), (1j * A) @ x", names)


@pytest.mark.parametrize(("width", "dtype"), [(12, "float"), (31, "np.float32"), (9, "complex")])
def test_a_thin_product_really_runs_in_vectors(width, dtype):
    names = f"""
import scipy.sparse as sp
A = sp.random_array((2000, 2000), density=0.002, format="csr", rng=0, dtype={dtype})
X = np.random.default_rng(0).random((2000, {width})).astype({dtype})
"""
    check("r = A @ X, A.T @ X", names, exact=False)


def test_a_search_really_passes_over_blocks_of_idle_lines():
    names = """
import scipy.sparse as sp
A = sp.random_array((1000, 1000), density=0.04, format="csc", rng=0)
x = np.zeros(1000)
x[[0, 63, 64, 499, 500, 501, 999]] = 1
"""
    check("r = A @ x", names, exact=False)


def test_dropped_zeros_really_do_not_meet_an_inf_by_entries():
    names = """
import scipy.sparse as sp
A = sp.random_array((10_000, 10_000), density=4e-4, format="csr", rng=0)
d = np.arange(10_000) % 2.0
x = np.where(d, 1, np.inf)
"""
    source = "P = sp.diags_array(d) @ A\nfor _ in range(2):\n    r = P.T @ x, P.T @ d"
    check(source, names, exact=False)
