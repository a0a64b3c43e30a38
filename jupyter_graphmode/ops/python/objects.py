"""Attributes, methods and operators of the user's objects, and the making of new ones.

An object that the region reaches by name stays where it is, and what is assigned to it is a field.
One that is in a container, or is made here, lives on the heap.
"""

import dataclasses
import inspect
import operator
import types
from typing import Any

import numpy as np

from ...ir.errors import Declined
from ...ir.nodes import UNBOUND
from .. import layouts as lay
from ..builder import Builder
from ..containers import heap
from ..inputs import fetching
from ..inputs.fetching import Source
from ..inputs.layout_inference import MADE, attribute_slot, slot_names
from ..inputs.ownership import is_frozen, is_plain_class, is_users
from ..merging import for_each_alternative
from ..values import (
    HeapRef,
    Method,
    ObjectRef,
    Static,
    Value,
    describe,
    is_none,
    is_tuple,
    is_tuple_class,
    literal,
    rebuilt,
    refusal,
)
from . import fields

_MIRRORED = {"lt": "gt", "le": "ge", "gt": "lt", "ge": "le", "eq": "eq", "ne": "ne"}


def class_of(value: Value) -> type:
    kind: type = type(value) if is_tuple(value) else getattr(value.kind, "type", value.kind)
    return kind


def _class_attribute(b: Builder, kind: type, name: str) -> tuple[Value, Any]:
    """Its value in the region, and its live object."""
    value = b.entry.load(None, fetching.class_attribute, (kind, name), name)
    return value, fetching.class_attribute(None, (kind, name))


def special_method(b: Builder, owner: Value, name: str) -> ObjectRef | None:
    method, live = _class_attribute(b, class_of(owner), name)
    if live is UNBOUND or live is getattr(object, name, UNBOUND):
        return None
    if not is_users(live):
        raise Declined(f"`{name}` of `{class_of(owner).__name__}` is not compiled")
    return method  # type: ignore[no-any-return]


def operate(b: Builder, function: Any, *operands: Value) -> Value:
    name, first = function.__name__.strip("_"), operands[0]
    classes = [class_of(one) for one in operands if heap.is_instance(one)]
    if len(set(classes)) > 1:  # a subclass would have the first say
        raise Declined("an operator on objects of two classes is not compiled")
    if not heap.is_instance(first) and getattr(getattr(first, "type", None), "python", False):
        name, operands = _MIRRORED.get(name, f"r{name}"), operands[::-1]
    owner = operands[0]
    if heap.is_instance(owner) and (method := special_method(b, owner, f"__{name}__")):
        return for_each_alternative(b, _implemented, b.call(method, *operands))
    compares = function in (operator.eq, operator.ne) and len(classes) == 2
    if compares and not special_method(b, owner, "__eq__"):
        left, right = (heap.on_heap(b, one).address for one in operands)
        return b.call(Static(function), left, right)
    raise Declined(f"this operator is not compiled for `{classes[0].__name__}`")


def _implemented(result: Value) -> Value:
    if isinstance(result, ObjectRef) and result.kind is types.NotImplementedType:
        raise Declined("an operator returns `NotImplemented`")
    return result


_LIMITS = ("bits", "eps", "epsneg", "max", "min", "resolution", "smallest_normal", "tiny")


def get_attribute(b: Builder, owner: Value, name: str) -> Value:
    """UNBOUND if it does not compile."""
    if isinstance(owner, Static):
        if isinstance(owner.value, types.ModuleType):
            return fields.read(b, Source(None, fetching.module_attribute, (owner.value, name)))
        if isinstance(owner.value, np.finfo | np.iinfo):
            is_known = name in _LIMITS and hasattr(owner.value, name)
            return literal(getattr(owner.value, name)) if is_known else UNBOUND
        is_plain = isinstance(owner.value, type) and is_plain_class(owner.value)
        return _shared(b, owner.value, name, None) if is_plain else UNBOUND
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
    elif name in owner.layout.parts:

        def or_shared(value: Value) -> Value:
            value = _shared(b, kind, name, owner) if value is UNBOUND else value
            if value is UNBOUND:
                raise Declined(f"an object has no attribute `{name}`")
            return value

        _require_no_descriptor(b, kind, name)
        return for_each_alternative(b, or_shared, heap.read(b, owner.layout, name, owner.address))
    else:
        attribute_slot(b.layouts, owner.layout, name).setdefault(UNBOUND, lay.Layout(UNBOUND))
        b.entry.fixpoint.infer_again()
    return _shared(b, kind, name, owner)


