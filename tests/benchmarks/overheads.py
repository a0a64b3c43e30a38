"""Measures fixed costs: of a compiled call or callback, of running a cell again, and in memory.

Run it on an otherwise idle machine. It exits 1 if a figure is past its aim.
"""

import contextlib
import gc
import io
import sys
import time
import timeit
import tracemalloc

import numba
import numpy as np
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from jupyter_graphmode import jit

CELL = """
def step(u):
    return u[1:-1] + 0.1 * (u[2:] - 2 * u[1:-1] + u[:-2])
u = np.linspace(0, 1, 1000) ** 2
for _ in range(3):
    u[1:-1] = step(u)
total = 0.0
for value in u[:9]:
    total += value
"""
RUNS = 500


def total(x):
    s = 0.0
    for i in range(x.size):
        s += x[i]
    return s


def orbit(x, steps):
    for _ in range(steps):
        x = 0.5 * x + 1.0
    return x


def chain(t, y):
    rate = np.zeros_like(y)
    for i in range(1, y.size):
        rate[i] = t * y[i - 1] - y[i]
    return rate


CALLS = [(orbit, (0.5, 60)), (total, (np.ones(50),)), (chain, (0.5, np.ones(50)))]


def microseconds(function, arguments):
    names = ", ".join(f"a{k}" for k in range(len(arguments)))
    timer = timeit.Timer(
        f"f({names})", f"f, {names} = given", globals={"given": (function, *arguments)}
    )
    return min(timer.repeat(1500, 100)) / 100 * 1e6


def calls():
    for function, arguments in CALLS:
        plain, ours, numbas = (
            microseconds(one, arguments) for one in (function, jit(function), numba.njit(function))
        )
        name = function.__name__
        print(f"call of {name}: {ours:.2f} µs; plain {plain:.2f} µs; numba.njit {numbas:.2f} µs")
        yield ours < 1


CALLBACK_SETUP = """
import collections, functools, itertools, timeit
each = functools.partial(itertools.starmap)  # which would itself be compiled
def nanoseconds(f, *arguments):
    def call_from_c():
        collections.deque(each(f, [arguments] * 2000), 0)
    return min(timeit.repeat(call_from_c, number=1, repeat=500)) / 2000 * 1e9
def lorenz(y, t, s, r, b):
    return [s * (y[1] - y[0]), y[0] * (r - y[2]) - y[1], y[0] * y[1] - b * y[2]]
def pendulum(y, t, p):
    angle, speed = y
    return np.array([speed, -p["friction"] * speed - p["g"] * np.sin(angle)])
"""
CALLBACKS = [
    "lorenz, np.ones(3), 0.0, 10.0, 28.0, 8 / 3",
    "pendulum, np.ones(2), 0.0, {'friction': 0.1, 'g': 9.8}",
    "lambda x: x**3 / (np.exp(x) - 1), 1.5",
]


def callbacks(shell):
    shell.run_cell(CALLBACK_SETUP)
    for arguments in CALLBACKS:
        run(shell, f"plain = nanoseconds({arguments})")
        run(shell, f"%%graphmode\nours = nanoseconds({arguments})")
        plain, ours = shell.user_ns["plain"], shell.user_ns["ours"]
        print(f"callback {arguments.partition(',')[0]}: {ours:.0f} ns; plain {plain:.0f} ns")
        yield ours < 400


def run(shell, cell):
    with contextlib.redirect_stdout(io.StringIO()):
        start = time.perf_counter()
        shell.run_cell(cell).raise_error()
        return time.perf_counter() - start


def cells(shell):
    plain = min(run(shell, CELL) for _ in range(30))
    for flags in ("", " --quiet", " --compile always"):
        extra = min(run(shell, f"%%graphmode{flags}{CELL}") for _ in range(30)) - plain
        print(f"running a cell again under %%graphmode{flags}: {extra * 1e3:+.2f} ms")
        yield extra < 5e-3
    tracemalloc.start()
    sizes = []
    for _ in range(3):
        for _ in range(RUNS):
            run(shell, f"%%graphmode --compile always{CELL}")
        getattr(shell.history_manager, "outputs", {}).clear()  # IPython's own record of them
        gc.collect()
        sizes.append(tracemalloc.get_traced_memory()[0])
    print(f"{RUNS} more runs change memory by {sizes[2] - sizes[1]:+,} bytes")
    yield sizes[2] - sizes[1] < 50 * RUNS


if __name__ == "__main__":
    shell = InteractiveShell.instance(config=Config({"HistoryManager": {"enabled": False}}))
    shell.run_cell("%load_ext jupyter_graphmode\nimport numpy as np")
    sys.exit(not all([*calls(), *callbacks(shell), *cells(shell)]))
