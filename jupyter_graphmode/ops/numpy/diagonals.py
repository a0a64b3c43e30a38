"""Diagonals and triangles."""

import functools

import numpy as np

from ...ir.errors import Declined
from ...ir.nodes import Node
from ...ir.types import BOOL, INT
from ..builder import Builder
from ..primitives import elementwise as e
from ..primitives.arrays import IOTA, REDUCE
from ..primitives.folding import known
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


def _margins(b: Builder, k: Value) -> tuple[Node, Node]:
    """The row and the column at which a diagonal starts."""
    offset = b.integer(k, "`k`")
    o.require_between(b, offset, -(2**30), 2**30, "`k` is huge")
    return b.index(e.MAXIMUM, b.index(e.NEGATIVE, offset), 0), b.index(e.MAXIMUM, offset, 0)


def _off_diagonal(b: Builder, matrix: Value, k: Value) -> Node:
    corner = tuple(Slice(start, NONE, NONE) for start in _margins(b, k))
    return diagonal(b, get_item(b, o.need_array(matrix), corner))


@defines(np.diag)
def diag(b: Builder, v: Value, /, k: Value = 0) -> Node:
    if len(o.need_array(v).shape) != 1:
        return _off_diagonal(b, v, k)
    below, above = _margins(b, k)
    by_column = v if known(below) == known(above) == 0 else pad(b, v, (above, below))
    rows, columns = checked_shape(b, by_column.shape * 2)
    return _or_zero(b, _compared(b, e.EQUAL, rows, columns, k), by_column)


@defines(np.trace, method="trace")
def trace(b: Builder, a: Value, /, offset: Value = 0) -> Node:
    return total(b, _off_diagonal(b, a, offset))


@defines(np.fill_diagonal)
def fill_diagonal(b: Builder, /, a: Value, val: Value) -> Value:
    if not is_scalar(val):
        raise Declined("`np.fill_diagonal` is compiled with one number")
    is_formula = o.need_array(a).op is REDUCE or isinstance(a.op, e.Elementwise)
    if is_formula and len(a.shape) == 2 and a in b.at.graph.nodes:  # so it may never be built
        on_diagonal = _compared(b, e.EQUAL, a.shape[0], a.shape[1], literal(0))
        filled = o.stretched(b, val, a.dtype, a.shape)
        o.assign(b, a, o.map_elements(b, e.SELECT, a.dtype, on_diagonal, filled, a))
        return NONE
    o.assign(b, diagonal_view(b, o.need_array(a), writeable=True), val)
    return NONE
