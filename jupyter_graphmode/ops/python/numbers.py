"""Python's own numbers: operators and built-ins.

Each result is right wherever its guards hold. Everywhere else Python takes over, and raises or
grows the integer.
"""

import contextlib
import functools
import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ...ir.errors import Declined
from ...ir.nodes import Node
from ...ir.types import BOOL, FLOAT, INT, NATIVE_DTYPES, DType, ScalarType, is_twin
from ..builder import Builder
from ..containers import heap, strings
from ..merging import choose, for_each_alternative
from ..numpy import ufuncs
from ..numpy.operands import as_dtype, exact_float, require_between
from ..numpy.ufuncs import apply_operator, as_uint64
from ..primitives import elementwise as e
from ..primitives.folding import known
from ..registry import defines
from ..scalar_builder import Float
from ..values import (
    Static,
    Value,
    Variant,
    is_none,
    is_python_number,
    is_scalar,
    is_text,
    literal,
    refusal,
)
from .python_complex import complex_operator, is_python_complex_operation
from .real_math import OVERFLOW, modular_power, real_scalar, rounded_to

_CHECKS = {e.ADD: e.SUM_FITS, e.SUBTRACT: e.DIFFERENCE_FITS, e.MULTIPLY: e.PRODUCT_FITS}
_COMPARISONS = (e.EQUAL, e.NOT_EQUAL, e.LESS, e.LESS_EQUAL, e.GREATER, e.GREATER_EQUAL)
_BITWISE = (e.AND, e.OR, e.XOR, e.INVERT, e.LEFT_SHIFT, e.RIGHT_SHIFT)

_PLAIN = e.ADD, e.SUBTRACT, e.MULTIPLY, e.DIVIDE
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
}


def arithmetic(ufunc: np.ufunc, b: Builder, /, *operands: Value) -> Node:
    """The operator that stands for `ufunc` on NumPy's values, on any numbers."""
    if len(operands) != ufunc.nin:
        raise Declined(f"`{ufunc.__name__}` is not compiled with {len(operands)} operands")
    if is_python_complex_operation(operands):
        return complex_operator(b, e.UFUNCS[ufunc], *operands)
    if not all(map(is_python_number, operands)):
        return _in_numpys_class(b, ufunc, apply_operator(ufunc, b, *operands), operands)
    op = e.UFUNCS[ufunc]
    kinds = {operand.type for operand in operands}
    if kinds == {BOOL} and op in (e.AND, e.OR, e.XOR):
        return b.test(op, *operands)
    if op is e.MULTIPLY and [operand.type for operand in operands] == [INT, BOOL]:
        # No guard: a loop's stop flag is made so, after the last write, where none could leave.
        return b.select(operands[1], operands[0], 0)
    if FLOAT not in kinds:
        if op is e.INVERT and kinds == {BOOL}:
            raise Declined("`~` on a bool is deprecated", "use `not`")
        return _on_ints(b, op, *(b.convert(operand, INT) for operand in operands))
    if op in _BITWISE:
        raise Declined("a bitwise operator meets a float")
    if op in _COMPARISONS:
        return b.test(op, *(exact_float(b, operand) for operand in operands))
    return _on_floats(b, op, *(b.convert(operand, FLOAT) for operand in operands))


def _in_numpys_class(b: Builder, ufunc: np.ufunc, result: Node, operands: Sequence[Value]) -> Node:
    """Of two twin dtypes, an operator may pick the one that its ufunc does not."""
    nodes = [one for one in operands if isinstance(one, Node)]
    if nodes != list(operands) or not any(is_twin(one.dtype) for one in nodes):
        return result
    samples = (np.ones(2, one.dtype) if one.is_array else one.type.box(2) for one in operands)
    function = next(key for key, value in OPERATOR_UFUNCS.items() if value is ufunc)
    return as_dtype(b, result, function(*samples).dtype)


def promoted(b: Builder, function: Any, operands: list[Value]) -> list[Value]:
    """A variant of numbers as one float, if the other operand would make one of each anyway.

    That spares a branch for each type. `total = 0` makes such a variant of most sums.
    """
    op = e.UFUNCS.get(OPERATOR_UFUNCS.get(function, np.power))
    nodes = [one for one in operands if isinstance(one, Node)]
    if len(nodes) != 1 or len(operands) != 2 or nodes[0].dtype != np.float64:
        return operands
    is_pythons, (other,) = nodes[0].type == FLOAT, [one for one in operands if one is not nodes[0]]
    kinds = {INT, FLOAT} if is_pythons else {INT, FLOAT, ScalarType(FLOAT.dtype)}
    fits = isinstance(other, Variant) and all(
        isinstance(one, Node) and one.type in kinds for one in other.alternatives.values()
    )
    if not fits or not (op in _PLAIN or (op in _COMPARISONS and not is_pythons)):
        return operands
    (_, first), *rest = other.alternatives.items()
    number = b.convert(first, FLOAT)
    for code, one in rest:
        number = b.select(b.test(e.EQUAL, other.tag, code), b.convert(one, FLOAT), number)
    return [number if one is other else one for one in operands]


