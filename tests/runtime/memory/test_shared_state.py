"""What a region writes back, while other threads, signal handlers and interrupts get in between."""

import collections
import contextlib
import itertools
import sys
import threading
import warnings

import numpy as np
import oracle
import pytest
from emulator import emulated
from object_programs import picture
from oracle import check
from shared_programs import SETUP, random_program
from test_generated_programs import seeds

from jupyter_graphmode.ops.fixpoint import Fixpoint
from jupyter_graphmode.ops.inputs import layout_inference
from jupyter_graphmode.ops.layouts import Layout, Layouts
from jupyter_graphmode.runtime import context
from jupyter_graphmode.runtime.deopt.continuations import Host
from jupyter_graphmode.runtime.memory.transactions import Transaction


@contextlib.contextmanager
def in_write_back(step, action):
    """Calls `action(globals)` once, when the first write-back has made so many calls."""
    carry_on, commit, pending = Host.carry_on, Transaction.commit.__code__, [action]

    def traced(host, statements, outcome, variables):
        calls = itertools.count()

        def profile(frame, event, _):
            is_last = event == "return" and frame.f_code is commit
            is_call = event == "call" and frame.f_code.co_name != "<genexpr>"
            if pending and (is_last or (is_call and next(calls) == step + 1)):
                sys.setprofile(None)
                pending.pop()(variables.globals)

        sys.setprofile(profile if pending else None)
        try:
            return carry_on(host, statements, outcome, variables)
        finally:
            sys.setprofile(None)

    with pytest.MonkeyPatch.context() as patch, emulated():
        patch.setattr(Host, "carry_on", traced)
        yield


def running(code):
    def in_thread(names):
        thread = threading.Thread(target=exec, args=(code, names))
        thread.start()
        thread.join()

    return in_thread


def state(run):
    assert run.error is None
    names = run.names | {"n": run.names["add"](0)}
    names["boxes"] = [sorted(oracle.attributes_of(one).items()) for one in names["boxes"]]
    # Where two threads add keys at once, any order is right.
    names["tables"] = [sorted(table.items()) for table in (names.pop("d"), *names["tables"])]
    return picture(names | {"s": sorted(names["s"]), "k": 0, "m": 0})


