"""Transcendental functions that LLVM inlines and vectorises inside Numba kernels.

Each takes float64 or float32 scalars in nopython code and returns the same type, within 4 ulp of
NumPy. An element gets the same value in a vector lane as in scalar code. The algorithms depend on
strict IEEE arithmetic, so a caller must not be compiled with Numba's `fastmath`.
"""

from .exponential import exp, exp2, expm1
from .hyperbolic import arccosh, arcsinh, arctanh, cosh, sinh, tanh
from .logarithm import log, log1p, log2, log10
from .powers import power
from .roots import cbrt, hypot
from .special import erf
from .trigonometric import arccos, arcsin, arctan, arctan2, cos, sin, tan

__all__ = [
    "arccos",
    "arccosh",
    "arcsin",
    "arcsinh",
    "arctan",
    "arctan2",
    "arctanh",
    "cbrt",
    "cos",
    "cosh",
    "erf",
    "exp",
    "exp2",
    "expm1",
    "hypot",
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
