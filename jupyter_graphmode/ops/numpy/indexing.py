"""Subscripts. Integers, slices, None and `...` give a view; arrays then gather from that."""

from collections.abc import Sequence
from typing import NamedTuple

from ...ir.errors import Declined
from ...ir.nodes import CONSTANT, Node
from ...ir.types import ArrayType, ScalarType
from ..builder import Builder
from ..inputs.signature import canonical_order, overlapping
from ..primitives import elementwise as e
from ..primitives.arrays import LOAD, STORE, VIEW, ViewParts
from ..primitives.folding import known
from ..values import (
    NONE,
    Display,
    Range,
    Slice,
    Static,
    Value,
    is_array,
    is_none,
    is_scalar,
    literal,
)
from . import operands as o
from .gathering import Selection

WHOLE = Slice(NONE, NONE, NONE)
REVERSED = Slice(NONE, NONE, literal(-1))

_MAX_STEP = 2**31  # so that the product of two steps, or of a step and an index, cannot overflow
_HUGE_STEP = "a slice step is huge"


class Pick(NamedTuple):
    """What a view takes from one axis."""

    start: Node
    step: Node
    axis: int | None  # where it appears in the view; None for a single index


def whole_axis(axis: int) -> Pick:
    return Pick(literal(0), literal(1), axis)


def view(b: Builder, array: Node, picks: Sequence[Pick], shape: Sequence[Node]) -> Node:
    array, picks = _on_base(b, array, picks)
    starts, steps, axes = zip(*picks, strict=True)
    if any(axis not in axes and not unit for axis, unit in enumerate(o.unit_axes(shape))):
        raise Declined("slicing an axis that `None` added is not compiled", "slice first")
    return b.emit(VIEW, [array, *starts, *steps], axes, _view_type(array, picks, shape), shape)


def _on_base(b: Builder, array: Node, picks: Sequence[Pick]) -> tuple[Node, Sequence[Pick]]:
    """The same choice of elements, made from the array's base."""
    if array.op is not VIEW:
        return array, picks
    base, *parts = ViewParts.of(array)
    return base, [_composed(b, Pick(*outer), picks) for outer in zip(*parts, strict=True)]


def _composed(b: Builder, outer: Pick, picks: Sequence[Pick]) -> Pick:
    if outer.axis is None:
        return outer
    inner = picks[outer.axis]
    start = b.index(e.ADD, outer.start, b.index(e.MULTIPLY, outer.step, inner.start))
    step = b.index(e.MULTIPLY, outer.step, inner.step)
    if 1 not in (known(outer.step), known(inner.step)):
        o.require_between(b, step, -_MAX_STEP, _MAX_STEP, _HUGE_STEP)
    return Pick(start, step, inner.axis)


def _view_type(base: Node, picks: Sequence[Pick], shape: Sequence[Node]) -> ArrayType:
    base_type, is_unit = base.array_type, o.unit_axes(shape)
    kept = [picks[axis].axis for axis in base_type.order if picks[axis].axis is not None]
    order = canonical_order(kept, is_unit)
    contiguous = set()
    for base_axis in base_type.order[::-1][: base_type.packed]:
        _, step, axis = picks[base_axis]
        if known(base.shape[base_axis]) == 1:
            continue
        if axis is None or known(step) != 1:
            break
        contiguous.add(axis)
        if shape[axis] is not base.shape[base_axis]:
            break
    packs = [axis in contiguous or is_unit[axis] for axis in reversed(order)]
    packed = [*packs, False].index(False)
    type = ArrayType(base.dtype, order, packed, base_type.writeable, base_type.is_mapped)
    repeats = (axis for one in base_type.repeats if (axis := picks[one].axis) is not None)
    return overlapping(type, repeats, is_unit) if base_type.overlaps else type


def position(b: Builder, index: Value, extent: Node) -> Node:
    """A checked index, counted from the start."""
    node = b.integer(index, "an index")
    wrapped = b.select(b.test(e.LESS, node, 0), b.index(e.ADD, extent, node), node)
    b.guard(b.test(e.WITHIN, wrapped, extent), "an index is out of bounds")
    return wrapped


