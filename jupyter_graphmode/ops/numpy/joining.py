"""Functions that build an array from blocks, or from repeats of another."""

import functools
from collections.abc import Sequence

import numpy as np

from ...ir.errors import Declined
from ...ir.nodes import Node
from ...ir.types import BOOL
from ..builder import Builder
from ..inputs.signature import order_by_strides
from ..primitives import elementwise as e
from ..primitives.arrays import ASSEMBLE, SHIFT, Shifting
from ..primitives.folding import known
from ..registry import defines
from ..values import NONE, Range, Value, is_array, is_none, is_scalar, literal, refusal
from . import operands as o
from .creation import arange, checked_shape, converted, copy
from .indexing import WHOLE, get_item
from .reshaping import flat, is_c_contiguous, require_gaps, reshaped, unmapped
from .shapes import expand_dims
from .zero_rank import ZeroRank

_MAX_BLOCKS = 32
_PADDING_MODES = "constant", "edge", "reflect", "symmetric", "wrap"


def as_array(b: Builder, value: Value) -> Node:
    return o.packed(b, value) if o.is_sequence(value) else o.need_array(value)


def _blocks(b: Builder, values: Value, allows_numbers: bool = False) -> list[Node]:
    if not o.is_sequence(values):
        raise refusal("joining the items of", values, "write the arrays out as a list")
    if not 0 < len(values) <= _MAX_BLOCKS:
        raise Declined(f"joining is compiled for 1 to {_MAX_BLOCKS} arrays")
    return [as_array(b, (one,) if allows_numbers and is_scalar(one) else one) for one in values]


def _joined(b: Builder, blocks: Sequence[Node], axis: Value) -> Node:
    rank = len(blocks[0].shape)
    along = o.axis_argument(b, axis, rank)
    if any(len(block.shape) != rank for block in blocks):
        raise Declined("the arrays to join differ in rank")
    same = functools.partial(b.require_same, reason="the arrays to join differ in shape")
    shape = [
        literal(0)
        if one == along
        else functools.reduce(same, [block.shape[one] for block in blocks])
        for one in range(rank)
    ]
    dtype = o.native(np.result_type(*(block.dtype for block in blocks)))
    operands, samples = [], []
    for block in blocks:
        own = [block.shape[one] if one == along else shape[one] for one in range(rank)]
        operands.append(o.stretched(b, block, dtype, own))
        operands += (shape[one] if one == along else literal(0) for one in range(rank))
        shape[along] = b.index(e.ADD, block.shape[along], shape[along])
        samples.append(block.array_type.empty(tuple(2 - unit for unit in o.unit_axes(own))))
    order = order_by_strides(np.concatenate(samples, along))
    return o.new_array(b, ASSEMBLE, operands, dtype, shape, order)


@defines(np.concatenate)
def concatenate(b: Builder, arrays: Value, /, axis: Value = 0) -> Node:
    blocks = _blocks(b, arrays)
    if is_none(axis):
        return _joined(b, [flat(b, block) for block in blocks], 0)
    return _joined(b, blocks, axis)


@defines(np.append)
def append(b: Builder, /, arr: Value, values: Value, axis: Value = None) -> Node:
    return concatenate(b, tuple(_blocks(b, (arr, values), is_none(axis))), axis)


@defines(np.stack)
def stack(b: Builder, /, arrays: Value, axis: Value = 0) -> Node:
    if o.is_sequence(axis):
        raise Declined("`np.stack` takes one axis")
    return _joined(b, [expand_dims(b, block, axis) for block in _blocks(b, arrays)], axis)


@defines(np.hstack)
def hstack(b: Builder, /, tup: Value) -> Node:
    blocks = _blocks(b, tup, allows_numbers=True)
    return _joined(b, blocks, int(len(blocks[0].shape) > 1))


def _as_matrices(b: Builder, values: Value, axis: int) -> Node:
    blocks = _blocks(b, values, allows_numbers=True)
    return _joined(b, [x if len(x.shape) > 1 else expand_dims(b, x, axis) for x in blocks], axis)


@defines(np.vstack)
def vstack(b: Builder, /, tup: Value) -> Node:
    return _as_matrices(b, tup, 0)


@defines(np.column_stack)
def column_stack(b: Builder, /, tup: Value) -> Node:
    return _as_matrices(b, tup, 1)


def _require_same_class(b: Builder, array: Node, dtype: Value) -> None:
    """Between twin dtypes NumPy makes a view, even of a copy."""
    wanted = array.dtype if is_none(dtype) else o.dtype_argument(b, dtype)
    if wanted == array.dtype and wanted.type is not array.dtype.type:
        reason = f"an array of {array.dtype.type.__name__} is taken as {wanted.type.__name__}"
        raise Declined(reason, "use `.astype`")


@defines(np.array)
def array_from(b: Builder, source: Value, /, dtype: Value = None, *, copy: Value = True) -> Value:
    if not o.flag_argument(b, copy, "copy"):
        raise Declined("`copy=False` is not compiled", "use `np.asarray`")
    wanted = None if is_none(dtype) else o.dtype_argument(b, dtype)
    if isinstance(source, Range):
        numbers = arange(b, *source)
        b.guard(b.convert(numbers.shape[0], BOOL), "an array is made of an empty range")
        if wanted is not None and not np.can_cast(numbers.dtype, wanted):
            raise Declined(f"not every number of a range is sure to fit {wanted}")
        return numbers if wanted is None else o.as_dtype(b, numbers, wanted)
    source = o.readable(source, b)
    if is_scalar(source):
        return ZeroRank([o.packed(b, (source,), wanted), NONE])
    if not o.is_sequence(source):
        _require_same_class(b, o.need_array(source), dtype)
        return converted(b, source, o.need_array(source).dtype if wanted is None else wanted)
    source = tuple(o.readable(one, b) for one in source)
    if not (source and all(map(is_array, source))):
        return o.packed(b, source, wanted)
    rows = (converted(b, row, row.dtype if wanted is None else wanted, "C") for row in source)
    return stack(b, tuple(rows))


