"""Measures how soon an interrupt stops each kind of native loop.

Run it on an otherwise idle machine. It exits 1 if one takes over 0.2 s.
"""

import os
import signal
import sys
import threading
import time

from IPython.core.interactiveshell import InteractiveShell

SETUP = """
import math, numpy as np
u, rng, table, t = np.ones((1000, 1000)), np.random.default_rng(0), {}, 0.0
def fib(k): return k if k < 2 else fib(k - 1) + fib(k - 2)
def rows(u, n):
    for i in range(len(u)):
        for j in range(n): u[i, 0] = math.sin(u[i, 0] + j)
"""
LOOPS = {
    "arithmetic": "for i in range(n): t = 0.5 * t + i",
    "the C library": "for i in range(n): t += math.tan(i * 1e9) + math.erf(t) + (i + 0.5) ** 0.3",
    "draws": "for i in range(n): t += rng.normal()",
    "a stencil": "for i in range(n): u[1:-1] = 0.5 * (u[2:] + u[:-2])",
    "blocks of steps": "for i in range(n): u *= 0.5; u += 1",
    "matrix products": "for i in range(n): u = u @ u / 1000",
    "a dict": "for i in range(n): table[i % 100_000] = i",
    "recursion": "for i in range(n): t += fib(n % 97)",
    "threads": "rows(u, n // 10**7)",
}
DELAYS = (0.3, 0.41, 0.53)


def latency(shell, cell, delay):
    sent = []

    def interrupt():
        sent.append(time.perf_counter())
        os.kill(os.getpid(), signal.SIGINT)

    threading.Timer(delay, interrupt).start()
    try:
        shell.run_cell_magic("graphmode", "--quiet --compile always", cell)
    except KeyboardInterrupt:
        return time.perf_counter() - sent[0]
    sys.exit(f"this was not interrupted: {cell}")


def figures(shell):
    for name, cell in LOOPS.items():
        shell.run_cell(f"{SETUP}n = 2", store_history=True).raise_error()
        shell.run_cell_magic("graphmode", "--quiet --compile always", cell)
        shell.user_ns["n"] = 10**13
        longest = max(latency(shell, cell, delay) for delay in DELAYS)
        print(f"{name}: {longest * 1e3:.0f} ms")
        yield longest < 0.2


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.default_int_handler)
    shell = InteractiveShell.instance()
    shell.run_line_magic("load_ext", "jupyter_graphmode")
    sys.exit(not all([*figures(shell)]))
