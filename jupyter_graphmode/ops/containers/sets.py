"""Sets and frozensets. Each has the table that CPython would, so its order is the plain cell's."""

import functools
import operator
from collections.abc import Callable
from typing import Any

from ...ir.errors import Declined
from ...ir.nodes import Node, Op
from ...ir.types import BOOL
from .. import layouts as lay
from ..builder import Builder, Mutation, writes
from ..inputs import set_objects
from ..merging import choose, for_each_alternative
from ..models import set_models
from ..primitives import elementwise as e
from ..registry import defines, member
from ..values import HeapRef, ObjectRef, Static, Value, Walk, literal, refusal
from . import heap, keys

# See `backend/cpu/sets.py`.
FIND, _NEXT = heap.routine("set_find"), heap.routine("set_next")
_IS_WITHIN, _IS_APART = heap.routine("set_is_within"), heap.routine("set_is_apart")
ADD, _EXPECT, _PURGE, _MERGE, _SUBTRACT, _TOGGLE, _COMMON, _DIFFERENCE = (
    heap.routine(f"set_{name}", Mutation)
    for name in ("add", "expect", "purge", "merge", "subtract", "toggle", "common", "difference")
)


def is_set(value: Value) -> bool:
    kind = type(value.value) if isinstance(value, Static) else getattr(value, "kind", None)
    return isinstance(value, HeapRef | ObjectRef | Static) and kind in lay.SETS


def _width(table: HeapRef) -> int:
    return table.layout.offsets()[1]


def _shape(b: Builder, table: HeapRef) -> tuple[int, int]:
    return _width(table), sum(1 << offset for offset in keys.compared(b, table.layout))


def new_set(b: Builder, kind: type = set, site: object = None) -> HeapRef:
    set_objects.require_known()
    layout = b.layouts.at((b.site, site), kind)
    words = lay.TABLE_WORDS + lay.LEAST_SLOTS * layout.offsets()[1]
    made = HeapRef(heap.checked(b, heap.NEW_OBJECT, [], words), layout)
    heap.set_header(b, made, lay.DATA, b.index(e.ADD, made.address, lay.TABLE_WORDS))
    heap.set_header(b, made, lay.LENGTH, literal(lay.LEAST_SLOTS))
    return made


@member(lay.SETS, "__len__")
def length(b: Builder, table: HeapRef, /) -> Node:
    return heap.header(b, table, lay.COUNT)


def _will_change(b: Builder, table: HeapRef, more: Node | None = None) -> None:
    b.layouts.mark(table.layout, lay.CHANGED)
    if more is not None:
        items = b.index(e.ADD, length(b, table), more)
        heap.checked(b, keys.HAS_ROOM, [items, literal(_width(table))], None)


# One key


def _find(b: Builder, table: HeapRef, key: Value) -> Node:
    def search(key: Value) -> Value:
        if (words := keys.sought(b, table.layout, key)) is None:
            return literal(0)
        keys.stage(b, {lay.HASH: keys.hash_of(b, key)} | words)
        return heap.run(b, FIND, table.address, *_shape(b, table))

    entry: Node = for_each_alternative(b, search, keys.as_key(b, key))
    return entry


@member(lay.SETS, "__contains__")
def contains(b: Builder, table: HeapRef, key: Value, /) -> Node:
    return b.convert(_find(b, table, key), BOOL)


@member([set], "add")
@defines(set_models.add)
def add(b: Builder, table: HeapRef, key: Value, /) -> None:
    def stage(key: Value) -> None:
        keys.sought(b, table.layout, key)  # which refuses what is no key
        words = {0: literal(lay.LIVE), lay.HASH: keys.hash_of(b, key)}
        keys.stage(b, words | keys.stored(b, table.layout, key))

    _will_change(b, table, literal(1))
    for_each_alternative(b, stage, keys.as_key(b, key))
    heap.change(b, ADD, table, *_shape(b, table))


