"""Lists, deques, long tuples and strings: what is not written over these, in `models`."""

import collections

from ...ir.errors import Declined
from ...ir.nodes import Node
from ...ir.types import INT
from .. import layouts as lay
from ..builder import RESTART, Builder
from ..merging import for_each_alternative
from ..models import builtin_models, text_models
from ..numpy import indexing
from ..numpy.operands import require_between
from ..primitives import elementwise as e
from ..primitives.folding import known
from ..registry import defines, member, modelled
from ..values import (
    HeapRef,
    Range,
    Slice,
    Static,
    Value,
    is_none,
    is_scalar,
    is_text,
    literal,
    refusal,
)
from . import heap

_CHANGING = (list, collections.deque)
_SLICED = (list, tuple, str)


@defines(builtin_models.take)
def take(b: Builder, items: HeapRef, position: Node, /) -> Value:
    return heap.read(b, items.layout, lay.ITEM, heap.item_address(b, items, position))


@member(lay.SEQUENCES, "__len__")
def length(b: Builder, items: HeapRef, /) -> Node:
    return heap.header(b, items, lay.LENGTH)


def likely_length(b: Builder, items: HeapRef) -> int | None:
    """Only ever a hint."""
    seen = items.layout.root.lengths - {0}
    count: int | None = b.example(items.address) or known(length(b, items))
    return count or (min(seen) if len(seen) == 1 else count)


@member(lay.SEQUENCES, "__getitem__")
def get_item(b: Builder, items: HeapRef, index: Value, /) -> Value:
    if not isinstance(index, Slice):
        return take(b, items, indexing.position(b, index, length(b, items)))
    if items.kind not in _SLICED:
        raise refusal("slicing", items)
    start, step, count = indexing._slice(b, index, length(b, items))
    return b.call(builtin_models.picked, items, start, step, count)


@member(_CHANGING, "__setitem__")
def set_item(b: Builder, items: HeapRef, index: Value, value: Value, /) -> None:
    if isinstance(index, Slice) and items.kind is list:
        start, step, count = indexing._slice(b, index, length(b, items))
        if _has_no_step(index):
            b.call(builtin_models.splice, items, start, count, value)
        else:
            b.call(builtin_models.set_picked, items, start, step, count, value)
    else:
        put(b, items, indexing.position(b, index, length(b, items)), value)


def _has_no_step(index: Slice) -> bool:
    return is_none(index.step) or (is_scalar(index.step) and known(index.step) == 1)


@defines(builtin_models.put)
def put(b: Builder, items: HeapRef, position: Node, value: Value, /) -> None:
    b.layouts.mark(items.layout, lay.CHANGED, lay.EDITED)
    heap.write(b, items, lay.ITEM, heap.item_address(b, items, position), value)


@defines(builtin_models.initialise)
def _initialise(b: Builder, items: HeapRef, position: Node, value: Value, /) -> None:
    heap.write(b, items, lay.ITEM, heap.item_address(b, items, position), value)


@defines(builtin_models.blank)
def _blank(b: Builder, like: HeapRef, count: Node, /) -> HeapRef:
    return heap.new_sequence(b, b.layouts.at(b.site, like.kind), count)


@defines(builtin_models.extended)
def _extended(b: Builder, text: HeapRef, count: Node, /) -> HeapRef:
    return text._replace(address=heap.checked(b, heap.EXTENDED, [text.address, count], None))


def resize(b: Builder, items: HeapRef, count: Node) -> None:
    b.layouts.mark(items.layout, lay.EDITED)
    _set_length(b, items, count)


def _set_length(b: Builder, items: HeapRef, count: Node) -> None:
    b.layouts.mark(items.layout, lay.CHANGED, lay.RESIZED)
    if items.kind is collections.deque:
        heap.note_loss(b, items)
        if b.at.frame_state and b.at.frame_state.attr is RESTART:  # a recursion, maybe in a loop
            b.layouts.mark(items.layout, lay.SHRUNK_IN_LOOP)
    heap.set_header(b, items, lay.LENGTH, count)


@member([list], "append")
def append(b: Builder, items: HeapRef, value: Value, /) -> None:
    value, count = heap.on_heap(b, value), length(b, items)
    longer = b.index(e.ADD, count, 1)
    heap.checked(b, heap.RESERVE, [items.address, longer], items.layout.offsets()[1])
    _initialise(b, items, count, value)
    _set_length(b, items, longer)


