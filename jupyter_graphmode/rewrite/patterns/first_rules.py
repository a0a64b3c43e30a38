"""The replacements that some rules made at first, on which a stored list of edits may build."""

from .conditions import Idiom, forms_of
from .rules import MATRIX, RULES, VECTOR, logs, one_plus, products, search_named
from .substitution import Search, searching

_TRACES = [*(f"np.trace({product})" for product in products("A", "B")), "(A @ B).trace()"]
_DIAGONALS = [*(f"np.diag({product})" for product in products("A", "B")), "(A @ B).diagonal()"]
_AB, _UVW = {"A": MATRIX, "B": MATRIX}, dict.fromkeys("uvw", VECTOR)
_IDIOMS = {
    "solve": RULES["solve"]._idioms[:2],  # not after another factor
    "trace_product": [Idiom(_TRACES, "np.sum(A * B.T)", _AB, "bn", transposed=True)],
    "diagonal_product": [
        Idiom(_DIAGONALS, 'np.einsum("ij,ji->i", A, B)', _AB, "bn", transposed=True)
    ],
    "matrix_chain": [Idiom(["A @ B @ v"], "A @ (B @ v)", _AB | {"v": VECTOR}, "bn")],
    "outer_product": [Idiom(products("np.outer(u, v)", "w"), "u * (v @ w)", _UVW, "bn")],
    "log1p": [
        Idiom(logs(one_plus("x", ("1",))), "np.log1p(x)"),
        Idiom(logs(one_plus("x", ("1.0",))), "np.log1p(x)", proven_kinds="fc"),
        Idiom(logs(one_plus("x", ("1.0",))), "np.log1p(1.0 * x)"),
    ],
    "hypot": [Idiom(["np.sqrt(a**2 + b**2)", "np.sqrt(a*a + b*b)"], "np.hypot(a, b)", {}, "bnc")],
}


def first_search(name: str) -> Search:
    return searching(forms_of(name, _IDIOMS[name])) if name in _IDIOMS else search_named(name)
