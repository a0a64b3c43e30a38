"""Exponentials: write x = k ln(2) + r with |r| <= ln(2)/2, so that exp(x) = 2^k exp(r)."""

import math

from .arithmetic import LN2, nearest_integer, polynomial, power_of_two
from .coefficients import EXP
from .intrinsics import unary
from .real import Bits, Condition, Format, Real


@unary
def exp(x: Real) -> Real:
    r, k = reduce_by_ln2(_unless_vanishing(x, math.log(2)), 2 * x.format.bias)
    return scale(exp_near_zero(r), k, x, math.log(2))


@unary
def exp2(x: Real) -> Real:
    tame = _unless_vanishing(x, 1)
    whole, k = nearest_integer(tame, 1, 2 * x.format.bias)
    return scale(exp_near_zero((tame - whole) * float(LN2)), k, x, 1)


@unary
def expm1(x: Real) -> Real:
    fmt = x.format
    bounded = x.at_least(-(fmt.mantissa + 4) * math.log(2)).at_most((fmt.bias + 2) * math.log(2))
    high, low = ln2_parts(fmt)
    whole, k = nearest_integer(bounded, float(1 / LN2), fmt.bias - 2)
    near_zero = _expm1_near_zero(whole.mul_add(-high, bounded), whole * -low)
    # A quarter of 2^k is finite even where 2^k is not.
    quarter = power_of_two(k)
    result = quarter.mul_add(near_zero, quarter - 0.25) * 4
    return (abs(x) < fmt.epsilon / 4).choose(x, result)


def exp_of_sum(x: Real, tail: Real) -> Real:
    """exp(x + tail) for |tail| < 1/4. The tail is ignored where x is out of range."""
    high, low = ln2_parts(x.format)
    whole, k = nearest_integer(x + tail, float(1 / LN2), 2 * x.format.bias)
    near_one = _expm1_near_zero(whole.mul_add(-high, x), whole.mul_add(-low, tail)) + 1
    return scale(near_one, k, x, math.log(2))


def reduce_by_ln2(x: Real, offset: int, unit: float = 1) -> tuple[Real, Bits]:
    """r and `k + offset`, where x = k ln(2) unit + r and `unit` is a power of two."""
    high, low = ln2_parts(x.format)
    whole, k = nearest_integer(x, float(1 / LN2) / unit, offset)
    return whole.mul_add(-low * unit, whole.mul_add(-high * unit, x)), k


def ln2_parts(fmt: Format) -> list[float]:
    """ln(2) as two floats, the first of which any exponent multiplies exactly."""
    return fmt.split(LN2, spare_bits=fmt.width - fmt.mantissa)


def exp_near_zero(r: Real) -> Real:
    return polynomial(r, EXP[r.format.width]).mul_add(r, 1).mul_add(r, 1)


def _expm1_near_zero(high: Real, low: Real) -> Real:
    r = high + low
    return high + (r * r).mul_add(polynomial(r, EXP[r.format.width]), low)


def _vanishes(x: Real, step: float) -> Condition:
    return x < -(x.format.bias + x.format.mantissa + 1) * step


def _unless_vanishing(x: Real, step: float) -> Real:
    """Such arguments are common, and working on them would raise floating-point flags."""
    return _vanishes(x, step).choose(0, x)


def scale(near_one: Real, k: Bits, x: Real, step: float) -> Real:
    """`near_one` 2^k, given k plus twice the bias, or the limit where `x / step` is out of range.

    Each half of 2^k is a normal number, so only the last product rounds, overflows or underflows.
    """
    vanishes, overflows = _vanishes(x, step), x > (x.format.bias + 2) * step
    half = k >> 1
    scaled = near_one * power_of_two(half) * power_of_two(k - half)
    return overflows.choose(math.inf, vanishes.choose(0, scaled))
