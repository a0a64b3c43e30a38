"""Removes statements that cannot run, and assignments to local variables that nothing reads."""

import ast

from ..analysis.constants import constant
from ..analysis.effects import only_binds
from ..analysis.outside import UNKNOWN
from ..analysis.scope import Scope
from ..editing.layout import Layout
from ..text import Splice

_JUMPS = ast.Return | ast.Raise | ast.Break | ast.Continue


def remove_dead_code(layout: Layout, statements: list[ast.stmt], keep_errors: bool) -> list[Splice]:
    """One round: removing a statement can leave a loop's earlier ones dead for the next."""
    program = layout.program
    dropped: set[ast.stmt] = set()
    going: list[ast.stmt] = []
    done_until = 0
    for statement in statements:
        if isinstance(statement, _JUMPS) and layout.text.start(statement) >= done_until:
            _, block, position, *_ = program.places[statement]
            rest = block[position + 1 :]
            if rest and program.scope_of(statement).can_drop(rest, dropped):
                going += rest
                done_until = layout.text.end(rest[-1])
    if going:
        return layout.removed(set(going))
    for statement in reversed(statements):
        scope = program.scope_of(statement)
        if _is_dead(statement, scope, dropped, keep_errors):
            going.append(statement)
            dropped.add(statement)
    return layout.removed(set(going))


def _is_dead(statement: ast.stmt, scope: Scope, dropped: set[ast.stmt], keep_errors: bool) -> bool:
    if not isinstance(statement, ast.Assign | ast.AnnAssign) or not statement.value:
        return False
    flow = scope.flow
    is_none = isinstance(statement.value, ast.Constant) and statement.value.value is None
    for name in flow.heads[statement].binds:
        # A read that comes too early must go on failing, not find a global of that name.
        is_read_unbound = name not in scope.parameters and (None, name) in flow.uses
        if not scope.is_private(name) or is_read_unbound:
            return False
        if is_none and (name in scope.parameters or len(flow.definitions[name]) > 1):
            return False  # it lets go of an object
    if not flow.users(statement) <= dropped or not only_binds(statement, scope):
        return False
    if keep_errors or scope.outline.is_guarded(statement):
        return _cannot_fail(statement.value, scope, statement)
    return True


def _cannot_fail(node: ast.expr, scope: Scope, at: ast.stmt) -> bool:
    match node:
        case ast.Name(name):
            return scope.is_bound(name, at)
        case ast.Tuple(parts) | ast.List(parts):
            return all(_cannot_fail(part, scope, at) for part in parts)
        case ast.Compare(left, [ast.Is() | ast.IsNot()], [right]):
            return _cannot_fail(left, scope, at) and _cannot_fail(right, scope, at)
        case ast.Dict([]) | ast.Lambda(ast.arguments(defaults=[], kw_defaults=[])):
            return True
        case ast.Attribute():
            return scope.resolve(node, at) is not UNKNOWN
    return constant(node, scope, at, outside=False) is not UNKNOWN
