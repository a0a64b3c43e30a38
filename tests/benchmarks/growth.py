"""Measures the extra memory of three broadcasting workloads, and their time at ten times the work.

Run it on an otherwise idle machine. It exits 1 if a figure is past its aim.
"""

import sys
import time
import tracemalloc

from IPython.core.interactiveshell import InteractiveShell
from run import WORKLOADS, sections_of

# The text in the setup that gives the size, and what gives ten times the work.
LARGER = {
    "broadcast_nbody": ("= 1000,", "= 3162,"),
    "broadcast_kmeans": ("= 50000,", "= 500000,"),
    "array_kde": ("3, 1000)", "3, 10000)"),
}
MAGIC = "%%graphmode --quiet\n"
NOISE = 1.15


def seconds(shell, setup, cell):
    shell.run_cell(setup).raise_error()
    start = time.perf_counter()
    shell.run_cell(cell).raise_error()
    return time.perf_counter() - start


def peak_bytes(shell, setup, cell):
    """NumPy allocates for native code too, so one tracer sees both."""
    shell.run_cell(setup).raise_error()
    tracemalloc.start()
    shell.run_cell(cell).raise_error()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak


def figures(shell):
    for name, (size, larger) in LARGER.items():
        sections = sections_of(WORKLOADS / f"{name}.py")
        setup, cell = sections["setup"], sections["define"] + sections["call"]
        small, large = (
            min(seconds(shell, text, MAGIC + cell) for _ in range(9))
            for text in (setup, setup.replace(size, larger))
        )
        plain, ours = (peak_bytes(shell, setup, text) for text in (cell, MAGIC + cell))
        print(
            f"{name}: {ours / 1e6:.2f} MB against {plain / 1e6:.0f} MB; "
            f"ten times the work takes {large / small:.1f} times as long"
        )
        yield ours < plain / 4 and large / small < 10 * NOISE


if __name__ == "__main__":
    shell = InteractiveShell.instance()
    shell.run_line_magic("load_ext", "jupyter_graphmode")
    sys.exit(not all([*figures(shell)]))
