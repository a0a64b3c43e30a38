"""The C library that CPython itself calls, and its floating-point flags."""

import ctypes
import functools
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

# Its calls keep the GIL. On Windows, other C libraries in the process export the same names.
C_LIBRARY = ctypes.PyDLL("ucrtbase" if sys.platform == "win32" else None)
_ANY_FLAG = 0x3F
_SAMPLES = [k / 33 for k in range(1, 33)]


def take_flags(wanted: int) -> int:
    """Those of the wanted flags that this thread has raised. They are lowered again."""
    raised: int = C_LIBRARY.fetestexcept(wanted)
    if raised:
        C_LIBRARY.feclearexcept(raised)
    return raised


def _function(name: str, kind: Any = ctypes.c_double, arity: int = 1) -> Any:
    return ctypes.PYFUNCTYPE(kind, *[kind] * arity)((name, C_LIBRARY))


@functools.cache
def is_in_c_library(function: Callable[..., float], arity: int) -> bool:
    """Whether a function of `math` gives the same as C's of that name."""
    name = function.__name__
    if not hasattr(C_LIBRARY, name):
        return False
    samples = [(x + (name == "acosh"), 0.37)[:arity] for x in _SAMPLES]
    theirs = _function(name, arity=arity)
    return all(theirs(*sample) == function(*sample) for sample in samples)


class _Complex(ctypes.Structure):
    _fields_ = (("real", ctypes.c_double), ("imag", ctypes.c_double))


@functools.cache
def has_complex(ufunc: np.ufunc) -> bool:
    """Whether NumPy calls C's complex function, and C passes a complex number as two doubles."""
    name = f"c{ufunc.__name__}"
    if sys.platform == "win32" or not hasattr(C_LIBRARY, name):  # it passes a pointer
        return False
    samples = [_Complex(3 * x - 1, 2 - 5 * x * x) for x in _SAMPLES]
    results = map(_function(name, _Complex), samples)
    wanted = ufunc([complex(z.real, z.imag) for z in samples]).tolist()
    return bool([complex(z.real, z.imag) for z in results] == wanted)


def flags_raised_by(name: str, operand: float) -> int:
    function = _function(name)
    take_flags(_ANY_FLAG)
    function(operand)
    return take_flags(_ANY_FLAG)
