"""Dicts. Their entries stand in the order of insertion, with a hash index beside them."""

import collections
import operator
from typing import Any, NamedTuple

from ...ir.errors import Declined
from ...ir.nodes import UNBOUND, Effect, Node, Op
from ...ir.types import BOOL, INT
from .. import layouts as lay
from ..builder import Builder
from ..inputs.fetching import class_attribute
from ..layouts import Kind
from ..merging import choose, for_each_alternative
from ..models import dict_models
from ..primitives import elementwise as e
from ..registry import MAPPINGS, defines, member, modelled, with_containers
from ..values import (
    NONE,
    Aggregate,
    Display,
    Generator,
    HeapRef,
    Iterator,
    ObjectRef,
    Static,
    Value,
    View,
    is_none,
    is_tuple,
    literal,
    refusal,
)
from . import heap, keys

FIND = Op("find", Effect.ANY)  # (table): the address of the entry with the staged key, or zero
RESERVE_ENTRY = Op("reserve_entry", Effect.ANY)  # (table): makes room for one more
CLOSE_GAPS = heap.routine("close_gaps")  # (table, width): its length once the dead entries are out
_LAST_ENTRY = heap.routine("last_entry")  # (table, width)

_MISSING = "a key is missing"


class Search(NamedTuple):
    width: int  # of an entry
    offsets: tuple[int, ...]  # of the words in it that tell keys apart


def find(b: Builder, table: HeapRef, key: Value) -> Node:
    def search(key: Value) -> Value:
        if (words := keys.sought(b, table.layout, key)) is None:
            return literal(0)
        if not words:
            raise Declined("a dict's only key is None or an empty tuple")
        keys.stage(b, words)
        return b.emit(FIND, [table.address], Search(table.layout.offsets()[1], tuple(words)), INT)

    entry: Node = for_each_alternative(b, search, keys.as_key(b, key))
    return entry


def _count(b: Builder, table: HeapRef, word: int, change: int) -> None:
    heap.set_header(b, table, word, b.index(e.ADD, heap.header(b, table, word), change))


def _add_entry(b: Builder, table: HeapRef, key: Value, value: Value) -> None:
    def write_key(key: Value) -> None:
        for offset, word in keys.stored(b, table.layout, key).items():
            b.emit(heap.SET_WORD, [table.address, entry, word], offset)

    key = keys.as_key(b, key)
    heap.checked(b, RESERVE_ENTRY, [table.address], table.layout.offsets()[1])
    entry = heap.item_address(b, table, heap.header(b, table, lay.LENGTH))
    heap.write(b, table, lay.VALUE, entry, value)
    for_each_alternative(b, write_key, key)
    b.emit(heap.SET_WORD, [table.address, entry, literal(lay.LIVE)], 0)
    _count(b, table, lay.LENGTH, 1)
    _count(b, table, lay.COUNT, 1)


def _remove_entry(b: Builder, table: HeapRef, entry: Node) -> None:
    b.layouts.mark(table.layout, lay.CHANGED, lay.SHRUNK)
    heap.note_loss(b, table)
    b.emit(heap.SET_WORD, [table.address, entry, literal(lay.DEAD)], 0)
    _count(b, table, lay.COUNT, -1)


def close_gaps(b: Builder, table: HeapRef) -> None:
    """Before a loop, so that an entry's position is its place among the live ones."""
    if lay.SHRUNK in table.layout.marks:
        count = heap.run(b, CLOSE_GAPS, table.address, table.layout.offsets()[1])
        heap.set_header(b, table, lay.LENGTH, count)


def new_table(b: Builder, kind: Kind) -> HeapRef:
    return HeapRef(
        heap.checked(b, heap.NEW_OBJECT, [], lay.TABLE_WORDS), b.layouts.at(b.site, kind)
    )


@member(MAPPINGS, "__len__")
def length(b: Builder, table: HeapRef, /) -> Node:
    return heap.header(b, table, lay.COUNT)


@member(MAPPINGS, "__contains__")
def contains(b: Builder, table: HeapRef, key: Value, /) -> Node:
    return b.convert(find(b, table, key), BOOL)


