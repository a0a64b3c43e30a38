"""Generated array programs against NumPy. Set GRAPHMODE_TEST_SEEDS=START:STOP for a longer run.

A program takes about 0.1 s on the executor or the emulator, and 0.3 s compiled.
"""

import os

import oracle
import pytest
from array_programs import random_program, warning_program
from emulator import emulated
from stages import Stages

from jupyter_graphmode.passes.pipeline import SIMPLIFYING


def seeds(quick):
    chosen = os.environ.get("GRAPHMODE_TEST_SEEDS")
    return range(*map(int, chosen.split(":"))) if chosen else range(quick)


def agrees(seed, **options):
    """Whether native code ran. The program is printed for pytest to show after a failure."""
    program = random_program(seed, **options)
    print(f"# Seed {seed}\n{program}")
    return oracle.check(*program, native=False).report.kernel_calls > 0


def share_that(test, seeds, capsys):
    count = 0
    for seed in seeds:
        capsys.readouterr()
        count += test(seed)
    return count / len(seeds)


def test_every_pass_keeps_the_meaning(capsys):
    def finishes(seed):
        program = random_program(seed)
        print(f"# Seed {seed}\n{program}")
        stages = Stages(*program)
        return not stages.declined and stages.apply(*SIMPLIFYING).finishes

    assert share_that(finishes, seeds(40), capsys) > 0.4


def test_emulated(capsys):
    def test(seed):
        # Every third program is stopped at one of its polls.
        with emulated(fail_at=None if seed % 3 else seed // 3 % 8):
            return agrees(seed)

    assert share_that(test, seeds(100), capsys) > 0.85


def test_emulated_with_library_calls(capsys):
    with emulated():
        assert share_that(lambda seed: agrees(seed, library=True), seeds(30), capsys) > 0.85


def test_emulated_with_an_allocation_refused(capsys):
    def test(seed):
        with emulated(starve_at=seed % 4):
            error = oracle.run(*random_program(seed)).error
        if error and error[0] is MemoryError:
            return False  # in mid-statement and after a write, Python cannot take over
        with emulated(starve_at=seed % 4):
            return agrees(seed)

    assert share_that(test, seeds(20), capsys) > 0.8


@pytest.mark.parametrize("large", [False, True], ids=["small", "large"])
def test_compiled(large, capsys):
    assert share_that(lambda seed: agrees(2 * seed + large, large=large), seeds(8), capsys) > 0.85


def test_warnings(capsys):
    def warns(seed):
        program = warning_program(seed)
        print(f"# Seed {seed}\n{program}")
        want, got = oracle.run(*program, None), oracle.run(*program)
        assert oracle.float_errors(got) == oracle.float_errors(want)
        assert got.report.kernel_calls
        return bool(want.warnings)

    assert 0.15 < share_that(warns, seeds(30), capsys) < 0.85
