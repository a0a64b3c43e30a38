"""The keys of dicts and sets, as words that are equal exactly if Python finds the keys equal."""

import enum
import functools

from ...ir.errors import Declined
from ...ir.nodes import Effect, Node, Op, constant
from ...ir.types import FLOAT, INT, ScalarType
from .. import layouts as lay
from ..builder import Builder
from ..inputs.fetching import class_attribute
from ..inputs.layout_inference import MADE
from ..layouts import Kind, Slot
from ..primitives import elementwise as e
from ..values import HeapRef, Static, Value, is_scalar, is_text, is_tuple, literal, rebuilt, refusal
from . import heap, strings

STAGE = Op("stage", Effect.ANY)  # (*words): the entry that is looked for; the attr has the offsets
HASH_OF_TUPLE = Op("hash_of_tuple", Effect.ANY)  # (*hashes)
_HASH_OF_INT, _HASH_OF_FLOAT = heap.routine("hash_of_int"), heap.routine("hash_of_float")
_HASH_OF_CHARACTER, _HASH_OF_TEXT = heap.routine("hash_of_character"), heap.routine("hash_of_text")
HAS_ROOM = heap.routine("has_room_for")  # (items, width)

_USABLE_KEYS = "use numbers, strings or tuples of them"
_MIXED = "keys of such different types are not compiled", "keep them to one type"


def as_key(b: Builder, key: Value) -> Value:
    if is_tuple(key):
        return rebuilt(type(key), [as_key(b, part) for part in key])
    is_written_out, key = isinstance(key, Static), heap.on_heap(b, key)
    return strings.canonical(b, key) if is_text(key) and not is_written_out else key


def _family(b: Builder, kind: Kind) -> Kind:
    """Keys of one family are equal exactly if their words are, tags aside."""
    if isinstance(kind, ScalarType) and kind.dtype.kind != "c" and kind.dtype != "uint64":
        return FLOAT if kind.dtype.kind == "f" else INT
    if isinstance(kind, lay.Tuple) and kind != lay.RANGE:
        return kind.length
    if isinstance(kind, lay.Instance):
        _require_identity(b, kind.type)
    elif kind not in (str, lay.CHARACTER, lay.NONE):
        raise Declined(f"a key of type `{lay.name_of(kind)}` is not compiled", _USABLE_KEYS)
    return kind


def _require_identity(b: Builder, kind: type) -> None:
    for name in ("__eq__", "__hash__"):
        b.entry.load(None, class_attribute, (kind, name), name)  # so that each entry checks it
        live = class_attribute(None, (kind, name))
        if live is not getattr(object, name) and live is not getattr(enum.Enum, name):
            raise Declined(f"a key with its own `{name}` is not compiled", _USABLE_KEYS)


def compared(b: Builder, table: lay.Layout) -> tuple[int, ...]:
    """The offsets of the words in an entry that tell keys apart."""
    slot, start = table.slot(lay.KEY), table.offsets()[0][lay.KEY]
    if start + slot.width() > lay.MAX_KEY_WORDS:
        raise Declined("a key is too long")
    return tuple(_compared(b, slot, start))


def _compared(b: Builder, slot: Slot, start: int) -> list[int]:
    families = {_family(b, kind) for kind in slot}
    if families in ({INT}, {FLOAT}):
        return [start + slot.tag_words]
    if len(families) < len(slot) or families >= {INT, FLOAT}:
        raise Declined(*_MIXED)
    found = [start] * slot.tag_words
    for layout in slot.values():
        first = start + slot.tag_words
        own = every = list(range(first, first + layout.width()))
        if isinstance(layout.kind, lay.Tuple):
            parts = [(layout.slot(k), first + at) for k, at in layout.offsets()[0].items()]
            own = [offset for part in parts for offset in _compared(b, *part)]
        if slot.tag_words and own != every:  # another alternative may need the word that it skips
            raise Declined(*_MIXED)
        found += own
    return sorted(set(found))


