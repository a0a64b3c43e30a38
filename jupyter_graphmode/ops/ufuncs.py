"""NumPy's ufuncs and its other elementwise functions. NumPy itself is asked for every dtype."""

import functools
import math
from typing import Any

import numpy as np

from ..ir.errors import Declined
from ..ir.nodes import CONSTANT, Node, constant
from ..ir.types import BOOL, FLOAT, INT, DType, ScalarType
from . import elementwise as e
from .arrays import as_dtype, assign, map_elements, native, need_array, need_number, size
from .builder import Builder
from .entry import Input
from .registry import defines
from .values import Value, is_none, is_python_number

# Above this many elements NumPy's vector loops beat one libm call for each.
_SCALAR_MATH_LIMIT = 256
_MAX_INT_EXPONENT = 2**16  # past it, Numba goes through floats


def _loop_dtypes(ufunc: np.ufunc, operands: list[Node], out: Node | None) -> list[DType]:
    weak: dict[Any, type] = {INT: int, FLOAT: float}
    if all(map(is_python_number, operands)):
        weak = {}
    given = [weak.get(operand.type, operand.dtype) for operand in operands]
    try:
        dtypes = ufunc.resolve_dtypes((*given, out.dtype if out else None))
    except TypeError as error:
        raise Declined(str(error).rstrip(".")) from None
    if len(set(dtypes[:-1])) > 1:
        raise Declined(f"`{ufunc.__name__}` of {dtypes[0]} and {dtypes[1]} is not compiled")
    return [native(dtype) for dtype in dtypes]


def apply_ufunc(ufunc: np.ufunc, b: Builder, /, *args: Value, out: Value = None) -> Node:
    if len(args) == ufunc.nin + 1 and out is None:
        args, out = args[:-1], args[-1]
    if len(args) != ufunc.nin:
        raise Declined(f"`{ufunc.__name__}` takes {ufunc.nin} operands")
    target = None if is_none(out) else need_array(out)
    given = list(map(need_number, args))
    *wanted, dtype = _loop_dtypes(ufunc, given, target)
    operands = [as_dtype(b, operand, to) for operand, to in zip(given, wanted, strict=True)]
    if ufunc is np.power:
        if given[0].dtype.kind == "b":
            raise Declined("powers of booleans are not compiled")  # `**` and `np.power` differ
        result = _power(b, given[1], *operands)
    else:
        result = map_elements(b, e.UFUNCS[ufunc], dtype, *operands)
    if not getattr(result.op, "vectorises", True) and result.is_array:
        elements = b.example(size(b, result.shape))
        if elements is not None and elements > _SCALAR_MATH_LIMIT:
            raise Declined(f"NumPy's `{ufunc.__name__}` is faster on arrays of this size")
    if target is None:
        return result
    assign(b, target, result if result.is_array else as_dtype(b, result, target.dtype))
    return target


for _ufunc in e.UFUNCS:
    defines(_ufunc)(functools.partial(apply_ufunc, _ufunc))


def _power(b: Builder, given_exponent: Node, base: Node, exponent: Node) -> Node:
    dtype = base.dtype
    if dtype.kind != "f":
        if exponent.is_array:
            raise Declined("an array of integer exponents is not compiled")
        in_range = b.test(e.LESS, b.convert(exponent, np.dtype(np.uint64)), _MAX_INT_EXPONENT)
        b.guard(in_range, "an integer exponent is negative or huge")
    elif not base.is_array and not exponent.is_array:
        return map_elements(b, e.SCALAR_POWER, dtype, base, exponent)
    if not exponent.is_array:
        if isinstance(given_exponent.attr, Input) and b.example(given_exponent) in (2, 0.5):
            exponent = constant(b.static(given_exponent, "the exponent"), given_exponent.type)
        if exponent.op is CONSTANT and (result := _small_power(b, base, float(exponent.attr))):
            return result
        if dtype.kind == "f":
            # NumPy takes a square root for it, which differs from `pow` at -0.0 and -inf.
            b.guard(b.test(e.NOT_EQUAL, exponent, 0.5), "the exponent became 0.5")
    elif b.example(size(b, exponent.shape)) == 1:
        raise Declined("an exponent array of one element is not compiled")
    return map_elements(b, e.POWER, dtype, base, exponent)


def _small_power(b: Builder, x: Node, exponent: float) -> Node | None:
    """Products, quotients and roots, where these stay within 4 ulp for every base."""

    def apply(op: e.Elementwise, *operands: Node | float) -> Node:
        kind = ScalarType(x.dtype)
        nodes = (o if isinstance(o, Node) else constant(kind.box(o), kind) for o in operands)
        return map_elements(b, op, np.dtype(bool) if op is e.EQUAL else x.dtype, *nodes)

    match exponent:
        case 1:
            return apply(e.POSITIVE, x)
        case 2:
            return apply(e.SQUARE, x)
        case 3:
            return apply(e.MULTIPLY, apply(e.SQUARE, x), x)
        case 4:
            return apply(e.SQUARE, apply(e.SQUARE, x))
        case 0.5:
            return apply(e.SQRT, x)
        case -1:
            return apply(e.DIVIDE, 1, x)
        case -2:
            return apply(e.SQUARE, apply(e.DIVIDE, 1, x))
        case -0.5 | 1.5 | -1.5:
            # `pow` treats -0.0 as 0.0 and -inf as inf.
            x = apply(e.SELECT, apply(e.EQUAL, x, -math.inf), math.inf, apply(e.ADD, x, 0))
            root = apply(e.SQRT, x)
            if exponent == 1.5:
                return apply(e.MULTIPLY, x, root)
            inverse = apply(e.DIVIDE, 1, root)
            return inverse if exponent == -0.5 else apply(e.DIVIDE, inverse, x)
    return None


def common_dtype(*operands: Node) -> DType:
    """NumPy 2's promotion: a Python number gives way to any dtype of its kind."""
    samples = (o.type.box(0) if is_python_number(o) else o.dtype for o in operands)  # type: ignore[union-attr]
    return native(np.result_type(*samples))


@defines(np.where)
def where(b: Builder, condition: Value, x: Value, y: Value, /) -> Node:
    condition, x, y = map(need_number, (condition, x, y))
    if not (condition.is_array or x.is_array or y.is_array):
        raise Declined("`np.where` on scalars gives a 0-d array", "write `x if test else y`")
    dtype = common_dtype(x, y)
    choices = (as_dtype(b, choice, dtype) for choice in (x, y))
    return map_elements(b, e.SELECT, dtype, as_dtype(b, condition, BOOL.dtype), *choices)


@defines(np.clip, method="clip")
def clip(b: Builder, a: Value, low: Value, high: Value, /) -> Node:
    if is_none(low) or is_none(high):
        return apply_ufunc(*((np.minimum, b, a, high) if is_none(low) else (np.maximum, b, a, low)))
    operands = list(map(need_number, (a, low, high)))
    if is_python_number(a) or operands[1].is_array or operands[2].is_array:
        raise Declined("`clip` is compiled for a NumPy value between two scalars")
    dtype = common_dtype(*operands)
    value, *bounds = (as_dtype(b, operand, dtype) for operand in operands)
    for bound, beyond in zip(bounds, (e.LESS, e.GREATER), strict=True):
        b.guard(b.test(e.EQUAL, bound, bound), "a bound of `clip` is NaN")
        outside = map_elements(b, beyond, BOOL.dtype, value, bound)
        value = map_elements(b, e.SELECT, dtype, outside, bound, value)
    return value
