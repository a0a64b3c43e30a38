"""Building blocks shared by the functions: polynomials, rounding and error-free operations."""

from collections.abc import Sequence
from fractions import Fraction

from .real import Bits, Real

LN2 = Fraction("0.69314718055994530941723212145817656807550013436025525412068")
LN10 = Fraction("2.30258509299404568401799145468436420760110148862877297603333")
HALF_PI = Fraction("1.57079632679489661923132169163975144209858469968755291048747")


def polynomial(x: Real, coefficients: Sequence[float]) -> Real:
    """Evaluate a polynomial given lowest degree first."""
    if len(coefficients) <= 6:
        return _horner(x, coefficients)
    # Two chains in x^2 halve the latency. The constant goes in last, so only one rounding counts.
    square = x * x
    odd, even = _horner(square, coefficients[1::2]), _horner(square, coefficients[2::2])
    return even.mul_add(x, odd).mul_add(x, coefficients[0])


def _horner(x: Real, coefficients: Sequence[float]) -> Real:
    total = x.constant(coefficients[-1])
    for coefficient in reversed(coefficients[:-1]):
        total = total.mul_add(x, coefficient)
    return total


def nearest_integer(x: Real, factor: float, offset: int = 0) -> tuple[Real, Bits]:
    """The integer k nearest `x * factor`, and a word whose low bits are `k + offset`.

    Adding 1.5 * 2^mantissa pushes the fraction out of the significand. Unlike a conversion, this
    is defined for every input and has a vector form on every CPU.
    """
    shift = 1.5 * 2.0**x.format.mantissa + offset
    shifted = x.mul_add(factor, shift)
    return shifted - shift, shifted.bits()


def power_of_two(biased_exponent: Bits) -> Real:
    """The float that has the word's low bits as its exponent field."""
    return (biased_exponent << biased_exponent.site.format.mantissa).as_real()


def exact_sum(large: Real, small: Real) -> tuple[Real, Real]:
    """The rounded sum and its error. `large` must be zero or the larger in magnitude."""
    total = large + small
    return total, (large - total) + small


def exact_product(a: Real, b: Real) -> tuple[Real, Real]:
    """The rounded product and its error."""
    product = a * b
    return product, product_minus(a, b, product)


def product_minus(a: Real, b: Real, near: Real) -> Real:
    """`a * b - near` to full precision, where the two almost cancel."""
    if a.site.has_fma:
        return a.mul_add(b, -near)
    a_high, a_low = _halves(a)
    b_high, b_low = _halves(b)
    return a_high * b_high - near + a_high * b_low + a_low * b_high + a_low * b_low


def _halves(x: Real) -> tuple[Real, Real]:
    # Masking cannot overflow, as Veltkamp's multiplication can.
    high = (x.bits() & -(1 << (x.format.mantissa // 2 + 1))).as_real()
    return high, x - high
