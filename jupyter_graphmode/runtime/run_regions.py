"""A run of simple statements as a region.

Each statement is a door to as many of them as compile from there, so one that does not compile
splits the run round it.
"""

import ast
import functools
import types
from typing import Any, NamedTuple

import numpy as np

from ..frontend.liveness import NOTHING, Liveness
from ..frontend.names import names_in
from ..frontend.variables import Variables
from ..ir.nodes import UNDEFINED
from ..ops.signature import is_cupy_array
from ..passes.inline import is_users
from .context import Context, current_context
from .pacing import ENTRY_COST, WORTH_CALLING
from .regions import Activation, Match, Region
from .specialisation import Specialisation, Target

_LARGE_ARRAY, _LARGE_NUMBER = 64, 100


class _Stretch(NamedTuple):
    """Statements that run together: natively if there is a match, else in Python."""

    start: int
    stop: int
    match: Match | None = None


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

    def specialise(self, position: int, variables: Variables, target: Target) -> Specialisation:
        def up_to(stop: int) -> Specialisation:
            statements = self.statements[position:stop]
            live = None if self.live_after is None else self._liveness.after[statements[-1]]
            return Specialisation(statements, live, variables, target)

        # Trying the first alone keeps a run of refusals from being parsed over and over.
        first = up_to(position + 1)
        if first.declined or position + 1 == len(self.statements):
            return first
        whole = up_to(len(self.statements))
        if not whole.declined:
            return whole
        culprit = whole.declined.statement
        holders = (
            k for k, one in enumerate(self.statements) if culprit and culprit in ast.walk(one)
        )
        stop = next(holders, position)
        return up_to(stop) if stop > position + 1 else first

    def open(self, cells: types.FunctionType | None) -> Activation | None:
        """If the answer is None, the hook runs the statements."""
        variables, context = self.hooked_variables(cells), current_context()
        first = self._decide(0, variables, context)
        if first == (0, len(self.statements), None):
            return None
        return Activation(variables, functools.partial(self._run, first, variables, context))

    def _decide(self, start: int, variables: Variables, context: Context) -> _Stretch:
        mode = self.mode(context)
        stop = len(self.statements) if mode == "never" else start + 1
        values = [variables.get(name) for name in self._reads[start]]
        is_promising = self._has_large_literal[start] or any(map(_may_be_costly, values))
        match = None
        if mode == "always" or (mode == "auto" and is_promising):
            match = self.look_up(start, variables, context)
        if match and match.specialisation.declined:
            self.explain(
                match, variables, context, None if any(map(_is_array_or_users, values)) else False
            )
        elif match:
            specialisation = match.specialisation
            stop = start + len(specialisation.statements)
            if mode == "always" and specialisation.has_work:
                return _Stretch(start, stop, self.compiled(match, variables, context))
            work = specialisation.has_gain and specialisation.plain_nanoseconds(match.sources)
            if work > WORTH_CALLING:
                is_due = specialisation.native or self.is_worth_compiling(start, work)
                return _Stretch(
                    start, stop, self.compiled(match, variables, context) if is_due else None
                )
        # Shared among the statements, or a long run would fall asleep before its end.
        self.earn(-ENTRY_COST * min(1, 8 / len(self.statements)))
        return _Stretch(start, stop)

    def _run(self, stretch: _Stretch, variables: Variables, context: Context) -> Any:
        while True:
            if stretch.match:
                returned = self.run_native(stretch.match, variables, context)
            else:
                returned = self.host.run_statements(stretch.start, stretch.stop, variables)
            if returned is not UNDEFINED or stretch.stop == len(self.statements):
                return returned
            stretch = self._decide(stretch.stop, variables, context)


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
