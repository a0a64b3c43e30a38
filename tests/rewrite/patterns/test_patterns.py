"""The pattern engine and the rule library."""

import itertools
import operator
import re
from pathlib import Path

import numpy as np
import pytest
import scipy.linalg
import scipy.sparse
from scalar_programs import define

from jupyter_graphmode import GraphModeError
from jupyter_graphmode.rewrite import (
    RULES,
    Node,
    PatternEngine,
    PatternNode,
    Replacement,
    SymbolTree,
    VarNode,
)

SOLVE = PatternEngine("np.linalg.inv(A) @ b", "np.linalg.solve(A, b)")


def rewritten(engine, text, **namespace):
    tree = SymbolTree.create(text, {"np": np, **namespace})
    count = engine.apply(tree)
    assert bool(count) == (tree.get_code() != text)
    return tree.get_code()


def function(body):
    return "def f(M, v, c):\n" + "".join(f"    {line}\n" for line in body.split("\n"))


@pytest.mark.parametrize(
    ("imports", "inverse", "solve"),
    [
        ("import numpy as xp", "xp.linalg.inv", "xp.linalg.solve"),
        ("import numpy.linalg as la", "la.inv", "la.solve"),
        ("from numpy.linalg import inv as i, solve as s", "i", "s"),
        ("from numpy.linalg import *", "inv", "solve"),
        ("import numpy; i = numpy.linalg.inv", "i", "numpy.linalg.solve"),
    ],
)
def test_any_import_alias(imports, inverse, solve):
    tree = SymbolTree.create(f"{imports}\r\né = {inverse}(M.T) @ (v + 1)  # é\r\n", {})
    assert SOLVE.apply(tree) == 1
    assert tree.get_code() == f"{imports}\r\né = {solve}(M.T, v + 1)  # é\r\n"


def test_a_missing_import_is_added_under_a_free_name():
    tree = SymbolTree.create("from numpy.linalg import inv\nsolve = inv(M) @ v\n", {})
    SOLVE.apply(tree)
    assert tree.get_code().startswith("from numpy.linalg import solve as solve_1\n")
    assert tree.get_network()(M=2 * np.eye(1), v=np.ones(1))["solve"] == 0.5


@pytest.mark.parametrize(
    ("body", "result"),
    [
        ("t = np.linalg.inv(M)  # a\nreturn t @ v", "# a\nreturn np.linalg.solve(M, v)"),
        (
            "t = np.linalg.inv(M); w = v * 2; return t @ w",
            "w = v * 2; return np.linalg.solve(M, w)",
        ),
        ("M = np.linalg.inv(M)\nreturn M @ v", "return np.linalg.solve(M, v)"),
        ("return np.linalg.inv(c()) @ v", "return np.linalg.solve(c(), v)"),
        ("return (np.linalg.inv(M)  # a\n  @ v)", "# a\nreturn (np.linalg.solve(M, v))"),
        (
            "return np.linalg.inv(M) @ (np.linalg.inv(M) @ v)",
            "return np.linalg.solve(M, np.linalg.solve(M, v))",
        ),
    ],
)
def test_matches(body, result):
    assert rewritten(SOLVE, function(body)) == function(result)


@pytest.mark.parametrize(
    "body",
    [
        "t = np.linalg.inv(M)\nreturn t @ v, t",
        "t = np.linalg.inv(M)\nw = t @ v\nreturn w + t",
        "t = np.linalg.inv(M)\nM[0, 0] = 1\nreturn t @ v",
        "t = np.linalg.inv(M)\nv *= 2\nreturn t @ v",
        "t = np.linalg.inv(M)\nc()\nreturn t @ v",
        "t = np.linalg.inv(M)\nM = v\nreturn t @ v",
        "t = np.linalg.inv(M)\nreturn c(), t @ v",
        "t = np.linalg.inv(M)\nreturn c and t @ v",
        "t = np.linalg.inv(M)\nreturn [t @ w for w in v]",
        "t = np.linalg.inv(M)\nwhile c: v = t @ v",
        "t = np.linalg.inv(M)\nw = t @ v\nreturn locals()",
        "g = lambda: t\nt = np.linalg.inv(M)\nreturn t @ v, g",
        "return np.linalg.inv(M) @ c(M)",
        "np = c\nreturn np.linalg.inv(M) @ v",
        "return [np.linalg.inv(M) @ v for np in c]",
        "return f'{np.linalg.inv(M) @ v=}'",
    ],
)
def test_does_not_match(body):
    assert rewritten(SOLVE, function(body)) == function(body)