def _shift(b: Builder, items: HeapRef, to: Node, start: Node, stop: Node) -> None:
    words = b.index(e.MULTIPLY, b.index(e.SUBTRACT, stop, start), items.layout.offsets()[1])
    places = (heap.item_address(b, items, position) for position in (to, start))
    b.emit(heap.MOVE, [items.address, *places, words])


@defines(builtin_models.change_run)
def _change_run(b: Builder, items: HeapRef, start: Node, old: Node, new: Node, /) -> None:
    count = length(b, items)
    wanted = b.index(e.ADD, count, b.index(e.SUBTRACT, new, old))
    if known(new) != 0:
        heap.checked(b, heap.RESERVE, [items.address, wanted], items.layout.offsets()[1])
    _shift(b, items, b.index(e.ADD, start, new), b.index(e.ADD, start, old), count)
    resize(b, items, wanted)


@member([list], "insert")
def insert(b: Builder, items: HeapRef, index: Value, value: Value, /) -> None:
    value, count = heap.on_heap(b, value), length(b, items)
    place, _, _ = indexing._slice(b, Slice(b.integer(index, "an index"), None, None), count)
    _change_run(b, items, place, literal(0), literal(1))
    put(b, items, place, value)


@member([collections.deque], "pop")
def pop_last(b: Builder, items: HeapRef, /) -> Value:
    last = b.index(e.SUBTRACT, length(b, items), 1)
    b.guard(b.test(e.GREATER_EQUAL, last, 0), heap.EMPTY)
    value = take(b, items, last)
    resize(b, items, last)
    return value


@member([collections.deque], "popleft")
def pop_first(b: Builder, items: HeapRef, /) -> Value:
    value = get_item(b, items, literal(0))
    move_front(b, items, 1)
    return value


def move_front(b: Builder, items: HeapRef, steps: int) -> None:
    heap.set_header(b, items, lay.DATA, heap.item_address(b, items, literal(steps)))
    heap.set_header(b, items, lay.ROOM, b.index(e.SUBTRACT, heap.header(b, items, lay.ROOM), steps))
    resize(b, items, b.index(e.SUBTRACT, length(b, items), steps))


@member([list], "pop")
def pop(b: Builder, items: HeapRef, index: Value = -1, /) -> Value:
    index = b.integer(index, "an index")
    if known(index) in (0, -1):
        return pop_last(b, items) if index.attr else pop_first(b, items)
    place = indexing.position(b, index, length(b, items))
    value = take(b, items, place)
    _change_run(b, items, place, literal(1), literal(0))
    return value


@member([list], "__delitem__")
def delete(b: Builder, items: HeapRef, index: Value, /) -> None:
    if not isinstance(index, Slice):
        pop(b, items, index)
        return
    start, step, count = indexing._slice(b, index, length(b, items))
    if _has_no_step(index):
        _change_run(b, items, start, count, literal(0))
    else:
        b.call(builtin_models.delete_picked, items, start, step, count)


@member(_CHANGING, "clear")
def clear(b: Builder, items: HeapRef, /) -> None:
    resize(b, items, literal(0))


def python_integer(b: Builder, value: Value, action: str) -> Node:
    if not is_scalar(value) or value.type != INT:
        raise refusal(action, value, "use `int`")
    return value  # type: ignore[no-any-return]


@member(_SLICED, "__mul__", "__rmul__")
def repeated(b: Builder, items: HeapRef, count: Value, /) -> Value:
    # A NumPy integer may make an array of it.
    return b.call(
        builtin_models.repeated, items, python_integer(b, count, "repeating a sequence by")
    )


def duplicate(b: Builder, items: HeapRef) -> HeapRef:
    """With the same layout, so that its words can be copied as they are."""
    made = heap.new_sequence(b, items.layout, count := length(b, items))
    places = (heap.header(b, one, lay.DATA) for one in (made, items))
    b.emit(
        heap.MOVE, [made.address, *places, b.index(e.MULTIPLY, count, items.layout.offsets()[1])]
    )
    return made


