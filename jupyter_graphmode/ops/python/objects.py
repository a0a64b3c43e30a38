"""Attributes and methods of the user's objects.

An object that the region reaches by name stays where it is, and what is assigned to it is a field.
One that is in a container, or is made here, lives on the heap.
"""

import enum
import functools
import sys
import types
from typing import Any

import numpy as np

from ...ir.errors import Declined, NotYet
from ...ir.nodes import UNBOUND, Node
from .. import aggregates
from .. import layouts as lay
from ..builder import Builder
from ..containers import heap
from ..inputs import cache_objects, fetching
from ..inputs.fetching import Source
from ..inputs.instances import slot_names
from ..inputs.layout_inference import attribute_slot
from ..inputs.ownership import is_frozen, is_plain_class, is_transparent
from ..merging import for_each_alternative
from ..models import builtin_models
from ..registry import defines
from ..values import (
    Aggregate,
    Method,
    ObjectRef,
    Static,
    Value,
    Variant,
    is_none,
    is_tuple,
    literal,
    refusal,
)
from . import fields
from .classes import class_attribute, class_of, is_enum

_LIMITS = ("bits", "eps", "epsneg", "max", "min", "resolution", "smallest_normal", "tiny")


def get_attribute(b: Builder, owner: Value, name: str) -> Value:
    """UNBOUND if it does not compile."""
    if isinstance(owner, Static):
        if isinstance(owner.value, types.ModuleType):
            return fields.read(b, Source(None, fetching.module_attribute, (owner.value, name)))
        if isinstance(owner.value, np.finfo | np.iinfo):
            is_known = name in _LIMITS and hasattr(owner.value, name)
            return literal(getattr(owner.value, name)) if is_known else UNBOUND
        if is_enum(owner) and name in owner.value.__members__:
            return b.entry.constant(owner.value[name])
        is_plain = isinstance(owner.value, type) and is_plain_class(owner.value)
        return _shared(b, owner.value, name, None) if is_plain else UNBOUND
    if isinstance(owner, ObjectRef) and owner.kind is type(sys.float_info):
        return (
            literal(number)
            if type(number := getattr(sys.float_info, name, None)) in (int, float)
            else UNBOUND
        )
    if isinstance(owner, ObjectRef):
        b.entry.looked_into.add(owner.source)
        value = fields.read(b, Source(owner.source, fetching.plain_attribute, name))
        is_known = value is not UNBOUND or not is_plain_class(owner.kind)
        return value if is_known else _shared(b, owner.kind, name, owner)
    kind = class_of(owner)
    if is_tuple(owner):
        is_field = name in getattr(kind, "_fields", ()) and name in vars(_named_base(kind))
        if is_field and getattr(kind, name) is vars(_named_base(kind))[name]:
            return owner[kind._fields.index(name)]  # type: ignore[attr-defined]
    elif _is_managed(b, kind, name) and fetching.hides_own(class_attribute(b, kind, name)[1]):
        pass
    elif name in owner.layout.parts:

        def or_shared(value: Value) -> Value:
            value = _shared(b, kind, name, owner) if value is UNBOUND else value
            if value is UNBOUND:
                raise Declined(f"an object has no attribute `{name}`")
            return value

        return for_each_alternative(b, or_shared, heap.read(b, owner.layout, name, owner.address))
    else:
        attribute_slot(b.layouts, owner.layout, name).setdefault(UNBOUND, lay.Layout(UNBOUND))
        b.entry.fixpoint.infer_again()
    return _shared(b, kind, name, owner)


def _named_base(kind: type) -> type:
    return next((base for base in kind.__mro__ if "_fields" in vars(base)), kind)


def _shared(b: Builder, kind: type, name: str, owner: Value) -> Value:
    """What the class has for an object, or for itself if the owner is None."""
    source = Source(None, fetching.class_attribute, (kind, name))
    live = fetching.class_attribute(None, source.detail)
    if type(live) is functools.cached_property and owner is not None:
        raise NotYet(f"`.{name}` has not been cached yet")
    return _described(b, fields.read(b, source), live, kind, name, owner)


