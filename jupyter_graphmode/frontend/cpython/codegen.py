"""Builds syntax round the user's own statements, and compiles it with live objects as constants.

An object that is a constant of the code needs no name in the user's namespace and travels with the
function when it is pickled.
"""

import ast
import functools
import inspect
import types
import uuid
import warnings
from collections.abc import Callable, Iterable
from typing import Any

from ..analysis.scopes import FrameLayout

_TOKEN = uuid.uuid4().hex
_OUTER = "<outer>"

Syntax = ast.expr | list[ast.stmt] | str


_Place = dict[str, int]
_Builder = Callable[[dict[str, Syntax], _Place], Any]


def template(text: str, at: ast.stmt | ast.expr, **parts: Syntax) -> list[ast.stmt]:
    """Parse our own `text`, placed at `at`, with each name in `parts` replaced.

    A string is a variable's name. A list of statements replaces a line that holds only the name.
    """
    place = {name: getattr(at, name) for name in ast.stmt._attributes}
    statements: list[ast.stmt] = _builder_of(text)(parts, place)
    return statements


@functools.cache
def _builder_of(text: str) -> _Builder:
    """Each hook takes several templates, so a template becomes the Python that builds it."""

    def spelt(node: Any) -> str:
        match node:
            case list():
                return f"[{', '.join(map(spelt, node))}]"
            case ast.Expr(ast.Name(name)):
                return f"*line(parts, {name!r}, place)"
            case ast.Name(name, context):
                return f"name(parts, {name!r}, {spelt(context)}, place)"
            case ast.AST():
                fields = [spelt(getattr(node, key)) for key in node._fields]
                fields += ["**place"] * bool(node._attributes)
                return f"ast.{type(node).__name__}({', '.join(fields)})"
        return repr(node)

    names = {"ast": ast, "line": _line, "name": _name}
    builder: _Builder = eval(f"lambda parts, place: {spelt(ast.parse(text).body)}", names)
    return builder


def _line(parts: dict[str, Syntax], name: str, place: Any) -> list[ast.stmt]:
    if isinstance(part := parts.get(name), list):
        return part or [ast.Pass(**place)]
    return [ast.Expr(_name(parts, name, ast.Load(), place), **place)]


def _name(parts: dict[str, Syntax], name: str, context: ast.expr_context, place: Any) -> ast.expr:
    part = parts.get(name, name)
    assert not isinstance(part, list)
    if isinstance(part, str):
        return ast.Name(part, context, **place)
    if hasattr(part, "lineno"):
        return part
    vars(part).update(place)
    return ast.fix_missing_locations(part)


def expression_template(text: str, at: ast.stmt | ast.expr, **parts: Syntax) -> ast.expr:
    (statement,) = template(text, at, **parts)
    assert isinstance(statement, ast.Expr)
    return statement.value


def map_children(node: ast.AST, change: Callable[[ast.AST], ast.AST]) -> ast.AST:
    """`node` with each child changed; a copy if any is, so that the original stays as it is."""
    fields: dict[str, Any] = {}
    for name, value in ast.iter_fields(node):
        if isinstance(value, list):
            value = [change(item) if isinstance(item, ast.AST) else item for item in value]
        fields[name] = change(value) if isinstance(value, ast.AST) else value
    if all(
        value == getattr(node, name) or value is getattr(node, name)
        for name, value in fields.items()
    ):
        return node
    return ast.copy_location(type(node)(**fields), node)


def first_line(statement: ast.stmt) -> ast.stmt:
    """A place on the statement's first line, so that our code never seems to span its body."""
    line, column = statement.lineno, statement.col_offset
    return ast.Pass(lineno=line, end_lineno=line, col_offset=column, end_col_offset=column)


def first_line_number(definition: ast.stmt | ast.expr) -> int:
    """A function's `co_firstlineno`."""
    return min(node.lineno for node in (definition, *getattr(definition, "decorator_list", ())))


def quietly_compiled(source: str | ast.Module, filename: str, flags: int = 0) -> Any:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # they are for whoever compiles the user's text to run it
        return compile(source, filename, "exec", flags, dont_inherit=True)


class Assembler:
    """Compiles one piece of code."""

    def __init__(self, layout: FrameLayout) -> None:
        self.layout = layout
        self._objects: dict[str, object] = {}
        self._attached: dict[tuple[str, int], object] = {}

    def embed(self, value: object) -> ast.expr:
        placeholder = f"{_TOKEN} {len(self._objects)}"
        self._objects[placeholder] = value
        return ast.Constant(placeholder)

    def attach(self, definition: ast.FunctionDef | ast.AsyncFunctionDef, value: object) -> None:
        """Make `value` a constant of the function's code, though nothing there uses it."""
        self._attached[definition.name, first_line_number(definition)] = value

    def module(self, statements: list[ast.stmt]) -> types.CodeType:
        return self._link(self._compile(statements), "", "")

    def function(
        self, definition: ast.stmt, free: Iterable[str], class_name: str = ""
    ) -> types.CodeType:
        """The code of `definition`, compiled as if the names `free` were in an outer function."""
        assert isinstance(definition, ast.FunctionDef | ast.AsyncFunctionDef)
        body: list[ast.stmt] = [definition]
        path = [_OUTER, definition.name]
        if class_name:
            body = template("class C: BODY", definition, BODY=body)
            vars(body[0])["name"] = class_name
            path.insert(1, class_name)
        free = sorted(set(free) - ({"__class__"} if class_name else set()))
        for name in free:
            body += template("NAME = None", definition, NAME=name)
        if path[1] not in free:
            # Defining it must not turn the function's own name into a variable of the wrapper.
            body.insert(0, ast.copy_location(ast.Global([path[1]]), definition))
        outer = template("def f(): BODY", definition, BODY=body)
        vars(outer[0])["name"] = _OUTER
        code = self._compile(outer)
        for name in path:
            code = [c for c in nested_code(code) if c.co_name == name][-1]
        return self._link(code, code.co_qualname, self.layout.qualname)

    def _compile(self, statements: list[ast.stmt]) -> types.CodeType:
        tree, layout = ast.Module(statements, []), self.layout
        code: types.CodeType = quietly_compiled(tree, layout.filename, layout.flags)
        return code

    def _link(self, code: types.CodeType, old_prefix: str, new_prefix: str) -> types.CodeType:
        """Put the live objects in, and give nested definitions their real qualified names."""
        qualname = code.co_qualname
        if f"{qualname}.".startswith(f"{old_prefix}."):
            qualname = new_prefix + qualname.removeprefix(old_prefix)
        is_class = not code.co_flags & inspect.CO_OPTIMIZED

        def link(value: object) -> object:
            if isinstance(value, types.CodeType):
                return self._link(value, old_prefix, new_prefix)
            if not isinstance(value, str):
                return value
            if is_class and value == code.co_qualname:
                return qualname
            return self._objects.get(value, value)

        attached = self._attached.get((code.co_name, code.co_firstlineno))
        return code.replace(
            co_consts=(*map(link, code.co_consts), *[attached] * bool(attached)),
            co_qualname=qualname,
        )


def nested_code(code: types.CodeType) -> list[types.CodeType]:
    return [value for value in code.co_consts if isinstance(value, types.CodeType)]


def all_code(code: types.CodeType) -> list[types.CodeType]:
    """This code, and then all that is nested in it at any depth."""
    return [code, *(one for inner in nested_code(code) for one in all_code(inner))]
