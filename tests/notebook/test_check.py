"""`--check` and `jit(check=True)`."""

import numpy as np
import pytest

from jupyter_graphmode import jit, last_run
from jupyter_graphmode.runtime.checking.differences import difference
from jupyter_graphmode.runtime.checking.snapshots import Places
from jupyter_graphmode.runtime.native.code import NativeCode

CHECK = "%%graphmode --check --compile always\n"
SHIFT = "for i in range(1, 9):\n    a[i] += b[i - 1]"


def verdicts():
    return [check.verdict for check in last_run().checks.values()]


def test_aliased_inputs_are_changed_once(shell, output):
    shell.run_cell("a = xp.ones(9); b = a[:]")
    shell.run_cell(CHECK + SHIFT).raise_error()
    assert shell.user_ns["b"].tolist() == list(range(1, 10))
    assert last_run().kernel_calls == 1
    assert "check   lines 2-3: identical; " in output()


def test_deque_is_changed_once(shell):
    shell.run_cell("import collections; q = collections.deque(range(9))")
    shell.run_cell(CHECK + "for i in range(3):\n    q.append(q.popleft() * 2)").raise_error()
    assert list(shell.user_ns["q"]) == [3, 4, 5, 6, 7, 8, 0, 2, 4]
    assert verdicts()[0].startswith("identical")


def test_sets_and_caches_are_put_back_exactly(shell):
    shell.run_cell("import functools; f = functools.cache(lambda n: n)")
    shell.run_cell("s = set(range(0, 99, 8)); s.pop(); r = []; want = list(s)[:3]")
    shell.run_cell(CHECK + "for i in range(3):\n    r.append(s.pop()); f(i % 2)").raise_error()
    assert shell.user_ns["r"] == shell.user_ns["want"]
    assert shell.user_ns["f"].cache_info()[:2] == (1, 2)
    assert verdicts()[0].startswith("identical")


def test_wrong_answer_is_reported(shell, monkeypatch):
    def miscompiled(*args, call=NativeCode.call, **keywords):
        outcome = call(*args, **keywords)
        shell.user_ns["a"][3] = 0
        return outcome

    monkeypatch.setattr(NativeCode, "call", miscompiled)
    shell.run_cell("a = xp.ones(9); b = a[:]")
    shell.run_cell(CHECK + SHIFT).raise_error()
    assert verdicts()[0].startswith("DIFFERS: `")
    assert "is off by 4.4e-01" in verdicts()[0]


def test_function_is_checked_once_in_each_run(shell):
    shell.run_cell("def f(x):\n    y = x * 2 + 1\n    return y.sum()\nx = xp.arange(9.0)")
    for _ in range(2):
        shell.run_cell(CHECK + "print(f(x), f(x))\ns = f(x)\nprint(s)").raise_error()
        assert verdicts()
        assert all(verdict.startswith("identical") for verdict in verdicts())


def test_region_with_other_effects_is_skipped(shell, output):
    shell.run_cell(CHECK + "for i in range(9):\n    if i == 4:\n        print('half', 'way')")
    assert output().count("half way") == 1
    assert verdicts()[0].startswith("skipped")


def test_under_jit_the_verdict_is_printed_once(capsys):
    @jit(check=True, compile="always")
    def total(x):
        y = x * 2 + 1
        return y.sum()

    assert [total(np.arange(9.0)) for _ in range(2)] == [81, 81]
    (line,) = capsys.readouterr().err.splitlines()
    assert "total`, line" in line
    assert "identical" in line


@pytest.mark.parametrize(
    ("got", "want", "expected"),
    [
        ([np.nan, 1, "a"], [float("nan"), 1, "a"], None),
        (np.array([0.1 + 0.2, 0]), np.array([0.3, 0]), (False, "is off by 2.2e-16")),
        ({1: [2.0]}, {1: [1.0]}, (True, "is off by 5.0e-01")),
        (np.array([1, 2]), np.array([1, 3]), (True, "has 2, not 3 (unequal: 1 of 2")),
        (np.inf, 1.0, (True, "has inf, not 1.0")),
        (1.0, np.float64(1), (True, "has type float, not float64")),
        (np.ones(2, "f"), np.ones(2), (True, "is float32[2], not float64[2]")),
        ([1], [], (True, "has 1 items, not 0")),
    ],
)
def test_differences(got, want, expected):
    found = difference(got, want, ())
    assert (found and (found.is_serious, found.text[: len(expected[1])])) == expected


def test_contents_go_back_into_the_same_objects():
    class Particle:
        __slots__ = ("at",)

    particle, rng, counts = Particle(), np.random.default_rng(1), {"a": [1]}
    particle.at = at = np.zeros(2)
    places = Places()
    for value in ([particle], rng, counts):
        places.add_object("it", value)
    before, drawn = places.read(), (rng.random(), np.random.rand())
    at += 1
    particle.at = None
    counts["b"] = counts.pop("a").pop()
    places.write(before)
    assert particle.at is at
    assert (at.tolist(), counts, (rng.random(), np.random.rand())) == ([0, 0], {"a": [1]}, drawn)
