"""Parses comprehensions as loops, and so too a generator expression that a built-in uses up.

Their variables take hidden names, which gives them a scope of their own.
"""

import ast
import builtins
import sys
from collections.abc import Callable, Sequence

from ...ir.nodes import Node, constant
from .. import python_ops as py
from ..analysis.names import Comprehension, names_in
from . import displays
from .emitter import Emitter, Exits, InnerScope

# For each built-in: how many more positional arguments it may have here, and which keywords.
_CONSUMERS: dict[str, tuple[int, set[str]]] = {
    **dict.fromkeys(["all", "any", "list", "set", "tuple"], (0, set())),
    "max": (0, {"default"}),
    "min": (0, {"default"}),
    "sorted": (0, {"key", "reverse"}),
    "sum": (1, {"start"}),
}


def comprehension(p: Emitter, syntax: ast.ListComp | ast.SetComp | ast.DictComp) -> Node:
    loops = _Loops(p, syntax)
    if not isinstance(syntax, ast.DictComp):
        return loops.collect(syntax.elt, is_set=isinstance(syntax, ast.SetComp))
    made = p.emit(py.DICT)
    loops.run([syntax.key, syntax.value], lambda *pair: p.emit(py.SET_ITEM, [made, *pair]))
    return made


def is_consumed(call: ast.Call) -> bool:
    """Whether this has the form of a built-in that uses up a generator expression at once."""
    match call:
        case ast.Call(ast.Name(name), [ast.GeneratorExp(), *others]) if name in _CONSUMERS:
            count, keywords = _CONSUMERS[name]
            fits = len(others) <= count and not (others and call.keywords)
            given = {keyword.arg for keyword in call.keywords}
            return fits and given <= keywords and not any(map(displays.is_starred, others))
    return False


def consumed(p: Emitter, call: ast.Call, callee: Node) -> Node:
    """A loop if the name still means the built-in, and otherwise an ordinary call."""
    assert isinstance(call.func, ast.Name)
    builtin = getattr(builtins, call.func.id)
    return p.choose(
        p.emit(py.IS_BUILTIN, [callee], builtin),
        lambda: [_as_loop(p, call, callee, builtin)],
        lambda: [displays.call(p, call, callee)],
    )[0]


def joined(p: Emitter, call: ast.Call) -> Node:
    """`str.join` makes a list of its argument before it does anything else."""
    callee, (generator,) = p.expression(call.func), call.args
    assert isinstance(generator, ast.GeneratorExp)
    made = _Loops(p, generator).collect(generator.elt, is_set=False)
    return p.emit(py.CALL_OBJECT, [callee, made], py.CallSite((), call))


def _as_loop(p: Emitter, call: ast.Call, callee: Node, builtin: object) -> Node:
    generator, *others = call.args
    assert isinstance(generator, ast.GeneratorExp)
    loops = _Loops(p, generator)
    extra = p.expressions([*others, *(keyword.value for keyword in call.keywords)])
    if builtin is any or builtin is all:
        return loops.search(generator.elt, wanted=builtin is any)
    if builtin is sum:
        return loops.reduce(generator.elt, builtin, start=extra or [constant(0)], default=[])
    if builtin is min or builtin is max:
        return loops.reduce(generator.elt, builtin, start=[], default=extra)
    made = loops.collect(generator.elt, is_set=builtin is set)
    if builtin is list or builtin is set:
        return made
    site = py.CallSite(tuple(str(keyword.arg) for keyword in call.keywords), call)
    return p.emit(py.CALL_OBJECT, [callee, made, *extra], site)


# From Python 3.15, a set of constants is built if it is a comprehension's outermost items.
_FOLDS_FIRST = sys.version_info < (3, 15)


