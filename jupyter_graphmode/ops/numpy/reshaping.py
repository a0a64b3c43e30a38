"""Functions that show an array's memory with another shape, or copy it where NumPy must."""

import dataclasses
import functools
import itertools
from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...ir.errors import Declined
from ...ir.nodes import Node
from ...ir.types import ArrayType
from ..builder import Builder
from ..inputs.signature import canonical_order, overlapping
from ..primitives import elementwise as e
from ..primitives.arrays import STRIDED
from ..primitives.folding import known
from ..registry import defines
from ..values import Value, is_none, is_scalar, literal
from .creation import checked_shape, copy
from .indexing import WHOLE, Pick, get_item, view
from .operands import (
    axes_argument,
    axis_argument,
    is_sequence,
    need_array,
    packed,
    size,
    strides_of,
    unit_axes,
)

_MISFIT = "the new shape does not fit the array"


def is_c_contiguous(array: Node) -> bool:
    type = array.array_type
    return type.packed == type.rank and list(type.order) == sorted(type.order)


def _dense_strides(b: Builder, shape: Sequence[Node]) -> list[Node]:
    return [size(b, shape[axis + 1 :]) for axis in range(len(shape))]


def _contiguous_as(b: Builder, array: Node, shape: Sequence[Node]) -> Node:
    rank = len(shape)
    type = ArrayType(array.dtype, tuple(range(rank)), rank, array.array_type.writeable)
    return b.emit(STRIDED, [array, *_dense_strides(b, shape)], None, type, shape)


def _with_units(b: Builder, array: Node, shape: Sequence[Node]) -> Node:
    """The same proper axes, with other axes of length 1."""
    proper = (axis for axis, unit in enumerate(unit_axes(shape)) if not unit)
    axes = [None if unit else next(proper) for unit in unit_axes(array.shape)]
    return view(b, array, [Pick(literal(0), literal(1), axis) for axis in axes], shape)


def _reasons_to_copy(b: Builder, array: Node, shape: Sequence[Node]) -> list[list[Node]]:
    """Tests that all hold if a new axis runs across two old ones with a gap between them."""
    strides, extents = strides_of(b, array), array.shape
    proper = [axis for axis, unit in enumerate(unit_axes(extents)) if not unit]
    borders = [size(b, shape[:axis]) for axis in range(1, len(shape))]
    reasons = []
    for outer, inner in itertools.pairwise(proper):
        span, border = b.index(e.MULTIPLY, strides[inner], extents[inner]), size(b, extents[:inner])
        tests = [b.test(e.NOT_EQUAL, strides[outer], span), b.test(e.GREATER, size(b, extents), 0)]
        tests += (b.test(e.GREATER, extents[axis], 1) for axis in (outer, inner))
        reasons.append(tests + [b.test(e.NOT_EQUAL, border, other) for other in borders])
    return reasons


def _split(b: Builder, array: Node, shape: Sequence[Node]) -> Node:
    """A view that cuts each run of memory into axes. The present sizes say which go together."""
    source, extents, steps = array.array_type, list(array.shape), strides_of(b, array)
    gapped = source.rank - source.packed
    if source.packed and list(source.order) == sorted(source.order):
        extents[gapped:], steps[gapped:] = [size(b, extents[gapped:])], [literal(1)]
    examples = [b.example(extent) for extent in (*extents, *shape)]
    if not all(examples):
        raise Declined("reshaping a slice whose size varies is not compiled", "copy it first")
    groups: list[list[int]] = [[] for _ in extents]
    run, covered = 0, 1
    for axis, example in enumerate(examples[len(extents) :]):
        while covered == examples[run] and example > 1 and run + 1 < len(groups):
            run, covered = run + 1, 1
        groups[run].append(axis)
        covered *= example
    strides: list[Node] = []
    for group, extent, step in zip(groups, extents, steps, strict=True):
        parts = [shape[axis] for axis in group]
        if b.example(size(b, parts)) != b.example(extent):
            raise Declined("joining the axes of this slice is not compiled", "copy it first")
        b.guard(b.test(e.EQUAL, size(b, parts), extent), "the new shape cuts the axes differently")
        strides += (b.index(e.MULTIPLY, step, inner) for inner in _dense_strides(b, parts))
    runs = [groups[run] for run in source.order[: len(groups)]]
    order = tuple(itertools.chain(*runs))
    type = ArrayType(array.dtype, order, sum(map(len, runs[gapped:])), source.writeable)
    return b.emit(STRIDED, [array, *strides], None, type, shape)