def _slice(b: Builder, bounds: Slice, extent: Node) -> tuple[Node, Node, Node]:
    """The start, step and length of a slice."""
    start, stop, step = (None if is_none(v) else b.integer(v, "a slice bound") for v in bounds)
    step = step or literal(1)
    o.require_between(b, step, -_MAX_STEP, _MAX_STEP, _HUGE_STEP)
    if all(bound is None or bound.op is CONSTANT for bound in (start, stop, step)):
        plain = slice(*(bound.attr if bound else None for bound in (start, stop, step)))
        if plain.step == 0:
            raise Declined("a slice step is zero")
        if plain == slice(None, None, 1):
            return literal(0), step, extent
        if extent.op is CONSTANT:
            chosen = range(extent.attr)[plain]
            return literal(chosen.start), step, literal(len(chosen))
        if plain.step == 1 and (simple := _unclamped(b, plain, extent)):
            return simple[0], step, simple[1]
    forward = (b.example(step) or 1) > 0
    b.guard(
        b.test(e.GREATER if forward else e.LESS, step, 0), "a slice step is zero or changed sign"
    )
    low, high = (literal(0), extent) if forward else (literal(-1), b.index(e.ADD, extent, -1))

    def clamped(bound: Node) -> Node:
        wrapped = b.select(b.test(e.LESS, bound, 0), b.index(e.ADD, extent, bound), bound)
        return b.index(e.MINIMUM, b.index(e.MAXIMUM, wrapped, low), high)

    first = clamped(start) if start else low if forward else high
    last = clamped(stop) if stop else high if forward else low
    return first, step, range_length(b, first, last, step, forward)


def _unclamped(b: Builder, plain: slice, extent: Node) -> tuple[Node, Node] | None:
    """The start and length of `[1:-1]` and the like, for an axis that is long enough.

    With no clamping, `u[2:]` and `u[:-2]` get the same length, `n - 2`, and so can share a loop.
    """
    start, stop = plain.start or 0, plain.stop
    from_end = stop is None or stop < 0
    length = (stop or 0) - start  # plus the extent, if only `stop` counts from the end
    stretches = from_end and start >= 0
    needed = -length if stretches else max(abs(start), abs(stop or 0))
    example = b.example(extent)
    if (start < 0 and not from_end) or (length < 0 and not stretches) or needed >= 2**62:
        return None
    if example is not None and example < needed:
        return None
    if needed:
        b.guard(b.test(e.GREATER_EQUAL, extent, needed), "an axis is shorter than its slice")
    first = literal(start) if start >= 0 else b.index(e.ADD, extent, start)
    return first, b.index(e.ADD, extent, length) if stretches else literal(length)


def range_length(b: Builder, start: Node, stop: Node, step: Node, forward: bool) -> Node:
    if not forward:
        start, stop, step = stop, start, b.index(e.NEGATIVE, step)
    span = b.index(e.SUBTRACT, stop, start)
    if known(step) != 1:
        span = b.index(e.ADD, b.index(e.FLOOR_DIVIDE, b.index(e.ADD, span, -1), step), 1)
    return b.index(e.MAXIMUM, span, 0)


def range_count(b: Builder, bounds: Range) -> Node:
    """The length of a range whose step may have either sign."""
    if bounds.step.op is CONSTANT:
        return range_length(b, *bounds, forward=known(bounds.step) > 0)
    up, down = (range_length(b, *bounds, forward=forward) for forward in (True, False))
    return b.select(b.test(e.GREATER, bounds.step, 0), up, down)


def _resolve(b: Builder, array: Node, index: Value) -> tuple[list[Pick], list[Node]]:
    items = list(index) if type(index) is tuple else [index]
    dots = [k for k, item in enumerate(items) if isinstance(item, Static) and item.value is ...]
    unindexed = len(array.shape) - sum(not is_none(item) for item in items) + len(dots)
    if unindexed < 0 or len(dots) > 1:
        raise Declined("the index has too many entries for the array")
    gap = dots[0] if dots else len(items)
    items[gap : gap + 1] = [WHOLE] * unindexed
    picks: list[Pick] = []
    shape: list[Node] = []
    for item in items:
        if is_none(item):
            shape.append(literal(1))
        elif isinstance(item, Slice):
            start, step, length = _slice(b, item, array.shape[len(picks)])
            picks.append(Pick(start, step, len(shape)))
            shape.append(length)
        else:
            picks.append(Pick(position(b, item, array.shape[len(picks)]), literal(1), None))
    if dots and not shape:
        raise Declined("a 0-d array is not compiled")
    return picks, shape


