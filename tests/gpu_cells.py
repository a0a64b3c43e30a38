"""Cells that between them need every kind of GPU kernel, and the way to run one on a GPU.

With GRAPHMODE_TEST_GPU=1 that is the machine's own; otherwise it is simulated.
"""

import contextlib
import functools
import math
import os
from typing import NamedTuple

import oracle
import pytest
from gpu_simulator import simulated

from jupyter_graphmode.runtime.cuda import placement
from jupyter_graphmode.runtime.options import Options
from jupyter_graphmode.runtime.reporting import report

ON_HARDWARE = bool(os.environ.get("GRAPHMODE_TEST_GPU"))
only_simulated = pytest.mark.skipif(ON_HARDWARE, reason="it looks inside the simulated driver")

# On a card, these give each loop several steps in each of several blocks.
SETUP = f"""
n, m, k = {(1201, 3803, 7) if ON_HARDWARE else (7, 19, 5)}
rng = np.random.default_rng(0)
a, b = rng.standard_normal((2, n, m))
a, b = a.copy(), b.copy()
v, u = rng.standard_normal(m), rng.standard_normal(n)
cube, short = rng.standard_normal((k, n, m)), rng.standard_normal((n * m, 3))
whole = rng.integers(-100, 100, (n, m))
scales = [0.5, 3.0]
import scipy.sparse as sp
S, T = sp.csr_array(a * (whole > 20)), sp.csr_array(b[:, :n] * (whole[:, :n] < 0))
long, deep = rng.standard_normal((2, 11 * m)), rng.standard_normal((k, 2, 4 * m))
# Among short rows, three are long.
H = sp.random_array((5 * n, 11 * m), density=0.1 / m, format="lil", rng=rng)
H[[0, 1, -2]] = long[[0, 1, 0]] * (abs(long[1]) > 1.2)
H, G, hub_scales = H.tocsr(), H.T.tocsr(), rng.standard_normal(5 * n)
"""


class Cell(NamedTuple):
    source: str
    exact: bool = True


