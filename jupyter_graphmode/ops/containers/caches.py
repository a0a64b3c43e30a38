"""Calls through `functools.cache`. The wrapper's own dict goes to the heap, with its counters."""

import functools
from collections.abc import Sequence

from ...ir.errors import Declined
from ...ir.nodes import Node
from ...ir.types import BOOL, INT
from .. import layouts as lay
from ..builder import Builder
from ..inputs import cache_objects
from ..merging import choose, for_each_alternative
from ..models import dict_models
from ..primitives import elementwise as e
from ..values import HeapRef, ObjectRef, Value, is_text
from . import heap, tables


def is_cached(callee: Value) -> bool:
    return isinstance(callee, ObjectRef) and callee.kind is cache_objects.WRAPPER


def call(
    b: Builder, wrapper: ObjectRef, args: Sequence[Value], keywords: dict[str, Value]
) -> Value:
    if not cache_objects.is_plain(b.entry.objects[wrapper.source]):
        raise Declined(
            "a cache with a `maxsize` or `typed` is not compiled", "use `functools.cache`"
        )
    if keywords:
        raise Declined(
            "keywords in a call of a cached function are not compiled", "pass by position"
        )
    b.entry.signature.require(cache_objects.is_plain, wrapper.source)
    function, table = (
        b.entry.load(wrapper.source, cache_objects.part, name) for name in ("function", "table")
    )
    table = heap.on_heap(b, table)
    table.layout.root.wrappers.add(wrapper.source)
    b.layouts.mark(table.layout, lay.CHANGED)

    def key_for(only: Value) -> Value:
        is_bare = is_text(heap.on_heap(b, only)) or (isinstance(only, Node) and only.type == INT)
        return only if is_bare else (only,)

    def hit() -> Value:
        result = heap.read(b, table.layout, lay.VALUE, entry)
        _count(b, table, lay.HITS)
        return result

    def miss() -> Value:
        result = b.call(dict_models.through_wrapper, function, tuple(args))
        result = for_each_alternative(b, functools.partial(heap.on_heap, b), result)
        tables.set_item(b, table, key, result)
        _count(b, table, lay.MISSES)
        return result

    key = for_each_alternative(b, key_for, args[0]) if len(args) == 1 else tuple(args)
    entry = tables.find(b, table, key)
    return choose(b, b.convert(entry, BOOL), hit, miss)


def _count(b: Builder, table: HeapRef, word: int) -> None:
    count = b.emit(heap.WORD, [table.address], word, INT)
    b.emit(heap.SET_WORD, [table.address, table.address, b.index(e.ADD, count, 1)], word)