@member(MAPPINGS, "get")
def get(b: Builder, table: HeapRef, key: Value, default: Value = NONE, /) -> Value:
    entry = find(b, table, key)
    return choose(b, b.convert(entry, BOOL), lambda: _value(b, table, entry), lambda: default)


def _value(b: Builder, table: HeapRef, entry: Node) -> Value:
    return heap.read(b, table.layout, lay.VALUE, entry)


@member(MAPPINGS, "__getitem__")
def get_item(b: Builder, table: HeapRef, key: Value, /) -> Value:
    if table.kind is collections.Counter:
        return get(b, table, key, literal(0))
    if isinstance(table.kind, lay.Defaulting):
        if table.kind.factory in (int, float):
            return b.call(dict_models.set_default, table, key, literal(table.kind.factory()))
        return b.call(dict_models.get_or_make, table, key, b.entry.constant(table.kind.factory))
    return _found(b, table, key)


def _existing(b: Builder, table: HeapRef, key: Value) -> Node:
    if not table.layout.slot(lay.KEY):
        raise heap.empty_container()
    entry = find(b, table, key)
    b.guard(b.convert(entry, BOOL), _MISSING)
    return entry


@defines(dict_models.found)
def _found(b: Builder, table: HeapRef, key: Value, /) -> Value:
    return _value(b, table, _existing(b, table, key))


@member(MAPPINGS, "__setitem__")
def set_item(b: Builder, table: HeapRef, key: Value, value: Value, /) -> None:
    value, entry = heap.on_heap(b, value), find(b, table, key)
    b.layouts.mark(table.layout, lay.CHANGED)
    choose(
        b,
        b.convert(entry, BOOL),
        lambda: heap.write(b, table, lay.VALUE, entry, value),
        lambda: _add_entry(b, table, key, value),
    )


@member(MAPPINGS, "__delitem__")
def delete(b: Builder, table: HeapRef, key: Value, /) -> None:
    _remove_entry(b, table, _existing(b, table, key))


def _view(which: str) -> None:
    member(MAPPINGS, which)(lambda _, table, /: View(table, Static(which)))


for _which in ("keys", "values", "items"):
    _view(_which)


def entry_at(b: Builder, table: HeapRef, position: Node, which: str) -> Value:
    entry = heap.item_address(b, table, position)
    names = {"keys": [lay.KEY], "values": [lay.VALUE], "items": [lay.KEY, lay.VALUE]}[which]
    parts = tuple(heap.read(b, table.layout, name, entry) for name in names)
    return parts if which == "items" else parts[0]


def view_has(b: Builder, view: View, wanted: Value, /) -> Value:
    if view.which.value == "keys":
        return contains(b, view.table, wanted)
    if view.which.value == "values":
        return b.call(dict_models.has_value, view.table, wanted)
    if not is_tuple(wanted) or len(wanted) != 2:
        raise refusal("searching a dict's items for", wanted)
    return b.call(dict_models.has_pair, view.table, *wanted)


@member(MAPPINGS, "popitem")
def pop_item(b: Builder, table: HeapRef, /) -> Value:
    b.guard(b.convert(length(b, table), BOOL), heap.EMPTY)
    entry = heap.run(b, _LAST_ENTRY, table.address, table.layout.offsets()[1])
    pair = tuple(heap.read(b, table.layout, name, entry) for name in (lay.KEY, lay.VALUE))
    _remove_entry(b, table, entry)
    return pair


@member(MAPPINGS, "clear")
def clear(b: Builder, table: HeapRef, /) -> None:
    b.layouts.mark(table.layout, lay.CHANGED, lay.SHRUNK)
    heap.note_loss(b, table)
    for word in (lay.LENGTH, lay.ROOM, lay.COUNT):
        heap.set_header(b, table, word, literal(0))


@member(MAPPINGS, "copy")
def copy(b: Builder, table: HeapRef, /) -> HeapRef:
    """It starts as a full table with the same entries, so making room moves them to new words."""
    made = table._replace(address=heap.checked(b, heap.NEW_OBJECT, [], lay.TABLE_WORDS))
    for word, source in (
        *((k, k) for k in (lay.DATA, lay.LENGTH, lay.COUNT)),
        (lay.ROOM, lay.LENGTH),
    ):
        heap.set_header(b, made, word, heap.header(b, table, source))
    heap.checked(b, RESERVE_ENTRY, [made.address], table.layout.offsets()[1])
    b.emit(heap.SPEND, [length(b, made)])
    return made


