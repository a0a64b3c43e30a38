"""Python's own complex numbers, as formulas over their parts that round just where CPython does."""

from __future__ import annotations

import functools
import math
import operator
import sys
from collections.abc import Callable
from typing import Any, NamedTuple

from ...ir.errors import Declined
from ...ir.nodes import Node
from ...ir.types import COMPLEX, FLOAT, INT, ScalarType, part_dtype
from ..builder import Builder
from ..merging import choose
from ..numpy.operands import exact_float, need_number
from ..primitives import elementwise as e
from ..primitives.folding import known
from ..registry import defines
from ..scalar_builder import NOT_FINITE, Float, Test
from ..values import Value, is_scalar, literal, refusal
from .imitations import PAIRS, imitation

# From 3.14 a real operand is not made complex first, and a NaN result may be repaired.
_FOLLOWS_C99 = sys.version_info >= (3, 14)
_MAX_SQUARED_EXPONENT = 100


class Parts(NamedTuple):
    real: Float
    imag: Float

    @classmethod
    def of(cls, b: Builder, number: Value) -> Parts:
        if not is_scalar(number):
            raise refusal("a scalar function of", number)
        if number.dtype.kind != "c":
            return cls(Float.of(b, number), Float.of(b, 0))
        kind = ScalarType(part_dtype(number.dtype), number.type.python)
        return cls(*(Float.of(b, b.apply(op, kind, number)) for op in (e.REAL, e.IMAG)))

    def joined(self) -> Node:
        return self.real.b.apply(e.JOIN, COMPLEX, self.real.node, self.imag.node)

    def times(self, other: Parts) -> Parts:
        return _product(self, other, _is_contracted(self.real.b, operator.mul, _product))

    def over(self, other: Parts) -> Parts:
        return _quotient(self, other, _is_contracted(self.real.b, operator.truediv, _quotient))

    def magnitude(self) -> Float:
        # Not a test of the result, which a comparison may never need to compute.
        ((abs(self.real) < 1e300) & (abs(self.imag) < 1e300)).require("a complex number is huge")
        return self.real.apply(e.LIBM_HYPOT, self.imag)

    def phase(self) -> Float:
        angle = self.imag.libm(math.atan2, self.real)
        # Python raises where the angle underflows.
        ((abs(angle) > 1e-300) | self.imag.equals(0)).require("an angle is tiny or NaN")
        return angle

    def is_zero(self) -> Test:
        return self.real.equals(0) & self.imag.equals(0)

    def finite(self) -> Parts:
        (self.real.is_finite() & self.imag.is_finite()).require(NOT_FINITE)
        return self


def _product(z: Parts, w: Parts, is_contracted: bool) -> Parts:
    (p, q), (r, s) = z, w
    if is_contracted:
        return Parts(p.apply(e.FMA, r, -(q * s)), p.apply(e.FMA, s, q * r))
    return Parts(p * r - q * s, p * s + q * r)


def _quotient(z: Parts, w: Parts, is_contracted: bool) -> Parts:
    (p, q), (flat, ratio, scale) = z, _divided_through(w, is_contracted)
    first, second = flat.select(p, q), flat.select(q, p)
    real = first.plus_product(second, ratio, is_contracted)
    imag = flat.select(q, -p).plus_product(flat.select(-p, q), ratio, is_contracted)
    return Parts(real / scale, imag / scale)


def _divided_through(w: Parts, is_contracted: bool) -> tuple[Test, Float, Float]:
    """Smith's method: whether the real part is the larger, the parts' ratio, and the divisor."""
    (~w.is_zero()).require("division by zero")
    flat = abs(w.real) >= abs(w.imag)
    larger, smaller = flat.select(w.real, w.imag), flat.select(w.imag, w.real)
    ratio = smaller / larger
    return flat, ratio, larger.plus_product(smaller, ratio, is_contracted)


def _is_contracted(b: Builder, real: Any, formula: Callable[[Parts, Parts, bool], Parts]) -> bool:
    def plain(b: Builder, z: Node, w: Node, is_contracted: bool = False) -> Node:
        return formula(Parts.of(b, z), Parts.of(b, w), is_contracted).joined()

    return (
        imitation(b, real, PAIRS, plain, functools.partial(plain, is_contracted=True)) is not plain
    )


def _select(test: Test, then: Parts, otherwise: Parts) -> Parts:
    return Parts(test.select(then.real, otherwise.real), test.select(then.imag, otherwise.imag))


