"""Rewritten source in compiled regions, against the same cell on dense inputs."""

import numpy as np
import pytest
import scipy.sparse as sp
from dense_oracle import check, sparsified, untidy
from emulator import emulated
from scipy.sparse.linalg import cg

from jupyter_graphmode.runtime.context import Context, Options
from jupyter_graphmode.sparse.values.structure.structured import is_structured


@pytest.fixture(autouse=True)
def emulator():
    with emulated():
        yield


def inputs(kind=sp.csr_array, dtype=float, tidy=True):
    rng = np.random.default_rng(2)
    A = untidy(rng, (7, 7), kind, dtype, 0.6)
    if tidy:
        A.sum_duplicates()
    U, V = rng.integers(-2, 3, (2, 7, 6)) / 2
    return {"A": A, "M": A.copy() * 2, "x": rng.integers(1, 4, 7) / 2, "U": U, "V": V}


def always():
    return Context(Options("always"))


def compiled(body, earlier="", limit=2**30, exits=False, **names):
    """Runs the statements as the body of a loop, which must compile whole."""
    context = always()
    cell = "for step in range(2):\n" + "".join(f"    {line}\n" for line in body.splitlines())
    result = check(cell, earlier, limit, context, **names)
    refusals = [why for why in context.report.refusals.values() if "import" not in why]
    assert not refusals and context.report.kernel_calls
    assert bool(context.report.exits) == exits, context.report.exits
    return result


@pytest.mark.parametrize("kind", [sp.csr_matrix, sp.csc_array, sp.coo_array])
def test_products_and_sums(kind):
    body = """\
result = (A @ x, x @ A, A.T @ U, U.T @ A, np.dot(A, x), A.dot(x), x.dot(A), len(A), A.size,
    A.sum(), A.sum(axis=0), np.sum(A, 1, keepdims=True), A.mean(axis=1), np.mean(A))"""
    compiled(body, **inputs(kind, tidy=False))


@pytest.mark.parametrize(
    ("kind", "dtype"), [(sp.csr_matrix, float), (sp.csc_array, np.int8), (sp.csr_array, np.float32)]
)
def test_elementwise_expressions(kind, dtype):
    for results in (
        "A * M - A, np.exp(A / np.float32(2)) - 1, A / x[:, None], x * A, abs(A) ** 2, A > 0",
        "np.where(A > 0, U @ V.T, 0), (A != 0) * (M - U @ V.T), (A @ M) * A, A * np.outer(x, x)",
        "A.copy(), A.astype(float).T @ x, np.linalg.norm(A), np.linalg.norm(A, axis=1), A.trace()",
    ):
        assert sp.issparse(compiled(f"result = {results}", **inputs(kind, dtype))[0])


def test_elements_rows_and_the_diagonal():
    body = """\
for i in range(7):
    x[i] = (A[i, :i] @ x[:i] + np.dot(A[i], x) + A[i, -1] + A[i].sum()) / 8
result = x / (np.diag(A) + 9)"""
    compiled(body, **inputs())


@pytest.mark.parametrize(
    "body",
    [
        "x[3] = np.inf\nresult = A @ x",
        "x[3] = 0\nresult = A / x",
        "U[1, 1] = np.nan\nresult = A * (U @ V.T)",
        "result = A + step",
    ],
)
def test_a_value_that_fills_in_goes_to_the_rules(body):
    compiled(body, exits=True, **inputs())


def test_a_masked_product_is_never_built_but_another_is_structured():
    names = {"A": sp.eye_array(40, format="csr"), "U": np.ones((40, 1)), "x": np.ones(40)}
    compiled("result = A * (U @ U.T) + A * (x[:, None] - x)", limit=4000, **names)
    for value in ("box[0] * (U @ U.T)", "U @ U.T", "np.outer(x, x)", "U + x", "np.ones((40, 40))"):
        cell = f"for _ in range(2):\n    r = {value}"
        assert is_structured(sparsified(cell, names, "box = [x]", 4000, always())[0]["r"])


def test_views_stay_in_step():
    cell = """\
for step in range(2):
    T, y = A.T, A @ x
row = A[2]
for step in range(7):
    row[step] += step
T[0, 1] = 9
result = T, row, y
"""
    check(cell, context=always(), **inputs())


HELPERS = """
def scaled(A, x):
    return (A * A) @ x

class Operator:
    def __init__(self, A):
        self.A = A
    def __call__(self, x):
        return scaled(self.A, x)
    def __matmul__(self, x):
        return (self.A * self.A) @ x
    def dot(self, x):
        return (self.A * self.A) @ x
    @property
    def degrees(self):
        return (self.A * self.A).sum(axis=1)
"""


def test_helpers_keep_their_dense_meaning_when_they_are_inlined():
    body = "result = scaled(A, x), op(x), op @ x, op.dot(x), op.degrees"
    compiled(body, HELPERS + "op = Operator(A)", **inputs(sp.csr_matrix))


SOLVER = """
class Product:
    def __init__(self, matrix):
        self.matrix = matrix
    def apply(self, v):
        return np.dot(self.matrix, v)

class System:
    def __init__(self, A, M):
        self.A, self.M = Product(A), Product(M)
    def residual(self, b, x):
        return b - self.A.apply(x)

class Solver:
    class Stop:
        def __init__(self, tolerance):
            self.tolerance = tolerance
        def __call__(self, r, b):
            return np.linalg.norm(r) < self.tolerance * np.linalg.norm(b)

    def __init__(self, A, M, tolerance):
        self.system, self.stop = System(A, M), self.Stop(tolerance)

    def solve(self, b):
        x = np.zeros_like(b)
        r = self.system.residual(b, x)
        p = z = self.system.M.apply(r)
        rho, steps = r @ z, 0
        while not self.stop(r, b):
            q = self.system.A.apply(p)
            alpha = rho / (p @ q)
            x += alpha * p
            r = r - alpha * q
            z = self.system.M.apply(r)
            rho, before = r @ z, rho
            p = z + rho / before * p
            steps += 1
        return x, steps
"""


@pytest.mark.parametrize("matrix", [np.asarray, sp.csr_array])
@pytest.mark.parametrize("preconditioner", [np.asarray, sp.csr_array])
def test_preconditioned_conjugate_gradient_matches_scipys(matrix, preconditioner):
    n = 12
    A = np.diag(np.linspace(2.5, 9, n)) - np.eye(n, k=1) - np.eye(n, k=-1)
    A, M, b = matrix(A), preconditioner(np.diag(1 / np.diag(A))), np.cos(np.arange(n))
    iterates = []
    want, status = cg(A, b, M=M, rtol=1e-6, callback=iterates.append)
    cell, context = "solver = Solver(A, M, 1e-6)\nx, steps = solver.solve(b)", always()
    names, _, log = sparsified(cell, {"A": A, "M": M, "b": b}, SOLVER, context=context)
    assert (status, names["steps"]) == (0, len(iterates))
    np.testing.assert_allclose(names["x"], want, rtol=1e-10)
    assert not [event for event in log.events if event.kind == "densification"]
    assert context.report.kernel_calls == 1 and not context.report.exits


def test_an_array_as_long_as_a_librarys_result_compiles():
    compiled("result = np.zeros(len(np.unique(A @ x)))", **inputs())
