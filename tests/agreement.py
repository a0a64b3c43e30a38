"""Runs generated programs under graphmode and in plain CPython, and counts those that agree.

    python tests/agreement.py 0:20000

A program is known by its number, so a run can be split into ranges, and `N:N+1` repeats one.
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
from numba_oracle import through_numba

from jupyter_graphmode.runtime import faults

_LARGE_EVERY = 199
_ARRAYS_EVERY = 5


def program_of(number):
    if number % _ARRAYS_EVERY:
        return object_programs.random_program(number)
    return array_programs.random_program(number, large=number % _LARGE_EVERY == 0)


BACK_ENDS = {
    "native": lambda number: contextlib.nullcontext(),
    "numba": lambda number: through_numba(),
    # Every third program is stopped at one of its polls.
    "emulator": lambda number: emulated(fail_at=None if number % 3 else number // 3 % 8),
}


def compare(number, back_end):
    """Asserts that the two runs agree, and says whether a kernel ran."""
    program = program_of(number)
    with BACK_ENDS[back_end](number):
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
    parser.add_argument("--back-end", choices=BACK_ENDS, default="native")
    arguments = parser.parse_args()
    faults.raise_faults = True
    gc.set_threshold(50_000)
    numbers, counts = range(*map(int, arguments.numbers.split(":"))), collections.Counter()
    for number in numbers:
        try:
            ran = compare(number, arguments.back_end)
        except Exception:
            print(
                f"# Program {number}\n{program_of(number)}\n{traceback.format_exc(-3)}", flush=True
            )
        else:
            counts.update(agree=1, ran=ran)
    print(f"{counts['agree']:,} of {len(numbers):,} programs agree; {counts['ran']:,} ran a kernel")
    return counts["agree"] < len(numbers)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as cache:
        os.environ.setdefault("GRAPHMODE_CACHE_DIR", cache)
        sys.exit(main())
