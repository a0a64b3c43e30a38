"""Calls to the user's functions from other cells and files go to *twins*: copies with hooks.

A twin shares its original's globals, cells and defaults, and the original is never changed.
"""

from __future__ import annotations

import ast
import copy
import functools
import types
from collections.abc import Callable
from typing import Any

from ...frontend.analysis.names import Comprehension, class_round, may_be_users
from ...frontend.cpython.codegen import Assembler, expression_template, map_children, template
from ...frontend.cpython.source import FunctionSource, hooked_source, source_of
from ...frontend.cpython.variables import closure_of
from ...infer.inline import is_users
from ...ir.errors import Declined
from ..context import Options
from ..faults import faults_as_refusals
from ..tiering.accounts import ENTRY_COST, Hook, current_aside, totals
from . import instrumenter as hooks
from .metadata import annex

_SWAP_COST = ENTRY_COST / 4


def _definition(source: FunctionSource) -> ast.FunctionDef | ast.AsyncFunctionDef:
    definition = copy.copy(source.syntax)
    if isinstance(definition, ast.Lambda):
        (wrapper,) = template("def f(): BODY", definition, BODY=list(source.body))
        assert isinstance(wrapper, ast.FunctionDef)
        wrapper.name, wrapper.args = source.layout.name, definition.args
        return wrapper
    vars(definition)["type_params"] = []  # they would wrap the code in one more scope
    return definition


@functools.lru_cache(maxsize=256)
def _hooked(
    source: FunctionSource, free: tuple[str, ...], options: Options | None
) -> types.CodeType | None:
    instrumenter = hooks.Instrumenter(source.layout, options)
    hooked = instrumenter.function(_definition(source), source)
    if not instrumenter.has_hooks:
        return None
    return instrumenter.assembler.function(hooked, free, class_round(source.layout.qualname))


def _twin_code(function: types.FunctionType, options: Options | None) -> types.CodeType | None:
    with faults_as_refusals():
        return _hooked(source_of(function), function.__code__.co_freevars, options)


def _with_code(function: types.FunctionType, code: types.CodeType) -> types.FunctionType:
    cells = closure_of(function)
    closure = tuple(cells[name] for name in code.co_freevars)
    twin = types.FunctionType(
        code, function.__globals__, function.__name__, function.__defaults__, closure
    )
    twin.__kwdefaults__, twin.__qualname__ = function.__kwdefaults__, function.__qualname__
    return twin


def hooked(function: types.FunctionType, options: Options | None) -> types.FunctionType:
    """A twin for one call, without the attributes that a lasting one needs."""
    code = _twin_code(function, options)
    return _with_code(function, code) if code else function


def twin_of(function: types.FunctionType, options: Options) -> types.FunctionType:
    """A new function that does what `function` does. Raises `Declined` if it has no source."""
    twin = _twin_code(function, options)
    hooked = _with_code(function, twin or function.__code__)
    for name in functools.WRAPPER_ASSIGNMENTS:
        setattr(hooked, name, getattr(function, name))
    vars(hooked).update(vars(function))
    annex(hooked, plain_function(function))
    return hooked


@functools.lru_cache(maxsize=256)
def _plain_code(source: FunctionSource, free: tuple[str, ...]) -> types.CodeType:
    definition = _definition(source)
    return Assembler(source.layout).function(definition, free, class_round(source.layout.qualname))


def plain_function(function: types.FunctionType) -> types.FunctionType:
    """The function without hooks."""
    if not (source := hooked_source(function.__code__)):
        return function
    return _with_code(function, _plain_code(source, function.__code__.co_freevars))


class CallHook(Hook):
    """Stands in one expression, and swaps each function that it calls for its twin."""

    def __init__(self, options: Options | None) -> None:
        super().__init__()
        self.options = options
        self._progress = totals.progress

    def __reduce__(self) -> tuple[Any, ...]:
        return CallHook, (self.options,)

    def twin(self, callee: Any) -> Any:
        if self.is_silenced():
            return callee
        # It pays its way only if the calls that it let through have led to native code.
        self.earn(max(totals.progress - self._progress, 0) - _SWAP_COST)
        if not current_aside():
            self._progress = totals.progress
        is_method = type(callee) is types.MethodType
        function = callee.__func__ if is_method else callee
        if not is_users(function) or hooked_source(function.__code__):
            return callee
        try:
            code = _twin_code(function, self.options)
        except Declined:
            return callee  # whoever tried to inline it has reported why
        twin = _with_code(function, code) if code else function
        return types.MethodType(twin, callee.__self__) if is_method else twin


def calling_twins(
    expression: ast.expr, embed: Callable[[object], ast.expr], options: Options | None
) -> ast.expr:
    """`(calls to twins) if HOOK.on else (the expression)`, where the expression calls anything."""

    def with_hooked_elements(node: ast.AST) -> ast.AST:
        # A comprehension is a loop, so its element gets a hook that can sleep in mid-run.
        if not isinstance(node, ast.ListComp | ast.SetComp | ast.GeneratorExp):
            return (
                node if isinstance(node, ast.Lambda) else map_children(node, with_hooked_elements)
            )
        element = calling_twins(node.elt, embed, options)
        return map_children(node, lambda child: element if child is node.elt else child)

    def swapped(node: ast.AST) -> ast.AST:
        if isinstance(node, Comprehension | ast.Lambda):
            return node
        changed = map_children(node, swapped)
        if isinstance(changed, ast.Call) and may_be_users(changed.func):
            changed = copy.copy(changed)
            changed.func = expression_template(
                "HOOK.twin(F)", changed.func, HOOK=hook(), F=changed.func
            )
        return changed

    if not any(type(node) is ast.Call and may_be_users(node.func) for node in ast.walk(expression)):
        return expression
    hook = functools.cache(lambda: embed(CallHook(options)))
    plain = with_hooked_elements(expression)
    hooked = swapped(plain)
    assert isinstance(plain, ast.expr) and isinstance(hooked, ast.expr)
    if hooked is plain:
        return plain
    return expression_template("A if HOOK.on else B", expression, A=hooked, HOOK=hook(), B=plain)


class DefinitionHook(Hook):
    """Stands after a `def`, and gives the function its annex, unless closures are made in bulk."""

    def __reduce__(self) -> tuple[Any, ...]:
        return DefinitionHook, ()

    def defined(self, function: Any) -> None:
        self.earn(-ENTRY_COST / 10)
        annex(function, plain_function(function))