def _vacate(b: Builder, table: HeapRef, entry: Node) -> None:
    _will_change(b, table)
    b.emit(heap.SET_WORD, [table.address, entry, literal(lay.DUMMY)], 0)
    heap.set_header(b, table, lay.COUNT, b.index(e.SUBTRACT, length(b, table), 1))


@member([set], "remove")
def remove(b: Builder, table: HeapRef, key: Value, /) -> None:
    if not table.layout.slot(lay.KEY):
        raise heap.empty_container()
    entry = _find(b, table, key)
    b.guard(b.convert(entry, BOOL), "a key is missing")
    _vacate(b, table, entry)


@member([set], "discard")
@defines(set_models.discard)
def discard(b: Builder, table: HeapRef, key: Value, /) -> None:
    entry = _find(b, table, key)
    choose(b, b.convert(entry, BOOL), lambda: _vacate(b, table, entry), lambda: None)


# Order


def _next_slot(b: Builder, table: HeapRef, start: Node) -> Node:
    """A loop asks three times for each item."""
    if keys.holds_new_objects(table.layout.slot(lay.KEY)):  # whose addresses are not known yet
        raise Declined("the order of a set of new objects is not compiled", "use a list or a dict")
    for node in reversed(b.at.graph.nodes):
        if node.op is _NEXT and node.args[:2] == (table.address, start):
            return node
        if any(writes(one.op) for one in (node, *(n for g in node.graphs for n in g.walk()))):
            break
    return heap.run(b, _NEXT, table.address, start, _width(table))


def _key_in(b: Builder, table: HeapRef, slot: Node) -> Value:
    return heap.read(b, table.layout, lay.KEY, heap.item_address(b, table, slot))


@member([set], "pop")
def pop(b: Builder, table: HeapRef, /) -> Value:
    b.guard(b.convert(length(b, table), BOOL), heap.EMPTY)
    slots = heap.header(b, table, lay.LENGTH)
    start = b.index(e.AND, heap.header(b, table, lay.FINGER), b.index(e.SUBTRACT, slots, 1))
    later = _next_slot(b, table, start)
    is_found = b.test(e.LESS, later, slots)
    slot = choose(b, is_found, lambda: later, lambda: _next_slot(b, table, literal(0)))
    key = _key_in(b, table, slot)
    _vacate(b, table, heap.item_address(b, table, slot))
    heap.set_header(b, table, lay.FINGER, b.index(e.ADD, slot, 1))
    return key


# A loop's position is how many items it has taken, and the slot from which it goes on.


def start_of(b: Builder, table: HeapRef) -> Walk:
    return Walk(table, (literal(0), literal(0)), Static(None), length(b, table))


def remaining(b: Builder, cursor: Walk) -> Node:
    """Zero only for an empty set, since a loop that swaps items may meet more than there were."""
    left = b.index(e.SUBTRACT, cursor.size, cursor.position[0])
    return b.index(e.MAXIMUM, left, b.select(b.test(e.EQUAL, cursor.size, 0), 0, 1))


def has_item(b: Builder, cursor: Walk) -> Node:
    table, (_, start), _, size = cursor
    b.guard(b.test(e.EQUAL, length(b, table), size), heap.RESIZED_IN_LOOP)
    return b.test(e.LESS, _next_slot(b, table, start), heap.header(b, table, lay.LENGTH))


def item(b: Builder, cursor: Walk) -> Value:
    return _key_in(b, cursor.items, _next_slot(b, cursor.items, cursor.position[1]))


def advance(b: Builder, cursor: Walk) -> Walk:
    table, (taken, start), _, _ = cursor
    slot = _next_slot(b, table, start)
    return cursor._replace(position=(b.index(e.ADD, taken, 1), b.index(e.ADD, slot, 1)))


# Whole sets


