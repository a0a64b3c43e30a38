"""The ways to get one live value from another, none of which runs any of the user's code."""

import sys
import types
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

from ...frontend.cpython.variables import Variables, closure_of, read_cell, read_global
from ...ir.nodes import UNBOUND
from .instances import in_class, is_descriptor, namespace_of

_INERT = types.FunctionType, types.MemberDescriptorType  # descriptors that run no code


class Source(NamedTuple):
    """The value `fetch(parent's value, detail)`; the frame stands in where there is no parent."""

    parent: int | None
    fetch: Callable[[Any, Any], Any]
    detail: Any

    @property
    def name(self) -> Any:
        return self.detail[-1] if type(self.detail) is tuple else self.detail


def constant(_: Variables, value: Any) -> Any:
    return value


def module_attribute(_: Variables, place: tuple[types.ModuleType, str]) -> Any:
    return vars(place[0]).get(place[1], UNBOUND)


def imported(_: Variables, name: str) -> Any:
    module = sys.modules.get(name)
    is_under_way = getattr(getattr(module, "__spec__", None), "_initializing", False)
    return module if type(module) is types.ModuleType and not is_under_way else UNBOUND


def class_attribute(_: Variables | None, place: tuple[type, str]) -> Any:
    return in_class(*place)


def own_class_attribute(_: Variables | None, place: tuple[type, str]) -> Any:
    return vars(place[0]).get(place[1], UNBOUND)


def inherited(_: Variables | None, place: tuple[type, type, str]) -> Any:
    """What `super(after, instance)` finds, for an instance of `kind`."""
    kind, after, name = place
    bases = kind.__mro__[kind.__mro__.index(after) + 1 :] if after in kind.__mro__ else ()
    return next((vars(base)[name] for base in bases if name in vars(base)), UNBOUND)


def length(container: Any, _: None) -> int:
    return len(container)


def keys(table: dict[Any, Any], _: None) -> tuple[Any, ...]:
    return tuple(table)


def dict_item(table: dict[Any, Any], key: Any) -> Any:
    return table.get(key, UNBOUND)


def outer_name(function: types.FunctionType, name: str) -> Any:
    free = function.__code__.co_freevars
    if function.__closure__ and name in free:
        return read_cell(function.__closure__[free.index(name)])
    return read_global(function.__globals__, name)


def is_builtin(source: Source, owner: Any) -> bool:
    """Whether the source is a global that is not set, and so reads as the built-in of its name."""
    name = source.detail
    return source.fetch is outer_name and not (
        name in owner.__globals__ or name in closure_of(owner)
    )


def default(function: types.FunctionType, name: str) -> Any:
    code = function.__code__
    positional = reversed(code.co_varnames[: code.co_argcount])
    defaults = dict(zip(positional, reversed(function.__defaults__ or ()), strict=False))
    return (defaults | (function.__kwdefaults__ or {})).get(name, UNBOUND)


def plain_attribute(owner: object, name: str) -> Any:
    kind = type(owner)
    if kind.__getattribute__ is not object.__getattribute__:
        return UNBOUND
    shared = in_class(kind, name)
    if type(shared) in _INERT or not is_descriptor(shared):
        try:
            return object.__getattribute__(owner, name)
        except AttributeError:
            return UNBOUND
    has_own = kind.__dictoffset__ and not hides_own(shared)
    if has_own and (own := vars(owner).get(name, UNBOUND)) is not UNBOUND:
        return own
    return UNBOUND if hasattr(type(shared), "__get__") else shared


def hides_own(shared: object) -> bool:
    """Whether what a class holds is read in place of an object's own attribute of that name."""
    kind = type(shared)
    return hasattr(kind, "__get__") and (hasattr(kind, "__set__") or hasattr(kind, "__delete__"))


def own_attribute(owner: object, name: str) -> Any:
    """Not one that it gets from its class."""
    shared, value = in_class(type(owner), name), plain_attribute(owner, name)
    is_sure = type(shared) is types.MemberDescriptorType or shared is UNBOUND
    is_sure = is_sure or not (is_descriptor(shared) or value is shared)
    return value if is_sure or name in getattr(owner, "__dict__", ()) else UNBOUND


def place_of(source: Source, owner: Any, holders: dict[int, int]) -> tuple[int, Hashable] | None:
    """Equal for two sources exactly if assigning one would change the other.

    `holders` keeps the answers alike, should an object get its `__dict__` in between.
    """
    fetch, name = source.fetch, source.detail
    if fetch is module_attribute:
        return id(vars(name[0])), name[1]
    if fetch in (class_attribute, own_class_attribute):
        return id(next((one for one in name[0].__mro__ if name[1] in vars(one)), name[0])), name[1]
    if fetch is Variables.get and name not in owner.layout.locals:
        return id(owner.cells.get(name, owner.globals)), name
    if fetch is outer_name:
        return id(closure_of(owner).get(name, owner.__globals__)), name
    if fetch in (plain_attribute, own_attribute):
        namespace = namespace_of(owner)
        return holders.setdefault(id(owner), id(owner if namespace is None else namespace)), name
    return (id(owner), name) if fetch is dict_item else None


def holder_of(source: Source, owner: Any) -> tuple[Any, Any]:
    """For a place that can be assigned: a dict and a key, or an object and an attribute."""
    fetch, name = source.fetch, source.detail
    if fetch in (own_attribute, dict_item):
        return owner, name
    if fetch is own_class_attribute:
        return name  # type: ignore[no-any-return]
    is_frame = fetch is Variables.get
    if cell := (owner.cells if is_frame else closure_of(owner)).get(name):
        return cell, "cell_contents"
    return owner.globals if is_frame else owner.__globals__, name
