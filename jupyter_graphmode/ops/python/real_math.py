"""`math`, to the bit: by the C library that CPython calls, or else by CPython's own formula.

Where a result is not finite Python takes over, and raises if it would.
"""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

from ...ir.errors import Declined
from ...ir.nodes import Node
from ...ir.types import INT
from ..builder import Builder
from ..numpy.operands import require_between
from ..primitives import elementwise as e
from ..registry import defines
from ..scalar_builder import Float, libm
from ..values import Value, is_python_number, is_scalar, literal, refusal
from .imitations import imitation

OVERFLOW = "an integer outgrew 64 bits"
_MAX_DECIMALS = 22  # the last power of ten that a float holds exactly


def real_scalar(value: Value) -> Node:
    if not is_scalar(value) or value.dtype.kind == "c":
        raise refusal("a real scalar function of", value)
    node: Node = value
    return node


def real_argument(b: Builder, value: Value) -> Float:
    return Float.of(b, real_scalar(value))


def _from_libm(op: e.Elementwise, arity: int, b: Builder, /, *numbers: Value) -> Node:
    if len(numbers) != arity:
        raise Declined(f"this `math` function is not compiled with {len(numbers)} arguments")
    first, *others = (real_argument(b, number) for number in numbers)
    if op in (e.IS_FINITE, e.IS_NAN, e.IS_INF):
        return b.test(op, first.node)
    result = first.apply(op, *others)
    return (result if op in (e.ABSOLUTE, e.COPYSIGN) else result.finite()).node


def _by_c_library(function: Callable[..., float], arity: int, b: Builder, /, *args: Value) -> Node:
    return _from_libm(libm(function, arity), arity, b, *args)


_UNARY: dict[Callable[..., Any], e.Elementwise] = {
    math.sqrt: e.SQRT,
    math.fabs: e.ABSOLUTE,
    math.isfinite: e.IS_FINITE,
    math.isnan: e.IS_NAN,
    math.isinf: e.IS_INF,
}
for _function in (
    *(math.exp, math.exp2, math.expm1, math.log2, math.log10, math.log1p),
    *(math.sin, math.cos, math.tan, math.asin, math.acos, math.atan),
    *(math.sinh, math.cosh, math.tanh, math.asinh, math.acosh, math.atanh),
    *(math.erf, math.erfc, math.cbrt),
):
    defines(_function)(functools.partial(_by_c_library, _function, 1))
for _function, _op in _UNARY.items():
    defines(_function)(functools.partial(_from_libm, _op, 1))
for _binary in (math.atan2, math.fmod, math.remainder, math.nextafter):
    defines(_binary)(functools.partial(_by_c_library, _binary, 2))
defines(math.copysign)(functools.partial(_from_libm, e.COPYSIGN, 2))


@defines(math.pow)
def power(b: Builder, base: Value, exponent: Value, /) -> Node:
    return (real_argument(b, base) ** real_argument(b, exponent)).finite().node


@defines(math.log)
def logarithm(b: Builder, x: Value, base: Value = None, /) -> Node:
    natural = real_argument(b, x).libm(math.log).finite()
    if base is None:
        return natural.node
    return (natural / real_argument(b, base).libm(math.log).finite()).finite().node


@defines(math.degrees)
def degrees(b: Builder, x: Value, /) -> Node:
    return (real_argument(b, x) * (180 / math.pi)).node


@defines(math.radians)
def radians(b: Builder, x: Value, /) -> Node:
    return (real_argument(b, x) * (math.pi / 180)).node


@defines(math.modf)
def fraction_and_whole(b: Builder, number: Value, /) -> tuple[Node, Node]:
    x = real_argument(b, number).finite()
    whole = x.apply(e.TRUNC)
    return (x - whole).apply(e.COPYSIGN, x).node, whole.node


@defines(math.ldexp)
def scaled(b: Builder, number: Value, exponent: Value, /) -> Node:
    if real_scalar(exponent).type != INT:
        raise refusal("`math.ldexp` with", exponent, "use `int`")
    require_between(b, exponent, -1074, 1023, "an exponent is out of a float's range")
    return (real_argument(b, number) * Float.of(b, exponent).libm(math.exp2)).finite().node


