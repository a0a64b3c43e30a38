"""`OptimizeResult`, a dict whose items are also its attributes."""

import functools
from typing import Any

from ...ir.errors import Declined
from ...ir.nodes import UNBOUND
from .. import aggregates
from ..builder import Builder
from ..python import instantiation, objects
from ..registry import defines, once_imported, with_containers
from ..values import Aggregate, Restore, Static, Value


class Result(Aggregate):
    """Its class, and an object on the heap that has its items as attributes."""

    description = "an `OptimizeResult`"

    def restored(self, restore: Restore, made: dict[int, Any]) -> Any:
        kind, items = restore(tuple(self))
        return made.setdefault(id(items), kind(vars(items)))


@functools.cache
def _class_with(names: tuple[str, ...]) -> type:
    return type("OptimizeResult", (), {"__module__": "__main__"})


@once_imported("scipy.optimize")
def _define_result(optimize: Any) -> None:
    @defines(optimize.OptimizeResult)
    @with_containers
    def result(b: Builder, /, **items: Value) -> Result:
        made = instantiation.make(b, _class_with(tuple(items)), [], {})
        for name, value in items.items():
            objects.store_attribute(b, made, name, value)
        return Result((Static(optimize.OptimizeResult), made))


def _require_item(owner: Result, name: object) -> str:
    if not isinstance(name, str) or hasattr(owner[0].value, name):
        raise Declined(f"`{name}` of an `OptimizeResult` is not compiled")
    return name


@aggregates.attribute.register
def _attribute(owner: Result, b: Builder, name: str) -> Value:
    if (value := objects.get_attribute(b, owner[1], _require_item(owner, name))) is UNBOUND:
        raise Declined(f"an `OptimizeResult` has no `{name}`")
    return value


@aggregates.item.register
def _item(owner: Result, b: Builder, key: Value) -> Value:
    return _attribute(owner, b, b.static(key, "a key"))


@aggregates.set_attribute.register
def _set_attribute(owner: Result, b: Builder, name: str, value: Value) -> None:
    objects.store_attribute(b, owner[1], _require_item(owner, name), value)
