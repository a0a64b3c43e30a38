"""NumPy's powers. A known exponent gets products and roots, where these stay within 4 ulp."""

import math

import numpy as np

from ...ir.errors import Declined
from ...ir.nodes import Node, constant
from ...ir.types import BOOL, ScalarType
from ..builder import Builder
from ..inputs.entry import Input
from ..primitives import elementwise as e
from ..primitives.folding import known
from ..values import Value
from .library import call_library
from .operands import map_elements, require_between, size
from .power_shortcuts import has_shortcuts
from .ufunc_loops import by_inner_loop

_EXACT = (1, 2, 0.5, -1) if has_shortcuts() else (1, 2)  # where our code gives NumPy's bits
_MAX_MODEST, _MAX_WHOLE = 8, 63  # the exponents that `modest_power` and `whole_power` take


def power(b: Builder, given_exponent: Value, base: Node, exponent: Node) -> Node:
    dtype = base.dtype
    if dtype.kind == "c":
        return _complex_power(b, base, exponent)
    if b.entry.keeps_bits and dtype.kind == "f" and known(exponent) not in _EXACT:
        shapes = [base.shape] * (not exponent.is_array)
        return call_library(b, np.power, [base, exponent], shapes=shapes)  # type: ignore[no-any-return]
    if exponent.is_array:
        if dtype.kind == "i":  # NumPy raises if one is negative
            raise Declined("an array of signed integer exponents is not compiled", "use floats")
        if b.example(size(b, exponent.shape)) == 1:
            raise Declined("an exponent array of one element is not compiled", "use a number")
        return map_elements(b, e.POWER, dtype, base, exponent)
    if dtype.kind == "i":
        b.guard(b.test(e.GREATER_EQUAL, exponent, 0), "an integer is raised to a negative power")
    value = known(exponent)
    is_input = value is None and isinstance(given_exponent.attr, Input)
    if is_input and b.example(given_exponent) in (2, 0.5):
        value = b.static(given_exponent, "the exponent")
    if value is not None and (result := _small_power(b, base, float(value))):
        return result
    if dtype.kind == "f":
        # NumPy takes a square root for it, which differs from `pow` at -0.0 and -inf.
        b.guard(b.test(e.NOT_EQUAL, exponent, 0.5), "the exponent became 0.5")
        if base.is_array and 0 < abs(b.example(exponent) or 0) <= _MAX_MODEST:
            reason = f"the exponent became 0 or passed {_MAX_MODEST}"
            b.guard(b.test(e.NOT_EQUAL, exponent, 0), reason)
            require_between(b, exponent, -_MAX_MODEST, _MAX_MODEST, reason)
            return map_elements(b, e.MODEST_POWER, dtype, base, exponent)
    return map_elements(b, e.POWER, dtype, base, exponent)


def _small_power(b: Builder, x: Node, exponent: float) -> Node | None:
    def apply(op: e.Elementwise, *operands: Node | float) -> Node:
        kind = ScalarType(x.dtype)
        nodes = (o if isinstance(o, Node) else constant(kind.box(o), kind) for o in operands)
        return map_elements(b, op, BOOL.dtype if op is e.EQUAL else x.dtype, *nodes)

    b.entry.may_round |= x.dtype.kind == "f" and exponent not in _EXACT
    match exponent:
        case 1:
            return apply(e.POSITIVE, x)
        case 2:
            return apply(e.SQUARE, x)
        case 3:
            return apply(e.MULTIPLY, apply(e.SQUARE, x), x)
        case 4:
            return apply(e.SQUARE, apply(e.SQUARE, x))
        case 0.5 if has_shortcuts():
            return apply(e.SQRT, x)
        case -1:
            return apply(e.DIVIDE, 1, x)
        case -2:
            return apply(e.SQUARE, apply(e.DIVIDE, 1, x))
        case 0.5 | -0.5 | 1.5 | -1.5:
            # `pow` treats -0.0 as 0.0 and -inf as inf.
            x = apply(e.SELECT, apply(e.EQUAL, x, -math.inf), math.inf, apply(e.ADD, x, 0))
            root = apply(e.SQRT, x)
            if exponent > 0:
                return root if exponent == 0.5 else apply(e.MULTIPLY, x, root)
            inverse = apply(e.DIVIDE, 1, root)
            return inverse if exponent == -0.5 else apply(e.DIVIDE, inverse, x)
    is_whole = exponent.is_integer() and 0 < abs(exponent) <= _MAX_WHOLE
    return apply(e.WHOLE_POWER, x, exponent) if is_whole and x.dtype.kind == "f" else None


def _complex_power(b: Builder, z: Node, exponent: Node) -> Node:
    if (count := known(exponent)) not in (2, 3):
        return by_inner_loop(b, np.power, [z, exponent], z.dtype)
    b.entry.may_round = True
    result, zero = z, constant(z.dtype.type(0), ScalarType(z.dtype))
    for _ in range(int(count.real) - 1):
        result = map_elements(b, e.PLAIN_PRODUCT, z.dtype, z, result)
    is_zero = map_elements(b, e.EQUAL, BOOL.dtype, z, zero)
    return map_elements(b, e.SELECT, z.dtype, is_zero, zero, result)
