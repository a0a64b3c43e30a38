"""A *clone* is a function with other code for the same source: with hooks, or without.

A clone shares its original's globals, cells and defaults, and the original is never changed.
"""

import ast
import copy
import functools
import types
from collections.abc import Callable

from ...frontend.analysis.names import class_round
from ...frontend.cpython.codegen import Assembler, template
from ...frontend.cpython.source import FunctionSource, hooked_source
from ...frontend.cpython.variables import closure_of
from ..options import Options

Cloner = Callable[[types.FunctionType, Options | None], types.FunctionType]


def definition_of(source: FunctionSource) -> ast.FunctionDef | ast.AsyncFunctionDef:
    definition = copy.copy(source.syntax)
    if isinstance(definition, ast.Lambda):
        (wrapper,) = template("def f(): BODY", definition, BODY=list(source.body))
        assert isinstance(wrapper, ast.FunctionDef)
        wrapper.name, wrapper.args = source.layout.name, definition.args
        return wrapper
    vars(definition)["type_params"] = []  # they would wrap the code in one more scope
    return definition


def with_code(
    function: types.FunctionType, code: types.CodeType, **more: types.CellType
) -> types.FunctionType:
    cells = closure_of(function) | more
    closure = tuple(cells[name] for name in code.co_freevars)
    clone = types.FunctionType(
        code, function.__globals__, function.__name__, function.__defaults__, closure
    )
    clone.__kwdefaults__, clone.__qualname__ = function.__kwdefaults__, function.__qualname__
    return clone


@functools.lru_cache(maxsize=256)
def _plain_code(source: FunctionSource, free: tuple[str, ...]) -> types.CodeType:
    definition = definition_of(source)
    return Assembler(source.layout).function(definition, free, class_round(source.layout.qualname))


def plain_function(function: types.FunctionType) -> types.FunctionType:
    """The function without hooks."""
    if not (source := hooked_source(function.__code__)):
        return function
    return with_code(function, _plain_code(source, function.__code__.co_freevars))
