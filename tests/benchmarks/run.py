"""Times each workload as a plain cell, under `%%graphmode`, and as a hand-tuned Numba port.

Run it on an otherwise idle machine. A workload is a file of `# %% name` sections: `setup` (never
timed), `define`, `call` (which sets `result`) and `numba` (which defines `run`).
"""

import argparse
import concurrent.futures
import multiprocessing
import os
import re
import statistics
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

WORKLOADS = Path(__file__).with_name("workloads")
WARM_RUNS = 5


def measure(path, engine, cache):
    """The result, the seconds of the first run, and those of the best later one."""
    from IPython.core.interactiveshell import InteractiveShell

    os.environ["GRAPHMODE_CACHE_DIR"] = cache
    _, *parts = re.split(r"^# %% (\w+)\n", path.read_text(encoding="utf-8"), flags=re.M)
    sections = dict(zip(parts[::2], parts[1::2], strict=True))
    define, call = sections.get("define", "") + "\npass", sections["call"]
    shell = InteractiveShell.instance()
    if engine == "graphmode":
        shell.run_line_magic("load_ext", "jupyter_graphmode")
        define, call = (f"%%graphmode --quiet\n{code}" for code in (define, call))
    elif engine == "numba":
        define, call = f"{define}\n{sections['numba']}", "result = run()"
    seconds = []
    for cells in [[define, call], *[[call]] * WARM_RUNS]:
        shell.run_cell(sections["setup"]).raise_error()
        start = time.perf_counter()
        for cell in cells:
            shell.run_cell(cell).raise_error()
        seconds.append(time.perf_counter() - start)
    return shell.user_ns["result"], seconds[0], min(seconds[1:])


def measure_afresh(path, engine):
    """In a new process, with an empty kernel cache."""
    spawn = multiprocessing.get_context("spawn")
    with (
        tempfile.TemporaryDirectory() as cache,
        concurrent.futures.ProcessPoolExecutor(1, spawn) as process,
    ):
        return process.submit(measure, path, engine, cache).result()


def agree(want, got):
    if isinstance(want, tuple):
        return all(map(agree, want, got))
    tolerance = 1e-4 if np.asarray(want).dtype == np.float32 else 1e-9
    return np.allclose(got, want, tolerance, tolerance * np.abs(want).max())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", type=Path, help="default: all in workloads/")
    paths = parser.parse_args().workloads or sorted(WORKLOADS.glob("*.py"))
    if missing := [str(path) for path in paths if not path.is_file()]:
        parser.error(f"no such file: {', '.join(missing)}")
    speedups, wrong = {"graphmode": [], "numba": []}, []
    print(f"{'workload':26}{'plain':>9}{'graphmode (first run)':>24}{'Numba port (first run)':>24}")
    for path in paths:
        want, _, plain = measure_afresh(path, "plain")
        row = f"{path.stem:26}{plain * 1e3:6.0f} ms"
        for engine, ratios in speedups.items():
            result, first, warm = measure_afresh(path, engine)
            ratios.append(plain / warm)
            row += f"{plain / warm:.1f}x ({first:.1f} s)".rjust(24)
            if not agree(want, result):
                wrong.append(f"{path.stem} under {engine}")
        print(row, flush=True)
    means = (f"{statistics.geometric_mean(ratios):.1f}x".rjust(16) for ratios in speedups.values())
    print(f"{'geometric mean':35}{'        '.join(means)}")
    return f"wrong results: {', '.join(wrong)}" if wrong else 0


if __name__ == "__main__":
    sys.exit(main())
