"""Measures the CPU time that `every_cell` adds to trivial cells. It exits 1 from 2 ms on."""

import statistics
import sys
import time

from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

# Each run has another number, so that no cell is a remembered one.
CELLS = ["x = {}", "import math", "y = np.arange(9) / 0.{}1", "def f(x):\n    return x + {}"]
RUNS = 200


def added_milliseconds(shell, cell):
    times = {False: [], True: []}
    for run in range(RUNS):
        for is_on, taken in times.items():
            shell.run_line_magic("config", f"GraphMode.every_cell = {is_on}")
            start = time.process_time()
            shell.run_cell(f"{cell.format(run)}  # {run}").raise_error()
            taken.append(time.process_time() - start)
    return 1e3 * (statistics.median(times[True]) - statistics.median(times[False]))


if __name__ == "__main__":
    shell = InteractiveShell.instance(config=Config({"HistoryManager": {"enabled": False}}))
    shell.run_cell("%load_ext jupyter_graphmode\nimport numpy as np")
    added = {cell: added_milliseconds(shell, cell) for cell in CELLS}
    for cell, milliseconds in added.items():
        print(f"{milliseconds:5.2f} ms  {cell.format(1)!r}")
    sys.exit(max(added.values()) >= 2)