@defines(np.asarray, np.asanyarray)
def array_of(b: Builder, /, a: Value, dtype: Value = None) -> Value:
    held = a[0] if isinstance(a, ZeroRank) else a
    is_ready = is_array(held) and (is_none(dtype) or o.dtype_argument(b, dtype) == held.dtype)
    if not is_ready:
        return array_from(b, a, dtype)
    _require_same_class(b, held, dtype)
    return unmapped(b, a) if is_array(a) else a


@defines(np.ascontiguousarray)
def contiguous(b: Builder, /, a: Value) -> Node:
    if is_c_contiguous(o.need_array(a)):
        return o.need_array(a)
    require_gaps(b, a, "an array is contiguous by chance")
    return copy(b, a, "C")


def _widths(b: Builder, given: Value, rank: int) -> list[list[Node]]:
    """Before and after each axis."""
    pairs = given if o.is_sequence(given) and all(map(o.is_sequence, given)) else [given]
    pairs = [pair if o.is_sequence(pair) else [pair] for pair in pairs]
    if len(pairs) not in (1, rank) or set(map(len, pairs)) not in ({1}, {2}):
        raise Declined("the widths of `np.pad` do not fit the array")
    if any(not is_scalar(width) or width.dtype.kind != "i" for pair in pairs for width in pair):
        raise Declined("the widths of `np.pad` must be integers")
    widths = [checked_shape(b, (pair[0], pair[-1])) for pair in pairs]
    return widths * (rank // len(widths))


@defines(np.pad)
def pad(
    b: Builder,
    /,
    array: Value,
    pad_width: Value,
    mode: Value = "constant",
    *,
    constant_values: Value = None,
) -> Node:
    source, how = o.need_array(array), b.static(mode, "the mode")
    rank = len(source.shape)
    widths = _widths(b, pad_width, rank)
    grown = (
        b.index(e.ADD, n, b.index(e.ADD, *pair))
        for n, pair in zip(source.shape, widths, strict=True)
    )
    shape = checked_shape(b, tuple(grown))
    type = source.array_type
    is_fortran = type.packed == rank and list(type.order) != sorted(type.order)
    proper = [axis for axis in type.order if known(source.shape[axis]) != 1]
    order = range(rank)[:: -1 if is_fortran and proper == sorted(proper, reverse=True) else 1]
    if how not in _PADDING_MODES or (constant_values is not None and how != "constant"):
        raise Declined(f"`np.pad` is not compiled with the mode {how!r}")
    constants = []
    if how == "constant":
        value = literal(0) if constant_values is None else o.need_number(constant_values)
        if value.is_array:
            raise Declined("`np.pad` is compiled with one constant")
        constants.append(o.fit_scalar(b, value, source.dtype))
    for pair, extent in zip(widths, source.shape, strict=True):
        for width in (0,) if how in ("constant", "edge") else pair:
            b.guard(b.test(e.LESS, width, extent), "the padding is as wide as the array")
    padded = source
    for axis in (axis for axis, pair in enumerate(widths) if set(map(known, pair)) != {0}):
        extents = *padded.shape[:axis], shape[axis], *padded.shape[axis + 1 :]
        args = [padded, widths[axis][0], *constants]
        padded = o.new_array(b, SHIFT, args, source.dtype, extents, order, Shifting(axis, how))
    return o.stretched(b, padded, source.dtype, shape, order) if padded is source else padded


def _repeated(b: Builder, array: Node, counts: dict[int, Node], each: bool) -> Node:
    """Stretches a new axis beside each of `counts`, after it or before, and merges the two."""
    index: list[Value] = []
    shape, merged = [], list(array.shape)
    for axis, extent in enumerate(array.shape):
        parts = [(WHOLE, extent)] + ([(NONE, counts[axis])] if axis in counts else [])
        for item, length in parts if each else parts[::-1]:
            index.append(item)
            shape.append(length)
        merged[axis] = b.index(e.MULTIPLY, extent, counts.get(axis, 1))
    spread = get_item(b, array, tuple(index))
    return reshaped(b, o.stretched(b, spread, array.dtype, checked_shape(b, tuple(shape))), merged)


@defines(np.repeat, method="repeat")
def repeat(b: Builder, /, a: Value, repeats: Value, axis: Value = None) -> Node:
    array = flat(b, o.need_array(a)) if is_none(axis) else o.need_array(a)
    along = 0 if is_none(axis) else o.axis_argument(b, axis, len(array.shape))
    return copy(b, _repeated(b, array, {along: b.integer(repeats, "`repeats`")}, each=True), "C")


@defines(np.tile)
def tile(b: Builder, /, A: Value, reps: Value) -> Node:
    array, counts = as_array(b, A), checked_shape(b, reps)
    if list(array.array_type.order) != sorted(array.array_type.order):
        raise Declined("`np.tile` is compiled for arrays in C order", "use a `.copy()` of it")
    array = get_item(b, array, (NONE,) * (len(counts) - len(array.shape)))
    first = len(array.shape) - len(counts)
    return _repeated(b, array, dict(enumerate(counts, first)), each=False)
