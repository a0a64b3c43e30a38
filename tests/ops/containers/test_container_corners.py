"""Where a copy of a container, or a statement that Python runs again, could tell on itself."""

import pytest
from emulator import Emulator, emulated
from oracle import check, run

SETUP = """
import collections, heapq
a = np.arange(8.0); n = 6; t = 0; r = []; xs = [3, 1, 4, 1, 5]; q = collections.deque([1, 2, 3])
def take(items):
    k = items.pop()
    if k == 3: id(k)
    return k
class Meter:
    def __init__(self, n=1): self.n = n
    @property
    def reading(self): return self.n + a[0]
    def bump(self, i):
        self.n += 1; a[0] += 1
        if i == 3: id(i)
        return 1
    def __eq__(self, other):
        a[1] += 1
        return self.n == other.n
u, v, w = Meter(), Meter(), Meter(2)
"""


@pytest.mark.parametrize(
    "source",
    [
        # The statement that made a call is run again after an exit from that call.
        "for i in range(n):\n if xs and take(xs): t += 1",
        "for i in range(n): k = take(xs) if xs else -1; r.append(k)",
        "ys = [2]\nfor i in range(5): k = ys < xs != [take(xs)]; r.append(k)",
        "for i in range(n): t += u.reading + u.bump(i)",
        # A loop follows its container through what Python does to it.
        "for x in reversed(xs):\n r.append(x)\n if x == 4: xs.__setitem__(0, 9)",
        "for x in reversed(xs):\n r.append(x)\n if x == 5: xs.__delitem__(slice(2, None))",
        "for k in range(2):\n for x in reversed(xs): r.append(x); xs[0] += x; xs.pop()",
        "for x in q:\n t += x\n if x == 2: q.rotate()",
        "for x in q:\n if x == 2: id(x)",
        "for x in q:\n if n > 0: id(x)\n t += x",
        "d = collections.Counter(xs)\nfor x in d:\n if n > 0: id(x)\n t += x",
        # Python is in a loop over what native code writes back.
        "for x in q:\n id(x)\n for i in range(n): q[2] += i",
        "for x in q:\n id(x)\n for i in range(n):\n  if i > 9: q.append(i)",
        "for x in q:\n id(x)\n for i in range(n): q.append(q.popleft())",
        # Comparisons stop where Python's do.
        "for i in range(n): k = u in (v, w), (u, v) == (w, u)",
        "r = [x in {0.1, 2, 3} for x in a.astype(np.float32) / 10]",
        "r = [(i in {1, 2.0}, i not in {0, 1, 2, 3, 4, 6, 7, 8, 9, 10}) for i in range(n)]",
        "mode = 'fast'\nr = [c in {'a', 'e'} and mode in {'fast', 'slow'} for c in 'cafe']",
        "for i in range(2):\n for x in {100, 8, 17, 16, 24}: r.append(x)",
        "b, g = np.zeros(2, int), [1.5, 2**53 + 1]\nfor i in range(n): b[:] = g",
        "d = collections.defaultdict(float)\nfor x in xs: d[x] += 1",
    ],
)
def test_it_runs_natively_and_agrees(source):
    with emulated():
        assert check(source, SETUP, native=False).report.kernel_calls


@pytest.mark.parametrize(
    ("setup", "source"),
    [
        ("d = {-0.0: 1}", "for i in range(n): d[i * 1.0] = d.get(i * 1.0, 0) + 1"),
        ("d = {(1, math.nan): 1}", "for i in range(n): d[i, 0.5] = 1"),
        ("d = {(): 1}", "for i in range(n): d[()] += 1"),
        ("s = {-0.0, 1.0}", "r = [i * 1.0 in s for i in range(n)]"),
        ("d = {}", "for i in range(n): k = (i, [i]) in d"),
        ("def f(g, k): return f(lambda v: v + k, k - 1) if k else g(0)", "t = f(abs, 3)"),
        ("b, g = np.zeros(2, np.uint8), [1, 300]", "for i in range(n): b[:] = g"),
        ("d, us = vars(u), [u]", "for i in range(n): us[0].n += 1; r.append(d['n'])"),
        ("g = globals()", "for i in range(n): t += 1; r.append(g['t'])\ndel g"),
        ("ps = [a, 0.5]", "for i in range(n): ps[1] += a"),
        ("", "for i in range(n): r = sorted(xs, reverse=None)"),
        ("", "for i in range(n): r = list(reversed(reversed(range(i))))"),
        ("def f(k):\n global id\n if k > 99: id = 3", "for i in range(n): f(i)"),
    ],
)
def test_what_native_code_would_get_wrong_is_left_to_python(setup, source):
    with emulated():
        check(source, SETUP + setup, native=False)


