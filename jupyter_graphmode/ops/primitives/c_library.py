"""The C library that CPython itself calls, and its floating-point flags."""

import ctypes
import sys
from collections.abc import Callable
from typing import Any

# Its calls keep the GIL. On Windows, other C libraries in the process export the same names.
C_LIBRARY = ctypes.PyDLL("ucrtbase" if sys.platform == "win32" else None)
_ANY_FLAG = 0x3F


def take_flags(wanted: int) -> int:
    """Those of the wanted flags that this thread has raised. They are lowered again."""
    raised: int = C_LIBRARY.fetestexcept(wanted)
    if raised:
        C_LIBRARY.feclearexcept(raised)
    return raised


def c_function(name: str, kind: Any) -> Callable[..., Any]:
    """One that takes and gives a value of that ctypes type."""
    return ctypes.PYFUNCTYPE(kind, kind)((name, C_LIBRARY))


def flags_raised_by(name: str, operand: float) -> int:
    function = c_function(name, ctypes.c_double)
    take_flags(_ANY_FLAG)
    function(operand)
    return take_flags(_ANY_FLAG)
