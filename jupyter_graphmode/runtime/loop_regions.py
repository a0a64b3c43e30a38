"""A loop as a region. Its header is the one door: for first entry, for compiling in mid-loop, and
for coming back after a side exit.
"""

import ast
import functools
import itertools
import math
import operator
import sys
import types
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ..frontend.statements import cursor_name
from ..frontend.variables import Variables
from ..ops.cursors import BACKWARDS, Crossed, Remaining, Zipped
from . import pacing
from .context import Context, current_context
from .continuations import AT_HEADER
from .pacing import ENTRY_COST, WORTH_CALLING, WORTH_COMPILING, nudge_hooks
from .progress_bars import Progress, counting, hidden_name, is_bar
from .regions import Activation, Match, Region

_NANOSECONDS_PER_SYNTAX_NODE = 15
_PROBED_ITERATIONS = 4
_NUMBERS = range(sys.maxsize >> 2)


class _Counting(NamedTuple):
    """Python is to run up to this many iterations of a `while`, whose length nothing predicts."""

    iterations: int
    work_of_each: float


class _Probe(NamedTuple):
    """Python is to run a few iterations of a `for`, to learn how long the loops inside it are."""

    iterations: int


_Decision = Match | _Counting | _Probe | None  # None leaves the rest of the loop to Python


class LoopRegion(Region):
    """Its one statement is the loop. A `for` takes its items from a hidden variable."""

    @functools.cached_property
    def _cursor(self) -> str:
        (loop,) = self.statements
        return cursor_name(loop) if isinstance(loop, ast.For) else ""

    def items_of(self, function: Any, args: tuple[Any, ...]) -> Any:
        """`function(*args)`; but an iterator over arrays or ranges as something we can index."""
        if function in (zip, enumerate) and args and (bar := _progress_of(args[0])):
            items, rest = self.items_of(function, (bar.items, *args[1:])), args[1:]
            if _is_indexable(items):
                return bar.of(items, lambda: function(bar, *rest))
        if function is reversed and [type(one) for one in args] == [list]:
            return Remaining(args[0], 0, BACKWARDS, len(args[0]))
        given, args = args, tuple(map(Remaining.of, args))
        if args and all(map(_is_indexable, args)):
            if function is zip:
                return Zipped(args)
            if function is reversed and len(args) == 1 and type(args[0]) in (range, np.ndarray):
                return args[0][::-1]
            if function is enumerate and len(args) == 1:
                return Zipped((_NUMBERS, *args))
        return function(*given)

    def crossing(self, function: Any, /, *args: Any, **keywords: Any) -> Callable[[], Any]:
        """The call, for the user's frame to make; but a product as something we can index."""
        parts = _crossed_parts(function, args, keywords)
        if parts and math.prod(map(len, parts)) < sys.maxsize:
            return functools.partial(Crossed, parts)
        return functools.partial(function, *args, **keywords)

    def open(self, cells: types.FunctionType | None, *box: list[Any]) -> Activation | None:
        """The box holds what a `for` iterates over. Given None, the hook runs the loop itself."""
        variables, context = self.hooked_variables(cells), current_context()
        if box and (progress := _progress_of(box[0][0])) and self._with_bar:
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
        items = variables.get(self._cursor) if self._cursor else None
        if not _is_indexable(items):
            return False
        assert items is not None
        count = len(items[: sys.maxsize] if type(items) is range else items)
        return count * self._size * _NANOSECONDS_PER_SYNTAX_NODE >= WORTH_COMPILING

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
        self.credit[0] += each * len(variables.get(self._cursor))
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
        variables.set(self._cursor, Zipped((_NUMBERS, progress.items)))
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


def _crossed_parts(function: Any, args: tuple[Any, ...], keywords: dict[str, Any]) -> list[Any]:
    if function is np.ndindex and not keywords:
        shape = args[0] if len(args) == 1 and type(args[0]) is tuple else args
        are_extents = all(type(one) is int and 0 <= one < sys.maxsize for one in shape)
        return list(map(range, shape)) if are_extents else []
    repeat = keywords.get("repeat", 1)
    if function is not itertools.product or keywords.keys() - {"repeat"} or type(repeat) is not int:
        return []
    if not all(type(one) in (range, list, tuple) for one in args):
        return []
    return [one if type(one) is range else tuple(one) for one in args] * repeat


def _progress_of(value: Any) -> Progress | None:
    if type(value) is Progress:
        return value
    if is_bar(value) and _is_indexable(items := Remaining.of(value.iterable)) and len(items[:1]):
        return Progress(value, items, lambda: value)
    return None


def _is_indexable(items: Any) -> bool:
    return type(items) in (range, Crossed, Zipped, Remaining) or (
        type(items) is np.ndarray and items.ndim > 0
    )
