"""The one-pass lowering gives generated text the meaning that `numba.cfunc` gives it."""

import ctypes
import itertools
import math

import numba_oracle
import numpy as np
import oracle
import pytest

from jupyter_graphmode.backend.emit.writer import HEADER
from jupyter_graphmode.backend.jit import linker
from jupyter_graphmode.backend.jit.compilers import CompilerError

WHOLE = [0, 1, -1, 2, -7, 7, 63, 100, -128, 255, 2**31 - 1, -(2**31), 2**62, -(2**63) + 1]
REAL = [0.0, -0.0, 1.0, -1.0, 0.1, -7.5, 3.0, 1e30, 5e-40, math.inf, -math.inf, math.nan]
COMPARISONS = ["x < y", "x <= y", "x == y", "x != y", "x > 0", "not x", "x > 0 and y > 0"]
DIVISIONS = ["x // y", "x % y", "x / y"]
ON_INTEGERS = ["x & y", "x | y", "x ^ y", "~x", "-x", "x >> (y & 31)", "min(x, y)", "max(x, y, y)"]
ON_FLOATS = ["x + y", "x - y", "x * y", "-x", "abs(x)", "x * 0.1", "float32(x)", "x if y else y"]
ON_COMPLEX = ["(z - w).imag", "(-z).real", "z == w", "z != 0"]
# From Python 3.14, Numba repairs a product that is all NaN. NumPy does not.
ON_COMPLEX += [f"(z * w).{part} if abs(x) + abs(y) < 1e9 else x" for part in ("real", "imag")]


@pytest.mark.parametrize(
    ("dtype", "expressions"),
    [
        *((dtype, ON_INTEGERS) for dtype in ("int8", "uint32", "int64", "uint64")),
        *((dtype, ON_FLOATS + ON_COMPLEX) for dtype in ("float32", "float64")),
    ],
)
def test_operators(dtype, expressions):
    expressions = [*expressions, *COMPARISONS, *DIVISIONS]
    stores = (f"put(out, {len(expressions)} * i + {k}, ({e},))" for k, e in enumerate(expressions))
    lines = [
        "x, y = xs[i], ys[i]",
        *["z, w = complex(x, y), complex(y, x)"] * ("f" in dtype),
        *stores,
    ]
    source = (
        f"{HEADER}@native(pointer_to(int64), pointer_to({dtype}), pointer_to({dtype}), int64)\n"
        "def run(out, xs, ys, count):\n    for i in range(count):\n        "
    ) + "\n        ".join(lines)
    pairs = list(itertools.product(REAL if "f" in dtype else WHOLE, repeat=2))
    xs, ys = np.array(pairs).T.astype(dtype, order="C")

    def results(code):
        out = np.zeros((len(xs), len(expressions)), np.int64)
        run = ctypes.CFUNCTYPE(None, *[ctypes.c_int64] * 4)(code.address)
        run(out.ctypes.data, xs.ctypes.data, ys.ctypes.data, len(xs))
        return np.where(np.isnan(out.view(float)) & ("f" in dtype), -1, out)

    got, want = results(linker.compiled(source)), results(numba_oracle.compiled(source))
    assert [(expressions[k], xs[i], ys[i]) for i, k in np.argwhere(got != want)] == []


@pytest.mark.parametrize(
    "cell",
    [
        "for _ in range(3): u[1:-1] += 0.1 * (np.roll(u, 1)[2:] - u[1:-1] ** 2) / 300",
        "v = np.sin(u) ** 3 + np.exp(1j * u).imag * u.sum()",
        "d = {}\nfor i in range(300): d[i % 7, 'ab'[: i % 2]] = d.get((i % 7, ''), 0) + i",
        "t = 0\nfor i in range(99): t += random.gauss(0, 1) + rng.normal() + math.comb(i, 3)",
        "def f(n): return n if n < 2 else f(n - 1) + f(n - 2)\nv = f(12)",
    ],
)
def test_regions(cell):
    setup = "import random; random.seed(0); rng = np.random.default_rng(0); u = rng.random(300)"
    got = oracle.check(cell, setup, exact=False)
    with numba_oracle.through_numba():
        want = oracle.check(cell, setup, exact=False)
    for name in want.names.keys() & set("uvdt"):
        oracle.assert_same(want.names[name], got.names[name], exact="sum" not in cell, where=name)


def test_a_variable_cannot_silently_narrow():
    source = f"{HEADER}@native(int64)\ndef run(n):\n    x = 0\n    if n:\n        x = 0.5\n"
    with pytest.raises(CompilerError, match="`x` is int64, and is given float64"):
        linker.compiled(source)
