"""From a live function or model to the text that a tree edits."""

import ast
import inspect
import linecache
import types
from typing import Any, NamedTuple

from ...frontend.analysis.names import class_round
from ...frontend.cpython.codegen import first_line_number
from ...frontend.cpython.source import source_of, source_path
from ...frontend.cpython.variables import closure_of
from ...ir.errors import Declined, GraphModeError
from ..analysis.outside import UNKNOWN, Outside, attribute, is_users
from ..text import Text

ENTRY_METHODS = ("construct", "forward", "__call__")


class Target(NamedTuple):
    """What a call comes down to."""

    function: Any
    receiver: Any = UNKNOWN
    method: str = ""  # the name under which the receiver's class has the function

    @property
    def key(self) -> tuple[int, int]:
        return id(self.function), id(self.receiver)


def target_of(value: object) -> Target | None:
    if type(value) is types.FunctionType:
        return Target(value)
    if type(value) is types.MethodType:
        for holder in type(value.__self__).__mro__:
            for name, member in vars(holder).items():
                if member is value.__func__ and attribute(value.__self__, name) == value:
                    return Target(member, value.__self__, name)
        return None
    if isinstance(value, type | types.ModuleType):
        return None
    found = {name: attribute(value, name) for name in ENTRY_METHODS}
    methods = {name: one for name, one in found.items() if type(one) is types.MethodType}
    call = methods.get("__call__")
    if call and is_users(call.__func__) and set(ENTRY_METHODS).isdisjoint(call.__code__.co_names):
        return target_of(call)  # calling the object never gets to its `forward`
    return next(filter(None, map(target_of, methods.values())), None)


def layers_of(function: types.FunctionType) -> list[types.FunctionType]:
    """A function, and those that `functools.wraps` says it wraps and that it holds in a cell."""
    layers = [function]
    while type(inner := vars(layers[-1]).get("__wrapped__")) is types.FunctionType:
        if inner in layers or not cells_holding(layers[-1], inner):
            break
        layers.append(inner)
    return layers


def cells_holding(function: types.FunctionType, value: object) -> list[str]:
    closure = Outside({}, closure_of(function))
    return [name for name in closure.cells if closure.get(name) is value]


def lines_of(function: types.FunctionType) -> list[str]:
    return linecache.getlines(source_path(function))


def function_text(function: types.FunctionType) -> Text:
    """The definition as the user wrote it, decorators and indentation included."""
    try:
        syntax = source_of(function).syntax
    except Declined as declined:
        raise GraphModeError(str(declined)) from None
    if isinstance(syntax, ast.Lambda):
        arguments, result = ast.unparse(syntax.args), ast.unparse(syntax.body)
        return Text(f"def function({arguments}):\n    return {result}\n")
    # A function made under `--rewrite` is not what its lines say.
    return text_at(lines_of(function), syntax) or Text(ast.unparse(syntax))


def text_at(lines: list[str], syntax: ast.stmt) -> Text | None:
    """The lines of a definition, with the comments that close its body, if they hold it."""
    first = first_line_number(syntax) - 1
    own = lines[first : syntax.end_lineno]
    try:
        block = inspect.getblock(lines[first:])
        text = Text("".join(block if len(block) > len(own) else own))
    except Exception:  # the tokenizer has errors of its own
        return None
    return text if list(map(ast.dump, text.statements)) == [ast.dump(syntax)] else None


def class_name(function: types.FunctionType) -> str:
    """The innermost class round a function, which its private names are mangled with."""
    return class_round(function.__code__.co_qualname)
