"""What an elementwise operation gives wherever no operand has an entry: its *background*.

If that is zero, the result is sparse. Where a background would take a whole matrix to compute, as a
product's does, a bound on it is enough: zero times anything finite is zero. Eager code reasons so
on values, and compiled code on nodes, with a guard for each answer.
"""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from ...ops.primitives import elementwise as e
from ...ops.scipy.sparse.sampling import BOUNDS, combined_bound

_ABSORBED_BY_ZERO = (e.MULTIPLY, e.AND, e.UFUNCS[np.logical_and])


class Bound(NamedTuple):
    """A background of which only the greatest magnitude is known."""

    magnitude: Any


class Domain(Protocol):
    """Arithmetic on the backgrounds of one operation's operands, and on bounds (floats)."""

    def cast(self, background: Any) -> Any: ...  # to the result's dtype
    def is_zero(self, background: Any) -> bool: ...
    def truth(self, condition: Any) -> bool | None: ...  # None unless it is the same everywhere
    def magnitude(self, background: Any) -> Any: ...
    def apply(self, op: e.Elementwise, left: Any, right: Any) -> Any: ...
    def within(self, bound: Any) -> Any: ...  # or inf, if the result's dtype may overflow
    def is_finite(self, bound: Any) -> bool: ...


def estimate(domain: Domain, op: object, parts: Sequence[Any], masks: Iterable[int]) -> Any:
    """The background from the operands', without computing it; None if nothing is known.

    `masks` are the positions of the operands that may be zero. A zero found so has no known sign.
    """

    def size(part: Any) -> Any:
        return part.magnitude if isinstance(part, Bound) else domain.magnitude(part)

    for k in masks if op in _ABSORBED_BY_ZERO else ():
        is_zero = not isinstance(parts[k], Bound) and domain.is_zero(parts[k])
        if is_zero and domain.is_finite(size(parts[1 - k])):
            return domain.cast(0)
    if op is e.SELECT and (truth := domain.truth(parts[0])) is not None:
        chosen = parts[1 if truth else 2]
        return chosen if isinstance(chosen, Bound) else domain.cast(chosen)
    if op not in BOUNDS:
        return None
    return Bound(domain.within(combined_bound(domain.apply, op, list(map(size, parts)))))
