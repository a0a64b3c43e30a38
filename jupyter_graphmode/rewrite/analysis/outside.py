"""The live objects that a text refers to. Looking at them never runs the user's code."""

from __future__ import annotations

import ast
import builtins
import contextlib
import dis
import functools
import inspect
import sys
import types
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from ...frontend.cpython.codegen import nested_code
from ...frontend.cpython.variables import closure_of
from ...ops.inputs import ownership

UNKNOWN: Any = object()
MAX_ITEMS = 1000  # a longer container holds data, not layers

_CONSTRUCTORS = frozenset({"__init__", "__new__", "__post_init__"})


def is_users(value: object) -> bool:
    """Whether this is a function or class that is not part of an installed library."""
    if isinstance(value, types.FunctionType):
        return ownership.is_users(value)
    if not isinstance(value, type):
        return False
    module = sys.modules.get(value.__module__)
    if module is None or value.__module__ == "__main__":
        return True
    path = vars(module).get("__file__")
    return bool(path) and not ownership.is_installed(str(path))


def attribute(owner: object, name: str) -> Any:
    """`owner.name` if that is stored data or a plain method, else `UNKNOWN`."""
    if owner is UNKNOWN:
        return UNKNOWN
    if isinstance(owner, types.ModuleType):
        return vars(owner).get(name, sys.modules.get(f"{owner.__name__}.{name}", UNKNOWN))
    if not isinstance(owner, type) and any(
        is_users(base) and "__getattribute__" in vars(base) for base in type(owner).__mro__
    ):
        return UNKNOWN
    value = inspect.getattr_static(owner, name, UNKNOWN)
    if isinstance(owner, type):
        return UNKNOWN if hasattr(type(value), "__get__") else value
    if value is not inspect.getattr_static(type(owner), name, UNKNOWN):
        return value
    if isinstance(value, types.FunctionType):
        return types.MethodType(value, owner)
    if isinstance(value, types.MemberDescriptorType):
        return getattr(owner, name, UNKNOWN)
    return UNKNOWN if hasattr(type(value), "__get__") else value


def items_of(value: object) -> dict[Any, Any]:
    """The items of a short built-in container, by index or key."""
    if type(value) in (list, tuple, dict):
        assert isinstance(value, list | tuple | dict)
        if len(value) <= MAX_ITEMS:
            return value if isinstance(value, dict) else dict(enumerate(value))
    return {}


def star_names(statement: ast.ImportFrom) -> set[str]:
    """What `from module import *` binds; nothing if the module has not been loaded."""
    module = None if statement.level else sys.modules.get(statement.module or "")
    members = vars(module) if module else {}
    return set(members.get("__all__", (name for name in members if name[0] != "_")))


def imported(statement: ast.Import | ast.ImportFrom, name: str) -> Any:
    """What the statement binds to `name`, if its module is loaded. Nothing is imported here."""
    for alias in reversed(statement.names):
        if isinstance(statement, ast.Import):
            if name == (alias.asname or alias.name.partition(".")[0]):
                return sys.modules.get(alias.name if alias.asname else name, UNKNOWN)
        elif (alias.asname or alias.name) in (name, "*") and not statement.level:
            module = sys.modules.get(statement.module or "", UNKNOWN)
            return attribute(module, alias.name if alias.asname else name)
    return UNKNOWN


@dataclass
class Outside:
    """What the free names of a function or cell mean."""

    namespace: Mapping[str, Any]
    cells: Mapping[str, types.CellType] = field(default_factory=dict)
    receiver: Any = UNKNOWN  # a method's `self`
    caller: Callable[[], Reach] | None = None  # of a sub-tree: what the whole tree may assign
    extras: dict[str, Any] = field(default_factory=dict)  # objects that edits have brought in

    def get(self, name: str) -> Any:
        if name in self.cells:
            with contextlib.suppress(ValueError):  # the cell is empty
                return self.cells[name].cell_contents
            return UNKNOWN
        for names in (self.extras, self.namespace, vars(builtins)):
            if name in names:
                return names[name]
        return UNKNOWN

    def names(self) -> list[str]:
        every = (*self.cells, *self.extras, *self.namespace)
        return [name for name in every if isinstance(name, str)]


class Reach:
    """What the user's code that a text can call, going by the names in it, may assign."""

    def __init__(self, outside: Outside, names: Iterable[str]) -> None:
        self.names = set(names)
        self.variables: set[str] = set()
        self.attributes: set[str] = set()
        roots = [outside.receiver, *map(outside.get, self.names)]
        size = -1
        while size != len(self.names):  # a name met late may be that of a method met early
            size, seen, pending = len(self.names), {}, list(roots)
            while pending:
                value = pending.pop()
                if id(value) not in seen:
                    seen[id(value)] = value
                    pending += self._visit(value)
        if outside.caller:
            whole = outside.caller()
            self.names |= whole.names
            self.variables |= whole.variables
            self.attributes |= whole.attributes

    def _visit(self, value: Any) -> Iterator[Any]:
        kind = type(value)
        if kind is types.FunctionType and is_users(value):
            names, variables, attributes = _assignments(value.__code__)
            self.names |= names
            self.variables |= variables
            self.attributes |= attributes
            yield from map(Outside(value.__globals__, closure_of(value)).get, names)
        elif kind in (types.MethodType, staticmethod, classmethod):
            yield from (value.__func__, getattr(value, "__self__", None))
        elif kind is property:
            yield from (value.fget, value.fset)
        elif kind is functools.partial:
            yield from (value.func, *value.args)
        elif kind is types.ModuleType:
            yield from (member for name, member in vars(value).items() if name in self.names)
        elif is_users(value) or is_users(kind):
            is_class = isinstance(value, type)
            for holder in (value, *(value if is_class else kind).__mro__):
                for name, member in getattr(holder, "__dict__", {}).items():
                    is_implicit = name.endswith("__") and (is_class or name not in _CONSTRUCTORS)
                    if is_implicit or name in self.names:
                        yield member
        else:
            yield inspect.getattr_static(value, "__wrapped__", None) if callable(value) else None
            yield from items_of(value).values()


@functools.lru_cache(maxsize=512)
def _assignments(code: types.CodeType) -> tuple[set[str], set[str], set[str]]:
    """The names in some code, and the outer variables and the attributes that it assigns."""
    names, variables, attributes = {*code.co_names, *code.co_freevars}, set(), set()
    for instruction in dis.get_instructions(code):
        action, _, place = instruction.opname.partition("_")
        if action in ("STORE", "DELETE"):
            if place == "ATTR":
                attributes.add(instruction.argval)
            elif place == "GLOBAL" or (place == "DEREF" and instruction.argval in code.co_freevars):
                variables.add(instruction.argval)
    for inner in nested_code(code):
        for mine, its in zip((names, variables, attributes), _assignments(inner), strict=True):
            mine |= its
    return names, variables, attributes
