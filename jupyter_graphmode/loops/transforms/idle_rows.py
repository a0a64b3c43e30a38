"""Skips the rows that a mask leaves out, where the loop over such a row would change nothing."""

from ...ops.primitives import elementwise as e
from ...ops.primitives.float_errors import EAGER
from ..nests import Let, Loop, Statement, Store, Tiles, Update
from ..terms import LITERAL, READ, Term, Terms

_LANES = 8  # a row of one vector costs less than a branch


def skip_idle_rows(terms: Terms, body: list[Statement]) -> list[Statement]:
    return [_skipping(terms, statement) for statement in body]


def _skipping(terms: Terms, loop: Statement) -> Statement:
    if not isinstance(loop, Loop | Tiles):
        return loop
    if isinstance(loop, Tiles) or not loop.is_innermost:
        return loop._replace(body=skip_idle_rows(terms, loop.body))
    mask, *others = {_mask_of(one) for one in loop.body if not isinstance(one, Let)} or [None]
    is_short = loop.extent.op is LITERAL and loop.extent.attr <= _LANES
    if not mask or others or is_short or not mask.free or loop.variable in mask.free:
        return loop
    return loop._replace(condition=mask)


def _mask_of(write: Statement) -> Term | None:
    """The condition without which it leaves its element as it is."""
    if isinstance(write, Update):
        return _unless_neutral(write.combine, write.store.value)
    if not isinstance(write, Store):
        return None
    value, place = write.value, (READ, write.array, (write.offset,))
    if _is_choice(value) and (value.args[2].op, value.args[2].attr, value.args[2].args) == place:
        return value.args[0]
    if len(value.args) == 2 and (value.args[0].op, value.args[0].attr, value.args[0].args) == place:
        is_total = value.origin is write.array  # which starts at 0.0, and so is never -0.0
        return _unless_neutral(value.op, value.args[1]) if is_total else None
    return None


def _unless_neutral(combine: object, term: Term) -> Term | None:
    if not _is_choice(term) or term.args[2].op is not LITERAL:
        return None
    return term.args[0] if combine is e.ADD and term.args[2].attr == 0 else None


def _is_choice(term: Term) -> bool:
    """NumPy computes both sides of an `np.where`, and may warn of either."""
    return term.op is e.SELECT and not (term.origin and term.origin.attr is EAGER)
