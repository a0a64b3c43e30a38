"""Functions that make a new array."""

import functools
from collections.abc import Sequence

import numpy as np

from ..ir.errors import Declined
from ..ir.nodes import Node
from ..ir.types import FLOAT, INT, DType
from . import elementwise as e
from .arrays import (
    as_dtype,
    dtype_argument,
    fit_scalar,
    map_elements,
    need_array,
    new_array,
    require_between,
)
from .builder import Builder
from .indexing import range_length
from .primitives import EMPTY, FILL, IOTA
from .registry import defines
from .values import Value, describe, is_none, is_scalar, literal

_MAX_ELEMENTS = 2.0**46  # no machine has the memory, and sizes below it cannot overflow


def _shape(b: Builder, value: Value) -> list[Node]:
    shape = [b.integer(n, "an extent") for n in (value if type(value) is tuple else [value])]
    if not shape:
        raise Declined("a 0-d array is not compiled")
    elements = literal(1.0)
    for extent in shape:
        b.guard(b.test(e.GREATER_EQUAL, extent, 0), "an extent is negative")
        nonzero = b.convert(b.index(e.MAXIMUM, extent, 1), FLOAT)
        elements = b.apply(e.MULTIPLY, FLOAT, elements, nonzero)
    b.guard(b.test(e.LESS, elements, _MAX_ELEMENTS), "an array is too large")
    return shape


def _order(b: Builder, value: Value, rank: int, like: Node | None = None) -> Sequence[int]:
    orders: dict[object, Sequence[int]] = {"C": range(rank), "F": range(rank)[::-1]}
    if like:
        orders["K"] = like.array_type.order
    letter = b.static(value, "the memory order")
    if not isinstance(letter, str) or letter not in orders:
        raise Declined(f"the memory order {letter!r} is not compiled")
    return orders[letter]


def _filled(
    b: Builder, fill: Value, dtype: DType, shape: Sequence[Node], order: Sequence[int]
) -> Node:
    if fill is None:
        return new_array(b, EMPTY, [], dtype, shape, order)
    if not is_scalar(fill):
        raise Declined(f"filling an array with {describe(fill)} is not compiled")
    return new_array(b, FILL, [fit_scalar(b, fill, dtype)], dtype, shape, order)


def _new(fill: Value, b: Builder, /, shape: Value, dtype: Value = None, order: Value = "C") -> Node:
    extents = _shape(b, shape)
    return _filled(b, fill, dtype_argument(b, dtype), extents, _order(b, order, len(extents)))


def _new_like(
    fill: Value, b: Builder, a: Value, /, dtype: Value = None, order: Value = "K"
) -> Node:
    like = need_array(a)
    wanted = like.dtype if is_none(dtype) else dtype_argument(b, dtype)
    return _filled(b, fill, wanted, like.shape, _order(b, order, len(like.shape), like))


for _make, _make_like, _fill in (
    (np.empty, np.empty_like, None),
    (np.zeros, np.zeros_like, literal(0)),
    (np.ones, np.ones_like, literal(1)),
):
    defines(_make)(functools.partial(_new, _fill))
    defines(_make_like)(functools.partial(_new_like, _fill))


@defines(np.full)
def full(b: Builder, /, shape: Value, fill_value: Value, dtype: Value = None) -> Node:
    if is_none(dtype) and is_scalar(fill_value):
        dtype = fill_value.dtype
    return _new(fill_value, b, shape, dtype)


@defines(np.full_like)
def full_like(b: Builder, /, a: Value, fill_value: Value, dtype: Value = None) -> Node:
    return _new_like(fill_value, b, a, dtype)


@defines(method="astype")
def converted(b: Builder, a: Value, /, dtype: Value, order: Value = "K") -> Node:
    array, wanted = need_array(a), dtype_argument(b, dtype)
    if e.CAST.source(array.dtype, wanted) is None:
        raise Declined(f"converting {array.dtype} to {wanted} is not compiled")
    layout = _order(b, order, len(array.shape), array)
    return new_array(b, e.CAST, [array], wanted, array.shape, layout)


@defines(np.copy)
def copy(b: Builder, /, a: Value, order: Value = "K") -> Node:
    return converted(b, a, need_array(a).dtype, order)


@defines(method="copy")
def copy_method(b: Builder, a: Value, /, order: Value = "C") -> Node:
    return copy(b, a, order)


@defines(np.array)
def array_from(b: Builder, source: Value, /, dtype: Value = None) -> Node:
    return copy(b, source) if is_none(dtype) else converted(b, source, dtype)


@defines(np.asarray)
def as_array(b: Builder, /, a: Value, dtype: Value = None) -> Node:
    array = need_array(a)
    if is_none(dtype) or dtype_argument(b, dtype) == array.dtype:
        return array
    return converted(b, array, dtype)


@defines(np.arange)
def arange(b: Builder, first: Value, second: Value = None, /) -> Node:
    start, stop = (literal(0), first) if is_none(second) else (first, second)
    if not all(is_scalar(bound) and bound.dtype == INT.dtype for bound in (start, stop)):
        raise Declined("`np.arange` is compiled for integers only")
    start, stop = b.convert(start, INT), b.convert(stop, INT)
    for bound in (start, stop):
        require_between(b, bound, -int(_MAX_ELEMENTS), int(_MAX_ELEMENTS), "an array is too large")
    counting = new_array(b, IOTA, [], INT.dtype, [range_length(b, start, stop, literal(1), True)])
    return map_elements(b, e.ADD, INT.dtype, counting, as_dtype(b, start, INT.dtype))