def is_mapping(value: Value) -> bool:
    return isinstance(value, HeapRef | ObjectRef) and (
        value.kind in MAPPINGS or lay.is_mapping(value.kind)
    )


def _may_be_other_mapping(b: Builder, value: Value) -> bool:
    """Python would ask it for its `keys`, and not loop over it."""
    if is_mapping(value) or not (isinstance(value, ObjectRef) or heap.is_instance(value)):
        return isinstance(value, Aggregate) and not isinstance(value, Iterator | Generator)
    kind = getattr(value.kind, "type", value.kind)
    return b.entry.load(None, class_attribute, (kind, "keys"), "keys") is not UNBOUND


def _pairs(b: Builder, mapping: Value) -> View:
    if not isinstance(table := heap.on_heap(b, mapping), HeapRef):
        raise refusal("a loop over", mapping)
    return View(table, Static("items"))


@member([dict, collections.defaultdict], "update")
def update(b: Builder, table: HeapRef, source: Value = (), /, **named: Value) -> None:
    if _may_be_other_mapping(b, source):
        raise refusal("filling a dict from", source)
    if type(source) is not tuple or source:
        b.call(dict_models.put_all, table, _pairs(b, source) if is_mapping(source) else source)
    for name, value in named.items():
        set_item(b, table, Static(name), value)


def merge(b: Builder, table: HeapRef, source: Value, /) -> None:
    """`**source`, in a display."""
    if not is_mapping(source):
        raise refusal("`**` on", source)
    update(b, table, source)


@member([collections.Counter], "update")
def count_all(b: Builder, counter: HeapRef, source: Value = NONE, /) -> None:
    if _may_be_other_mapping(b, source):
        raise refusal("counting", source)
    if is_mapping(source):
        b.call(dict_models.add_counts, counter, _pairs(b, source))
    elif not is_none(source):
        b.call(dict_models.count_all, counter, source)


@member([dict, collections.defaultdict], "__ior__")
def _update_in_place(b: Builder, table: HeapRef, source: Value, /) -> HeapRef:
    update(b, table, source)
    return table


def operate(b: Builder, function: Any, left: Value, right: Value) -> Value:
    """`==` or `|`, between two dicts."""
    left, right = _pairs(b, left).table, _pairs(b, right).table
    if function is operator.eq:
        are_counters = left.kind is right.kind is collections.Counter
        return b.call(
            dict_models.count_alike if are_counters else dict_models.are_equal, left, right
        )
    if function is not operator.or_ or not left.kind is right.kind is dict:
        raise refusal("this operator on", right if left.kind is dict else left)
    return _update_in_place(b, copy(b, left), right)


@defines(dict)
def make_dict(b: Builder, source: Value = (), /, **named: Value) -> HeapRef:
    made = new_table(b, dict)
    update(b, made, source, **named)
    return made


@defines(vars(dict)["fromkeys"])
@with_containers
def from_keys(b: Builder, kind: Value, items: Value, value: Value = NONE, /) -> HeapRef:
    if not isinstance(kind, Static) or kind.value is not dict:
        raise refusal("`fromkeys` of", kind)
    value, made = heap.on_heap(b, value, "value"), new_table(b, dict)
    b.call(dict_models.put_keys, made, tuple(items) if type(items) is Display else items, value)
    return made


@defines(collections.defaultdict)
def make_defaulting(b: Builder, factory: Value, source: Value = (), /) -> HeapRef:
    if not (function := heap.pinned_function(b, factory)):
        raise refusal("a `defaultdict` of", factory, "define its function before the loop")
    made = new_table(b, lay.Defaulting(function))
    update(b, made, source)
    return made


@defines(collections.Counter)
def make_counter(b: Builder, source: Value = NONE, /) -> HeapRef:
    made = new_table(b, collections.Counter)
    count_all(b, made, source)
    return made


member(MAPPINGS, "setdefault")(modelled(dict_models.set_default))
member(MAPPINGS, "pop")(modelled(dict_models.pop_key))
member([collections.Counter], "most_common")(modelled(dict_models.most_common))
member([collections.Counter], "total")(modelled(dict_models.total_count))
