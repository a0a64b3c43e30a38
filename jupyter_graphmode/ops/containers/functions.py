"""Calls of the functions that containers hold. Each that the layout has met is compiled in."""

from collections.abc import Callable

from ...ir.errors import Declined
from .. import layouts as lay
from ..builder import Builder
from ..merging import choose
from ..primitives import elementwise as e
from ..values import HeapRef, Value, refusal


def is_held(value: Value) -> bool:
    return isinstance(value, HeapRef) and value.kind == lay.OPAQUE


def dispatch(b: Builder, held: HeapRef, call: Callable[[Value], Value], first: int = 0) -> Value:
    functions = held.layout.functions
    if not functions:
        raise refusal("calling", held)
    if first == len(functions):
        raise Declined("a container holds many different functions", "use `if` to choose one")
    b.layouts.mark(held.layout, lay.CALLED)
    return choose(
        b,
        b.test(e.EQUAL, held.address, lay.FIRST_FUNCTION + first),
        lambda: call(b.entry.constant(functions[first])),
        lambda: dispatch(b, held, call, first + 1),
    )
