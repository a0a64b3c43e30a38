"""What hooked code calls: one entry into a region, from its door to its end.

An entry alternates between native code and Python. A loop comes back to native code at its header;
a run of statements comes back after each statement that Python had to do.
"""

from __future__ import annotations

import ast
import functools
import itertools
import operator
import sys
import types
from collections.abc import Callable
from typing import Any

import numpy as np

from ..frontend.liveness import NOTHING, Liveness
from ..frontend.names import Loop, names_in
from ..frontend.statements import cursor_name
from ..frontend.variables import Variables
from ..ir.nodes import UNDEFINED
from ..ops.values import Zipped
from ..passes.inline import is_users
from . import continuations
from .context import Context, current_context
from .regions import ENTRY_COST, WORTH_COMPILING, Match, Region
from .specialisation import Specialisation
from .tracebacks import without_our_frames

_LARGE_ARRAY, _LARGE_NUMBER = 64, 1000
_SYNTAX_NODE_NANOSECONDS = 15


class Activation:
    """An entry that has been decided on. The hook then copies `slots` back into its own frame."""

    def __init__(self, variables: Variables, run: Callable[[], Any]) -> None:
        self.slots = variables.locals
        self.returned = False
        self.value: Any = None
        self._run = run

    def finish(self) -> None:
        self.value = self._run()
        self.returned = self.value is not UNDEFINED

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: Any) -> None:
        # The continuation's frame stands for the hook's own.
        if error and (rest := without_our_frames(traceback.tb_next)):
            error.__traceback__ = rest


class _HostedRegion(Region):
    @functools.cached_property
    def host(self) -> continuations.Host:
        return continuations.Host(self)

    def variables_of(self, frame: types.FrameType, cells: types.FunctionType | None) -> Variables:
        shared, slots = {}, {}
        if cells:
            shared = dict(zip(cells.__code__.co_freevars, cells.__closure__ or (), strict=True))
        if self.layout.is_function:
            snapshot = frame.f_locals
            slots = dict(snapshot)
            if type(snapshot) is dict and sys.gettrace() is None:
                snapshot.clear()  # before Python 3.13 the frame keeps it, and all that it holds
        return Variables(self.layout, frame.f_globals, shared, slots)


class LoopRegion(_HostedRegion):
    """Its one statement is the loop; a `for` takes its items from a hidden variable."""

    @property
    def loop(self) -> Loop:
        assert isinstance(self.statements[0], Loop)
        return self.statements[0]

    def specialise(self, position: int, variables: Variables) -> Specialisation:
        return Specialisation(self.statements, self.live_after, variables)

    def zip_of(self, function: Any, *args: Any) -> Any:
        """`function(*args)`; but for `zip` or `enumerate` of arrays, something we can index."""
        parts = args
        if function is enumerate and len(args) == 1:
            parts = (range(len(args[0])), *args) if _is_indexable(args[0]) else ()
        elif function is not zip:
            parts = ()
        return Zipped(parts) if parts and all(map(_is_indexable, parts)) else function(*args)

    def open(
        self, cells: types.FunctionType | None, box: list[Any] | None = None
    ) -> Activation | None:
        """`box` holds what a `for` iterates over. It stays there if Python is to run the loop."""
        variables, context = self.variables_of(sys._getframe(1), cells), current_context()
        if box:
            assert isinstance(self.loop, ast.For)
            variables.set(cursor_name(self.loop), box[0])
        decision = self._decide(variables, context)
        if decision is None:
            if isinstance(self.loop, ast.For):
                del variables.locals[cursor_name(self.loop)]
            return None
        return Activation(variables, functools.partial(self._run, decision, variables, context))

    def _decide(self, variables: Variables, context: Context) -> Match | float | None:
        """Go native; or count iterations that each take this long; or leave it all to Python."""
        mode = self.mode(context)
        is_small = mode == "auto" and self._is_plainly_small(variables)
        match = (
            None
            if mode == "never" or is_small or not self.on
            else self.look_up(0, variables, context)
        )
        if match and match.specialisation.declined:
            self.explain(
                match.specialisation, context, mode == "always" or self._is_long(variables)
            )
        elif match:
            work = (
                match.specialisation.estimator.nanoseconds(match.sources) if mode == "auto" else 0
            )
            if isinstance(self.loop, ast.While):
                if self.is_ready(0, match, mode, context):
                    return match
                return None if match.specialisation.declined else max(work, 1)
            if mode == "always" or work > 2 * ENTRY_COST:
                self.doors[0].credit += work
                return match if self.is_ready(0, match, mode, context) else None
        self.earn(-ENTRY_COST)
        return None

    def _is_plainly_small(self, variables: Variables) -> bool:
        return isinstance(self.loop, ast.For) and self._items(variables) == 0

    def _items(self, variables: Variables) -> int | None:
        items = variables.get(cursor_name(self.loop)) if isinstance(self.loop, ast.For) else None
        return (
            len(items[: sys.maxsize])
            if _is_indexable(items) or type(items) in (list, tuple, str)
            else None
        )

    def _is_long(self, variables: Variables) -> bool | None:
        size = sum(1 for _ in ast.walk(self.loop)) * _SYNTAX_NODE_NANOSECONDS
        return (self._items(variables) or 0) * size >= WORTH_COMPILING or None

    def _run(self, decision: Match | float | None, variables: Variables, context: Context) -> Any:
        while decision is not None:
            if isinstance(decision, Match):
                outcome = self.run_native(decision, variables, context)
                returned = self.host.carry_on(decision.specialisation, outcome, variables)
            else:
                returned = self._count(decision, variables)
            if not variables.locals.pop(continuations.AT_HEADER, False):
                return returned
            decision = self._decide(variables, context)
        return self.host.run_statements(0, 1, variables)

    def _count(self, each: float, variables: Variables) -> Any:
        """Let Python run a `while` until its work would have paid for compiling."""
        door = self.doors[0]
        allowed = int((WORTH_COMPILING - door.credit) / each) + 1
        budget = itertools.repeat(None, allowed)
        returned = self.host.run_iterations(budget, variables)
        work = (allowed - operator.length_hint(budget)) * each
        door.credit += work
        if work < 2 * ENTRY_COST:
            self.earn(-ENTRY_COST)
        return returned