class _Loops:
    """The clauses of one comprehension. Making this evaluates the outermost items."""

    def __init__(self, p: Emitter, syntax: Comprehension) -> None:
        self.p = p
        self.syntax = syntax
        items = syntax.generators[0].iter
        self.items = p.cursor(items) if _FOLDS_FIRST else p.emit(py.ITERATE, [p.expression(items)])
        self.result = self._hidden("result so far")

    def _hidden(self, name: str) -> str:
        return f"<{name} {self.items.id}>"

    def collect(self, element: ast.expr, is_set: bool) -> Node:
        made = self.p.emit(py.SET if is_set else py.LIST)
        self.run([element], lambda item: self.p.emit(py.ADD if is_set else py.APPEND, [made, item]))
        return made

    def reduce(
        self, element: ast.expr, builtin: object, start: list[Node], default: list[Node]
    ) -> Node:
        p = self.p
        self._set(p.emit(py.REDUCTION_START, start, builtin))
        step = py.REDUCTION_STEP
        self.run([element], lambda item: self._set(p.emit(step, [self._get(), item], builtin)))
        return p.emit(py.REDUCTION_END, [self._get(), *default], builtin)

    def search(self, element: ast.expr, wanted: bool) -> Node:
        """`any` if a true element is wanted, and `all` if a false one is."""
        p = self.p

        def look(items: list[Node], exits: Exits) -> bool:
            def found() -> bool:
                self._set(constant(wanted))
                return p.break_out(exits)

            arms = [found, lambda: True]
            return p.branch(p.truth(items[0]), *(arms if wanted else arms[::-1]))

        self._set(constant(not wanted))
        self._nest([element], look, stops=True)
        return self._get()

    def run(self, elements: Sequence[ast.expr], take: Callable[..., object]) -> None:
        def step(items: list[Node], exits: Exits) -> bool:
            take(*items)
            return True

        self._nest(elements, step, stops=False)

    def _get(self) -> Node:
        return self.p.builder.read(self.p.block, self.result)

    def _set(self, value: Node) -> None:
        self.p.builder.write(self.p.block, self.result, value)

    def _nest(
        self, elements: Sequence[ast.expr], step: Callable[[list[Node], Exits], bool], stops: bool
    ) -> None:
        p, clauses, outside = self.p, self.syntax.generators, self.p.scope
        inside = self._open_scope()

        def innermost(exits: Exits) -> bool:
            items = p.expressions(elements)
            p.scope = outside  # taking an element is the consumer's doing
            goes_on = step(items, exits)
            p.scope = inside
            return goes_on

        def filtered(depth: int, tests: Sequence[ast.expr], exits: Exits) -> bool:
            if tests:
                test = p.condition(tests[0])
                return p.branch(test, lambda: filtered(depth, tests[1:], exits), lambda: True)
            if depth + 1 == len(clauses):
                return innermost(exits)
            items = p.cursor(clauses[depth + 1].iter)
            if not stops:
                return loop(depth + 1, items, lambda: True)
            return loop(depth + 1, items, lambda: p.next_iteration(exits)) and p.break_out(exits)

        def loop(depth: int, items: Node, orelse: Callable[[], bool]) -> bool:
            def body(item: Node, exits: Exits) -> bool:
                p.assign(clauses[depth].target, item)
                return filtered(depth, clauses[depth].ifs, exits)

            cursor = self._hidden(f"rest {depth}")
            p.builder.write(p.block, cursor, items)
            return p.iterate(cursor, p.reach_inner_header, body, orelse)

        p.scope = inside
        loop(0, self.items, lambda: True)
        p.scope = outside

    def _open_scope(self) -> InnerScope:
        syntax, outer = self.syntax, self.p.scope
        own = names_in(clause.target for clause in syntax.generators).binds
        hidden = {name: self._hidden(name) for name in sorted(own)}
        lazy = (
            node for node in ast.walk(syntax) if isinstance(node, ast.Lambda | ast.GeneratorExp)
        )
        shared = names_in(node for node in lazy if node is not syntax).captured
        for name, kept_as in hidden.items():
            self.p.declare(kept_as, name in shared)
        is_generator = isinstance(syntax, ast.GeneratorExp)
        has_frame = is_generator or sys.version_info < (3, 12)
        label = "genexpr" if is_generator else type(syntax).__name__.lower()
        return InnerScope(
            outer.hidden | hidden,
            outer.qualname + f"<{label}>." * has_frame,
            outer.has_own_frame or has_frame,
            outer.in_generator or is_generator,
        )
