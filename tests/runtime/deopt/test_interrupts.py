import signal

import pytest
from oracle import run

from jupyter_graphmode.runtime.native import code
from jupyter_graphmode.runtime.regions import region

# Sends SIGINT once the loop has got further than Python alone would in the time.
ARMED = """
import signal, threading, time
steps = np.zeros(1, dtype=int)
def watch():
    while steps[0] < 3_000_000:
        time.sleep(0.005)
    signal.raise_signal(signal.SIGINT)
threading.Thread(target=watch, daemon=True).start()
"""


@pytest.fixture(autouse=True)
def default_handler():
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, previous)


def test_interrupt_stops_a_loop_between_iterations():
    result = run("count = 0\nwhile True:\n    count += 1\n    steps[0] += 1", ARMED)
    assert result.report.kernel_calls == 1
    assert result.error == (KeyboardInterrupt, "", [("<module>", 2)])
    assert result.names["count"] == result.names["steps"][0]


def test_interrupt_reaches_an_inner_loop_of_an_inlined_function():
    result = run(
        """
        def spin(steps):
            for outer in range(3):
                while True:
                    steps[0] += 1
        started = 1 + 1
        spin(steps)
        """,
        ARMED,
    )
    assert result.report.kernel_calls == 1
    assert result.error == (KeyboardInterrupt, "", [("<module>", 7), ("spin", 4)])
    assert result.names["started"] == 2


def test_loop_sees_a_flag_that_a_signal_handler_sets():
    handler = "def finish(*_):\n    global done\n    done = True\ndone = False\n"
    setup = f"{ARMED}\n{handler}signal.signal(signal.SIGINT, finish)"
    result = run("while not done:\n    steps[0] += 1", setup)
    assert result.report.kernel_calls
    assert result.error is None


SEARCH = """
best, calls, route, seen = None, 0, [], {}
def search(depth, cost):
    global best, calls, route
    calls += 1
    steps[0] += 1
    if depth == 0:
        if best is None or cost > best:
            best = cost
            route = [cost, calls]
            seen[cost] = calls
        return
    for choice in range(3):
        search(depth - 1, cost + choice)
"""


@pytest.mark.parametrize("call", ["search(30, 0)", "for n in range(1, 40):\n    search(n, 0)"])
def test_interrupted_recursion_keeps_its_best_so_far(call):
    result = run(f"started = 1 + 1\n{call}", SEARCH + ARMED)
    names = result.names
    assert result.report.kernel_calls
    assert result.error[0] is KeyboardInterrupt
    assert names["started"] == 2
    assert names["calls"] == names["steps"][0] >= 3_000_000
    assert names["best"] > 20
    assert names["route"] == [names["best"], names["seen"][names["best"]]]


def test_interrupt_stops_a_long_kernel():
    setup = """
import signal, threading
x = np.linspace(0, 1, 300)
def density(x):
    y = np.exp(-((x[:, None] - x) ** 2)).sum(axis=1)
    return y
"""
    cell = """
    small = density(x)
    x = np.linspace(0, 1, 120_000)
    threading.Timer(1.0, signal.raise_signal, [signal.SIGINT]).start()
    large = density(x)
    """
    result = run(cell, setup)
    assert result.error[0] is KeyboardInterrupt
    assert "small" in result.names
    assert "large" not in result.names  # a kernel that ran to its end would have assigned it
    assert result.report.kernel_calls >= 2


@pytest.mark.parametrize("place", [(code.NativeCode, "outcome"), (region.Region, "_account")])
def test_interrupt_after_native_code_loses_nothing(monkeypatch, place):
    original, due = getattr(*place), [True]

    def interrupted(*arguments):
        result = original(*arguments)
        if due and due.pop():
            raise KeyboardInterrupt
        return result

    monkeypatch.setattr(*place, interrupted)
    result = run("for i in range(9):\n    change = u * 2\n    u += change", "u = np.ones(50)")
    assert result.error[0] is KeyboardInterrupt
    assert (result.names["i"], result.names["change"][0], result.names["u"][0]) == (
        8,
        2 * 3**8,
        3**9,
    )


def test_a_handler_inside_the_loop_gets_the_interrupt():
    source = """
    for attempt in range(2):
        try:
            while attempt == 0:
                steps[0] += 1
        except KeyboardInterrupt:
            handled = attempt
    """
    result = run(source, ARMED)
    assert result.report.kernel_calls
    assert (result.error, result.names["handled"], result.names["attempt"]) == (None, 0, 1)
