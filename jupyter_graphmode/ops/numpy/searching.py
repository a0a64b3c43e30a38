"""Functions that find positions, or that use them."""

import functools

import numpy as np

from ...ir.errors import Declined
from ...ir.nodes import Node
from ...ir.types import BOOL, FLOAT, INT
from ..builder import Builder
from ..primitives import elementwise as e
from ..primitives.arrays import IOTA, Reduction
from ..registry import defines
from ..values import NONE, Value, is_array, is_none, is_scalar, literal
from . import operands as o
from .creation import checked_shape, copy
from .gathering import Selection, positions
from .indexing import WHOLE, get_item, selection
from .joining import stack
from .reductions import is_searched_by_numpy, reduce, searched_by_numpy
from .reshaping import flat
from .ufuncs import apply_ufunc, where
from .zero_rank import ZeroRank


def coordinates(b: Builder, array: Node, axis: int) -> Node:
    """Each element's index on the axis, ready to broadcast against the array."""
    counting = o.new_array(b, IOTA, [], INT.dtype, [array.shape[axis]])
    return get_item(b, counting, (WHOLE, *[NONE] * (len(array.shape) - axis - 1)))


def _first_extreme(
    ufunc: np.ufunc, b: Builder, /, a: Value, axis: Value = None, *, keepdims: Value = False
) -> Node:
    """The least index that holds the extreme. Two plain reductions vectorise, and one would not."""
    array, keeps = o.need_array(a), o.flag_argument(b, keepdims, "keepdims")
    if is_searched_by_numpy(b, array, axis, keepdims):
        return searched_by_numpy(b, np.argmax if ufunc is np.maximum else np.argmin, array)
    rank = len(array.shape)
    if is_none(axis) or rank == 1:
        along = None if is_none(axis) else o.axis_argument(b, axis, rank)
        extreme, index = reduce(b, ufunc, array, None, False), coordinates(b, array, 0)
        for inner in range(1, rank):
            start = apply_ufunc(np.multiply, b, index, array.shape[inner])
            index = apply_ufunc(np.add, b, start, coordinates(b, array, inner))
    else:
        along = o.axis_argument(b, axis, rank)
        extreme, index = reduce(b, ufunc, array, along, True), coordinates(b, array, along)
    found = apply_ufunc(np.equal, b, array, extreme)
    if array.dtype.kind == "f":
        found = apply_ufunc(np.logical_or, b, found, apply_ufunc(np.isnan, b, array))
    marked = o.map_elements(b, e.SELECT, INT.dtype, found, index, o.size(b, array.shape))
    first = reduce(b, np.minimum, marked, along, keeps)
    return copy(b, first, "C") if first.is_array else first


defines(np.argmin, method="argmin")(functools.partial(_first_extreme, np.minimum))
defines(np.argmax, method="argmax")(functools.partial(_first_extreme, np.maximum))


@defines(np.nonzero, method="nonzero")
def nonzero(b: Builder, a: Value, /) -> Value:
    """NumPy gives the columns of one table."""
    found = positions(b, o.as_dtype(b, o.need_array(a), BOOL.dtype))
    if len(found) == 1:
        return (get_item(b, found[0], WHOLE),)
    table = stack(b, tuple(found), 1)
    return tuple(get_item(b, table, (WHOLE, axis)) for axis in range(len(found)))


@defines(np.flatnonzero)
def flat_nonzero(b: Builder, a: Value, /) -> Value:
    return nonzero(b, flat(b, o.as_dtype(b, o.need_array(a), BOOL.dtype)))[0]


def _integers(value: Value) -> Node:
    if o.need_array(value).dtype.kind not in "iu":
        raise Declined(f"indices of {value.dtype} are not compiled")
    return o.need_array(value)


@defines(np.take, method="take")
def take(b: Builder, /, a: Value, indices: Value, axis: Value = None) -> Node:
    array = flat(b, o.need_array(a)) if is_none(axis) else o.need_array(a)
    along = 0 if is_none(axis) else o.axis_argument(b, axis, len(array.shape))
    if is_scalar(indices) and len(array.shape) == 1:
        return get_item(b, array, indices)
    chosen = Selection.of(b, array, {along: _integers(indices)}, along)
    return chosen.gather(b, range(len(array.shape) + len(indices.shape) - 1))


