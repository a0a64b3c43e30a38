"""The primitives of the heap, and how a value goes into a slot and comes out again.

An address is an integer that counts words. The host copies containers to the heap on entry and
back on exit, so native code never touches a Python object.
"""

import functools
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

from ...ir.nodes import UNBOUND, Effect, Node, Op
from ...ir.types import BOOL, INT, ArrayType, ScalarType
from .. import layouts as lay
from ..builder import Allocation, Builder, Mutation
from ..inputs.ownership import is_plain_class
from ..layouts import Kind, Layout, Slot
from ..merging import Unreached, choose, for_each_alternative
from ..primitives import elementwise as e
from ..primitives.boxes import BOX_ARRAY, BOXED_EXTENT, HOLDS_ARRAY, UNBOX_ARRAY
from ..primitives.folding import known
from ..values import (
    NONE,
    Display,
    HeapRef,
    ObjectRef,
    Range,
    Static,
    Value,
    is_array,
    is_none,
    is_scalar,
    is_tuple,
    literal,
    rebuilt,
    refusal,
)

ROUTINES: set[Op] = set()


def routine(name: str, kind: type[Op] = Op) -> Op:
    """It calls the helper of that name in `backend/cpu` with the heap and its own operands."""
    ROUTINES.add(op := kind(name, Effect.ANY))
    return op


HEADER = Op("header")  # (container); the attr says which word
WORD = Op("word")  # (address), with an offset
SET_HEADER = Mutation("set_header", Effect.ANY)  # (container, value)
SET_WORD = Mutation("set_word", Effect.ANY)  # (owner, address, value)
MOVE = Mutation("move", Effect.ANY)  # (owner, to, from, words)
SPEND = Op("spend", Effect.ANY)  # (work) that a helper does, which brings the next poll nearer
# These give zero if the heap is full.
NEW_OBJECT = Allocation("new_object", Effect.ANY)  # of as many words as the attr says
NEW_SEQUENCE = Allocation("new_sequence", Effect.ANY)  # (length), of items as wide as the attr
EXTENDED = routine("extended", Allocation)  # (string, length): a longer one that starts with it
RESERVE = Op("reserve", Effect.ANY)  # (sequence, length): makes room for so many items

_MAX_FIXED = 32  # extent of the arrays in a container
FULL = "lists and dicts outgrew the memory of native code"
EMPTY = "an item is taken from a container that is empty"
RESIZED_IN_LOOP = "a container changed size in a loop over it"


class Header(NamedTuple):
    word: int
    layout: Layout

    def __repr__(self) -> str:
        return str(self.word)


def empty_container() -> Unreached:
    return Unreached(EMPTY)


def header(b: Builder, container: HeapRef, word: int) -> Node:
    is_new = container.address.op is NEW_SEQUENCE
    if word == lay.LENGTH and is_new and lay.RESIZED not in container.layout.marks:
        return container.address.args[0]
    return b.emit(HEADER, [container.address], Header(word, container.layout), INT)


def set_header(b: Builder, container: HeapRef, word: int, value: Node) -> None:
    b.emit(SET_HEADER, [container.address, value], Header(word, container.layout))


def run(b: Builder, op: Op, *operands: Node | int) -> Node:
    return b.emit(
        op, [one if isinstance(one, Node) else literal(one) for one in operands], None, INT
    )


def change(b: Builder, op: Op, container: HeapRef, *operands: Node | int) -> Node:
    """Runs a routine that may set the container's header."""
    node = run(b, op, container.address, *operands)
    node.attr = Header(lay.DATA, container.layout)
    return node


def changes_header(node: Node) -> bool:
    return isinstance(node.attr, Header) and node.op is not HEADER


def checked(b: Builder, op: Op, args: Sequence[Node], attr: object) -> Node:
    result = b.emit(op, args, attr, INT)
    b.guard(b.convert(result, BOOL), FULL)
    return result


def item_address(b: Builder, container: HeapRef, position: Node) -> Node:
    _, width = container.layout.offsets()
    return b.index(e.ADD, header(b, container, lay.DATA), b.index(e.MULTIPLY, position, width))


def note_loss(b: Builder, container: HeapRef) -> None:
    """Of a change that would make Python's loop over it raise, or skip items."""
    if any(one.root is container.layout.root for one in b.walked):
        b.layouts.mark(container.layout, lay.SHRUNK_IN_LOOP)


def new_sequence(b: Builder, layout: Layout, length: Node) -> HeapRef:
    """Its items are not yet set."""
    return HeapRef(checked(b, NEW_SEQUENCE, [length], layout.offsets()[1]), layout)


def new_display(b: Builder, kind: Kind, items: Sequence[Value], site: Hashable = None) -> HeapRef:
    made = new_sequence(b, b.layouts.at((b.site, site), kind), literal(len(items)))
    made.layout.root.lengths.add(len(items))
    for position, item in enumerate(items):
        write(b, made, lay.ITEM, item_address(b, made, literal(position)), item, (site, position))
    return made


def character(b: Builder, code: Node) -> HeapRef:
    return HeapRef(code, b.layouts.at(None, lay.CHARACTER))


def on_heap(b: Builder, value: Value, site: Hashable = None) -> Value:
    """The value as a `HeapRef`, if it can be one."""
    if isinstance(value, Static) and type(value.value) is str and len(value.value) == 1:
        return character(b, literal(ord(value.value)))
    if isinstance(value, Static) and type(value.value) is str:
        value = b.entry.constant(value.value)
    if isinstance(value, Static) and type(value.value) is frozenset:
        value = b.entry.load(None, _first, (value.value, repr(value.value)))
    if isinstance(value, Display):
        return new_display(b, list, value, site)
    return b.entry.on_heap(value) if isinstance(value, ObjectRef) else value


