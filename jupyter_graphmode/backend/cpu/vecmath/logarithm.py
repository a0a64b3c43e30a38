"""Logarithms: write x = 2^e (1 + f) with 1 + f between sqrt(1/2) and sqrt(2).

Then log(1 + f) = 2 atanh(s) for s = f / (2 + f). One division costs less than the dozen extra
terms that a series in f needs, and less than a table, which takes a gather.
"""

import math
from fractions import Fraction

from .arithmetic import LN2, LN10, exact_product, exact_sum, polynomial, product_minus
from .coefficients import LOG, LOG_TAIL
from .exponential import ln2_parts
from .intrinsics import unary
from .real import Real


@unary
def log(x: Real) -> Real:
    e, f = _decompose(x)
    high, low = ln2_parts(x.format)
    s, slope = _beyond_linear(f)
    return _with_special_cases(x, e.mul_add(high, f + s.mul_add(slope, e * low)))


@unary
def log1p(x: Real) -> Real:
    u = x + 1
    e, f = _decompose_normal(u)
    high, low = ln2_parts(x.format)
    s, slope = _beyond_linear(f)
    lost = (x - (u - 1)) / u  # what rounding 1 + x took from the logarithm, to first order
    result = e.mul_add(high, f + s.mul_add(slope, e.mul_add(low, lost)))
    return x.equals(0).choose(x, _with_special_cases(u, result))


@unary
def log2(x: Real) -> Real:
    e, f = _decompose(x)
    return _with_special_cases(x, e + _scaled_log1p(f, 1 / LN2, x.constant(0)))


@unary
def log10(x: Real) -> Real:
    e, f = _decompose(x)
    fmt = x.format
    high, low = fmt.split(LN2 / LN10, spare_bits=fmt.width - fmt.mantissa)
    return _with_special_cases(x, e.mul_add(high, _scaled_log1p(f, 1 / LN10, e * low)))


def extended_log(x: Real) -> tuple[Real, Real]:
    """log(x) for x >= 0 as a sum of two floats, with about 11 bits more than one holds.

    The second is meaningless unless the first is finite.
    """
    fmt = x.format
    e, f = _decompose(x)

    divisor, divisor_low = exact_sum(x.constant(2), f)
    reciprocal = x.constant(1) / divisor
    s = f * reciprocal
    s_excess = s.mul_add(divisor_low, product_minus(s, divisor, f)) * reciprocal

    # 2 atanh(s) = 2s + s^3 (2/3 + s^2 P(s^2)), with both factors of the last term in two parts.
    square, square_low = exact_product(s, s)
    cube, cube_low = exact_product(square, s)
    cube_low = square_low.mul_add(s, cube_low)
    two_thirds, two_thirds_low = fmt.split(Fraction(2, 3))
    series = square.mul_add(polynomial(square, LOG_TAIL[fmt.width]), two_thirds_low)
    factor, factor_low = exact_sum(x.constant(two_thirds), series)
    term, low = exact_product(cube, factor)
    low = cube.mul_add(factor_low, cube_low.mul_add(factor, low))
    # The derivative, 2 / (1 - s^2), carries the error of s into the result.
    low = s_excess.mul_add(polynomial(square, (-2, -2, -2)), low)

    ln2_high, ln2_low = ln2_parts(fmt)
    total, first_error = exact_sum(e * ln2_high, s + s)
    total, second_error = exact_sum(total, term)
    total, low = exact_sum(total, e.mul_add(ln2_low, first_error + second_error + low))
    return (x < math.inf).choose(x.equals(0).choose(-math.inf, total), x), low


def _decompose(x: Real) -> tuple[Real, Real]:
    """e and f for a positive finite x."""
    fmt = x.format
    subnormal = x < fmt.smallest_normal
    e, f = _decompose_normal(subnormal.choose(x * 2.0**fmt.mantissa, x))
    return subnormal.choose(e - fmt.mantissa, e), f


def _decompose_normal(x: Real) -> tuple[Real, Real]:
    fmt = x.format
    root_half = fmt.bits_of(math.sqrt(0.5))
    # The addition carries into the exponent field just when the significand reaches sqrt(2).
    word = x.bits() + (fmt.bits_of(1) - root_half)
    significand = ((word & ((1 << fmt.mantissa) - 1)) + root_half).as_real()
    # Converts to float by way of a significand: AVX2 has no conversion from 64-bit integers.
    shift = 2.0**fmt.mantissa
    e = ((word >> fmt.mantissa) | fmt.bits_of(shift)).as_real() - (shift + fmt.bias)
    return e, significand - 1


def _beyond_linear(f: Real) -> tuple[Real, Real]:
    """Two factors of log(1 + f) - f. As 2s = f - s f, the rounding of s reaches only this term."""
    s = f / (f + 2)
    square = s * s
    return s, square.mul_add(polynomial(square, LOG[f.format.width]), -f)


def _scaled_log1p(f: Real, scale: Fraction, small: Real) -> Real:
    """`scale * log(1 + f) + small`."""
    high, low = f.format.split(scale)
    s, slope = _beyond_linear(f)
    return f.mul_add(high, (s * slope).mul_add(high, f.mul_add(low, small)))


def _with_special_cases(x: Real, result: Real) -> Real:
    not_positive = x.equals(0).choose(-math.inf, math.nan)
    return (x > 0).choose(x.equals(math.inf).choose(x, result), not_positive)
