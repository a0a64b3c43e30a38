"""Operator overloading over IRBuilder, so that the algorithms read as formulas.

Every operation is one strict IEEE instruction, fused or not by an explicit choice. LLVM is left no
freedom, which is why vector lanes and the scalar remainder loop agree to the bit.
"""

from __future__ import annotations

import math
import struct
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import NamedTuple

from llvmlite import ir

from ..scalars import call_llvm


@dataclass(frozen=True)
class Format:
    """An IEEE binary format."""

    width: int
    mantissa: int  # stored bits, without the leading one
    type: ir.Type
    struct_code: str

    @property
    def bias(self) -> int:
        return (1 << (self.width - self.mantissa - 2)) - 1

    @property
    def smallest_normal(self) -> float:
        return 2.0 ** (1 - self.bias)

    @property
    def epsilon(self) -> float:
        return 2.0**-self.mantissa

    def bits_of(self, value: float) -> int:
        return int.from_bytes(struct.pack("<" + self.struct_code, value), "little")

    def split(self, value: Fraction, count: int = 2, spare_bits: int = 0) -> list[float]:
        """`count` floats that add up to `value`, largest first.

        All but the last end in `spare_bits` zeros: multiplying them by an integer of that many
        bits is exact.
        """
        parts = []
        for spare in [spare_bits] * (count - 1) + [0]:
            unit = Fraction(2) ** (math.frexp(value)[1] - 1 - self.mantissa + spare)
            part = round(value / unit) * unit
            parts.append(float(part))
            value -= part
        return parts


FORMATS = {64: Format(64, 52, ir.DoubleType(), "d"), 32: Format(32, 23, ir.FloatType(), "f")}


@dataclass(frozen=True)
class Site:
    """Where instructions go, in which format, and whether the CPU has fused multiply-add."""

    builder: ir.IRBuilder
    format: Format
    has_fma: bool


@dataclass(frozen=True)
class Condition:
    """A truth value. Using one never branches: both sides are computed."""

    site: Site
    value: ir.Value

    def __and__(self, other: Condition) -> Condition:
        return Condition(self.site, self.site.builder.and_(self.value, other.value))

    def __or__(self, other: Condition) -> Condition:
        return Condition(self.site, self.site.builder.or_(self.value, other.value))

    def __invert__(self) -> Condition:
        return Condition(self.site, self.site.builder.not_(self.value))

    def choose(self, if_true: Real | float, if_false: Real | float) -> Real:
        operands = _float(self.site, if_true), _float(self.site, if_false)
        return Real(self.site, self.site.builder.select(self.value, *operands))


@dataclass(frozen=True)
class Bits:
    """A wrapping unsigned integer as wide as the float."""

    site: Site
    value: ir.Value

    def _operand(self, other: Bits | int) -> ir.Value:
        return other.value if isinstance(other, Bits) else self.value.type(other)

    def __add__(self, other: Bits | int) -> Bits:
        return Bits(self.site, self.site.builder.add(self.value, self._operand(other)))

    def __sub__(self, other: Bits | int) -> Bits:
        return Bits(self.site, self.site.builder.sub(self.value, self._operand(other)))

    def __rsub__(self, other: int) -> Bits:
        return Bits(self.site, self.site.builder.sub(self._operand(other), self.value))

    def __and__(self, other: Bits | int) -> Bits:
        return Bits(self.site, self.site.builder.and_(self.value, self._operand(other)))

    def __or__(self, other: Bits | int) -> Bits:
        return Bits(self.site, self.site.builder.or_(self.value, self._operand(other)))

    def __xor__(self, other: Bits | int) -> Bits:
        return Bits(self.site, self.site.builder.xor(self.value, self._operand(other)))

    def __lshift__(self, count: int) -> Bits:
        return Bits(self.site, self.site.builder.shl(self.value, self._operand(count)))

    def __rshift__(self, count: int) -> Bits:
        return Bits(self.site, self.site.builder.lshr(self.value, self._operand(count)))

    def is_odd(self) -> Condition:
        test = self.site.builder.icmp_unsigned("!=", (self & 1).value, self._operand(0))
        return Condition(self.site, test)

    def as_real(self) -> Real:
        return Real(self.site, self.site.builder.bitcast(self.value, self.site.format.type))


