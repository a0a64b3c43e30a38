"""Reads the attributes of the user's objects, where possible without asking for their `__dict__`.

Before Python 3.13 an object has none until somebody asks. From then on each of its attributes takes
Python three times as long to reach, which would slow down the code that stays in Python.
"""

import dis
import gc
import operator
import sys
import types
import weakref
from collections.abc import Hashable, Iterable, Sequence
from itertools import chain, repeat
from typing import Any

from ...ir.nodes import UNBOUND

_MAKES_DICTS_LATE = sys.version_info < (3, 13)
_STORE = dis.opmap["STORE_ATTR"]
_assigned = weakref.WeakKeyDictionary[type, list[str]]()


def in_class(kind: type, name: Hashable) -> Any:
    for base in kind.__mro__:
        if name in vars(base):
            return vars(base)[name]  # type: ignore[index]
    return UNBOUND


def is_descriptor(shared: object) -> bool:
    return hasattr(type(shared), "__get__") or hasattr(type(shared), "__set__")


def is_plainly_stored(kind: type, name: Hashable) -> bool:
    """Whether `getattr` and `object.__setattr__` reach an object's own attribute of that name."""
    shared = in_class(kind, name)
    is_slot = type(shared) is types.MemberDescriptorType
    return is_slot or not (is_descriptor(shared) or _has_fallback(kind))


def _has_fallback(kind: type) -> bool:
    return in_class(kind, "__getattr__") is not UNBOUND


def slot_names(kind: type) -> list[str]:
    members = (vars(base).items() for base in kind.__mro__)
    return [k for k, v in chain(*members) if isinstance(v, types.MemberDescriptorType)]


def _may_lack_dict(kind: type) -> bool:
    """Its objects then refer to nothing but their attributes or their dict, and their class."""
    is_plain = kind.__basicsize__ <= _Bare.__basicsize__ and not hasattr(kind, "__slots__")
    return _MAKES_DICTS_LATE and is_plain and bool(kind.__dictoffset__)


class _Bare:
    pass


def _count_of_own(referents: list[Any]) -> int:
    """Negative if they may be those of an object with a dict."""
    return -1 if len(referents) == 2 and isinstance(referents[0], dict) else len(referents) - 1


def namespace_of(instance: Any) -> dict[str, Any] | None:
    """Its `__dict__`, unless it is sure to have none so far."""
    kind = type(instance)
    if _may_lack_dict(kind) and _count_of_own(gc.get_referents(instance)) >= 0:
        return None
    return object.__getattribute__(instance, "__dict__") if kind.__dictoffset__ else None


def values_of(instance: Any) -> Iterable[Any]:
    """Those of its attributes."""
    referents = gc.get_referents(instance)
    if _may_lack_dict(type(instance)) and _count_of_own(referents) >= 0:
        return referents[:-1]
    return attributes_of(instance).values()


def attributes_of(instance: Any) -> dict[str, Any]:
    """This does ask."""
    kind = type(instance)
    own = vars(instance) if kind.__dictoffset__ else {}
    if not hasattr(kind, "__slots__"):
        return own
    return {
        name: getattr(instance, name) for name in slot_names(kind) if hasattr(instance, name)
    } | own


def _assigned_names(kind: type) -> list[str]:
    """The attributes that its methods assign, to any object. Those of `__init__` come first."""
    if kind not in _assigned:
        members = [in_class(kind, "__init__"), *chain(*(vars(b).values() for b in kind.__mro__))]
        codes = (one.__code__ for one in members if type(one) is types.FunctionType)
        stored = (
            code.co_names[argument]
            for code in codes
            for opcode, argument in zip(code.co_code[::2], code.co_code[1::2], strict=True)
            if opcode == _STORE
        )
        fields = vars(kind).get("__dataclass_fields__", ())
        _assigned[kind] = list(dict.fromkeys([*fields, *stored]))
    return _assigned[kind]


def columns_of(
    kind: type, owners: Sequence[Any], names: Iterable[Hashable]
) -> dict[Hashable, list[Any]]:
    """The value of each attribute in each object, or UNBOUND. All `names` get a column."""
    may_guess = _may_lack_dict(kind) and not _has_fallback(kind)
    columns, unsure = _guessed(kind, owners, names) if may_guess else ({}, None)
    if unsure is None:
        rows: list[dict[Any, Any]] = list(map(attributes_of, owners))
        every = dict.fromkeys(chain(names, *rows))
        return {name: [row.get(name, UNBOUND) for row in rows] for name in every}
    for position in unsure:
        row: dict[Any, Any] = vars(owners[position])
        columns |= {name: [UNBOUND] * len(owners) for name in row if name not in columns}
        for name, column in columns.items():
            column[position] = row.get(name, UNBOUND)
    return columns


def _guessed(
    kind: type, owners: Sequence[Any], names: Iterable[Hashable]
) -> tuple[dict[Hashable, list[Any]], list[int] | None]:
    """The columns by likely names, and the objects that have more attributes than were found."""
    columns: dict[Hashable, list[Any]] = {name: [UNBOUND] * len(owners) for name in names}
    referents = list(map(gc.get_referents, owners))
    found: dict[Hashable, list[Any]] = {}
    missing = list(map(_count_of_own, referents))
    if 2 * missing.count(-1) > len(owners) or not owners:
        return {}, None
    for name in dict.fromkeys([*_assigned_names(kind), *columns]):
        shared = in_class(kind, name)
        if type(name) is str and not is_descriptor(shared):
            column = list(map(getattr, owners, repeat(name), repeat(shared)))
            is_own = list(map(operator.is_not, column, repeat(shared)))
            if any(is_own):
                missing = list(map(operator.sub, missing, is_own))
                found[name] = [v if own else UNBOUND for v, own in zip(column, is_own, strict=True)]
    # In the first object's own order, which a copy of it must keep.
    for value in referents[0]:
        if name := next((name for name, column in found.items() if column[0] is value), None):
            columns[name] = found.pop(name)
    return columns | found, [k for k, count in enumerate(missing) if count]
