"""`cmath`, by CPython's formulas for ordinary values. The others are left to Python."""

import cmath
import functools
import math
from collections.abc import Callable
from typing import Any

from ...ir.nodes import Node
from ...ir.types import COMPLEX
from ..builder import Builder
from ..primitives import elementwise as e
from ..registry import defines
from ..scalar_builder import Float
from ..values import Value
from .imitations import NUMBERS, imitation
from .python_complex import Parts
from .real_math import real_argument

_OUT_OF_RANGE = "the argument of a `cmath` function is tiny, huge or NaN"


def _moderate(x: Float) -> Float:
    (abs(x) < 708).require(_OUT_OF_RANGE)
    return x


def _exp(z: Parts) -> Parts:
    length = _moderate(z.real).libm(math.exp)
    return Parts(length * z.imag.libm(math.cos), length * z.imag.libm(math.sin))


def _log(z: Parts) -> Parts:
    length, x, y = z.magnitude(), abs(z.real), abs(z.imag)
    (length > 1e-300).require(_OUT_OF_RANGE)
    larger, smaller = (x > y).select(x, y), (x > y).select(y, x)
    real = ((length >= 0.71) & (length <= 1.73)).branch(
        lambda: ((larger - 1) * (larger + 1) + smaller * smaller).libm(math.log1p) / 2,
        lambda: length.libm(math.log),
    )
    return Parts(real, z.imag.libm(math.atan2, z.real))


def _log10(z: Parts) -> Parts:
    return Parts(*(part / math.log(10) for part in _log(z)))


def _sqrt(z: Parts) -> Parts:
    x, y = abs(z.real), abs(z.imag)
    (z.is_zero() | ((x + y > 1e-300) & (x + y < 1e300))).require(_OUT_OF_RANGE)
    major = 2 * (x / 8 + (x / 8).apply(e.LIBM_HYPOT, y / 8)).apply(e.SQRT)
    minor = z.is_zero().select(0, y / (2 * major))
    is_right = z.real >= 0
    return Parts(
        is_right.select(major, minor), is_right.select(minor, major).apply(e.COPYSIGN, z.imag)
    )


def _hyperbolic(
    first: Callable[[float], float], second: Callable[[float], float], z: Parts
) -> Parts:
    x = _moderate(z.real)
    return Parts(z.imag.libm(math.cos) * x.libm(first), z.imag.libm(math.sin) * x.libm(second))


_sinh = functools.partial(_hyperbolic, math.sinh, math.cosh)
_cosh = functools.partial(_hyperbolic, math.cosh, math.sinh)


def _tanh(z: Parts) -> Parts:
    x = _moderate(z.real)
    tanh, tan, sech = x.libm(math.tanh), z.imag.libm(math.tan), 1 / x.libm(math.cosh)
    scale = 1 + (tanh * tan) * (tanh * tan)
    return Parts(tanh * (1 + tan * tan) / scale, tan / scale * sech * sech)


def _times_i(z: Parts) -> Parts:
    return Parts(-z.imag, z.real)


def _over_i(z: Parts) -> Parts:
    return Parts(z.imag, -z.real)


def _applied(formula: Callable[[Parts], Parts], b: Builder, number: Value, /) -> Node:
    return formula(Parts.of(b, number)).finite().joined()


def _imitated(real: Any, formula: Callable[[Parts], Parts], b: Builder, number: Value, /) -> Node:
    return imitation(b, real, zip(NUMBERS), functools.partial(_applied, formula))(b, number)


_FORMULAS: dict[object, Callable[[Parts], Parts]] = {
    cmath.exp: _exp,
    cmath.log: _log,
    cmath.log10: _log10,
    cmath.sqrt: _sqrt,
    cmath.sinh: _sinh,
    cmath.cosh: _cosh,
    cmath.tanh: _tanh,
    cmath.sin: lambda z: _over_i(_sinh(_times_i(z))),
    cmath.cos: lambda z: _cosh(_times_i(z)),
    cmath.tan: lambda z: _over_i(_tanh(_times_i(z))),
}
for _function, _formula in _FORMULAS.items():
    defines(_function)(functools.partial(_imitated, _function, _formula))


def _classified(op: e.Elementwise, b: Builder, number: Value, /) -> Node:
    return b.test(op, b.convert(Parts.of(b, number).joined(), COMPLEX))


defines(cmath.isfinite)(functools.partial(_classified, e.IS_FINITE))
defines(cmath.isinf)(functools.partial(_classified, e.IS_INF))
defines(cmath.isnan)(functools.partial(_classified, e.IS_NAN))


@defines(cmath.phase)
def phase(b: Builder, number: Value, /) -> Node:
    return Parts.of(b, number).phase().node


@defines(cmath.polar)
def polar(b: Builder, number: Value, /) -> tuple[Node, Node]:
    z = Parts.of(b, number)
    return z.magnitude().node, z.phase().node


@defines(cmath.rect)
def rectangular(b: Builder, radius: Value, angle: Value, /) -> Node:
    r, phi = real_argument(b, radius), real_argument(b, angle)
    return Parts(r * phi.libm(math.cos), r * phi.libm(math.sin)).finite().joined()
