"""Grids of indices, and differences on a grid."""

import functools

import numpy as np

from ...ir.errors import Declined
from ...ir.nodes import Node
from ...ir.types import FLOAT, INT
from ..builder import Builder
from ..primitives import elementwise as e
from ..primitives.arrays import ASSEMBLE
from ..registry import defines
from ..values import NONE, Slice, Value, is_none, is_python_number, is_scalar, literal
from . import operands as o
from .creation import arange, checked_shape
from .indexing import WHOLE, get_item
from .joining import stack
from .library import call_library
from .operands import as_dtype, axes_argument, is_sequence, need_array, new_array, stretched
from .reshaping import flat
from .ufuncs import apply_ufunc


def _lines(b: Builder, vectors: list[Node]) -> list[Node]:
    """Each along an axis of its own."""
    axes = range(len(vectors))
    return [
        get_item(b, vector, tuple(WHOLE if axis == own else NONE for axis in axes))
        for own, vector in enumerate(vectors)
    ]


def _dense_grid(b: Builder, vectors: list[Node]) -> Node:
    shape = checked_shape(b, tuple(vector.shape[0] for vector in vectors))
    return stack(b, tuple(stretched(b, line, INT.dtype, shape) for line in _lines(b, vectors)))


def _counting(b: Builder, bounds: Value) -> Node:
    is_whole = isinstance(bounds, Slice) and is_none(bounds.step) and not is_none(bounds.stop)
    if not is_whole or not all(is_none(n) or (is_scalar(n) and n.type == INT) for n in bounds):
        raise Declined("a grid is compiled for slices of integers with no step")
    start = literal(0) if is_none(bounds.start) else bounds.start
    b.guard(b.test(e.LESS_EQUAL, start, bounds.stop), "a grid has a negative length")
    return arange(b, start, bounds.stop)


@defines(type(np.mgrid).__getitem__)
def grid(b: Builder, owner: Value, index: Value, /) -> Value:
    if type(index) is not tuple:
        return _counting(b, index)
    vectors = [_counting(b, bounds) for bounds in index]
    if len(vectors) < 2:
        raise Declined("a grid is compiled for one slice, or a tuple of several")
    return _dense_grid(b, vectors) if owner.kind is type(np.mgrid) else tuple(_lines(b, vectors))


@defines(np.indices)
def indices(b: Builder, /, dimensions: Value) -> Node:
    if not is_sequence(dimensions):
        raise Declined("`np.indices` takes a shape")
    return _dense_grid(b, [arange(b, extent) for extent in checked_shape(b, dimensions)])


@defines(np.gradient)
def gradient(b: Builder, f: Value, /, *spacings: Value, **keywords: Value) -> Value:
    """Even spacings and first-order edges are lazy arrays. The rest is a library call."""
    array, axis = need_array(f), keywords.get("axis")
    is_even = all(is_python_number(one) and one.dtype.kind in "if" for one in spacings)
    if not is_even or keywords.keys() - {"axis"} or is_sequence(axis) or array.dtype.kind != "f":
        return call_library(b, np.gradient, (f, *spacings), keywords)
    axes = axes_argument(b, axis, len(array.shape))
    if len(spacings) not in (0, 1, len(axes)):
        raise Declined("the spacings do not fit the axes")
    steps = spacings if len(spacings) > 1 else (spacings or (literal(1.0),)) * len(axes)
    slopes = tuple(_slope(b, array, *pair) for pair in zip(axes, steps, strict=True))
    return slopes if len(slopes) > 1 else slopes[0]


def _slope(b: Builder, array: Node, axis: int, spacing: Node) -> Node:
    def part(start: int | None, stop: int | None) -> Node:
        bounds = (NONE if bound is None else literal(bound) for bound in (start, stop, None))
        return get_item(b, array, (*[WHOLE] * axis, Slice(*bounds)))

    extent, rank = array.shape[axis], len(array.shape)
    b.guard(b.test(e.GREATER_EQUAL, extent, 2), "an axis is too short for a gradient")
    twice = b.apply(e.MULTIPLY, FLOAT, as_dtype(b, spacing, FLOAT.dtype), 2.0)
    difference = functools.partial(apply_ufunc, np.subtract, b)
    blocks = (
        (difference(part(2, None), part(None, -2)), twice, literal(1)),
        (difference(part(1, 2), part(0, 1)), spacing, literal(0)),
        (difference(part(-1, None), part(-2, -1)), spacing, b.index(e.ADD, extent, -1)),
    )
    operands = []
    for rise, run, start in blocks:
        operands.append(apply_ufunc(np.divide, b, rise, run))
        operands += (start if one == axis else literal(0) for one in range(rank))
    return new_array(b, ASSEMBLE, operands, array.dtype, array.shape, array.array_type.order)


@defines(np.meshgrid)
def meshgrid(b: Builder, /, *vectors: Value, indexing: Value = "xy") -> Value:
    arrays, axes = [flat(b, o.need_array(one)) for one in vectors], list(range(len(vectors)))
    convention = b.static(indexing, "`indexing`")
    if convention not in ("xy", "ij"):
        raise Declined("`indexing` must be 'xy' or 'ij'")
    if convention == "xy":
        axes[:2] = axes[1::-1]
    shape = checked_shape(b, tuple(arrays[axis].shape[0] for axis in axes))
    lines = (
        get_item(b, array, tuple(WHOLE if axis == own else NONE for axis in axes))
        for own, array in enumerate(arrays)
    )
    return tuple(o.stretched(b, line, line.dtype, shape) for line in lines)
