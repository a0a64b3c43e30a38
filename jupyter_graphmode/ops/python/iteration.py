"""Iteration. A cursor is a value: advancing it gives a new one."""

import collections
import functools
import itertools
from typing import Any

import numpy as np

from ...ir.control import ASSUME
from ...ir.errors import Declined
from ...ir.nodes import Node
from .. import layouts as lay
from ..builder import Builder
from ..containers import heap, lists, sets, tables
from ..inputs.cursors import BACKWARDS
from ..inputs.entry import holds_array
from ..inputs.ownership import is_plain_class
from ..merging import choose
from ..numpy import indexing
from ..numpy.creation import checked_shape
from ..numpy.indexing import REVERSED, Pick, range_count, select_part, whole_axis
from ..numpy.operands import require_between
from ..primitives import elementwise as e
from ..primitives.folding import known
from ..registry import defines
from ..values import (
    MAX_TUPLE_LENGTH,
    NONE,
    Cross,
    Display,
    HeapRef,
    ObjectRef,
    Range,
    Rows,
    Static,
    Value,
    Variant,
    View,
    Walk,
    Zip,
    is_array,
    is_none,
    is_scalar,
    is_tuple,
    literal,
    refusal,
)
from .classes import members

_MAX_RANGE_BOUND = 2**61  # so that no step of an iteration overflows
_MAX_REACH = 2  # `x[i - 2]` needs no wrap-around in a loop that starts at 2


@defines(range)
def make_range(b: Builder, first: Value, stop: Value = None, step: Value = 1, /) -> Range:
    bounds = (0, first, step) if stop is None else (first, stop, step)
    made = Range(*(b.integer(bound, "a bound of `range`") for bound in bounds))
    b.guard(b.test(e.NOT_EQUAL, made.step, 0), "the step of a range is zero")
    return made


def zipped(b: Builder, /, *parts: Value) -> Zip:
    if not parts:
        raise Declined("`zip` of nothing is not compiled")
    return Zip(iterate(b, part) for part in parts)


