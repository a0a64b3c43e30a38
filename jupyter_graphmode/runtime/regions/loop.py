"""A loop as a region. Its header is its one entry point: at first, after compiling in mid-loop,
and on coming back after a side exit.
"""

import ast
import functools
import sys
import types
from collections.abc import Iterable
from typing import Any

from ...frontend.analysis.names import names_in
from ...frontend.cpython.variables import Variables
from ...frontend.parser.statements import cursor_name
from ...ir.nodes import UNDEFINED
from ...ops.inputs.cursors import NUMBERS, Remaining, Zipped
from ..context import Context, current_context
from ..deopt.continuations import AT_HEADER
from ..tiering.accounts import SizeWatch, current_aside, nudge_hooks
from ..tiering.guesses import LoopGuess
from .iterables import is_indexable, progress_of
from .loop_entries import LoopEntry, Step
from .progress_bars import Progress, counting, hidden_name
from .region import Activation, Match, Region
from .strips import Strips, iterations_left


class LoopRegion(Region):
    """Its one statement is the loop. A `for` takes its items from a hidden variable."""

    def reset(self) -> None:
        super().reset()
        self._watch, self._refusals = SizeWatch(), 0

    @functools.cached_property
    def _cursor(self) -> str:
        (loop,) = self.statements
        return cursor_name(loop) if isinstance(loop, ast.For) else ""

    @functools.cached_property
    def _guess(self) -> LoopGuess:
        return LoopGuess(self.statements[0])

    def open(self, cells: types.FunctionType | None, *box: list[Any]) -> Activation | None:
        """The box holds what a `for` iterates over. Given None, the hook runs the loop itself."""
        if self.is_silenced():
            return None
        variables, context = self.hooked_variables(cells), current_context()
        if box and (progress := progress_of(box[0][0])) and self._with_bar:
            return self._with_bar.enter_with(progress, variables, context)
        if box:
            variables.set(self._cursor, Remaining.of(box[0][0]))
            variables.loop_start = _start_of(box[0][0])
        return self._enter(variables, context)

    @functools.cached_property
    def _with_bar(self) -> "_LoopWithBar | None":
        (loop,) = self.statements
        if not isinstance(loop, ast.For) or loop.orelse:  # the bar must close before an `else`
            return None
        return _LoopWithBar([counting(loop)], self.scope, self.live_after)

    def iterations(self, variables: Variables) -> float:
        return iterations_left(self._cursor, variables)

    def _enter(self, variables: Variables, context: Context) -> Activation | None:
        if context.is_read and not context.report.loops.get(line := self.line(0)):
            is_opaque = not is_indexable(variables.get(self._cursor))
            context.report.loops[line] = is_opaque or self.iterations(variables) > 0
        watched = functools.partial(self._watched, variables)
        strips = Strips(self.host, self._cursor, variables, watched)
        entry = LoopEntry(self, self._guess, strips, variables, context)
        if step := entry.decide():
            return Activation(variables, functools.partial(self._run, entry, step))
        if not self.has_slept and not current_aside():
            self._nudge_if_grown(variables)
        variables.locals.pop(self._cursor, None)
        return None

    def _run(self, entry: LoopEntry, step: Step) -> Any:
        return entry.run(step)

    def _watched(self, variables: Variables, items: Iterable[Any]) -> Iterable[Any]:
        return items

    def _nudge_if_grown(self, variables: Variables) -> None:
        """Also now and then, for the values that only the functions called in the loop read."""
        self._refusals += 1
        has_grown = self._watch.has_grown(map(variables.get, self._reads))
        if has_grown or self._refusals.bit_count() == 1:
            nudge_hooks()

    @functools.cached_property
    def _reads(self) -> set[str]:
        return names_in(self.statements).reads

    def after_misfit(self, match: Match, variables: Variables, context: Context) -> Any:
        variables.set(AT_HEADER, True)
        return UNDEFINED


def _start_of(items: Any) -> int:
    if type(items) is Zipped:
        return min(map(_start_of, items.parts))
    return items.start if type(items) is range else sys.maxsize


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

    def _watched(self, variables: Variables, items: Iterable[Any]) -> Iterable[Any]:
        progress: Progress = variables.get(self._name("progress"))
        return progress.shown(items)

    def _run(self, entry: LoopEntry, step: Step) -> Any:
        try:
            return entry.run(step)
        finally:
            entry.variables.get(self._name("progress")).close()
            self._forget(entry.variables)