def test_later_cells_are_users_of_a_top_level_variable():
    cell = "t = np.linalg.inv(M)\nx = t @ v\n"
    assert rewritten(SOLVE, cell) == cell
    assert rewritten(SOLVE, cell.replace("x =", "t =")) == "t = np.linalg.solve(M, v)\n"


@pytest.mark.parametrize(
    ("pattern", "replacement", "text", "result"),
    [
        ("np.square(x)", "x * x", "2 / np.square(a + 1)", "2 / ((a + 1) * (a + 1))"),
        ("np.square(x)", "x ** 2", "np.square(-a).T", "((-a) ** 2).T"),
        ("np.square(x)", "x * x", "np.square(g())", "np.square(g())"),
        ("x - y", "-(y - x)", "g() - h()", "g() - h()"),
        ("x * x", "np.square(x)", "a * a + a * b", "np.square(a) + a * b"),
        ("x * 1", "x", "a * 1, a * 1.0, a * True", "a, a * 1.0, a * True"),
        ("x.sum(axis=k)", "np.sum(x, k)", "a.sum(axis=1) + a.sum(1)", "np.sum(a, 1) + a.sum(1)"),
        ("abs(x)", "abs(abs(x))", "abs(a)", "abs(abs(a))"),
        ("abs(x)", "x", "abs(*a)", "abs(*a)"),
    ],
)
def test_brackets_repeats_and_effects(pattern, replacement, text, result):
    assert rewritten(PatternEngine(pattern, replacement), text) == result


def test_a_guard_sees_code_and_known_values():
    def is_small(match):
        return match["n"].is_known and match["n"].value < 3 and str(match["x"]) != "b"

    engine = PatternEngine("x ** n", "pow(x, n)", where=is_small)
    result = rewritten(engine, "a ** 2, a ** N, a ** 5, a ** m, b ** 2", N=1)
    assert result == "pow(a, 2), pow(a, N), a ** 5, a ** m, b ** 2"


@pytest.mark.parametrize(
    ("pattern", "replacement", "text", "result"),
    [
        ("$K @ x", "fast(x)", "K @ a + L @ a + (K + 1) @ a", "fast(a) + L @ a + (K + 1) @ a"),
        ("$K @ x", "x @ $K.T", "K @ L, L @ K", "L @ K.T, L @ K"),
        ("$self.w * x", "x", "self.w * a, other.w * a", "a, other.w * a"),
        ("$g(x)", "x", "lambda: 0, g(1), h(1)", "lambda: 0, 1, h(1)"),
        ("x.get('$K')", "x['$K']", "a.get('$K'), a.get('K')", "a['$K'], a.get('K')"),
    ],
)
def test_a_dollar_names_one_variable(pattern, replacement, text, result):
    assert rewritten(PatternEngine(pattern, replacement), text, fast=np.eye(1)) == result


def test_identity_is_an_operator_like_the_others():
    engine = PatternEngine(PatternNode(operator.is_, [VarNode("x"), None]), "not x")
    assert rewritten(engine, "a is None, a is not None") == "not a, a is not None"


@pytest.mark.parametrize(
    ("name", "text", "reason"),
    [
        ("solve", "t = np.linalg.inv(A)\ny = t @ v", "line 2: `t @ v` is left, as later cells may"),
        ("solve", function("t = np.linalg.inv(M)\nw = t @ v\nreturn t"), "line 4 also uses `t`"),
        ("solve", function("t = np.linalg.inv(M)\nc()\nreturn t @ v"), "line 2 cannot safely move"),
        ("solve", function("t = np.linalg.inv(M)\nwhile c: v = t @ v"), "set in another block"),
        ("solve", "np.linalg.inv(A) * v", "it has `*` for `@`"),
        ("solve", "scipy.linalg.inv(A) @ v", "`scipy.linalg.inv` is not `numpy.linalg.inv`"),
        ("solve", "np.linalg.inv(A) @ S", "`S` is not a plain numeric array"),
        ("solve", "np.linalg.inv(A) @ print()", "an operand may have an effect"),
        ("solve", function("return v @ np.linalg.inv(M + 1) @ v"), "`M + 1` must be tested"),
        ("scale_rows", "np.diag(A) @ A", "`A` is 2-dimensional"),
        ("log1p", "np.log(2 + v)", "`2` is not `1`"),
        ("log1p", "np.log(1 + (v > 0))", "`v > 0` holds Booleans"),
        ("logsumexp", "np.log(np.sum(np.exp(v), dtype=float))", "its keywords differ"),
    ],
)
def test_a_rule_says_why_it_leaves_a_near_miss(name, text, reason):
    values = {"A": np.eye(2), "v": np.ones(2), "S": scipy.sparse.csr_matrix(np.eye(2))}
    tree = SymbolTree.create(text, {"np": np, "scipy": scipy, **values})
    assert RULES[name].apply(tree) == 0
    (line,) = RULES[name].explain(tree)
    assert reason in line
    assert tree.get_code() == text


