"""Unrolls a loop over rows, and joins the copies of its inner loops.

A row of totals, or the vector that a matrix is multiplied by, is then loaded once for several rows,
which also arrive from memory side by side. The additions keep their order. Light steps of a time
loop are joined in the same way.
"""

import itertools
from collections.abc import Callable

from .. import nests
from ..nests import JAMMED_STEPS, Let, Loop, Repeat, Statement, Store, Tiles, Update, lets_among
from ..terms import LITERAL, READ, RUNNING, WRAP, Term, Terms

_MAX_STATEMENTS = 20  # beside a longer body the loads cost little, and copies compile slowly
_OF_REDUCTIONS = nests.StartReduction, nests.AddToReduction, nests.FinishReduction


def jam_loops(terms: Terms, body: list[Statement]) -> list[Statement]:
    return [_jammed(terms, statement) for statement in body]


def _jammed(terms: Terms, statement: Statement) -> Statement:
    if isinstance(statement, Repeat):
        return statement._replace(is_jammed=_is_light_step(statement))
    if not isinstance(statement, Loop | Tiles):
        return statement
    if isinstance(statement, Tiles) or not (_can_interleave(statement) and _pays(statement)):
        return statement._replace(body=jam_loops(terms, statement.body))
    variable = statement.variable
    shifts = [_shifter(terms, variable, step) for step in range(JAMMED_STEPS)]
    starts = (one for one in statement.body if isinstance(one, nests.StartReduction))
    totals = [shifted(start.term) for start in starts for shifted in shifts]
    if len(set(totals)) < len(totals):  # one row's total is also another's, so they would share it
        return statement

    def copies(run: list[Statement]) -> list[Statement]:
        return [_rewritten(one, shifted, variable) for shifted in shifts for one in run]

    jammed: list[Statement] = []
    for are_loops, run in itertools.groupby(statement.body, lambda one: isinstance(one, Loop)):
        if are_loops:
            jammed += (one._replace(body=copies(one.body)) for one in run if isinstance(one, Loop))
        else:
            jammed += copies(list(run))
    return statement._replace(jammed=jammed)


def _shifter(terms: Terms, row: Term, step: int) -> Callable[[Term], Term]:
    """An earlier loop's total may have the same variable, which is its own and must stay."""

    def rule(term: Term) -> Term | None:
        if term is row:
            return terms.add(row, terms.literal(step))
        return None if row in term.free else term

    return terms.rewriter(rule)


def _is_light_step(repeat: Repeat) -> bool:
    """Whether it is one loop, which spends its time on loads and stores."""
    *before, loop = repeat.body
    if not isinstance(loop, Loop) or len(lets_among(before)) < len(before):
        return False
    is_plain = all(isinstance(one, Let | Store) for one in loop.body)
    return is_plain and sum(term.cost for term in lets_among(loop.body)) <= _MAX_STATEMENTS


def _can_interleave(loop: Loop) -> bool:
    """Whether no row sees another, except by adding to the same totals in one place."""
    inner, statements = list(nests.loops_in(loop.body)), list(nests.statements_in(loop.body))
    if not inner or not all(one.is_innermost and not one.condition for one in inner):
        return False
    if any(one.variable.is_ragged for one in (loop, *inner)):
        return False
    if not all(isinstance(one, (Let, Loop, Store, Update, *_OF_REDUCTIONS)) for one in statements):
        return False
    if any(term.op in (RUNNING, WRAP) for term in lets_among(statements)):
        return False
    added = (one.term for each in inner for one in each.body if type(one) is nests.AddToReduction)
    stores, reads = list(nests.stores_in(loop.body)), nests.reads_in(loop.body)
    own = (one for one in loop.body if isinstance(one, Store))
    return (
        all(loop.variable in total.free for total in added)
        and len({store.array for store in stores}) == len(stores)
        and all(r.args == (s.offset,) for s in stores for r in reads if r.attr is s.array)
        and all(loop.variable in store.offset.free for store in own)
    )


def _pays(loop: Loop) -> bool:
    inner = list(nests.loops_in(loop.body))
    statements = list(nests.statements_in(loop.body))
    cost = sum(term.cost for one in inner for term in lets_among(one.body))
    if cost > _MAX_STATEMENTS or len(statements) > 2 * _MAX_STATEMENTS:
        return False
    return any(_adds_rows(one, loop.variable) or _is_product(one, loop.variable) for one in inner)


def _adds_rows(inner: Loop, row: Term) -> bool:
    return any(row not in store.offset.free for store in nests.stores_in(inner.body))


def _is_product(inner: Loop, row: Term) -> bool:
    """Of a matrix and a vector."""
    reads = (term for term in lets_among(inner.body) if term.op is READ)
    is_long = inner.extent.op is not LITERAL
    has_sum = any(isinstance(one, nests.AddToReduction) for one in inner.body)
    return is_long and has_sum and {row in read.free for read in reads} == {False, True}


def _rewritten(statement: Statement, rewrite: Callable[[Term], Term], row: Term) -> Statement:
    if isinstance(statement, Update):
        return statement._replace(store=_rewritten(statement.store, rewrite, row))  # type: ignore[arg-type]
    if isinstance(statement, Store):
        return statement._replace(offset=rewrite(statement.offset), value=rewrite(statement.value))
    if isinstance(statement, nests.AddToReduction) and row not in statement.term.free:
        return statement._replace(step=rewrite(statement.term.args[0]))
    assert isinstance(statement, (Let, *_OF_REDUCTIONS))
    return type(statement)(rewrite(statement.term))
