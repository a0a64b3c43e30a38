"""The passes that make scalar loops lean. `Stages` compares each graph's results with Python's."""

import oracle
import pytest
from emulator import emulated
from stages import Stages

from jupyter_graphmode.ir.control import GUARD, IF, LOOP
from jupyter_graphmode.ops.containers import heap
from jupyter_graphmode.ops.primitives import elementwise as e
from jupyter_graphmode.passes.counted_loops import exact_trips
from jupyter_graphmode.passes.pipeline import SIMPLIFYING, run_passes

SETUP = "a, b = np.arange(40.0).reshape(2, 20).copy(); n = 20; k = 1; m = -3; xs = [1] * 20\n"


def simplified(source):
    return Stages(source, SETUP).apply(*SIMPLIFYING)


def loop_body(source):
    specialisation, _ = oracle.typed(source, SETUP)
    graph = run_passes(specialisation.graph, SIMPLIFYING)
    return next(node for node in graph.walk() if node.op is LOOP).graphs[0]


@pytest.mark.parametrize(
    "source",
    [
        "for i in range(1, n - 1): a[i] = b[i - 1] + b[i + 1]",
        "for i in range(k, n): a[i] = b[i - 1]",
        "for i in range(n - 1, 0, -1): a[i] = b[i - 1]",
        "for i in range(n // 2): a[2 * i + 1] = b[i]",
        "for i, x in enumerate(b): a[i] = x",
    ],
)
def test_a_counted_loop_keeps_no_guard_and_no_wrap_around(source):
    stages = simplified(source)
    assert stages.finishes
    assert stages.count(GUARD, loops=1) == stages.count(e.SELECT, loops=1) == 0


@pytest.mark.parametrize(
    "source",
    [
        "for i in range(n): a[i] = b[i - 1]",
        "for i in range(m, n): a[i] += i",
        "for i in range(n + 5):\n if i == n: break\n a[i] = 1",
        "for i in range(n + 5):\n if i < n: a[i] = 1",
        "for i in range(m, m): a[i + 99] = 1",
        "j = 3\nfor i in range(9):\n a[j] += 1\n j -= 1",
        "r = 0\nfor i in range(m, 9): r += i // 4 * 10 + i % 4",
    ],
)
def test_negative_and_unreached_indices_stay_right(source):
    assert simplified(source).finishes


@pytest.mark.parametrize(
    "source",
    [
        "for i in range(n + 1): a[i] = 1",
        "for i in range(n): a[2 * i] = 1",
        "for i in range(5): a[i * 2**62] = 1",
        "for i in range(n): xs[i + 1] = i",
        "r = 2**63 - 9\nfor i in range(n): r += 1",
    ],
)
def test_a_loop_that_fails_halfway_leaves_what_python_would(source):
    with emulated():
        assert oracle.check(source, SETUP, native=False).report.exits


def test_code_for_a_start_above_zero_is_not_run_from_below():
    source = "def f(lo):\n for i in range(lo, 9): a[i] += b[i - 1]\nprint(f(2), f(0), f(-4))"
    with emulated():
        assert oracle.check(source, SETUP, native=False).report.kernel_calls == 3


def test_a_small_branch_becomes_a_choice_whose_guards_hold_only_on_their_arm():
    stages = simplified("r = n * 2**58\nfor i in range(9):\n r = r // 2 if r % 2 == 0 else 3 * r")
    assert stages.finishes
    assert stages.count(IF) == 0


@pytest.mark.parametrize(
    ("source", "is_fixed"),
    [("for i in range(n): xs[i] += 1", True), ("for i in range(n): xs.append(xs[i])", False)],
)
def test_a_length_is_read_before_a_loop_that_keeps_it(source, is_fixed):
    assert any(node.op is heap.HEADER for node in loop_body(source).walk()) != is_fixed


@pytest.mark.parametrize(
    "source",
    [
        "for i in range(n): a[1:] = b[:-1]",
        "for i in range(n): xs.insert(0, i)",
        "for x in xs:\n if len(xs) < 30: xs.append(x)",
    ],
)
def test_loops_with_slow_steps_or_a_moving_end_poll_each_time(source):
    assert exact_trips(loop_body(source)) is None


def test_a_triangular_nest_whose_first_inner_loop_is_empty_keeps_no_wrap_around():
    stages = simplified(
        "for i in range(9):\n for j in range(i + 1, 9):\n  for q in range(i + 1, j): a[q] += 1"
    )
    assert stages.finishes and not stages.count(GUARD, loops=3)


def test_slices_of_a_longer_array_get_the_extent_that_they_have():
    source = "m = len(a); p = np.pad(a, 1); r = p[0:m] + p[1 : 1 + m] + p[2 : 2 + m] + a"
    stages = simplified(source)
    assert stages.finishes and not stages.count(e.MINIMUM) and not stages.count(e.EQUAL)


def test_a_remainder_of_a_sum_is_pythons_near_and_far():
    source = """
    r = []
    for i in range(-30, 30):
        for n in ns:
            r.append(((i + 1) % n, (i - big) % n, np.int64(i + big) % n))
    """
    oracle.check(source, "ns = [1, 7, -7, 2**62 + 5, -(2**62)]; big = 2**62")


def test_a_function_of_few_integers_is_remembered():
    source = """
    for i in range(1, 3000):
        beta = betas[i % 2]
        for j in range(9):
            hits[j] += rng.random() < math.exp(-beta * (s[i - 1] + s[i] * j))
    """
    setup = "rng = np.random.default_rng(0); s = rng.integers(-70, 70, 3000); hits = np.zeros(9)"
    setup += "; betas = np.array([0.01, 0.02])"
    assert len(oracle.planned(source, setup).repeated) == 1
    oracle.check(source, setup)


def test_but_not_in_a_recursion_whose_stack_the_tables_would_fill():
    setup = """
    rng, s = np.random.default_rng(0), np.ones(50, int)
    def grow(i):
        s[i] = -1
        for j in range(i, min(i + 2, len(s))):
            if s[j] == 1 and rng.random() > math.exp(-30.0 * s[j]): grow(j)
    """
    assert not oracle.planned("grow(0)", setup).repeated


def test_a_small_number_that_becomes_an_extent_is_compiled_in_until_it_varies():
    setup = (
        "def f(x, k):\n    r = np.zeros((len(x), k))\n    r += x[:, None]\n    return r.sum(1)\n"
    )
    setup += "x = np.arange(50.0); K = 3"
    specialisation, _ = oracle.typed("y = f(x, K)", setup)
    assert any(node.shape[1:] and node.shape[1].attr == 3 for node in specialisation.graph.walk())
    source = "for k in [2, 3, 4, 2]:\n    input = [].sort\n    y = y + f(x, k)"
    run = oracle.check(source, setup + "; y = x", native=False, exact=False)
    assert 1 <= sum(bool(one.native) for one in run.report.specialisations) <= 2