def is_python_complex_operation(operands: tuple[Value, ...]) -> bool:
    """`np.float64` is a `float`, so a `complex` on its left takes it for one."""
    types = [operand.type if is_scalar(operand) else None for operand in operands]
    if types == [COMPLEX, ScalarType(FLOAT.dtype)]:
        return True
    return COMPLEX in types and all(isinstance(one, ScalarType) and one.python for one in types)


def complex_operator(b: Builder, op: e.Elementwise, *operands: Node) -> Node:
    if op in (e.EQUAL, e.NOT_EQUAL):
        exact = (exact_float(b, one) if one.type == INT else one for one in operands)
        return b.test(op, *(b.convert(one, COMPLEX) for one in exact))
    if op in (e.NEGATIVE, e.POSITIVE):
        return b.apply(op, COMPLEX, *operands)
    if op is e.ABSOLUTE:
        return Parts.of(b, *operands).magnitude().node
    if op is e.POWER:
        return _power(b, *operands)
    if op not in (e.ADD, e.SUBTRACT, e.MULTIPLY, e.DIVIDE):
        raise Declined(f"`{op.name}` is not defined for complex numbers")
    left, right = (Parts.of(b, operand) for operand in operands)
    are_real = [operand.type != COMPLEX for operand in operands]
    if _FOLLOWS_C99 and any(are_real):
        return _mixed(op, left, right, are_real[0]).joined()
    if op in (e.ADD, e.SUBTRACT):
        return Parts(
            *(one.apply(op, other) for one, other in zip(left, right, strict=True))
        ).joined()
    result = left.times(right) if op is e.MULTIPLY else left.over(right)
    return (result.finite() if _FOLLOWS_C99 else result).joined()


def _mixed(op: e.Elementwise, left: Parts, right: Parts, is_left_real: bool) -> Parts:
    """C99's arithmetic, in which the real operand has no imaginary part at all."""
    (p, q), (r, s) = left, right
    if op is e.ADD:
        return Parts(p + r, s if is_left_real else q)
    if op is e.SUBTRACT:
        return Parts(p - r, -s if is_left_real else q)
    if op is e.MULTIPLY:
        return Parts(p * r, p * s if is_left_real else q * r)
    if not is_left_real:
        (~right.is_zero()).require("division by zero")
        return Parts(p / r, q / r)
    flat, ratio, scale = _divided_through(right, _is_contracted(p.b, operator.truediv, _quotient))
    return Parts(flat.select(p, p * ratio) / scale, -flat.select(p * ratio, p) / scale).finite()


def _power(b: Builder, base: Node, exponent: Node) -> Node:
    if exponent.dtype.kind == "c":  # CPython's formula changed between patch releases
        raise Declined("a complex exponent is not compiled", "use `cmath.exp` and `cmath.log`")
    z, y = Parts.of(b, base), Float.of(b, exponent)
    is_squared = y.apply(e.FLOOR).equals(y) & (abs(y) <= _MAX_SQUARED_EXPONENT)

    def by_angle() -> Node:
        (~z.is_zero()).require("zero is raised to a power")
        length, angle = z.magnitude() ** y, z.phase() * y
        (length > 1e-300).require("a power is tiny or NaN")
        return Parts(length * angle.libm(math.cos), length * angle.libm(math.sin)).finite().joined()

    result: Node = choose(b, is_squared.node, lambda: _by_squaring(b, z, y), by_angle)
    return result


def _by_squaring(b: Builder, z: Parts, y: Float) -> Node:
    count = b.convert(abs(y).node, INT)
    most = _MAX_SQUARED_EXPONENT if known(count) is None else known(count)
    result = one = Parts.of(b, literal(1))
    for place in range(most.bit_length()):
        is_set = b.test(e.NOT_EQUAL, b.index(e.AND, count, 1 << place), 0)
        result, z = _select(Test(b, is_set), result.times(z), result), z.times(z)
    result.finite()
    power: Node = choose(b, (y < 0).node, lambda: one.over(result).finite().joined(), result.joined)
    return power


@defines(complex)
def to_complex(b: Builder, /, real: Value = None, imag: Value = None) -> Node:
    if imag is None:
        return Parts.of(b, literal(0) if real is None else real).joined()
    parts = [literal(0) if real is None else need_number(real), need_number(imag)]
    if any(part.dtype.kind == "c" for part in parts):
        raise Declined("`complex` is compiled for two real parts")
    return Parts(*(Parts.of(b, part).real for part in parts)).joined()
