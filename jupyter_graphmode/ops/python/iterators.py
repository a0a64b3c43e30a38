"""The functions that make iterators. Those with no cursor of their own are generators."""

import functools
import itertools
from collections.abc import Callable
from typing import Any

import numpy as np

from ...ir.errors import Declined
from .. import layouts as lay
from ..builder import Builder
from ..containers import heap, lists
from ..inputs.cursors import BACKWARDS
from ..models import iterator_models as models
from ..numpy import indexing
from ..numpy.creation import checked_shape
from ..numpy.indexing import REVERSED, range_count
from ..primitives import elementwise as e
from ..registry import defines, modelled, with_containers
from ..values import (
    MAX_TUPLE_LENGTH,
    NONE,
    Cross,
    Generator,
    HeapRef,
    Iterator,
    Range,
    Static,
    Value,
    Walk,
    Zip,
    is_array,
    is_none,
    is_tuple,
    literal,
    refusal,
)
from .combinatorics import GAPS
from .iteration import MAX_RANGE_BOUND, iterate, make_range, pool_of, remaining
from .tickets import iterator


@defines(iter)
def make_iterator(b: Builder, items: Value, /) -> Iterator:
    return iterator(b, iterate(b, items))


@defines(zip)
def zipped(b: Builder, /, *parts: Value, strict: Value = False) -> Value:
    cursors = [iterate(b, part) for part in parts]
    if not parts or any(isinstance(one, Generator) for one in cursors):
        raise Declined("`zip` of a generator, or of nothing, is not compiled", "make it a list")
    if b.static(strict, "`strict`"):
        for cursor in cursors[1:]:
            b.require_same(remaining(b, cursors[0]), remaining(b, cursor), "the lengths differ")
    return iterator(b, Zip(cursors))


@defines(enumerate)
def enumerated(b: Builder, items: Value, /, start: Value = 0) -> Value:
    counts, cursor = make_range(b, start, MAX_RANGE_BOUND), iterate(b, items)
    if isinstance(cursor, Generator):
        return b.call(models.numbered, iterator(b, cursor), counts.start)
    # The count must not run out before the items do.
    b.guard(b.test(e.LESS, counts.start, MAX_RANGE_BOUND // 2), "`enumerate` has a huge start")
    return iterator(b, Zip([iterate(b, counts), cursor]))


@defines(reversed)
def reversed_items(b: Builder, items: Value, /) -> Iterator:
    return make_iterator(b, _backwards(b, items))


def _backwards(b: Builder, items: Value) -> Value:
    if is_array(items):
        return indexing.get_item(b, items, REVERSED)
    if is_tuple(items):
        return items[::-1]
    if parts := b.entry.bundle(items):
        return parts[::-1]
    items = heap.on_heap(b, items)
    if isinstance(items, HeapRef) and items.kind is list:
        return Walk(items, literal(0), Static(BACKWARDS), lists.length(b, items))
    if isinstance(items, HeapRef) and items.kind in lay.SEQUENCES:
        return lists.get_item(b, items, REVERSED)
    if not isinstance(items, Range):
        raise refusal("`reversed` of", items, "loop over a range, a list or a NumPy array")
    start, _, step = iterate(b, items)
    before = b.index(e.SUBTRACT, start, step)
    last = b.index(e.ADD, before, b.index(e.MULTIPLY, range_count(b, items), step))
    return Range(last, before, b.index(e.NEGATIVE, step))


def _crossed(function: Any, b: Builder, pools: list[Value], times: Value) -> Iterator:
    count = b.static(times, "the number of items to combine")
    if type(count) is not int or not 0 < count * len(pools) <= MAX_TUPLE_LENGTH:
        raise Declined(f"`{function.__name__}` is not compiled with these arguments")
    places = tuple(literal(k * GAPS.get(function, 0)) for k in range(count))
    return make_iterator(b, Cross(tuple(pools) * count, literal(0), Static(function), places))


@defines(itertools.product)
def product(b: Builder, /, *parts: Value, repeat: Value = 1) -> Iterator:
    return _crossed(itertools.product, b, [pool_of(b, part) for part in parts], repeat)


@defines(np.ndindex)
def all_indices(b: Builder, /, *shape: Value) -> Iterator:
    extents = checked_shape(b, shape[0] if len(shape) == 1 else shape)
    return product(b, *(make_range(b, extent) for extent in extents))


@defines(itertools.permutations)
def permutations(b: Builder, /, iterable: Value, r: Value = NONE) -> Iterator:
    pool = pool_of(b, iterable)
    if is_none(r):
        size = b.call(Static(len), pool)
        r = b.example(b.call(Static(len), iterable) if isinstance(pool, HeapRef) else size)
        if r is None and isinstance(pool, HeapRef):
            r = lists.likely_length(b, lists.as_sequence(b, iterable))
        b.guard(b.test(e.EQUAL, size, r or -1), "the number of items to permute is not as before")
    return _crossed(itertools.permutations, b, [pool], r)


def _combinations(function: Any) -> None:
    @defines(function)
    def combinations(b: Builder, /, iterable: Value, r: Value) -> Iterator:
        return _crossed(function, b, [pool_of(b, iterable)], r)


for _function in GAPS:
    _combinations(_function)


@defines(next)
def first_item(b: Builder, items: Value, /, *default: Value) -> Value:
    if not isinstance(items, Iterator) or len(default) > 1:
        raise refusal("`next` of", items, "use a loop")
    return b.call(models.first, items, *default)


_MODELS: dict[Any, Callable[..., Any]] = {
    map: models.mapped,
    filter: models.filtered,
    functools.reduce: models.folded,
    itertools.accumulate: models.accumulated,
    itertools.chain: models.chained,
    itertools.count: models.counted,
    itertools.islice: models.sliced,
    itertools.pairwise: models.paired,
    itertools.repeat: models.repeated,
    itertools.starmap: models.spread,
    itertools.takewhile: models.taken_while,
}
for _function, _model in _MODELS.items():
    defines(_function)(with_containers(modelled(_model)))
