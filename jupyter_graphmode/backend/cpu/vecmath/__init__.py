"""Transcendental functions that LLVM inlines and vectorises inside Numba kernels.

Each takes float64 or float32 scalars in nopython code and returns the same type, within 4 ulp of
NumPy. An element gets the same value in a vector lane as in scalar code. The algorithms depend on
strict IEEE arithmetic, so a caller must not be compiled with Numba's `fastmath`.
"""

from .exponential import exp, exp2, expm1
from .hyperbolic import cosh, sinh, tanh
from .logarithm import log, log1p, log2, log10
from .powers import power
from .trigonometric import arctan, cos, sin, tan

__all__ = [
    "arctan",
    "cos",
    "cosh",
    "exp",
    "exp2",
    "expm1",
    "log",
    "log1p",
    "log2",
    "log10",
    "power",
    "sin",
    "sinh",
    "tan",
    "tanh",
]
