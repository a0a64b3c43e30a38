"""Makes nodes of a traced formula.

Its transcendental functions run by their own inner loops, since a later step may magnify a last
bit. Only an array's `exp` that is then merely scaled is ours, so that it fuses. The formula gives
no warning: wherever NumPy might have, a value is not finite, and a guard leaves.
"""

import dataclasses
import functools
import operator
from typing import Any

import numpy as np

from ...ir.errors import Declined
from ...ir.nodes import Node
from ...ir.types import BOOL, FLOAT, scalar_type_of
from ..builder import Builder
from ..merging import choose
from ..numpy.operands import as_dtype, map_elements, need_number
from ..numpy.reductions import reduce
from ..numpy.ufunc_loops import by_inner_loop
from ..numpy.ufuncs import apply_ufunc, clip, common_dtype, loop_operands
from ..primitives import elementwise as e
from ..primitives.float_errors import errors_of
from ..primitives.folding import known
from ..registry import definition_of
from ..values import is_python_number, literal
from .functions import require_quiet
from .tracing import Formula, Step, branch, operand_of

# SciPy's private ufuncs over Boost, which may raise for operands of another magnitude than these.
_PRIVATE = [
    "_beta_pdf",
    "_binom_pmf",
    "_binom_cdf",
    "_binom_sf",
    "_nbinom_pmf",
    "_nbinom_cdf",
    "_nbinom_sf",
]
_LEAST, _GREATEST = 1e-100, 1e12
_SHORT_POWERS = {2: np.square, 0.5: np.sqrt, -1: np.reciprocal}
# How many operands, from the left, must be finite if the result is.
_REVEALING = {np.add: 2, np.subtract: 2, np.multiply: 2, np.divide: 1, np.square: 1}


def evaluate(b: Builder, formula: Any, required: Any, has_arrays: bool) -> Node:
    """Native code leaves unless `required`, which is a formula too, holds everywhere."""
    require_quiet(b)
    b.entry.silent.add(b.span)
    scope = _Scope(b, has_arrays, {}, [])
    scope.require(as_dtype(b, scope.node(operand_of(required)), BOOL.dtype))
    result = scope.node(operand_of(formula), may_round=True)
    if scope.tests:
        holds = functools.reduce(functools.partial(apply_ufunc, np.logical_and, b), scope.tests)
        scope.guard(reduce(b, np.logical_and, holds, None, False))
    return result


def _carries_pole(step: Any) -> bool:
    """Whether it is `xlogy`, or a sum with that, which is infinite at the end of a support."""
    name = step.function.__name__ if isinstance(step, Step) else ""
    is_sum = name in ("add", "subtract")
    return name in ("xlogy", "xlog1py") or (is_sum and any(map(_carries_pole, step.operands)))


@dataclasses.dataclass
class _Scope:
    """The whole formula, or one side of a branch in it."""

    b: Builder
    has_arrays: bool
    nodes: dict[tuple[Step, bool], Node]
    tests: list[Node]  # arrays, to share one pass
    skipped: Node | None = None  # where this side is not chosen

    def guard(self, test: Node) -> None:
        self.b.guard(test, "a distribution meets a value that is not finite, or out of range")

    def require(self, test: Node) -> None:
        if self.skipped:
            test = apply_ufunc(np.logical_or, self.b, test, self.skipped)
        self.tests.append(test) if test.is_array else self.guard(test)

    def node(self, step: Any, may_round: bool = False, is_watched: bool = False) -> Node:
        """`is_watched` if the step that takes this one would show that it is not finite."""
        if not isinstance(step, Step):
            if not isinstance(step, Node) and not scalar_type_of(step):
                raise Declined("a distribution's formula has a constant that is no number")
            return step if isinstance(step, Node) else need_number(literal(step))
        may_round &= step.function in (np.multiply, np.divide, np.exp, branch)
        if (step, may_round) not in self.nodes:
            self.nodes[step, may_round] = self._computed(step, may_round, is_watched)
        return self.nodes[step, may_round]

    def _computed(self, step: Step, may_round: bool, is_watched: bool) -> Node:
        b, function = self.b, step.function
        if function is branch:
            return self._branch(step, may_round)
        carries_pole = _carries_pole(step)
        revealed = 0 if carries_pole else _REVEALING.get(function, 0)
        operands = [
            self.node(one, may_round and function is not np.exp, k < revealed)
            for k, one in enumerate(step.operands)
        ]
        if function is np.where:
            return self._select(*operands)
        if function is np.clip:
            return clip(b, *operands)
        if not isinstance(function, np.ufunc):
            raise Declined("a distribution's formula is not compiled")
        result = self._ufunc(function, operands, may_round)
        can_warn = errors_of(e.UFUNCS.get(function), result.dtype, result.dtype)
        if result.dtype.kind == "f" and not is_watched and (can_warn or function is np.logaddexp):
            value: Any = Formula(result)
            is_given = (abs(value) == abs(Formula(one)) for one in operands if carries_pole)
            self.require(
                self.node(functools.reduce(operator.or_, is_given, np.isfinite(value)).value)
            )
        return result

    def _ufunc(self, ufunc: np.ufunc, given: list[Node], may_round: bool) -> Node:
        b = self.b
        if not definition_of(ufunc) and ufunc.__name__ not in _PRIVATE:
            raise Declined(f"`{ufunc.__name__}`, in a distribution's formula, is not compiled")
        operands, dtype = loop_operands(b, ufunc, given, None)
        if ufunc is np.power and dtype.kind == "f":
            if is_python_number(given[1]) and (short := _SHORT_POWERS.get(known(given[1]))):
                return apply_ufunc(short, b, operands[0])
            b.entry.may_round = True  # NumPy's loop has shortcuts that depend on the strides
        op = e.UFUNCS.get(ufunc)
        is_exact = op and not (op.may_round and dtype.kind == "f")
        if is_exact or (may_round and operands[0].is_array):
            return apply_ufunc(ufunc, b, *operands)
        if self.skipped and dtype.kind == "f":  # NumPy warns of nothing that it is given NaN for
            nan = literal(np.nan)
            operands = [self._select(self.skipped, nan, x) if x.is_array else x for x in operands]
        x: Any
        for x in map(Formula, operands) if ufunc.__name__ in _PRIVATE else ():
            self.require(self.node(((x <= _GREATEST) & ((x >= _LEAST) | (x == 0))).value))
        return by_inner_loop(b, ufunc, operands, dtype)

    def _select(self, test: Node, *sides: Node) -> Node:
        b, dtype = self.b, common_dtype(*sides)
        choices = (as_dtype(b, side, dtype) for side in sides)
        return map_elements(b, e.SELECT, dtype, as_dtype(b, test, BOOL.dtype), *choices)

    def _branch(self, step: Step, may_round: bool) -> Node:
        b, (test, then, otherwise) = self.b, step.operands
        holds = as_dtype(b, self.node(test), BOOL.dtype)

        def side(value: Any, skipped: Node | None = None) -> Node:
            if skipped and self.skipped:
                skipped = apply_ufunc(np.logical_or, b, skipped, self.skipped)
            inner = dataclasses.replace(self, nodes=dict(self.nodes), skipped=skipped)
            return as_dtype(b, inner.node(value, may_round), FLOAT.dtype)

        if self.has_arrays:
            fails = apply_ufunc(np.logical_not, b, holds)
            return self._select(holds, side(then, fails), side(otherwise, holds))
        chosen: Node = choose(b, holds, lambda: side(then), lambda: side(otherwise))
        return chosen
