"""Exponentials: write x = k ln(2) + r with |r| <= ln(2)/2, so that exp(x) = 2^k exp(r)."""

import math

from .arithmetic import LN2, nearest_integer, polynomial, power_of_two
from .coefficients import EXP
from .intrinsics import unary
from .real import Bits, Format, Real


@unary
def exp(x: Real) -> Real:
    lowest, highest = _exponent_range(x.format)
    vanishes = x < lowest * math.log(2)
    # Such lanes compute exp(0) instead, because underflow is slow on some CPUs.
    x = vanishes.choose(0, x.at_most(highest * math.log(2)))
    r, k = reduce_by_ln2(x, 2 * x.format.bias)
    return vanishes.choose(0, _scale(_exp_near_zero(r), k))


@unary
def exp2(x: Real) -> Real:
    lowest, highest = _exponent_range(x.format)
    vanishes = x < lowest
    x = vanishes.choose(0, x.at_most(highest))
    whole, k = nearest_integer(x, 1, 2 * x.format.bias)
    return vanishes.choose(0, _scale(_exp_near_zero((x - whole) * float(LN2)), k))


@unary
def expm1(x: Real) -> Real:
    fmt = x.format
    bounded = x.at_least(-(fmt.mantissa + 4) * math.log(2)).at_most((fmt.bias + 2) * math.log(2))
    high, low, k = _reduce_in_two_parts(bounded, fmt.bias - 2)
    # A quarter of 2^k is finite even where 2^k is not.
    quarter = power_of_two(k)
    result = quarter.mul_add(_expm1_near_zero(high, low), quarter - 0.25) * 4
    return (abs(x) < fmt.epsilon / 4).choose(x, result)


def exp_of_sum(x: Real, tail: Real) -> Real:
    """exp(x + tail) for a tiny tail, which is ignored where x is out of range."""
    lowest, highest = _exponent_range(x.format)
    vanishes, overflows = x < lowest * math.log(2), x > highest * math.log(2)
    high, low, k = _reduce_in_two_parts(vanishes.choose(0, x), 2 * x.format.bias)
    result = _scale(_expm1_near_zero(high, low + tail) + 1, k)
    return vanishes.choose(0, overflows.choose(math.inf, result))


def reduce_by_ln2(x: Real, offset: int, unit: float = 1) -> tuple[Real, Bits]:
    """r and `k + offset`, where x = k ln(2) unit + r and `unit` is a power of two."""
    high, low = ln2_parts(x.format)
    whole, k = nearest_integer(x, float(1 / LN2) / unit, offset)
    return whole.mul_add(-low * unit, whole.mul_add(-high * unit, x)), k


def ln2_parts(fmt: Format) -> list[float]:
    """ln(2) as two floats, the first of which any exponent multiplies exactly."""
    return fmt.split(LN2, spare_bits=fmt.width - fmt.mantissa)


def _reduce_in_two_parts(x: Real, offset: int) -> tuple[Real, Real, Bits]:
    """As `reduce_by_ln2`, with r left as an exact part and a small correction."""
    high, low = ln2_parts(x.format)
    whole, k = nearest_integer(x, float(1 / LN2), offset)
    return whole.mul_add(-high, x), whole * -low, k


def _exponent_range(fmt: Format) -> tuple[int, int]:
    """Powers of two safely past those that round to zero and to infinity."""
    return -fmt.bias - fmt.mantissa - 1, fmt.bias + 2


def _exp_near_zero(r: Real) -> Real:
    return polynomial(r, EXP[r.format.width]).mul_add(r, 1).mul_add(r, 1)


def _expm1_near_zero(high: Real, low: Real) -> Real:
    r = high + low
    return high + (r * r).mul_add(polynomial(r, EXP[r.format.width]), low)


def _scale(x: Real, k: Bits) -> Real:
    """x 2^k, given k plus twice the bias.

    Each half of 2^k is a normal number, so only the last product rounds, overflows or underflows.
    """
    half = k >> 1
    return x * power_of_two(half) * power_of_two(k - half)
