"""Iteration. A cursor is a value: advancing it gives a new one."""

import collections
import functools

from ...ir.control import ASSUME
from ...ir.errors import Declined
from ...ir.nodes import Node
from .. import aggregates
from .. import layouts as lay
from ..builder import Builder
from ..containers import heap, lists, sets, tables
from ..inputs.cursors import BACKWARDS
from ..inputs.entry import holds_array
from ..inputs.ownership import is_plain_class
from ..merging import choose, for_each_alternative
from ..numpy.indexing import Pick, range_count, select_part, whole_axis
from ..numpy.operands import require_between
from ..primitives import elementwise as e
from ..primitives.folding import known
from ..registry import defines
from ..values import (
    NONE,
    Cross,
    Generator,
    HeapRef,
    Iterator,
    ObjectRef,
    Range,
    Rows,
    Static,
    Value,
    Variant,
    View,
    Walk,
    Yielded,
    Zip,
    is_array,
    is_none,
    is_scalar,
    is_tuple,
    literal,
    refusal,
)
from . import combinatorics
from .classes import members, special_method
from .tickets import taken

MAX_RANGE_BOUND = 2**61  # so that no step of an iteration overflows
_MAX_REACH = 2  # `x[i - 2]` needs no wrap-around in a loop that starts at 2


@defines(range)
def make_range(b: Builder, first: Value, stop: Value = None, step: Value = 1, /) -> Range:
    bounds = (0, first, step) if stop is None else (first, stop, step)
    made = Range(*(b.integer(bound, "a bound of `range`") for bound in bounds))
    b.guard(b.test(e.NOT_EQUAL, made.step, 0), "the step of a range is zero")
    return made


def iterate(b: Builder, items: Value) -> Value:
    items = members(b, items)
    if isinstance(items, Iterator):
        return taken(b, items)
    if heap.is_instance(items) and (method := special_method(b, items, "__iter__")):
        return for_each_alternative(b, functools.partial(taken, b), b.call(method, items))
    if is_array(items):
        return Rows(items, literal(0))
    if isinstance(items, Range):
        for bound in items:
            require_between(b, bound, -MAX_RANGE_BOUND, MAX_RANGE_BOUND, "a range is huge")
        if (least := b.entry.least_of(items.start, _MAX_REACH)) is not None:
            b.emit(ASSUME, [b.test(e.GREATER_EQUAL, items.start, least)])
        return items
    if isinstance(items, Zip):
        return Zip(iterate(b, part) for part in items)
    if isinstance(items, Cross):
        places = items.places if items.function.value in combinatorics.GAPS else ()
        items = items._replace(parts=tuple(pool_of(b, one) for one in items.parts), places=places)
        combinatorics.require_countable(b, items, _sizes(b, items))
        return items
    if isinstance(items, Rows | Generator):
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


def pool_of(b: Builder, items: Value) -> Value:
    """What a combinator makes of its argument: a range or a tuple."""
    if isinstance(items, Range):
        return iterate(b, items)
    is_tuple_already = isinstance(items, HeapRef | ObjectRef) and items.kind is tuple
    return heap.on_heap(b, items) if is_tuple_already else b.call(Static(tuple), items)


def _pool_size(b: Builder, pool: Value) -> Node:
    size: Node = b.call(Static(len), pool)
    return size


def _pool_item(b: Builder, pool: Value, place: Node) -> Value:
    if isinstance(pool, Range):
        return b.index(e.ADD, pool.start, b.index(e.MULTIPLY, place, pool.step))
    return lists.take(b, pool, place) if isinstance(pool, HeapRef) else one_of(b, pool, place)


def _sizes(b: Builder, cursor: Cross) -> list[Node]:
    return [_pool_size(b, pool) for pool in cursor.parts]


def _is_deque(items: Value) -> bool:
    return isinstance(items, HeapRef) and items.kind is collections.deque


def _is_in_set(cursor: Value) -> bool:
    return isinstance(cursor, Walk) and sets.is_set(cursor.items)


def _walked(b: Builder, items: Value) -> Value:
    if isinstance(items, Static) and type(items.value) is frozenset:
        numbers = literal(tuple(items.value))
        items = numbers if all(map(is_scalar, numbers)) else items
    if (
        is_tuple(items)
        or isinstance(items, aggregates.Sequential)
        or b.entry.bundle(items) is not None
    ):
        return items
    items = lists.as_sequence(b, items)
    if not isinstance(items, HeapRef) or not (
        items.kind in lay.SEQUENCES or lay.is_table(items.kind)
    ):
        raise refusal("a loop over", items, "loop over a range, a list or a NumPy array")
    # Python raises, or skips items, if that happens in the loop.
    if lay.SHRUNK_IN_LOOP in items.layout.marks:
        raise Declined(
            f"a loop over a `{items.layout}` that loses items is not compiled",
            "loop over a `list` of it",
        )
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
    if isinstance(cursor.items, aggregates.Sequential):
        return cursor.items.length(b)
    if not isinstance(cursor.items, HeapRef):
        return literal(len(_parts(b, cursor.items)))  # type: ignore[no-any-return]
    return heap.header(b, cursor.items, lay.LENGTH)


def _from_end(b: Builder, cursor: Walk) -> Node:
    return b.index(e.SUBTRACT, b.index(e.SUBTRACT, cursor.size, 1), cursor.position)


def remaining(b: Builder, cursor: Value) -> Node:
    if _is_in_set(cursor):
        return sets.remaining(b, cursor)
    if isinstance(cursor, Cross):
        return b.index(
            e.SUBTRACT, combinatorics.total(b, cursor, _sizes(b, cursor)), cursor.position
        )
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
    if not isinstance(cursor, Range):
        raise refusal("a loop over one of several kinds of items, such as", cursor)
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
        places = combinatorics.places(b, cursor, _sizes(b, cursor))
        return tuple(map(functools.partial(_pool_item, b), cursor.parts, places))
    if isinstance(cursor, Yielded):
        return cursor.item
    if isinstance(cursor, Rows):
        array, position = cursor
        picks = [Pick(position, literal(1), None), *map(whole_axis, range(len(array.shape) - 1))]
        return select_part(b, array, picks, array.shape[1:])
    if isinstance(cursor, Walk):
        items, position, view, _ = cursor
        if isinstance(items, aggregates.Sequential):
            return aggregates.item(items, b, position)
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
    if isinstance(cursor, Yielded):
        return NONE
    if isinstance(cursor, Cross):
        cursor = cursor._replace(places=combinatorics.following(b, cursor, _sizes(b, cursor)))
    if isinstance(cursor, Cross | Rows | Walk):
        return cursor._replace(position=b.index(e.ADD, cursor.position, 1))
    if isinstance(cursor, Zip):
        return Zip(advance(b, part) for part in cursor)
    return cursor._replace(start=b.index(e.ADD, cursor.start, cursor.step))