def _is_indexable(items: Any) -> bool:
    return type(items) in (range, Zipped) or (type(items) is np.ndarray and items.ndim > 0)


class RunRegion(_HostedRegion):
    """Successive simple statements. Each has a door, to as many of them as compile from there."""

    @functools.cached_property
    def _liveness(self) -> Liveness:
        return Liveness(self.statements, self.live_after or NOTHING)

    @functools.cached_property
    def _reads(self) -> list[set[str]]:
        return [names_in([statement]).reads for statement in self.statements]

    @functools.cached_property
    def _has_large_literal(self) -> list[bool]:
        def is_large(node: ast.AST) -> bool:
            if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Pow | ast.LShift):
                return isinstance(node.left, ast.Constant)
            return isinstance(node, ast.Constant) and _may_be_costly(node.value)

        return [any(map(is_large, ast.walk(statement))) for statement in self.statements]

    def specialise(self, position: int, variables: Variables) -> Specialisation:
        def up_to(stop: int) -> Specialisation:
            statements = self.statements[position:stop]
            live = None if self.live_after is None else self._liveness.after[statements[-1]]
            return Specialisation(statements, live, variables)

        first = up_to(position + 1)
        if first.declined or position + 1 == len(self.statements):
            return first
        whole = up_to(len(self.statements))
        if not whole.declined:
            return whole
        culprit = whole.declined.statement
        holders = (k for k, one in enumerate(self.statements) if culprit in ast.walk(one))
        stop = next(holders, position)
        return up_to(stop) if stop > position + 1 else first

    def open(self, cells: types.FunctionType | None) -> Activation | None:
        variables, context = self.variables_of(sys._getframe(1), cells), current_context()
        match, stop = self._decide(0, variables, context)
        if match is None and stop == len(self.statements):
            return None
        return Activation(variables, functools.partial(self._run, match, stop, variables, context))

    def _decide(
        self, position: int, variables: Variables, context: Context
    ) -> tuple[Match | None, int]:
        """The native code to run from `position`, or None for Python; and up to where."""
        mode, end = self.mode(context), len(self.statements)
        if mode == "never" or not self.on:
            self.earn(-ENTRY_COST)
            return None, end
        stop = position + 1
        values = [variables.get(name) for name in self._reads[position]]
        if (
            mode == "always"
            or self._has_large_literal[position]
            or any(map(_may_be_costly, values))
        ):
            match = self.look_up(position, variables, context)
            if match and match.specialisation.declined:
                is_hot = None if any(map(_is_array_or_users, values)) else False
                self.explain(match.specialisation, context, is_hot)
            elif match:
                specialisation, sources = match
                stop = position + len(specialisation.statements)
                work = specialisation.estimator.nanoseconds(sources) if mode == "auto" else 0
                if mode == "always" or (work > 2 * ENTRY_COST and specialisation.has_gain):
                    self.doors[position].credit += work
                    if self.is_ready(position, match, mode, context):
                        return match, stop
                    if mode == "auto":
                        return None, stop
        self.earn(-ENTRY_COST)
        return None, stop

    def _run(self, match: Match | None, stop: int, variables: Variables, context: Context) -> Any:
        position = 0
        while True:
            if match:
                outcome = self.run_native(match, variables, context)
                returned = self.host.carry_on(match.specialisation, outcome, variables)
            else:
                returned = self.host.run_statements(position, stop, variables)
            if returned is not UNDEFINED or stop == len(self.statements):
                return returned
            position = stop
            match, stop = self._decide(position, variables, context)


def _is_array_or_users(value: Any) -> bool:
    return is_users(value) or (isinstance(value, np.ndarray) and value.size >= _LARGE_ARRAY)


def _may_be_costly(value: Any) -> bool:
    """A quick look, which spares most statements of most cells the time to type them."""
    kind = type(value)
    if kind is np.ndarray:
        return bool(value.size >= _LARGE_ARRAY)
    if kind is int or issubclass(kind, np.integer):
        return bool(value >= _LARGE_NUMBER)
    if kind is types.FunctionType:
        return is_users(value)
    return kind is tuple or bool(
        kind.__dictoffset__ and not issubclass(kind, types.ModuleType | type)
    )
