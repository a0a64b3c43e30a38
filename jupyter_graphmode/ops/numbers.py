"""Python's own numbers: operators, built-ins and `math`.

Each result is right wherever its guards hold. Everywhere else Python takes over, and raises or
grows the integer.
"""

import functools
import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from ..ir.errors import Declined
from ..ir.nodes import Node
from ..ir.types import BOOL, FLOAT, INT, NATIVE_DTYPES, DType
from . import elementwise as e
from .arrays import as_dtype, exact_float, need_number, require_between
from .builder import Builder
from .folding import known
from .merging import choose, for_each_alternative
from .registry import defines
from .ufuncs import apply_operator, as_uint64
from .values import Value, is_python_number, is_scalar, refusal

_OVERFLOW = "an integer outgrew 64 bits"
_CHECKS = {e.ADD: e.SUM_FITS, e.SUBTRACT: e.DIFFERENCE_FITS, e.MULTIPLY: e.PRODUCT_FITS}
_COMPARISONS = (e.EQUAL, e.NOT_EQUAL, e.LESS, e.LESS_EQUAL, e.GREATER, e.GREATER_EQUAL)
_BITWISE = (e.AND, e.OR, e.XOR, e.INVERT, e.LEFT_SHIFT, e.RIGHT_SHIFT)

OPERATOR_UFUNCS: dict[Callable[..., Any], np.ufunc] = {
    operator.add: np.add,
    operator.sub: np.subtract,
    operator.mul: np.multiply,
    operator.truediv: np.divide,
    operator.floordiv: np.floor_divide,
    operator.mod: np.remainder,
    operator.pow: np.power,
    operator.lshift: np.left_shift,
    operator.rshift: np.right_shift,
    operator.and_: np.bitwise_and,
    operator.or_: np.bitwise_or,
    operator.xor: np.bitwise_xor,
    operator.neg: np.negative,
    operator.pos: np.positive,
    operator.invert: np.invert,
    operator.eq: np.equal,
    operator.ne: np.not_equal,
    operator.lt: np.less,
    operator.le: np.less_equal,
    operator.gt: np.greater,
    operator.ge: np.greater_equal,
    abs: np.absolute,
    pow: np.power,
}


def arithmetic(ufunc: np.ufunc, b: Builder, /, *operands: Value) -> Node:
    """The operator that stands for `ufunc` on NumPy's values, on any numbers."""
    if len(operands) != ufunc.nin:
        raise Declined(f"`{ufunc.__name__}` is not compiled with {len(operands)} operands")
    if not all(map(is_python_number, operands)):
        return apply_operator(ufunc, b, *operands)
    op = e.UFUNCS[ufunc]
    kinds = {operand.type for operand in operands}
    if kinds == {BOOL} and op in (e.AND, e.OR, e.XOR):
        return b.test(op, *operands)
    if op is e.MULTIPLY and [operand.type for operand in operands] == [INT, BOOL]:
        # No guard: a loop's stop flag is made so, after the last write, where none could leave.
        return b.select(operands[1], operands[0], 0)
    if FLOAT not in kinds:
        if op is e.INVERT and kinds == {BOOL}:
            raise Declined("`~` on a bool is deprecated")
        return _on_ints(b, op, *(b.convert(operand, INT) for operand in operands))
    if op in _BITWISE:
        raise Declined("a bitwise operator meets a float")
    if op in _COMPARISONS:
        return b.test(op, *(exact_float(b, operand) for operand in operands))
    return _on_floats(b, op, *(b.convert(operand, FLOAT) for operand in operands))


for _function, _ufunc in OPERATOR_UFUNCS.items():
    if _ufunc not in (np.equal, np.not_equal):  # `sequences` has these, for strings and tuples too
        defines(_function)(functools.partial(arithmetic, _ufunc))


@defines(divmod)
def quotient_and_remainder(b: Builder, left: Value, right: Value, /) -> tuple[Node, Node]:
    return arithmetic(np.floor_divide, b, left, right), arithmetic(np.remainder, b, left, right)


def _on_floats(b: Builder, op: e.Elementwise, *operands: Node) -> Node:
    if op is e.POWER:
        return _finite(b, b.apply(e.SCALAR_POWER, FLOAT, *operands))
    if op in (e.DIVIDE, e.FLOOR_DIVIDE, e.REMAINDER):
        b.guard(b.test(e.NOT_EQUAL, operands[1], 0), "division by zero")
    return b.apply(op, FLOAT, *operands)


def _on_ints(b: Builder, op: e.Elementwise, *operands: Node) -> Node:
    if op in _COMPARISONS:
        return b.test(op, *operands)
    if op is e.DIVIDE:
        return _on_floats(b, op, *(exact_float(b, operand) for operand in operands))
    if op is e.POWER:
        return _int_power(b, *operands)
    if op in _CHECKS:
        b.guard(b.test(_CHECKS[op], *operands), _OVERFLOW)
    if op in (e.FLOOR_DIVIDE, e.REMAINDER):
        b.guard(b.test(e.NOT_EQUAL, operands[1], 0), "division by zero")
    if op in (e.NEGATIVE, e.ABSOLUTE) or (op is e.FLOOR_DIVIDE and (known(operands[1]) or 0) <= 0):
        b.guard(b.test(e.NOT_EQUAL, operands[0], -(2**63)), _OVERFLOW)
    result = b.apply(op, INT, *operands)
    if op in (e.LEFT_SHIFT, e.RIGHT_SHIFT):
        b.guard(b.test(e.GREATER_EQUAL, operands[1], 0), "a negative shift count")
    if op is e.LEFT_SHIFT:
        restored = b.apply(e.RIGHT_SHIFT, INT, result, operands[1])
        b.guard(b.test(e.EQUAL, restored, operands[0]), _OVERFLOW)
    return result


