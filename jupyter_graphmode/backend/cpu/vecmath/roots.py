"""The cube root, and the root of a sum of squares."""

import math

from .arithmetic import exact_product, nearest_integer, polynomial, power_of_two, product_minus
from .coefficients import CBRT
from .intrinsics import binary, unary
from .logarithm import decompose
from .real import Real


@unary
def cbrt(x: Real) -> Real:
    e, m = decompose(abs(x))
    third, k = nearest_integer(e, 1 / 3, x.format.bias)
    rest = third.mul_add(-3, e)
    above, below = rest > 0, rest < 0
    cube = m * above.choose(2, below.choose(0.5, 1))
    guess = polynomial(m - 1, CBRT[x.format.width])
    guess *= above.choose(2 ** (1 / 3), below.choose(0.5 ** (1 / 3), 1))
    square, error = exact_product(guess, guess)
    excess = error.mul_add(guess, product_minus(square, guess, cube))
    root = guess - guess * excess / cube.mul_add(3, excess * 2)  # Halley's step
    is_ordinary = (abs(x) > 0) & (abs(x) < math.inf)
    return is_ordinary.choose((root * power_of_two(k)).with_sign_of(x), x)


@binary
def hypot(left: Real, right: Real) -> Real:
    x, y, fmt = abs(left), abs(right), left.format
    larger, smaller = (x < y).choose(y, x), (x < y).choose(x, y)
    # A power of two that brings the larger near 1, so that no square overflows or vanishes.
    bounded = larger.at_least(fmt.smallest_normal).at_most(2.0 ** (fmt.bias - 1))
    unit = bounded.bits() & -(1 << fmt.mantissa)
    inverse = ((2 * fmt.bias << fmt.mantissa) - unit).as_real()
    larger, smaller = larger * inverse, smaller * inverse
    result = larger.mul_add(larger, smaller * smaller).sqrt() * unit.as_real()
    return (x.equals(math.inf) | y.equals(math.inf)).choose(math.inf, result)
