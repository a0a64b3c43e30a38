"""Diagonals and triangles."""

import functools

import numpy as np

from ...ir.errors import Declined
from ...ir.nodes import Node
from ...ir.types import BOOL, INT
from ..builder import Builder
from ..primitives import elementwise as e
from ..primitives.arrays import IOTA
from ..registry import defines
from ..values import NONE, Slice, Value, is_none, is_scalar, literal
from . import operands as o
from .creation import checked_shape
from .indexing import WHOLE, get_item
from .joining import pad
from .reductions import total
from .reshaping import diagonal, diagonal_view
from .ufuncs import where

_MAX_OFFSET = 2**46


def _compared(b: Builder, op: e.Elementwise, rows: Node, columns: Node, k: Value) -> Node:
    """`op(column, row + k)` for each element."""
    offset = b.integer(k, "`k`")
    o.require_between(b, offset, -_MAX_OFFSET, _MAX_OFFSET, "`k` is huge")
    row, column = (o.new_array(b, IOTA, [], INT.dtype, [extent]) for extent in (rows, columns))
    shifted = o.map_elements(b, e.ADD, INT.dtype, get_item(b, row, (WHOLE, NONE)), offset)
    return o.map_elements(b, op, BOOL.dtype, column, shifted)


@defines(np.eye)
def eye(
    b: Builder, rows: Value, columns: Value = None, /, k: Value = 0, dtype: Value = None
) -> Node:
    shape = checked_shape(b, (rows, rows if is_none(columns) else columns))
    ones = _compared(b, e.EQUAL, shape[0], shape[1], k)
    return o.stretched(b, ones, o.dtype_argument(b, dtype), shape)


@defines(np.identity)
def identity(b: Builder, /, n: Value, dtype: Value = None) -> Node:
    return eye(b, n, dtype=dtype)


def _or_zero(b: Builder, chosen: Node, array: Node) -> Node:
    return where(b, chosen, array, literal(array.dtype.type(0)))


def _triangle(op: e.Elementwise, b: Builder, /, m: Value, k: Value = 0) -> Node:
    if len(o.need_array(m).shape) < 2:
        raise Declined("a triangle is compiled for matrices")
    return _or_zero(b, _compared(b, op, m.shape[-2], m.shape[-1], k), m)


defines(np.tril)(functools.partial(_triangle, e.LESS_EQUAL))
defines(np.triu)(functools.partial(_triangle, e.GREATER_EQUAL))


@defines(np.diag)
def diag(b: Builder, v: Value, /, k: Value = 0) -> Node:
    offset = b.static(b.integer(k, "`k`"), "`k`")
    if abs(offset) >= 2**31:
        raise Declined("`k` is huge")
    above, below = literal(max(offset, 0)), literal(max(-offset, 0))
    if len(o.need_array(v).shape) != 1:
        corner = Slice(below, NONE, NONE), Slice(above, NONE, NONE)
        return diagonal(b, get_item(b, v, corner) if offset else v)
    rows, columns = checked_shape(b, (b.index(e.ADD, v.shape[0], abs(offset)),) * 2)
    by_column = pad(b, v, (above, below)) if offset else v
    return _or_zero(b, _compared(b, e.EQUAL, rows, columns, offset), by_column)


@defines(np.trace, method="trace")
def trace(b: Builder, a: Value, /) -> Node:
    return total(b, diagonal(b, a))


@defines(np.fill_diagonal)
def fill_diagonal(b: Builder, /, a: Value, val: Value) -> Value:
    if not is_scalar(val):
        raise Declined("`np.fill_diagonal` is compiled with one number")
    o.assign(b, diagonal_view(b, o.need_array(a), writeable=True), val)
    return NONE
