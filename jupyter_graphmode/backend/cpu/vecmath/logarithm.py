"""Logarithms: write x = 2^e m with m = 1 + f between sqrt(1/2) and sqrt(2).

Then log(m) = 2 atanh(s) for s = f / (2 + f). One division costs less than the dozen extra
terms that a series in f needs, and less than a table, which takes a gather.
"""

import math
from fractions import Fraction

from .arithmetic import LN2, LN10, exact_product, polynomial, product_minus
from .coefficients import LOG, LOG_TAIL
from .exponential import ln2_parts
from .intrinsics import unary
from .real import Real


@unary
def log(x: Real) -> Real:
    e, m = decompose(x)
    f, s, slope = log_series(m)
    return _with_special_cases(x, e).mul_add(float(LN2), s.mul_add(slope, f))


@unary
def log1p(x: Real) -> Real:
    u = x + 1
    e, m = _decompose_normal(u)
    high, low = ln2_parts(x.format)
    f, s, slope = log_series(m)
    lost = (x - (u - 1)) / u  # what rounding 1 + x took from the logarithm, to first order
    result = e.mul_add(high, f + s.mul_add(slope, e.mul_add(low, lost)))
    return x.equals(0).choose(x, _with_special_cases(u, result))


@unary
def log2(x: Real) -> Real:
    e, m = decompose(x)
    return _with_special_cases(x, e) + _scaled_log(m, 1 / LN2, x.constant(0))


@unary
def log10(x: Real) -> Real:
    e, m = decompose(x)
    fmt = x.format
    high, low = fmt.split(LN2 / LN10, spare_bits=fmt.width - fmt.mantissa)
    return _with_special_cases(x, e).mul_add(high, _scaled_log(m, 1 / LN10, e * low))


def extended_log(x: Real) -> tuple[Real, Real]:
    """3/2 log(x) for x >= 0 as a sum of two floats, with about 11 bits more than one holds.

    The factor turns the series into s (3 + s^2) + ..., whose leading coefficients are exact. The
    second float is below 2^-12 of the first, and meaningless unless the first is finite.
    """
    fmt = x.format
    e, m = decompose(x)
    f = m - 1
    s = f / (m + 1)
    square = s * s

    # What the division left over, times the series' derivative 3 / (1 - s^2), over 2 + f.
    excess = product_minus(s, f, s.mul_add(-2, f))
    correction = excess * s.mul_add(1.5, -1.5) * polynomial(square, (1, 1, 1))

    factor = s.mul_add(s, 3)
    factor_low = (square * square).mul_add(
        polynomial(square, LOG_TAIL[fmt.width]), product_minus(s, s, factor - 3)
    )
    series, series_low = exact_product(s, factor)

    high, low = fmt.split(LN2 * 3 / 2, spare_bits=fmt.width - fmt.mantissa)
    total = e.mul_add(high, series)
    total_low = e.mul_add(low, e.mul_add(high, -total) + series)
    total_low = s.mul_add(factor_low, total_low + (series_low + correction))
    return (x < math.inf).choose(x.equals(0).choose(-math.inf, total), x), total_low


def decompose(x: Real) -> tuple[Real, Real]:
    """e and m for a positive finite x."""
    fmt = x.format
    subnormal = x < fmt.smallest_normal
    e, m = _decompose_normal(subnormal.choose(x * 2.0**fmt.mantissa, x))
    return subnormal.choose(e - fmt.mantissa, e), m


def _decompose_normal(x: Real) -> tuple[Real, Real]:
    fmt = x.format
    root_half = fmt.bits_of(math.sqrt(0.5))
    # The addition carries into the exponent field just when the significand reaches sqrt(2).
    word = x.bits() + (fmt.bits_of(1) - root_half)
    significand = ((word & ((1 << fmt.mantissa) - 1)) + root_half).as_real()
    # Converts to float by way of a significand: AVX2 has no conversion from 64-bit integers.
    shift = 2.0**fmt.mantissa
    e = ((word >> fmt.mantissa) | fmt.bits_of(shift)).as_real() - (shift + fmt.bias)
    return e, significand


def log_series(m: Real) -> tuple[Real, Real, Real]:
    """f, s and a slope such that log(m) = f + s * slope.

    As 2s = f - s f, the exact f can lead, and the rounding of s reaches only the smaller term.
    """
    f = m - 1
    s = f / (m + 1)
    square = s * s
    return f, s, square.mul_add(polynomial(square, LOG[m.format.width]), -f)


def _scaled_log(m: Real, scale: Fraction, small: Real) -> Real:
    """`scale * log(m) + small`."""
    high, low = m.format.split(scale)
    f, s, slope = log_series(m)
    return f.mul_add(high, (s * slope).mul_add(high, f.mul_add(low, small)))


def _with_special_cases(x: Real, otherwise: Real) -> Real:
    """log(x) where that is infinite or NaN.

    m is finite for any x, so it is enough to apply this to e, off the path through the division.
    """
    not_positive = x.equals(0).choose(-math.inf, math.nan)
    return (x > 0).choose(x.equals(math.inf).choose(x, otherwise), not_positive)
