"""A time loop goes inside its kernel where the rows never meet, and the bits stay."""

import random

import oracle
import pytest
from emulator import emulated

from jupyter_graphmode.backend.emit import blocked_loops
from jupyter_graphmode.loops import nests, scheduling
from jupyter_graphmode.loops.transforms.step_blocking import Steps

SETUP = """
rng = np.random.default_rng(0)
x, v, r = rng.integers(1, 9, (3, size)) / 8
A, B = rng.integers(1, 9, (2, size, 12)) / 8
P, past, counts = rng.integers(1, 9, (size, 3)) / 8, np.zeros((12, size)), np.zeros(size, int)
F, n, dt = np.asfortranarray(B), 11, 0.25
"""
BLOCKED = [
    "x = r * x * (1 - x); v += x",
    "x, v = x + dt * v, v - dt * x",
    "x += k * dt; past[k] = x",
    "P = P * 0.5 + P[:, ::-1] * 0.25 + x[:, None]",
    "A[:, k + 1] = dt * B[:, k] + A[:, k]",
    "A[:, k] -= A[:, k + 1] * r",
    "A *= 0.5; A += x[:, None] * F",
    "x += (A * B).max(axis=1) * k",
    "x[1:] *= r[:-1]",
    "counts[x < 3] = k; x += r",
]
RESTING = [
    "m = x < 3; x[m] = x[m] + r[m]; counts[m] += 1",
    "x = np.where(x < 2, x + r, x)",
    "m = A < 2; A[m] += B[m]",
]
ONE_AT_A_TIME = {
    "x = np.roll(x, 1) + r": "needs others",
    "x = x[::-1] + r": "",
    "x += v[k % 3]": "a check, a branch",
    "past[k + 1] = past[k] + past[k, ::-1]": "",
    "x += dt; dt *= 0.5": "a variable keeps",
    "x, v = x + v, x": "",
    "A[:, k] += A[k]": "",
    "x = x[1:] * 2": "",
    "past[k, 0] = x.max(); x += r": "",
    "x += r\n if k == 4: break": "",
}


def cells(body):
    loop = "for k in range(n):\n " + body.replace("; ", "\n ")
    names = "x, v, A, P, dt"
    function = f"def f({names}):\n " + loop.replace("\n", "\n ") + f"\n return {names}\n"
    return loop, function, f"{names} = f({names})"


def verdicts(body):
    _, function, call = cells(body)
    plan = oracle.planned(call, f"size = 12{SETUP}{function}")
    return plan, list(plan.blocked.values())


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(blocked_loops, "_WORK_OF_BLOCK", 500)
    for name in ("_ROWS_WITH_LOOPS", "_STRIDED_ROWS", "_MASKED_ELEMENTS", "_ELEMENTS"):
        monkeypatch.setattr(scheduling, name, 3)


def check_everywhere(body, native=True):
    """At top level and in a function: run to its end, not at all, and stopped in each way."""
    loop, function, call = cells(body)
    ways = [("", {}), ("n = 0", {}), ("n = 13", {}), ("", {"fail_at": 2}), ("", {"starve_at": 1})]
    for source in (loop, call):
        for more, failures in ways:
            with emulated(**failures):
                is_whole = native and not more and not failures
                oracle.check(source, f"size = 12{SETUP}{function}{more}", native=is_whole)


@pytest.mark.parametrize("body", BLOCKED + RESTING)
def test_steps_go_in_blocks(body, small_blocks):
    plan, (verdict,) = verdicts(body)
    assert isinstance(verdict, Steps), verdict
    (kernel,) = (one for one in plan.kernels if one.steps)
    assert (nests.Note in map(type, nests.statements_in(kernel.body))) == (body in RESTING)
    check_everywhere(body)


@pytest.mark.parametrize(("body", "reason"), ONE_AT_A_TIME.items())
def test_other_loops_take_one_step_at_a_time(body, reason, small_blocks):
    _, found = verdicts(body)
    assert all(isinstance(one, str) and reason in one for one in found) and (found or not reason)
    check_everywhere(body, native=False)


def test_generated_loops(small_blocks):
    bodies = [*BLOCKED, *RESTING] * 2 + [one for one in ONE_AT_A_TIME if "x[1:] * 2" not in one]
    fired = 0
    for seed in range(40):
        body = "; ".join(random.Random(seed).sample(bodies, 2))
        fired += any(isinstance(one, Steps) for one in verdicts(body)[1])
        loop, function, call = cells(body)
        with emulated():
            oracle.check([loop, call][seed % 2], f"size = 12{SETUP}{function}", native=False)
    assert fired >= 5


@pytest.mark.parametrize("body", [BLOCKED[0], BLOCKED[4], RESTING[0]])
def test_compiled(body):
    _, function, call = cells(body)
    run = oracle.check(call, f"size = 50_001{SETUP}{function}")
    assert any(k.steps for one in run.report.specialisations for k in one.planned.kernels)
