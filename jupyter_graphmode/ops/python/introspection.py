"""`callable`, `hasattr` and `getattr`."""

import types

from ...ir.errors import Declined
from ...ir.nodes import UNBOUND
from ..builder import Builder
from ..containers import heap
from ..inputs.fetching import Source, plain_attribute
from ..merging import choose, for_each_alternative
from ..registry import defines
from ..values import Closure, Method, ObjectRef, Value, literal, refusal
from . import fields
from .builtin_functions import type_of
from .classes import class_attribute, class_of
from .objects import get_attribute


def _has_in_class(b: Builder, kind: type, name: str) -> bool:
    return class_attribute(b, kind, name)[1] is not UNBOUND


@defines(callable)
def is_callable(b: Builder, value: Value, /) -> Value:
    if isinstance(value, Closure | Method):
        return literal(True)
    kind = value.kind if isinstance(value, ObjectRef) else type_of(b, value).value
    return literal(_has_in_class(b, kind, "__call__"))


@defines(hasattr)
def has_attribute(b: Builder, owner: Value, name: Value, /) -> Value:
    text, kind = b.static(name, "the name of an attribute"), type_of(b, owner).value
    is_open = kind.__dictoffset__ and not heap.is_instance(owner)
    if type(text) is not str or is_open or _has_in_class(b, kind, "__getattr__"):
        raise refusal("`hasattr` of", owner)
    shared = class_attribute(b, kind, text)[1]
    if not heap.is_instance(owner):
        return literal(shared is not UNBOUND)
    if _is_shared(shared):
        return literal(_attribute(b, owner, name) is not UNBOUND)  # which runs a property
    own = UNBOUND
    if isinstance(owner, ObjectRef):
        b.entry.looked_into.add(owner.source)
        own = fields.read(b, Source(owner.source, plain_attribute, text))
    elif text in owner.layout.parts:
        own = heap.read(b, owner.layout, text, owner.address)
    return for_each_alternative(b, lambda value: literal(value is not UNBOUND), own)


@defines(getattr)
def _attribute(b: Builder, owner: Value, name: Value, /, *default: Value) -> Value:
    text = b.static(name, "the name of an attribute")
    if not heap.is_instance(owner) or type(text) is not str or len(default) > 1:
        raise refusal("`getattr` of", owner, "use a dot")

    def found() -> Value:
        if (value := get_attribute(b, owner, text)) is UNBOUND:
            raise Declined(f"an object has no attribute `{text}`")
        return value

    if not default or _is_shared(class_attribute(b, class_of(owner), text)[1]):
        return found()
    return choose(b, has_attribute(b, owner, name), found, lambda: default[0])


def _is_shared(shared: object) -> bool:
    return shared is not UNBOUND and not isinstance(shared, types.MemberDescriptorType)
