"""Gives each nested operation a statement and a name of its own.

Operands move out in their order of evaluation. One stays behind only if reading it later can
neither fail nor give another object. What is evaluated conditionally or repeatedly never moves.
"""

import ast
import functools
import inspect
from collections.abc import Iterator

from ..analysis.effects import is_pure
from ..analysis.outside import UNKNOWN
from ..analysis.program import numbered, word_for
from ..analysis.scope import Scope
from ..analysis.syntax import first_value, is_dotted, operands, whole
from ..editing.layout import Layout
from ..text import Splice

_BINDS_OR_SUSPENDS = ast.NamedExpr | ast.Yield | ast.YieldFrom | ast.Await


def flatten(layout: Layout, statements: list[ast.stmt]) -> list[Splice]:
    flattener = _Flattener(layout)
    return [splice for statement in statements for splice in flattener.statement(statement)]


def is_steady(node: ast.expr, scope: Scope, at: ast.stmt, past_calls: bool = True) -> bool:
    """Whether reading this later gives the same object, without fail.

    A function may be handed a callback that nothing in sight names, so past a call its outer data
    is not steady.
    """
    value = scope.resolve(node, at)
    is_data = not (callable(value) or inspect.ismodule(value))
    is_exposed = past_calls and is_data and scope.is_function
    match node:
        case ast.Constant() | ast.UnaryOp(ast.USub(), ast.Constant(int() | float())):
            return True
        case ast.Name(name):
            holder, definitions = scope.known_definitions(name, at)
            is_safe = bool(definitions) and (holder.is_function or not is_exposed)
            return is_safe and scope.is_bound(name, at)
        case ast.Tuple() | ast.Slice():
            parts = [part for part in ast.iter_child_nodes(node) if isinstance(part, ast.expr)]
            return all(is_steady(part, scope, at, past_calls) for part in parts)
    return value is not UNKNOWN and not is_exposed


class _Flattener:
    def __init__(self, layout: Layout) -> None:
        self._layout, self._program, self._text = layout, layout.program, layout.text
        self._candidates = functools.cache(numbered)
        self._taken: set[str] = set()
        self._lines: list[str] = []

    def statement(self, statement: ast.stmt) -> list[Splice]:
        scope = self._program.scope_of(statement)
        if scope.is_class or scope.is_inspected or self._layout.is_elif(statement):
            return []
        if any(isinstance(node, _BINDS_OR_SUSPENDS) for node in scope.flow.heads[statement].nodes):
            return []
        match statement:
            case ast.AugAssign(ast.Name() as target, _, value):
                parts = [value] if is_steady(target, scope, statement) else []
            case ast.Return(ast.expr() as value) if not isinstance(value, ast.Tuple):
                parts = [value]
            case _:
                first = first_value(statement)
                parts = _movable(first) if first else []
        self._lines = []
        splices = self._name_parts(parts, scope, statement)
        return self._layout.above(statement, self._lines) + splices

    def _name_parts(self, parts: list[ast.expr], scope: Scope, at: ast.stmt) -> list[Splice]:
        parts = list(_leaves(parts))
        while parts and (is_dotted(parts[-1]) or is_steady(parts[-1], scope, at)):
            parts.pop()  # nothing moves past these
        if len(parts) == 1 and isinstance(method := parts[0], ast.Attribute):
            nodes = scope.flow.heads[at].nodes
            if any(isinstance(node, ast.Call) and node.func is method for node in nodes):
                return self._name_parts([method.value], scope, at)  # it stays a method call
        splices = []
        active = [index for index, part in enumerate(parts) if not is_pure(part, scope, at)]
        for index, part in enumerate(parts):
            if not is_steady(part, scope, at, past_calls=index < max(active, default=0)):
                inner = self._name_parts(_movable(part), scope, at)
                code = whole(self._text.rendered(part, inner))
                name = self._fresh(word_for(part))
                self._lines.append(f"{name} = {code}")
                splices.append(self._replaced(part, name, at))
        return splices

    def _fresh(self, stem: str) -> str:
        names = self._candidates(stem.strip("_") if stem.strip("_").isidentifier() else "value")
        name = next(n for n in names if self._program.is_free(n) and n not in self._taken)
        self._taken.add(name)
        return name

    def _replaced(self, part: ast.expr, name: str, at: ast.stmt) -> Splice:
        """The name for the part, and for brackets that only group it."""
        text = self._text
        start, end = text.start(part), text.end(part)
        if (text.string[start - 1], text.string[end]) == ("(", ")"):
            before = text.string[text.line_start(start) : start - 1].rstrip()
            if before.endswith((*"=+-*/@%,([", " return")) and not text.string[end + 1].isalpha():
                gap = " " * text.string[start - 2].isalpha()
                return Splice(start - 1, end + 1, [gap + name], inline=True)
        return self._layout.fitted(name, ast.Name(name), part, at)


def _movable(node: ast.expr) -> list[ast.expr]:
    """The operands. A test within a test stays: with a name, its truth would be asked twice."""
    parts = list(operands(node))
    return _movable(parts[0]) if parts and _tests(node) and _tests(parts[0], True) else parts


def _tests(node: ast.expr, or_chains: bool = False) -> bool:
    match node:
        case ast.BoolOp() | ast.IfExp() | ast.UnaryOp(ast.Not()):
            return True
    return or_chains and isinstance(node, ast.Compare) and len(node.ops) > 1


def _leaves(parts: list[ast.expr]) -> Iterator[ast.expr]:
    """The parts, with slices, which cannot stand alone, opened up."""
    for part in parts:
        if isinstance(part, ast.Tuple) and any(isinstance(e, ast.Starred) for e in part.elts):
            return
        if isinstance(part, ast.Slice | ast.Tuple):
            inner = list(operands(part))
            yield from _leaves(inner)
            if any(isinstance(n, ast.Starred | ast.GeneratorExp) for n in ast.walk(part)):
                return
        else:
            yield part
