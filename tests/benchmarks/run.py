"""Times each workload as a plain cell, under `%%graphmode`, and as hand-tuned ports.

Run it on an otherwise idle machine. A workload is a file of `# %% name` sections: `setup` (never
timed), `define`, `call` (which sets `result`) and perhaps `numba` and `jax` (which define `run`).
The JAX ports run if JAX is installed.
"""

import argparse
import concurrent.futures
import importlib.util
import multiprocessing
import os
import re
import statistics
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import scipy.sparse

WORKLOADS = Path(__file__).with_name("workloads")
WARM_RUNS = 5
PAUSE = 2  # seconds after loading and after the first run, as a user reads and types


def sections_of(path):
    _, *parts = re.split(r"^# %% (\w+)\n", path.read_text(encoding="utf-8"), flags=re.M)
    return dict(zip(parts[::2], parts[1::2], strict=True))


def measure(path, engine, cache):
    """The result, the seconds of the first run, and those of the best later one."""
    from IPython.core.interactiveshell import InteractiveShell

    os.environ["GRAPHMODE_CACHE_DIR"] = cache
    sections = sections_of(path)
    define, call = sections.get("define", "") + "\npass", sections["call"]
    shell = InteractiveShell.instance()
    if engine == "graphmode":
        shell.run_line_magic("load_ext", "jupyter_graphmode")
        define, call = (f"%%graphmode --quiet\n{code}" for code in (define, call))
    elif engine != "plain":
        define, call = f"{define}\n{sections[engine]}", "result = run()"
    seconds = []
    for cells in [[define, call], *[[call]] * WARM_RUNS]:
        shell.run_cell(sections["setup"]).raise_error()
        time.sleep(PAUSE * (engine == "graphmode" and len(seconds) < 2))
        start = time.perf_counter()
        for cell in cells:
            shell.run_cell(cell).raise_error()
        seconds.append(time.perf_counter() - start)
    return shell.user_ns["result"], seconds[0], min(seconds[1:])


def in_new_process(function, *args):
    with concurrent.futures.ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(function, *args).result()


def agree(want, got):
    if isinstance(want, tuple | list):
        return all(map(agree, want, got))
    if scipy.sparse.issparse(want):
        return abs(want - got).max() <= 1e-9 * abs(want).max()
    tolerance = 1e-4 if np.asarray(want).dtype == np.float32 else 1e-7
    return np.allclose(got, want, tolerance, tolerance * np.abs(want).max())


def figures_of(path, ports):
    """The plain time, each engine's warm speed-up, and a first run's speed-up and extra seconds."""
    with tempfile.TemporaryDirectory() as cache:
        want, plain_first, plain = in_new_process(measure, path, "plain", cache)
        times = {}
        for engine in ("graphmode", *(port for port in ports if port in sections_of(path))):
            result, *times[engine] = in_new_process(measure, path, engine, cache)
            if not agree(want, result):
                sys.exit(f"{path.stem} gives a wrong result under {engine}")
    first, warm = times["graphmode"]
    speedups = {engine: plain / seconds for engine, (_, seconds) in times.items()}
    return plain, speedups, (plain_first / first, first - warm)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", type=Path, help="default: all in workloads/")
    parser.add_argument("--no-ports", action="store_true")
    arguments = parser.parse_args()
    paths = arguments.workloads or sorted(WORKLOADS.glob("*.py"))
    if missing := [str(path) for path in paths if not path.is_file()]:
        parser.error(f"no such file: {', '.join(missing)}")
    ports = [] if arguments.no_ports else list(filter(importlib.util.find_spec, ("numba", "jax")))
    engines, rows, firsts = ["graphmode", *ports], [], []
    print_row("workload", "plain", "first run", "compile", *engines)
    for path in paths:
        plain, speedups, (first, wait) = figures_of(path, ports)
        ratios = (f"{speedups[one]:.1f}x" if one in speedups else "" for one in engines)
        print_row(path.stem, f"{plain * 1e3:.0f} ms", f"{first:.1f}x", f"{wait:.2f} s", *ratios)
        rows.append(speedups)
        firsts.append((first, wait))
    ratios, waits = zip(*firsts, strict=True)
    mean, wait = statistics.geometric_mean(ratios), statistics.median(waits)
    print(f"first runs: {mean:.1f}x, with {wait:.2f} s to compile in the median")
    for engine in engines:
        if ran := [row for row in rows if engine in row]:
            theirs, ours = (
                statistics.geometric_mean(row[one] for row in ran) for one in (engine, "graphmode")
            )
            print(
                f"{engine}: {theirs:.1f}x on {len(ran)} workloads, where graphmode is {ours:.1f}x"
            )


def print_row(name, *figures):
    print(f"{name:26}" + "".join(f"{one:>11}" for one in figures), flush=True)


if __name__ == "__main__":
    main()
