"""Calls to the user's functions from other cells and files go to *twins*: copies with hooks.

A twin shares its original's globals, cells and defaults, and the original is never changed.
"""

from __future__ import annotations

import ast
import builtins
import contextlib
import copy
import functools
import itertools
import types
from collections.abc import Sequence
from typing import Any, NamedTuple

from ..frontend.codegen import Assembler, expression_template, map_children, template
from ..frontend.names import Comprehension
from ..frontend.source import FunctionSource, hooked_source, source_of
from ..frontend.variables import is_hidden
from ..ir.errors import Declined
from ..passes.inline import is_users
from . import hooks
from .context import Options
from .faults import faults_as_refusals
from .pacing import ENTRY_COST, Hook

_BUILT_IN_METHODS = frozenset(
    {*dir(str), "append", "extend", "get", "items", "keys", "pop", "values"}
)


class _Twin(NamedTuple):
    code: types.CodeType
    regions: Sequence[Hook]


@functools.lru_cache(maxsize=256)
def _hooked(source: FunctionSource, free: tuple[str, ...], options: Options | None) -> _Twin | None:
    definition = source.syntax
    if isinstance(definition, ast.Lambda):
        (wrapper,) = template("def f(): BODY", definition, BODY=list(source.body))
        assert isinstance(wrapper, ast.FunctionDef)
        wrapper.name, wrapper.args = source.layout.name, definition.args
        definition = wrapper
    instrumenter = hooks.Instrumenter(source.layout, options)
    hooked = instrumenter.function(definition, source)
    if not instrumenter.hook_count:
        return None
    vars(hooked)["type_params"] = []  # they would wrap the code in one more scope
    code = instrumenter.assembler.function(hooked, free, _class_name(source.layout.qualname))
    return _Twin(code, instrumenter.regions)


def _class_name(qualname: str) -> str:
    """The innermost class round a function, which its private names are mangled with."""
    parts = qualname.split(".")
    classes = [name for name, after in itertools.pairwise(parts) if "<locals>" not in (name, after)]
    return classes[-1] if classes else ""


def _twin_code(function: types.FunctionType, options: Options | None) -> _Twin | None:
    with faults_as_refusals():
        return _hooked(source_of(function), function.__code__.co_freevars, options)


def _with_code(function: types.FunctionType, code: types.CodeType) -> types.FunctionType:
    cells = dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))
    closure = tuple(cells[name] for name in code.co_freevars)
    twin = types.FunctionType(
        code, function.__globals__, function.__name__, function.__defaults__, closure
    )
    twin.__kwdefaults__, twin.__qualname__ = function.__kwdefaults__, function.__qualname__
    return twin


def twin_of(function: types.FunctionType, options: Options) -> types.FunctionType:
    """A new function that does what `function` does. Raises `Declined` if it has no source."""
    twin = _twin_code(function, options)
    return _with_code(function, twin.code if twin else function.__code__)


class CallHook(Hook):
    """Stands in one expression, and swaps each function that it calls for its twin."""

    def __init__(self, options: Options | None) -> None:
        super().__init__()
        self.options = options

    def __reduce__(self) -> tuple[Any, ...]:
        return CallHook, (self.options,)

    def twin(self, callee: Any) -> Any:
        is_method = type(callee) is types.MethodType
        function = callee.__func__ if is_method else callee
        twin = None
        if self.on and is_users(function) and not hooked_source(function.__code__):
            # Whoever tried to inline it has reported a refusal already.
            with contextlib.suppress(Declined):
                twin = _twin_code(function, self.options)
        if not twin or not any(region.on for region in twin.regions):
            self.earn(-ENTRY_COST / 4)
        if not twin:
            return callee
        hooked = _with_code(function, twin.code)
        return types.MethodType(hooked, callee.__self__) if is_method else hooked


def calling_twins(expression: ast.expr, assembler: Assembler, options: Options | None) -> ast.expr:
    """`(calls to twins) if HOOK.on else (the expression)`, where the expression calls anything."""

    def with_hooked_elements(node: ast.AST) -> ast.AST:
        # A comprehension is a loop, so its element gets a hook that can sleep in mid-run.
        if not isinstance(node, ast.ListComp | ast.SetComp | ast.GeneratorExp):
            return (
                node if isinstance(node, ast.Lambda) else map_children(node, with_hooked_elements)
            )
        element = calling_twins(node.elt, assembler, options)
        return map_children(node, lambda child: element if child is node.elt else child)

    def swapped(node: ast.AST) -> ast.AST:
        if isinstance(node, Comprehension | ast.Lambda):
            return node
        changed = map_children(node, swapped)
        if isinstance(changed, ast.Call) and _may_be_users(changed.func):
            changed = copy.copy(changed)
            changed.func = expression_template(
                "HOOK.twin(F)", changed.func, HOOK=hook, F=changed.func
            )
        return changed

    plain, hook = with_hooked_elements(expression), assembler.embed(CallHook(options))
    hooked = swapped(plain)
    assert isinstance(plain, ast.expr) and isinstance(hooked, ast.expr)
    if hooked is plain:
        return plain
    return expression_template("A if HOOK.on else B", expression, A=hooked, HOOK=hook, B=plain)


def _may_be_users(callee: ast.expr) -> bool:
    """Built-in names and the methods of built-in types are not worth a hook's few nanoseconds."""
    if isinstance(callee, ast.Name):
        return not hasattr(builtins, callee.id) and not is_hidden(callee.id)
    return getattr(callee, "attr", "") not in _BUILT_IN_METHODS
