"""Types across branches and loops, inlined calls, and where Python takes over."""

import oracle
import pytest
from emulator import emulated
from stages import Stages

from jupyter_graphmode.infer import inference
from jupyter_graphmode.ir.control import IF, LOOP

SETUP = "a = np.arange(8.0); b = a * 2; M = np.arange(48.0).reshape(6, 8); n = 8; zero = 0\n"


def check(source, setup="", **options):
    with emulated():
        return oracle.check(source, SETUP + setup, **options)


@pytest.mark.parametrize(
    "source",
    [
        "s = 0\nfor i in range(3): s += a[i]",
        "s = 0\nfor i in range(zero): s += a[i]",
        "x = None\nfor i in range(3): x = a * 1 if x is None else x + a",
        "for i in range(3): t = (i, a) if i % 2 else None",
        "for i in range(4): c = a[:, None] * a if i % 2 else a + 1",
        "c = M\nfor i in range(3): c = c.T + 1",
        "c = M[:5, :5]\nfor i in range(4): c = c.T; c += c[0]",
        "for i in range(3):\n if i == 1: late = a * i",
        "for i in range(3):\n if i == 7: never = a * i",
    ],
)
def test_a_variable_may_change_type_or_stay_unbound(source):
    assert Stages(source, SETUP).finishes
    assert not check(source).report.exits


@pytest.mark.parametrize("jump", ["break", "return i"])
def test_a_loop_may_write_after_a_jump_that_is_not_taken(jump):
    setup = f"def f():\n for i in range(9):\n  if a[0] > 3: {jump}\n  a[:] = a + 1"
    run = check("y = f()", setup)
    assert (run.names["a"][0], run.report.exits.total()) == (4, 0)


def test_a_constant_condition_leaves_no_branch():
    stages = Stages("y = f(a)", SETUP + "def f(x, w=None): return x if w is None else x * w")
    assert (stages.finishes, stages.count(IF)) == (True, 0)


def test_nested_loops_are_typed_once_each(monkeypatch):
    loops = "".join(f"{' ' * depth}for i{depth} in range(1):\n" for depth in range(1, 13))
    monkeypatch.setattr(inference, "MAX_NODES", 500)
    stages = Stages("y = f(0.0)", f"def f(s):\n{loops}{' ' * 13}s += 1\n return s")
    assert (stages.finishes, stages.count(LOOP)) == (True, 12)


WRITES = "def f(x):\n x[0] += 1\n return 2\n"


@pytest.mark.parametrize(
    ("source", "setup"),
    [
        ("r = f(a, 1, k=i)", "def f(x, /, *rest, k=2, j=3): return x * k + rest[0] + j"),
        ("r = f(a - i)", "def f(x):\n for v in x[:5]:\n  if v > 2: return v"),
        ("k = i + 5; a[i] = f()", "k = 1\ndef f(): return k"),
        ("a[i] = f(); k = i + 5", "k = 1\ndef f(): return k"),
        ("a[i] = f()", "def make(i):\n def f(): return i\n return f\nf = make(7)"),
        ("a[0] += f(a)", WRITES),
        ("c = a * 2 + f(a) + a; d = a.sum() + f(a)", WRITES),
    ],
)
def test_calls_are_inlined(source, setup):
    report = check(f"for i in range(3): {source}", setup).report
    assert (report.kernel_calls, report.exits.total()) == (1, 0)


@pytest.mark.parametrize(
    ("source", "setup", "error"),
    [
        ("a[i] = 5; y = a[4 * i]", "", IndexError),
        ("a[0] = j = 5 + i; a[j + 1] = 3", "", IndexError),
        ("a[i], b[4 * i] = 1, 2", "", IndexError),
        ("t = a * 2; a[0] += 1; u = t + a; b[4 * i] = 1", "", IndexError),
        ("a += 1; t = a * 2; u = t + a[i // 2 :]", "", ValueError),
        ("a += 1; y = 2**61 * (2 + i); b += y % 7", "", None),
        ("a[f(a) + 2 * i * i] = a[0] + f(a)", WRITES, IndexError),
        ("c = f(a) + 1 // (2 - i)", WRITES, ZeroDivisionError),
        ("c = g(a, i)", WRITES + "def g(x, i): return f(x) // (2 - i)", ZeroDivisionError),
        ("t = a[0] + f(a * 2)", "def f(x):\n for j in range(9): x[j] += 1", IndexError),
        ("c = f(a, i)", "def f(x, i):\n for j in range(7 + i): x[j] += 1", IndexError),
        (
            "y = a[0] + f(a, i)",
            "def f(x, i):\n for j in range(7 + i): x[j] += 1\n return 1",
            IndexError,
        ),
        ("a[0] = a[int(a[0]) + 4 * i] = 2", "", IndexError),
    ],
)
def test_a_failure_leaves_what_python_would(source, setup, error):
    run = check(f"for i in range(3): {source}", setup, native=False)
    assert run.report.exits
    assert (run.error and run.error[0]) is error


def test_a_branch_that_does_not_compile_is_a_side_exit():
    run = check("for i in range(4):\n a += 1\n if i == 2: print(a)", native=False)
    assert run.report.exits.total() == 1


@pytest.mark.parametrize(
    ("source", "setup", "reason"),
    [
        ("y = f(3)", "def f(k): return f(k - 1)", "recursion has no end"),
        ("y = f(1, 2)", "def f(k): return k", "does not fit"),
        ("y = f()", "def f(k): return k", "lacks an argument"),
    ],
)
def test_refusals(source, setup, reason):
    assert reason in str(Stages(source, SETUP + setup).declined)


def test_a_closure_sees_what_the_loop_assigns():
    setup = """
def main():
    k = 1
    def f(): return k
    for i in range(3):
        k += 1
        a[i] = f()
"""
    assert list(check("main()", setup, native=False).names["a"][:3]) == [2, 3, 4]


def test_code_that_nests_deeper_than_python_allows_is_declined():
    arms = "".join(f" elif i == {k}: a[0] = {k}\n" for k in range(100))
    run = check(f"for i in range(3):\n if i < 0: pass\n{arms}", native=False)
    assert any("nest too deeply" in reason for reason in run.report.refusals.values())
