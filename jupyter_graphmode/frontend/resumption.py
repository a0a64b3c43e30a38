"""What is left to do after a given place in the user's statements, as statements."""

import ast
import copy
from collections.abc import Sequence

from .analysis.names import Comprehension, Loop
from .cpython.codegen import first_line, map_children, template
from .parser.native import manager_name
from .parser.statements import cursor_name

_ONCE = "<once>"


def can_resume_in(statement: ast.stmt, call: ast.Call) -> bool:
    """Whether the statement can be run again with `call` standing for the rest of that call.

    It can if all that it evaluates before the call is unchanged by writes to arrays.
    """
    match statement:
        case ast.Assign() | ast.AnnAssign() | ast.Expr() | ast.Return() | ast.AugAssign(ast.Name()):
            part = statement.value
        case ast.If(part) | ast.For(iter=part):
            pass
        case _:
            return False
    return part is not None and _comes_first(part, call)


def _comes_first(node: ast.AST, call: ast.Call) -> bool:
    if node is call:
        return True
    if isinstance(node, Comprehension | ast.Dict | ast.Lambda):
        return False  # their parts run many times, or in another order than they are listed
    children = [c for c in ast.iter_child_nodes(node) if isinstance(c, ast.expr | ast.keyword)]
    for child in children:
        if any(inner is call for inner in ast.walk(child)):
            return _comes_first(child, call)
        if not _reads_no_array(child):
            return False
    return False


def _reads_no_array(node: ast.AST) -> bool:
    harmless = ast.Name | ast.Constant | ast.Attribute | ast.Tuple | ast.keyword | ast.Load
    return all(isinstance(part, harmless) for part in ast.walk(node))


def with_call_replaced(statement: ast.stmt, call: ast.Call, replacement: ast.expr) -> ast.stmt:
    def replace(node: ast.AST) -> ast.AST:
        node = _past_tests(node, call)
        return replacement if node is call else map_children(node, replace)

    result = replace(statement)
    assert isinstance(result, ast.stmt)
    return result


def _past_tests(node: ast.AST, call: ast.Call) -> ast.AST:
    """Without the tests that led to the call. It may have changed the containers that they read."""

    def position(parts: Sequence[ast.expr]) -> int:
        return next((k for k, part in enumerate(parts) if call in ast.walk(part)), 0)

    match node:
        case ast.IfExp(test, body, orelse) if k := position([test, body, orelse]):
            return _past_tests(body if k == 1 else orelse, call)
        case ast.BoolOp(op, values) if k := position(values):
            if k == len(values) - 1:
                return _past_tests(values[k], call)
            return ast.copy_location(ast.BoolOp(op, values[k:]), node)
        case ast.Compare(_, ops, others) if k := position(others):
            return ast.copy_location(ast.Compare(others[k - 1], ops[k:], others[k:]), node)
    return node


def remainder(loop: Loop) -> Loop:
    """The loop from its next iteration on."""
    if isinstance(loop, ast.While):
        return loop
    rest = copy.copy(loop)
    rest.iter = ast.copy_location(ast.Name(cursor_name(loop), ast.Load()), loop.iter)
    return rest


def finishing_iteration(loop: Loop, rest: list[ast.stmt], then: list[ast.stmt]) -> list[ast.stmt]:
    """`rest` of one iteration and, unless it breaks, `then`."""
    return template(
        "for ONCE in (0,): REST\nelse: THEN", first_line(loop), ONCE=_ONCE, REST=rest, THEN=then
    )


def is_scaffold(statement: ast.stmt) -> bool:
    """Whether this is the loop that `finishing_iteration` makes."""
    return isinstance(statement, ast.For) and getattr(statement.target, "id", "") == _ONCE


def statements_from(
    statements: Sequence[ast.stmt], place: ast.stmt, first: ast.stmt
) -> list[ast.stmt] | None:
    """All that runs from `place` on, with `first` instead of it; None if it is not in there."""
    for position, statement in enumerate(statements):
        found = [first] if statement is place else _inside(statement, place, first)
        if found is not None:
            return [*found, *statements[position + 1 :]]
    return None


def _inside(statement: ast.stmt, place: ast.stmt, first: ast.stmt) -> list[ast.stmt] | None:
    if isinstance(statement, ast.Try):
        return _inside_try(statement, place, first)
    if isinstance(statement, ast.With):
        rest = statements_from(statement.body, place, first)
        for item in reversed(statement.items) if rest else ():
            rest = template(
                "with M: REST", first_line(statement), M=manager_name(item), REST=rest or []
            )
        return rest
    if isinstance(statement, ast.Match):
        arms = (statements_from(case.body, place, first) for case in statement.cases)
        return next(filter(None, arms), None)
    if not isinstance(statement, ast.If | Loop):
        return None
    rest = statements_from(statement.body, place, first)
    if rest is None:
        return statements_from(statement.orelse, place, first)
    if isinstance(statement, ast.If):
        return rest
    return finishing_iteration(statement, rest, [remainder(statement)])


def _inside_try(statement: ast.Try, place: ast.stmt, first: ast.stmt) -> list[ast.stmt] | None:
    """Native code never raises, and so is never in a handler."""
    rest = copy.copy(statement)
    if body := statements_from(statement.body, place, first):
        rest.body = body
    elif body := statements_from(statement.orelse, place, first):
        rest.body, rest.handlers, rest.orelse = body, [], []
    else:
        return statements_from(statement.finalbody, place, first)
    return [rest] if rest.handlers or rest.finalbody else rest.body
