"""NumPy's ufuncs and its other elementwise functions. NumPy itself is asked for every dtype."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from ...ir.errors import Declined
from ...ir.nodes import Node
from ...ir.types import BOOL, COMPLEX, FLOAT, INT, DType
from ..builder import Builder
from ..primitives import elementwise as e
from ..primitives.float_errors import EAGER
from ..registry import defines
from ..scalar_builder import scalar_power_for
from ..values import NONE, Static, Value, is_array, is_none, is_python_number, is_scalar, literal
from .elision import ELIDING, in_numpys_order
from .operands import (
    as_dtype,
    assign,
    broadcast_shape,
    is_sequence,
    map_elements,
    native,
    need_array,
    need_number,
    packed,
    result_order,
    stretched,
)
from .power_shortcuts import power_call
from .powers import power
from .ufunc_loops import by_inner_loop

_MAX_DECIMALS = 22  # the last power of ten that a float holds exactly


def _loop_dtypes(ufunc: np.ufunc, operands: list[Node], out: Node | None) -> list[DType]:
    weak: dict[Any, type] = {INT: int, FLOAT: float, COMPLEX: complex}
    if all(map(is_python_number, operands)):
        weak = {}
    given = [weak.get(operand.type, operand.dtype) for operand in operands]
    try:
        dtypes = ufunc.resolve_dtypes((*given, out.dtype if out else None))
    except TypeError as error:
        raise Declined(str(error).rstrip(".")) from None
    if len(set(dtypes[:-1])) > 1 and ufunc in e.UFUNCS:
        reason = f"`{ufunc.__name__}` of {dtypes[0]} and {dtypes[1]} is not compiled"
        raise Declined(reason, "convert one to the dtype of the other")
    if dtypes[0] == np.float16:
        reason = f"`{ufunc.__name__}` of {operands[0].dtype} gives float16, which is not compiled"
        raise Declined(reason, "convert it to float32 first")
    return [native(dtype) for dtype in dtypes]


def as_uint64(value: Value) -> Value:
    """A literal between 2**63 and 2**64, as hashes use, as the uint64 that NumPy makes of it."""
    is_large = isinstance(value, Static) and type(value.value) is int and 0 < value.value < 2**64
    return literal(np.uint64(value.value)) if is_large else value


def loop_operands(
    b: Builder, ufunc: np.ufunc, args: Sequence[Value], out: Node | None
) -> tuple[list[Node], DType]:
    is_unsigned = any(isinstance(arg, Node) and arg.dtype == np.uint64 for arg in args)
    if is_unsigned and ufunc not in (np.logical_and, np.logical_or, np.logical_xor):
        args = list(map(as_uint64, args))
    given = list(map(need_number, args))
    if ufunc is np.power and given[0].dtype.kind == "b":
        raise Declined(
            "powers of booleans are not compiled", "convert them to integers"
        )  # `**` and `np.power` differ
    *wanted, dtype = _loop_dtypes(ufunc, given, out)
    return [as_dtype(b, operand, to) for operand, to in zip(given, wanted, strict=True)], dtype


def apply_operator(
    ufunc: np.ufunc, b: Builder, /, *args: Value, expressions: Sequence[Node] = ()
) -> Node:
    """As `apply_ufunc`, but for where NumPy's operators do not simply call the ufunc.

    `expressions` are the untyped nodes that gave the operands, where those are known.
    """
    if any(map(is_array, args)):
        args = tuple(packed(b, one) if is_sequence(one) else one for one in args)
    if ufunc in ELIDING and all(map(is_array, args)):
        return in_numpys_order(b, ufunc, apply_ufunc(ufunc, b, *args), args, expressions)
    if all(map(is_scalar, args)) and ufunc in (np.power, np.multiply, np.absolute):
        operands, dtype = loop_operands(b, ufunc, args, None)
        kind = operands[0].dtype.kind
        if ufunc is np.power and kind == "f":  # C's `pow`, which never takes a root
            return map_elements(b, scalar_power_for(operands[1]), dtype, *operands)
        if ufunc is np.multiply and kind == "c":
            if not (product := e.scalar_product(dtype)):
                raise Declined("this build of NumPy rounds complex products in an unknown way")
            return map_elements(b, product, dtype, *operands)
        if ufunc is np.absolute and kind == "c":
            parts = (map_elements(b, op, dtype, *operands) for op in (e.REAL, e.IMAG))
            return map_elements(b, e.LIBM_HYPOT, dtype, *parts)
    if ufunc is np.power:
        ufunc, args = power_call(b, *args)
    return apply_ufunc(ufunc, b, *args)


def apply_in_place(ufunc: np.ufunc, b: Builder, target: Node, value: Value) -> Node:
    args: tuple[Value, ...] = target, value
    if ufunc is np.power:
        ufunc, args = power_call(b, *args)
    return apply_ufunc(ufunc, b, *args, out=target)


def apply_ufunc(ufunc: np.ufunc, b: Builder, /, *args: Value, out: Value = None) -> Node:
    # For `maximum` and `minimum`, NumPy warns of a third argument.
    if len(args) == ufunc.nin + 1 and out is None and ufunc not in (np.maximum, np.minimum):
        args, out = args[:-1], args[-1]
    if len(args) != ufunc.nin:
        count = f"{ufunc.nin} operand{'s' * (ufunc.nin > 1)}"
        raise Declined(f"`{ufunc.__name__}` takes {count}", "give an output array as `out=`")
    target = None if is_none(out) else need_array(out)
    operands, dtype = loop_operands(b, ufunc, args, target)
    if ufunc is np.power:
        result = power(b, args[1], *operands)
    elif (op := e.UFUNCS.get(ufunc)) and _serves(b, op, operands, dtype):
        result = map_elements(b, op, dtype, *operands)
    else:
        result = by_inner_loop(b, ufunc, operands, dtype, op if dtype.kind == "f" else None)
    if target is None:
        return result
    assign(b, target, result if result.is_array else as_dtype(b, result, target.dtype))
    return target


def _serves(b: Builder, op: e.Elementwise, operands: list[Node], result: DType) -> bool:
    may_round = op.may_round and result.kind in "fc"
    is_lone = result.kind == "f" and not b.at.in_loop and all(map(is_scalar, operands))
    keeps_bits = b.entry.keeps_bits or (is_lone and b.entry.keeps_lone_bits)
    return bool(op.source(operands[-1].dtype, result)) and not (may_round and keeps_bits)


def define_ufuncs(*ufuncs: np.ufunc) -> None:
    for ufunc in ufuncs:
        defines(ufunc)(functools.partial(apply_ufunc, ufunc))


define_ufuncs(*e.UFUNCS, np.fmax, np.fmin, np.logaddexp, np.logaddexp2)
define_ufuncs(np.bitwise_count, np.float_power, np.gcd, np.lcm, np.ldexp, np.nextafter, np.spacing)


def common_dtype(*operands: Node) -> DType:
    """NumPy 2's promotion: a Python number gives way to any dtype of its kind."""
    samples = (o.dtype.type(0).item() if is_python_number(o) else o.dtype for o in operands)
    return native(np.result_type(*samples))


