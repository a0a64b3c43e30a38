"""Times dense-written cells under `%%sparsify`, beside the same job written for SciPy by hand.

Run it on an otherwise idle machine. A file has the `# %% name` sections `setup` (never timed),
`cell` and `scipy`; the last two set `result`.
"""

import argparse
import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

from run import PAUSE, WARM_RUNS, agree, in_new_process, print_row, sections_of

CELLS = Path(__file__).with_name("dense_written")


def measure(path, section, cache):
    """The result, the seconds of the first run, and those of the best later one."""
    from IPython.core.interactiveshell import InteractiveShell

    os.environ["GRAPHMODE_CACHE_DIR"] = cache
    sections, shell = sections_of(path), InteractiveShell.instance()
    cell = sections[section]
    if section == "cell":
        shell.run_line_magic("load_ext", "jupyter_graphmode")
        cell = f"%%sparsify --quiet\n{cell}"
    seconds = []
    for _ in range(1 + WARM_RUNS):
        shell.run_cell(sections["setup"]).raise_error()
        time.sleep(PAUSE * (section == "cell" and len(seconds) < 2))
        start = time.perf_counter()
        shell.run_cell(cell).raise_error()
        seconds.append(time.perf_counter() - start)
    return shell.user_ns["result"], seconds[0], min(seconds[1:])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="*", type=Path)
    print_row("cell", "by hand", "first run", "warm")
    rows = []
    for path in parser.parse_args().paths or sorted(CELLS.glob("*.py")):
        with tempfile.TemporaryDirectory() as cache:
            want, *by_hand = in_new_process(measure, path, "scipy", cache)
            got, *ours = in_new_process(measure, path, "cell", cache)
        if not agree(want, got):
            sys.exit(f"{path.stem} gives a wrong result")
        rows.append([theirs / own for theirs, own in zip(by_hand, ours, strict=True)])
        print_row(path.stem, f"{by_hand[1] * 1e3:.0f} ms", *(f"{one:.1f}x" for one in rows[-1]))
    means = map(statistics.geometric_mean, zip(*rows, strict=True))
    print_row("geometric mean", "", *(f"{one:.1f}x" for one in means))


if __name__ == "__main__":
    main()
