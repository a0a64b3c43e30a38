"""A loop as a region. Its header is the one door: for first entry, for compiling in mid-loop, and
for coming back after a side exit.
"""

import ast
import functools
import itertools
import operator
import sys
import types
from typing import Any, NamedTuple

from ..frontend.statements import cursor_name
from ..frontend.variables import Variables
from ..ir.errors import NotYet
from ..ops.cursors import Remaining, Zipped
from . import pacing
from .context import Context, current_context
from .continuations import AT_HEADER
from .iterables import NUMBERS, is_indexable, progress_of
from .pacing import ENTRY_COST, WORTH_CALLING, WORTH_COMPILING, nudge_hooks
from .progress_bars import Progress, counting, hidden_name
from .regions import Activation, Match, Region

_NANOSECONDS_PER_SYNTAX_NODE = 15
_PROBED_ITERATIONS = 4


class _Counting(NamedTuple):
    """Python is to run up to this many iterations of a `while`, whose length nothing predicts."""

    iterations: int
    work_of_each: float


class _Probe(NamedTuple):
    """Python is to run a few iterations, which may set attributes or show how long loops are."""

    iterations: int


_Decision = Match | _Counting | _Probe | None  # None leaves the rest of the loop to Python


class LoopRegion(Region):
    """Its one statement is the loop. A `for` takes its items from a hidden variable."""

    @functools.cached_property
    def _cursor(self) -> str:
        (loop,) = self.statements
        return cursor_name(loop) if isinstance(loop, ast.For) else ""

    def open(self, cells: types.FunctionType | None, *box: list[Any]) -> Activation | None:
        """The box holds what a `for` iterates over. Given None, the hook runs the loop itself."""
        variables, context = self.hooked_variables(cells), current_context()
        if box and (progress := progress_of(box[0][0])) and self._with_bar:
            return self._with_bar.enter_with(progress, variables, context)
        if box:
            variables.set(self._cursor, Remaining.of(box[0][0]))
        return self._enter(variables, context)

    @functools.cached_property
    def _with_bar(self) -> "_LoopWithBar | None":
        (loop,) = self.statements
        if not isinstance(loop, ast.For) or loop.orelse:  # the bar must close before an `else`
            return None
        return _LoopWithBar([counting(loop)], self.layout, self.live_after, self.options)

    def _enter(self, variables: Variables, context: Context) -> Activation | None:
        decision = self._decide(variables, context, is_first=True)
        if decision is not None:
            return Activation(variables, functools.partial(self._run, decision, variables, context))
        variables.locals.pop(self._cursor, None)
        if not self.has_slept:
            nudge_hooks()
        return None

    def _decide(self, variables: Variables, context: Context, is_first: bool) -> _Decision:
        mode = self.mode(context)
        match = None if mode == "never" else self.look_up(0, variables, context)
        if match and match.specialisation.declined:
            if is_first and type(match.specialisation.declined) is NotYet:
                self.earn(-ENTRY_COST)
                if not self._cursor or is_indexable(variables.get(self._cursor)):
                    return _Probe(1)
            self.explain(
                match, variables, context, mode == "always" or self._is_long(variables) or None
            )
        elif match and mode == "always":
            return self.compiled(match, variables, context)
        elif match:
            work = match.specialisation.plain_nanoseconds(match.sources)
            if not self._cursor and work >= 0:
                return self._counting(match, work, is_first) or self.compiled(
                    match, variables, context
                )
            if work > WORTH_CALLING:
                is_due = match.specialisation.native or self.is_worth_compiling(0, work)
                if is_due:
                    return self.compiled(match, variables, context)
                is_unsure = is_first and match.specialisation.has_open_loop
                return _Probe(_PROBED_ITERATIONS) if is_unsure else None
        self.earn(-ENTRY_COST)
        return None

    def _counting(self, match: Match, work: float, is_first: bool) -> _Counting | None:
        """What Python should run of a `while` before native code is worth it."""
        if match.specialisation.native or not work:
            return None
        if is_first and any(other.native for other in self.specialisations[0]):
            return _Counting(1, work)  # the types may settle on those that are compiled
        if work < 0:  # native code would be slower
            return _Counting(sys.maxsize, 0)
        still_needed = WORTH_COMPILING - self.credit[0]
        return _Counting(int(still_needed / work), work) if work < still_needed else None

    def _is_long(self, variables: Variables) -> bool:
        count = self._items_left(variables)
        return count * self._size * _NANOSECONDS_PER_SYNTAX_NODE >= WORTH_COMPILING

    def _items_left(self, variables: Variables) -> int:
        """Zero if there is no telling."""
        items: Any = variables.get(self._cursor) if self._cursor else None
        if not is_indexable(items):
            return 0
        return len(items[: sys.maxsize] if type(items) is range else items)

    @functools.cached_property
    def _size(self) -> int:
        return sum(1 for _ in ast.walk(self.statements[0]))

    def _run(self, decision: _Decision, variables: Variables, context: Context) -> Any:
        while decision is not None:
            if isinstance(decision, Match):
                returned = self.run_native(decision, variables, context)
            elif isinstance(decision, _Probe):
                returned = self._probe(decision, variables)
            else:
                returned = self._count(decision, variables)
            if not variables.locals.pop(AT_HEADER, False):
                return returned
            decision = self._decide(variables, context, is_first=False)
        return self.host.run_statements(0, 1, variables)

    def _probe(self, probe: _Probe, variables: Variables) -> Any:
        before = pacing.progress()
        for _ in range(probe.iterations):
            variables.locals.pop(AT_HEADER, None)
            returned = self.host.one_iteration(variables)
            if AT_HEADER not in variables.locals:
                return returned
        each = (pacing.progress() - before) / probe.iterations
        self.credit[0] += each * self._items_left(variables)
        return returned

    def _count(self, counting: _Counting, variables: Variables) -> Any:
        budget = itertools.repeat(None, counting.iterations)
        returned = self.host.run_iterations(budget, variables)
        work = (counting.iterations - operator.length_hint(budget)) * counting.work_of_each
        self.is_worth_compiling(0, work)
        if work < WORTH_CALLING:
            self.earn(-ENTRY_COST)
        return returned


class _LoopWithBar(LoopRegion):
    def _name(self, what: str) -> str:
        (loop,) = self.statements
        assert isinstance(loop, ast.For)
        return hidden_name(loop, what)

    def enter_with(
        self, progress: Progress, variables: Variables, context: Context
    ) -> Activation | None:
        variables.set(self._cursor, Zipped((NUMBERS, progress.items)))
        variables.set(self._name("finished"), progress.finished)
        variables.set(self._name("progress"), progress)
        activation = self._enter(variables, context)
        if not activation:
            self._forget(variables)
        return activation

    def _forget(self, variables: Variables) -> None:
        for what in ("finished", "number", "progress"):
            variables.locals.pop(self._name(what), None)

    def at_poll(self, variables: Variables) -> None:
        variables.get(self._name("progress")).show()

    def _decide(self, variables: Variables, context: Context, is_first: bool) -> _Decision:
        decision = super()._decide(variables, context, is_first)
        if not is_first:
            progress = variables.get(self._name("progress"))
            progress.show()
            if decision is None:
                variables.set(self._cursor, progress.shown(variables.get(self._cursor)))
        return decision

    def _run(self, decision: _Decision, variables: Variables, context: Context) -> Any:
        try:
            return super()._run(decision, variables, context)
        finally:
            variables.get(self._name("progress")).close()
            self._forget(variables)
