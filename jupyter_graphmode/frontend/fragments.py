"""Runs some of the user's statements in CPython, away from the frame in which they were written.

A fragment has that frame's name, file, line numbers, globals and cells, so its errors read the same.
Its plain locals are copied in before and out after, whichever way it ends.
"""

import ast
import copy
import sys
import types
from collections.abc import Iterable
from typing import Any

from ..ir.nodes import UNDEFINED
from .codegen import Assembler, first_line, template
from .names import names_in
from .variables import Variables, is_hidden

_SLOTS = "<slots>"


class _Copier:
    def copy_out(self, slots: dict[str, Any], names: Iterable[str]) -> None:
        current = sys._getframe(1).f_locals
        for name in names:
            if name in current:
                slots[name] = current[name]
            else:
                slots.pop(name, None)


class Fragment:
    def __init__(self, statements: list[ast.stmt], assembler: Assembler) -> None:
        self._is_function = assembler.layout.is_function
        build = _as_function if self._is_function else lambda code, _: assembler.module(code)
        self._code: types.CodeType = build(statements, assembler)

    def run(self, variables: Variables) -> Any:
        """The value of the `return` that ran, or UNDEFINED if none did."""
        if not self._is_function:
            exec(self._code, variables.globals)
            return UNDEFINED
        closure = tuple(variables.cells[name] for name in self._code.co_freevars)
        return types.FunctionType(self._code, variables.globals, closure=closure)(variables.locals)


def _as_function(statements: list[ast.stmt], assembler: Assembler) -> types.CodeType:
    layout, at = assembler.layout, first_line(statements[0])
    names = names_in(statements)
    slots = sorted(layout.locals | set(filter(is_hidden, names.reads | names.binds)))
    prologue: list[ast.stmt] = []
    if shared := sorted(layout.cells):
        prologue.append(ast.copy_location(ast.Nonlocal(shared), at))
    if outside := sorted(names.binds - layout.cells - set(slots)):
        prologue.append(ast.copy_location(ast.Global(outside), at))
    for name in slots:
        key = ast.Constant(name)
        prologue += template("if KEY in S: NAME = S[KEY]", at, KEY=key, NAME=name, S=_SLOTS)
    (definition,) = template(
        "def f(slots):\n PROLOGUE\n try: BODY\n finally: COPIER.copy_out(S, NAMES)\n return NOTHING",
        at,
        PROLOGUE=prologue,
        BODY=_movable(statements),
        COPIER=assembler.embed(_Copier()),
        S=_SLOTS,
        NAMES=assembler.embed(tuple(sorted(names.binds.intersection(slots)))),
        NOTHING=assembler.embed(UNDEFINED),
    )
    assert isinstance(definition, ast.FunctionDef)
    definition.name, definition.args.args[0].arg = layout.name, _SLOTS
    return assembler.function(definition, layout.cells)


def _movable(statements: list[ast.stmt]) -> list[ast.stmt]:
    """Drop the declarations that would clash with the fragment's own."""

    class Cleaner(ast.NodeTransformer):
        def visit(self, node: ast.AST) -> ast.AST:
            if isinstance(node, ast.Global | ast.Nonlocal):
                return ast.copy_location(ast.Pass(), node)
            if isinstance(node, ast.AnnAssign):
                node.simple = 0  # Python refuses to annotate a bare name that is `nonlocal`
            nested = isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef)
            return node if nested else self.generic_visit(node)

    clashing = ast.Global | ast.Nonlocal | ast.AnnAssign
    if any(isinstance(node, clashing) for part in statements for node in ast.walk(part)):
        return Cleaner().generic_visit(ast.Module(copy.deepcopy(statements), [])).body  # type: ignore[attr-defined, no-any-return]
    return statements