def _first(_: object, pair: tuple[Hashable, str]) -> Hashable:
    """The text keeps apart two sets that are equal, but differ in their types or their order."""
    return pair[0]


def is_instance(value: Value) -> bool:
    if isinstance(value, ObjectRef):
        return is_plain_class(value.kind)
    return isinstance(value, HeapRef) and isinstance(value.kind, lay.Instance)


def read(
    b: Builder, layout: Layout, part: Hashable, address: Node, start: int = 0, unbox: bool = True
) -> Value:
    """One part of the item, entry, tuple or object that starts at `address + start`."""
    slot, offset = layout.slot(part), start + layout.offsets()[0][part]
    if not slot:
        raise empty_container()
    tag = b.emit(WORD, [address], offset, INT) if slot.tag_words else literal(0)

    def one_of(position: int, first: Layout, *others: Layout) -> Value:
        take = functools.partial(_read_as, b, first, address, offset + slot.tag_words, unbox)
        if not others:
            return take()
        return choose(
            b, b.test(e.EQUAL, tag, position), take, lambda: one_of(position + 1, *others)
        )

    return one_of(0, *slot.values())


def _read_as(b: Builder, layout: Layout, address: Node, offset: int, unbox: bool) -> Value:
    kind = layout.kind
    if isinstance(kind, lay.Tuple):
        parts = [read(b, layout, k, address, offset, unbox) for k in range(kind.length)]
        return rebuilt(Range if kind == lay.RANGE else kind.type, parts)
    if isinstance(kind, ScalarType):
        return b.emit(WORD, [address], offset, kind)
    if kind in (lay.NONE, lay.ABSENT):
        return NONE if kind == lay.NONE else UNBOUND
    found = HeapRef(b.emit(WORD, [address], offset, INT), layout)
    return unboxed(b, found) if unbox else found


def unboxed(b: Builder, value: HeapRef) -> Value:
    return _unboxed(b, value, *value.layout.arrays) if value.layout.arrays else value


def _unboxed(b: Builder, box: HeapRef, type: ArrayType, *others: ArrayType) -> Value:
    word, layout = box
    layout.marks.add(lay.UNBOXED)

    def array() -> Node:
        shape = [
            literal(example) if is_fixed else b.emit(BOXED_EXTENT, [word], (axis, example), INT)
            for axis, (example, is_fixed) in enumerate(layout.arrays[type])
        ]
        return b.emit(UNBOX_ARRAY, [word], None, type, shape)

    if not others and lay.HAS_OTHERS not in layout.marks:
        return array()
    is_it = b.emit(HOLDS_ARRAY, [word], type, BOOL)
    return choose(b, is_it, array, lambda: _unboxed(b, box, *others) if others else box)


def _boxed(b: Builder, slot: Slot, array: Node) -> HeapRef:
    layout = b.layouts.admit(slot, lay.OPAQUE)
    # An extent that is only guarded to be 1 does not broadcast, so it must not become a constant.
    shape = (lay.Extent(b.example(n), 0 < (known(n) or 0) <= _MAX_FIXED) for n in array.shape)
    b.layouts.admit_array(layout, array.array_type, tuple(shape))
    is_boxed = array.op is UNBOX_ARRAY
    return HeapRef(array.args[0] if is_boxed else checked(b, BOX_ARRAY, [array], layout), layout)


def write(
    b: Builder, owner: HeapRef, part: Hashable, address: Node, value: Value, site: Hashable = None
) -> None:
    slot, offset = owner.layout.slot(part), owner.layout.offsets()[0][part]

    def store(value: Value) -> None:
        for position, word in words_of(b, slot, value, site).items():
            b.emit(SET_WORD, [owner.address, address, word], offset + position)

    for_each_alternative(b, store, value)


def words_of(b: Builder, slot: Slot, value: Value, site: Hashable = None) -> dict[int, Node]:
    """The value's words by their offsets in the slot, which widens to hold it."""
    value = on_heap(b, value, site)
    if is_array(value):
        value = _boxed(b, slot, value)
    elif function := pinned_function(b, value):
        layout = b.layouts.admit(slot, lay.OPAQUE)
        value = HeapRef(literal(b.layouts.admit_function(layout, function)), layout)
    kind = kind_of(value)
    layout = b.layouts.admit(slot, kind, value.layout if isinstance(value, HeapRef) else None)
    start = slot.tag_words
    words = {0: literal(list(slot).index(kind))} if start else {}
    if isinstance(kind, lay.Tuple):
        for position, part in enumerate(value):
            inner = words_of(b, layout.slot(position), part, (site, position))
            words |= {start + offset: word for offset, word in inner.items()}
            start += layout.slot(position).width()
    elif layout.width():
        words[start] = value.address if isinstance(value, HeapRef) else value
    return words


def pinned_function(b: Builder, value: Value) -> Any:
    """The function that the value is at every entry, if it is one."""
    if isinstance(value, ObjectRef) and lay.is_function(b.entry.objects[value.source]):
        return b.entry.pin_source(value.source)
    return value.value if isinstance(value, Static) and lay.is_function(value.value) else None


def kind_of(value: Value) -> Kind:
    if isinstance(value, HeapRef):
        return value.kind
    if is_scalar(value):
        return value.type
    if is_tuple(value):
        return lay.Tuple(type(value), len(value))
    if isinstance(value, Range):
        return lay.RANGE
    if is_none(value) or value is UNBOUND:
        return lay.ABSENT if value is UNBOUND else lay.NONE
    raise refusal("a list, dict or object that takes", value)
