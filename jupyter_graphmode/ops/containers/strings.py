"""The methods of strings, and conversions between strings and integers."""

import functools
from typing import Any

from ...ir.types import INT
from ..builder import Builder
from ..merging import choose
from ..models import text_models
from ..primitives import elementwise as e
from ..registry import member, modelled
from ..values import HeapRef, Value, is_none, is_scalar, is_text, literal, refusal
from . import heap, lists

# (string): the one copy that stands for all the strings equal to it; zero if the heap is full.
INTERN = heap.routine("interned")
# (string, string): zero if they are equal. The first is also negative if the left one is less.
TEXT_ORDER, TEXTS_DIFFER = heap.routine("text_order"), heap.routine("texts_differ")


def canonical(b: Builder, text: HeapRef) -> Value:
    """The same text in the form in which equal strings have equal words."""
    is_from_host = text.address in b.entry.graph.params
    if text.kind is not str:
        return text

    def interned() -> HeapRef:
        if is_from_host:
            return text
        return text._replace(address=heap.checked(b, INTERN, [text.address], None))

    is_character = b.test(e.EQUAL, lists.length(b, text), 1)
    return choose(b, is_character, lambda: lists.take(b, text, literal(0)), interned)


def _with_texts(model: Any) -> None:
    name = model.__name__

    @member([str], name)
    @functools.wraps(modelled(model))
    def method(b: Builder, text: HeapRef, /, *others: Value) -> Value:
        for other in others:
            if not is_text(heap.on_heap(b, other)) and not (is_none(other) and model.__defaults__):
                raise refusal(f"`{name}` with", other)
        texts = (lists.as_sequence(b, other) for other in others)
        return b.call(model, text, *texts)


def _with_bounds(model: Any) -> None:
    @member([str], model.__name__)
    @functools.wraps(modelled(model))
    def method(b: Builder, text: HeapRef, wanted: Value, /, *bounds: Value) -> Value:
        if not is_text(heap.on_heap(b, wanted)):
            raise refusal(f"`{model.__name__}` with", wanted)
        places = (one if is_none(one) else b.integer(one, "a position") for one in bounds)
        return b.call(model, text, lists.as_sequence(b, wanted), *places)


for _model in text_models.SEARCHES:
    _with_bounds(_model)
for _model in text_models.METHODS:
    _with_texts(_model)


def to_text(b: Builder, value: Value, /) -> Value | None:
    """`str` of an integer or a string."""
    if is_scalar(value) and value.dtype.kind in "iu":
        return b.call(text_models.decimal, b.integer(value, "a number"))
    return text if is_text(text := heap.on_heap(b, value)) else None


def parsed_integer(b: Builder, text: HeapRef) -> Value:
    if text.kind is str:
        return b.call(text_models.number_in, text)
    digit = b.apply(e.SUBTRACT, INT, text.address, ord("0"))
    b.guard(b.test(e.WITHIN, digit, 10), "`int` is given a character that is no plain digit")
    return digit
