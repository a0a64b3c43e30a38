"""Finds a function's syntax. Text is trusted only if it compiles to the code that is loaded."""

import __future__

import ast
import bisect
import functools
import inspect
import linecache
import re
import types

from ...ir.errors import Declined, Status
from ...ir.spans import Span
from ..analysis.names import CLASS_CELL, Function, children, class_round
from ..analysis.scopes import FrameLayout, frame_dependence, has_yield, reads_own_frame
from .codegen import all_code, first_line_number, quietly_compiled
from .members import spelt_out

FUTURE_FLAGS = __future__.annotations.compiler_flag
_LONG_FILE = 300  # lines
_IMPORT = re.compile(r"(from [\w.]+ )?import [\w., ]+\n")


class FunctionSource:
    """A function as the user wrote it. Code that carries hooks keeps this among its constants."""

    def __init__(self, syntax: Function, layout: FrameLayout) -> None:
        self.syntax = syntax
        self.layout = layout
        body = syntax.body
        self.body: list[ast.stmt]
        self.body = body if isinstance(body, list) else [ast.copy_location(ast.Return(body), body)]
        if class_name := class_round(layout.qualname):
            self.body = spelt_out(self.body, class_name, self._instance())

    def _instance(self) -> str:
        """The parameter that `super()` takes, if it is the built-in and has a class to take too."""
        args, layout = self.syntax.args, self.layout
        first = next((arg.arg for arg in (*args.posonlyargs, *args.args)), "")
        is_plain = CLASS_CELL in layout.free and "super" not in layout.locals | layout.cells
        return first if is_plain else ""

    @functools.cached_property
    def is_generator(self) -> bool:
        return has_yield(self.body)

    @property
    def needs_own_frame(self) -> str:
        """Why the body cannot run anywhere but in a real call of the function; '' if it can."""
        return self.why_not_inlined or "it yields" * self.is_generator

    @functools.cached_property
    def why_not_inlined(self) -> str:
        if isinstance(self.syntax, ast.AsyncFunctionDef):
            return "it is a coroutine"
        if reads_own_frame(self.body):
            return "it looks its variables up by name"
        return frame_dependence(self.body, may_yield=True)


def hooked_source(code: types.CodeType) -> FunctionSource | None:
    return next((value for value in code.co_consts if isinstance(value, FunctionSource)), None)


def source_path(function: types.FunctionType) -> str:
    path = function.__code__.co_filename
    return str(function.__globals__.get("__file__", path)) if path.startswith("<frozen ") else path


def source_of(function: types.FunctionType) -> FunctionSource:
    code = function.__code__
    found = hooked_source(code)
    if not found:
        path = source_path(function)
        linecache.lazycache(path, function.__globals__)
        found = _find(code, path)
    if not found:
        raise Declined(
            f"the source of `{function.__name__}` is missing or has changed since it was defined",
            "run its definition again",
            status=Status.NO_SOURCE,
        )
    return found


# Code objects from different files can be equal, so the file is part of the key.
@functools.lru_cache(maxsize=512)
def _find(code: types.CodeType, path: str) -> FunctionSource | None:
    flags = code.co_flags & FUTURE_FLAGS
    code = code.replace(co_flags=code.co_flags & ~inspect.CO_ITERABLE_COROUTINE)  # a decorator's
    syntax = _syntax_in(_excerpt(linecache.getlines(path), code.co_firstlineno), code, flags)
    if not syntax:
        linecache.checkcache(path)  # the file may have been edited and reloaded
        text = "".join(linecache.getlines(path))
        syntax = _syntax_in(text, code, flags) or _moved_syntax(text, code, flags)
    if not syntax:
        return None
    outer = FrameLayout(code.co_filename, locals=frozenset(code.co_freevars), flags=flags)
    return FunctionSource(syntax, outer.nested(syntax, code.co_qualname))