def where(b: Builder, condition: Value, x: Value, y: Value, /) -> Node:
    condition, x, y = map(need_number, (condition, x, y))
    dtype = common_dtype(x, y)
    choices = (as_dtype(b, choice, dtype) for choice in (x, y))
    chosen = map_elements(b, e.SELECT, dtype, as_dtype(b, condition, BOOL.dtype), *choices)
    chosen.attr = EAGER if chosen.op is e.SELECT else chosen.attr
    return chosen


@defines(np.round, np.around, method="round")
def rounded(b: Builder, /, a: Value, decimals: Value = 0) -> Node:
    number, places = need_number(a), b.static(decimals, "`decimals`")
    if is_scalar(number) and number.dtype.kind == "i" and type(places) is int and places >= 0:
        return b.convert(number, number.dtype)
    if number.dtype.kind != "f":
        raise Declined("`np.round` is compiled for floats")
    if type(places) is not int or abs(places) > _MAX_DECIMALS:
        raise Declined(f"`np.round` is compiled for up to {_MAX_DECIMALS} decimals")
    if not places:
        return apply_ufunc(np.rint, b, number)
    if list(number.array_type.order if number.is_array else ()) != list(range(len(number.shape))):
        raise Declined(
            "`np.round` with `decimals` is compiled for arrays in C order", "use a `.copy()` of it"
        )
    scale = literal(float(10 ** abs(places)))
    there, back = (np.multiply, np.divide) if places > 0 else (np.divide, np.multiply)
    return apply_ufunc(
        back, b, apply_ufunc(np.rint, b, apply_ufunc(there, b, number, scale)), scale
    )


@defines(method="clip")
def clip_method(b: Builder, a: Value, /, min: Value = NONE, max: Value = NONE) -> Node:
    return clip(b, a, min, max)


@defines(np.clip)
def clip(b: Builder, /, a: Value, a_min: Value, a_max: Value) -> Node:
    if is_python_number(a):  # NumPy makes an array of it, so it does not give way
        a = b.convert(a, a.dtype)
    if is_none(a_min):
        if is_none(a_max):
            return apply_ufunc(np.positive, b, a)
        return apply_ufunc(np.minimum, b, a, a_max)
    if is_none(a_max):
        return apply_ufunc(np.maximum, b, a, a_min)
    operands = list(map(need_number, (a, a_min, a_max)))
    dtype = common_dtype(*operands)
    if dtype.kind == "c":
        raise Declined("`clip` of complex numbers is not compiled")
    value, *bounds = (as_dtype(b, operand, dtype) for operand in operands)
    if any(map(is_array, bounds)):
        return _clip_between_arrays(b, value, *bounds)
    for bound, beyond in zip(bounds, (e.LESS, e.GREATER), strict=True):
        b.guard(b.test(e.EQUAL, bound, bound), "a bound of `clip` is NaN")
        outside = map_elements(b, beyond, BOOL.dtype, value, bound)
        value = map_elements(b, e.SELECT, dtype, outside, bound, value)
    return value


def _clip_between_arrays(b: Builder, value: Node, *bounds: Node) -> Node:
    """Of two zeros NumPy takes the bound, unless both bounds are constant along its inner loop."""
    arrays = list(filter(is_array, (value, *bounds)))
    shape, order = broadcast_shape(b, arrays), result_order(arrays)
    inner = order[-1] - len(shape)
    if value.dtype.kind == "f":
        moving = [one.shape[inner] for one in bounds if len(one.shape) >= -inner]
        length = functools.reduce(functools.partial(b.index, e.MAXIMUM), moving, literal(1))
        b.guard(b.test(e.GREATER, length, 1), "the bounds of `clip` are the same along a row")
    for bound, within in zip(bounds, (np.greater, np.less), strict=True):
        is_nan, is_within = apply_ufunc(np.isnan, b, value), apply_ufunc(within, b, value, bound)
        stays = apply_ufunc(np.logical_or, b, is_nan, is_within)
        value = map_elements(b, e.SELECT, value.dtype, stays, value, bound)
    return stretched(b, value, value.dtype, shape, order)
