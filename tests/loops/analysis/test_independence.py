"""A user's own loop runs on threads where its iterations cannot see each other."""

import oracle
import pytest
from emulator import emulated

from jupyter_graphmode.backend.emit import threaded_loops
from jupyter_graphmode.loops.analysis.independence import Independent

SETUP = """
rng = np.random.default_rng(0)
a, b, out = rng.random((3, n, n))
x, y, picks = rng.random(n), np.zeros(n), rng.integers(0, n, n)
F = np.asfortranarray(out)
def dot(u, v):
    s = 0.0
    for k in range(len(u)): s += u[k] * v[k]
    return s
def f(a, b, out, x, y, picks):
    n = len(x)
    {}
"""
CALL = "f(a, b, out, x, y, picks)"
INDEPENDENT = [
    "for i in range(n): y[i] += dot(a[i], x)",
    "for i, row in enumerate(a): y[i] = dot(row, row); out[i, 3] = y[i] - i",
    "for i in range(1, n): y[i - 1] = dot(a[i], b[i - 1])",
    "for i in range(n):\n     for j in range(i): out[i, j] += dot(a[i], b[:, j])",
    "for i in range(n):\n     for j in range(2): F[j, i] = dot(a[i], b[j])",
    "for i in range(n): y[i] = math.sin(x[i]) * math.exp(y[i]) + math.atan(x[picks[i]])",
    "for i in range(n):\n     v = x[i]\n     while v < 9: v *= 3\n     y[i] += v",
]
FAILING = [
    "for i in range(n): y[i] += dot(a[i], x); y[i] += 1 // (i - 9)",
    "for i in range(n):\n     y[i] += dot(a[i], x)\n     if i == 7: print(y[i:])",
    "for i in range(n + 5): y[i] += dot(a[0], x)",
]
DEPENDENT = [
    "for i in range(1, n): y[i] = y[i - 1] + dot(a[i], x)",
    "for i in range(n): y[i] = dot(a[i], y)",
    "for i in range(n): y[picks[i]] += dot(a[i], x)",
    "for i in range(-n, n): y[i] += dot(a[i], x)",
    "for i in range(n): out[i, 0] = out[0, i] = dot(a[i], x)",
    "for i in range(n): y[i // 2] += dot(a[i], x)",
    "t = 0.0\n    for i in range(n): t += dot(a[i], x); y[i] = t",
    "for i in range(n):\n     y[i] = dot(a[i], x)\n     if y[i] > 3: break",
    "for i in range(n): y[i] = dot(a[i], x) + rng.random()",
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
            oracle.check(CALL, setup_for(loop), native=loop in INDEPENDENT)


@pytest.mark.parametrize("loop", DEPENDENT)
def test_other_loops_keep_to_one_thread(loop):
    assert not is_threaded(loop)


def test_so_does_one_whose_arguments_overlap():
    assert not is_threaded(INDEPENDENT[0], "f(a, b, out, x, x[::-1], picks)")


@pytest.mark.parametrize("loop", [INDEPENDENT[1], FAILING[0].replace("- 9", "- 290")])
def test_compiled(loop):
    run = oracle.check(CALL, setup_for(loop, n=400))
    assert any(
        one.native and one.native.program.threaded_loops for one in run.report.specialisations
    )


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