def _int_power(b: Builder, base: Node, exponent: Node) -> Node:
    count = known(exponent)
    if count is not None and 1 <= count <= 4:
        return functools.reduce(functools.partial(_on_ints, b, e.MULTIPLY), [base] * count)
    floats = b.convert(base, FLOAT), b.convert(exponent, FLOAT)

    def whole() -> Node:
        estimate = b.apply(e.SCALAR_POWER, FLOAT, *floats)
        require_between(b, estimate, -9.2e18, 9.2e18, _OVERFLOW)
        return b.apply(e.POWER, INT, base, exponent)

    negative = b.test(e.LESS, exponent, 0)
    result: Node = choose(b, negative, lambda: _on_floats(b, e.POWER, *floats), whole)
    return result


def _finite(b: Builder, result: Node) -> Node:
    b.guard(b.test(e.IS_FINITE, result), "a power or a `math` function has no finite result")
    return result


def _scalar(value: Value) -> Node:
    if not is_scalar(value):
        raise refusal("a scalar function of", value)
    return need_number(value)


@defines(float)
def to_float(b: Builder, number: Value, /) -> Node:
    return b.convert(_scalar(number), FLOAT)


@defines(int)
def to_int(b: Builder, number: Value, /) -> Node:
    if _scalar(number).dtype.kind == "f":
        require_between(b, number, -(2.0**62), 2.0**62, "a float is NaN, infinite or huge")
    return b.integer(number, "") if number.dtype.kind == "u" else b.convert(number, INT)


def _rounding(op: e.Elementwise, b: Builder, number: Value, /) -> Node:
    if _scalar(number).dtype.kind == "f":
        return to_int(b, b.apply(op, FLOAT, to_float(b, number)))
    if not is_python_number(number):
        raise Declined("rounding a NumPy integer is not compiled", "use `int`")
    return to_int(b, number)


defines(round)(functools.partial(_rounding, e.RINT))
defines(math.floor)(functools.partial(_rounding, e.FLOOR))
defines(math.ceil)(functools.partial(_rounding, e.CEIL))


def _extreme(beats: np.ufunc, b: Builder, /, *numbers: Value) -> Value:
    if len(numbers) == 1:
        if type(numbers[0]) is not tuple:
            hint = "use the `.min()` or `.max()` of a NumPy array"
            raise refusal("Python's `min` or `max` of", numbers[0], hint)
        numbers = numbers[0]
    if not numbers:
        raise Declined("`min` or `max` is given no numbers")
    best, *others = map(_scalar, numbers)
    for other in others:
        best = _better(b, beats, best, other)
    return best


def _better(b: Builder, beats: np.ufunc, best: Value, other: Node) -> Value:
    def compare(best: Node) -> Value:
        wins = b.convert(arithmetic(beats, b, other, best), BOOL)
        if other.type == best.type:
            return b.select(wins, other, best)
        return choose(b, wins, lambda: other, lambda: best)

    return for_each_alternative(b, compare, best)


defines(min)(functools.partial(_extreme, np.less))
defines(max)(functools.partial(_extreme, np.greater))


def _math(op: e.Elementwise, arity: int, b: Builder, /, *numbers: Value) -> Node:
    if len(numbers) != arity:
        raise Declined(f"this `math` function is not compiled with {len(numbers)} arguments")
    operands = [to_float(b, number) for number in numbers]
    if op in (e.IS_FINITE, e.IS_NAN, e.IS_INF):
        return b.test(op, *operands)
    result = b.apply(op, FLOAT, *operands)
    return result if op in (e.ABSOLUTE, e.COPYSIGN) else _finite(b, result)


_MATH: dict[Callable[..., Any], e.Elementwise] = {
    math.sqrt: e.SQRT,
    math.fabs: e.ABSOLUTE,
    math.isfinite: e.IS_FINITE,
    math.isnan: e.IS_NAN,
    math.isinf: e.IS_INF,
}
for _function in (
    *(math.exp, math.expm1, math.log, math.log2, math.log10, math.log1p, math.erf, math.erfc),
    *(math.sin, math.cos, math.tan, math.asin, math.acos, math.atan),
    *(math.sinh, math.cosh, math.tanh, math.asinh, math.acosh, math.atanh),
):
    _MATH[_function] = e.libm(_function)
for _function, _op in _MATH.items():
    defines(_function)(functools.partial(_math, _op, 1))
defines(math.copysign)(functools.partial(_math, e.COPYSIGN, 2))
defines(math.pow)(functools.partial(_math, e.SCALAR_POWER, 2))
defines(math.atan2)(functools.partial(_math, e.libm(math.atan2, 2), 2))


def _numpy_scalar(dtype: DType, b: Builder, number: Value, /) -> Node:
    number = as_uint64(number) if dtype == np.uint64 else number
    return b.convert(as_dtype(b, _scalar(number), dtype), dtype)


for _dtype in NATIVE_DTYPES:
    defines(_dtype.type)(functools.partial(_numpy_scalar, _dtype))
