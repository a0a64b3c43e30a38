"""The text of a function or class, changed so that it means the same in a module of its own."""

import ast
import dataclasses
import functools
import linecache
import os
import sys
import types
import typing
from collections.abc import Callable, Iterator
from typing import Any

from ...frontend.analysis.names import is_private, names_in
from ...frontend.cpython.codegen import quietly_compiled
from ...ir.errors import GraphModeError
from ..analysis.outside import Outside, attribute, is_users
from ..analysis.syntax import is_dotted
from ..editing.sources import lines_of, text_at
from ..text import Splice, Text


def functions_in(member: object) -> Iterator[types.FunctionType]:
    """The user's functions behind one member of a class."""
    if isinstance(member, types.FunctionType) and is_users(member):
        yield member
    for part in ("__func__", "__wrapped__", "fget", "fset", "func"):
        if isinstance(inner := getattr(member, part, None), types.FunctionType):
            yield from functions_in(inner)


def class_text(kind: type) -> tuple[Text, list[types.FunctionType]]:
    """A class's definition, and the functions that it made. `inspect` cannot do this for a cell."""
    prefix = f"{kind.__qualname__}."
    methods = [
        function
        for member in vars(kind).values()
        for function in functions_in(member)
        if function.__code__.co_qualname.startswith(prefix) and lines_of(function)
    ]
    if methods:
        files, line = [lines_of(methods[0])], methods[0].__code__.co_firstlineno
    elif path := getattr(sys.modules.get(kind.__module__), "__file__", None):
        files, line = [linecache.getlines(path)], 0
    else:  # the latest cell that defines it
        entries = [entry for entry in linecache.cache.copy().values() if len(entry) == 4]
        # IPython 7 gives a cell a time, as if it were a file.
        cells = [e[2] for e in entries if e[1] is None or not os.path.exists(e[3])]
        files, line = cells[::-1], 0
    for lines in files:
        if kind.__name__ not in (code := "".join(lines)):
            continue
        try:
            module = quietly_compiled(code, "<text>", ast.PyCF_ONLY_AST)
        except SyntaxError:
            continue
        found = [
            node
            for node in ast.walk(module)
            if isinstance(node, ast.ClassDef) and node.name == kind.__name__
            if not line or node.lineno <= line <= (node.end_lineno or 0)
        ]
        if len(found) == 1 and (text := text_at(lines, found[0])):
            return text, methods
    raise GraphModeError(f"the source of the class `{kind.__name__}` is missing")


def without_annotations(syntax: ast.AST) -> Iterator[ast.AST]:
    yield syntax
    for field, value in ast.iter_fields(syntax):
        if field not in ("annotation", "returns"):
            for child in value if isinstance(value, list) else [value]:
                if isinstance(child, ast.AST):
                    yield from without_annotations(child)


def free_names(text: Text) -> set[str]:
    """What the text reads from outside. Saved code does not evaluate annotations."""
    nodes = (node for one in text.statements for node in without_annotations(one))
    used = {node.id for node in nodes if isinstance(node, ast.Name)}
    return names_in(text.statements).reads & used


def field_markers(text: Text, outside: Outside) -> set[str]:
    """The names in annotations, such as `ClassVar`, by which a dataclass tells its fields."""
    markers = (typing, typing.ClassVar, dataclasses, dataclasses.InitVar, dataclasses.KW_ONLY)
    return {
        node.id
        for statement in ast.walk(text.statements[0])
        if isinstance(statement, ast.AnnAssign)
        for node in ast.walk(statement.annotation)
        if isinstance(node, ast.Name) and any(outside.get(node.id) is one for one in markers)
    }


