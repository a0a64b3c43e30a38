"""Sets, whose order must be CPython's in native code and after it."""

import gc
import random
import sys

import pytest
from emulator import emulated
from oracle import check, run

from jupyter_graphmode.ops.inputs import set_objects

SETUP = """
import os
def leave(*values): os.getpid()
import enum, random
random.seed(1)
n = 3; r = []; xs = [40, 8, 16, 3, 8, -1, 72, 5]; d = dict.fromkeys([9, 17, 8, 33, 1, 65], 0)
s = {k * 8 for k in range(12)}; s -= {16, 48}; s.pop()
t = {64, 8, 7, 0, 100}; f = frozenset([24, 8, 1]); e = set()
words = ["to", "be", "", "o", "ñu", "€", "a€", "😀", "x😀", "a rather longer string"]
class Node: pass
class Colour(enum.Enum): RED = 1; GREEN = 2; BLUE = 3
nodes = [Node() for _ in range(5)]
"""


@pytest.mark.parametrize(
    "body",
    [
        "r += s; r.append(sorted(s)[i] + min(s) + sum(f)); r.append(random.choice(list(t)))",
        "for k, x in enumerate(s):\n  for y, z in zip(t, f): r.append(k + x * y - z)",
        "r.append(s.pop()); s.add(i); u = s.copy(); t.clear(); t.add(8 * i); t.add(64)",
        "r.append([s | t, s & t, t & s, s - t, t - s, s ^ t, s | s, s & s, s - s, s ^ s, s - e])",
        "r.append([f | t, f & s, f - t, f ^ s, frozenset(xs), frozenset(s), frozenset(), t | f])",
        "u = s.copy(); u |= t; u -= f; s &= u; t ^= f; g = f; g |= t; r += u; e -= e; e ^= e",
        "r.append([s.union(xs, t), s.intersection(xs), s.difference(xs, f), set(d)])",
        "r.append(set(d.keys()))",
        "r.append([s.difference(d), s.difference({8: 1}), s.symmetric_difference(xs), s.union()])",
        "s.update(d, xs); t.symmetric_difference_update(d); s.difference_update(range(9))",
        "s.intersection_update(xs); t.symmetric_difference_update(xs); e = {*t, i, *xs}",
        "r += [s == t, s != s, s & t <= t, s < s, s >= f, t > e, f == {1, 8, 24}, [s] == [s]]",
        "r += [s.issubset(xs), s.issuperset([8]), s.isdisjoint(t), s.isdisjoint(xs)]",
        "r += [set(x % 9 for x in s), set(map(abs, xs)), next(iter(s)), t.intersection(iter(xs))]",
        "u = {1, 9, 17, 25}; v = {1.0, 9.0, 17.0, 25.0}; u.add(33); a, b, c = f",
        "u = set(words); u.add(words[i] + 'x'); r += u; v = {(w, i) for w in u}; w = set('hello')",
        "u = {x / 3 for x in xs} | {1e300, 5e-324, math.inf, -1.0, 0.0}; r += u",
        "u = {x * 2**56 for x in xs} | {2**61 - 1, 1 - 2**61, -(2**61), 2**63 - 1}; r += u",
        "u = {i, True, np.int64(7), 1}; r += u & t; v = {None, 'ab', 3, (1, 2), (1, 2, i)}",
        "u = set(Colour); u.remove(Colour.RED); r += [c.value for c in u]; u = 0",
        "u = set(nodes); u.add(Node()); u -= {nodes[i]}; r.append(len(u))",
        "for x in s:\n  if len(r) < 30: s.remove(x); s.add(x + 3)\n  r.append(x)",
    ],
)
def test_operations(body):
    with emulated():
        check(f"for i in range(n):\n {body}", SETUP)