def reshaped(b: Builder, array: Node, shape: Sequence[Node]) -> Node:
    """For a shape of the right size."""
    old, new = ([n for n in extents if known(n) != 1] for extents in (array.shape, shape))
    if len(old) == len(new) and (len(old) < 2 or all(map(b.same, old, new))):
        own = iter(old)
        return _with_units(b, array, [n if known(n) == 1 else next(own) for n in shape])
    if is_c_contiguous(array):
        return _contiguous_as(b, array, shape)
    reasons = _reasons_to_copy(b, array, shape)
    if all(any(b.example(test) is False for test in tests) for tests in reasons):
        return _split(b, array, shape)
    each = (functools.reduce(functools.partial(b.test, e.AND), tests) for tests in reasons)
    must_copy = functools.reduce(functools.partial(b.test, e.OR), each)
    b.guard(must_copy, "`reshape` gives a view where it was taken to copy")
    return _contiguous_as(b, copy(b, array, "C"), shape)


@defines(np.reshape)
def reshape(b: Builder, a: Value, /, shape: Value) -> Node:
    if is_scalar(a) and not a.type.python and is_sequence(shape) and not shape:
        return a  # type: ignore[no-any-return]
    array = need_array(a)
    extents = [b.integer(n, "an extent") for n in (shape if is_sequence(shape) else [shape])]
    free = [axis for axis, extent in enumerate(extents) if known(extent) == -1][:1]
    given = checked_shape(b, tuple(1 if axis in free else n for axis, n in enumerate(extents)))
    total, rest = size(b, array.shape), size(b, given)
    for axis in free:
        b.guard(b.test(e.GREATER, rest, 0), _MISFIT)
        given[axis] = _quotient(b, array.shape, given)
    b.require_same(total, size(b, given), _MISFIT)
    return reshaped(b, array, given)


def _quotient(b: Builder, factors: Sequence[Node], divisors: Sequence[Node]) -> Node:
    """Equal extents cancel, so that what is left is still known to be the extent that it was."""
    above, below = list(factors), []
    for divisor in divisors:
        match = next((factor for factor in above if b.same(factor, divisor)), None)
        above.remove(match) if match else below.append(divisor)
    return b.index(e.FLOOR_DIVIDE, size(b, above), size(b, below))


@defines(method="reshape")
def reshape_method(b: Builder, a: Node, /, *shape: Value) -> Node:
    return reshape(b, a, shape[0] if len(shape) == 1 else shape)


@defines(np.ravel, method="ravel")
def ravel(b: Builder, a: Value, /) -> Node:
    array = need_array(a)
    if is_c_contiguous(array):
        return reshaped(b, array, [size(b, array.shape)])
    require_gaps(b, array, "`ravel` gives a view here")
    return flatten(b, array)


def require_gaps(b: Builder, array: Node, reason: str) -> None:
    """NumPy does not copy an array that is contiguous only by chance."""
    pairs = zip(strides_of(b, array), _dense_strides(b, array.shape), array.shape, strict=True)
    gaps = (b.test(e.AND, b.test(e.NOT_EQUAL, s, d), b.test(e.GREATER, n, 1)) for s, d, n in pairs)
    b.guard(functools.reduce(functools.partial(b.test, e.OR), gaps), reason)
    b.guard(b.test(e.GREATER, size(b, array.shape), 0), reason)


def flat(b: Builder, array: Node) -> Node:
    """The elements in C order, for reading at once."""
    if len(array.shape) == 1:
        return array
    dense = array if is_c_contiguous(array) else copy(b, array, "C")
    return reshaped(b, dense, [size(b, array.shape)])


@defines(method="flatten")
def flatten(b: Builder, a: Node, /) -> Node:
    return copy(b, flat(b, a))


