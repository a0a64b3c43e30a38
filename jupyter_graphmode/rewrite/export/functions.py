"""Makes a function like one of the user's from another text, and remembers how."""

import ast
import copy
import hashlib
import linecache
import types
import weakref
from typing import Any, NamedTuple

from ...frontend.cpython.codegen import nested_code, quietly_compiled
from ...frontend.cpython.source import FUTURE_FLAGS
from ...frontend.cpython.variables import closure_of
from ..editing.sources import cells_holding, class_name, layers_of
from ..text import Text


class Recipe(NamedTuple):
    original: types.FunctionType
    code: str
    imports: list[str]  # which run once, and whose names become closure variables
    stand_ins: list[str]  # outer variables that become closure variables, for the caller to fill


RECIPES: weakref.WeakKeyDictionary[types.FunctionType, Recipe] = weakref.WeakKeyDictionary()


def rebuilt(
    model: types.FunctionType, code: str, imports: list[str], stand_ins: list[str]
) -> types.FunctionType:
    *wrappers, original = layers_of(model)
    imported: dict[str, Any] = {}
    exec("\n".join(imports), original.__globals__, imported)
    cells = closure_of(original) | {name: types.CellType(one) for name, one in imported.items()}
    cells |= {name: types.CellType() for name in stand_ins}
    function = _like(original, _compiled(Text(code), original, list(cells)), cells)
    for wrapper in reversed(wrappers):
        held = dict.fromkeys(cells_holding(wrapper, original), types.CellType(function))
        outer = _like(wrapper, wrapper.__code__, closure_of(wrapper) | held)
        vars(outer)["__wrapped__"] = function
        original, function = wrapper, outer
    RECIPES[function] = Recipe(model, code, imports, stand_ins)
    return function


def stand_in_cells(function: types.FunctionType) -> dict[str, types.CellType]:
    cells = closure_of(layers_of(function)[-1])
    return {name: cells.get(name, types.CellType(None)) for name in RECIPES[function].stand_ins}


def registered(code: str) -> str:
    """A file name under which tracebacks, `inspect` and `jit` find this code."""
    filename = f"<rewritten {hashlib.sha256(code.encode()).hexdigest()[:12]}>"
    lines = [f"{line}\n" for line in code.split("\n")[:-1]]
    linecache.cache[filename] = len(code), None, lines, filename
    return filename


def _compiled(text: Text, original: types.FunctionType, free: list[str]) -> types.CodeType:
    """The function's code. Its decorators and defaults are compiled but never run."""
    (definition,) = text.statements
    assert isinstance(definition, ast.FunctionDef | ast.AsyncFunctionDef)
    owner = class_name(original)
    path = ["scope", *[owner] * bool(owner), definition.name]
    lines = [f"def scope({', '.join(free)}):"]
    if path[1] not in free:
        lines.append(f"    global {path[1]}")  # or defining it would hide the real one
    if owner:
        lines.append(f"    class {owner}:")
    module = "\n".join([*lines, text.indented("    " * (len(path) - 1))])
    flags = original.__code__.co_flags & FUTURE_FLAGS
    code: types.CodeType = quietly_compiled(module, registered(module), flags)
    for name in path:
        generic = f"<generic parameters of {name}>"
        code = next((one for one in nested_code(code) if one.co_name == generic), code)
        code = [one for one in nested_code(code) if one.co_name == name][-1]
    return code


def _like(
    model: types.FunctionType, code: types.CodeType, cells: dict[str, types.CellType]
) -> types.FunctionType:
    closure = tuple(cells.get(name, types.CellType()) for name in code.co_freevars)
    function = types.FunctionType(
        code, model.__globals__, model.__name__, model.__defaults__, closure
    )
    for name in ("__kwdefaults__", "__qualname__", "__module__", "__doc__", "__annotations__"):
        setattr(function, name, copy.copy(getattr(model, name)))
    vars(function).update(vars(model))
    return function
