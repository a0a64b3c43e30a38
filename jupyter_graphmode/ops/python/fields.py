"""Attributes, dict items and outer variables that a region assigns.

Such a *field* is a variable of the region, with phis like any other. The host assigns it on exit.
"""

from collections.abc import Sized
from typing import Any, NamedTuple

from ...ir.errors import NotYet
from ...ir.nodes import UNBOUND, FuncGraph
from ..builder import Builder
from ..inputs.fetching import Source, is_builtin
from ..inputs.signature import Signature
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
        return b.at.fields[place]
    return b.entry.load(*source, str(source.name))


def write(b: Builder, source: Source, value: Value) -> None:
    entry = b.entry
    place = entry.place_of(source)
    if place in b.at.fields:
        b.at.fields[place] = value
        b.after_field_write()
    elif entry.load(*source) is UNBOUND or is_builtin(source, entry.owner(source)):
        raise NotYet(f"`{source.name}` is assigned for the first time", "give it a value before")
    elif place not in entry.fields:
        entry.fields[place] = source
        entry.fixpoint.infer_again()


def assigned(b: Builder) -> tuple[Fields, Inputs]:
    entry = b.entry
    fields = tuple(entry.fields[place] for place in b.at.fields), tuple(b.at.fields.values())
    return fields, Inputs(entry.graph, entry.signature, entry.saves)
