"""Parses code to compile, with a frame state at every statement.

Native code never raises, since whatever would is a side exit. So a `try` is only its body, a `with`
is its body between two calls, and the continuation of an exit has the handlers.
"""

import ast
from typing import NamedTuple

from ...ir.control import FRAME_STATE
from ...ir.nodes import TUPLE, Node
from .. import python_ops as py
from ..analysis.liveness import Live, Liveness
from ..analysis.names import free_jumps, names_in
from ..analysis.scopes import FrameLayout, has_yield
from ..cpython.codegen import template
from . import closures, patterns
from .emitter import Exits
from .statements import StatementParser, cursor_name

_OUTERMOST = "_outermost_items_"  # of a generator expression


class Point(NamedTuple):
    """A place where CPython can take over, and the variables that it needs there."""

    statement: ast.stmt
    at_header: bool  # before an iteration of the statement, not before the statement
    names: tuple[str, ...]

    @property
    def in_expression(self) -> bool:
        return False

    def __repr__(self) -> str:
        return f"line={self.statement.lineno}"


class _InnerHeader(Point):
    """Before an iteration of a comprehension. Python cannot take over there, so it has no names."""

    @property
    def in_expression(self) -> bool:
        return True


def manager_name(item: ast.withitem) -> str:
    """The hidden variable that holds a context manager once it has been entered."""
    return f"<manager {item.context_expr.lineno}:{item.context_expr.col_offset}>"


class _NativeParser(StatementParser):
    managers: tuple[str, ...] = ()  # of the `with` statements in hand

    def __init__(
        self,
        start: ast.stmt | ast.expr,
        layout: FrameLayout,
        tracked: Live,
        liveness: Liveness,
        kept: Live,
    ) -> None:
        super().__init__(start, layout, tracked, None)
        self.liveness = liveness
        self.kept = kept

    def reach(self, statement: ast.stmt, at_header: bool) -> None:
        live = (self.liveness.at_header if at_header else self.liveness.before)[statement]
        loops = [*(loop.syntax for loop in self.open_loops), *[statement] * at_header]
        cursors = [cursor_name(loop) for loop in loops if isinstance(loop, ast.For)]
        names = (*sorted(live & self.tracked | self.kept), *cursors, *self.managers)
        values = [self.builder.read(self.block, name) for name in names]
        self.emit(FRAME_STATE, values, Point(statement, at_header, names))
        self._statement = statement

    def reach_inner_header(self) -> None:
        self.emit(FRAME_STATE, attr=_InnerHeader(self._statement, True, ()))

    def raised(self, node: Node) -> bool:
        # Its arm becomes a side exit. Leaving the graph here would give each loop a stop flag.
        return True

    def statement(self, statement: ast.stmt) -> bool:
        match statement:
            case ast.Try() | ast.With() if has_yield([statement]):
                pass  # closing the generator would run the handlers
            case ast.Try(body, _, orelse, finalbody) if not (finalbody and free_jumps([statement])):
                return self.statements([*body, *orelse, *finalbody])
            case ast.With(items, body):
                return self._with(items, body)
            case ast.Match() if patterns.is_modelled(statement):
                return patterns.match(self, statement)
            case ast.Import(aliases):
                for alias in aliases:
                    module, package = (
                        self.emit(py.IMPORT, attr=alias.name),
                        alias.name.split(".")[0],
                    )
                    bound = module if alias.asname else self.emit(py.IMPORT, attr=package)
                    self.write(alias.asname or package, bound)
                return True
            case ast.ImportFrom(str(name), aliases, level=0) if aliases[0].name != "*":
                module = self.emit(py.IMPORT, attr=name)
                for alias in aliases:
                    member = self.emit(py.GET_ATTRIBUTE, [module], alias.name)
                    self.write(alias.asname or alias.name, member)
                return True
        return super().statement(statement)

    def _with(self, items: list[ast.withitem], body: list[ast.stmt]) -> bool:
        if not items:
            return self.statements(body)
        item, around = items[0], self.managers
        manager = self.emit(
            py.MANAGER, [self.expression(item.context_expr)], bool(free_jumps(body))
        )
        entered = self.emit(py.ENTER, [manager])
        if item.optional_vars:
            self.assign(item.optional_vars, entered)
        self.builder.write(self.block, manager_name(item), manager)
        self.managers += (manager_name(item),)
        goes_on, self.managers = self._with(items[1:], body), around
        if goes_on:
            self.emit(py.EXIT, [manager])
        return goes_on

    def _expression(self, syntax: ast.expr) -> Node:
        match syntax:
            case ast.Lambda():
                return closures.closure(self, syntax, self.make_closure)
            case ast.GeneratorExp(_, [first, *_]) if not names_in([syntax]).binds:
                items = self.expression(first.iter)
                function = closures.closure(self, _generator_function(syntax), self.make_closure)
                call = ast.copy_location(ast.Call(ast.Name("<genexpr>"), [], []), syntax)
                return self.emit(py.CALL_OBJECT, [function, items], py.CallSite((), call))
        return super()._expression(syntax)

    def make_closure(self, definition: closures.Definition, values: list[Node]) -> Node:
        """A comprehension's variables follow, since native code keeps no closure beyond a step."""
        hidden = self.scope.hidden
        definition.taken = sorted(definition.source.layout.free & hidden.keys())
        taken = [self.builder.read(self.block, hidden[name]) for name in definition.taken]
        return super().make_closure(definition, values + taken)


