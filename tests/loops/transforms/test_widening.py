"""Iterations that cannot see each other run in blocks, as array statements with one more axis."""

import random

import oracle
import pytest
from emulator import emulated

from jupyter_graphmode.ir.control import LOOP
from jupyter_graphmode.loops.transforms import verdicts, widening

SETUP = """
rng = np.random.default_rng(0)
A, B, C = rng.integers(1, 9, (3, size, size)) * 1.0
x, y, z = rng.integers(1, 9, (3, size)) * 1.0
F, P, n, counts = np.asfortranarray(C), A[:, :3].copy(), size - 1, np.zeros(size, int)
T, same = rng.integers(1, 9, (size, 5, size)) * 1.0, A
"""
APART = [
    "y[j] = np.dot(A[j], x)",
    "B[0, j] += np.dot(A[1:, 0], B[1:, j])",
    "y[j + 1] = (A[:, j] * B[j]).max() + z[j] * x[3]",
    "C[j] = A[j] * j - x",
    "F[:, j] = A[j] / A[j].max()",
    "d = ((P - P[j]) ** 2).sum(axis=1); C[j] = d; z[j] = d.min()",
    "counts[j] = (A[j] > x[j]).sum(); A[j] += 1",
    "A[j, 1:] = A[j, :-1]",
    "T[j] = T[j] - T[j].sum(axis=0, keepdims=True) + x[j]",
    "C[j] = (T[:, :, j] * x[:, None]).sum(axis=1)",
    "C[j] = z[j]",
    "t = y[j]; y[j] = A[j].sum(); z[j] = t",
    "t = A[j] * 2; A[j] = x; C[j] = t",
    "C[:, j] = x; y[j] = x.sum()",
    "t = (A[j] - B[:, j])[::2]; y[j] = t.sum()",
]
TOGETHER = {
    "A[j + 1] = A[j] + 1": "another writes",
    "y[j] = np.dot(A[j], y)": "another writes",
    "A[j] = same[:, j] + 1": "another writes",
    "A[j] += A[0]": "another writes",
    "y[0] = A[j].sum()": "another writes",
    "A[j] = A[j] + A[:, j]": "another writes",
    "x = x + A[j]; C[j] = x": "the one before",
    "y[j] = A[j, :j].sum()": "",
    "y[j] = A[j, j] + B[j].sum()": "one axis",
    "y[counts[j]] = A[j].sum()": "check",
    "C[j] = np.roll(A[j], 1)": "another kind",
}


def cells(body):
    loop = "for j in range(n):\n " + body.replace("; ", "\n ")
    return loop, "def f(x):\n " + loop.replace("\n", "\n ") + "\n return x\n"


def verdict(body):
    graph = oracle.planned("x = f(x)", f"size = 12{SETUP}{cells(body)[1]}").graph
    return verdicts.verdict(
        next(node for node in graph.walk() if node.op is LOOP), widening.WIDENED
    )


@pytest.fixture
def small_blocks(monkeypatch):
    for name, value in {"_MOST_ITERATIONS": 4, "_LEAST_LEFT": 2, "_LANES": 1}.items():
        monkeypatch.setattr(widening, name, value)


@pytest.mark.parametrize("body", APART)
def test_blocks_give_the_same(body, small_blocks):
    assert verdict(body) == verdicts.DONE
    loop, function = cells(body)
    ways = [("", {}), ("n = 0", {}), ("n = 15", {}), ("", {"fail_at": 1}), ("", {"starve_at": 1})]
    for source in (loop, "x = f(x)"):
        for more, failures in ways:
            with emulated(**failures):
                oracle.check(
                    source, f"size = 12{SETUP}{function}{more}", native=not (more or failures)
                )


@pytest.mark.parametrize(("body", "reason"), TOGETHER.items())
def test_other_loops_are_left(body, reason):
    assert reason in verdict(body) != verdicts.DONE


def test_generated_loops(small_blocks):
    fired = 0
    for seed in range(40):
        body = "; ".join(random.Random(seed).sample(APART * 3 + list(TOGETHER), 2))
        fired += verdict(body) == verdicts.DONE
        loop, function = cells(body)
        with emulated():
            source = [loop, "x = f(x)"][seed % 2]
            assert oracle.check(
                source, f"size = 12{SETUP}{function}", exact=False
            ).report.kernel_calls
    assert fired >= 10


@pytest.mark.parametrize("body", [APART[1], APART[5]])
def test_compiled(body):
    oracle.check(cells(body)[0], f"size = 700{SETUP}")
