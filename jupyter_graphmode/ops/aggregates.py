"""What Python's operations mean for an `Aggregate` value. Each class of them registers its own.

The value comes first, since the choice is made by its class.
"""

import functools
from collections.abc import Callable, Sequence
from typing import Any

from ..ir.nodes import Node
from .builder import Builder
from .values import Aggregate, Restore, Static, Value, refusal

Keywords = dict[str, Value]
Proceed = Callable[[Value, Sequence[Value], Keywords], Value]  # makes another call in its place


@functools.singledispatch
def attribute(owner: Aggregate, b: Builder, name: str) -> Value:
    raise refusal(f"`.{name}` of", owner)


@functools.singledispatch
def set_attribute(owner: Aggregate, b: Builder, name: str, value: Value) -> None:
    raise refusal(f"assigning `.{name}` of", owner)


@functools.singledispatch
def item(owner: Aggregate, b: Builder, index: Value) -> Value:
    raise refusal("indexing", owner)


@functools.singledispatch
def set_item(owner: Aggregate, b: Builder, index: Value, value: Value) -> None:
    raise refusal("storing into", owner)


@functools.singledispatch
def iterated(owner: Aggregate, b: Builder) -> Value:
    """What to iterate over, unpack or search in its place."""
    raise refusal("iterating over", owner)


@functools.singledispatch
def operate(one: Aggregate, b: Builder, function: Any, operands: Sequence[Value]) -> Value:
    """An operator, with `one` among its operands."""
    raise refusal("this operator on", one)


@functools.singledispatch
def update(target: Aggregate, b: Builder, function: Any, value: Value) -> Value:
    """`target op= value`, where `function` is the plain operator."""
    raise refusal("an augmented assignment to", target)


@functools.singledispatch
def call(
    callee: Aggregate, b: Builder, args: Sequence[Value], keywords: Keywords, proceed: Proceed
) -> Value:
    raise refusal("calling", callee)


@functools.singledispatch
def passed(
    first: Aggregate, b: Builder, function: Any, args: Sequence[Value], keywords: Keywords
) -> Value:
    """A call of a library's function on `first` and `args`. NotImplemented leaves it to that."""
    return NotImplemented


class Bound(Aggregate):
    """A method: its definition, which takes a builder first, and its owner."""

    description = "a method of a library's object"
    is_transient = True


def bound(definition: Callable[..., Value], owner: Value) -> Bound:
    return Bound((Static(definition), owner))


@call.register
def _call_bound(
    callee: Bound, b: Builder, args: Sequence[Value], keywords: Keywords, proceed: Proceed
) -> Value:
    definition, owner = callee
    return definition.value(b, owner, args, keywords)


class Given(Aggregate):
    """Its first part is the object itself, which stays where it is."""

    def restored(self, restore: Restore, made: dict[int, Any]) -> Any:
        return restore(self[0])


class Sequential(Aggregate):
    """One that a loop goes through by `item`, from zero up to its length."""

    def length(self, b: Builder) -> Node:
        raise NotImplementedError


iterated.register(Sequential, lambda owner, _: owner)


@passed.register
def _length(first: Sequential, b: Builder, function: Any, args: Any, keywords: Keywords) -> Value:
    return first.length(b) if function is len and not args and not keywords else NotImplemented