def test_matches_and_unrelated_code_are_no_near_misses():
    tree = SymbolTree.create("y = np.linalg.inv(A) @ v + np.exp(A) @ v + A * v", {"np": np})
    assert SOLVE.explain(tree) == []
    picky = PatternEngine("np.exp(x)", "x", where=lambda match: False)
    assert picky.explain(tree) == ["line 1: `np.exp(A)` is left, as `where` refuses it"]


def test_class_form_builds_a_node_or_declines():
    class ToSolve(Replacement):
        def build(self, match):
            if str(match["b"]) != "skip":
                return Node.create_call_function(np.linalg.solve, args=[match["A"], match["b"]])

    inverse = PatternNode(np.linalg.inv, [VarNode("A")])
    engine = PatternEngine(PatternNode(operator.matmul, [inverse, VarNode("b")]), ToSolve())
    text = "np.linalg.inv(b) @ A, np.linalg.inv(A) @ skip"
    assert rewritten(engine, text) == "np.linalg.solve(b, A), np.linalg.inv(A) @ skip"


@pytest.mark.parametrize(
    ("pattern", "replacement", "cause"),
    [
        ("np.exp(", "x", "pattern does not parse"),
        ("np.exp(x)", "x +", "replacement does not parse"),
        ("np.exp(x)", "y = x", "one expression"),
        ("np.epx(x)", "x", "has no `epx`"),
        ("x", "x", "everything"),
        ("np.exp(x)", "nowhere(x)", "`nowhere` undefined"),
    ],
)
def test_a_bad_engine(pattern, replacement, cause):
    tree = SymbolTree.create("np.exp(a)", {"np": np})
    with pytest.raises(GraphModeError, match=cause):
        PatternEngine(pattern, replacement).apply(tree)
    assert tree.get_code() == "np.exp(a)"


IDIOMS = {
    "solve": [
        "np.linalg.inv(A) @ v",
        "np.linalg.inv(A).dot(B)",
        "v @ np.linalg.inv(A) @ B",
        "B.dot(np.linalg.inv(A)).dot(v)",
    ],
    "solve_right": ["B @ np.linalg.inv(A)"],
    "scale_rows": ["np.diag(v) @ A", "np.dot(np.diag(v), v)"],
    "scale_columns": ["A @ np.diag(v)"],
    "trace_product": ["np.trace(A @ B)"],
    "diagonal_product": ["np.diag(A @ B)"],
    "matrix_chain": ["A @ B @ v"],
    "outer_product": ["np.outer(v, v) @ v"],
    "log1p": ["np.log(1 + v)", "np.log(v + 1.0)"],
    "expm1": ["np.exp(v) - 1", "1 - np.exp(v)"],
    "logsumexp": ["np.log(np.sum(np.exp(v)))", "np.log(np.exp(A).sum(axis=1, keepdims=True))"],
    "logaddexp": ["np.log(np.exp(A) + np.exp(v))"],
    "softplus": ["np.log(1 + np.exp(v))"],
    "sigmoid": ["1 / (1 + np.exp(-v))"],
    "hypot": ["np.sqrt(A**2 + v**2)", "np.sqrt(A*A + v*v)"],
    "log_determinant": ["np.log(abs(np.linalg.det(A)))"],
}


