"""Unrolls a loop that adds rows into a row of totals, and joins the copies of its inner loop.

Each total is then loaded and stored once for several rows. The additions keep their order.
Light steps of a time loop are joined in the same way.
"""

from collections.abc import Callable

from ..nests import JAMMED_STEPS, Let, Loop, Repeat, Statement, Store, Tiles, Update, lets_among
from ..terms import WRAP, Term, Terms

_MAX_STATEMENTS = 20  # beside a longer body the totals cost little, and copies compile slowly


def jam_loops(terms: Terms, body: list[Statement]) -> list[Statement]:
    return [_jammed(terms, statement) for statement in body]


def _jammed(terms: Terms, statement: Statement) -> Statement:
    if isinstance(statement, Repeat):
        return statement._replace(is_jammed=_is_light_step(statement))
    if not isinstance(statement, Loop | Tiles):
        return statement
    if isinstance(statement, Tiles) or not _adds_rows(statement):
        return statement._replace(body=jam_loops(terms, statement.body))
    variable, (*before, inner) = statement.variable, statement.body
    assert isinstance(inner, Loop)
    outside: list[Statement] = []
    inside: list[Statement] = []
    for step in range(JAMMED_STEPS):
        shifted = terms.rewriter({variable: terms.add(variable, terms.literal(step))}.get)
        outside += (_rewritten(one, shifted) for one in before)
        inside += (_rewritten(one, shifted) for one in inner.body)
    return statement._replace(jammed=[*outside, inner._replace(body=inside)])


def _is_light_step(repeat: Repeat) -> bool:
    """Whether it is one loop, which spends its time on loads and stores."""
    *before, loop = repeat.body
    if not isinstance(loop, Loop) or len(lets_among(before)) < len(before):
        return False
    is_plain = all(isinstance(one, Let | Store) for one in loop.body)
    return is_plain and sum(term.cost for term in lets_among(loop.body)) <= _MAX_STATEMENTS


def _adds_rows(loop: Loop) -> bool:
    *before, inner = loop.body
    if not isinstance(inner, Loop) or len(before) + len(inner.body) > 2 * _MAX_STATEMENTS:
        return False
    if loop.variable.is_ragged or inner.variable.is_ragged or inner.condition:
        return False
    *others, last = (*before, *inner.body)
    store = last.store if isinstance(last, Update) else last
    lets = lets_among(others)
    return (
        isinstance(store, Store)
        and loop.variable not in store.offset.free
        and len(lets) == len(others)
        and not any(term.op is WRAP for term in lets)
        and sum(term.cost for term in lets) <= _MAX_STATEMENTS
    )


def _rewritten(statement: Statement, rewrite: Callable[[Term], Term]) -> Statement:
    if isinstance(statement, Let):
        return Let(rewrite(statement.term))
    if isinstance(statement, Update):
        return statement._replace(store=_rewritten(statement.store, rewrite))  # type: ignore[arg-type]
    assert isinstance(statement, Store)
    return statement._replace(value=rewrite(statement.value))
