"""Replaces an `if` whose test is constant with the branch that wins."""

import ast

from ..analysis.constants import constant
from ..analysis.outside import UNKNOWN
from ..editing.layout import Layout
from ..text import Piece, Splice


def fold_constant_ifs(layout: Layout, statements: list[ast.stmt]) -> list[Splice]:
    """One round: an `if` inside a folded one waits for the next."""
    folded: dict[ast.stmt, tuple[list[ast.stmt], str]] = {}
    dropped: set[ast.stmt] = set()
    done_until = 0
    for statement in statements:
        if not isinstance(statement, ast.If) or layout.text.start(statement) < done_until:
            continue
        scope = layout.program.scope_of(statement)
        value = constant(statement.test, scope, statement)
        if value is UNKNOWN:
            continue
        winner, loser = (statement.body, statement.orelse)[:: 1 if value else -1]
        if scope.can_drop(loser, dropped):
            comment = f"# folded: `{ast.unparse(statement.test)}` is {bool(value)}"
            folded[statement] = winner, comment
            done_until = layout.text.end(statement)
    fillers = layout.fillers([statement for statement in folded if not folded[statement][0]])
    splices = []
    for statement, (winner, comment) in folded.items():
        pieces: list[Piece] = [
            layout.as_lines([*layout.header_comments(statement), comment], statement),
            *layout.lifted(winner, statement),
        ]
        if statement in fillers or would_show_result(layout, statement, winner):
            pieces.append(layout.as_lines(["pass"], statement))
        splices.append(layout.replaced(statement, pieces))
    return splices


def would_show_result(layout: Layout, statement: ast.stmt, body: list[ast.stmt]) -> bool:
    """Whether putting `body` for the statement could end the cell with an expression."""
    return layout.ends_cell(statement) and (not body or isinstance(body[-1], ast.Expr))
