"""`--fastmath`: lets LLVM regroup and fuse float arithmetic, and inlines `math`'s functions.

NaN and infinity keep their meaning, so guards hold as before. Only the cell's own operations are
marked: the inline transcendentals depend on strict arithmetic.
"""

import math

import numpy as np

from ..ir.nodes import FuncGraph, Op
from ..ops.primitives import elementwise as e

_RELAXED: dict[Op, Op] = {
    e.UFUNCS[ufunc]: e.elementwise(
        ufunc, f"fast_{ufunc.__name__}", cost=e.UFUNCS[ufunc].cost, f=f"fast({code!r}, {operands})"
    )
    for ufunc, code, operands in (
        (np.add, "fadd", "{0}, {1}"),
        (np.subtract, "fsub", "{0}, {1}"),
        (np.multiply, "fmul", "{0}, {1}"),
        (np.square, "fmul", "{0}, {0}"),
        (np.divide, "fdiv", "{0}, {1}"),
    )
}
_RELAXED |= {
    e.libm(getattr(math, name), 1): e.UFUNCS[getattr(np, name)]
    for name in ("exp", "expm1", "log", "log1p", "log2", "log10", "sin", "cos", "tan", "tanh")
}


def relax_arithmetic(graph: FuncGraph) -> FuncGraph:
    for node in graph.walk():
        if node.op in _RELAXED and node.dtype.kind == "f":
            node.op = _RELAXED[node.op]
    return graph