def enumerated(b: Builder, items: Value, /, start: Value = 0) -> Zip:
    counts = make_range(b, start, _MAX_RANGE_BOUND)
    # The count must not run out before the items do.
    b.guard(b.test(e.LESS, counts.start, _MAX_RANGE_BOUND // 2), "`enumerate` has a huge start")
    return zipped(b, counts, items)


def reversed_items(b: Builder, items: Value, /) -> Value:
    if is_array(items):
        return iterate(b, indexing.get_item(b, items, REVERSED))
    if is_tuple(items):
        return iterate(b, items[::-1])
    if parts := b.entry.bundle(items):
        return iterate(b, parts[::-1])
    items = heap.on_heap(b, items)
    if isinstance(items, HeapRef) and items.kind is list:
        return Walk(items, literal(0), Static(BACKWARDS), lists.length(b, items))
    if isinstance(items, HeapRef) and items.kind in lay.SEQUENCES:
        return iterate(b, lists.get_item(b, items, REVERSED))
    if not isinstance(items, Range):
        raise refusal("`reversed` of", items, "loop over a range, a list or a NumPy array")
    start, _, step = iterate(b, items)
    before = b.index(e.SUBTRACT, start, step)
    last = b.index(e.ADD, before, b.index(e.MULTIPLY, range_count(b, items), step))
    return iterate(b, Range(last, before, b.index(e.NEGATIVE, step)))


def crossed(b: Builder, /, *parts: Value, repeat: Value = 1) -> Value:
    times = b.static(repeat, "`repeat`")
    if type(times) is not int or not 0 < times * len(parts) <= MAX_TUPLE_LENGTH:
        raise Declined("`product` is not compiled with these arguments")
    return iterate(b, Cross(tuple(_copied(b, part) for part in parts) * times, literal(0)))


def _copied(b: Builder, items: Value) -> Value:
    """A short list as the tuple that it is now."""
    if type(items) is Display:
        return tuple(items)
    if isinstance(items := heap.on_heap(b, items), HeapRef) and items.kind is list:
        length = lists.length(b, items)
        count = lists.likely_length(b, items)
        if count and count <= MAX_TUPLE_LENGTH:
            b.guard(b.test(e.EQUAL, length, count), "a list has changed its length")
            return tuple(lists.take(b, items, literal(k)) for k in range(int(count)))
    return items


def all_indices(b: Builder, /, *shape: Value) -> Value:
    extents = checked_shape(b, shape[0] if len(shape) == 1 else shape)
    return crossed(b, *(make_range(b, extent) for extent in extents))


def _lengths(b: Builder, cursor: Cross) -> list[Node]:
    return [
        range_count(b, part) if isinstance(part, Range) else literal(len(part))
        for part in cursor.parts
    ]


def _checked_cross(b: Builder, cursor: Cross) -> Cross:
    for part in cursor.parts:
        if not isinstance(part, Range) and type(part) is not tuple:
            raise refusal("`product` of", part, "use ranges or tuples, or nest the loops")
    cursor = cursor._replace(
        parts=tuple(iterate(b, one) if isinstance(one, Range) else one for one in cursor.parts)
    )
    total = literal(1)
    for length in _lengths(b, cursor):
        b.guard(b.test(e.PRODUCT_FITS, total, length), "a range is huge")
        total = b.index(e.MULTIPLY, total, length)
    return cursor


def _crossed_item(b: Builder, cursor: Cross) -> tuple[Value, ...]:
    position, items = cursor.position, []
    for part, length in reversed(list(zip(cursor.parts, _lengths(b, cursor), strict=True))):
        place = b.index(e.REMAINDER, position, length)
        position = b.index(e.FLOOR_DIVIDE, position, length)
        if isinstance(part, Range):
            items.append(b.index(e.ADD, part.start, b.index(e.MULTIPLY, place, part.step)))
        else:
            items.append(one_of(b, part, place))
    return tuple(reversed(items))


# These make iterators, which change as they are read. They compile only where a loop takes them at
# once, so that nothing else can see that.
ITERATOR_MAKERS: dict[Any, Any] = {
    zip: zipped,
    enumerate: enumerated,
    reversed: reversed_items,
    itertools.product: crossed,
    np.ndindex: all_indices,
}


def iterate(b: Builder, items: Value) -> Value:
    items = members(b, items)
    if is_array(items):
        return Rows(items, literal(0))
    if isinstance(items, Range):
        for bound in items:
            require_between(b, bound, -_MAX_RANGE_BOUND, _MAX_RANGE_BOUND, "a range is huge")
        if (least := b.entry.least_of(items.start, _MAX_REACH)) is not None:
            b.emit(ASSUME, [b.test(e.GREATER_EQUAL, items.start, least)])
        return items
    if isinstance(items, Zip):
        return zipped(b, *items)
    if isinstance(items, Cross):
        return _checked_cross(b, items)
    if isinstance(items, Rows):
        return items
    if isinstance(items, Walk):
        if items.view.value == BACKWARDS:
            return items._replace(items=heap.on_heap(b, items.items))
        return items._replace(items=_walked(b, items.items))
    view, items = (items.which, items.table) if isinstance(items, View) else (NONE, items)
    items = _walked(b, items)
    if isinstance(items, HeapRef) and lay.is_mapping(items.kind):
        view = Static("keys") if is_none(view) else view
        tables.close_gaps(b, items)
        return Walk(items, literal(0), view, tables.length(b, items))
    if sets.is_set(items):
        return sets.start_of(b, items)
    size = lists.length(b, items) if _is_deque(items) else literal(0)
    return Walk(items, literal(0), NONE, size)


def _is_deque(items: Value) -> bool:
    return isinstance(items, HeapRef) and items.kind is collections.deque


def _is_in_set(cursor: Value) -> bool:
    return isinstance(cursor, Walk) and sets.is_set(cursor.items)


def _walked(b: Builder, items: Value) -> Value:
    if isinstance(items, Static) and type(items.value) is frozenset:
        numbers = literal(tuple(items.value))
        items = numbers if all(map(is_scalar, numbers)) else items
    if is_tuple(items) or b.entry.bundle(items) is not None:
        return items
    items = lists.as_sequence(b, items)
    if not isinstance(items, HeapRef) or not (
        items.kind in lay.SEQUENCES or lay.is_table(items.kind)
    ):
        raise refusal("a loop over", items, "loop over a range, a list or a NumPy array")
    # Python raises, or skips items, if that happens in the loop.
    if lay.SHRUNK_IN_LOOP in items.layout.marks:
        raise Declined(f"a loop over a `{items.layout}` that loses items is not compiled")
    return items


def walked_layouts(cursor: Value) -> list[lay.Layout]:
    if isinstance(cursor, Variant | Zip):
        parts = cursor if isinstance(cursor, Zip) else cursor.alternatives.values()
        return [layout for part in parts for layout in walked_layouts(part)]
    is_on_heap = isinstance(cursor, Walk) and isinstance(cursor.items, HeapRef)
    return [cursor.items.layout] if is_on_heap else []


def _parts(b: Builder, items: Value) -> tuple[Value, ...]:
    parts: tuple[Value, ...] = b.entry.bundle(items) if isinstance(items, ObjectRef) else items  # type: ignore[assignment]
    return parts


def _end(b: Builder, cursor: Walk) -> Node:
    if cursor.view.value == BACKWARDS:
        return cursor.size
    if not isinstance(cursor.items, HeapRef):
        return literal(len(_parts(b, cursor.items)))  # type: ignore[no-any-return]
    return heap.header(b, cursor.items, lay.LENGTH)


def _from_end(b: Builder, cursor: Walk) -> Node:
    return b.index(e.SUBTRACT, b.index(e.SUBTRACT, cursor.size, 1), cursor.position)


def remaining(b: Builder, cursor: Value) -> Node:
    if _is_in_set(cursor):
        return sets.remaining(b, cursor)
    if isinstance(cursor, Cross):
        total = functools.reduce(functools.partial(b.index, e.MULTIPLY), _lengths(b, cursor))
        return b.index(e.SUBTRACT, total, cursor.position)
    if isinstance(cursor, Rows):
        return b.index(e.SUBTRACT, cursor.array.shape[0], cursor.position)
    if isinstance(cursor, Walk):
        count = b.index(e.SUBTRACT, _end(b, cursor), cursor.position)
        if cursor.view.value == BACKWARDS:  # the list may have shrunk past the cursor
            return b.select(b.test(e.GREATER, count, lists.length(b, cursor.items)), 0, count)
        return count
    if isinstance(cursor, Zip):
        counts = (remaining(b, part) for part in cursor)
        return functools.reduce(functools.partial(b.index, e.MINIMUM), counts)
    return range_count(b, cursor)


def has_item(b: Builder, cursor: Value) -> Node:
    if _is_in_set(cursor):
        return sets.has_item(b, cursor)
    if isinstance(cursor, Cross):
        return b.test(e.GREATER, remaining(b, cursor), 0)
    if isinstance(cursor, Rows):
        return b.test(e.LESS, cursor.position, cursor.array.shape[0])
    if isinstance(cursor, Walk):
        end = _end(b, cursor)
        is_left = b.test(e.LESS, cursor.position, end)
        if cursor.view.value == BACKWARDS:
            is_within = b.test(e.LESS, _from_end(b, cursor), lists.length(b, cursor.items))
            return b.test(e.AND, is_left, is_within)
        if not is_none(cursor.view) or _is_deque(cursor.items):
            b.guard(b.test(e.EQUAL, end, cursor.size), heap.RESIZED_IN_LOOP)
        return is_left
    if isinstance(cursor, Zip):
        tests = (has_item(b, part) for part in cursor)
        return functools.reduce(functools.partial(b.test, e.AND), tests)
    up, down = (b.test(op, cursor.start, cursor.stop) for op in (e.LESS, e.GREATER))
    return b.select(b.test(e.GREATER, cursor.step, 0), up, down)


def item(b: Builder, cursor: Value) -> Value:
    if _is_in_set(cursor):
        return sets.item(b, cursor)
    if isinstance(cursor, Cross):
        return _crossed_item(b, cursor)
    if isinstance(cursor, Rows):
        array, position = cursor
        picks = [Pick(position, literal(1), None), *map(whole_axis, range(len(array.shape) - 1))]
        return select_part(b, array, picks, array.shape[1:])
    if isinstance(cursor, Walk):
        items, position, view, _ = cursor
        if not isinstance(items, HeapRef):
            return one_of(b, _parts(b, items), position)
        if is_none(view):
            return lists.take(b, items, position)
        if view.value == BACKWARDS:
            return lists.take(b, items, _from_end(b, cursor))
        return tables.entry_at(b, items, position, view.value)
    return tuple(item(b, part) for part in cursor) if isinstance(cursor, Zip) else cursor.start


def _has_objects(parts: tuple[Value, ...]) -> bool:
    return any(isinstance(part, ObjectRef) and is_plain_class(part.kind) for part in parts)


def meets_objects_in_place(b: Builder, cursor: Value) -> bool:
    """Whether it goes through a few objects that hold arrays, such as a network's layers."""
    if isinstance(cursor, Zip):
        return any(meets_objects_in_place(b, part) for part in cursor)
    if not isinstance(cursor, Walk) or isinstance(cursor.items, HeapRef):
        return False
    parts = [part for part in _parts(b, cursor.items) if _has_objects((part,))]
    return any(holds_array(b.entry.objects[part.source]) for part in parts)


def one_of(b: Builder, parts: tuple[Value, ...], position: Node, first: int = 0) -> Value:
    """The part at a position that is known to be in range."""
    if not parts:
        raise heap.empty_container()
    if (place := known(position)) is not None and _has_objects(parts):
        return parts[int(place)]
    if len(parts) == 1:
        return heap.on_heap(b, parts[0])
    half = len(parts) // 2
    is_low = b.test(e.LESS, position, first + half)
    low = functools.partial(one_of, b, parts[:half], position, first)
    high = functools.partial(one_of, b, parts[half:], position, first + half)
    if all(is_scalar(part) and part.type == parts[0].type for part in parts):
        return b.select(is_low, low(), high())
    return choose(b, is_low, low, high)


def advance(b: Builder, cursor: Value) -> Value:
    if _is_in_set(cursor):
        return sets.advance(b, cursor)
    if isinstance(cursor, Cross | Rows | Walk):
        return cursor._replace(position=b.index(e.ADD, cursor.position, 1))
    if isinstance(cursor, Zip):
        return Zip(advance(b, part) for part in cursor)
    return cursor._replace(start=b.index(e.ADD, cursor.start, cursor.step))
