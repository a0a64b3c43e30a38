"""What deques have beyond lists: a front that grows, and a limit."""

from collections import deque

from .. import layouts as lay
from ..builder import Builder
from ..merging import choose
from ..models import builtin_models
from ..primitives import elementwise as e
from ..registry import defines, member, modelled
from ..values import NONE, HeapRef, Value, is_none, literal
from . import heap, lists

_RESERVE_FRONT = heap.routine("reserve_front")  # (deque, width); zero if the heap is full


def _new(b: Builder, layout: lay.Layout) -> HeapRef:
    return HeapRef(heap.checked(b, heap.NEW_OBJECT, [], lay.DEQUE_WORDS), layout)


@defines(deque)
def make_deque(b: Builder, iterable: Value = (), maxlen: Value = NONE) -> HeapRef:
    made = _new(b, b.layouts.at(b.site, deque))
    if not is_none(maxlen):
        limit = b.index(e.ADD, lists.python_integer(b, maxlen, "a `maxlen` that is"), 1)
        b.guard(b.test(e.GREATER, limit, 0), "a `maxlen` is negative")
        b.guard(b.test(e.LESS, limit, lay.HEAP_WORDS), "a `maxlen` is huge")
        b.layouts.mark(made.layout, lay.BOUNDED)
        heap.set_header(b, made, lay.TOO_LONG, limit)
    lists.extend(b, made, iterable)
    return made


@member([deque], "copy")
def copy(b: Builder, items: HeapRef, /) -> HeapRef:
    made, block = _new(b, items.layout), lists.duplicate(b, items)
    for word in (lay.DATA, lay.LENGTH, lay.ROOM):
        heap.set_header(b, made, word, heap.header(b, block, word))
    heap.set_header(b, made, lay.TOO_LONG, heap.header(b, items, lay.TOO_LONG))
    return made


@member([deque], "maxlen")
def _maxlen(b: Builder, items: HeapRef, /) -> Value:
    limit = heap.header(b, items, lay.TOO_LONG)
    return choose(b, b.test(e.EQUAL, limit, 0), lambda: NONE, lambda: b.index(e.SUBTRACT, limit, 1))


def _is_too_long(b: Builder, items: HeapRef) -> Value:
    if lay.BOUNDED not in items.layout.marks:
        return literal(False)
    return b.test(e.EQUAL, lists.length(b, items), heap.header(b, items, lay.TOO_LONG))


@member([deque], "append")
def append(b: Builder, items: HeapRef, value: Value, /) -> None:
    lists.append(b, items, value)
    choose(b, _is_too_long(b, items), lambda: lists.move_front(b, items, 1), lambda: None)


@member([deque], "appendleft")
def append_left(b: Builder, items: HeapRef, value: Value, /) -> None:
    value, width = heap.on_heap(b, value), items.layout.offsets()[1]
    heap.checked(b, _RESERVE_FRONT, [items.address, literal(width)], None)
    lists.put(b, items, literal(-1), value)
    lists.move_front(b, items, -1)
    excess = b.select(_is_too_long(b, items), 1, 0)
    lists.resize(b, items, b.index(e.SUBTRACT, lists.length(b, items), excess))


@member([deque], "extendleft")
def extend_left(b: Builder, items: HeapRef, more: Value, /) -> None:
    b.call(builtin_models.prepend_all, items, more)


member([deque], "rotate")(modelled(builtin_models.rotate))
