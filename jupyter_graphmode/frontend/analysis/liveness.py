"""Which variables may still be read at each statement.

One backward pass suffices: what is live at a loop's header is what the loop reads before writing
it, plus what is live after it, so no fixed point is needed.
"""

import ast
from collections.abc import Sequence
from typing import NamedTuple

from .names import Loop, names_in

Live = frozenset[str]
NOTHING: Live = frozenset()


class _Jumps(NamedTuple):
    on_break: Live = NOTHING
    on_continue: Live = NOTHING
    on_raise: Live | None = None  # None outside a `try`


class Liveness:
    """Liveness through `if`, `match`, `try`, `with` and loops."""

    def __init__(self, statements: Sequence[ast.stmt], live_after: Live = NOTHING) -> None:
        self.before: dict[ast.stmt, Live] = {}
        self.after: dict[ast.stmt, Live] = {}  # not inside a `try`, whose handlers see more
        self.at_header: dict[ast.stmt, Live] = {}
        self._exposed: dict[ast.stmt, Live] = {}
        self.at_entry = self._block(statements, live_after, _Jumps())

    def _block(self, statements: Sequence[ast.stmt], live: Live, jumps: _Jumps) -> Live:
        for statement in reversed(statements):
            if jumps.on_raise is None:
                self.after[statement] = live
            else:
                self.after.pop(statement, None)
            live = self._statement(statement, live, jumps) | (jumps.on_raise or NOTHING)
            self.before[statement] = live
        return live

    def _statement(self, statement: ast.stmt, live: Live, jumps: _Jumps) -> Live:
        match statement:
            case ast.If(test, body, orelse):
                branches = self._block(body, live, jumps) | self._block(orelse, live, jumps)
                return branches | names_in([test]).reads
            case ast.For() | ast.While():
                return self._loop(statement, live, jumps)
            case ast.Match(cases=cases):
                arms = [self._block(case.body, live, jumps) for case in cases]
                return live.union(*arms, names_in([statement]).reads)
            case ast.Try(body, handlers, orelse, finalbody):
                ways_on = live, jumps.on_break, jumps.on_continue, jumps.on_raise or NOTHING
                handled = NOTHING.union(*ways_on, names_in([*handlers, *finalbody]).reads)
                return self._block(
                    [*body, *orelse, *finalbody], live, jumps._replace(on_raise=handled)
                )
            case ast.With(items, body):  # which may swallow an error
                inside = jumps._replace(on_raise=live | (jumps.on_raise or NOTHING))
                return self._block(body, live, inside) | names_in(items).reads
            case ast.Break():
                return jumps.on_break
            case ast.Continue():
                return jumps.on_continue
            case ast.Return():
                return frozenset(names_in([statement]).reads)
            case ast.Assign(targets):
                return live - _assigned(targets) | names_in([statement]).reads
            case ast.AnnAssign(target, value=ast.expr()):
                return live - _assigned([target]) | names_in([statement]).reads
            case ast.AugAssign() | ast.Expr() | ast.Pass():
                return live | names_in([statement]).reads
        return live | jumps.on_break | jumps.on_continue | names_in([statement]).reads

    def _loop(self, loop: Loop, live: Live, jumps: _Jumps) -> Live:
        if loop not in self._exposed:
            exposed = self._block(loop.body, NOTHING, _Jumps())
            if isinstance(loop, ast.For):
                exposed = exposed - _assigned([loop.target]) | names_in([loop.target]).reads
            else:
                exposed |= names_in([loop.test]).reads
            self._exposed[loop] = exposed
        header = self._exposed[loop] | live | self._block(loop.orelse, live, jumps)
        header = self.at_header[loop] = header | (jumps.on_raise or NOTHING)
        self._block(loop.body, header, _Jumps(live, header, jumps.on_raise))
        return header | names_in([loop.iter]).reads if isinstance(loop, ast.For) else header


def _assigned(targets: Sequence[ast.expr]) -> set[str]:
    """The names that an assignment binds for certain."""
    names = {target.id for target in targets if isinstance(target, ast.Name)}
    return names.union(*(_assigned(t.elts) for t in targets if isinstance(t, ast.Tuple | ast.List)))
