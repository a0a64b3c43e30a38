"""Keeps small integers in a narrow type, of which a vector holds more, until they must widen.

A sum of eight masks is `int64` to NumPy. Its bounds show that a byte holds it, with the same value.
"""

import itertools
import operator
from collections.abc import Sequence

import numpy as np

from ...ir.nodes import Op
from ...ir.types import DType
from ...ops.primitives import elementwise as e
from ..terms import LITERAL, Term, Terms

_ARITHMETIC = {e.ADD: operator.add, e.SUBTRACT: operator.sub, e.MULTIPLY: operator.mul}
_COMPARISONS = {e.EQUAL, e.NOT_EQUAL, e.LESS, e.LESS_EQUAL, e.GREATER, e.GREATER_EQUAL}
_NARROW = [np.iinfo(kind) for kind in (np.int8, np.int16)]


class Narrowing:
    def __init__(self, terms: Terms) -> None:
        self.terms = terms
        self._bounds: dict[Term, tuple[int, int]] = {}

    def make(self, op: Op, operands: Sequence[Term], dtype: DType) -> Term:
        """As `Terms.make`."""
        wide = operands[-1].dtype
        is_known = op in _ARITHMETIC or op in _COMPARISONS
        if is_known and wide.kind == "i" and wide.itemsize >= 4:
            sources = list(map(unwidened, operands))
            bounds = list(map(self._bounds_of, sources))
            if op in _ARITHMETIC:
                corners = list(itertools.starmap(_ARITHMETIC[op], itertools.product(*bounds)))
                bounds.append((min(corners), max(corners)))
            low, high = min(one[0] for one in bounds), max(one[1] for one in bounds)
            if narrow := next((k for k in _NARROW if k.min <= low and high <= k.max), None):
                parts = [self._as(source, narrow.dtype) for source in sources]
                if op in _COMPARISONS:
                    return self.terms.make(op, parts, None, dtype)
                result = self.terms.make(op, parts, None, narrow.dtype)
                self._bounds[result] = bounds[-1]
                return self._as(result, dtype)
        return self.terms.make(op, operands, None, dtype)

    def _bounds_of(self, term: Term) -> tuple[int, int]:
        if term.op is LITERAL:
            return int(term.attr), int(term.attr)
        if term.dtype.kind == "b":
            return 0, 1
        return self._bounds.get(term) or (np.iinfo(term.dtype).min, np.iinfo(term.dtype).max)

    def _as(self, term: Term, dtype: DType) -> Term:
        if term.op is LITERAL:
            return self.terms.literal(term.attr, dtype)
        return term if term.dtype == dtype else self.terms.make(e.CAST, [term], None, dtype)


def unwidened(term: Term) -> Term:
    while term.op is e.CAST and np.can_cast(term.args[0].dtype, term.dtype):
        term = term.args[0]
    return term
