"""Parses `match` as tests and branches, for native code."""

import ast
import functools
from collections.abc import Callable, Sequence

from ...ir.nodes import EXTRACT, Node, constant
from .. import python_ops as py
from .statements import StatementParser

Test = Callable[[], Node]


def is_modelled(statement: ast.Match) -> bool:
    """Not with mappings, stars, the positional parts of a class, or captures in alternatives."""
    parts = (node for case in statement.cases for node in ast.walk(case.pattern))
    return not any(
        isinstance(node, ast.MatchMapping | ast.MatchStar)
        or (isinstance(node, ast.MatchClass) and node.patterns)
        or (isinstance(node, ast.MatchOr) and any(getattr(n, "name", None) for n in ast.walk(node)))
        for node in parts
    )


def match(p: StatementParser, statement: ast.Match) -> bool:
    subject = p.expression(statement.subject)

    def first_of(cases: Sequence[ast.match_case]) -> bool:
        if not cases:
            return True
        case, captures = cases[0], dict[str, Node]()

        def bound() -> Node:
            for name, value in captures.items():
                p.write(name, value)
                p.emit(py.NAMED, [value], name)
            return p.condition(case.guard) if case.guard else constant(True)

        holds = _test(p, case.pattern, subject, captures, bound)
        return p.branch(holds, lambda: p.statements(case.body), lambda: first_of(cases[1:]))

    return first_of(statement.cases)


def _both(p: StatementParser, first: Node, then: Test) -> Node:
    return p.choose(first, lambda: [then()], lambda: [constant(False)])[0]


def _test(
    p: StatementParser, pattern: ast.pattern, value: Node, captures: dict[str, Node], then: Test
) -> Node:
    """Whether the value matches and `then` holds, which is parsed where the captures are known."""

    def each(pairs: Sequence[tuple[ast.pattern, Test]]) -> Node:
        if not pairs:
            return then()
        return _test(p, pairs[0][0], pairs[0][1](), captures, lambda: each(pairs[1:]))

    match pattern:
        case ast.MatchValue(wanted):
            return _both(p, p.truth(p.operator(ast.Eq(), value, p.expression(wanted))), then)
        case ast.MatchSingleton(wanted):
            return _both(p, p.truth(p.operator(ast.Is(), value, constant(wanted))), then)
        case ast.MatchAs(inner, name):
            captures.update({name: value} if name else {})
            return _test(p, inner, value, captures, then) if inner else then()
        case ast.MatchOr(alternatives):
            return _both(p, _any_of(p, alternatives, value), then)
        case ast.MatchSequence(parts):

            def items() -> Node:
                unpacked = p.emit(py.UNPACK, [value], len(parts))
                getters = (
                    functools.partial(p.emit, EXTRACT, [unpacked], k) for k in range(len(parts))
                )
                return each(list(zip(parts, getters, strict=True)))

            return _both(p, p.truth(p.emit(py.IS_SEQUENCE, [value], len(parts))), items)
    assert isinstance(pattern, ast.MatchClass)
    getters = (functools.partial(p.emit, py.GET_ATTRIBUTE, [value], n) for n in pattern.kwd_attrs)
    attributes = list(zip(pattern.kwd_patterns, getters, strict=True))
    is_instance = p.emit(py.IS_INSTANCE, [value, p.expression(pattern.cls)])
    return _both(p, p.truth(is_instance), lambda: each(attributes))


def _any_of(p: StatementParser, alternatives: Sequence[ast.pattern], value: Node) -> Node:
    first, *rest = alternatives
    holds = _test(p, first, value, {}, lambda: constant(True))
    return p.choose(holds, lambda: [holds], lambda: [_any_of(p, rest, value)])[0] if rest else holds