def _on_sets(b: Builder, op: Op, first: HeapRef, *others: HeapRef) -> Node:
    """Entries go from one to another as they are, so all have one layout."""
    for other in others:
        b.layouts.unify(first.layout, other.layout)
    counts = (length(b, other) for other in others)
    count = functools.reduce(functools.partial(b.index, e.ADD), counts)
    b.emit(heap.SPEND, [count])
    operands: list[Node | int] = [*(other.address for other in others), *_shape(b, first)]
    if not isinstance(op, Mutation):
        return heap.run(b, op, first.address, *operands)
    _will_change(b, first, count)
    return heap.change(b, op, first, *operands)


def _is_dict(value: Value) -> bool:
    return isinstance(value, HeapRef) and value.kind is dict


def _operand(b: Builder, value: Value) -> Value:
    is_table = is_set(value) or (isinstance(value, ObjectRef) and value.kind is dict)
    return heap.on_heap(b, value) if is_table else value


def _made(b: Builder, kind: type, items: Value, site: object = None) -> HeapRef:
    made = new_set(b, kind, site)
    update(b, made, items)
    return made


def _as_set(b: Builder, items: Value) -> HeapRef:
    return _operand(b, items) if is_set(items) else _made(b, set, items, "operand")


@defines(set)
def make_set(b: Builder, items: Value = (), /) -> HeapRef:
    return _made(b, set, items)


@defines(frozenset)
def make_frozenset(b: Builder, items: Value = (), /) -> Value:
    items = _operand(b, items)
    return items if is_set(items) and items.kind is frozenset else _made(b, frozenset, items)


member([set], "copy")(lambda b, table, /: make_set(b, table))
member([frozenset], "copy")(lambda b, table, /: table)


@member([set], "update")
def update(b: Builder, table: HeapRef, /, *sources: Value) -> None:
    for items in map(functools.partial(_operand, b), sources):
        if is_set(items):
            _on_sets(b, _MERGE, table, items)
        elif type(items) is tuple and len(items) <= 1:
            for key in items:
                add(b, table, key)
        else:
            if _is_dict(items):
                _will_change(b, table, count := heap.header(b, items, lay.COUNT))
                heap.change(b, _EXPECT, table, count, _width(table))
            b.call(set_models.add_all, table, items)


def _take_over(b: Builder, table: HeapRef, donor: HeapRef) -> None:
    b.layouts.unify(table.layout, donor.layout)
    _will_change(b, table)
    for word in (lay.DATA, lay.LENGTH, lay.FILL, lay.COUNT):
        heap.set_header(b, table, word, heap.header(b, donor, word))


@member([set], "clear")
def clear(b: Builder, table: HeapRef, /) -> None:
    _take_over(b, table, new_set(b, site="cleared"))


def _unless_same(b: Builder, op: Op, table: HeapRef, other: HeapRef) -> None:
    def apply() -> None:
        _on_sets(b, op, table, other)

    choose(b, b.test(e.EQUAL, table.address, other.address), lambda: clear(b, table), apply)


@member([set], "difference_update")
def difference_update(b: Builder, table: HeapRef, /, *sources: Value) -> None:
    for items in map(functools.partial(_operand, b), sources):
        if is_set(items):
            _unless_same(b, _SUBTRACT, table, items)
        else:
            _will_change(b, table, literal(0))
            b.call(set_models.discard_all, table, items)
            heap.change(b, _PURGE, table, _width(table))


@member([set], "symmetric_difference_update")
def symmetric_difference_update(b: Builder, table: HeapRef, items: Value, /) -> None:
    if _is_dict(items := _operand(b, items)):
        b.call(set_models.toggle_all, table, items)
    else:
        _unless_same(b, _TOGGLE, table, _as_set(b, items))


@member([set], "intersection_update")
def intersection_update(b: Builder, table: HeapRef, /, *sources: Value) -> None:
    _take_over(b, table, intersection(b, table, *sources))


@member(lay.SETS, "union")
def union(b: Builder, table: HeapRef, /, *sources: Value) -> HeapRef:
    made = _made(b, table.kind, table)
    for items in map(functools.partial(_operand, b), sources):
        is_same = is_set(items) and b.test(e.EQUAL, table.address, items.address)
        add_them = functools.partial(update, b, made, items)
        choose(b, is_same or literal(False), lambda: None, add_them)
    return made


