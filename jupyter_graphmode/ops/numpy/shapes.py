"""An array's attributes, and the functions that rearrange its elements."""

import numpy as np

from ...ir.errors import Declined
from ...ir.nodes import Node
from ..builder import Builder
from ..primitives import elementwise as e
from ..primitives.arrays import SHIFT, Shifting
from ..registry import defines
from ..values import NONE, Slice, Static, Value, is_none, literal
from . import operands as o
from .indexing import REVERSED, WHOLE, get_item, view, whole_axis
from .ufuncs import apply_ufunc

_MAX_DIFFERENCES = 4


@defines(np.shape, attribute="shape")
def shape_of(b: Builder, a: Value, /) -> Value:
    return o.need_number(a).shape


@defines(attribute="size")
def size_of(b: Builder, a: Value, /) -> Value:
    return o.size(b, o.need_number(a).shape)


@defines(np.size)
def size_along(b: Builder, /, a: Value, axis: Value = None) -> Value:
    shape = o.need_number(a).shape
    return size_of(b, a) if is_none(axis) else shape[o.axis_argument(b, axis, len(shape))]


@defines(np.ndim, attribute="ndim")
def rank_of(b: Builder, a: Value, /) -> Value:
    return literal(len(o.need_number(a).shape))


@defines(attribute="dtype")
def dtype_of(b: Builder, a: Node, /) -> Value:
    return Static(a.dtype)


@defines(np.isscalar)
def is_one_number(b: Builder, /, element: Value) -> Value:
    is_number = not o.is_sequence(element) and not o.need_number(element).is_array
    return literal(is_number)


@defines(np.iscomplexobj)
def is_complex(b: Builder, /, x: Value) -> Value:
    return literal(o.need_number(x).dtype.kind == "c")


@defines(np.transpose, attribute="T")
def transpose(b: Builder, /, a: Value, axes: Value = None) -> Node:
    rank = len(o.need_array(a).shape)
    if is_none(axes):
        axes = tuple(reversed(range(rank)))
    order = [o.axis_argument(b, axis, rank) for axis in axes] if o.is_sequence(axes) else []
    if sorted(order) != list(range(rank)):
        raise Declined("the axes do not match the array")
    picks = [whole_axis(order.index(axis)) for axis in range(rank)]
    return view(b, a, picks, [a.shape[axis] for axis in order])


@defines(method="transpose")
def transpose_method(b: Builder, a: Value, /, *axes: Value) -> Node:
    return transpose(b, a, axes[0] if len(axes) == 1 else axes or None)


@defines(np.swapaxes)
def swap_axes(b: Builder, /, a: Value, axis1: Value, axis2: Value) -> Node:
    order = list(range(len(o.need_array(a).shape)))
    first, second = (o.axis_argument(b, axis, len(order)) for axis in (axis1, axis2))
    order[first], order[second] = second, first
    return transpose(b, a, tuple(order))


@defines(method="swapaxes")
def swap_axes_method(b: Builder, a: Value, first: Value, second: Value, /) -> Node:
    return swap_axes(b, a, first, second)


@defines(np.moveaxis)
def move_axis(b: Builder, /, a: Value, source: Value, destination: Value) -> Node:
    order = list(range(len(o.need_array(a).shape)))
    old, new = (o.axis_argument(b, axis, len(order)) for axis in (source, destination))
    order.insert(new, order.pop(old))
    return transpose(b, a, tuple(order))


@defines(np.flipud)
def flip_rows(b: Builder, /, m: Value) -> Node:
    return flip(b, m, 0)


@defines(np.fliplr)
def flip_columns(b: Builder, /, m: Value) -> Node:
    return flip(b, m, 1)


@defines(np.flip)
def flip(b: Builder, /, m: Value, axis: Value = None) -> Node:
    rank = len(o.need_array(m).shape)
    axes = o.axes_argument(b, axis, rank)
    return get_item(b, m, tuple(REVERSED if one in axes else WHOLE for one in range(rank)))


@defines(np.rot90)
def rotate(b: Builder, /, m: Value, k: Value = 1) -> Node:
    turns = b.static(b.integer(k, "`k`"), "`k`") % 4
    turned = flip(b, m, (0, 1)) if turns > 1 else get_item(b, o.need_array(m), (WHOLE, WHOLE))
    return swap_axes(b, flip(b, turned, 1), 0, 1) if turns % 2 else turned


@defines(np.expand_dims)
def expand_dims(b: Builder, /, a: Value, axis: Value) -> Node:
    added = axis if type(axis) is tuple else (axis,)
    rank = len(o.need_array(a).shape) + len(added)
    axes = o.axes_argument(b, added, rank)
    return get_item(b, a, tuple(NONE if one in axes else WHOLE for one in range(rank)))


@defines(np.atleast_1d)
def at_least_1d(b: Builder, a: Value, /) -> Node:
    return o.need_array(a)


@defines(np.atleast_2d)
def at_least_2d(b: Builder, a: Value, /) -> Node:
    return o.need_array(a) if len(o.need_array(a).shape) > 1 else expand_dims(b, a, literal(0))


@defines(method="fill")
def fill(b: Builder, a: Node, value: Value, /) -> Value:
    if o.need_number(value).is_array:
        raise Declined("`fill` is given an array")
    o.assign(b, a, value)
    return NONE


@defines(np.copyto)
def copy_to(b: Builder, /, dst: Value, src: Value) -> Value:
    if not np.can_cast(o.need_number(src).dtype, o.need_array(dst).dtype, "same_kind"):
        raise Declined(f"`np.copyto` does not convert {src.dtype} to {dst.dtype}")
    o.assign(b, dst, src)
    return NONE


@defines(np.roll)
def roll(b: Builder, /, a: Value, shift: Value, axis: Value = None) -> Node:
    array = o.need_array(a)
    if is_none(axis) and len(array.shape) > 1:
        raise Declined("`np.roll` of a flattened array is not compiled", "give an axis")
    shifts = shift if type(shift) is tuple else (shift,)
    axes = axis if type(axis) is tuple else (0 if is_none(axis) else axis,)
    if len(shifts) != len(axes) or not axes:
        raise Declined("`np.roll` is compiled with one shift for each axis")
    for amount, given in zip(shifts, axes, strict=True):
        along = o.axis_argument(b, given, len(array.shape))
        within = b.index(e.REMAINDER, b.integer(amount, "a shift"), array.shape[along])
        order, how = array.array_type.order, Shifting(along, "wrap")
        array = o.new_array(b, SHIFT, [array, within], array.dtype, array.shape, order, how)
    # With no axis NumPy reshapes its result, which thus does not own its memory.
    return get_item(b, array, WHOLE) if is_none(axis) else array


@defines(np.diff)
def difference(b: Builder, /, a: Value, n: Value = 1, axis: Value = -1) -> Node:
    array, times = o.need_array(a), b.static(n, "`n`")
    if type(times) is not int or not 0 < times <= _MAX_DIFFERENCES:
        raise Declined(f"`np.diff` is compiled for orders from 1 to {_MAX_DIFFERENCES}")
    if times > 1:
        array = difference(b, array, times - 1, axis)
    before = (WHOLE,) * o.axis_argument(b, axis, len(array.shape))
    later = get_item(b, array, (*before, Slice(literal(1), NONE, NONE)))
    earlier = get_item(b, array, (*before, Slice(NONE, literal(-1), NONE)))
    return apply_ufunc(np.not_equal if array.dtype.kind == "b" else np.subtract, b, later, earlier)
