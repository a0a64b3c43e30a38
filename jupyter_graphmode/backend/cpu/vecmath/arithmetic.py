"""Building blocks shared by the functions: polynomials, rounding and error-free operations."""

from collections.abc import Sequence
from fractions import Fraction
from functools import reduce

from .real import Bits, Real

LN2 = Fraction("0.69314718055994530941723212145817656807550013436025525412068")
LN10 = Fraction("2.30258509299404568401799145468436420760110148862877297603333")
HALF_PI = Fraction("1.57079632679489661923132169163975144209858469968755291048747")


def polynomial(x: Real, coefficients: Sequence[float]) -> Real:
    """Evaluate a polynomial given lowest degree first.

    Estrin's scheme, because these loops wait on latency more than on arithmetic units.
    """
    terms = [x.constant(coefficient) for coefficient in coefficients]
    while len(terms) > 3:
        pairs = [high.mul_add(x, low) for low, high in zip(terms[::2], terms[1::2], strict=False)]
        terms = pairs + terms[2 * len(pairs) :]
        x = x * x
    return reduce(lambda total, term: total.mul_add(x, term), reversed(terms))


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
