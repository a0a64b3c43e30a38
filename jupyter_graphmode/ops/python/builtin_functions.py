"""The built-in functions that take any iterable, with `heapq` and `bisect`."""

import abc
import bisect
import collections
import functools
import heapq
import operator
import sys
from typing import Any

from ...ir.errors import Declined
from ...ir.nodes import UNBOUND, Node
from .. import layouts as lay
from ..builder import Builder
from ..containers import heap, lists
from ..inputs.ownership import METACLASSES
from ..models import builtin_models
from ..registry import defines, definition_of, modelled
from ..values import (
    NONE,
    HeapRef,
    ObjectRef,
    Static,
    Value,
    is_array,
    is_none,
    is_scalar,
    is_tuple,
    literal,
    refusal,
)
from . import numbers
from .classes import class_of

# These read an iterator to its end, or drop it.
CONSUMERS: tuple[Any, ...] = (
    list,
    tuple,
    set,
    frozenset,
    dict,
    collections.deque,
    collections.Counter,
)
CONSUMERS += (sorted, sum, min, max, any, all)

defines(sum)(modelled(builtin_models.total))
defines(any)(modelled(builtin_models.any_of))
defines(all)(modelled(builtin_models.all_of))
defines(sorted)(modelled(builtin_models.ordered))
defines(bisect.bisect_left)(modelled(builtin_models.bisect_left))
defines(bisect.bisect_right)(modelled(builtin_models.bisect_right))
defines(bisect.insort_left)(modelled(builtin_models.insort_left))
defines(bisect.insort_right)(modelled(builtin_models.insort_right))
defines(heapq.nsmallest)(modelled(builtin_models.smallest))
defines(heapq.nlargest)(modelled(builtin_models.largest))


def _on_heap(model: Any, b: Builder, items: Value, /, *rest: Value) -> Value:
    items = heap.on_heap(b, items)
    if not isinstance(items, HeapRef) or items.kind is not list:
        raise refusal("`heapq` on", items)
    if len(rest) != model.__code__.co_argcount - 1:
        raise Declined("the call does not fit the function of `heapq`")
    return b.call(model, items, *rest)


defines(heapq.heappush)(functools.partial(_on_heap, builtin_models.push))
defines(heapq.heappop)(functools.partial(_on_heap, builtin_models.pop_least))
defines(heapq.heapreplace)(functools.partial(_on_heap, builtin_models.replace_least))
defines(heapq.heappushpop)(functools.partial(_on_heap, builtin_models.push_and_pop))
defines(heapq.heapify)(functools.partial(_on_heap, builtin_models.heapify))


def _extreme(
    beats: Any,
    of_numbers: Any,
    b: Builder,
    /,
    *values: Value,
    key: Value = NONE,
    default: Value = None,
) -> Value:
    items = values[0] if len(values) == 1 else values
    if default is not None:
        if len(values) != 1:
            raise Declined("`min` or `max` is given several values and a `default`")
        return b.call(builtin_models.extreme, Static(beats), items, key, default)
    if is_none(key) and is_tuple(items) and all(map(is_scalar, items)):
        return of_numbers(b, *items) if len(items) > 1 else of_numbers(b, tuple(items))
    return b.call(builtin_models.extreme, Static(beats), items, key)


assert numbers  # which has defined these two for numbers alone
defines(min)(functools.partial(_extreme, operator.lt, definition_of(min)))
defines(max)(functools.partial(_extreme, operator.gt, definition_of(max)))


@defines(tuple)
def make_tuple(b: Builder, items: Value = (), /) -> Value:
    if is_tuple(items):
        return tuple(items)
    return b.call(builtin_models.joined, heap.new_display(b, tuple, ()), lists.make_list(b, items))


def _class(value: Value) -> type:
    if is_scalar(value):
        return type(value.type.box(0))
    if is_array(value):
        return value.array_type.python_class  # type: ignore[no-any-return]
    if isinstance(value, Static):
        return type(value.value)
    if isinstance(value, HeapRef) and not isinstance(value.kind, lay.Instance):
        kind: object = str if value.kind == lay.CHARACTER else value.kind
        kind = collections.defaultdict if isinstance(kind, lay.Defaulting) else kind
    else:
        kind = class_of(value) if is_tuple(value) or isinstance(value, HeapRef) else None
    if not isinstance(kind, type):
        raise refusal("the type of", value)
    return kind


@defines(isinstance)
def is_instance(b: Builder, value: Value, classes: Value, /) -> Value:
    wanted = b.static(classes, "the class in `isinstance`")
    metaclasses = set(map(type, wanted if type(wanted) is tuple else [wanted]))
    if not metaclasses <= set(METACLASSES):
        raise Declined("`isinstance` is compiled only for ordinary classes")
    kind = type_of(b, value).value
    if abc.ABCMeta in metaclasses and not issubclass(kind, wanted):  # it may yet be registered
        b.entry.signature.require(_is_unrelated, given=(kind, wanted))
    return literal(issubclass(kind, wanted))


def _is_unrelated(kind: type, wanted: Any) -> bool:
    return not issubclass(kind, wanted)


@defines(type)
def type_of(b: Builder, value: Value, /) -> Static:
    is_in_place = isinstance(value, ObjectRef) and heap.is_instance(value)
    return Static(value.kind if is_in_place else _class(heap.on_heap(b, value)))


@defines(builtin_models.is_exactly)
def _is_exactly(b: Builder, value: Value, kind: Static, /) -> Value:
    return literal(isinstance(value, Node) and _class(value) is kind.value)


@defines(builtin_models.as_index)
def _as_index(b: Builder, value: Value, /) -> Node:
    return b.integer(value, "a count or a position")


@defines(builtin_models.python_has)
def _python_has(b: Builder, minor: Node, /) -> Value:
    return literal(sys.version_info >= (3, minor.attr))


@defines(builtin_models.present)
def present(b: Builder, value: Value, /) -> Value:
    if is_none(value) or value is UNBOUND:
        raise Declined("`min` or `max` is given no items")
    return value