KINDS = {
    "map": Cell("c = a * b + 0.1 * a - b / 3"),
    "halves": Cell("c = a * 1e-310 / 4 + b * 1e-310\nd = a.astype(np.float32) / -0.5 + 1"),
    "broadcast": Cell("c = (cube - a) * v + u[:, None]"),
    "strided": Cell("c = a[::-2, 1::3] + a.T.T[::2, 1::3]\nd = a.T * 2 + b.T"),
    "stencil": Cell(
        "b[1:-1, 1:-1] = 0.25 * (a[2:, 1:-1] + a[:-2, 1:-1] + a[1:-1, 2:] + a[1:-1, :-2])"
    ),
    "stencil in place": Cell("a[1:, 1:] = a[:-1, 1:] + a[1:, :-1]"),
    "stencil in 3-D": Cell("c = cube[1:, 1:, 1:] - cube[:-1, :-1, :-1] * 2"),
    "roll": Cell("c = np.roll(a, 1, 0) + np.roll(a, -2, 1) - 2 * a"),
    "padding": Cell(
        "c = np.pad(a, 1)[2:, 1:-1] + np.pad(b, 1, 'edge')[:-2, 2:]\n"
        "d = np.pad(a, 2, 'reflect') - np.pad(b, 2, 'symmetric') * np.pad(whole, 2, 'wrap')"
    ),
    "narrow integers": Cell(
        "c = (a > 0) * 100 + (b > 0) * 90 - whole.astype(np.int8).astype(int) == 100\n"
        "d = np.sqrt(a * a + b * b) < 1.2"
    ),
    "creation": Cell("c = np.zeros((n, m))\nc[1:] += np.arange(m) * 2.0\nd = np.full(n, 1.5) + u"),
    "select": Cell(
        "c = np.where((a > 0) & ~(b > 1), np.maximum(a, b), np.sqrt(abs(b)))\nd = a < b"
    ),
    "integers": Cell(
        "c = (whole * 2**60 + 5) // 7 % 11\nd = whole.astype(np.int8) * np.int8(-3) >> 1"
    ),
    "float32": Cell("c = a.astype(np.float32) * np.float32(u[0]) + 1"),
    "remainder": Cell(
        "c = (a * 1e9) % b\nd = (a * 50) // b\ne = whole % 2.0 + whole // (whole % 3.0)"
    ),
    "transcendental": Cell("c = np.exp(a) + np.tanh(b) * np.arctan2(a, b) + abs(a) ** b", False),
    "complex": Cell(
        "z = a + b * 1j\nc = z * z / (z.conj() - z[1, 2]) + 0.1j\nd = z.astype(np.complex64) * 2j"
    ),
    "complex functions": Cell("z = np.exp(a + b * 1j)\nc = abs(z) + z.sum().real", False),
    "total": Cell("s = (a * b).sum()\nt = np.mean(a[1:, 1:] ** 2)", False),
    "exact totals": Cell("s, t, w = (whole * 3).sum(), (a + 1).max(), (a[:, 1:] > 9).any()"),
    "map and total": Cell("c = a[:, 1:] - b[:, :-1]\ns = abs(c).max()"),
    "rows": Cell("c = (a * v).sum(axis=1)\nd = (cube + 1).min(axis=2)", False),
    "short rows": Cell(
        "c = (a[:, : k - 1] * 2).max(axis=1)\nd = (short * short).sum(axis=1)", False
    ),
    "softmax": Cell(
        "c = np.exp(a - a.max(axis=1, keepdims=True))\nc = c / c.sum(axis=1, keepdims=True)", False
    ),
    "rows in place": Cell("a[...] = np.exp(a) / np.exp(a).sum(axis=1, keepdims=True)", False),
    "total of rows": Cell("s = (a * 2).max(axis=1).min()"),
    "columns": Cell("c = (a * b).sum(axis=0)\nd = (cube * 2).sum(axis=1)", False),
    "outer axes": Cell("c = (cube * 2).max(axis=(0, 2))\nd = (cube + 1).sum(axis=(0, 1))", False),
    "few columns": Cell("c = (short * 2).max(axis=0)"),
    "few long rows": Cell("c = (long * 2).sum(axis=1)\ns = c @ c\nd = long.argmax(axis=1)", False),
    "few long rows in place": Cell(
        "long[...] = np.exp(long - long.max(axis=1, keepdims=True))\n"
        "long /= long.sum(axis=1, keepdims=True)\nu[:2] += (long * u[:2, None]).min(axis=1)",
        False,
    ),
    "few results of several axes": Cell(
        "c = (deep[:, :, 1:] * 2).max(axis=(0, 2))\nd = (deep[:2, :, 1:] + 1).var(axis=(0, 2))",
        False,
    ),
    "matrix by vector": Cell("c = a @ v + u\nd = u @ a\ns = v @ v", False),
    "gather": Cell(
        "c = v[whole % m] * 2 + a[whole[:, 0] % n - 3]\nd = a[::2][:, whole[0] % 9] + 1"
    ),
    "mask": Cell("a[a < 0] = 0\nb[b > a] *= 2"),
    "selection": Cell("c = (a * 2)[b > 0] + 1\nd = a[u > 0] * 2\ne = v[v > 99] + 1"),
    "scatter by a mask": Cell("a[b > 0] = np.arange((b > 0).sum()) * 2.0\nb[u > 0] = v"),
    "scatter of a number": Cell("v[whole % m] = u[0] * 2"),
    "scatter": Cell("v[whole % m] = a * 2\nshort[whole[0] % 5] += short[:m] * 2"),
    "scatter that adds": Cell(
        "np.add.at(v[::-1], whole % 5, a * 2)\nnp.maximum.at(a, whole[:, 0] % 3, b + 1)"
    ),
    "counts": Cell("c = np.bincount(whole.ravel() % 7) + 1"),
    "scatter into few places": Cell(
        "np.maximum.at(u, whole // 95 + 2, a)\nnp.subtract.at(v, whole % 2, b)\n"
        "np.multiply.at(whole[0], whole % 3, whole | 1)"
    ),
    "weighted counts": Cell("c = np.bincount(whole.ravel() % 3, b.ravel() * 2)", False),
    "one running total": Cell(
        "c = np.cumsum(whole * 2) * 3 + 1\nd = np.cumsum(np.cumprod(u * 2)) + np.cumsum(u)"
    ),
    "lists": Cell(
        "found = []\nfor scale in scales:\n    a *= scale\n    found.append(abs(a - b).max())"
    ),
    "sparse by vector": Cell("c = S @ v + u\ns = u @ (S @ (v * 2))\nd = S.sum(axis=1)", False),
    "sparse transposed": Cell("for step in range(2):\n    v = S.T @ (S @ v) + 1", False),
    "sparse by matrix": Cell("c = S @ b.T[:, :k] + 1\nd = S.T @ a[:, :k] + S.T @ a[:, :1]", False),
    "sparse entries": Cell("c = abs(S * 2) + S * 3\nd = sp.diags_array(u) @ S"),
    "long sparse rows": Cell("c = H @ long[0] + 1\ns = c @ c\nd = H @ long.T", False),
    "long sparse columns": Cell("c = G.T @ long[1] + 1", False),
    "entries of long sparse rows": Cell("c = sp.diags_array(hub_scales) @ H"),
    "masked dense product": Cell("c = (S * (a[:, :k] @ b[:k])).sum(axis=1)", False),
    "masked sparse product": Cell("c = ((T @ S) * S).sum(axis=1)", False),
    "joined": Cell("c = np.concatenate([a, b * 2], axis=1)\nd = (a + 1).reshape(m, n).T * 2"),
    "tiny array": Cell(
        "w = np.array([u[0], 2.0, v[1]])\nc = short * w + w[whole.ravel() % 3, None]"
    ),
    "running totals": Cell("c = np.cumsum(a * 2, axis=1)\nd = np.cumsum(cube, axis=1) + 1"),
    "elements": Cell("a *= 2\na[1, 2] = a[0, 0] + v[3]\nc = a + 1"),
    "time loop": Cell(
        """
        for step in range(3):
            b[1:-1, 1:-1] = 0.5 * (a[2:, 1:-1] + a[1:-1, :-2]) + u[step]
            a, b = b, a
        """
    ),
}


@contextlib.contextmanager
def on_gpu(placing=False, **how):
    """`oracle` runs cells under `--device cuda`; on the GPU however small, unless `placing`."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(oracle, "Options", functools.partial(Options, device="cuda"))
        patch.setattr(report, "_NOTICEABLE_SECONDS", math.inf)
        if not placing:
            patch.setattr(placement, "LEAST_ELEMENTS", -(10**6))
            patch.setattr(placement, "COPYING_COST", 0)
        with contextlib.nullcontext() if ON_HARDWARE else simulated(**how) as driver:
            yield driver


def check_on_gpu(source, setup=SETUP, **how):
    """`oracle.check`, and all that compiled ran on the GPU. Gives the first region's use."""
    uses = list(oracle.check(source, setup, **how).report.devices.values())
    assert all(use.calls and not use.on_cpu for use in uses), uses
    return uses[0]