def sought(b: Builder, table: lay.Layout, key: Value) -> dict[int, Node] | None:
    """What an equal key has in the `compared` words; None if the table has no key of its kind."""
    offsets = compared(b, table)
    words = _sought(b, table.slot(lay.KEY), key, table.offsets()[0][lay.KEY])
    return (
        None
        if words is None
        else {offset: words.get(offset, constant(0, INT)) for offset in offsets}
    )


def _sought(b: Builder, slot: Slot, key: Value, start: int) -> dict[int, Node] | None:
    try:
        family = _family(b, heap.kind_of(key))
    except Declined:
        if isinstance(key, HeapRef) or is_scalar(key):
            raise
        raise refusal("a key that is", key, _USABLE_KEYS) from None
    families = [_family(b, kind) for kind in slot]
    if {family, *families} >= {INT, FLOAT}:
        raise Declined(*_MIXED)
    if family is FLOAT:
        key = _plain_float(b, key)
    layout = list(slot.values())[families.index(family)] if family in families else None
    words = {start: literal(families.index(family))} if layout and len(set(families)) > 1 else {}
    start += slot.tag_words
    if is_tuple(key):
        layout = layout or lay.Layout(heap.kind_of(key))  # each part must still be hashable
        offsets, _ = layout.offsets()
        parts = [_sought(b, layout.slot(k), one, start + offsets[k]) for k, one in enumerate(key)]
        if None in parts:
            return None
        words |= {offset: word for part in parts if part for offset, word in part.items()}
    elif family != lay.NONE:
        words[start] = key.address if isinstance(key, HeapRef) else key
    return words if family in families else None


def _plain_float(b: Builder, number: Node) -> Node:
    """NaN is found only as the very same object, and -0.0 as 0.0."""
    number = b.convert(number, FLOAT)
    is_positive = b.test(e.GREATER, b.apply(e.COPYSIGN, FLOAT, 1.0, number), 0)
    is_plain = b.test(e.AND, is_positive, b.test(e.EQUAL, number, number))
    b.guard(b.test(e.OR, b.test(e.LESS, number, 0), is_plain), "a key is NaN or -0.0")
    return number


def stored(b: Builder, table: lay.Layout, key: Value) -> dict[int, Node]:
    """The words of a key in its entry. Those that a shorter alternative leaves over are zero."""
    slot, start = table.slot(lay.KEY), table.offsets()[0][lay.KEY]
    words = heap.words_of(b, slot, key)
    return {start + offset: words.get(offset, constant(0, INT)) for offset in range(slot.width())}


def stage(b: Builder, words: dict[int, Node]) -> None:
    b.emit(STAGE, words.values(), tuple(words))


def hash_of(b: Builder, key: Value) -> Node:
    """What Python's `hash` gives. An object that native code has made has only its address yet."""
    run = functools.partial(heap.run, b)
    if is_tuple(key):
        hashes = [hash_of(b, part) for part in key]
        return b.emit(HASH_OF_TUPLE, hashes, None, INT) if key else literal(hash(()))
    if is_scalar(key):
        is_float = key.dtype.kind == "f"
        number = b.convert(key, FLOAT if is_float else INT)
        return run(_HASH_OF_FLOAT if is_float else _HASH_OF_INT, number)
    if not isinstance(key, HeapRef):
        return literal(hash(None))  # type: ignore[no-any-return]
    if key.kind == lay.CHARACTER:
        return run(_HASH_OF_CHARACTER, key.address)
    if key.kind is str:
        heap.checked(b, HAS_ROOM, [heap.header(b, key, lay.LENGTH), literal(1)], None)
        return run(_HASH_OF_TEXT, key.address)
    b.layouts.mark(key.layout, lay.HASHED)
    noted = b.emit(heap.WORD, [key.address], 0, INT)
    return b.select(b.test(e.EQUAL, noted, 0), key.address, noted)


def holds_new_objects(slot: Slot) -> bool:
    return any(
        any(map(holds_new_objects, layout.parts.values()))
        if isinstance(kind, lay.Tuple)
        else MADE in layout.marks
        for kind, layout in slot.items()
    )