@defines(math.isclose)
def is_close(
    b_: Builder, /, a: Value, b: Value, *, rel_tol: Value = None, abs_tol: Value = None
) -> Node:
    x, y = real_argument(b_, a), real_argument(b_, b)
    relative = real_argument(b_, literal(1e-9) if rel_tol is None else rel_tol)
    absolute = real_argument(b_, literal(0) if abs_tol is None else abs_tol)
    (~((relative < 0) | (absolute < 0))).require("a tolerance is negative")
    gap = abs(y - x)
    is_near = (gap <= abs(relative * y)) | (gap <= abs(relative * x)) | (gap <= absolute)
    return (x.equals(y) | (is_near & x.is_finite() & y.is_finite())).node


@defines(math.hypot)
def hypot(b: Builder, /, *coordinates: Value) -> Node:
    return _length([real_argument(b, one) for one in coordinates])


@defines(math.dist)
def distance(b: Builder, p: Value, q: Value, /) -> Node:
    if not (type(p) is type(q) is tuple and len(p) == len(q)):
        raise Declined("`math.dist` is compiled for two tuples of one length")
    return _length([real_argument(b, x) - real_argument(b, y) for x, y in zip(p, q, strict=True)])


def _length(coordinates: Sequence[Float]) -> Node:
    """CPython rounds a result of twice the precision. So does this, and leaves near a tie."""
    if not coordinates:
        raise Declined("a length is given no coordinates")
    total = lost = Float.of(coordinates[0].b, 0)
    for x in coordinates:
        square = x * x
        rounded = total + square
        added = rounded - total
        lost += x.apply(e.FMA, x, -square) + ((total - (rounded - added)) + (square - added))
        total = rounded
    is_zero = functools.reduce(lambda so_far, x: so_far & x.equals(0), coordinates, total <= 0)
    root = total.apply(e.SQRT)
    correction = is_zero.select(0, (root.apply(e.FMA, -root, total) + lost) / (2 * root))
    is_clear = (root + correction * (1 - 1e-10)).equals(root + correction * (1 + 1e-10))
    is_ordinary = is_clear & (total > 1e-260) & (total < 1e300)
    (is_zero | is_ordinary).require("a length is tiny, huge or hard to round")
    return (root + correction).node


def rounded_to(b: Builder, number: Node, ndigits: Value) -> Node:
    """`round(float, ndigits)`: the float nearest to the decimal that is nearest to the number."""
    places = b.static(ndigits, "the number of digits")
    if type(places) is not int or not 0 <= places <= _MAX_DECIMALS:
        raise Declined(f"`round` is compiled for 0 to {_MAX_DECIMALS} digits")
    x, scale = Float.of(b, number), 10.0**places
    shifted = x * scale
    (abs(shifted) < 2.0**51).require("a number to round is NaN or huge")
    nearest, lost = shifted.apply(e.RINT), x.apply(e.FMA, scale, -shifted)
    only_seems_a_tie = abs(shifted - nearest).equals(0.5) & ~lost.equals(0)
    whole = only_seems_a_tie.select(shifted + (lost > 0).select(0.5, -0.5), nearest)
    return (whole / scale).apply(e.COPYSIGN, x).node


# Lanczos's approximation with g = 6.0246800..., as a quotient of polynomials, lowest degree first.
_LANCZOS_G = 6.024680040776729583740234375
_LANCZOS = (
    (23531376880.410759688572007674451636754734846804940, 0),
    (42919803642.649098768957899047001988850926355848959, 39916800),
    (35711959237.355668049440185451547166705960488635843, 120543840),
    (17921034426.037209699919755754458931112671403265390, 150917976),
    (6039542586.3520280050642916443072979210699388420708, 105258076),
    (1439720407.3117216736632230727949123939715485786772, 45995730),
    (248874557.86205415651146038641322942321632125127801, 13339535),
    (31426415.585400194380614231628318205362874684987640, 2637558),
    (2876370.6289353724412254090516208496135991145378768, 357423),
    (186056.26539522349504029498971604569928220784236328, 32670),
    (8071.6720023658162106380029022722506138218516325024, 1925),
    (210.82427775157934587250973392071336271166969580291, 66),
    (2.5066282746310002701649081771338373386264310793408, 1),
)


def _lanczos(x: Float) -> Float:
    def quotient(step: Callable[[Float], Float], terms: Sequence[tuple[float, float]]) -> Float:
        top, bottom = (Float.of(x.b, first) for first in terms[0])
        for upper, lower in terms[1:]:
            top, bottom = step(top) + upper, step(bottom) + lower
        return top / bottom

    (x > 1e-20).require("the gamma function is compiled for positive numbers")
    return (x < 5).branch(
        lambda: quotient(lambda total: total * x, _LANCZOS[::-1]),
        lambda: quotient(lambda total: total / x, _LANCZOS),
    )


