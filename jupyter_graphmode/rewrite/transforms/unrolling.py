"""Writes a short `for` loop out, as an assignment and a copy of the body for each item.

The loop variable is still assigned, so closures and later statements see what they saw before.
"""

import ast

from ...frontend.analysis.names import free_jumps, names_in, walk_statements
from ..analysis.constants import constant
from ..analysis.outside import UNKNOWN, items_of
from ..analysis.scope import Scope
from ..analysis.syntax import whole
from ..editing.layout import Layout
from ..editing.values import literal_text
from ..text import Piece, Splice
from .flattening import is_steady
from .folding import would_show_result

MAX_STATEMENTS = 5000  # nested loops multiply

_RESIZERS = frozenset({"append", "clear", "extend", "insert", "pop", "remove"})


def unroll(layout: Layout, statements: list[ast.stmt], limit: int) -> list[Splice]:
    """One round: a loop inside an unrolled one waits for the next."""
    program, splices, done_until = layout.program, [], 0
    room = MAX_STATEMENTS - len(program.places)
    dropped: set[ast.stmt] = set()
    for loop in statements:
        if not isinstance(loop, ast.For) or layout.text.start(loop) < done_until:
            continue
        scope, names = program.scope_of(loop), names_in(loop.body)
        if free_jumps(loop.body) - {ast.Return} or names.globals or names.nonlocals:
            continue
        items = _items(loop, scope, limit)
        if items is None or len(items) > limit:
            continue
        growth = len(items) * (len(walk_statements(loop.body)) + 1)
        if growth > room or not (items or (not loop.orelse and scope.can_drop([loop], dropped))):
            continue
        room, done_until = room - growth, layout.text.end(loop)
        splices.append(layout.replaced(loop, _written_out(layout, loop, items)))
    return splices


def _written_out(layout: Layout, loop: ast.For, items: list[str]) -> list[Piece]:
    target, body = whole(layout.text.of(loop.target)), layout.lifted(loop.body, loop)
    comment = f"# unrolled: `for {ast.unparse(loop.target)} in {ast.unparse(loop.iter)}`"
    pieces: list[Piece] = [layout.as_lines([*layout.header_comments(loop), comment], loop)]
    for item in items:
        pieces += layout.as_lines([f"{target} = {item}"], loop), *body
    pieces += layout.lifted(loop.orelse, loop)
    if not items or would_show_result(layout, loop, loop.orelse or loop.body):
        pieces.append(layout.as_lines(["pass"], loop))
    return pieces


def _items(loop: ast.For, scope: Scope, limit: int) -> list[str] | None:
    """Code for each item, or for more than `limit` of them; None if they are not known."""
    text, rebound = scope.outline.text, names_in([loop]).binds
    match loop.iter:
        case ast.Call(callee, arguments, []) if scope.resolve(callee, loop) is range:
            try:
                steps = range(*(constant(argument, scope, loop) for argument in arguments))
            except (TypeError, ValueError):
                return None
            return [str(step) for step in steps[: limit + 1]]
        case ast.Tuple(elements) | ast.List(elements):
            # The loop reads all of them before its first step.
            if names_in(elements).reads & rebound:
                return None
            is_known = all(is_steady(element, scope, loop) for element in elements)
            return [whole(text.of(element)) for element in elements] if is_known else None
    value = constant(loop.iter, scope, loop)
    if isinstance(value, tuple | str):
        return [literal_text(item) for item in value[: limit + 1]]
    value = scope.resolve(loop.iter, loop)
    if value is UNKNOWN or names_in([loop.iter]).reads & rebound or not items_of(value):
        return None
    if type(value) is tuple or (type(value) is list and _is_fixed_stack(value, scope)):
        return [f"{ast.unparse(loop.iter)}[{index}]" for index in range(len(value))]
    return None


def _is_fixed_stack(layers: list[object], scope: Scope) -> bool:
    """Whether this is a list of callables, and nothing in reach could change a list's length."""
    outline = scope.outline
    for node in (node for statement in outline.text.statements for node in ast.walk(statement)):
        match node:
            case ast.Delete() | ast.Subscript(slice=ast.Slice(), ctx=ast.Store()):
                return False
            case ast.AugAssign(value=ast.List() | ast.Tuple()):
                return False
    return all(map(callable, layers)) and _RESIZERS.isdisjoint(outline.reach.names)