@defines(np.take_along_axis)
def take_along_axis(b: Builder, /, arr: Value, indices: Value, axis: Value) -> Node:
    array = o.need_array(arr)
    rank = len(array.shape)
    along = o.axis_argument(b, axis, rank)
    if len(_integers(indices).shape) != rank:
        raise Declined("the indices differ from the array in rank")
    checked = Selection.of(b, array, {along: indices}, 0).indices
    return Selection(
        array, {k: checked.get(k) or coordinates(b, array, k) for k in range(rank)}, 0
    ).gather(b)


def _update(ufunc: np.ufunc) -> Reduction:
    return Reduction(e.UFUNCS[ufunc], ufunc, (), False)


@defines(np.ufunc.at)
def update_at(b: Builder, function: Value, a: Value, indices: Value, values: Value, /) -> Value:
    ufunc, array = b.static(function, "the ufunc"), o.need_array(a)
    if not any(ufunc is one for one in e.UFUNCS) or ufunc.nin != 2 or ufunc is np.power:
        raise Declined("`at` of this ufunc is not compiled", "write it as a loop")
    items = indices if type(indices) is tuple else (indices,)
    if not any(map(is_array, items)):
        raise Declined("`at` is compiled for index arrays")
    # NumPy makes an array of a Python number here, so it does not give way to the target's dtype.
    wide = np.result_type(array.dtype, o.need_number(values).dtype)
    is_exact = wide == array.dtype or (wide.kind == array.dtype.kind == "i" and ufunc is np.add)
    loop = f"{array.dtype.char * 2}->{array.dtype.char}"
    if not is_exact or loop not in ufunc.types or not e.UFUNCS[ufunc].source(wide, wide):
        raise Declined(f"`{ufunc.__name__}.at` of {array.dtype} and {values.dtype} is not compiled")
    selection(b, array, indices).scatter(b, values, _update(ufunc))
    return NONE


@defines(np.bincount)
def bincount(b: Builder, x: Value, /, weights: Value = None, minlength: Value = 0) -> Node:
    if len(_integers(x).shape) != 1 or x.dtype == np.uint64:
        raise Declined("`np.bincount` is compiled for vectors that fit int64")
    bins = o.as_dtype(b, x, INT.dtype)
    (least,) = checked_shape(b, (minlength,))
    low, high = (
        b.convert(reduce(b, one, bins, None, False), INT) for one in (np.minimum, np.maximum)
    )
    b.guard(b.test(e.GREATER_EQUAL, low, 0), "a bin is negative")
    (last,) = checked_shape(b, high)
    shape = [b.index(e.MAXIMUM, b.index(e.ADD, last, 1), least)]
    amounts = literal(1)
    if not is_none(weights):
        if len(o.need_array(weights).shape) != 1 or weights.dtype.kind == "c":
            raise Declined("the weights must be a real vector")
        b.require_same(weights.shape[0], x.shape[0], "the weights do not fit the bins")
        amounts = o.as_dtype(b, weights, FLOAT.dtype)
    totals = o.stretched(b, literal(0), amounts.dtype, shape)
    Selection(totals, {0: bins}, 0).scatter(b, amounts, _update(np.add), is_histogram=True)
    return totals


@defines(np.where)
def where_or_nonzero(b: Builder, condition: Value, /, *choices: Value) -> Value:
    if len(choices) not in (0, 2):
        raise Declined("`np.where` takes one argument or three")
    if not choices:
        return nonzero(b, condition)
    chosen = where(b, condition, *choices)
    return chosen if chosen.is_array else ZeroRank.of(b, chosen)


@defines(method="item")
def element(b: Builder, a: Node, /, *index: Value) -> Node:
    if a.is_array and not index:
        b.guard(b.test(e.EQUAL, o.size(b, a.shape), 1), "`item` is given several elements")
        index = literal((0,) * len(a.shape))
    if len(index) != len(a.shape) or not all(map(is_scalar, index)):
        raise Declined("`item` is compiled with one index for each axis")
    return o.python_number(b, get_item(b, a, index) if index else a)


@defines(np.ravel_multi_index)
def flat_index(b: Builder, /, multi_index: Value, dims: Value) -> Node:
    shape, total = checked_shape(b, dims), literal(0)
    if not o.is_sequence(multi_index) or not o.is_sequence(dims) or len(multi_index) != len(shape):
        raise Declined("`np.ravel_multi_index` is compiled for one number on each axis")
    for given, extent in zip(multi_index, shape, strict=True):
        index = b.integer(given, "an index")
        b.guard(b.test(e.WITHIN, index, extent), "an index is out of bounds")
        total = b.index(e.ADD, b.index(e.MULTIPLY, total, extent), index)
    return b.convert(total, INT.dtype)
