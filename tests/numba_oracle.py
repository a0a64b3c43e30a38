"""Compiles generated modules with `numba.cfunc`, in place of our own lowering."""

import contextlib
import functools

import pytest
from emulator import needs_no_compiler

from jupyter_graphmode.backend import linker
from jupyter_graphmode.runtime import native


@functools.cache
def compiled(source):
    linker.library()  # which supplies the symbols of NumPy's loops
    names = {}
    exec(source, names)
    return names["run"]


@contextlib.contextmanager
def through_numba():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(native, "requested", needs_no_compiler)
        patch.setattr(native, "compiled", compiled)
        yield
