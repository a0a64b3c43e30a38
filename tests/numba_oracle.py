"""Compiles generated modules with `numba.cfunc`, in place of our own lowering."""

import contextlib
import functools

import pytest
from emulator import needs_no_compiler

from jupyter_graphmode.backend.jit import linker
from jupyter_graphmode.runtime.native import code


@functools.cache
def compiled(source):
    linker.library()  # which supplies the symbols of NumPy's loops
    names = {}
    exec(source, names)
    return names["run"]


@contextlib.contextmanager
def through_numba():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(code, "requested", needs_no_compiler)
        patch.setattr(code, "compiled", compiled)
        yield
