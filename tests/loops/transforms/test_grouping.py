"""A loop over labels takes its totals from one pass over the data."""

import random

import oracle
import pytest
from emulator import emulated

from jupyter_graphmode.ir.control import LOOP
from jupyter_graphmode.loops.transforms.grouping import GROUPED
from jupyter_graphmode.loops.transforms.verdicts import DONE, verdict

SETUP = """
rng = np.random.default_rng(0)
y, y2 = rng.permutation(np.arange(n) % 9 - 1), rng.integers(0, 8, (5, n))
x, w, X, image = rng.random(n), rng.random(n), rng.random((n, 6)), rng.random((5, n))
x4, y1, F, V = x.astype('f4'), y.astype('i1'), np.asfortranarray(X), X[:, :2].copy()
out, rows, groups, nothing = np.zeros(12), np.zeros((12, 6)), 7, 0
def f(y, y1, y2, x, x4, w, X, F, V, image, out, rows, groups):
    for k in {}:
        {}
"""
CALL = "f(y, y1, y2, x, x4, w, X, F, V, image, out, rows, groups)"
TOTALS = [
    "x[y == k].mean()",
    "x[y == k].std()",
    "np.sum(y == k)",
    "np.count_nonzero(k == y)",
    "(w[y == k] * x[y == k]).sum()",
    "x[y == k].max() - np.min(w[y == k])",
    "x[(y == k) & (w > 0.2)].sum()",
    "np.where(y == k, x * k, 0).sum()",
    "X[y == k].sum()",
    "X[:, 2][y == k].sum()",
    "np.floor(x4[y == k].sum() * 9)",
    "x[y1 == k].sum()",
    "x[y == k + 1].sum()",
    "image[y2 == k].mean()",
    "np.any(y == k)",
]
BODIES = [
    *(f"out[k] = {total}" for total in TOTALS),
    "rows[k] = X[y == k].mean(axis=0)",
    "rows[k] = F[y == k].max(axis=0)",
    "rows[k, :2] = V[y == k].sum(0)",
    "m = y == k\n        if m.any(): rows[k] = X[m].mean(axis=0)",
    "own = X[y == k]\n        if len(own) > 0: rows[k] = own.mean(axis=0)",
]


def setup_for(body, labels="range(groups)", n=40):
    return f"n = {n}" + SETUP.format(labels, body)


def verdict_on(*parts):
    graph = oracle.planned(CALL, setup_for(*parts)).graph
    return verdict(next(node for node in graph.walk() if node.op is LOOP), GROUPED)


@pytest.mark.parametrize("body", BODIES)
def test_emulated(body):
    assert verdict_on(body) == DONE
    with emulated():
        oracle.check(CALL, setup_for(body), exact=False)


@pytest.mark.parametrize("body", [BODIES[1], BODIES[-1]])
def test_compiled(body):
    oracle.check(CALL, setup_for(body, n=30_000), exact=False)


@pytest.mark.parametrize(
    ("body", "labels", "reason"),
    [
        ("out[k] = x[y == k].sum(); y[k] = 6", "range(7)", "the labels change"),
        ("out[k] = x[y == k].sum(); x[k] = 0", "range(7)", "something else that changes"),
        ("out[k] = (x[y == k] - out[k - 1]).sum()", "range(7)", "something else that changes"),
        ("out[k] = x[y == 2 * k].sum()", "range(7)", "does not count up"),
        ("m = y == k; m[k] = True; out[k] = x[m].sum()", "range(7)", "writes to the mask"),
        ("v = x * k; v[2] = 7; out[k] = v[y == k].sum()", "range(7)", "something else"),
        ("out[k] = x[:-1][(y == k)[1:]].var()", "range(7)", "a part of the mask"),
        ("out[k] = (x[(y == k)[::-1]] * k).sum()", "range(7)", "a part of the mask"),
        ("out[k] = (y2 == k)[k].sum()", "range(5)", "a part of the mask"),
        ("if k > 2: out[k] = np.log(x[y == k]).sum()", "range(7)", "may warn"),
    ],
)
def test_what_prevents_it(body, labels, reason):
    assert reason in verdict_on(body, labels)
    with emulated():
        oracle.check(CALL, setup_for(body, labels), exact=False)


@pytest.mark.parametrize("labels", ["range(nothing)", "range(-3, 11)", "range(2, groups)"])
@pytest.mark.parametrize("data", ["x", "x[1:]", "np.where(y == 3, np.nan, x)"])
def test_empty_groups_and_misfits_are_left_to_numpy(labels, data):
    setup = setup_for("out[k] = x[y == k].mean() + x[y == k].max()", labels) + f"x = {data}"
    with emulated():
        oracle.check(CALL, setup, exact=False, native=False)


@pytest.mark.parametrize("branch", ["if j < X.shape[1]:", "if j >= X.shape[1]: pass\n   else:"])
def test_no_table_is_made_for_a_branch_that_cannot_be_taken(branch):
    source = "for j in range(9):\n  for k in range(groups):\n   {} out[k] += X[y == k, j].sum()"
    with emulated():
        oracle.check(source.format(branch), setup_for("pass"), exact=False)


def test_generated_loops_agree():
    rng = random.Random(0)
    for _ in range(12):
        first, second = rng.sample(TOTALS[:10], 2)
        body = f"out[k] += {first} {rng.choice('+-*')} {second}"
        setup = setup_for(body, f"range({rng.randrange(2)}, groups)", rng.randrange(60, 90))
        with emulated(**rng.choice([{}, {"fail_at": rng.randrange(5)}, {"starve_at": 1}])):
            oracle.check(CALL, setup, exact=False, native=False)


def test_labels_that_the_loop_never_takes_cause_no_warning():
    total = "np.where(y == k, x / k - x[y == k].mean(), 0).sum() + np.sum((y == k) & (x / k > 0.1))"
    parts = f"out[k] = {total}", "range(1, groups)"
    assert verdict_on(*parts) == DONE
    assert not oracle.check(CALL, setup_for(*parts), exact=False).warnings