@pytest.mark.parametrize("mode", ["always", "auto"])
@pytest.mark.parametrize(
    "source",
    [
        "for x in s:\n r.append(x)\n if x % 16 == 0: leave(x)",
        "for x in s:\n r.append(x)\n if x == 24: s.add(1)",
        "for x in s:\n r.append(x)\n if x == 24: leave(s.pop())",
        "for i in range(n):\n for x in s:\n  r.append(x)\n  if x == 24: s.discard(8)",
        "for x in s:\n r.append(x)\n if len(r) < 30: leave(s.remove(x), s.add(x + 3))",
        "for x in s:\n leave(x)\n for i in range(n):\n  if x < 50: s.remove(x); s.add(x)",
        "for k, x in enumerate(s): r.append(k // (x - 24))",
        "for i in range(9): r.append(t.pop())",
        "for i in range(9): s.remove(8 * i + 24)",
        "for i in range(n): s.add([i])",
        "for i in range(n): s |= xs",
        "for i in range(n): r += zip(e, [i], strict=True)",
        "for i in range(n):\n for x in {Node(), Node(), Node()}: r.append(leave(i))",
        "for i in range(n): u = {0.0, -0.0, math.nan * i}; r.append(len(u))",
        "for i in range(n): s.add(8.0); r += s",
    ],
)
def test_exits_and_errors(source, mode):
    with emulated():
        check(source, SETUP, native=False, mode=mode)


@pytest.mark.parametrize("poll", range(0, 12, 3))
def test_leaving_at_a_poll(poll):
    with emulated(fail_at=poll):
        check("for x in s:\n if len(r) < 30: s.remove(x); s.add(x + 3)\n r.append(x)", SETUP)


def test_python_runs_a_loop_that_swaps_items_in_strips():
    source = """
    for x in s:
        if x % 7 == 0: s.remove(x); s.add(x + 1)
        if x < 0: break
        t = (t * 3 + x) % 1001
    """
    check(source, "s = set(range(0, 600_000, 3)); t = 0", mode="auto", native=False)


HISTORY = """
for op, k, j, x in steps:
    a, b, key = pool[k], pool[j], KEY
    if op < 8: a.add(key)
    elif op < 12: a.discard(key)
    elif op == 12 and a: r.append(a.pop())
    elif op == 13: a |= b
    elif op == 14: a -= b
    elif op == 15: a ^= b
    elif op == 16: pool[k] = a | b
    elif op == 17: pool[k] = a - b
    elif op == 18: pool[k] = a ^ b
    elif op == 19: pool[k] = a & b
    elif op == 20: pool[k] = b.copy()
    elif op == 21: r += a
    elif x % 8 == 0: a &= b
    elif x % 8 == 1: a.clear()
    if op == 22 and x % 4 == 2: os.getpid(); r += map(list, pool)
"""


@pytest.mark.parametrize("key", ["x * 8 - 99", "(x / 4, str(x))"])
def test_random_histories(key):
    """Python goes on with the sets now and then, so their dummies and fingers count too."""
    for seed in range(4):
        rng = random.Random(seed)
        ops = [*range(8)] * 2**seed + [*range(23)]
        steps = [
            (rng.choice(ops), rng.randrange(3), rng.randrange(3), rng.randrange(12 * 4**seed))
            for _ in range(800)
        ]
        pool = f"[{{{key} for x in range(k)}} for k in (1, 5, 9)]"
        setup = f"import os; r = []; steps = {steps}; pool = {pool}"
        got = check(HISTORY.replace("KEY", key), setup, native=False)
        assert got.report.kernel_calls
        assert all("getpid" in why for why in got.report.refusals.values())


def test_large_sets_grow_by_less():
    check("s = set()\nfor i in range(90_000): s.add(i * 1237)")


def test_the_trial_that_this_python_must_pass_is_what_native_code_does():
    assert set_objects.are_as_known()
    check(set_objects.TRIAL)


@pytest.mark.parametrize("source", ["for i in range(n): u = {i}", "for x in s: r.append(x)"])
def test_another_python_runs_its_sets_itself(source, monkeypatch):
    monkeypatch.setattr(set_objects, "are_as_known", lambda: False)
    assert not check(source, SETUP, native=False).report.kernel_calls


def test_keys_keep_their_identity_and_their_counts():
    setup = "key = (1000, 2000); s = {key}; kept = []"
    source = "for i in range(40): s.add((i, i)); kept.append(s.copy())"
    with emulated():
        names = run(source, setup).names
    key = names["key"]
    assert all(any(one is key for one in each) for each in names["kept"])
    plain = run(source, setup, None).names
    other = plain["key"]
    gc.collect()
    assert sys.getrefcount(names["key"]) == sys.getrefcount(plain["key"]) and other == key
