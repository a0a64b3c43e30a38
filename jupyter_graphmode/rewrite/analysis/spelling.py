"""Finds code that names a given object at a given statement, however the user imported it."""

import ast
import dataclasses
import functools
import itertools
import sys
import types
from typing import Any

from .outside import UNKNOWN, attribute, imported, is_users
from .program import Program

_HOMES = ("builtins", "numpy", "math", "scipy.special")  # of things that do not say where they live


def import_path(value: object) -> list[str]:
    """The shortest dotted path by which a module, or a library's function or class, is imported."""
    if isinstance(value, types.ModuleType):
        return value.__name__.split(".")
    if value is dataclasses.KW_ONLY:  # it has no name, and a copy would not do
        return ["dataclasses", "KW_ONLY"]
    name = getattr(value, "__name__", None) if callable(value) else None
    if not isinstance(name, str) or is_users(getattr(value, "__wrapped__", value)):
        return []
    home = str(getattr(value, "__module__", "")).split(".")
    for module in (*itertools.accumulate(home, "{}.{}".format), *_HOMES):
        if module != "__main__" and attribute(sys.modules.get(module, UNKNOWN), name) is value:
            return [*module.split("."), name]
    return []


def import_line(path: list[str], name: str) -> str:
    *package, last = path
    line = f"from {'.'.join(package)} import {last}" if package else f"import {last}"
    return line if name == last else f"{line} as {name}"


class Speller:
    """Collects the imports that its answers need."""

    def __init__(self, program: Program) -> None:
        self._program = program
        self._imported: dict[tuple[str, ...], str] = {}

    @property
    def imports(self) -> list[str]:
        return [import_line(list(path), name) for path, name in self._imported.items()]

    @functools.cached_property
    def _names(self) -> dict[int, list[str]]:
        """The names under which each object may be in sight, those in the text first."""
        program, names = self._program, dict[int, list[str]]()
        for statement in program.places:
            if isinstance(statement, ast.Import | ast.ImportFrom):
                for name in sorted(program.scope_of(statement).flow.heads[statement].binds):
                    names.setdefault(id(imported(statement, name)), []).append(name)
        for name in sorted(program.outside.names(), key=lambda n: n not in program.identifiers):
            if name in program.identifiers or not name.startswith("_"):  # IPython rebinds `_`
                names.setdefault(id(program.outside.get(name)), []).append(name)
        return names

    def _in_sight(self, value: object, own_name: str, at: ast.stmt | None) -> str:
        program = self._program
        for name in (*self._names.get(id(value), ()), own_name):
            found = program.scope_of(at).resolve(ast.Name(name), at) if at else UNKNOWN
            if (found if at else program.outside.get(name)) is value:
                return name
        return ""

    def spell(self, value: Any, at: ast.stmt | None, path: list[str] | None = None) -> str:
        """Code for `value`, whose import path may be given, that is right at `at`."""
        path = path or import_path(value)
        own_name = path[-1] if path else str(getattr(value, "__name__", ""))
        if name := self._in_sight(value, own_name, at):
            return name
        for length in range(len(path) - 1, 0, -1):
            module = sys.modules.get(".".join(path[:length]))
            # Only a package's own code is sure to have imported the modules below it.
            is_loaded = length == len(path) - 1 or path[0] in ("numpy", "scipy")
            if module and is_loaded and (name := self._in_sight(module, path[length - 1], at)):
                return ".".join([name, *path[length:]])
        taken = self._imported.values()
        if path:
            if tuple(path) not in self._imported:
                self._imported[tuple(path)] = self._program.unique_name(own_name, taken)
            return self._imported[tuple(path)]
        extras = self._program.outside.extras
        name = next((name for name, extra in extras.items() if extra is value), "")
        name = name or self._program.unique_name(stem_for(value), taken)
        extras[name] = value
        return name


def stem_for(value: object) -> str:
    name = getattr(value, "__name__", None) or type(value).__name__.lower()
    return name if isinstance(name, str) and name.isidentifier() else "function"
