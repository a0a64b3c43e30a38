"""The user's own functions, classes and rules, and `sparsify`."""

import operator
import pickle
import re
from pathlib import Path

import cloudpickle
import numpy as np
import pytest
import scipy.sparse as sp
import scipy.sparse.linalg as spla
from dense_oracle import assert_same, check, define, sparsified, untidy

from jupyter_graphmode import ArgType, GraphModeError, SparseFunc, sparsify

CSR, CSC, NONSPARSE, ANY = ArgType.CSR, ArgType.CSC, ArgType.NONSPARSE, ArgType.ANY


def matrix(kind=sp.csr_matrix):
    return untidy(np.random.default_rng(1), (5, 5), kind, density=0.6)


class Product:
    def __call__(self, matrix, vector):
        return np.dot(matrix, vector)


class Operator:
    def __init__(self, matrix):
        self.matrix, self.product = matrix, Product()

    def apply(self, vector):
        return self.product(self.matrix, vector)


class ConjugateGradient:
    def __init__(self, matrix, preconditioner):
        self.system, self.preconditioner = Operator(matrix), Operator(matrix=preconditioner)

    def __call__(self, b, steps):
        x = np.zeros_like(b)
        r = b - self.system.apply(x)
        p = z = self.preconditioner.apply(r)
        for _ in range(steps):
            q, rho = self.system.apply(p), r @ z
            alpha = rho / (p @ q)
            x, r = x + alpha * p, r - alpha * q
            z = self.preconditioner.apply(r)
            p = z + (r @ z) / rho * p
        return x


def solve(A, M, b, steps=8):
    return ConjugateGradient(A, M)(b, steps)


@pytest.mark.parametrize("matrix_type", [NONSPARSE, CSR])
@pytest.mark.parametrize("preconditioner_type", [NONSPARSE, CSR])
def test_preconditioned_conjugate_gradient_matches_scipys(matrix_type, preconditioner_type):
    rng, n = np.random.default_rng(0), 60
    root = sp.random_array((n, n), density=0.05, rng=rng)
    A = sp.csr_array(root @ root.T + sp.diags_array(rng.uniform(1, 30, n)))
    M, b = sp.diags_array(1 / A.diagonal(), format="csr"), rng.standard_normal(n)
    pairs = (A, matrix_type), (M, preconditioner_type)
    A, M = (one if declared is CSR else one.toarray() for one, declared in pairs)
    sparse_solve = sparsify(solve, (matrix_type, preconditioner_type, NONSPARSE))
    for steps in (2, 12):  # the same iterates, and not only the same limit
        want, _ = spla.cg(A, b, M=M, maxiter=steps, rtol=0)
        np.testing.assert_allclose(sparse_solve(A, M, b, steps), want, rtol=1e-9)
    np.testing.assert_allclose(A @ want, b, atol=1e-8)


EARLIER = """
import dataclasses, functools

def dot(a, b):
    return a * b

def first(a, b):
    return a

def power(M, k):
    return M if k == 1 else M * power(M, k - 1)

def logged(f):
    @functools.wraps(f)
    def wrapper(*args, **keywords):
        return f(*args, **keywords)
    return wrapper

@logged
def with_global(scale=2):
    return scale * (A * A)

def squares(M):
    for row in M:
        yield row * row

class Base:
    def __init__(self, M):
        self.__square = M * M
    @property
    def cube(self):
        return self.__square * self.M
    def __mul__(self, other):
        return self.__square * other
    def __rsub__(self, other):
        return other * self.M ** 2

class Child(Base):
    def __init__(self, M):
        super().__init__(M)
        self.M = M

@dataclasses.dataclass
class Record:
    M: object
    def __post_init__(self):
        self.square = self.M * self.M

triple = lambda M: M * M * M

def under_mask(mask, U):
    fit = U @ U.T
    return mask * (fit - 1)
"""