def submodules(text: Text, outside: Outside) -> Iterator[types.ModuleType]:
    """Those that the text reaches through a package, which may not import them by itself."""
    for node in (node for one in text.statements for node in without_annotations(one)):
        if isinstance(node, ast.Attribute) and is_dotted(node):
            root, *path = ast.unparse(node).split(".")
            package = outside.get(root)
            if isinstance(package, types.ModuleType):
                name = ".".join([package.__name__, *path])
                is_automatic = name.rpartition(".")[0] in ("numpy", "scipy", "os")
                if not is_automatic and (module := sys.modules.get(name)):
                    yield module


def enclosing_class(kind: type) -> type | None:
    """The class in whose body this one is defined, if that can still be reached by its name."""
    *path, name = kind.__qualname__.split(".")
    outer = functools.reduce(attribute, path, sys.modules.get(kind.__module__))
    return outer if isinstance(outer, type) and vars(outer).get(name) is kind else None


def _changed(text: Text, splices: list[Splice]) -> Text:
    return text.spliced(splices, [])[0] if splices else text


def _put(text: Text, node: ast.AST, code: str) -> Splice:
    return Splice(text.start(node), text.end(node), [code])


def renamed(text: Text, new_names: dict[str, str]) -> Text:
    """With other names for some of the outer variables."""
    splices = []
    for node in (node for one in text.statements for node in ast.walk(one)):
        own = [getattr(node, "arg", None)] if isinstance(node, ast.arg) else []
        if isinstance(node, ast.Global | ast.Nonlocal):
            own += node.names
        elif isinstance(node, ast.Name) and new_names.get(node.id, node.id) != node.id:
            splices.append(_put(text, node, new_names[node.id]))
            own += [node.id] * (not isinstance(node.ctx, ast.Load))
        if clashes := [name for name in own if name and new_names.get(name, name) != name]:
            raise GraphModeError(f"cannot save two different variables called `{clashes[0]}`")
    return _changed(text, splices)


def named(text: Text, name: str) -> Text:
    (definition,) = text.statements
    assert isinstance(definition, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef)
    keyword = "class" if isinstance(definition, ast.ClassDef) else "def"
    header = text.string.index(keyword, text.offset(definition.lineno, definition.col_offset))
    start = text.string.find(definition.name, header + len(keyword))
    if name == definition.name or start < 0:
        return text
    return _changed(text, [Splice(start, start + len(definition.name), [name])])


def undecorated(text: Text) -> Text:
    (definition,) = text.statements
    header = text.line_start(text.offset(definition.lineno, definition.col_offset))
    return _changed(text, [Splice(text.line_start(text.start(definition)), header, [])])


def with_defaults(text: Text, function: types.FunctionType, spell: Callable[[Any], str]) -> Text:
    """With the defaults that the function has now, whatever they were computed from."""
    (definition,) = text.statements
    assert isinstance(definition, ast.FunctionDef | ast.AsyncFunctionDef)
    arguments, by_name = definition.args, function.__kwdefaults__ or {}
    pairs = list(zip(arguments.defaults[::-1], (function.__defaults__ or ())[::-1], strict=False))
    for argument, default in zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True):
        if default and argument.arg in by_name:
            pairs.append((default, by_name[argument.arg]))
    changing = [(node, value) for node, value in pairs if not isinstance(node, ast.Constant)]
    return _changed(text, [_put(text, node, spell(value)) for node, value in changing])


def out_of_its_class(text: Text, class_name: str) -> Text:
    """With what the class round a method did for it spelt out: `super()` and private names."""
    (definition,) = text.statements
    assert isinstance(definition, ast.FunctionDef | ast.AsyncFunctionDef)
    first = next((arg.arg for arg in (*definition.args.posonlyargs, *definition.args.args)), "")
    splices = []
    for node in ast.walk(definition):
        match node:
            case ast.Call(ast.Name("super"), [], []):
                splices.append(_put(text, node, f"super(__class__, {first})"))
            case ast.Attribute(attr=name) if is_private(name):
                start = text.end(node) - len(name)
                splices.append(Splice(start, start, [f"_{class_name.lstrip('_')}"]))
    return _changed(text, splices)
