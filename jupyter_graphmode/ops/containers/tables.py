"""Dicts. Their entries stand in the order of insertion, with a hash index beside them."""

import collections
from typing import NamedTuple

from ...ir.errors import Declined
from ...ir.nodes import Effect, Node, Op
from ...ir.types import BOOL, INT
from .. import layouts as lay
from ..builder import Builder
from ..layouts import Kind
from ..merging import choose, for_each_alternative
from ..models import builtin_models
from ..primitives import elementwise as e
from ..registry import MAPPINGS, defines, member, modelled
from ..values import NONE, HeapRef, Static, Value, View, literal, refusal
from . import heap, keys

FIND = Op("find", Effect.ANY)  # (table): the address of the entry with the staged key, or zero
RESERVE_ENTRY = Op("reserve_entry", Effect.ANY)  # (table): makes room for one more
CLOSE_GAPS = heap.routine("close_gaps")  # (table, width): its length once the dead entries are out

_MISSING = "a key is missing"


class Search(NamedTuple):
    width: int  # of an entry
    offsets: tuple[int, ...]  # of the words in it that tell keys apart


def _find(b: Builder, table: HeapRef, key: Value) -> Node:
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
    if any(one.root is table.layout.root for one in b.walked):
        b.layouts.mark(table.layout, lay.SHRUNK_IN_LOOP)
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
    return b.convert(_find(b, table, key), BOOL)


@member(MAPPINGS, "get")
def get(b: Builder, table: HeapRef, key: Value, default: Value = NONE, /) -> Value:
    entry = _find(b, table, key)
    return choose(b, b.convert(entry, BOOL), lambda: _value(b, table, entry), lambda: default)


def _value(b: Builder, table: HeapRef, entry: Node) -> Value:
    return heap.read(b, table.layout, lay.VALUE, entry)


@member(MAPPINGS, "__getitem__")
def get_item(b: Builder, table: HeapRef, key: Value, /) -> Value:
    if table.kind is collections.Counter:
        return get(b, table, key, literal(0))
    if isinstance(table.kind, lay.Defaulting):
        if table.kind.factory in (int, float):
            return b.call(builtin_models.set_default, table, key, literal(table.kind.factory()))
        return b.call(builtin_models.get_or_make, table, key, Static(table.kind.factory))
    return _found(b, table, key)


def _existing(b: Builder, table: HeapRef, key: Value) -> Node:
    if not table.layout.slot(lay.KEY):
        raise heap.empty_container()
    entry = _find(b, table, key)
    b.guard(b.convert(entry, BOOL), _MISSING)
    return entry


@defines(builtin_models.found)
def _found(b: Builder, table: HeapRef, key: Value, /) -> Value:
    return _value(b, table, _existing(b, table, key))


@member(MAPPINGS, "__setitem__")
def set_item(b: Builder, table: HeapRef, key: Value, value: Value, /) -> None:
    value, entry = heap.on_heap(b, value), _find(b, table, key)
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


@defines(dict)
def make_dict(b: Builder, /) -> HeapRef:
    return new_table(b, dict)


@defines(collections.defaultdict)
def make_defaulting(b: Builder, factory: Value, /) -> HeapRef:
    if not isinstance(factory, Static) or factory.value not in lay.FACTORIES:
        raise refusal("a `defaultdict` of", factory, "use `int`, `float`, `list`, `set` or `dict`")
    return new_table(b, lay.Defaulting(factory.value))


@defines(collections.Counter)
def make_counter(b: Builder, /) -> HeapRef:
    return new_table(b, collections.Counter)


member(MAPPINGS, "setdefault")(modelled(builtin_models.set_default))
member(MAPPINGS, "pop")(modelled(builtin_models.pop_key))