def test_writing_an_object_back_runs_no_setter():
    setup = """
class Stored:
    k = property(lambda self: vars(self)["k"], lambda self, k: vars(self).update(k=k + 1))
items = [Stored()]
items[0].k = items[0].j = 0
"""
    with emulated():
        check("for i in range(3): items[0].j += 1", setup)


@pytest.mark.parametrize(
    "change",
    ["xs.sort()", "xs.sort(key=rank)", "xs.reverse()", "heapq.heapify(xs)", "xs[:] = xs[::-1]"],
)
@pytest.mark.parametrize("polls", [2, 7, 9])
def test_an_interrupt_loses_no_item(change, polls, monkeypatch):
    countdown, ask = iter(range(polls, -99, -1)), Emulator.ask

    def interrupted(emulator, frame):
        return next(countdown) > 0 and ask(emulator, frame)

    monkeypatch.setattr(Emulator, "ask", interrupted)
    monkeypatch.setattr(Emulator, "driver", _then_interrupt(Emulator.driver))
    rank = "def rank(k):\n for i in range(2): k += i\n return k"
    with emulated():
        result = run(f"while True: {change}", SETUP + rank)
    assert result.error[0] is KeyboardInterrupt
    assert sorted(result.names["xs"]) == [1, 1, 3, 4, 5]


def _then_interrupt(driver):
    def make(emulator, address):
        def call(frame):
            driver(emulator, address)(frame)
            raise KeyboardInterrupt

        return call

    return make


@pytest.mark.parametrize(
    "source",
    [
        "while d: k = min(d, key=lambda k: d[k]); r.append((k, d.pop(k), list(d.items())))",
        "for i in range(40): d[i + 9] = i; del d[max(d)]; d[-i] = 1; r.append(sum(d.values()))",
        "for i in range(3):\n del d[i]\n for k in d:\n  for j in d: r.append(d[j] * k)",
        "for i in range(3):\n del d[i]\n for k in d: r.append(6 // (k - 4 + (i < 2) * 9))",
    ],
)
def test_a_loop_over_a_dict_that_has_lost_items(source):
    with emulated():
        check(source, "d, r = {k: k * 5 % 7 for k in range(6)}, []")


def test_a_dict_that_loses_items_under_its_own_loop_is_left_to_python():
    source = "for i in range(2):\n for k in d:\n  if k == 2: del d[0]; d[9] = 1"
    with emulated():
        assert check(source, "d = dict.fromkeys(range(4), 0)", native=False).report.refusals


def test_a_list_of_the_usual_length_is_spread():
    source = "for i in range(4): r = f(*pair); pair = [x + 1 for x in pair] + [0] * int(i == 2)"
    with emulated():
        assert check(source, "pair = [1, 2]\ndef f(a, b): return a * b").error


@pytest.mark.parametrize(
    "source",
    [
        "for i in range(-4, 5): r.append((range(2, 9)[i], list(range(n)[i:4]))); t = range(n)[:i]",
        "for i in range(3): xs[i : i + 3] = reversed(xs[i : i + 3])",
        "m = a.reshape(2, 4)\nfor i in range(2): m[:, xs[1::2]] += m[i, xs[:2]]",
        "for i in range(3): r.append(np.round([x / 3 for x in xs], 1).sum() + np.median(xs))",
        "for i in range(3): r.append(a * i); m = np.array(r); t = np.mean(r, axis=0)",
        "for i in range(3): r.append(a[: 1 + i // 2]); m = np.array(r)",
        "import sys\nfor i in range(3): t = min(t, sys.float_info.max) + (take == 0)",
    ],
)
def test_sequences_as_indices_and_operands(source):
    with emulated():
        check(source, SETUP)
