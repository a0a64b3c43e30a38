"""Double buffering, and the sinking of named temporaries to the ways out of their loop."""

import oracle
import pytest
from emulator import emulated

from jupyter_graphmode.loops.transforms.sinking import LATEST
from jupyter_graphmode.ops.primitives.arrays import ASSEMBLE, WRITE_BACK

SETUP = """
rng = np.random.default_rng(0)
u, v, w = (rng.integers(1, 9, (7, 9)) * 1.0 for _ in range(3))
f, cube, pos = np.asfortranarray(w), rng.random((5, 6, 7)), rng.integers(1, 9, (6, 3)) * 1.0
edge, log, n = u[0], np.zeros(3), 3
def blur(a):
    return (a[2:, 1:-1] + a[:-2, 1:-1] + a[1:-1, 2:] + a[1:-1, :-2]) / 4
"""


def run_everywhere(body, setup=""):
    """Checks the loop run to its end, not at all, into an error, and stopped at each poll."""
    source = "for k in range(n):\n " + body.replace("; ", "\n ")
    for more in ("", "n = 0", "n = 5", "t = w[1]; old = v"):
        with emulated():
            oracle.check(source, f"{SETUP}{setup}\n{more}")
    for poll in range(4):
        with emulated(fail_at=poll):
            oracle.check(source, SETUP + setup)
    plan = oracle.planned(source, SETUP + setup)
    return plan, {node.op for node in plan.graph.walk()}


def stored_in_loop(plan):
    return [array for array in plan.stored if plan.timeline.loops_round(array)]


@pytest.mark.parametrize(
    ("body", "arrays"),
    [
        ("u[1:-1, 1:-1] = blur(u)", 1),
        ("f[1:-1, 1:-1] = blur(f); f[0] = f[1]; log[k] = f[2, 2]", 1),
        ("old = u.copy(); u[1:-1, 1:-1] = blur(old); t = u - old; log[k] = t.max()", 1),
        ("t = u * v; u += np.roll(u, 1, 0) - t; v -= np.roll(v, 1, 1) + t", 2),
        ("cube[1:, :, :-2] += cube[:-1, :, 2:]; log[k] = 1", 1),
        ("u[1:] = u[:-1] + 1; log[k] = u[3, 3]; u[:, :-1] = u[:, 1:] * 2", 2),
        ("old = u.copy(); u[0] += 1; u[1:-1, 1:-1] = blur(old)", 2),
    ],
)
def test_a_stencil_is_double_buffered(body, arrays):
    plan, ops = run_everywhere(body)
    assert WRITE_BACK in ops
    assert len(stored_in_loop(plan)) == arrays


@pytest.mark.parametrize(
    "body",
    [
        "u[1:-1, 1:-1] = blur(u) + edge[1:-1]",
        "t = u[2]; u[1:-1, 1:-1] = blur(u); log[k] = t[1]",
        "u[1:-1, 1:-1] = blur(u); u, v = v, u",
    ],
)
def test_an_array_that_is_seen_otherwise_stays_where_it_is(body):
    assert WRITE_BACK not in run_everywhere(body)[1]


@pytest.mark.parametrize(
    ("body", "ranks"),
    [
        ("t = v * k; old = t + w; u += old; log[k] = 1", []),
        ("t = blur(u); v[1:-1, 1:-1] = t; u, v = v, u", []),
        (
            "t = pos[:, None] - pos; old = (t * t).sum(axis=2); pos += old.max(axis=1)[:, None]",
            None,
        ),
    ],
)
def test_a_named_temporary_is_built_on_the_way_out(body, ranks):
    plan, ops = run_everywhere(body)
    assert LATEST in ops
    assert not any(array.name == "t" for array in stored_in_loop(plan))
    assert ranks is None or stored_in_loop(plan) == ranks


@pytest.mark.parametrize("body", ["t = u * 2; u += t", "t = v * k; t[0] = 1; u += t"])
def test_a_temporary_whose_operand_is_gone_is_stored(body):
    assert LATEST not in run_everywhere(body)[1]


@pytest.mark.parametrize("size", [2, 5, 40])
@pytest.mark.parametrize(
    "step",
    [
        "v[1:-1] += 0.2 * (v[2:] - 2 * v[1:-1] + v[:-2])",
        "old = v.copy(); v[1:] = old[1:] - 0.5 * (old[1:] - old[:-1]); v[0] = v[-1]",
        "v[2:-2] = v[4:] - v[:-4]; v[-1] += 1; seen += v.sum()",
    ],
)
def test_a_vector_is_double_buffered_with_its_ends(step, size):
    source, setup = f"for t in range(20): {step}", f"v, seen = np.arange({size}.0) ** 2, 0.0"
    if size == 40:
        assert any(node.op is ASSEMBLE for node in oracle.planned(source, setup).graph.walk())
    for failures in ({}, {"fail_at": 7}, {"starve_at": 4}):
        with emulated(**failures):
            oracle.check(source, setup, exact=False, native=size == 40 and not failures)
