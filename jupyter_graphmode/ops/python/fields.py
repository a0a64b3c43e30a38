"""Attributes, dict items and outer variables that a region assigns.

Such a *field* is a variable of the region, with phis like any other. The host assigns it on exit.
"""

from collections.abc import Sized
from typing import Any, NamedTuple

from ...ir.errors import NotYet
from ...ir.nodes import UNBOUND, FuncGraph
from ..builder import Builder
from ..inputs.fetching import Source, is_builtin, own_attribute
from ..inputs.instances import in_class, namespace_of
from ..inputs.signature import Signature
from ..merging import bound, is_unbound
from ..primitives import elementwise as e
from ..primitives.folding import known
from ..values import Value


class Inputs(NamedTuple):
    """What the host needs to tell the region's own writes from those of other threads."""

    graph: FuncGraph
    signature: Signature
    saves: Sized  # see `Entry.undoable`


Fields = tuple[tuple[Source, ...], tuple[Value, ...]]


def initial(b: Builder) -> dict[Any, Value]:
    entry = b.entry
    for place, source in list(entry.fields.items()):
        if id(entry.owner(source)) in entry.layouts.of_objects:
            del entry.fields[place]  # its owner has moved to the heap
    return {place: entry.load(*source, source.name) for place, source in entry.fields.items()}


def read(b: Builder, source: Source) -> Value:
    place = b.entry.place_of(source)
    if place in b.at.fields:
        return bound(b, b.at.fields[place], f"`{source.name}` has no value yet")
    return b.entry.load(*source, str(source.name))


def write(b: Builder, source: Source, value: Value) -> None:
    entry = b.entry
    place = entry.place_of(source)
    if place in b.at.fields:
        _keep_order(b, place)
        b.at.fields[place] = value
        b.after_field_write()
        return
    if entry.load(*source) is UNBOUND or is_builtin(source, entry.owner(source)):
        if source.fetch is not own_attribute or not _may_add(source.detail, entry.owner(source)):
            raise NotYet(
                f"`{source.name}` is assigned for the first time", "give it a value before"
            )
        assert source.parent is not None
        entry.signature.require(_may_add, source.parent, given=(source.detail,))
        entry.is_steady = False
    if place not in entry.fields:
        entry.fields[place] = source
        entry.fixpoint.infer_again()


def _may_add(name: str, owner: Any) -> bool:
    """Whether nothing else could show the new attribute: neither a `__dict__` nor the class."""
    kind = type(owner)
    is_free = bool(kind.__dictoffset__) and in_class(kind, name) is UNBOUND
    return is_free and namespace_of(owner) is None


def _keep_order(b: Builder, place: Any) -> None:
    """An object lists its attributes as it got them, and the host assigns them as they stand."""
    is_new = is_unbound(b, b.at.fields[place])
    places = list(b.at.fields)
    for later in places[places.index(place) + 1 :] if known(is_new) is not False else ():
        if later[0] == place[0] and b.entry.load(*b.entry.fields[later]) is UNBOUND:
            is_in_order = b.test(e.OR, b.test(e.INVERT, is_new), is_unbound(b, b.at.fields[later]))
            b.guard(is_in_order, "an object gets its attributes in an unforeseen order")


def assigned(b: Builder) -> tuple[Fields, Inputs]:
    entry = b.entry
    fields = tuple(entry.fields[place] for place in b.at.fields), tuple(b.at.fields.values())
    return fields, Inputs(entry.graph, entry.signature, entry.saves)