@defines(np.squeeze, method="squeeze")
def squeeze(b: Builder, /, a: Value, axis: Value = None) -> Node:
    shape = need_array(a).shape
    if is_none(axis):
        axes = tuple(k for k, unit in enumerate(unit_axes(shape)) if unit)
    else:
        axes = axes_argument(b, axis, len(shape))
    if len(axes) == len(shape):
        raise Declined("a 0-d array is not compiled")
    for one, extent in enumerate(shape):
        if one in axes or is_none(axis):
            is_unit = b.test(e.EQUAL if one in axes else e.NOT_EQUAL, extent, 1)
            b.guard(is_unit, "`squeeze` finds other axes of length 1")
    return (
        get_item(b, a, tuple(0 if k in axes else WHOLE for k in range(len(shape)))) if axes else a
    )


@defines(np.diagonal, method="diagonal")
def diagonal(b: Builder, a: Value, /) -> Node:
    return diagonal_view(b, need_array(a), writeable=False)


def diagonal_view(b: Builder, matrix: Node, writeable: bool) -> Node:
    if len(matrix.shape) != 2:
        raise Declined("the diagonal is compiled for matrices")
    rows, columns = matrix.shape
    length = rows if b.same(rows, columns) else b.index(e.MINIMUM, rows, columns)
    stride = b.index(e.ADD, *strides_of(b, matrix))
    type = ArrayType(matrix.dtype, (0,), 0, writeable and matrix.array_type.writeable)
    return b.emit(STRIDED, [matrix, stride], None, type, [length])


@defines(sliding_window_view)
def windows(b: Builder, /, x: Value, window_shape: Value, axis: Value = None) -> Node:
    array, rank = need_array(x), len(x.shape)
    widths = checked_shape(b, window_shape)
    given = range(rank) if is_none(axis) else axis if is_sequence(axis) else [axis]
    axes = [axis_argument(b, one, rank) for one in given]
    if len(axes) != len(widths):
        raise Declined("the window does not fit the axes")
    shape, strides = list(array.shape), strides_of(b, array)
    for one, width in zip(axes, widths, strict=True):
        b.guard(b.test(e.LESS_EQUAL, width, shape[one]), "the window is longer than the array")
        shape[one] = b.index(e.ADD, b.index(e.SUBTRACT, shape[one], width), 1)
    # Of two axes with one stride, NumPy takes the later as the inner one.
    origins = [*range(rank), *axes]
    order = sorted(range(len(origins)), key=lambda k: array.array_type.order.index(origins[k]))
    type = ArrayType(array.dtype, tuple(order), min(array.array_type.packed, 1), writeable=False)
    repeats = (axis for axis, origin in enumerate(origins) if origin in array.array_type.repeats)
    type = overlapping(type, repeats, unit_axes([*shape, *widths]))
    return b.emit(STRIDED, [array, *(strides[k] for k in origins)], None, type, [*shape, *widths])


@defines(np.broadcast_to)
def broadcast(b: Builder, /, array: Value, shape: Value) -> Node:
    source = packed(b, (array,)) if is_scalar(array) else need_array(array)
    extents, own = checked_shape(b, shape), strides_of(b, source)
    added = len(extents) - len(own)
    if added < 0:
        raise Declined(_MISFIT)
    is_constant = unit_axes(source.shape)
    kept = [axis + added for axis in source.array_type.order if not is_constant[axis]]
    for axis in kept:
        extents[axis] = b.require_same(source.shape[axis - added], extents[axis], _MISFIT)
    kept = [axis for axis in kept if axis - added not in source.array_type.repeats]
    repeats = [axis for axis in range(len(extents)) if axis not in kept]
    strides = [own[axis - added] if axis in kept else literal(0) for axis in range(len(extents))]
    is_unit = unit_axes(extents)
    is_dense = source.array_type.packed == len(own) and all(is_unit[axis] for axis in repeats)
    order = canonical_order(kept + repeats, is_unit)
    type = ArrayType(source.dtype, order, len(order) * is_dense, writeable=False)
    return b.emit(STRIDED, [source, *strides], None, overlapping(type, repeats, is_unit), extents)


def unmapped(b: Builder, array: Node) -> Node:
    """A plain view of a `memmap`. Any other array stays as it is."""
    if not array.array_type.is_mapped:
        return array
    type = dataclasses.replace(array.array_type, is_mapped=False)
    return b.emit(STRIDED, [array, *strides_of(b, array)], None, type, array.shape)