def _named_base(kind: type) -> type:
    return next((base for base in kind.__mro__ if "_fields" in vars(base)), kind)


def _shared(b: Builder, kind: type, name: str, owner: Value) -> Value:
    """What the class has for an object, or for itself if the owner is None."""
    value, live = _class_attribute(b, kind, name)
    if type(live) is types.FunctionType:
        return value if owner is None else Method(value, owner)
    if type(live) in (staticmethod, classmethod) and type(live.__func__) is types.FunctionType:
        function = b.entry.load(value.source, getattr, "__func__", name)
        return function if type(live) is staticmethod else Method(function, Static(kind))
    if type(live) is property and owner is not None and is_users(live.fget):
        b.entry.unsteady_attributes.add(name)
        return b.call(b.entry.load(value.source, getattr, "fget", name), owner)
    return UNBOUND if hasattr(type(live), "__get__") else value


def _require_no_descriptor(b: Builder, kind: type, name: str) -> None:
    _, live = _class_attribute(b, kind, name)
    if hasattr(type(live), "__set__") and not isinstance(live, types.MemberDescriptorType):
        raise Declined(f"`.{name}` has a setter, which is not compiled")


def set_attribute(b: Builder, owner: Value, name: str, value: Value) -> None:
    is_namespace = isinstance(owner, ObjectRef) and owner.kind is types.SimpleNamespace
    if not is_namespace and not (heap.is_instance(owner) and _can_assign(class_of(owner))):
        raise refusal(f"assigning `.{name}` of", owner, "use a local variable in the loop")
    _assign(b, owner, name, value)


def _can_assign(kind: type) -> bool:
    return not any(map(is_frozen, kind.__mro__))


def _assign(b: Builder, owner: Value, name: str, value: Value) -> None:
    kind = class_of(owner)
    _require_no_descriptor(b, kind, name)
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


def can_make(kind: object) -> bool:
    is_class = isinstance(kind, type) and kind is not tuple
    return is_class and (is_plain_class(kind) or is_tuple_class(kind))  # type: ignore[arg-type]


def make(b: Builder, kind: type, args: list[Value], keywords: dict[str, Value]) -> Value:
    if is_tuple_class(kind):
        maker, _ = _class_attribute(b, kind, "__new__")
        maker = b.entry.load(maker.source, getattr, "__func__")
        return rebuilt(kind, _bound(b, maker, args, keywords).values())
    layout = b.layouts.at(None, lay.Instance(kind))
    b.layouts.mark(layout, MADE)
    made = HeapRef(heap.checked(b, heap.NEW_OBJECT, [], layout.offsets()[1]), layout)
    if layout.links():  # it is likely to outlive the region
        b.entry.lasting.add(made.address.id)
    for name in list(layout.parts):
        heap.write(b, made, name, made.address, UNBOUND)
    initialiser, live = _class_attribute(b, kind, "__init__")
    if _is_made_by_dataclass(kind, live):
        for name, value in _bound(b, initialiser, args, keywords).items():
            _assign(b, made, name, value)
        if after := special_method(b, made, "__post_init__"):
            b.call(after, made)
    elif special_method(b, made, "__init__"):
        if not is_none(result := b.call(initialiser, made, *args, **keywords)):
            raise Declined(f"`__init__` returns {describe(result)}")
    elif args or keywords:
        raise Declined(f"`{kind.__name__}` takes no arguments")
    return made


def _is_made_by_dataclass(kind: type, initialiser: Any) -> bool:
    """And does no more than assign its arguments."""
    if "__dataclass_fields__" not in vars(kind) or "__init__" not in vars(kind):
        return False
    declared = dataclasses.fields(kind)
    is_simple = all(one.init and one.default_factory is dataclasses.MISSING for one in declared)
    names = [one.name for one in declared]
    is_generated = getattr(getattr(initialiser, "__code__", None), "co_filename", "") == "<string>"
    return (
        is_simple and is_generated and list(inspect.signature(initialiser).parameters)[1:] == names
    )


def _bound(
    b: Builder, function: ObjectRef, args: list[Value], keywords: dict[str, Value]
) -> dict[str, Value]:
    """The value of each parameter after the first."""
    signature = inspect.signature(b.entry.objects[function.source])
    try:
        given = signature.bind(literal(None), *args, **keywords).arguments
    except TypeError as error:
        raise Declined(f"the call does not fit the class: {error}") from None
    _, *names = signature.parameters
    return {n: given[n] if n in given else b.entry.default(function, n) for n in names}
