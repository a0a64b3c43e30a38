"""Times a cell's first run, a second run, and a run after each kind of edit.

Run it on an otherwise idle machine.
"""

import os
import tempfile
import time

from IPython.core.interactiveshell import InteractiveShell

CELL = """
u, v = np.ones((200, 200)), np.zeros((200, 200))
v[90:110, 90:110] = 0.5
for step in range(1500):
    a, b = u[1:-1, 1:-1], v[1:-1, 1:-1]
    lap_u = u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2] - 4 * a
    lap_v = v[2:, 1:-1] + v[:-2, 1:-1] + v[1:-1, 2:] + v[1:-1, :-2] - 4 * b
    reaction = a * b * b
    a += 0.16 * lap_u - reaction + 0.035 * (1 - a)
    b += 0.08 * lap_v + reaction - 0.1 * b
"""
EDITS = {
    "first run": CELL,
    "unchanged": CELL,
    "a number edited": CELL.replace("0.035", "0.03").replace("1500", "1501"),
    "a formula edited": CELL.replace("a * b * b", "a * b * b / (1 + b)"),
}


def seconds(shell, cell):
    time.sleep(2)  # as its user types
    start = time.perf_counter()
    shell.run_cell(cell).raise_error()
    return time.perf_counter() - start


def main():
    shell = InteractiveShell.instance()
    shell.run_cell("%load_ext jupyter_graphmode\nimport numpy as np")
    print(f"plain: {seconds(shell, CELL):.3f} s")
    for name, cell in EDITS.items():
        taken = seconds(shell, f"%%graphmode --quiet{cell}")
        print(f"{name}: {taken:.3f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as cache:
        os.environ["GRAPHMODE_CACHE_DIR"] = cache
        main()