def _excerpt(lines: list[str], line: int) -> str:
    """Of a long file, only the definition round that line and the imports keep their text."""
    starts = [k for k, text in enumerate(lines) if text.startswith(("def ", "class "))]
    if len(lines) < _LONG_FILE or not starts:
        return "".join(lines)
    is_decorated = lines[line - 1 : line] and lines[line - 1].startswith("@")
    own = max(bisect.bisect_left(starts, line) - (not is_decorated), 0)
    start, stop = [*starts, len(lines), len(lines)][own : own + 2]
    while lines[stop - 1].startswith("@"):
        stop -= 1
    kept = range(min(start, line - 1), stop)
    return "".join(
        text if k in kept or _IMPORT.fullmatch(text) else "\n" for k, text in enumerate(lines)
    )


def _syntax_in(text: str, code: types.CodeType, flags: int) -> Function | None:
    statements, loadable = _read(text, flags)
    line = code.co_firstlineno
    around = [s for s in statements if _covers(s, line)]
    # IPython compiles each statement alone, which changes how calls on a module are coded.
    if code not in loadable and not any(code in _code_in([s], flags) for s in around):
        return None
    candidates = [
        node
        for node in _over_line(around, line)
        if isinstance(node, Function)
        and getattr(node, "name", "<lambda>") == code.co_name
        and first_line_number(node) == line
    ]
    if len(candidates) == 1:
        return candidates[0]
    lambdas = [node for node in candidates if isinstance(node, ast.Lambda) and _is_of(node, code)]
    # What lies in a lambda's body also lies in the bodies round it, which come first.
    return lambdas[-1] if lambdas else None


def _over_line(statements: list[ast.stmt], line: int) -> list[ast.AST]:
    """Outermost first, all but what is inside a statement on other lines."""
    found: list[ast.AST] = list(statements)
    for node in found:
        if not isinstance(node, ast.stmt) or _covers(node, line):
            found += children(node)
    return found


def _covers(statement: ast.stmt, line: int) -> bool:
    return first_line_number(statement) <= line <= (statement.end_lineno or line)


def _moved_syntax(text: str, code: types.CodeType, flags: int) -> Function | None:
    """The same `def` on other lines, as `%autoreload` leaves it when it patches a module."""
    statements, _ = _read(text, flags)
    wanted = _without_place(code)
    for statement in statements:
        for node in ast.walk(statement):
            if isinstance(node, ast.FunctionDef) and node.name == code.co_name:
                made = _code_in(text, flags) + _code_in([statement], flags)
                here = (one for one in made if one.co_firstlineno == first_line_number(node))
                if wanted in map(_without_place, here):
                    return node
    return None


def _without_place(code: types.CodeType) -> types.CodeType:
    constants = (_without_place(c) if type(c) is types.CodeType else c for c in code.co_consts)
    return code.replace(co_firstlineno=1, co_linetable=b"", co_consts=tuple(constants))


def _is_of(syntax: ast.Lambda, code: types.CodeType) -> bool:
    """Whether the code was made from something in this lambda's body."""
    body = Span.of(syntax.body, code.co_filename)
    starts = [(line, col or 0) for line, _, col, end in code.co_positions() if line and end]
    if starts:
        first, last = (body.line, body.column), (body.end_line, body.end_column)
        return any(first <= start < last for start in starts)
    # Python 3.12 gives no position to a body that is a constant.
    alone = _code_in([ast.copy_location(ast.Expr(syntax), syntax)], 0)
    return any(code == one.replace(co_flags=code.co_flags) for one in alone)


@functools.lru_cache(maxsize=16)
def _read(text: str, flags: int) -> tuple[list[ast.stmt], list[types.CodeType]]:
    """A file's statements, and the code of all that it defines."""
    try:
        statements = quietly_compiled(text, "<source>", flags | ast.PyCF_ONLY_AST).body
    except (SyntaxError, ValueError):
        return [], []
    return statements, _code_in(text, flags)


def _code_in(source: str | list[ast.stmt], flags: int) -> list[types.CodeType]:
    unit = source if isinstance(source, str) else ast.Module(source, [])
    try:
        return all_code(quietly_compiled(unit, "<source>", flags | ast.PyCF_ALLOW_TOP_LEVEL_AWAIT))[
            1:
        ]
    except SyntaxError:
        return []