@pytest.mark.parametrize(("name", "idiom"), [(n, i) for n in IDIOMS for i in IDIOMS[n]])
def test_a_rule_keeps_the_answer_whatever_the_ranks(name, idiom):
    random = np.random.default_rng(0).random
    usual = {"A": random((3, 3)), "B": random((3, 3)), "v": random(3)}
    cell = SymbolTree.create(f"y = {idiom}", {"np": np, **usual})
    tree = SymbolTree.create(f := define(f"def f(A, B, v): return {idiom}", np=np))
    assert RULES[name].apply(cell) == RULES[name].apply(tree) == 1
    assert RULES[name].apply(tree) == 0
    assert " if " not in cell.get_code()
    np.testing.assert_allclose(cell.get_network()()["y"], f(**usual), strict=True)
    network, shapes = tree.get_network(), [(3,), (3, 3), (3, 3, 3), (3, 1)]
    for shapes_of_call in ((a, b, v) for a in shapes for b in shapes for v in shapes):
        args = list(map(random, shapes_of_call))
        try:
            expected = f(*args)
        except ValueError:
            continue
        np.testing.assert_allclose(network(*args), expected, strict=True)


@pytest.mark.parametrize(("name", "idiom"), [(n, i) for n in IDIOMS for i in IDIOMS[n]])
def test_a_rule_keeps_the_answer_whatever_the_dtypes(name, idiom):
    """Products must wrap as they did. Elementwise rules are there to avoid overflow."""
    rng, dtypes = np.random.default_rng(0), ("?", "i1", "u1", "i2", "i4", "i8", "f4", "f8")
    tree = SymbolTree.create(f := define(f"def f(A, B, v): return {idiom}", np=np))
    assert RULES[name].apply(tree)
    network, scale = tree.get_network(), 41 if "@" in idiom and "inv" not in idiom else 1
    for chosen in itertools.product(dtypes, repeat=3):
        if name == "sigmoid" and chosen[2] == "u1":
            continue  # `-v` wraps
        values = [rng.integers(0, 3, shape) * scale for shape in ((3, 3), (3, 3), 3)]
        values[0] = np.triu(values[0]) + np.eye(3)  # well conditioned
        args = [value.astype(dtype) for value, dtype in zip(values, chosen, strict=True)]
        try:
            want = f(*args)
        except TypeError:
            continue
        got, note = network(*args), f"{chosen}: {tree.get_code()}"
        assert got.dtype.kind == want.dtype.kind and got.itemsize >= want.itemsize, note
        rounding = 8 * np.finfo(want.dtype).eps if want.dtype.kind == "f" else 0
        if name in ("logaddexp", "hypot") or "inv" in idiom:  # an inner step may be narrower
            rounding = max(rounding, 2e-3)
        np.testing.assert_allclose(got * 1.0, want * 1.0, rounding, rounding, err_msg=note)


@pytest.mark.parametrize(
    ("name", "cell"),
    [
        ("scale_rows", "np.diag(A) @ A"),
        ("scale_rows", "np.diag(v) @ S"),
        ("solve", "T = S * 2\nnp.linalg.inv(A) @ T"),
        ("solve", "np.linalg.inv(np.matrix(A)) @ v"),
        ("log1p", "np.log(1 + (v > 0))"),
        ("hypot", "np.sqrt((1j * v)**2 + v**2)"),
        ("trace_product", "np.trace(A @ np.ones((2, 1)))"),
    ],
)
def test_a_rule_declines_where_a_condition_fails(name, cell):
    values = {"A": np.eye(2), "v": np.ones(2), "S": scipy.sparse.csr_matrix(np.eye(2))}
    assert rewritten(RULES[name], cell, **values) == cell


def test_log1p_keeps_the_precision_of_small_integers():
    tree = SymbolTree.create(define("def f(x): return np.log(1.0 + x)", np=np))
    assert RULES["log1p"].apply(tree)
    assert tree.get_network()(np.array([255], np.uint8)).dtype == np.float64


def test_comprehension():
    loop = "out = []\nfor i, w in M:  # a\n    if i or w:\n        for j in w: out.append(i * j)\n"
    result = "# a\nout = [i * j for i, w in M if i or w for j in w]\nreturn out"
    assert rewritten(RULES["comprehension"], function(loop + "return out")) == function(result)
    for text in (
        loop,
        function(loop + "return out, j"),
        function(loop.replace("i * j", "len(out)") + "return out"),
        function(loop + "else: c()"),
    ):
        assert rewritten(RULES["comprehension"], text) == text


def test_the_manual_has_every_rule_as_it_is():
    manual = (Path(__file__).parents[3] / "docs" / "rewriter.md").read_text(encoding="utf-8")
    manual = re.sub("`", "", manual)
    assert set(RULES) == {*IDIOMS, "comprehension"}
    for rule in RULES.values():
        rounding = "yes" if rule.changes_rounding else "no"
        row = " | ".join([rule.name, rule.change, rule.reason, rule.conditions, rounding])
        assert row.replace("`", "") in manual