@pytest.mark.parametrize(
    "line",
    [
        "power(A, 3), with_global(), list(squares(A)), triple(A)",
        "Child(A).cube, Child(A) * A, 2 - Child(A), Record(A).square",
        "functools.partial(dot, A)(A), functools.reduce(dot, [A, A]), list(map(triple, [A]))",
        "(lambda M: M * M)(A), [M * M for M in (A, A.T)], (B := A * A) * B, {'k': A}['k'] * A",
    ],
)
def test_the_users_code_keeps_its_dense_meaning(line):
    assert isinstance(check(f"result = {line}", EARLIER, A=matrix()), tuple)


def test_a_product_in_a_variable_waits_for_its_mask():
    mask, U = sp.eye_array(10**5, format="csr"), np.full((10**5, 2), 2.0)
    names, *_ = sparsified("result = under_mask(mask, U)", {"mask": mask, "U": U}, EARLIER)
    assert (names["result"] != 7 * mask).nnz == 0


def test_a_function_is_specialised_once_for_each_tuple_of_formats():
    cell = "for _ in range(3):\n    dot(A, v), dot(A, b=2), dot(A.T, A), dot(v, v), first(A, v)"
    *_, log = sparsified(cell, {"A": matrix(), "v": np.ones(5)}, EARLIER)
    sources = {source.name: source.rewritten for source in log.helpers.values()}
    assert list(sources) == ["sparse_csr_default_dot", "sparse_csc_csr_dot"]
    expected = "def sparse_csc_csr_dot(a, b):\n    return _sparse.mul(a, b)\n"
    assert sources["sparse_csc_csr_dot"] == expected


def test_functions_of_one_name_do_not_share_a_specialisation():
    one, other = (define(f"def f(M):\n    return M {sign} M", {})["f"] for sign in "*+")
    A = matrix()
    assert_same(sparsify(one, (CSR,))(A), A.toarray() ** 2)
    assert_same(sparsify(other, (CSR,))(A), A.toarray() * 2)


def test_a_global_that_becomes_sparse_is_noticed():
    names = define("def f():\n    return G * G", {"G": np.eye(5)})
    f = sparsify(names["f"], ())
    assert_same(f(), np.eye(5))
    names["G"] = matrix()
    assert_same(f(), matrix().toarray() ** 2)


def test_a_function_without_source_gets_dense_copies_or_is_refused():
    names = {"A": matrix()}
    exec("def square(M): return M * M\ndef hidden(): return A * A", names)
    assert_same(sparsified("B = square(A)", names)[0]["B"], matrix().toarray() ** 2)
    with pytest.raises(GraphModeError, match="`hidden` reads the sparse `A`"):
        sparsified("hidden()", names)
    with pytest.raises(GraphModeError, match="source of `square` is missing"):
        sparsify(names["square"], (CSR,))


def test_paths_that_disagree_are_named():
    cell = "M = A\nif flag:\n    M = A.T\nB = M * 2"
    _, made, _ = sparsified(cell, {"A": matrix(), "flag": True})
    assert [(event.line, event.text) for event in made.events] == [(5, "`M` is csc or csr by path")]


def test_only_what_may_be_sparse_is_rewritten():
    cell = (
        "y = A @ (x + 1)  # stays\nz = np.sin(y) * 2\nn, m = A.shape\nB = (\n    A * n,\n    m,\n)"
    )
    _, made, _ = sparsified(cell, {"A": matrix(), "x": np.ones(5)})
    expected = cell.replace("A @ (x + 1)", "_sparse.matmul(A, x + 1)")
    assert made.source.rewritten.partition("\n")[2] == (
        expected.replace("A * n", "_sparse.mul(A, n)") + "\n"
    )


def scale(A, factor=2):
    A *= factor
    return A @ np.ones(5), A.sum()


def test_arguments_are_converted_as_declared_and_still_see_writes():
    for given in (matrix(sp.lil_array), matrix().toarray(), matrix(sp.csc_array)):
        sparsify(scale, {"A": CSC})(given, factor=3)
        assert_same(given, 3 * matrix().toarray())
    assert "def sparse_csc_any_scale(" in sparsify(scale, {0: CSC}).source