@dataclass(frozen=True)
class Real:
    """A float. Python numbers mixed with it take its format; comparisons with NaN are false."""

    site: Site
    value: ir.Value

    @property
    def format(self) -> Format:
        return self.site.format

    def constant(self, value: float) -> Real:
        return Real(self.site, _float(self.site, value))

    def __add__(self, other: Real | float) -> Real:
        return Real(self.site, self.site.builder.fadd(self.value, _float(self.site, other)))

    def __sub__(self, other: Real | float) -> Real:
        return Real(self.site, self.site.builder.fsub(self.value, _float(self.site, other)))

    def __rsub__(self, other: float) -> Real:
        return self.constant(other) - self

    def __mul__(self, other: Real | float) -> Real:
        return Real(self.site, self.site.builder.fmul(self.value, _float(self.site, other)))

    def __truediv__(self, other: Real) -> Real:
        return Real(self.site, self.site.builder.fdiv(self.value, other.value))

    def __neg__(self) -> Real:
        return Real(self.site, self.site.builder.fneg(self.value))

    def __abs__(self) -> Real:
        return self._intrinsic("fabs")

    def __lt__(self, other: Real | float) -> Condition:
        return self._compare("<", other)

    def __gt__(self, other: Real | float) -> Condition:
        return self._compare(">", other)

    def equals(self, other: Real | float) -> Condition:
        return self._compare("==", other)

    def at_most(self, bound: float) -> Real:
        """The smaller of the two; NaN stays NaN."""
        return (self > bound).choose(bound, self)

    def at_least(self, bound: float) -> Real:
        """The larger of the two; NaN stays NaN."""
        return (self < bound).choose(bound, self)

    def is_integer(self) -> Condition:
        """True for the infinities too."""
        return self.truncated().equals(self)

    def truncated(self) -> Real:
        return self._intrinsic("trunc")

    def sqrt(self) -> Real:
        return self._intrinsic("sqrt")

    def is_negative(self) -> Condition:
        """By its sign bit, so -0.0 is."""
        return self.constant(1).with_sign_of(self) < 0

    def with_sign_of(self, other: Real) -> Real:
        return self._intrinsic("copysign", other)

    def converted(self, target: Format) -> Real:
        builder = self.site.builder
        convert = builder.fpext if target.width > self.format.width else builder.fptrunc
        return Real(replace(self.site, format=target), convert(self.value, target.type))

    def bits(self) -> Bits:
        return Bits(self.site, self.site.builder.bitcast(self.value, ir.IntType(self.format.width)))

    def mul_add(self, factor: Real | float, addend: Real | float) -> Real:
        """`self * factor + addend`, rounded once where the CPU can and twice elsewhere."""
        if self.site.has_fma:
            return self.fused(factor, addend)
        return self * factor + addend

    def fused(self, factor: Real | float, addend: Real | float) -> Real:
        """`self * factor + addend`, rounded once even if that takes a call."""
        return self._intrinsic("fma", factor, addend)

    def _compare(self, operator: str, other: Real | float) -> Condition:
        test = self.site.builder.fcmp_ordered(operator, self.value, _float(self.site, other))
        return Condition(self.site, test)

    def _intrinsic(self, name: str, *others: Real | float) -> Real:
        operands = [self.value, *(_float(self.site, other) for other in others)]
        return Real(self.site, call_llvm(self.site.builder, name, operands))


class Complex(NamedTuple):
    real: Real
    imag: Real


def _float(site: Site, operand: Real | float) -> ir.Value:
    return operand.value if isinstance(operand, Real) else site.format.type(float(operand))
