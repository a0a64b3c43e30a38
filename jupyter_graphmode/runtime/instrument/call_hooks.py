"""The hooks that stand in a call, to send it to a clone, and after a `def`."""

import ast
import copy
import functools
import types
from collections.abc import Callable
from typing import Any

from ...frontend.analysis.names import Comprehension, may_be_users
from ...frontend.cpython.codegen import expression_template, map_children
from ...frontend.cpython.source import hooked_source
from ...ir.errors import Declined
from ...ops.inputs.ownership import takes_hooks
from ..options import Options
from ..tiering.accounts import ENTRY_COST, Hook, current_aside, totals
from .clones import plain_function
from .metadata import add_metadata

_SWAP_COST = ENTRY_COST / 4

Cloner = Callable[[types.FunctionType, Options | None], types.FunctionType]


class CallHook(Hook):
    """Stands in one expression, and swaps each function that it calls for its clone."""

    def __init__(self, options: Options | None, clone: Cloner) -> None:
        super().__init__()
        self.options, self._clone = options, clone
        self._progress = totals.progress

    def __reduce__(self) -> tuple[Any, ...]:
        return CallHook, (self.options, self._clone)

    def clone(self, callee: Any) -> Any:
        if self.is_silenced():
            return callee
        is_method = type(callee) is types.MethodType
        function = callee.__func__ if is_method else callee
        if not takes_hooks(function) or hooked_source(function.__code__):
            self.earn(-_SWAP_COST)
            return callee
        # It pays its way only if the calls that it swapped have led to native code.
        self.earn(max(totals.progress - self._progress, 0) - _SWAP_COST)
        if not current_aside():
            self._progress = totals.progress
        try:
            clone = self._clone(function, self.options)
        except Declined:
            return callee  # whoever tried to inline it has reported why
        return types.MethodType(clone, callee.__self__) if is_method else clone


def calling_clones(expression: ast.expr, new_hook: Callable[[], ast.expr]) -> ast.expr:
    """`(calls to clones) if HOOK.on else (the expression)`, where the expression calls anything."""

    def with_hooked_elements(node: ast.AST) -> ast.AST:
        # A comprehension is a loop, so its element gets a hook that can sleep in mid-run.
        if not isinstance(node, ast.ListComp | ast.SetComp | ast.GeneratorExp):
            return (
                node if isinstance(node, ast.Lambda) else map_children(node, with_hooked_elements)
            )
        element = calling_clones(node.elt, new_hook)
        return map_children(node, lambda child: element if child is node.elt else child)

    def swapped(node: ast.AST) -> ast.AST:
        if isinstance(node, Comprehension | ast.Lambda):
            return node
        changed = map_children(node, swapped)
        if isinstance(changed, ast.Call) and may_be_users(changed.func):
            changed = copy.copy(changed)
            changed.func = expression_template(
                "HOOK.clone(F)", changed.func, HOOK=hook(), F=changed.func
            )
        return changed

    if not any(type(node) is ast.Call and may_be_users(node.func) for node in ast.walk(expression)):
        return expression
    hook = functools.cache(new_hook)
    plain = with_hooked_elements(expression)
    hooked = swapped(plain)
    assert isinstance(plain, ast.expr) and isinstance(hooked, ast.expr)
    if hooked is plain:
        return plain
    return expression_template("A if HOOK.on else B", expression, A=hooked, HOOK=hook(), B=plain)


class DefinitionHook(Hook):
    """Stands after a `def`, and adds the function's metadata, unless closures are made in bulk."""

    def __reduce__(self) -> tuple[Any, ...]:
        return DefinitionHook, ()

    def defined(self, function: Any) -> None:
        self.earn(-ENTRY_COST / 10)
        add_metadata(function, plain_function(function))
