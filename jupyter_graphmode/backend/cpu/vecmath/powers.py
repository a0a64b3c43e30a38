"""x^y = exp(y log|x|), with the special cases of C99's pow.

An absolute error in the product becomes a relative error in the result, and the product reaches
745 in float64, so it is carried in two floats.
"""

import math
from fractions import Fraction

from .arithmetic import LN2, exact_product, nearest_integer, polynomial, product_minus
from .exponential import exp_near_zero, exp_of_sum, ln2_parts, scale
from .intrinsics import binary
from .logarithm import decompose, extended_log, log_series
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
    return _with_sign(x, y, magnitude)


@binary
def modest_power(x: Real, y: Real) -> Real:
    """`power` for 0 < |y| <= 8, where log(m) needs no second float: x^y = 2^(e y) m^y."""
    fmt, base = x.format, abs(x)
    e, m = decompose(base.equals(0).choose(1, base))  # zeros would raise floating-point flags
    f, s, slope = log_series(m)
    whole, _ = nearest_integer(e * y, 1)
    fraction = product_minus(e, y, whole) * float(LN2)
    # The first terms of log(m) choose the power of two, while the division is under way.
    rough = (f * polynomial(f, (1, -0.5227, 0.3197))).mul_add(y, fraction)
    steps, _ = nearest_integer(rough, float(1 / LN2))
    high, low = ln2_parts(fmt)
    lead = product_minus(y, f, steps * high)
    near_one = exp_near_zero((s * y).mul_add(slope, lead + steps.mul_add(-low, fraction)))
    binades = whole + steps
    _, k = nearest_integer(binades, 1, 2 * fmt.bias)
    magnitude = scale(near_one, k, binades, 1)
    inverted = base.equals(0).choose(math.inf, base.equals(math.inf).choose(0, base))
    is_ordinary = (base > 0) & (base < math.inf)
    return _with_sign(x, y, is_ordinary.choose(magnitude, (y < 0).choose(inverted, base)))


@binary
def whole_power(x: Real, y: Real) -> Real:
    """`power` for a constant whole y with 0 < |y| < 64."""
    high, low = _whole_power_in_parts(x, y)
    return (abs(low) < abs(high)).choose(high + low, high)


@binary
def sure_power(x: Real, y: Real) -> Real:
    """What any `pow` that errs by under 0.55 ulp must give, or NaN if it could give either of two.

    y is a constant: a half, or as for `whole_power`.
    """
    root = x.sqrt()
    root_error = -product_minus(root, root, x) / (root + root)
    parts = zip((root, root_error), _whole_power_in_parts(x, y), strict=True)
    high, low = (y.equals(0.5).choose(*pair) for pair in parts)
    nearest = high + low
    is_clear = (nearest + (high - nearest + low) * 1.12).equals(nearest)
    is_ordinary = (abs(nearest) > 1e-120) & (abs(nearest) < 1e120)  # so no error term underflows
    return (is_clear & is_ordinary).choose(nearest, math.nan)


def _whole_power_in_parts(x: Real, y: Real) -> tuple[Real, Real]:
    """Every choice on y folds away, and leaves the few products that its bits ask for."""
    inverse = x.constant(1) / x
    base = (
        (y < 0).choose(inverse, x),
        (y < 0).choose(-product_minus(inverse, x, x.constant(1)) * inverse, 0),
    )
    high, low = base
    for place in (16, 8, 4, 2, 1):
        has_begun = abs(y) > 2 * place - 1
        is_set = ~((abs(y) * (1 / place)).truncated() * 0.5).is_integer()
        for is_wanted, (other, other_low) in ((has_begun, (high, low)), (has_begun & is_set, base)):
            product, error = exact_product(high, other)
            error = high.mul_add(other_low, low.mul_add(other, error))
            high, low = is_wanted.choose(product, high), is_wanted.choose(error, low)
    return high, low


def _with_sign(x: Real, y: Real, magnitude: Real) -> Real:
    integral = y.is_integer()
    odd = integral & ~(y * 0.5).is_integer()
    undefined = (x < 0) & (x > -math.inf) & ~integral
    return undefined.choose(math.nan, odd.choose(magnitude.with_sign_of(x), magnitude))
