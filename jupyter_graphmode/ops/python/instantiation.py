"""Making the user's objects and named tuples, and copies of things."""

import copy
import copyreg
import dataclasses
import enum
import inspect
from collections.abc import Hashable
from typing import Any, cast

import numpy as np

from ...ir.errors import Declined
from ...ir.nodes import UNBOUND
from .. import aggregates
from .. import layouts as lay
from ..builder import Builder
from ..containers import heap
from ..inputs.layout_inference import MADE
from ..inputs.ownership import is_plain_class
from ..registry import defines, member_of, with_containers
from ..values import (
    HeapRef,
    ObjectRef,
    Static,
    Value,
    describe,
    is_array,
    is_none,
    is_scalar,
    is_tuple_class,
    literal,
    rebuilt,
    refusal,
)
from .classes import class_attribute, is_by_dataclass, special_method
from .objects import get_attribute, store_attribute

_COPYING = ("__copy__", "__reduce_ex__", "__reduce__", "__getstate__", "__setstate__")
_COPYING += ("__getnewargs__", "__getnewargs_ex__")  # type: ignore[assignment]


def can_make(kind: object) -> bool:
    if not isinstance(kind, type) or kind is tuple or type(kind) is enum.EnumType:
        return False
    is_usual = cast(object, kind.__new__) is object.__new__ and not inspect.isabstract(kind)
    return is_tuple_class(kind) or (is_plain_class(kind) and is_usual)


def make(b: Builder, kind: type, args: list[Value], keywords: dict[str, Value]) -> Value:
    if is_tuple_class(kind):
        maker, _ = class_attribute(b, kind, "__new__")
        maker = b.entry.load(maker.source, getattr, "__func__")
        given = _bound(b, maker, args, keywords)
        fields = kind._fields  # type: ignore[attr-defined]
        return rebuilt(
            kind, [given[n] if n in given else b.entry.default(maker, n) for n in fields]
        )
    made = _blank(b, kind)
    initialiser, live = class_attribute(b, kind, "__init__")
    if is_by_dataclass(live):
        initialise_fields(b, initialiser, made, args, keywords)
    elif special_method(b, made, "__init__"):
        if not is_none(result := b.call(initialiser, made, *args, **keywords)):
            raise Declined(f"`__init__` returns {describe(result)}")
    elif args or keywords:
        raise Declined(f"`{kind.__name__}` takes no arguments")
    return made


def _blank(b: Builder, kind: type) -> HeapRef:
    layout = b.layouts.at(None, lay.Instance(kind))
    b.layouts.mark(layout, MADE)
    made = HeapRef(heap.checked(b, heap.NEW_OBJECT, [], layout.offsets()[1]), layout)
    if layout.links():  # it is likely to outlive the region
        b.entry.lasting.add(made.address.id)
    for name in list(layout.parts):
        heap.write(b, made, name, made.address, UNBOUND)
    return made


def initialise_fields(
    b: Builder, initialiser: ObjectRef, made: HeapRef, args: list[Value], keywords: dict[str, Value]
) -> None:
    """What the `__init__` of a dataclass does."""
    live, site = b.entry.objects[initialiser.source], b.site
    kind: Any = next(one for one in made.kind.type.__mro__ if vars(one).get("__init__") is live)
    declared, given = dataclasses.fields(kind), _bound(b, initialiser, args, keywords)
    _, *parameters = inspect.signature(live).parameters
    if set(parameters) != {field.name for field in declared if field.init}:
        raise Declined("a dataclass with an `InitVar` is not compiled")
    for field in declared:
        b.site = site, field.name
        if field.name in given:
            value = given[field.name]
        elif field.default_factory is not dataclasses.MISSING:
            value = b.call(b.entry.constant(cast(Hashable, field.default_factory)))
        elif field.init:
            value = b.entry.default(initialiser, field.name)
        elif field.default is dataclasses.MISSING or "__slots__" not in vars(kind):
            continue
        else:
            raise Declined("a slot with a default and `init=False` is not compiled")
        store_attribute(b, made, field.name, value)
    b.site = site
    if "__post_init__" in live.__code__.co_names:
        b.call(special_method(b, made, "__post_init__"), made)


def _bound(
    b: Builder, function: ObjectRef, args: list[Value], keywords: dict[str, Value]
) -> dict[str, Value]:
    """The value that the call gives to each parameter after the first."""
    signature = inspect.signature(b.entry.objects[function.source])
    try:
        _, *given = signature.bind(literal(None), *args, **keywords).arguments.items()
    except TypeError as error:
        raise Declined(f"the call does not fit the class: {error}") from None
    return dict(given)


def replacing(b: Builder, owner: Value) -> Value:
    """The method `_replace` of a named tuple, unless the class has its own."""
    methods = (class_attribute(b, type(owner), name)[1] for name in ("_replace", "_make"))
    is_usual = all(getattr(one, "__module__", "") == "collections" for one in methods)
    return aggregates.bound(_replaced, owner) if is_usual else get_attribute(b, owner, "_replace")


def _replaced(b: Builder, owner: Value, args: list[Value], keywords: dict[str, Value]) -> Value:
    fields = dict(zip(type(owner)._fields, owner, strict=True))
    if args or not keywords.keys() <= fields.keys():
        raise Declined("the call does not fit `_replace`")
    changed = {name: heap.on_heap(b, one, name) for name, one in keywords.items()}
    return rebuilt(type(owner), (fields | changed).values())


@defines(copy.copy)
@with_containers
def shallow_copy(b: Builder, x: Value, /) -> Value:
    if is_scalar(x) or is_none(x) or type(x) is tuple:
        return x
    if is_array(x):
        return b.call(Static(np.copy), x)
    x = heap.on_heap(b, x)
    if isinstance(x, HeapRef) and (copier := member_of(x.kind, "copy")):
        return copier(b, x)
    is_object = (
        heap.is_instance(x) and can_make(x.kind.type) and x.kind.type not in copyreg.dispatch_table
    )
    if not is_object or any(special_method(b, x, name) for name in _COPYING):
        raise refusal("`copy.copy` of", x)
    values = {name: heap.read(b, x.layout, name, x.address) for name in x.layout.parts}
    made = _blank(b, x.kind.type)
    for name, value in values.items():
        made.layout.set_first[name] = None
        heap.write(b, made, name, made.address, value)
    return made