def _described(b: Builder, value: Value, live: Any, kind: type, name: str, owner: Value) -> Value:
    """What an attribute of a class gives, by the descriptor protocol."""
    if type(live) in (types.FunctionType, cache_objects.WRAPPER):
        return value if owner is None else Method(value, owner)
    if type(live) in (staticmethod, classmethod) and type(live.__func__) is types.FunctionType:
        function = b.entry.load(value.source, getattr, "__func__", name)
        return function if type(live) is staticmethod else Method(function, Static(kind))
    if type(live) is property and owner is not None and is_transparent(live.fget):
        b.entry.unsteady_attributes.add(name)
        return b.call(b.entry.load(value.source, getattr, "fget", name), owner)
    if owner is not None and name in ("name", "value") and live is vars(enum.Enum)[name]:
        return get_attribute(b, owner, f"_{name}_")
    return UNBOUND if hasattr(type(live), "__get__") else value


def _is_managed(b: Builder, kind: type, name: str) -> bool:
    """Whether the class has a descriptor that comes before the object's own attributes."""
    _, live = class_attribute(b, kind, name)
    return hasattr(type(live), "__set__") and not isinstance(live, types.MemberDescriptorType)


def set_attribute(b: Builder, owner: Value, name: str, value: Value) -> None:
    if isinstance(owner, Static) and type(owner.value) is type and is_plain_class(owner.value):
        source = Source(None, fetching.own_class_attribute, (owner.value, name))
        if _is_data(b.entry.load(*source)) and _is_data(value):  # not what could be a descriptor
            fields.write(b, source, value)
            return
    is_namespace = isinstance(owner, ObjectRef) and owner.kind is types.SimpleNamespace
    if not is_namespace and not (heap.is_instance(owner) and _can_assign(class_of(owner))):
        raise refusal(f"assigning `.{name}` of", owner, "use a local variable in the loop")
    store_attribute(b, owner, name, value)


def _is_data(value: Value) -> bool:
    parts = value.alternatives.values() if isinstance(value, Variant) else [value]
    return all(isinstance(one, Node) or is_none(one) for one in parts)


def _can_assign(kind: type) -> bool:
    return not any(map(is_frozen, kind.__mro__))


def store_attribute(b: Builder, owner: Value, name: str, value: Value) -> None:
    kind = class_of(owner)
    if _is_managed(b, kind, name):
        descriptor, live = class_attribute(b, kind, name)
        if type(live) is not property or not is_transparent(live.fset):
            raise Declined(f"assigning `.{name}`, which its class manages, is not compiled")
        b.call(b.entry.load(descriptor.source, getattr, "fset", name), owner, value)
        return
    if isinstance(owner, ObjectRef):
        b.entry.looked_into.add(owner.source)
        fields.write(b, Source(owner.source, fetching.own_attribute, name), value)
        return
    if not kind.__dictoffset__ and name not in slot_names(kind):
        raise Declined(f"an object has no attribute `{name}`")
    b.layouts.mark(owner.layout, lay.CHANGED)
    b.entry.fixpoint.learn(b.entry.unsteady_attributes, name)
    is_new = owner.address.op is heap.NEW_OBJECT
    (owner.layout.set_first if is_new else owner.layout.set_later)[name] = None
    attribute_slot(b.layouts, owner.layout, name)
    heap.write(b, owner, name, owner.address, value)


class Super(Aggregate):
    """The class after which to look, and the object."""

    description = "a `super` object"
    is_transient = True


@defines(super)
def _super(b: Builder, after: Value, owner: Value, /) -> Super:
    is_class = isinstance(after, Static) and isinstance(after.value, type)
    if not (is_class and heap.is_instance(owner) and issubclass(class_of(owner), after.value)):
        raise refusal("`super` of", owner)
    return Super((after, owner))


@aggregates.attribute.register
def _inherited(proxy: Super, b: Builder, name: str) -> Value:
    after, owner = proxy
    place = class_of(owner), after.value, name
    live = fetching.inherited(None, place)
    value = b.entry.load(None, fetching.inherited, place, name)
    if live is object.__init__:
        return Method(b.entry.constant(builtin_models.initialise_nothing), owner)
    if (found := _described(b, value, live, class_of(owner), name, owner)) is UNBOUND:
        raise Declined(f"`super().{name}` is not compiled")
    return found
