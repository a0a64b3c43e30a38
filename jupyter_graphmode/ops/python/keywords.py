"""The dict of a `**` parameter or argument, whose keys are known when the code is typed."""

from collections.abc import Iterable
from typing import Any

from ...ir.errors import Declined
from .. import aggregates
from .. import layouts as lay
from ..builder import Builder
from ..inputs import fetching
from ..primitives import elementwise as e
from ..values import NONE, Aggregate, HeapRef, ObjectRef, Restore, Static, Value, literal, refusal
from . import sequences


class Keywords(Aggregate):
    """Pairs of a name and a value. Nothing that would change it compiles."""

    description = "a dict of keyword arguments"

    @classmethod
    def of(cls, pairs: Iterable[tuple[str, Value]]) -> "Keywords":
        return cls((Static(name), value) for name, value in pairs)

    @property
    def by_name(self) -> dict[str, Value]:
        return {name.value: value for name, value in self}

    def restored(self, restore: Restore, made: dict[int, Any]) -> Any:
        return dict(map(restore, self))


def written(b: Builder, *parts: Value) -> Keywords:
    """Given a name, its value, the next name and so on."""
    return Keywords(zip(parts[::2], parts[1::2], strict=True))


def named(b: Builder, mapping: Value) -> dict[str, Value]:
    """What `**mapping` passes."""
    if isinstance(mapping, Keywords):
        return mapping.by_name
    if isinstance(mapping, HeapRef) and mapping.kind is dict:
        keys = b.entry.written_keys.get(mapping.layout.root, [])
        keeps_order = lay.SHRUNK not in mapping.layout.marks
        if keeps_order and all(isinstance(key, Static) and type(key.value) is str for key in keys):
            count = sequences.length(b, mapping)
            b.guard(b.test(e.EQUAL, count, len(keys)), "a dict of keywords has other keys")
            return {key.value: sequences.get_item(b, mapping, key) for key in keys}
    if isinstance(mapping, ObjectRef) and mapping.kind is dict:
        b.entry.looked_into.add(mapping.source)
        names = b.static(b.entry.load(mapping.source, fetching.keys, None), "a keyword")
        if all(type(name) is str for name in names):
            return {name: sequences.get_item(b, mapping, Static(name)) for name in names}
    raise refusal("`**` of", mapping, "name the arguments")


def merged(b: Builder, callee: Value, earlier: Keywords, mapping: Value) -> Keywords:
    more = named(b, mapping)
    if not more.keys().isdisjoint(earlier.by_name):
        raise Declined("a keyword is given twice")
    return Keywords.of((earlier.by_name | more).items())


def _get(b: Builder, owner: Keywords, args: list[Value], keywords: dict[str, Value]) -> Value:
    if keywords or not 0 < len(args) < 3:
        raise Declined("the call does not fit `get`")
    return owner.by_name.get(b.static(args[0], "a key"), [*args, NONE][1])


@aggregates.attribute.register
def _attribute(owner: Keywords, b: Builder, name: str) -> Value:
    if name != "get":
        raise refusal(f"`.{name}` of", owner)
    return aggregates.bound(_get, owner)


@aggregates.item.register
def _item(owner: Keywords, b: Builder, key: Value) -> Value:
    if (name := b.static(key, "a key")) not in owner.by_name:
        raise Declined("a key is missing")
    return owner.by_name[name]


@aggregates.operate.register
def _operate(one: Keywords, b: Builder, function: Any, operands: Any) -> Value:
    if function not in sequences.SEARCHES or one is not operands[1]:
        raise refusal("this operator on", one)
    return literal(function(b.static(operands[0], "a key"), one.by_name))


@aggregates.passed.register
def _passed(first: Keywords, b: Builder, function: Any, args: Any, keywords: Any) -> Value:
    if function not in (bool, len) or args or keywords:
        raise refusal(f"`{getattr(function, '__name__', 'a function')}` of", first)
    return literal(function(first))
