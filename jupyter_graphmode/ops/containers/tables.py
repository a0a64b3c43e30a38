"""Dicts and sets. Their entries stand in the order of insertion, with a hash index beside them."""

import collections
import enum
import functools
from typing import NamedTuple

from ...ir.errors import Declined
from ...ir.nodes import Effect, Node, Op, constant
from ...ir.types import BOOL, FLOAT, INT, ScalarType
from .. import layouts as lay
from ..builder import Builder
from ..inputs.fetching import class_attribute
from ..layouts import Kind, Slot
from ..merging import choose, for_each_alternative
from ..models import builtin_models
from ..primitives import elementwise as e
from ..registry import MAPPINGS, defines, member, modelled
from ..values import (
    NONE,
    HeapRef,
    Static,
    Value,
    View,
    is_scalar,
    is_text,
    is_tuple,
    literal,
    rebuilt,
    refusal,
)
from . import heap, strings

FIND = Op("find", Effect.ANY)  # (table, *key): the address of the entry, or zero
RESERVE_ENTRY = Op("reserve_entry", Effect.ANY)  # (table): makes room for one more
CLOSE_GAPS = Op("close_gaps", Effect.ANY)  # (dict): its length once the dead entries are out

_MISSING = "a key is missing"
_USABLE_KEYS = "use numbers, strings or tuples of them"


class Search(NamedTuple):
    width: int  # of an entry
    offsets: tuple[int, ...]  # of the words in it that tell keys apart


def _family(b: Builder, kind: Kind) -> Kind:
    """Keys of one family are equal exactly if their words are, tags aside."""
    if isinstance(kind, ScalarType) and kind.dtype.kind != "c" and kind.dtype != "uint64":
        return FLOAT if kind.dtype.kind == "f" else INT
    if isinstance(kind, lay.Tuple):
        return kind.length
    if isinstance(kind, lay.Instance):
        _require_identity(b, kind.type)
        return object
    if kind not in (str, lay.CHARACTER):
        raise Declined(f"a key of type `{lay.name_of(kind)}` is not compiled", _USABLE_KEYS)
    return str


def _require_identity(b: Builder, kind: type) -> None:
    for name in ("__eq__", "__hash__"):
        b.entry.load(None, class_attribute, (kind, name), name)  # so that each entry checks it
        live = class_attribute(None, (kind, name))
        if live is not getattr(object, name) and live is not getattr(enum.Enum, name):
            raise Declined(f"a key with its own `{name}` is not compiled", _USABLE_KEYS)


def _key_words(b: Builder, slot: Slot, key: Value, start: int) -> dict[int, Node]:
    if not slot:
        raise heap.empty_container()
    families = {_family(b, kind) for kind in slot}
    kind = key.kind if isinstance(key, HeapRef) else key.type if is_scalar(key) else None
    if kind is None and not is_tuple(key):
        raise refusal("a key that is", key, _USABLE_KEYS)
    family = len(key) if kind is None else _family(b, kind)
    if families != {family} or (kind is None and len(slot) > 1):
        raise Declined("keys of different types are not compiled", "keep them to one type")
    if family is str:  # a character's code may equal a string's address, so the tag counts
        return {start + offset: word for offset, word in heap.words_of(b, slot, key).items()}
    start += slot.tag_words
    if family is FLOAT:
        # NaN is found only as the very same object, and -0.0 as 0.0.
        key = b.convert(key, FLOAT)
        is_positive = b.test(e.GREATER, b.apply(e.COPYSIGN, FLOAT, 1.0, key), 0)
        is_plain = b.test(
            e.OR, b.test(e.LESS, key, 0), b.test(e.AND, is_positive, b.test(e.EQUAL, key, key))
        )
        b.guard(is_plain, "a key is NaN or -0.0")
    if kind is not None:
        return {start: key.address if family is object else key}
    (layout,) = slot.values()
    offsets, _ = layout.offsets()
    parts = (_key_words(b, layout.slot(k), one, start + offsets[k]) for k, one in enumerate(key))
    return {offset: word for words in parts for offset, word in words.items()}


def _as_key(b: Builder, key: Value) -> Value:
    if is_tuple(key):
        return rebuilt(type(key), [_as_key(b, part) for part in key])
    is_written_out, key = isinstance(key, Static), heap.on_heap(b, key)
    return strings.canonical(b, key) if is_text(key) and not is_written_out else key


def _require_hashable(b: Builder, key: Value) -> None:
    _family(b, heap.kind_of(key))
    for part in key if is_tuple(key) else ():
        _require_hashable(b, part)


