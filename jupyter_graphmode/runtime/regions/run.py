"""A run of simple statements as a region.

Each statement is an entry point to as many of them as compile from there, so one that does not
compile splits the run round it.
"""

import ast
import functools
import types
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ...frontend.analysis.liveness import NOTHING, Liveness
from ...frontend.analysis.names import names_in
from ...frontend.cpython.variables import Variables
from ...ir.nodes import UNDEFINED
from ...ir.types import ARRAY_CLASSES
from ...ops.inputs.ownership import is_users
from ...ops.inputs.signature import is_cupy_array
from ..context import Context, aside, current_context
from ..native.specialisation import Specialisation
from ..reporting.marks import is_marked
from ..tiering.accounts import CALL_COST, ENTRY_COST, WORTH_CALLING
from ..tiering.policy import LEAST_TYPING, typing_allowance
from ..tiering.race import Lap, clock
from .bookkeeping import sampling
from .region import WORTH_COUNTING, Activation, Maker, Match, Region

_SHORT_RUN = 6
_LOW_GUESS = 2  # loops of unknown length mostly run longer than the estimate has them
_LARGE_ARRAY, _LARGE_NUMBER = 64, 100
_BULK = 1 << 14  # elements, whose work may pay for typing that nothing else does


class Stretch(NamedTuple):
    """Statements that run together: by `run` if that is given, else in Python as they are."""

    start: int
    stop: int
    run: Callable[[], Any] | None = None