@pytest.mark.parametrize("seed", seeds(120))
def test_generated_programs_lose_no_write(seed):
    ours, theirs = random_program(seed)
    with in_write_back(seed // 10 * 7 % 90, running(theirs)):
        got = oracle.run(ours, SETUP)
    assert got.report.kernel_calls
    orders = (f"{ours}\n{theirs}", f"{theirs}\n{ours}")
    assert state(got) in [state(oracle.run(order, SETUP, None)) for order in orders]


THREADS = """
from concurrent.futures import ThreadPoolExecutor
class Stats:
    pass
slots, log, table, seen, stats = [0] * 4, [], {}, set(), Stats()
stats.total = total = 0
def work(k):
    global total
    for i in range(3000):
        STATEMENT
with ThreadPoolExecutor(4) as pool:
    list(pool.map(work, range(4)))
del pool
log.sort()
table, seen = sorted(table.items()), sorted(seen)
"""


@pytest.mark.parametrize(
    "statement",
    [
        "slots[k] += i % 3",
        "if i % 999 == 0: log.append(i + k)",
        "table[k] = i; seen.add(i % 5 + 5 * k)",
        "slots[0] += 1; stats.total += 2; total += 3",
    ],
)
def test_threads_at_once(statement, monkeypatch):
    """No thread writes back until all have run their native code."""
    barrier, waited, carry_on = threading.Barrier(4), set(), Host.carry_on

    def together(*args):
        thread = threading.current_thread()
        if thread is not threading.main_thread() and thread not in waited:
            waited.add(thread)
            barrier.wait(60)
        return carry_on(*args)

    monkeypatch.setattr(Host, "carry_on", together)
    monkeypatch.setattr(context, "_outside_cells", context.Options("always"))
    check(THREADS.replace("STATEMENT", statement), native=False)
    assert len(waited) == 4


def test_appends_are_merged_without_running_again():
    with in_write_back(0, running("log.append(-1)")):
        got = oracle.run("for i in range(3):\n    log.append(i)", "log = [9]")
    assert (got.names["log"], got.report.exits.total()) == ([9, -1, 0, 1, 2], 0)


def test_region_that_wrote_an_array_keeps_what_was_appended_to_its_queue():
    setup = "import collections\nq, out = collections.deque([1, 2, 3]), np.zeros(2)"
    with in_write_back(0, running("q.append(4)")):
        got = oracle.run("for i in range(2):\n    out[i] += q.popleft()", setup)
    assert (list(got.names["q"]), got.names["out"].tolist()) == ([3, 4], [1, 2])


def test_region_that_wrote_an_array_keeps_what_was_done_to_its_set():
    source = "for i in range(2):\n    out[i] += 1; s.remove(i); s.add(i + 5)"
    with in_write_back(0, running("s.add(9); s.add(5); s.remove(2)")):
        got = oracle.run(source, "s, out = {0, 1, 2, 3}, np.zeros(2)")
    assert (got.names["s"], got.names["out"].tolist()) == ({3, 5, 6, 9}, [1, 1])


def test_race_that_cannot_be_run_again_is_not_silent(monkeypatch):
    said = []
    monkeypatch.setattr(warnings, "warn_explicit", lambda *args: said.append(args))
    with in_write_back(0, running("n += 10")):
        got = oracle.run(
            "for i in range(2):\n    out[i] += 1\n    n += 1", "out, n = np.zeros(2), 0"
        )
    assert got.names["out"].tolist() == [1, 1]
    ((message, category, _, line),) = said
    assert ("another thread" in message, category, line) == (True, RuntimeWarning, 1)


def test_loop_sees_an_item_that_another_thread_sets(monkeypatch):
    with emulated() as emulator:
        refuel, stop = emulator.refuel, [False]

        def polled(*args):
            stop[0] = True
            return refuel(*args)

        emulator.refuel = polled
        monkeypatch.setattr(np, "stop", stop, raising=False)
        got = oracle.run("n = 0\nwhile not stop[0] and n < 99:\n    n += 1", "stop = np.stop")
    assert got.report.kernel_calls
    assert got.names["n"] < 3


@pytest.mark.parametrize("step", range(0, 160, 8))
@pytest.mark.parametrize("error", [KeyboardInterrupt, TimeoutError])
def test_interrupt_waits_for_the_write_back(step, error):
    def interrupt(_):
        raise error

    source = "for i in range(3):\n    xs.append(i); grid[i] = [g]; d[i] += 1; box.a += 1; g += 1"
    with in_write_back(step, interrupt):
        got = oracle.run(source, SETUP)
    assert got.error[0] is error
    assert state(got._replace(error=None)) == state(oracle.run(source, SETUP, None))


@pytest.mark.parametrize(
    "body",
    [
        "if i % 3: xs[i] *= 0.5",
        "xs.append(0.5)",
        "xs[i], xs[8 - i // 2] = xs[8 - i // 2], xs[i]",
        "xs.reverse()",
        "xs.insert(0, 1.5)",
        "if i == 4: xs.pop(1)",
        "q.append(q.popleft())",
        "d[i % 2 + 1] += 1",
        "d[i % 2], d[2] = d[2], d[i % 2]",
        "boxes[i % 2].b += 1",
    ],
)
def test_nan_is_still_found(body):
    setup = f"""{SETUP}
xs = [np.nan, 1.0, 2.0] * 3
q, d, boxes = collections.deque(xs), dict(enumerate(xs)), [Box(np.nan, 0), Box(1.0, 0)]
"""
    counts = "found = xs.count(np.nan), q.count(np.nan), [*d.values(), boxes[0].a].count(np.nan)"
    with emulated():
        got = check(f"for i in range(9):\n    {body}\nprint(end='')\nexec({counts!r})", setup)
    assert got.names["found"] == (3, 3, 4)


def test_nan_that_native_code_stores_is_the_same_object():
    source = """
    xs = [np.nan if i % 3 else i * math.inf for i in range(9)]
    for i in range(3):
        last = np.nan if i else 0.0
    exec("found = xs.count(np.nan), last is np.nan")
    """
    with emulated():
        assert check(source).names["found"] == (6, True)


def test_items_that_were_not_written_keep_their_identity():
    setup = "xs = [1000 + k / 3 for k in range(40)] + [(1.5, 2)]\nbefore = xs.copy()"
    with emulated():
        names = check("for i in range(5, 35):\n    xs[i] = 0.5", setup).names
    kept = [k for k, item in enumerate(names["xs"]) if item is names["before"][k]]
    assert kept == [*range(5), *range(35, 41)]


def test_deque_that_changes_and_changes_back_ends_a_python_loop():
    setup = "import collections\nq = collections.deque([1, 2, 3])"
    source = "for x in iter(q):\n    for i in range(2):\n        q.append(q.pop())"
    with emulated():
        got = check(source, setup, native=False)
    assert (got.error[0], got.report.kernel_calls) == (RuntimeError, 1)


def test_attributes_stand_in_the_order_in_which_they_were_set():
    setup = """
    class Cell:
        def __init__(self, a):
            self.a, self.b = a, 0
    old = [Cell(1)]
    del old[0].a
    old[0].a = 1
    """
    source = """
    for i in range(3):
        if i > 5:
            old[0].a = old[0].d
        old[0].b = i
        old.append(Cell(i))
        old[i].c = 1
        old[i].d = 2
    """
    with emulated():
        made = check(source, setup).names["old"]
    assert ["".join(vars(one)) for one in made] == ["bacd", "abcd", "abcd", "ab"]


def test_container_may_change_while_its_specialisation_is_picked():
    q, layout = collections.deque([1]), Layout(collections.deque)
    layout_inference.scan(Layouts(Fixpoint()), layout, q, lambda cost: None)
    sys.setprofile(lambda *_: q.append(1))  # wherever another thread could run
    try:
        assert layout_inference.may_fit(layout, q)
    finally:
        sys.setprofile(None)


def test_nan_that_a_region_makes_and_keeps_in_a_variable_is_one_object():
    source = """
    gap = float("nan")
    xs = [gap if i % 3 else 1.0 for i in range(9)]
    exec("found = xs.count(gap)")
    """
    with emulated():
        assert check(source).names["found"] == 6
