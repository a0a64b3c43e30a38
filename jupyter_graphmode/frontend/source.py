"""Finds a function's syntax. Text is trusted only if it compiles to the code that is loaded."""

import __future__

import ast
import functools
import linecache
import types
import warnings
from collections.abc import Iterator

from ..ir.errors import Declined
from .codegen import first_line_number, nested_code
from .names import Function
from .scopes import FrameLayout, frame_dependence, reads_own_frame

FUTURE_FLAGS = __future__.annotations.compiler_flag


class FunctionSource:
    """A function as the user wrote it. Code that carries hooks keeps this among its constants."""

    def __init__(self, syntax: Function, layout: FrameLayout) -> None:
        self.syntax = syntax
        self.layout = layout
        body = syntax.body
        self.body = body if isinstance(body, list) else [ast.copy_location(ast.Return(body), body)]

    @functools.cached_property
    def needs_own_frame(self) -> str:
        """Why the body cannot run anywhere but in a real call of the function; '' if it can."""
        if isinstance(self.syntax, ast.AsyncFunctionDef):
            return "it is a coroutine"
        if reads_own_frame(self.body):
            return "it looks its variables up by name"
        return frame_dependence(self.body)


def hooked_source(code: types.CodeType) -> FunctionSource | None:
    return next((value for value in code.co_consts if isinstance(value, FunctionSource)), None)


def source_of(function: types.FunctionType) -> FunctionSource:
    code = function.__code__
    found = hooked_source(code)
    if not found:
        linecache.lazycache(code.co_filename, function.__globals__)
        found = _find(code, code.co_filename)
    if not found:
        raise Declined(
            f"the source of `{function.__name__}` is missing or has changed since it was defined",
            "run its definition again",
        )
    return found


# Code objects from different files can be equal, so the file is part of the key.
@functools.lru_cache(maxsize=512)
def _find(code: types.CodeType, filename: str) -> FunctionSource | None:
    flags = code.co_flags & FUTURE_FLAGS
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            module = ast.parse("".join(linecache.getlines(filename)))
        except (SyntaxError, ValueError):
            return None
        for statement in module.body:
            if statement.end_lineno is None or statement.end_lineno < code.co_firstlineno:
                continue
            # IPython compiles each statement alone, which changes how calls on a module are coded.
            for unit in (module, ast.Module([statement], [])):
                syntax = _matching_syntax(code, unit, flags)
                if syntax:
                    outer = FrameLayout(filename, locals=frozenset(code.co_freevars), flags=flags)
                    return FunctionSource(syntax, outer.nested(syntax, code.co_qualname))
            if statement.lineno > code.co_firstlineno:
                break
    return None


def _matching_syntax(code: types.CodeType, unit: ast.Module, flags: int) -> Function | None:
    try:
        compiled = compile(unit, code.co_filename, "exec", flags, dont_inherit=True)
    except SyntaxError:
        return None
    if code not in _all_code(compiled):
        return None
    candidates = [
        node
        for node in ast.walk(unit)
        if isinstance(node, Function)
        and getattr(node, "name", "<lambda>") == code.co_name
        and first_line_number(node) == code.co_firstlineno
    ]
    # Two lambdas on one line cannot be told apart.
    return candidates[0] if len(candidates) == 1 else None


def _all_code(code: types.CodeType) -> Iterator[types.CodeType]:
    for inner in nested_code(code):
        yield inner
        yield from _all_code(inner)
