"""The library of named rules. None of them is ever applied unasked."""

import ast
import difflib
import functools
import types
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from ...ir.errors import GraphModeError
from ..editing.layout import Layout
from ..transforms.comprehensions import comprehensions
from .conditions import Idiom, forms_of
from .substitution import Findings, Form, Search, searching


class Editable(Protocol):
    """A `SymbolTree`, which replays rules by name and so stands above them."""

    def _perform(self, edit: str, **fields: Any) -> int: ...

    def _near_misses(self, search: Search, lookalikes: bool = True) -> list[str]: ...


@dataclass(frozen=True)
class Rule:
    name: str
    change: str
    reason: str
    conditions: str
    changes_rounding: bool
    _idioms: Sequence[Idiom] = field(repr=False, compare=False)

    def apply(self, tree: Editable) -> int:
        """Rewrite the tree and its sub-trees as one edit, and give the number of matches."""
        return _checked(tree)._perform("rule", name=self.name)

    def explain(self, tree: Editable) -> list[str]:
        """A line for each place that nearly matches, which says why the rule leaves it."""
        return _checked(tree)._near_misses(search_named(self.name))

    @functools.cached_property
    def _forms(self) -> list[Form]:
        return forms_of(self.name, self._idioms)


def _checked(tree: Editable) -> Editable:
    if not hasattr(tree, "_perform"):
        raise GraphModeError(f"expected a SymbolTree, not {type(tree).__name__}")
    return tree


VECTOR, MATRIX, EITHER = (1,), (2,), (1, 2)
_ONES = ("1", "1.0")
_WIDE_REALS = "bnc"  # as the kinds that are refused
# The factor that a regrouped product shares: neither grouping then wraps round, or adds Booleans.
_FLOATING = "fc"
_POWERS, _SQUARES = "np.sqrt(a**2 + b**2)", "np.sqrt(a*a + b*b)"


def products(a: str, b: str) -> list[str]:
    """The ways to write a product of vectors and matrices."""
    return [f"{a} @ {b}", f"np.dot({a}, {b})", f"np.matmul({a}, {b})", f"{a}.dot({b})"]


def one_plus(term: str, ones: tuple[str, ...] = _ONES) -> list[str]:
    return [code for one in ones for code in (f"{one} + {term}", f"{term} + {one}")]


def logs(terms: list[str]) -> list[str]:
    return [f"np.log({term})" for term in terms]


def _logsumexp(*options: str) -> Idiom:
    sums = [f"np.sum({', '.join(['np.exp(x)', *options])})", f"np.exp(x).sum({', '.join(options)})"]
    stable = f"scipy.special.logsumexp({', '.join(['x', *options])})"
    return Idiom(logs(sums), stable, refused_kinds=_WIDE_REALS)


