"""Generated programs over containers, objects, arrays and draws, against CPython.

Set GRAPHMODE_TEST_SEEDS=START:STOP for a longer run.
"""

import contextlib
import io
import math

import agreement
import numpy as np
from object_programs import picture, random_program
from scalar_programs import define, forms, on_executor
from test_generated_programs import seeds, share_that


def shown(seed):
    """The program is printed for pytest to show after a failure."""
    program = random_program(seed)
    print(f"# Seed {seed}\n{program}")
    return program


def test_on_the_executor(capsys):
    def behaviour(f, run):
        error = None
        with contextlib.redirect_stdout(io.StringIO()) as output:
            try:
                run()
            except Exception as raised:
                error = repr(raised)
        return error, output.getvalue(), picture(f.__globals__)

    def finishes(seed):
        text = shown(seed).as_function()
        f = define(text, math=math, np=np)
        want = behaviour(f, f)
        for name, graph in forms(f):
            fresh = define(text, math=math, np=np)
            assert behaviour(fresh, on_executor(fresh, graph)) == want, name
        return want[0] is None

    assert share_that(finishes, seeds(30), capsys) > 0.6


def test_emulated(capsys):
    def agrees(number):
        print(f"# Program {number}\n{agreement.program_of(number)}")
        return agreement.compare(number, "emulator")

    assert share_that(agrees, seeds(50), capsys) > 0.8
