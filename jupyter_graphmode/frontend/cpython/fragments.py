"""Runs some of the user's statements in CPython, away from the frame in which they were written.

A fragment has that frame's name, parameters, file, line numbers, globals and cells, so its errors
read the same, and it can have that frame's caller. Its plain locals are copied in before and out
after, whichever way it ends.
"""

import ast
import sys
import traceback
import types
from collections.abc import Iterable
from typing import Any, TypeVar, cast

from ...ir.nodes import UNDEFINED
from ..analysis.names import Function, names_in
from ..analysis.scopes import FrameLayout
from .callers import restore_caller, set_caller
from .codegen import Assembler, first_line, map_children, template
from .variables import Variables, is_hidden, unbound_local

_SLOTS, _CALLER = "<slots>", "<caller>"

_Node = TypeVar("_Node", bound=ast.AST)


class _Edges:
    def enter(self, caller: types.FrameType | None) -> None:
        if caller:
            set_caller(sys._getframe(1), caller)

    def leave(self, slots: dict[str, Any], names: Iterable[str]) -> None:
        restore_caller(sys._getframe(1))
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

    def run(self, variables: Variables, caller: types.FrameType | None = None) -> Any:
        """The value of the `return` that ran, or UNDEFINED if none did."""
        if not self._is_function:
            exec(self._code, variables.globals)
            return UNDEFINED
        cells = variables.cells | {
            _SLOTS: types.CellType(variables.locals),
            _CALLER: types.CellType(caller),
        }
        closure = tuple(cells[name] for name in self._code.co_freevars)
        function = types.FunctionType(self._code, variables.globals, closure=closure)
        try:
            return function(*[None] * self._code.co_argcount)
        except NameError as error:
            if not self._read_own_empty_cell(error, variables.layout):
                raise
            corrected = unbound_local(str(error.name)).with_traceback(error.__traceback__)
            corrected.__context__ = error.__context__
        raise corrected

    def _read_own_empty_cell(self, error: NameError, layout: FrameLayout) -> bool:
        """The frame's own cells are free variables here, for which Python has another error."""
        *_, (innermost, _) = traceback.walk_tb(error.__traceback__)
        return innermost.f_code is self._code and error.name in layout.cells - layout.free


def _as_function(statements: list[ast.stmt], assembler: Assembler) -> types.CodeType:
    layout, at = assembler.layout, first_line(statements[0])
    names = names_in(statements)
    slots = sorted(layout.locals | set(filter(is_hidden, names.reads | names.binds)))
    prologue: list[ast.stmt] = []
    if shared := sorted(layout.cells & (names.reads | names.binds)):
        prologue.append(ast.copy_location(ast.Nonlocal(shared), at))
    if outside := sorted(names.binds - layout.cells - set(slots)):
        prologue.append(ast.copy_location(ast.Global(outside), at))
    for name in slots:
        code = "if KEY in S: NAME = S[KEY]" + "\nelse: del NAME" * (name in layout.parameters)
        prologue += template(code, at, KEY=ast.Constant(name), NAME=name, S=_SLOTS)
    (definition,) = template(
        "def f():\n PROLOGUE\n try:\n  EDGES.enter(CALLER)\n  BODY\n"
        " finally: EDGES.leave(S, NAMES)\n return END",
        at,
        PROLOGUE=prologue,
        BODY=[_movable(statement) for statement in statements],
        EDGES=assembler.embed(_Edges()),
        CALLER=_CALLER,
        S=_SLOTS,
        NAMES=assembler.embed(tuple(sorted(names.binds.intersection(slots)))),
        END=assembler.embed(UNDEFINED),
    )
    assert isinstance(definition, ast.FunctionDef)
    definition.name = layout.name
    definition.args.args = [ast.copy_location(ast.arg(name), at) for name in layout.parameters]
    return assembler.function(definition, layout.cells | {_SLOTS, _CALLER})


def _movable(node: _Node) -> _Node:
    """Drop the declarations that would clash with the fragment's own."""
    changed: ast.AST = node
    if isinstance(node, ast.Global | ast.Nonlocal):
        changed = ast.copy_location(ast.Pass(), node)
    elif isinstance(node, ast.AnnAssign):
        # Python refuses to annotate a bare name that is `nonlocal`, but not one in brackets.
        bracketed = ast.AnnAssign(node.target, node.annotation, node.value, simple=0)
        changed = ast.copy_location(bracketed, node)
    elif not isinstance(node, ast.expr | Function | ast.ClassDef):
        changed = map_children(node, _movable)
    return cast(_Node, changed)