def select_part(b: Builder, array: Node, picks: Sequence[Pick], shape: Sequence[Node]) -> Node:
    if shape:
        return view(b, array, picks, shape)
    return b.emit(LOAD, _element(b, array, picks), type=ScalarType(array.dtype))


def _element(b: Builder, array: Node, picks: Sequence[Pick]) -> list[Node]:
    """An element as the base array and an index into that."""
    array, picks = _on_base(b, array, picks)
    return [array, *(pick.start for pick in picks)]


def _has_arrays(index: Value) -> bool:
    items = index if type(index) is tuple else [index]
    return any(is_array(item) or type(item) is Display for item in items)


def _is_mask(item: Value) -> bool:
    return is_array(item) and item.dtype.kind == "b"


def selection(b: Builder, array: Node, index: Value) -> Selection:
    """Applies the basic part of an index that holds arrays."""
    given = index if type(index) is tuple else [index]
    items = [o.packed(b, item) if type(item) is Display else item for item in given]
    widths = [len(item.shape) if _is_mask(item) else not is_none(item) for item in items]
    basic: list[Value] = []
    chosen: dict[int, Node] = {}
    axis = first = 0  # in the view: where the next item goes, and where the first index went
    advanced = [k for k, item in enumerate(items) if isinstance(item, Node)]
    for count, (item, width) in enumerate(zip(items, widths, strict=True)):
        first = axis if count == advanced[0] else first
        if is_array(item):
            chosen[axis] = item
            basic += [WHOLE] * width
            axis += width
            continue
        basic.append(item)
        if isinstance(item, Static) and item.value is ...:
            axis += len(array.shape) - sum(widths) + 1
        else:
            axis += not is_scalar(item)
    are_adjacent = advanced[-1] - advanced[0] == len(advanced) - 1
    is_whole = len(basic) <= len(array.shape) and all(item is WHOLE for item in basic)
    part = array if is_whole else get_item(b, array, tuple(basic))
    return Selection.of(b, part, chosen, first if are_adjacent else 0)


def get_item(b: Builder, array: Node, index: Value) -> Node:
    if _has_arrays(index):
        return selection(b, array, index).gather(b)
    return select_part(b, array, *_resolve(b, array, index))


def set_item(b: Builder, array: Node, index: Value, value: Value) -> None:
    value = o.readable(value, b)
    if _has_arrays(index):
        source = o.packed(b, value, array.dtype) if o.is_sequence(value) else o.need_number(value)
        selection(b, array, index).scatter(b, source)
        return
    picks, shape = _resolve(b, array, index)
    if o.is_sequence(value) and len(value) > 1 and len(shape) == 1 and all(map(is_scalar, value)):
        _store_each(b, view(b, array, picks, shape), value)
        return
    source = o.need_number(value)
    if shape:
        o.assign(b, view(b, array, picks, shape), source)
        return
    o.require_writeable(array)
    if source.is_array:
        raise Declined("an array is stored in one element")
    base, *place = _element(b, array, picks)
    b.emit(STORE, [base, o.fit_scalar(b, source, array.dtype), *place])


def _store_each(b: Builder, row: Node, scalars: Sequence[Node]) -> None:
    """`row[:] = x, y, z`. Every check comes before the first store."""
    o.require_writeable(row)
    b.require_same(row.shape[0], literal(len(scalars)), "the shapes of the two sides differ")
    fitted = [o.fit_scalar(b, scalar, row.dtype) for scalar in scalars]
    for count, scalar in enumerate(fitted):
        base, *place = _element(b, row, [Pick(literal(count), literal(1), None)])
        b.emit(STORE, [base, scalar, *place])