@member(lay.SETS, "intersection")
def intersection(b: Builder, table: HeapRef, /, *sources: Value) -> HeapRef:
    for position, items in enumerate(map(functools.partial(_operand, b), sources)):
        made = new_set(b, table.kind, position)
        if is_set(items):
            _on_sets(b, _COMMON, made, table, items)
        else:
            b.call(set_models.add_common, made, table, items)
        table = made
    return table if sources else _made(b, table.kind, table)


@member(lay.SETS, "difference")
def difference(b: Builder, table: HeapRef, /, *sources: Value) -> HeapRef:
    if not sources:
        return _made(b, table.kind, table)
    made, first = new_set(b, table.kind), _operand(b, sources[0])

    def by_copying() -> None:
        update(b, made, table)
        difference_update(b, made, first)

    def by_sifting() -> None:
        b.call(set_models.add_others, made, table, first)

    if is_set(first):
        _on_sets(b, _DIFFERENCE, made, table, first)
    elif _is_dict(first):
        quarter = b.index(e.FLOOR_DIVIDE, length(b, table), 4)
        is_small = b.test(e.GREATER, quarter, heap.header(b, first, lay.COUNT))
        choose(b, is_small, by_copying, by_sifting)
    else:
        by_copying()
    difference_update(b, made, *sources[1:])
    return made


@member(lay.SETS, "symmetric_difference")
def symmetric_difference(b: Builder, table: HeapRef, items: Value, /) -> HeapRef:
    made = _made(b, table.kind, items)
    _on_sets(b, _TOGGLE, made, table)
    return made


@member(lay.SETS, "issubset")
def is_subset(b: Builder, table: HeapRef, items: Value, /) -> Node:
    return b.convert(_on_sets(b, _IS_WITHIN, table, _as_set(b, items)), BOOL)


@member(lay.SETS, "issuperset")
def is_superset(b: Builder, table: HeapRef, items: Value, /) -> Value:
    if is_set(items):
        return is_subset(b, _as_set(b, items), table)
    return b.call(set_models.has_all, table, items)


@member(lay.SETS, "isdisjoint")
def is_disjoint(b: Builder, table: HeapRef, items: Value, /) -> Value:
    if is_set(items):
        return b.convert(_on_sets(b, _IS_APART, table, _as_set(b, items)), BOOL)
    return b.call(set_models.has_none, table, items)


_OPERATORS: dict[Any, tuple[Callable[..., Value], Callable[..., None]]] = {
    operator.or_: (union, update),
    operator.and_: (intersection, intersection_update),
    operator.sub: (difference, difference_update),
    operator.xor: (symmetric_difference, symmetric_difference_update),
}
_RELATIONS = {operator.eq: e.EQUAL, operator.le: e.LESS_EQUAL, operator.lt: e.LESS}


def operate(b: Builder, function: Any, left: Value, right: Value) -> Value:
    """One of Python's operators, between two sets."""
    left, right = _operand(b, left), _operand(b, right)
    if function in _OPERATORS:
        return _OPERATORS[function][0](b, left, right)
    if function in (operator.ge, operator.gt):
        return operate(b, operator.le if function is operator.ge else operator.lt, right, left)
    if function not in _RELATIONS:
        raise refusal("this operator on", left)
    may_hold = b.test(_RELATIONS[function], length(b, left), length(b, right))
    return choose(b, may_hold, lambda: is_subset(b, left, right), lambda: literal(False))


def _define_in_place(function: Any) -> None:
    name = f"__i{function.__name__.strip('_')}__"

    @member(lay.SETS, name)
    def in_place(b: Builder, table: HeapRef, other: Value, /) -> Value:
        if not is_set(other):
            raise refusal("an operator between a set and", other)
        if table.kind is frozenset:
            return operate(b, function, table, other)
        _OPERATORS[function][1](b, table, other)
        return table


for _function in _OPERATORS:
    _define_in_place(_function)
