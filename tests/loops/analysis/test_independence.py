"""A user's own loop runs on threads where its iterations cannot see each other."""

import numpy as np
import oracle
import pytest
from emulator import emulated

from jupyter_graphmode.backend.emit import threaded_loops
from jupyter_graphmode.loops.analysis.independence import Independent

SETUP = """
from time import perf_counter
rng = np.random.default_rng(0)
a, b, out = rng.random((3, n, n))
x, y, picks = rng.random(n), np.zeros(n), rng.integers(0, n, n)
F = np.asfortranarray(out)
def dot(u, v):
    s = 0.0
    for k in range(len(u)): s += u[k] * v[k]
    return s
def relax(start, rate):
    u = start.copy()
    for _ in range(9): u[1:-1] += rate * (u[2:] - u[:-2])
    return u
ks = picks.tolist()
def f(a, b, out, x, y, picks):
    n = len(x)
    {}
"""
CALL = "r = f(a, b, out, x, y, picks)"
INDEPENDENT = [
    "for i in range(n): y[i] += dot(a[i], x)",
    "for i, row in enumerate(a): y[i] = dot(row, row); out[i, 3] = y[i] - i",
    "for i in range(1, n): y[i - 1] = dot(a[i], b[i - 1])",
    "for i in range(n):\n     for j in range(i): out[i, j] += dot(a[i], b[:, j])",
    "for i in range(n):\n     for j in range(2): F[j, i] = dot(a[i], b[j])",
    "for i in range(n): y[i] = math.sin(x[i]) * math.exp(y[i]) + math.atan(x[picks[i]])",
    "for i in range(n):\n     v = x[i]\n     while v < 9: v *= 3\n     y[i] += v",
    "for i in range(n): y[i] = relax(a[i], x[i]).max()",
    "for i in range(n): out[i] = relax(a[i], x[i])",
    "for i in range(n):\n     for t in range(9): out[i, 1:] += out[i, :-1] * x[i]",
    "for i in range(n): y[i] = np.cumsum(relax(a[i], 0.1)[b[i] > 0.3]).max()",
    "for i, k in enumerate(ks): y[i] = dot(a[k], x)",
    "z = x[::-1]\n    for i in range(n): y[i] = relax(z if i % 2 else b[i] * 2, 0.1).max()",
    "for i in range(n): m = picks == i; y[i] = x[m].sum() + np.roll(m, 1).var()",
    # With an ordered part.
    "t = 0.0\n    for i in range(n): t += dot(a[i], x); y[i] = t",
    "t = 0.0\n    for i in range(n): y[i] += dot(a[i], x); t += t + dot(b[i], x)\n    return t",
    "t = 0\n    for i in range(n): t += int(dot(a[i], x) * 9)\n    return t",
    "t = k = -1\n    for i in range(n):\n     s = dot(a[i], x)\n     if s > t: t, k = s, i\n"
    "    return t, k",
    "r = []\n    for i in range(n): r.append(relax(a[i], x[i]).min())\n    return r",
    "r = []\n    for i in range(n): s = dot(a[i], x); r.append((i, s)); r.append((0, -s))\n"
    "    return r",
    "r = []\n    for i in range(n): r.append(x); y[i] = relax(a[i], 0.1).max()\n    return r",
    "r = {}\n    for i in range(n): r[i % 5] = dot(a[i], x)\n    return r",
]
FAILING = [
    "for i in range(n): y[i] += dot(a[i], x); y[i] += 1 // (i - 9)",
    "for i in range(n):\n     y[i] += dot(a[i], x)\n     if i == 7: print(y[i:])",
    "for i in range(n + 5): y[i] += dot(a[0], x)",
    "for i in range(n): out[i] += relax(a[i], 1 / (i - 9))",
    "t = 1\n    for i in range(n): y[i] += 1; t *= int(dot(a[i], x) * 99) + 2\n    return t",
    "t = 9\n    for i in range(n): t -= int(dot(a[i], x) > 0); y[i] += 2; y[i] += 1 // t",
]
DEPENDENT = [
    "for i in range(1, n): y[i] = y[i - 1] + dot(a[i], x)",
    "for i in range(n): y[i] = dot(a[i], y)",
    "for i in range(n): y[picks[i]] += dot(a[i], x)",
    "for i in range(-n, n): y[i] += dot(a[i], x)",
    "for i in range(n): out[i, 0] = out[0, i] = dot(a[i], x)",
    "for i in range(n): y[i // 2] += dot(a[i], x)",
    "t = 0.0\n    for i in range(n): t += relax(a[i], t)[0]; y[i] = t",
    "for i in range(n): out[i] = relax(out[i - 1], 0.1)",
    "for i in range(n): x += relax(a[i], 0.1)",
    "for i in range(n): ks.append(int(dot(a[ks[-1]], x)) % n)",
    "for i in range(n):\n     y[i] = dot(a[i], x)\n     if y[i] > 3: break",
    "for i in range(n): y[i] = dot(a[i], x) + rng.random()",
    "for i in range(n): t = perf_counter(); y[i] = dot(b[i], x) + perf_counter() - t",
]