def _log_gamma(b: Builder, number: Value, /) -> Node:
    x = real_argument(b, number)
    result = _lanczos(x).libm(math.log) - _LANCZOS_G
    result += (x - 0.5) * ((x + _LANCZOS_G - 0.5).libm(math.log) - 1)
    return (x.equals(1) | x.equals(2)).select(0, result).finite().node


def _gamma(b: Builder, number: Value, /) -> Node:
    x, shift = real_argument(b, number), _LANCZOS_G - 0.5
    y = x + shift
    lost = (x > shift).select(y - x - shift, y - shift - x) * _LANCZOS_G / y
    result = _lanczos(x) / y.libm(math.exp)
    result += lost * result
    power = y ** (x < 140).select(x - 0.5, x / 2 - 0.25)  # in two halves where it would overflow
    result = result * power * (x < 140).select(1, power)
    for whole in range(1, 24):
        result = x.equals(whole).select(math.factorial(whole - 1), result)
    return result.finite().node


_GAMMA_SAMPLES = [(0.37 + 0.93 * k,) for k in range(8)]


@defines(math.lgamma)
def log_gamma(b: Builder, number: Value, /) -> Node:
    return imitation(b, math.lgamma, _GAMMA_SAMPLES, _log_gamma)(b, number)


@defines(math.gamma)
def gamma(b: Builder, number: Value, /) -> Node:
    return imitation(b, math.gamma, _GAMMA_SAMPLES, _gamma)(b, number)


def _count(b: Builder, value: Value) -> Node:
    count = b.integer(value, "an argument")
    b.guard(b.test(e.GREATER_EQUAL, count, 0), "an argument is negative")
    return count


def _fitting(b: Builder, op: e.Elementwise, *operands: Node) -> Node:
    result = b.apply(op, INT, *operands)
    b.guard(b.test(e.GREATER_EQUAL, result, 0), OVERFLOW)
    return result


@defines(math.gcd)
def greatest_common_divisor(b: Builder, /, *numbers: Value) -> Node:
    result = literal(0)
    for number in numbers:
        result = _fitting(b, e.WHOLE_GCD, result, b.integer(number, "an argument"))
    return b.convert(result, INT)


@defines(math.lcm)
def least_common_multiple(b: Builder, /, *numbers: Value) -> Node:
    result = literal(1)
    for number in numbers:
        size = _fitting(b, e.ABSOLUTE, b.integer(number, "an argument"))
        share = b.index(e.FLOOR_DIVIDE, result, b.index(e.WHOLE_GCD, result, size))
        b.guard(b.test(e.PRODUCT_FITS, share, size), OVERFLOW)
        result = b.index(e.MULTIPLY, share, size)
    return b.convert(result, INT)


@defines(math.isqrt)
def whole_root(b: Builder, number: Value, /) -> Node:
    n = _count(b, number)
    root = b.convert(Float.of(b, n).apply(e.SQRT).node, INT)  # right, or one too large
    return b.select(
        b.test(e.GREATER, b.index(e.MULTIPLY, root, root), n), b.index(e.ADD, root, -1), root
    )


@defines(math.comb)
def combinations(b: Builder, n: Value, k: Value, /) -> Node:
    return _fitting(b, e.COMBINATIONS, _count(b, n), _count(b, k))


@defines(math.perm)
def permutations(b: Builder, n: Value, k: Value = None, /) -> Node:
    return _fitting(b, e.PERMUTATIONS, _count(b, n), _count(b, n if k is None else k))


@defines(math.factorial)
def factorial(b: Builder, n: Value, /) -> Node:
    return permutations(b, n)


def modular_power(b: Builder, base: Value, exponent: Value, modulus: Value) -> Node:
    if not all(is_python_number(one) and one.type == INT for one in (base, exponent, modulus)):
        raise Declined("`pow` with a modulus is compiled for Python's integers")
    b.guard(b.test(e.GREATER, modulus, 0), "a modulus is not positive")
    return b.index(
        e.MODULAR_POWER, b.index(e.REMAINDER, base, modulus), _count(b, exponent), modulus
    )
