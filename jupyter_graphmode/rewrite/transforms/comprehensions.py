"""Turns `out = []` and a loop that only appends to it into a list comprehension."""

import ast

from ...frontend.analysis.liveness import Liveness
from ...frontend.analysis.names import names_in
from ...frontend.analysis.scopes import frame_dependence
from ..analysis.scope import Scope
from ..analysis.syntax import fitted
from ..editing.layout import Layout
from ..text import Splice, comments_in

_Clause = ast.For | ast.If


def comprehensions(layout: Layout, statements: list[ast.stmt]) -> list[Splice]:
    """Two splices for each loop."""
    program, text, splices = layout.program, layout.text, list[Splice]()
    liveness: dict[Scope, Liveness] = {}
    for loop in statements:
        _, block, position, *_ = program.places[loop]
        if not isinstance(loop, ast.For) or not position:
            continue
        clauses, last = _clauses(loop)
        match block[position - 1], last:
            case (
                ast.Assign([ast.Name(name) as target], ast.List([])) as start,
                ast.Expr(ast.Call(ast.Attribute(ast.Name(owner), "append"), [item], [])),
            ) if name == owner and not isinstance(item, ast.Starred):
                scope = program.scope_of(loop)
                if scope not in liveness:
                    liveness[scope] = Liveness(scope.body)
                if _is_safe(name, clauses, item, scope, liveness[scope]):
                    line = f"{text.of(target)} = [{_code(layout, clauses, item)}]"
                    kept = layout.comments(start) + layout.comments(loop)
                    lines = [*(one for one in kept if one not in comments_in(line)), line]
                    splices += (
                        layout.replaced(start, []),
                        layout.replaced(loop, [layout.as_lines(lines, loop)]),
                    )
    return splices


def _clauses(statement: ast.stmt) -> tuple[list[_Clause], ast.stmt]:
    """The nest of loops and tests with one statement each, and the statement inside them."""
    clauses = []
    while isinstance(statement, _Clause) and len(statement.body) == 1 and not statement.orelse:
        clauses.append(statement)
        (statement,) = statement.body
    return clauses, statement


def _head(clause: _Clause) -> ast.expr:
    return clause.iter if isinstance(clause, ast.For) else clause.test


def _is_safe(
    name: str, clauses: list[_Clause], item: ast.expr, scope: Scope, liveness: Liveness
) -> bool:
    """Whether nothing can see the half-built list, or miss the loop's variables."""
    loop, parts = clauses[0], [*map(_head, clauses), item]
    targets = [clause.target for clause in clauses if isinstance(clause, ast.For)]
    variables = names_in(targets).binds
    if loop not in liveness.after or names_in(targets).reads or frame_dependence(parts):
        return False
    if any(isinstance(node, ast.NamedExpr) for part in parts for node in ast.walk(part)):
        return False
    if name in variables | names_in(parts).reads or not all(
        map(scope.is_private, {name, *variables})
    ):
        return False
    if variables & (liveness.after[loop] | liveness.at_entry.difference(scope.parameters)):
        return False
    unset = set(variables)
    for clause in clauses:
        if clause is not loop and names_in([_head(clause)]).reads & unset:
            return False  # in a comprehension it would be unbound, not the function's
        if isinstance(clause, ast.For):
            unset -= names_in([clause.target]).binds
    return True


def _code(layout: Layout, clauses: list[_Clause], item: ast.expr) -> str:
    text, context = layout.text, ast.comprehension(item, item, [], 0)
    parts = [fitted(text.of(item), item, item, None)]
    for clause in clauses:
        head = fitted(text.of(_head(clause)), _head(clause), item, context)
        opening = f"for {text.of(clause.target)} in" if isinstance(clause, ast.For) else "if"
        parts.append(f"{opening} {head}")
    return " ".join(parts)
