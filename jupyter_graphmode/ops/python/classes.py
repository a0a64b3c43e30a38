"""What the user's classes hold: their special methods, and the members of an enum."""

import enum
from typing import Any

from ...ir.errors import Declined
from ...ir.nodes import UNBOUND
from ..builder import Builder
from ..inputs import fetching
from ..inputs.ownership import is_plain_class, is_transparent
from ..values import ObjectRef, Static, Value, is_tuple


def class_of(value: Value) -> type:
    kind: type = type(value) if is_tuple(value) else getattr(value.kind, "type", value.kind)
    return kind


def class_attribute(b: Builder, kind: type, name: str) -> tuple[Value, Any]:
    """Its value in the region, and its live object."""
    value = b.entry.load(None, fetching.class_attribute, (kind, name), name)
    return value, fetching.class_attribute(None, (kind, name))


def special_method(b: Builder, owner: Value, name: str) -> ObjectRef | None:
    method, live = class_attribute(b, class_of(owner), name)
    if live is UNBOUND or live is getattr(object, name, UNBOUND):
        return None
    if not is_transparent(live):
        raise Declined(f"`{name}` of `{class_of(owner).__name__}` is not compiled")
    return method  # type: ignore[no-any-return]


def is_by_dataclass(method: Any) -> bool:
    """Whether `dataclass` wrote it."""
    code = getattr(method, "__code__", None)
    return bool(code and code.co_filename == "<string>" and "__create_fn__" in code.co_qualname)


def is_enum(value: Value) -> bool:
    is_class = isinstance(value, Static) and type(value.value) is enum.EnumType
    return is_class and is_plain_class(value.value)


def members(b: Builder, value: Value) -> Value:
    """An enum as the tuple of its members, which never change. Any other value stays as it is."""
    return tuple(map(b.entry.constant, value.value)) if is_enum(value) else value