def setup_for(loop, n=14):
    return f"n = {n}" + SETUP.format(loop)


def is_threaded(loop, call=CALL):
    verdicts = oracle.planned(call, setup_for(loop)).loops.values()
    return isinstance(next(iter(verdicts)), Independent)


@pytest.mark.parametrize("loop", INDEPENDENT + FAILING)
def test_emulated(loop, monkeypatch):
    assert is_threaded(loop)
    monkeypatch.setattr(threaded_loops, "_FUEL_BEFORE_THREADS", 0)
    monkeypatch.setattr(threaded_loops, "_FUEL_FOR_EACH_BYTE", 0)
    for failures in ({}, {"fail_at": 40}, {"starve_at": 0}):
        with emulated(**failures):
            oracle.check(CALL, setup_for(loop), exact=False, native=loop in INDEPENDENT)


@pytest.mark.parametrize("loop", DEPENDENT)
def test_other_loops_keep_to_one_thread(loop):
    assert not is_threaded(loop)


def test_so_does_one_whose_arguments_overlap():
    assert not is_threaded(INDEPENDENT[0], "f(a, b, out, x, x[::-1], picks)")


@pytest.mark.parametrize(
    "loop", [*INDEPENDENT[1::7], INDEPENDENT[-3], FAILING[0].replace("- 9", "- 290")]
)
def test_compiled(loop):
    run = oracle.check(CALL, setup_for(loop, n=400), exact=False)
    assert any(one.native and one.native._late_kernels for one in run.report.specialisations)


def test_a_narrow_integer_that_wraps_is_no_counter():
    loop = "c = np.int8(0)\n    for i in range(n): y[i] = dot(a[i], x) + c; c += np.int8(3)"
    with np.errstate(over="ignore"):
        run = oracle.check(CALL, setup_for(loop, n=300))
    assert any(one.native and one.native._late_kernels for one in run.report.specialisations)


SWEEP = """
for i, start in enumerate(x):
    v, z = start, 1j * i
    for step in range({}):
        w = v * 0.5
        v = math.sin(w) + math.exp(-w)
    y[i] = v + {}
"""


@pytest.mark.parametrize(
    ("steps", "more", "is_free"),
    [("n", "0", True), ("n - n", "0", True), ("n", "1 // (i - 9)", True), ("9 - i", "0", False)],
)
def test_variables_at_top_level_end_as_the_last_iteration_left_them(
    steps, more, is_free, monkeypatch
):
    source, setup = SWEEP.format(steps, more), setup_for("pass")
    verdict = next(iter(oracle.planned(source, setup).loops.values()))
    assert isinstance(verdict, Independent) == is_free
    monkeypatch.setattr(threaded_loops, "_FUEL_BEFORE_THREADS", 0)
    monkeypatch.setattr(threaded_loops, "_FUEL_FOR_EACH_BYTE", 0)
    for failures in ({}, {"fail_at": 3}):
        with emulated(**failures):
            oracle.check(source, setup, native=more == "0")
    oracle.check(source, setup_for("pass", n=300), native=more == "0")