for _function, _ufunc in OPERATOR_UFUNCS.items():
    if _ufunc not in (np.equal, np.not_equal):  # `sequences` has these, for strings and tuples too
        defines(_function)(functools.partial(arithmetic, _ufunc))


@defines(pow)
def power(b: Builder, base: Value, exp: Value, mod: Value = None, /) -> Node:
    return arithmetic(np.power, b, base, exp) if mod is None else modular_power(b, base, exp, mod)


@defines(divmod)
def quotient_and_remainder(b: Builder, left: Value, right: Value, /) -> tuple[Node, Node]:
    return arithmetic(np.floor_divide, b, left, right), arithmetic(np.remainder, b, left, right)


def _on_floats(b: Builder, op: e.Elementwise, *operands: Node) -> Node:
    if op is e.POWER:
        return (Float(b, operands[0]) ** Float(b, operands[1])).finite().node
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
        b.guard(b.test(_CHECKS[op], *operands), OVERFLOW)
    if op in (e.FLOOR_DIVIDE, e.REMAINDER):
        b.guard(b.test(e.NOT_EQUAL, operands[1], 0), "division by zero")
    if op in (e.NEGATIVE, e.ABSOLUTE) or (op is e.FLOOR_DIVIDE and (known(operands[1]) or 0) <= 0):
        b.guard(b.test(e.NOT_EQUAL, operands[0], -(2**63)), OVERFLOW)
    result = b.apply(op, INT, *operands)
    if op in (e.LEFT_SHIFT, e.RIGHT_SHIFT):
        b.guard(b.test(e.GREATER_EQUAL, operands[1], 0), "a negative shift count")
    if op is e.LEFT_SHIFT:
        restored = b.apply(e.RIGHT_SHIFT, INT, result, operands[1])
        b.guard(b.test(e.EQUAL, restored, operands[0]), OVERFLOW)
    return result


def _int_power(b: Builder, base: Node, exponent: Node) -> Node:
    count = known(exponent)
    if count is not None and 1 <= count <= 4:
        return functools.reduce(functools.partial(_on_ints, b, e.MULTIPLY), [base] * count)
    floats = b.convert(base, FLOAT), b.convert(exponent, FLOAT)

    def whole() -> Node:
        estimate = b.apply(e.SCALAR_POWER, FLOAT, *floats)
        require_between(b, estimate, -9.2e18, 9.2e18, OVERFLOW)
        return b.apply(e.POWER, INT, base, exponent)

    negative = b.test(e.LESS, exponent, 0)
    result: Node = choose(b, negative, lambda: _on_floats(b, e.POWER, *floats), whole)
    return result


@defines(float)
def to_float(b: Builder, number: Value, /) -> Node:
    if isinstance(number, Static) and type(number.value) is str:
        with contextlib.suppress(ValueError):
            written: Node = literal(float(number.value))
            return written
    return b.convert(real_scalar(number), FLOAT)


@defines(int)
def to_int(b: Builder, number: Value, /) -> Node:
    if not isinstance(number, Node) and is_text(text := heap.on_heap(b, number)):
        parsed: Node = strings.parsed_integer(b, text)
        return parsed
    if real_scalar(number).dtype.kind == "f":
        require_between(b, number, -(2.0**62), 2.0**62, "a float is NaN, infinite or huge")
    return b.integer(number, "") if number.dtype.kind == "u" else b.convert(number, INT)


def _rounding(op: e.Elementwise, b: Builder, number: Value, /) -> Node:
    if real_scalar(number).dtype.kind == "f":
        return to_int(b, b.apply(op, FLOAT, to_float(b, number)))
    if not is_python_number(number):
        raise Declined("rounding a NumPy integer is not compiled", "use `int`")
    return to_int(b, number)


@defines(round)
def rounded(b: Builder, /, number: Value, ndigits: Value = None) -> Node:
    if is_none(ndigits):
        return _rounding(e.RINT, b, number)
    if real_scalar(number).type == FLOAT:
        return rounded_to(b, number, ndigits)
    if is_python_number(number):
        raise Declined("`round` of an integer to a number of digits is not compiled")
    return ufuncs.rounded(b, number, ndigits)


@defines(math.trunc)
def truncated(b: Builder, number: Value, /) -> Node:
    if not is_python_number(number) and real_scalar(number).dtype != FLOAT.dtype:
        raise refusal("`math.trunc` of", number, "use `int`")
    return to_int(b, number)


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
    best, *others = map(real_scalar, numbers)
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


def _numpy_scalar(dtype: DType, b: Builder, number: Value, /) -> Node:
    number = as_uint64(number) if dtype == np.uint64 else number
    if not is_scalar(number):
        raise refusal("a scalar function of", number)
    return b.convert(as_dtype(b, number, dtype), dtype)


for _dtype in NATIVE_DTYPES:
    defines(_dtype.type)(functools.partial(_numpy_scalar, _dtype))
