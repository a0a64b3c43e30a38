"""Lets Python carry on from wherever native code stopped.

A continuation is made from the user's own statements, one for each inlined frame, and has hooks of
its own. Native code never imitates an error: the statement that fails runs here, and raises.
"""

from __future__ import annotations

import ast
import functools
import warnings
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from ...frontend.analysis.liveness import NOTHING, Live, Liveness
from ...frontend.analysis.names import Loop, walk
from ...frontend.analysis.scopes import FrameLayout
from ...frontend.cpython.codegen import Assembler, expression_template, first_line, template
from ...frontend.cpython.fragments import Fragment
from ...frontend.cpython.variables import Variables
from ...frontend.parse import collector_paused
from ...frontend.parser.statements import cursor_name
from ...frontend.resumption import (
    finishing_iteration,
    remainder,
    statements_from,
    with_call_replaced,
)
from ...infer.frame_states import SavedFrame
from ...ir.nodes import UNBOUND, UNDEFINED
from ..context import Options, current_context
from ..native.code import Outcome
from ..native.float_warnings import warn_of
from ..reporting.report import Line
from .results import Results
from .tracebacks import users_frame

AT_HEADER = "<at header>"  # set when Python has stopped before an iteration of the region's loop
_STEPS, _STEP, _CALLEE, _ERROR = "<steps>", "<step>", "<callee>", "<error>"
_RACE = "another thread changed what this code was changing"


class Instrumenting(Protocol):
    """What a continuation needs of the `Instrumenter`, which stands above the regions."""

    assembler: Assembler
    hooks_runs: bool

    def block(self, statements: Sequence[ast.stmt], live_after: Live | None) -> list[ast.stmt]: ...
    def insides(
        self, statements: Sequence[ast.stmt], live_after: Live | None
    ) -> list[ast.stmt]: ...


@dataclass(eq=False)
class Scope:
    """What the hooks of one function, or of one statement of a cell, have in common."""

    layout: FrameLayout
    options: Options | None  # None to follow the running cell
    instrumenter: Callable[..., Instrumenting]
    regions: dict[Any, Any] = field(default_factory=dict)  # which its continuations share

    def __reduce__(self) -> tuple[Any, ...]:
        return Scope, (self.layout, self.options, self.instrumenter)


