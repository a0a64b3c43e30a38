"""Runs the text of a cell in a namespace, with hooks."""

import ast
import re
import types
from typing import Any

from ..frontend.codegen import Assembler, template
from ..frontend.scopes import FrameLayout
from ..frontend.variables import is_hidden
from ..ir.errors import Declined
from .context import current_context
from .faults import faults_as_refusals
from .hooks import RESULT, Instrumenter
from .pacing import reset_hooks

_BYTECODE_READERS = re.compile("jit$|vectorize$|cfunc$|stencil$|overload")


class Cell:
    """A compiled cell. It keeps its regions, so running it again compiles nothing twice."""

    def __init__(self, tree: ast.Module, filename: str, flags: int, hooked: bool) -> None:
        statements = list(tree.body)
        if statements and isinstance(last := statements[-1], ast.Expr):
            statements[-1:] = template("RESULT = VALUE", last, RESULT=RESULT, VALUE=last.value)
        layout = FrameLayout(filename, flags=flags)
        self.filename, self.note = filename, ""
        self.steps: list[types.CodeType] | None = None
        if hooked:
            try:
                with faults_as_refusals():
                    self.steps = _with_hooks(statements, layout)
            except Declined as declined:
                self.note = f"Python  the whole cell: {declined}"
        if self.steps is None:
            self.steps = [Assembler(layout).module([statement]) for statement in statements]

    def run(self, namespace: dict[str, Any]) -> Any:
        """The value of the last statement, if that is an expression."""
        report = current_context().report
        report.filename = self.filename
        report.notes += [self.note] * bool(self.note)
        for step in self.steps or ():
            reset_hooks()
            try:
                exec(step, namespace)
                result = namespace.get(RESULT)
            finally:
                if any(map(is_hidden, step.co_names)):
                    for name in [key for key in namespace if type(key) is str and is_hidden(key)]:
                        del namespace[name]
        return result if self.steps else None


def _with_hooks(statements: list[ast.stmt], layout: FrameLayout) -> list[types.CodeType]:
    instrumenter = Instrumenter(layout, None, untouchable=_handed_to_compilers(statements))
    steps, pending = [], []
    try:
        for statement in instrumenter.block(statements, None):
            pending.append(statement)
            if not any(
                is_hidden(getattr(t, "id", "")) and t.id != RESULT
                for t in getattr(statement, "targets", ())
            ):
                steps.append(instrumenter.assembler.module(pending))
                pending = []
    except SyntaxError as error:
        raise Declined(f"with hooks it has {error.msg}") from None
    return steps


def _handed_to_compilers(statements: list[ast.stmt]) -> frozenset[str]:
    """The names in calls such as `numba.njit(f)`, which would not understand our hooks."""
    calls = (
        node
        for statement in statements
        for node in ast.walk(statement)
        if isinstance(node, ast.Call)
    )
    return frozenset(
        arg.id
        for call in calls
        for arg in call.args
        if isinstance(arg, ast.Name)
        and _BYTECODE_READERS.search(ast.unparse(call.func).partition("(")[0])
    )