def _find(b: Builder, table: HeapRef, key: Value) -> Node:
    entry: Node = for_each_alternative(b, functools.partial(_search, b, table), _as_key(b, key))
    return entry


def _search(b: Builder, table: HeapRef, key: Value) -> Node:
    if not table.layout.slot(lay.KEY):
        _require_hashable(b, key)
        return constant(0, INT)
    offsets, width = table.layout.offsets()
    words = _key_words(b, table.layout.slot(lay.KEY), key, offsets[lay.KEY])
    if not words or max(words) > lay.MAX_KEY_WORDS:
        raise Declined("a key is an empty tuple, or too long")
    return b.emit(FIND, [table.address, *words.values()], Search(width, tuple(words)), INT)


def _count(b: Builder, table: HeapRef, word: int, change: int) -> None:
    heap.set_header(b, table, word, b.index(e.ADD, heap.header(b, table, word), change))


def _add_entry(b: Builder, table: HeapRef, key: Value, value: Value = None) -> None:
    b.layouts.mark(table.layout, lay.CHANGED)
    _reserve(b, table)
    entry = heap.item_address(b, table, heap.header(b, table, lay.LENGTH))
    if value is not None:
        heap.write(b, table, lay.VALUE, entry, value)
    heap.write(b, table, lay.KEY, entry, _as_key(b, key))
    b.emit(heap.SET_WORD, [table.address, entry, literal(lay.LIVE)], 0)
    _count(b, table, lay.LENGTH, 1)
    _count(b, table, lay.COUNT, 1)


def _reserve(b: Builder, table: HeapRef) -> None:
    keeps_history = table.kind is set
    heap.checked(b, RESERVE_ENTRY, [table.address], (table.layout.offsets()[1], keeps_history))


def _remove_entry(b: Builder, table: HeapRef, entry: Node) -> None:
    b.layouts.mark(table.layout, lay.CHANGED, lay.SHRUNK)
    if any(one.root is table.layout.root for one in b.walked):
        b.layouts.mark(table.layout, lay.SHRUNK_IN_LOOP)
    b.emit(heap.SET_WORD, [table.address, entry, literal(lay.DEAD)], 0)
    _count(b, table, lay.COUNT, -1)
    if table.kind is set:
        record = heap.item_address(b, table, heap.header(b, table, lay.LENGTH))
        b.emit(heap.MOVE, [table.address, record, entry, literal(table.layout.offsets()[1])])
        b.emit(heap.SET_WORD, [table.address, record, literal(lay.REMOVAL)], 0)
        _count(b, table, lay.LENGTH, 1)


def close_gaps(b: Builder, table: HeapRef) -> None:
    """Before a loop, so that an entry's position is its place among the live ones."""
    if lay.SHRUNK in table.layout.marks:
        count = b.emit(CLOSE_GAPS, [table.address], table.layout.offsets()[1], INT)
        heap.set_header(b, table, lay.LENGTH, count)


def new_table(b: Builder, kind: Kind) -> HeapRef:
    return HeapRef(
        heap.checked(b, heap.NEW_OBJECT, [], lay.TABLE_WORDS), b.layouts.at(b.site, kind)
    )


@member([*MAPPINGS, *lay.SETS], "__len__")
def length(b: Builder, table: HeapRef, /) -> Node:
    return heap.header(b, table, lay.COUNT)


@member([*MAPPINGS, *lay.SETS], "__contains__")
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
@member([set], "remove")
def delete(b: Builder, table: HeapRef, key: Value, /) -> None:
    if table.kind is set:
        _reserve(b, table)
    _remove_entry(b, table, _existing(b, table, key))


@member([set], "add")
def add(b: Builder, table: HeapRef, key: Value, /) -> None:
    choose(b, contains(b, table, key), lambda: None, lambda: _add_entry(b, table, key))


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


@defines(set)
def make_set(b: Builder, items: Value = None, /) -> HeapRef:
    made = new_table(b, set)
    if items is not None:
        update(b, made, items)
    return made


@member([set], "update")
def update(b: Builder, table: HeapRef, items: Value, /) -> None:
    items = heap.on_heap(b, items)
    if isinstance(items, HeapRef) and lay.is_table(items.kind):  # Python makes room for all at once
        raise refusal("filling a set from", items, "use a list")
    b.call(builtin_models.add_all, table, items)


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
member([set], "discard")(modelled(builtin_models.discard))