class RunRegion(Region):
    @functools.cached_property
    def _liveness(self) -> Liveness:
        return Liveness(self.statements, self.live_after or NOTHING)

    @functools.cached_property
    def _reads(self) -> list[set[str]]:
        return [names_in([statement]).reads for statement in self.statements]

    @functools.cached_property
    def _has_large_literal(self) -> list[bool]:
        return [any(map(_is_large_literal, ast.walk(statement))) for statement in self.statements]

    def specialise(self, position: int, make: Maker) -> Specialisation:
        def up_to(stop: int) -> Specialisation:
            statements = self.statements[position:stop]
            live = None if self.live_after is None else self._liveness.after[statements[-1]]
            return make(statements, live)

        # Trying the first alone keeps a long run of refusals from being parsed over and over.
        first = up_to(position + 1) if len(self.statements) - position > _SHORT_RUN else None
        if first and first.declined:
            return first
        whole = up_to(len(self.statements))
        if not whole.declined or whole.is_postponed:
            return first if whole.declined and first and first.has_gain else whole
        culprit = whole.declined.statement
        holders = (
            k for k, one in enumerate(self.statements) if culprit and culprit in ast.walk(one)
        )
        stop = next(holders, position + (len(whole.statements) > 1))
        if stop == position and not first:
            return whole
        return first if first and stop <= position + 1 else up_to(stop)

    def open(self, cells: types.FunctionType | None) -> Activation | None:
        """If the answer is None, the hook runs the statements."""
        if self.is_silenced():
            return None
        variables, context = self.hooked_variables(cells), current_context()
        first = self.decide(0, variables, context)
        if first == (0, len(self.statements), None):
            return None
        return Activation(variables, functools.partial(self._run, first, variables, context))

    def is_promising(self, start: int, values: list[Any]) -> bool:
        return self._has_large_literal[start] or any(map(_may_be_costly, values))

    def decide(self, start: int, variables: Variables, context: Context) -> Stretch:
        if is_marked(self.statements[start]):
            context.report.reach(self.line(start))
        mode = self.mode(context)
        stop = len(self.statements) if mode == "never" else start + 1
        values = [variables.get(name) for name in self._reads[start]]
        match = None
        if mode == "always" or (mode == "auto" and self.is_promising(start, values)):
            has_bulk = any(type(one) in ARRAY_CLASSES and one.size >= _BULK for one in values)
            allowance = LEAST_TYPING * (has_bulk and typing_allowance() < LEAST_TYPING)
            match = self.known(start, variables, context)
            match = match or self.typed(start, variables, context, allowance)
        if match and match.specialisation.is_postponed:
            match = self.retyped(match, variables, context, 0)
        if match and match.specialisation.is_refused:
            self.explain(
                match, variables, context, None if any(map(_is_array_or_users, values)) else False
            )
            self.earn(-ENTRY_COST * (len(self.statements) == 1))
        elif match:
            specialisation = match.specialisation
            stop = start + len(specialisation.statements)
            if mode == "always" and specialisation.has_work:
                return Stretch(start, stop, self.native_step(match, variables, context))
            if specialisation.has_gain or specialisation.is_postponed:
                work = specialisation.plain_nanoseconds(match.sources)
                work = max(work, specialisation.tier.entry_work * specialisation.is_open)
                work -= specialisation.entry_nanoseconds(match.sources)
                if work > WORTH_CALLING or specialisation.is_postponed:
                    return Stretch(start, stop, self._by_work(match, variables, context, work))
        # Shared among the statements, or a long run would fall asleep before its end.
        self.earn(-ENTRY_COST * min(1, 8 / len(self.statements)))
        return Stretch(start, stop)

    def _by_work(
        self, match: Match, variables: Variables, context: Context, work: float
    ) -> Callable[[], Any] | None:
        specialisation, tier = match.specialisation, match.specialisation.tier
        self.request(match, variables, context, work)
        if tier.is_requested and not specialisation.declined:
            likely = max(work * (_LOW_GUESS if specialisation.is_open else 1), tier.entry_work)
            is_due = tier.short_of_native(likely) <= 0
            may_race = self.may_race(specialisation, context) and specialisation.is_predictable
            if may_race and (is_due or work > WORTH_COUNTING):
                return functools.partial(self._race, match, variables, context, work)
            if is_due:
                tier.is_native, tier.entry_work = True, 0.0  # native code counts it afresh
                return self.native_step(match, variables, context)
        return functools.partial(self._count, match, variables, context, work)

    def _timed(self, match: Match, variables: Variables, context: Context, work: float) -> Any:
        self.note_python(match, context)
        start, stop = match.position, match.position + len(match.specialisation.statements)
        began = clock()
        with sampling(match.specialisation, match.sources, context, 1, 1):
            returned = self.host.run_statements(start, stop, variables)
        match.specialisation.race.note_python(clock() - began, work)
        return returned

    def _count(self, match: Match, variables: Variables, context: Context, work: float) -> Any:
        run = functools.partial(self._timed, match, variables, context, work)
        predicted = min(work, match.specialisation.plain_nanoseconds(match.sources))
        returned, work = self.in_python(
            match.specialisation, context, run, lambda: max(predicted, 0)
        )
        match.specialisation.tier.entry_work = work * match.specialisation.is_open
        if work > WORTH_CALLING:
            self.note_work(match.specialisation, work)
            self.skip_alike(match.specialisation, work)
        else:
            self.earn(-2 * CALL_COST)
        return returned

    def _race(self, match: Match, variables: Variables, context: Context, work: float) -> Any:
        specialisation, race = match.specialisation, match.specialisation.race
        self.start_race(specialisation, work)
        is_due = specialisation.tier.is_worth_waiting(work) or specialisation.is_ready
        with aside(context, is_quiet=not is_due or race.prefers_python):
            if race.is_void:
                return self._run_stretch(self._decide_within(match, variables, context), variables)
            if (
                is_due
                and not race.prefers_python
                and (ready := self.compiled(match, variables, context))
            ):
                lap = Lap(race, work)
                returned = self.run_native(ready, variables, context, lap)
                lap.finish()
                return returned
            return self._timed(match, variables, context, work)

    def _decide_within(self, match: Match, variables: Variables, context: Context) -> Stretch:
        """Another way to run just the statements of the match."""
        whole = Stretch(match.position, match.position + len(match.specialisation.statements))
        stretch = self.decide(match.position, variables, context)
        return stretch if stretch.stop == whole.stop else whole

    def _run_stretch(self, stretch: Stretch, variables: Variables) -> Any:
        start, stop, run = stretch
        return run() if run else self.host.run_statements(start, stop, variables)

    def _run(self, stretch: Stretch, variables: Variables, context: Context) -> Any:
        while True:
            returned = self._run_stretch(stretch, variables)
            if returned is not UNDEFINED or stretch.stop == len(self.statements):
                return returned
            stretch = self.decide(stretch.stop, variables, context)


def _is_large_literal(node: ast.AST) -> bool:
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Pow | ast.LShift):
        return isinstance(node.left, ast.Constant)
    return isinstance(node, ast.Constant) and _may_be_costly(node.value)


def _is_array_or_users(value: Any) -> bool:
    is_array = issubclass(type(value), np.ndarray) or is_cupy_array(value)
    return is_users(value) or (is_array and value.size >= _LARGE_ARRAY)


def _may_be_costly(value: Any) -> bool:
    """A quick look, which spares most statements of most cells the time to type them."""
    kind = type(value)
    if issubclass(kind, np.ndarray) or kind is types.FunctionType or is_cupy_array(value):
        return _is_array_or_users(value)
    if kind is int or issubclass(kind, np.integer):
        return bool(value >= _LARGE_NUMBER)
    if kind in (list, dict, str):
        return len(value) >= _LARGE_ARRAY
    holds_arrays = kind is tuple or bool(kind.__dictoffset__)
    return holds_arrays and not issubclass(kind, types.ModuleType | type)