class Host:
    """The continuations of one region, each compiled when it is first needed."""

    def __init__(
        self, statements: Sequence[ast.stmt], scope: Scope, live_after: Live | None
    ) -> None:
        self.statements = statements
        self.scope = scope
        self.loop = statements[0] if isinstance(statements[0], Loop) else None
        self.live = live_after  # after any part of the statements
        if live_after is not None:
            self.live = live_after.union(*Liveness(statements, live_after).before.values())
        self._fragments: dict[Hashable, Fragment] = {}

    def _run(
        self,
        key: Hashable,
        build: Callable[[Instrumenting], list[ast.stmt]],
        variables: Variables,
        is_inlined: bool = False,
    ) -> Any:
        """The continuation stands for the hook's frame or, if it is inlined, is called by one."""
        if key not in self._fragments:
            scope = self.scope
            instrumenter = scope.instrumenter(variables.layout, scope.options, scope.regions)
            self._fragments[key] = Fragment(build(instrumenter), instrumenter.assembler)
        frame = users_frame() if variables.layout.is_function else None
        return self._fragments[key].run(variables, frame if is_inlined else frame and frame.f_back)

    def run_statements(self, start: int, stop: int, variables: Variables) -> Any:
        """Some of the region's own statements, with hooks only inside them."""
        statements = self.statements[start:stop]
        return self._run(
            (start, stop), lambda hooked: hooked.insides(statements, self.live), variables
        )

    def run_iterations(self, steps: Iterable[Any], variables: Variables) -> Any:
        """The region's loop, over these items if it is a `for`, and this often if a `while`."""
        variables.set(_STEPS, steps)
        return self._run(_STEPS, self._iterations, variables)

    def _iterations(self, hooked: Instrumenting) -> list[ast.stmt]:
        assert self.loop
        at = first_line(self.loop)
        hooked.hooks_runs = False  # the loop compiles whole, and so they should not compile apart
        (loop,) = hooked.insides([self.loop], self.live)
        assert isinstance(loop, Loop)
        if isinstance(loop, ast.For):
            target, body = loop.target, loop.body
        else:
            target = ast.copy_location(ast.Name(_STEP, ast.Store()), at)
            step = "if TEST: BODY\nelse:\n ELSE\n break"
            body = template(step, at, TEST=loop.test, BODY=loop.body, ELSE=loop.orelse)
        code = "for TARGET in STEPS: BODY\nelse: STOP"
        return template(code, at, TARGET=target, STEPS=_STEPS, BODY=body, STOP=self._stop())

    def _stop(self) -> list[ast.stmt]:
        assert self.loop
        return template("FLAG = True", first_line(self.loop), FLAG=AT_HEADER)

    def one_iteration(self, variables: Variables) -> Any:
        if not isinstance(self.loop, ast.For):
            return self.run_iterations([None], variables)
        items = variables.get(cursor_name(self.loop))
        if not len(items[:1]):
            return self.run_statements(0, 1, variables)
        variables.set(cursor_name(self.loop), items[1:])
        return self.run_iterations(items[:1], variables)

    def carry_on(
        self, statements: Sequence[ast.stmt], outcome: Outcome, variables: Variables
    ) -> Any:
        """Write back what native code left, and do what it left undone.

        That is the rest of its statements or, in the region's own loop, the rest of the iteration.
        The result is what the user's code returned, or UNDEFINED. An interrupt waits for the
        write-back. If another thread has raced the region, Python runs it all again instead.
        """
        results, error = None, outcome.error
        retries = 1  # a signal handler can raise anything, but what comes twice is our own
        while True:
            try:
                with collector_paused():
                    results = results or Results(outcome, variables)
                is_written = results.writes.commit()
                is_repeated = not is_written and not error and results.can_be_dropped()
                is_lossless = is_written or is_repeated or results.writes.force()
                break
            except BaseException as raised:
                retries -= not isinstance(raised, KeyboardInterrupt)
                if retries < 0:
                    raise
                error = raised
        if outcome.heap:
            outcome.heap.release()
        if not is_written:
            self._note_race(statements[0], is_lossless or bool(error))
        if is_repeated:
            start = self.statements.index(statements[0])
            return self.run_statements(start, start + len(statements), variables)
        outcome.output.write()
        if not error:
            warn_of(outcome.float_errors, variables.globals)
        if not outcome.exit.resumable:
            error = error or MemoryError()
        if results.frames:
            return self._resume(statements, results.frames, variables, error)
        if error:
            raise error
        return UNDEFINED if results.returned is UNBOUND else results.returned

    def _note_race(self, statement: ast.stmt, is_quiet: bool) -> None:
        line = Line(self.scope.layout.filename, statement.lineno)
        current_context().report.exits[line, _RACE] += 1
        if not is_quiet:
            message = f"{_RACE}, and may have lost its update; `--compile never` avoids that"
            warnings.warn_explicit(f"graphmode: {message}", RuntimeWarning, *line)

    def _resume(
        self,
        statements: Sequence[ast.stmt],
        frames: list[SavedFrame],
        variables: Variables,
        error: BaseException | None,
    ) -> Any:
        frame, *inner = frames
        assert frame.point
        place, at_header, _ = frame.point
        call = inner[0].call if inner else None
        if inner:
            variables.set(_CALLEE, functools.partial(self._finish_call, inner, error))
        elif error:
            variables.set(_ERROR, error)
        elif place is self.loop and not frame.source:
            return self.one_iteration(variables)

        def build(hooked: Instrumenting) -> list[ast.stmt]:
            first = remainder(place) if at_header and isinstance(place, Loop) else place
            if call:
                rest_of_call = expression_template("CALLEE()", call, CALLEE=_CALLEE)
                first = with_call_replaced(place, call, rest_of_call)
            elif error:
                (first,) = template("raise ERROR", first_line(place), ERROR=_ERROR)
                tries = (node for node in walk(statements) if isinstance(node, ast.Try | ast.With))
                if not any(place in walk([one]) for one in tries):
                    return [first]
            if frame.source:
                return hooked.block(_required(statements_from(statements, place, first)), NOTHING)
            return self._rest_of_region(hooked, statements, place, first)

        key = place, at_header, call, bool(error), statements[-1], frame.source
        return self._run(key, build, variables, is_inlined=bool(frame.source))

    def _rest_of_region(
        self,
        hooked: Instrumenting,
        statements: Sequence[ast.stmt],
        place: ast.stmt,
        first: ast.stmt,
    ) -> list[ast.stmt]:
        if not self.loop:
            # New entry points would compile the same statements again, only to meet the same exit.
            return hooked.insides(_required(statements_from(statements, place, first)), self.live)
        hooked.hooks_runs = False
        rest = statements_from(self.loop.body, place, first)
        if rest is None:
            return hooked.block(
                _required(statements_from(self.loop.orelse, place, first)), self.live
            )
        return hooked.block(finishing_iteration(self.loop, rest, self._stop()), self.live)

    def _finish_call(self, frames: list[SavedFrame], error: BaseException | None) -> Any:
        function: Any = frames[0].function
        source = frames[0].source
        assert source
        if frames[0].point is None:
            if error:
                raise error
            return frames[0].values[0]
        variables = Variables.for_call(function, source.layout)
        variables.cells |= frames[0].cells
        # A frame state drops dead parameters, but a traceback lists them all.
        variables.locals.update(dict.fromkeys(source.layout.parameters, UNDEFINED))
        _assign(variables, frames[0].point.names, frames[0].values)
        returned = self._resume(source.body, frames, variables, error)
        return None if returned is UNDEFINED else returned


class StandInHost(Host):
    """For a call that stands in for a function's own body. Python runs the body instead."""

    def __init__(self, call: Sequence[ast.stmt], scope: Scope, body: Sequence[ast.stmt]) -> None:
        super().__init__(call, scope, NOTHING)
        self._body = body

    def run_statements(self, start: int, stop: int, variables: Variables) -> Any:
        return self._run(start, lambda hooked: hooked.block(self._body, NOTHING), variables)

    def _rest_of_region(self, hooked: Instrumenting, *_: Any) -> list[ast.stmt]:
        return hooked.block(self._body, NOTHING)


def _assign(variables: Variables, names: Sequence[str], values: Sequence[Any]) -> None:
    for name, value in zip(names, values, strict=True):
        if value is not UNBOUND:
            variables.set(name, value)


def _required(statements: list[ast.stmt] | None) -> list[ast.stmt]:
    assert statements
    return statements
