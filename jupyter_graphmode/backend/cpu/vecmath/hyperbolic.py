"""Hyperbolic functions, by their addition formulas around a multiple of ln(2), and inverses."""

import math

from .arithmetic import polynomial, power_of_two
from .coefficients import COTH, EXP
from .exponential import reduce_by_ln2
from .intrinsics import inlined, unary
from .logarithm import log1p
from .real import Real


@unary
def tanh(x: Real) -> Real:
    # With |x| = k ln(2)/2 + r, tanh(k ln(2)/2) = a / b and tanh(r) = r / (1 + c).
    fmt = x.format
    saturated = (fmt.mantissa + 5) * math.log(2) / 2
    r, k = reduce_by_ln2(abs(x).at_most(saturated), fmt.bias, unit=0.5)
    a, b = power_of_two(k) - 1, power_of_two(k) + 1
    square = r * r
    c = square * polynomial(square, COTH[fmt.width])
    return ((a + b.mul_add(r, a * c)) / (b + a.mul_add(r, b * c))).with_sign_of(x)


@unary
def sinh(x: Real) -> Real:
    sinh_k, cosh_k, sinh_r, coshm1_r = _terms(x)
    result = (sinh_k + cosh_k.mul_add(sinh_r, sinh_k * coshm1_r)) * 4
    return (abs(x) < x.format.epsilon).choose(x, result.with_sign_of(x))


@unary
def cosh(x: Real) -> Real:
    sinh_k, cosh_k, sinh_r, coshm1_r = _terms(x)
    return (cosh_k + sinh_k.mul_add(sinh_r, cosh_k * coshm1_r)) * 4


def _terms(x: Real) -> tuple[Real, Real, Real, Real]:
    """For |x| = k ln(2) + r: sinh and cosh of k ln(2), sinh(r) and cosh(r) - 1.

    The first two are divided by four, so that nothing overflows before the result does.
    """
    fmt = x.format
    r, k = reduce_by_ln2(abs(x).at_most((fmt.bias + 3) * math.log(2)), fmt.bias - 3)
    rising = power_of_two(k)
    # 2^-k stops mattering long before its exponent would wrap around.
    capped = rising.at_most(2.0**fmt.mantissa)
    falling = (((2 * fmt.bias - 6) << fmt.mantissa) - capped.bits()).as_real()
    square = r * r
    even, odd = EXP[fmt.width][0::2], EXP[fmt.width][1::2]
    sinh_r = (r * square).mul_add(polynomial(square, odd), r)
    return rising - falling, rising + falling, sinh_r, square * polynomial(square, even)


@unary
def arcsinh(x: Real) -> Real:
    a = abs(x)
    excess = a + a * a / (a.mul_add(a, 1).sqrt() + 1)
    return _log_of_one_plus(excess, a).with_sign_of(x)


@unary
def arccosh(x: Real) -> Real:
    t = x - 1
    return (x < 1).choose(math.nan, _log_of_one_plus(t + t.mul_add(t, t + t).sqrt(), x))


@unary
def arctanh(x: Real) -> Real:
    a = abs(x)
    twice = a + a
    excess = (a < 0.5).choose(twice, 0) + (a < 0.5).choose(twice * a, twice) / (1 - a)
    return (a > 1).choose(math.nan, (inlined(log1p, excess) * 0.5).with_sign_of(x))


def _log_of_one_plus(excess: Real, x: Real) -> Real:
    """log(1 + excess), which is log(2x) long before the square in `excess` overflows."""
    is_large = x > 4 / x.format.epsilon
    return inlined(log1p, is_large.choose(x, excess)) + is_large.choose(math.log(2), 0)
