"""What a click on a node adds: its syntax tree, and the names of the scope round it."""

import ast
import dataclasses

import astunparse

from ..frontend.analysis.scopes import name_scopes
from ..ir.spans import Span
from . import Data
from .programs import functions_in
from .sources import Definition, Excerpt

_MAX_SYNTAX_LINES = 200


def details(excerpt: Excerpt, span: Span) -> Data:
    def holds(node: ast.AST) -> bool:
        if not isinstance(node, ast.stmt | ast.expr | ast.arg):
            return False
        _, line, column, end_line, end_column = Span.of(node, "")
        return (line, column) <= span[1:3] and span[3:] <= (end_line, end_column)

    around = list(filter(holds, excerpt.walk()))  # outermost first
    lines = astunparse.dump(around[-1]).split("\n") if around else []
    more = len(lines) - _MAX_SYNTAX_LINES
    syntax = lines[:_MAX_SYNTAX_LINES] + [f"… and {more} more lines"] * (more > 0)
    scopes = {
        node: scope
        for source in functions_in(excerpt)
        if isinstance(source.syntax, Definition) and holds(source.syntax)
        for node, scope in name_scopes(source.syntax).items()
    }
    owner = next((node for node in reversed([*scopes][:1] + around) if node in scopes), None)
    if not isinstance(owner, ast.stmt):
        return {"syntax": syntax, "scope": "", "names": []}
    title = getattr(owner, "name", f"{type(owner).__name__.lower()}, line {owner.lineno}")
    sets = dataclasses.asdict(scopes[owner]).items()
    return {"syntax": syntax, "scope": title, "names": [[k, sorted(v)] for k, v in sets if v]}
