"""Runs generated programs under graphmode and in plain CPython, and counts those that agree.

    python tests/agreement.py 0:20000

A program is known by its number, so a run can be split into ranges, and `N:N+1` repeats one. Most
run their kernels on the emulator, since Numba takes seconds over each.
"""

import argparse
import collections
import contextlib
import gc
import os
import sys
import tempfile
import traceback

import array_programs
import object_programs
import oracle
from emulator import emulated

from jupyter_graphmode.runtime import faults

NUMBA_EVERY = 199
_ARRAYS_EVERY = 5


def is_for_numba(number):
    return number % NUMBA_EVERY == 0


def program_of(number):
    if number % _ARRAYS_EVERY:
        return object_programs.random_program(number)
    return array_programs.random_program(number, large=is_for_numba(number) and number % 2 == 1)


def compare(number, on_numba):
    """Asserts that the two runs agree, and says whether native code ran."""
    program = program_of(number)
    # Every third emulated program is stopped at one of its polls.
    stop = None if number % 3 else number // 3 % 8
    with contextlib.nullcontext() if on_numba else emulated(fail_at=stop):
        if isinstance(program, array_programs.Program):
            return oracle.check(*program, native=False).report.kernel_calls > 0
        want, got = oracle.run(*program, None), oracle.run(*program)
    assert (got.error, got.output) == (want.error, want.output), (got[1:3], want[1:3])
    found, wanted = object_programs.picture(got.names), object_programs.picture(want.names)
    assert found.keys() == wanted.keys(), found.keys() ^ wanted.keys()
    for name, value in wanted.items():
        assert found[name] == value, f"{name}: {found[name]}, not {value}"
    return got.report.kernel_calls > 0


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("numbers", metavar="START:STOP")
    parser.add_argument("--numba", action="store_true", help="send every program through Numba")
    arguments = parser.parse_args()
    faults.raise_faults = True
    gc.set_threshold(50_000)
    numbers, counts = range(*map(int, arguments.numbers.split(":"))), collections.Counter()
    for number in numbers:
        on_numba = arguments.numba or is_for_numba(number)
        try:
            ran = compare(number, on_numba)
        except Exception:
            print(
                f"# Program {number}\n{program_of(number)}\n{traceback.format_exc(-3)}", flush=True
            )
        else:
            counts.update(agree=1, ran=ran, numba=ran and on_numba)
    print(
        f"{counts['agree']:,} of {len(numbers):,} programs agree, of which {counts['ran']:,} ran a "
        f"kernel: {counts['ran'] - counts['numba']:,} on the emulator, {counts['numba']:,} by Numba"
    )
    return counts["agree"] < len(numbers)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as cache:
        os.environ.setdefault("GRAPHMODE_CACHE_DIR", cache)
        sys.exit(main())
