"""Operator overloading over Python floats in a graph, so that definitions read as formulas.

Nothing here guards by itself: each operation is one total IEEE instruction or C library call.
"""

from __future__ import annotations

import math
import platform
from collections.abc import Callable
from dataclasses import dataclass

from ..ir.errors import Declined
from ..ir.nodes import Node
from ..ir.types import FLOAT
from .builder import Builder
from .merging import choose
from .primitives import elementwise as e
from .primitives.c_library import is_in_c_library
from .primitives.folding import known
from .values import literal

_HAS_GLIBC = platform.libc_ver()[0] == "glibc"
NOT_FINITE = "a power or a `math` function has no finite result"


@dataclass(frozen=True)
class Test:
    b: Builder
    node: Node

    def __and__(self, other: Test) -> Test:
        return Test(self.b, self.b.test(e.AND, self.node, other.node))

    def __or__(self, other: Test) -> Test:
        return Test(self.b, self.b.test(e.OR, self.node, other.node))

    def __invert__(self) -> Test:
        return Test(self.b, self.b.test(e.INVERT, self.node))

    def select(self, then: Float | float, otherwise: Float | float) -> Float:
        return Float(self.b, self.b.select(self.node, _node(then), _node(otherwise)))

    def branch(self, then: Callable[[], Float], otherwise: Callable[[], Float]) -> Float:
        """As `select`, for values that are too costly to compute both."""
        return Float(
            self.b, choose(self.b, self.node, lambda: then().node, lambda: otherwise().node)
        )

    def require(self, reason: str) -> None:
        self.b.guard(self.node, reason)


def scalar_power_for(exponent: Node | float) -> e.Elementwise:
    value = known(exponent) if isinstance(exponent, Node) and exponent.dtype == FLOAT.dtype else 0
    is_plain = value and (value == 0.5 or (abs(value) < 64 and value == int(value)))
    return e.PLAIN_POWER if is_plain and _HAS_GLIBC else e.SCALAR_POWER


def libm(function: Callable[..., float], arity: int) -> e.Elementwise:
    if not is_in_c_library(function, arity):
        raise Declined(f"`math.{function.__name__}` is not the C library's in this build of Python")
    return e.libm(function, arity)


def _operator(
    op: e.Elementwise, reflected: bool = False
) -> Callable[[Float, Float | float], Float]:
    def method(self: Float, other: Float | float) -> Float:
        operands = (_node(other), self.node) if reflected else (self.node, _node(other))
        return Float(self.b, self.b.apply(op, FLOAT, *operands))

    return method


def _comparison(op: e.Elementwise) -> Callable[[Float, Float | float], Test]:
    return lambda self, other: Test(self.b, self.b.test(op, self.node, _node(other)))


@dataclass(frozen=True)
class Float:
    b: Builder
    node: Node

    __add__, __radd__ = _operator(e.ADD), _operator(e.ADD, reflected=True)
    __sub__, __rsub__ = _operator(e.SUBTRACT), _operator(e.SUBTRACT, reflected=True)
    __mul__, __rmul__ = _operator(e.MULTIPLY), _operator(e.MULTIPLY, reflected=True)
    __truediv__, __rtruediv__ = _operator(e.DIVIDE), _operator(e.DIVIDE, reflected=True)
    __lt__, __le__ = _comparison(e.LESS), _comparison(e.LESS_EQUAL)
    __gt__, __ge__ = _comparison(e.GREATER), _comparison(e.GREATER_EQUAL)
    equals = _comparison(e.EQUAL)

    def __pow__(self, exponent: Float | float) -> Float:
        return _operator(scalar_power_for(_node(exponent)))(self, exponent)

    @classmethod
    def of(cls, b: Builder, number: Node | float) -> Float:
        return cls(b, b.convert(number if isinstance(number, Node) else _node(number), FLOAT))

    def __neg__(self) -> Float:
        return self.apply(e.NEGATIVE)

    def __abs__(self) -> Float:
        return self.apply(e.ABSOLUTE)

    def apply(self, op: e.Elementwise, *others: Float | float) -> Float:
        return Float(self.b, self.b.apply(op, FLOAT, self.node, *map(_node, others)))

    def plus_product(self, left: Float, right: Float, is_contracted: bool) -> Float:
        return left.apply(e.FMA, right, self) if is_contracted else self + left * right

    def libm(self, function: Callable[..., float], *others: Float | float) -> Float:
        return self.apply(libm(function, 1 + len(others)), *others)

    def is_finite(self) -> Test:
        return abs(self) < math.inf

    def finite(self) -> Float:
        """Itself. Where it is not finite, Python takes over and may raise."""
        self.is_finite().require(NOT_FINITE)
        return self


def _node(value: Float | float) -> Node:
    node: Node = value.node if isinstance(value, Float) else literal(float(value))
    return node
