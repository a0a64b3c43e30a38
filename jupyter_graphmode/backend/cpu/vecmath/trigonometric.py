"""Circular functions: write |x| = k pi/2 + r with |r| <= pi/4, and let k pick the quadrant.

Subtracting pi/2 in pieces keeps r accurate even beside a multiple of pi/2, up to a limit on x;
beyond it libm takes over. sin and cos of one argument share all but their last few instructions.
"""

import math

import numpy as np
from llvmlite import ir
from numba.core import cgutils

from .arithmetic import HALF_PI, nearest_integer, polynomial
from .coefficients import ASIN, ATAN, COS, COT, SIN
from .intrinsics import binary, unary
from .libm import libm_where
from .real import FORMATS, Bits, Condition, Real

# (width, has FMA): log2 of the limit, and the number of pieces that it takes.
_REDUCTION = {(64, True): (40, 3), (32, True): (18, 3), (64, False): (20, 4), (32, False): (11, 5)}
_HARDEST = 6381956970095103 * 2.0**797  # no double is closer to a multiple of pi/2


@unary
def sin(x: Real) -> Real:
    r, k, huge = _reduce(x)
    return _libm_where_huge(huge, "sin", x, _flip_sign(_sine_in_quadrant(r, k), x.bits()))


@unary
def cos(x: Real) -> Real:
    r, k, huge = _reduce(x)
    return _libm_where_huge(huge, "cos", x, _sine_in_quadrant(r, k + 1))


@unary
def tan(x: Real) -> Real:
    # Always in float64: NumPy's float32 tan is so far off that 2 ulp of ours would add up to 5.
    wide = x.converted(FORMATS[64])
    r, k, huge = _reduce(wide)
    square = r * r
    r_cot_r = square.mul_add(polynomial(square, COT[64]), 1)
    odd = k.is_odd()
    result = odd.choose(-r_cot_r, r) / odd.choose(r, r_cot_r)
    return _libm_where_huge(huge, "tan", x, _flip_sign(result, wide.bits()).converted(x.format))


@unary
def arctan(x: Real) -> Real:
    # atan(a) = n pi/4 + atan(t) for t = a, (a - 1) / (a + 1) or -1 / a. a - 1 is exact where used.
    a = abs(x)
    small, large = a < 0.5, a > 2
    t = small.choose(a, large.choose(-1, a - 1) / large.choose(a, a + 1))
    n = small.choose(0, large.choose(2, 1))
    return _eighths_plus_arctan(n, t).with_sign_of(x)


@binary
def arctan2(y: Real, x: Real) -> Real:
    is_steep = abs(y) > abs(x)
    larger, smaller = is_steep.choose(abs(y), abs(x)), is_steep.choose(abs(x), abs(y))
    is_diagonal = smaller * 2 > larger
    shrink = (larger > 1).choose(0.5, 1)  # lest the sum overflow
    rise = is_diagonal.choose((smaller - larger) * shrink, smaller)
    t = rise / is_diagonal.choose(larger.mul_add(shrink, smaller * shrink), larger)
    # Two zeros lie on the axis, and two infinities on the diagonal.
    are_infinite = smaller.equals(math.inf) & larger.equals(math.inf)
    t = (are_infinite | (larger.equals(0) & smaller.equals(0))).choose(0, t)
    n = (is_diagonal | are_infinite).choose(1, 0)
    for is_mirrored, axis in ((is_steep, 2), (x.is_negative(), 4)):
        n, t = is_mirrored.choose(axis - n, n), is_mirrored.choose(-t, t)
    return _eighths_plus_arctan(n, t).with_sign_of(y)


@unary
def arcsin(x: Real) -> Real:
    is_central, angle = _reduced_arcsin(x)
    high, low = x.format.split(HALF_PI)
    return is_central.choose(angle, high - angle.mul_add(2, -low)).with_sign_of(x)


@unary
def arccos(x: Real) -> Real:
    is_central, angle = _reduced_arcsin(x)
    high, low = x.format.split(HALF_PI)
    quarters = is_central.choose(1, (x < 0).choose(2, 0))
    rest = angle.with_sign_of(x).mul_add(is_central.choose(-1, 2), quarters * low)
    return quarters.mul_add(high, rest)


class _LongDouble(ir.Type):  # type: ignore[misc]
    def _to_string(self) -> str:
        return "x86_fp80"


def _libm_where_huge(huge: Condition, name: str, x: Real, otherwise: Real) -> Real:
    """glibc's double functions are up to 14 ulp off there, and its long double ones are not.

    NumPy uses the former on some processors and accurate code of its own on others. We follow it.
    """
    numpys, libms = getattr(np, name)(np.array([_HARDEST]))[0], getattr(math, name)(_HARDEST)
    if numpys != libms and np.finfo(np.longdouble).nmant == 63:
        name = _in_long_double(x.site.builder.module, name)
    return libm_where(huge, name, x, otherwise)


def _in_long_double(module: ir.Module, name: str) -> str:
    """The name of a function of a double that calls libm's for long doubles."""
    double, wide, symbol = ir.DoubleType(), _LongDouble(), f"long_{name}"
    if symbol not in module.globals:
        function = ir.Function(module, ir.FunctionType(double, [double]), symbol)
        function.linkage = "internal"
        builder = ir.IRBuilder(function.append_basic_block())
        callee = cgutils.get_or_insert_function(module, ir.FunctionType(wide, [wide]), f"{name}l")
        result = builder.call(callee, [builder.fpext(function.args[0], wide)])
        builder.ret(builder.fptrunc(result, double))
    return symbol


def _reduced_arcsin(x: Real) -> tuple[Condition, Real]:
    """asin|x| up to 1/2, and beyond that the angle t for which asin|x| = pi/2 - 2t."""
    a = abs(x)
    is_central = ~(a > 0.5)
    square = is_central.choose(a * a, a.mul_add(-0.5, 0.5))
    t = is_central.choose(a, square.sqrt())
    return is_central, (t * square).mul_add(polynomial(square, ASIN[x.format.width]), t)


def _eighths_plus_arctan(n: Real, t: Real) -> Real:
    """n pi/4 + atan(t) for |t| <= 1/2."""
    high, low = t.format.split(HALF_PI / 2)
    square = t * t
    correction = (t * square).mul_add(polynomial(square, ATAN[t.format.width]), n * low)
    return n.mul_add(high, t + correction)


def _reduce(x: Real) -> tuple[Real, Bits, Condition]:
    """r, the low bits of k, and whether x is too large for them to be right."""
    limit_bits, pieces = _REDUCTION[x.format.width, x.site.has_fma]
    r = magnitude = abs(x)
    whole, k = nearest_integer(magnitude, float(1 / HALF_PI))
    # Products must not round: either they are fused, or the pieces leave room for k.
    for piece in x.format.split(HALF_PI, pieces, spare_bits=0 if x.site.has_fma else limit_bits):
        r = whole.mul_add(-piece, r)
    return r, k, magnitude > 2.0**limit_bits


def _sine_in_quadrant(r: Real, k: Bits) -> Real:
    """sin(k pi/2 + r)."""
    width = r.format.width
    square = r * r
    sine = (r * square).mul_add(polynomial(square, SIN[width]), r)
    cosine = square.mul_add(polynomial(square, COS[width]), 1)
    return _flip_sign(k.is_odd().choose(cosine, sine), k << (width - 2))


def _flip_sign(x: Real, word: Bits) -> Real:
    """-x where the word's top bit is set."""
    return (x.bits() ^ (word & (1 << (x.format.width - 1)))).as_real()