def _generator_function(syntax: ast.GeneratorExp) -> ast.FunctionDef:
    body = template("yield ITEM", syntax.elt, ITEM=syntax.elt)
    for clause in reversed(syntax.generators):
        for test in reversed(clause.ifs):
            body = template("if TEST: BODY", test, TEST=test, BODY=body)
        items = _OUTERMOST if clause is syntax.generators[0] else clause.iter
        body = template("for A in B: BODY", clause.target, A=clause.target, B=items, BODY=body)
    (function,) = template("def f(items): BODY", syntax, BODY=body)
    assert isinstance(function, ast.FunctionDef)
    function.name, function.args.args[0].arg = "<genexpr>", _OUTERMOST
    return function


class CalleeParser(_NativeParser):
    may_be_closed = False

    def statement(self, statement: ast.stmt) -> bool:
        match statement:
            case ast.Expr(ast.Yield(item)):
                return self._yield(self.expressions([item])[0])
            case ast.Expr(ast.YieldFrom(items)):
                cursor = f"<rest {items.lineno}:{items.col_offset}>"
                self.builder.write(self.block, cursor, self.cursor(items))
                return self.iterate(cursor, self.reach_inner_header, self._yield, lambda: True)
        return super().statement(statement)

    def _yield(self, item: Node, _: Exits | None = None) -> bool:
        is_closed = self.emit(py.YIELD, [item])

        def close() -> bool:
            self.finish_with(self.unbound)
            return False

        return not self.may_be_closed or self.branch(is_closed, close, lambda: True)

    def finish_with(self, value: Node) -> None:
        names = tuple(sorted(self.kept))
        cells = [self.builder.read(self.block, name) for name in names]
        super().finish_with(self.emit(py.CLOSE_CELLS, [value, *cells], names) if names else value)


class RegionParser(_NativeParser):
    outputs: tuple[str, ...]
    exposed: Live

    def value_at_entry(self, name: str) -> Node:
        if name not in self.exposed:
            return super().value_at_entry(name)  # never read, and an exit leaves it as it is
        self.entry.nodes.insert(0, Node(py.ENTRY_VALUE, attr=name, span=self.entry.span, name=name))
        self.doubtful.add(self.entry.nodes[0])
        return self.entry.nodes[0]

    def finish_with(self, value: Node) -> None:
        outputs = [self.builder.read(self.block, name) for name in self.outputs]
        super().finish_with(self.emit(TUPLE, [value, *outputs]))