def test_a_sparsified_function_can_be_sent_to_a_worker():
    f = pickle.loads(cloudpickle.dumps(sparsify(scale, (CSR,))))
    assert f(matrix())[1] == 2 * matrix().sum()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((scale, {"a": CSR}), "no parameter 'a'; its parameters are A, factor"),
        ((scale, (CSR, CSR, CSR)), "no parameter 2"),
        ((scale, {0: CSR, "A": CSC}), "twice"),
        ((scale, ("csr",)), "members of `ArgType`"),
        ((3, ()), "not a int"),
        ((scale, (), [abs]), "must be a dict"),
        ((scale, (), {"summ": abs}), "not for 'summ'"),
        ((scale, (), {np.sum: 3}), "must be callable"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(GraphModeError, match=message):
        sparsify(*arguments)


def test_a_sparse_argument_that_is_declared_dense_is_refused():
    with pytest.raises(GraphModeError, match="`A` of `scale` is declared NONSPARSE"):
        sparsify(scale, (NONSPARSE,))(matrix())


def test_a_users_rule_wins_over_ours_and_an_exact_one_over_any():
    def annotated(left: sp.csr_array, right: np.ndarray) -> np.ndarray:
        return "exact"

    loose = SparseFunc(lambda left, right: "loose", [ANY, ANY], [NONSPARSE])
    rules = {operator.matmul: [loose, annotated], np.sum: lambda a: type(a).__name__}
    f = sparsify(scale, (ANY,), rules)
    assert f(matrix()) == ("exact", "csr_array")
    assert f(matrix(sp.coo_matrix)) == ("loose", "coo_array")
    assert f(np.eye(5))[1] == 10
    assert SparseFunc(annotated).inputs == (CSR, NONSPARSE)


def test_a_rule_must_give_what_it_declares():
    rules = {"sum": SparseFunc(lambda a: a, CSR, CSC)}
    with pytest.raises(
        GraphModeError, match=r"in `sparse_csr_default_scale`: the rule .* gave CSR"
    ):
        sparsify(scale, (CSR,), rules)(matrix())


def test_the_manuals_examples_run():
    page = (Path(__file__).parents[3] / "docs/sparse.md").read_text(encoding="utf-8")
    _, cell, *others, inputs, structured = re.findall(r"```python\n(.*?)```", page, flags=re.S)
    check(cell.partition("\n")[2] + "result = L", A=abs(matrix()))
    assert define("\n".join(others), {})["f"](sp.eye_array(3), np.ones(3)) == 3
    sparsified(structured.partition("\n")[2], {}, inputs)


def test_special_methods_behind_built_ins_have_dense_meaning():
    earlier = """
class Graph:
    def __init__(self, M): self.M = M
    def __float__(self): return float((self.M * self.M).sum())
    def __len__(self): return int((self.M * self.M).max())
    def __contains__(self, x): return (self.M * self.M).max() == x
"""
    cell = "g = Graph(A)\nresult = float(g), len(g), 16 in g"
    assert check(cell, earlier, A=sp.csr_matrix([[1.0, 2], [3, 4]])) == (30, 16, True)


@pytest.mark.parametrize("cell", ["eval(' A * A')", "exec('B = [M * M for M in Ms]', {'Ms': [A]})"])
def test_text_that_names_a_matrix_is_refused(cell):
    names = {"A": sp.csr_matrix(np.eye(2)), "n": 3}
    assert sparsified("m = eval('n + 1')", names)[0]["m"] == 4
    with pytest.raises(GraphModeError, match="names the sparse"):
        sparsified(cell, names)


def test_exec_and_globals_see_the_cells_variables():
    cell = "exec('n = 2')\nglobals()['m'] = 3\nresult = A * n * eval('m')"
    assert check(cell, A=sp.csr_matrix(np.eye(2))).sum() == 12