# Where two rules fit one expression, the more specific comes first.
_LIBRARY = [
    Rule(
        "solve",
        "inv(A) @ b to solve(A, b), also after another factor",
        "a third of the arithmetic, and a smaller residual",
        "after a factor or for `dot`, A is a matrix; for `dot`, the others are vectors or matrices",
        True,
        [
            Idiom(products("np.linalg.inv(A)", "b")[::2], "np.linalg.solve(A, b)"),
            Idiom(
                products("np.linalg.inv(A)", "b")[1::2],
                "np.linalg.solve(A, b)",
                {"A": MATRIX, "b": EITHER},
            ),
            Idiom(["a @ np.linalg.inv(A) @ b"], "a @ np.linalg.solve(A, b)", {"A": MATRIX}),
            Idiom(
                ["a.dot(np.linalg.inv(A)).dot(b)", "np.dot(np.dot(a, np.linalg.inv(A)), b)"],
                "np.dot(a, np.linalg.solve(A, b))",
                {"a": EITHER, "A": MATRIX, "b": EITHER},
            ),
        ],
    ),
    Rule(
        "solve_right",
        "B @ inv(A) to solve(A.T, B.T).T",
        "as for `solve`",
        "A is a matrix and B a vector or matrix",
        True,
        [
            Idiom(
                products("B", "np.linalg.inv(A)"),
                "np.linalg.solve(A.T, B.T).T",
                {"A": MATRIX, "B": EITHER},
            )
        ],
    ),
    Rule(
        "scale_rows",
        "diag(d) @ A to d[:, None] * A",
        "builds no n by n matrix, and takes n times fewer operations",
        "d is a vector and A a matrix, of fitting sizes; an inf or NaN in A no longer spreads",
        False,
        [
            Idiom(products("np.diag(d)", "A"), "d[:, None] * A", {"d": VECTOR, "A": MATRIX}),
            Idiom(products("np.diag(d)", "A"), "d * A", {"d": VECTOR, "A": VECTOR}),
        ],
    ),
    Rule(
        "scale_columns",
        "A @ diag(d) to A * d",
        "as for `scale_rows`",
        "d is a vector and A a vector or matrix, of fitting sizes; inf and NaN no longer spread",
        False,
        [Idiom(products("A", "np.diag(d)"), "A * d", {"A": EITHER, "d": VECTOR})],
    ),
    Rule(
        "trace_product",
        "trace(A @ B) to einsum('ij,ji->i', A, B).sum()",
        "computes only the diagonal: n times fewer operations",
        "A and B are matrices whose product is square",
        True,
        [
            Idiom(
                [f"np.trace({product})" for product in products("A", "B")] + ["(A @ B).trace()"],
                # In two steps: the diagonal has the product's dtype, and its sum a wider one.
                'np.einsum("ij,ji->i", A, B).sum()',
                {"A": MATRIX, "B": MATRIX},
                transposed=True,
            )
        ],
    ),
    Rule(
        "diagonal_product",
        "diag(A @ B) to einsum('ij,ji->i', A, B)",
        "as for `trace_product`",
        "A and B are matrices whose product is square; the result becomes writeable",
        True,
        [
            Idiom(
                [f"np.diag({product})" for product in products("A", "B")] + ["(A @ B).diagonal()"],
                'np.einsum("ij,ji->i", A, B)',
                {"A": MATRIX, "B": MATRIX},
                transposed=True,
            )
        ],
    ),
    Rule(
        "matrix_chain",
        "A @ B @ v to A @ (B @ v)",
        "two matrix-vector products for a matrix-matrix one",
        "A and B are matrices and v is a vector; B holds floats or complex numbers",
        True,
        [
            Idiom(
                ["A @ B @ v"],
                "A @ (B @ v)",
                {"A": MATRIX, "B": MATRIX, "v": VECTOR},
                "bn",
                tested_kinds={"B": _FLOATING},
            )
        ],
    ),
    Rule(
        "outer_product",
        "outer(u, v) @ w to u * (v @ w)",
        "builds no matrix",
        "u, v and w are vectors; v holds floats or complex numbers",
        True,
        [
            Idiom(
                products("np.outer(u, v)", "w"),
                "u * (v @ w)",
                dict.fromkeys("uvw", VECTOR),
                "bn",
                tested_kinds={"v": _FLOATING},
            )
        ],
    ),
    Rule(
        "expm1",
        "exp(x) - 1 to expm1(x)",
        "the subtraction cancels the digits of a small x",
        "none",
        True,
        [
            Idiom([f"np.exp(x) - {one}" for one in _ONES], "np.expm1(x)"),
            Idiom([f"{one} - np.exp(x)" for one in _ONES], "-np.expm1(x)"),
        ],
    ),
    Rule(
        "logsumexp",
        "log(sum(exp(x))) to scipy.special.logsumexp(x)",
        "exp overflows above 709 and underflows below -745",
        "x is real, of 32 bits or more; `axis` and `keepdims=True` are kept",
        True,
        [
            _logsumexp(),
            _logsumexp("axis"),
            _logsumexp("axis=axis"),
            _logsumexp("axis", "keepdims=True"),
            _logsumexp("axis=axis", "keepdims=True"),
        ],
    ),
    Rule(
        "logaddexp",
        "log(exp(a) + exp(b)) to logaddexp(a, b)",
        "as for `logsumexp`",
        "a and b are real, of 32 bits or more",
        True,
        [Idiom(logs(["np.exp(a) + np.exp(b)"]), "np.logaddexp(a, b)", {}, _WIDE_REALS)],
    ),
    Rule(
        "softplus",
        "log(1 + exp(x)) to logaddexp(0, x)",
        "exp overflows for a large x, and the sum loses a very negative one",
        "x is real, of 32 bits or more",
        True,
        [
            Idiom(
                [*logs(one_plus("np.exp(x)")), "np.log1p(np.exp(x))"],
                "np.logaddexp(0, x)",
                refused_kinds=_WIDE_REALS,
            )
        ],
    ),
    Rule(
        "log1p",
        "log(1 + x) to log1p(x)",
        "1 + x loses the digits of a small x",
        "none",
        True,
        [
            Idiom(logs(one_plus("x", ("1",))), "np.log1p(x)", proven_kinds="fciun"),
            Idiom(logs(one_plus("x", ("1.0",))), "np.log1p(x)", proven_kinds="fc"),
            # The sum widens Booleans or small integers, of which `log1p` alone would make float16.
            Idiom(logs(one_plus("x", ("1",))), "np.log1p(1 * x)"),
            Idiom(logs(one_plus("x", ("1.0",))), "np.log1p(1.0 * x)"),
        ],
    ),
    Rule(
        "sigmoid",
        "1 / (1 + exp(-x)) to scipy.special.expit(x)",
        "one pass with no temporaries, and no overflow warning",
        "x is real and signed, of 32 bits or more",
        True,
        [
            Idiom(
                [f"{one} / ({total})" for one in _ONES for total in one_plus("np.exp(-x)")],
                "scipy.special.expit(x)",
                refused_kinds=_WIDE_REALS + "u",
            )
        ],
    ),
    Rule(
        "hypot",
        "sqrt(a**2 + b**2) to hypot(a, b)",
        "the squares overflow and underflow long before the result does",
        "a and b are real, of 32 bits or more",
        True,
        [
            Idiom([_POWERS, _SQUARES], "np.hypot(a, b)", proven_kinds="iuf"),
            # `hypot` alone would make float16 of small integers, and Booleans' squares add as `or`.
            Idiom([_POWERS], "np.hypot(1.0 * a, b)", {}, _WIDE_REALS),
            Idiom([_SQUARES], "np.hypot(a, b)", {}, _WIDE_REALS, tested_kinds={"a": "f"}),
        ],
    ),
    Rule(
        "log_determinant",
        "log(abs(det(A))) to slogdet(A)[1]",
        "the determinant of a large matrix overflows or underflows",
        "without `abs` nothing is matched, since the sign would be lost",
        True,
        [
            Idiom(
                logs([f"{size}(np.linalg.det(A))" for size in ("abs", "np.abs")]),
                "np.linalg.slogdet(A)[1]",
            )
        ],
    ),
    Rule(
        "comprehension",
        "a loop that only appends to a list comprehension",
        "shorter, with no method call for each item",
        "in a function and outside `try`; `out = []` is just before; the loop variables die there",
        False,
        [],
    ),
]

RULES: Mapping[str, Rule] = types.MappingProxyType({rule.name: rule for rule in _LIBRARY})


def _comprehensions(layout: Layout, statements: list[ast.stmt], _: bool) -> Findings:
    splices = comprehensions(layout, statements)
    return Findings(splices, Counter(comprehension=len(splices) // 2))


def library_searches() -> list[Search]:
    """Every rule. The idioms share one pass, so that none rewrites what another has made."""
    return [searching([form for rule in _LIBRARY for form in rule._forms]), _comprehensions]


def search_named(name: str) -> Search:
    if name in RULES:
        return searching(RULES[name]._forms) if RULES[name]._idioms else _comprehensions
    close = difflib.get_close_matches(name, RULES, n=1)
    hint = f"did you mean `{close[0]}`?" if close else f"there are {', '.join(RULES)}"
    raise GraphModeError(f"there is no rule `{name}`; {hint}")