@member(_SLICED, "__add__")
def joined(b: Builder, left: HeapRef, right: Value, /) -> Value:
    right = as_sequence(b, right)
    if not isinstance(right, HeapRef) or right.kind is not left.kind:
        raise refusal(f"adding a `{left.layout}` and", right)
    return b.call(
        builtin_models.appended if left.kind is str else builtin_models.joined, left, right
    )


def as_sequence(b: Builder, value: Value) -> Value:
    """Like `on_heap`, with a character as the string that it is."""
    value = heap.on_heap(b, value)
    if isinstance(value, HeapRef) and value.kind == lay.CHARACTER:
        return heap.new_display(b, str, [value], lay.CHARACTER)
    return value


@defines(ord)
def code_of(b: Builder, text: Value, /) -> Node:
    text = heap.on_heap(b, text)
    if isinstance(text, HeapRef) and text.kind is str:
        b.guard(b.test(e.EQUAL, length(b, text), 1), "a string is not one character")
        text = take(b, text, literal(0))
    if not isinstance(text, HeapRef) or text.kind != lay.CHARACTER:
        raise refusal("`ord` of", text)
    return text.address


@defines(chr)
def character_of(b: Builder, code: Value, /) -> HeapRef:
    code = b.integer(code, "the argument of `chr`")
    require_between(b, code, 0, 0x10FFFF, "`chr` is given a number out of its range")
    return heap.character(b, code)


@member([str], "__contains__")
def has_text(b: Builder, text: HeapRef, wanted: Value, /) -> Value:
    wanted = heap.on_heap(b, wanted)
    if not is_text(wanted):
        raise refusal("searching a string for", wanted)
    return b.call(
        text_models.contains if wanted.kind is str else builtin_models.has_item, text, wanted
    )


@defines(builtin_models.need_text)
def _need_text(b: Builder, value: Value, /) -> Value:
    value = heap.on_heap(b, value)
    if not is_text(value):
        raise refusal("a string method with", value)
    return value


@defines(list)
def make_list(b: Builder, items: Value = (), /) -> Value:
    if type(items) is tuple:
        return heap.new_display(b, list, items)
    if isinstance(items, Range):
        made = heap.new_sequence(b, b.layouts.at(b.site, list), b.call(Static(len), items))
        b.call(builtin_models.initialise_all, made, items)
        return made
    made = heap.new_display(b, list, ())
    b.call(builtin_models.append_all, made, items)
    return made


@member(_CHANGING, "extend")
def extend(b: Builder, items: HeapRef, more: Value, /) -> None:
    if isinstance(more := heap.on_heap(b, more), HeapRef) and more.kind is items.kind:
        b.guard(b.test(e.NOT_EQUAL, more.address, items.address), "a list is extended by itself")
    if type(more) is not tuple or more:
        b.call(builtin_models.append_all, items, more)


@member([list], "__iadd__")
def add_in_place(b: Builder, items: HeapRef, more: Value, /) -> HeapRef:
    if isinstance(more, Node):  # NumPy may take the operation over
        raise refusal("`+=` on a list with", more, "use `extend`")
    extend(b, items, more)
    return items


@defines(builtin_models.need_order)
def _need_order(b: Builder, value: Value, /) -> None:
    def check(part: Value) -> None:
        if isinstance(part, HeapRef) and part.kind not in (str, lay.CHARACTER):
            raise Declined(f"sorting by a `{part.layout}` is not compiled", "give a `key`")
        if is_scalar(part) and part.dtype.kind == "f":
            b.guard(b.test(e.EQUAL, part, part), "NaN is sorted")
        for inner in part if isinstance(part, tuple) and not isinstance(part, HeapRef) else ():
            check(inner)

    for_each_alternative(b, check, value)


_SEARCHED = (*_CHANGING, tuple)
member(_SEARCHED, "__contains__")(modelled(builtin_models.has_item))
member(_SEARCHED, "index")(modelled(builtin_models.index_of))
member(_SEARCHED, "count")(modelled(builtin_models.count_of))
member([list], "remove")(modelled(builtin_models.remove))
member([list], "copy")(make_list)
member([list], "reverse")(modelled(builtin_models.reverse))
member([list], "sort")(modelled(builtin_models.sort))
member([str], "join")(modelled(builtin_models.join))
