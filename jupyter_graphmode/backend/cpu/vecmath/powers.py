"""x^y = exp(y log|x|), with the special cases of C99's pow.

An absolute error in the product becomes a relative error in the result, and the product reaches
745 in float64, so it is carried in two floats.
"""

import math
from fractions import Fraction

from .arithmetic import exact_product
from .exponential import exp_of_sum
from .intrinsics import binary
from .logarithm import extended_log
from .real import Real


@binary
def power(x: Real, y: Real) -> Real:
    base = abs(x)
    log_high, log_low = extended_log(base)
    # Two thirds of y undoes the factor in `extended_log`.
    high, low = x.format.split(Fraction(2, 3))
    y_high, y_low = exact_product(y, y.constant(high))
    product, error = exact_product(y_high, log_high)
    error = y.mul_add(low, y_low).mul_add(log_high, error)
    magnitude = exp_of_sum(product, y_high.mul_add(log_low, error))
    # Zeros and infinities have come out right, except where the product was 0 * inf or 0 * NaN.
    magnitude = (base.equals(1) | y.equals(0)).choose(1, magnitude)

    integral = y.is_integer()
    odd = integral & ~(y * 0.5).is_integer()
    undefined = (x < 0) & (x > -math.inf) & ~integral
    return undefined.choose(math.nan, odd.choose(magnitude.with_sign_of(x), magnitude))
