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
from ..fast_entry.pricing import has_enough_work
from ..options import Options
from ..tiering.accounts import ENTRY_COST, Hook, current_aside, totals
from .callbacks import LambdaHook, offer
from .clones import Cloner, plain_function
from .metadata import add_metadata

_SWAP_COST = ENTRY_COST / 4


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

    def passed(self, argument: Any) -> Any:
        """The callee may be a library that calls it back."""
        offer(argument, self._clone)
        return argument


def calling_clones(
    expression: ast.expr, new_hook: Callable[[type[CallHook | LambdaHook]], ast.expr]
) -> ast.expr:
    """`(calls to clones) if HOOK.on else (the expression)`, where the expression calls anything."""

    def with_hooked_elements(node: ast.AST) -> ast.AST:
        if isinstance(node, ast.Lambda):
            if not has_enough_work([node.body]):
                return node
            code = "HOOK.made(F) if HOOK.on else F"
            return expression_template(code, node, HOOK=new_hook(LambdaHook), F=node)
        # A comprehension is a loop, so its element gets a hook that can sleep in mid-run.
        if not isinstance(node, ast.ListComp | ast.SetComp | ast.GeneratorExp):
            return map_children(node, with_hooked_elements)
        element = calling_clones(node.elt, new_hook)
        return map_children(node, lambda child: element if child is node.elt else child)

    def swapped(node: ast.AST) -> ast.AST:
        if isinstance(node, Comprehension | ast.Lambda):
            return node
        changed = map_children(node, swapped)
        if isinstance(changed, ast.Call) and _may_call_users(changed):
            changed = copy.copy(changed)
            changed.args = list(map(passed, changed.args))
            changed.keywords = [map_children(one, passed) for one in changed.keywords]  # type: ignore[misc]
            changed.func = expression_template(
                "HOOK.clone(F)", changed.func, HOOK=hook(), F=changed.func
            )
        return changed

    def passed(argument: Any) -> Any:
        if not isinstance(argument, ast.Name | ast.Attribute):
            return argument
        return expression_template("HOOK.passed(X)", argument, HOOK=hook(), X=argument)

    if not any(type(node) is ast.Lambda or _may_call_users(node) for node in ast.walk(expression)):
        return expression
    hook = functools.cache(functools.partial(new_hook, CallHook))
    plain = with_hooked_elements(expression)
    hooked = swapped(plain)
    assert isinstance(plain, ast.expr) and isinstance(hooked, ast.expr)
    if hooked is plain:
        return plain
    return expression_template("A if HOOK.on else B", expression, A=hooked, HOOK=hook(), B=plain)


def _may_call_users(node: ast.AST) -> bool:
    """The calls of our own hooks are on constants."""
    if type(node) is not ast.Call or type(getattr(node.func, "value", None)) is ast.Constant:
        return False
    return may_be_users(node.func)


class DefinitionHook(Hook):
    """Stands after a `def`, and adds the function's metadata, unless closures are made in bulk."""

    def __reduce__(self) -> tuple[Any, ...]:
        return DefinitionHook, ()

    def defined(self, function: Any) -> None:
        self.earn(-ENTRY_COST / 10)
        add_metadata(function, plain_function(function))
