"""Copies of all that a region can change, which can be put back.

Contents go back into the objects that they came from, so every alias is kept.
"""

import collections
import functools
import random
import types
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from ...frontend.cpython.variables import read_cell
from ...ir.nodes import UNBOUND
from ...ops.inputs import cache_objects, set_objects

_IMMUTABLE = (bool, bytes, complex, float, int, range, str, np.generic, types.NoneType)


class Place(NamedTuple):
    """Something that can change. `read` gives a copy one level deep, which `write` takes."""

    name: str
    read: Callable[[], Any]
    write: Callable[[Any], None]


class Places:
    def __init__(self) -> None:
        self.all = [
            Place("the state of `np.random`", _legacy_state, np.random.set_state),
            Place("the state of `random`", random.getstate, random.setstate),
        ]
        self.objects: dict[int, Any] = {}

    def add_key(self, name: str, mapping: dict[str, Any], key: str) -> None:
        read = functools.partial(mapping.get, key, UNBOUND)
        self.all.append(Place(name, read, functools.partial(_set_key, mapping, key)))

    def add_cell(self, name: str, cell: types.CellType) -> None:
        self.all.append(Place(name, lambda: read_cell(cell), functools.partial(_set_cell, cell)))

    def add_object(self, name: str, value: Any) -> None:
        """The object and, if it is a container, all that it holds."""
        pending = [(value, False)]
        while pending:
            value, is_held = pending.pop()
            if not issubclass(type(value), _IMMUTABLE) and id(value) not in self.objects:
                self.objects[id(value)] = value
                pending += ((part, True) for part in self._add(name, value, is_held))

    def _add(self, name: str, value: Any, is_held: bool) -> Iterable[Any]:
        """Gives the parts that are still to be added."""
        add, kind = self.all.append, type(value)
        if issubclass(kind, np.ndarray):
            if value.flags.writeable:
                add(Place(name, lambda: value.copy("K"), functools.partial(np.copyto, value)))
        elif kind is set and set_objects.are_as_known():
            add(Place(name, lambda: set_objects.twin(value), functools.partial(_restore, value)))
            return list(value)
        elif issubclass(kind, list | dict | set | bytearray | collections.deque):
            add(Place(name, value.copy, functools.partial(_refill, value)))
            return value.values() if isinstance(value, dict) else value
        elif kind is cache_objects.WRAPPER and cache_objects.is_plain(value):
            add(
                Place(name, lambda: cache_objects.counts(value), functools.partial(_recount, value))
            )
        elif issubclass(kind, tuple):
            return list(value)
        elif issubclass(kind, np.random.Generator):
            return [value.bit_generator]
        elif issubclass(kind, np.random.BitGenerator):
            add(Place(name, lambda: value.state, functools.partial(setattr, value, "state")))
        elif issubclass(kind, np.random.RandomState):
            add(Place(name, lambda: value.get_state(legacy=False), value.set_state))
        elif kind is random.Random:
            add(Place(name, value.getstate, value.setstate))
        elif kind in (types.MethodType, types.BuiltinMethodType):
            return [value.__self__]
        elif kind is types.FunctionType:
            for key in value.__code__.co_names:
                self.add_key(f"`{key}`", value.__globals__, key)
            for key, cell in zip(value.__code__.co_freevars, value.__closure__ or (), strict=True):
                self.add_cell(f"`{key}`", cell)
        elif not issubclass(kind, type | types.ModuleType):
            add(Place(name, lambda: attributes(value), functools.partial(_set_attributes, value)))
            # What a region reads from any other object is among its inputs already.
            return attributes(value).values() if is_held else ()
        return ()

    def read(self) -> list[Any]:
        return [place.read() for place in self.all]

    def write(self, contents: list[Any]) -> None:
        for place, content in zip(self.all, contents, strict=True):
            place.write(content)


def attributes(owner: object) -> dict[str, Any]:
    """Those in its `__dict__` and its slots."""
    state = object.__getstate__(owner)
    parts: Any = state if isinstance(state, tuple) else [state]
    return {name: value for part in parts if part for name, value in part.items()}


def _set_attributes(owner: object, wanted: dict[str, Any]) -> None:
    now = attributes(owner)
    for name in now.keys() - wanted.keys():
        object.__delattr__(owner, name)
    for name, value in wanted.items():
        if now.get(name, UNBOUND) is not value:
            object.__setattr__(owner, name, value)


def _legacy_state() -> Any:
    return np.random.get_state(legacy=False)


def _refill(container: Any, contents: Any) -> None:
    if isinstance(container, list | bytearray):
        container[:] = contents
    elif isinstance(container, collections.deque):
        container.clear()
        container.extend(contents)
    elif isinstance(container, dict) or container != contents:  # refilling can reorder a set
        container.clear()
        container.update(contents)


def _restore(owner: set[Any], contents: set[Any]) -> None:
    set_objects.move(set_objects.twin(contents), owner)


def _recount(wrapper: Any, counts: list[int]) -> None:
    calls = [old - now for old, now in zip(counts, cache_objects.counts(wrapper), strict=True)]
    list(map(*cache_objects.adding(wrapper, calls)))


def _set_key(mapping: dict[str, Any], key: str, value: Any) -> None:
    if value is UNBOUND:
        mapping.pop(key, None)
    else:
        mapping[key] = value


def _set_cell(cell: types.CellType, value: Any) -> None:
    cell.cell_contents = value
    if value is UNBOUND:
        del cell.cell_contents
