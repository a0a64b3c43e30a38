"""A call of a function that calls itself, as a region that stands at the top of that function.

No size tells how long a recursion runs, and a call is too short to decide anything in. So the calls
are counted in batches, by an iterator that needs no Python frame. Once they have repaid compiling,
each call that the open frames still make goes native.
"""

import ast
import functools
import inspect
import itertools
import sys
import types
from collections.abc import Iterator, Sequence
from typing import Any

from ...frontend.analysis.liveness import NOTHING
from ...frontend.analysis.names import Comprehension, class_round, walk_scope
from ...frontend.analysis.scopes import FrameLayout
from ...frontend.cpython.codegen import first_line, template
from ...frontend.cpython.source import FunctionSource
from ...frontend.cpython.variables import Variables, closure_of
from ...ops.primitives.functions import INVOKE
from ..context import Context, current_context
from ..deopt import continuations
from ..tiering.accounts import CALL_COST, counting_hooks, current_aside, totals
from ..tiering.guesses import guess_call
from ..tiering.policy import LEAST_WORK
from .region import Activation, Match, Region

_FIRST_BATCH = 1024
_SHORT_CALLS = 200  # that go native before the recursion is back at its long ones
EVERY_CALL = itertools.repeat(True)


def own_callee(statements: Sequence[ast.stmt], layout: FrameLayout) -> ast.expr | None:
    """The function's own name, if the statements call it."""
    is_method = bool(class_round(layout.qualname))
    own = walk_scope(statements) if layout.is_function else ()
    nodes = (ast.walk(one) if isinstance(one, Comprehension) else [one] for one in own)
    for node in itertools.chain.from_iterable(nodes):
        match node:
            case ast.Call(ast.Name(layout.name)) if not is_method:
                return node.func
            case ast.Call(ast.Attribute(ast.Name(owner), layout.name)) if is_method:
                if owner in layout.parameters[:1]:
                    return node.func
    return None


def is_recursive(source: FunctionSource) -> bool:
    arguments = source.syntax.args
    is_plain = not (arguments.vararg or arguments.kwarg or source.needs_own_frame)
    return is_plain and own_callee(source.body, source.layout) is not None


def _same_call(source: FunctionSource, suffix: str) -> list[ast.stmt]:
    """`return f(a, b)`, on the first line of the body."""
    callee, arguments = own_callee(source.body, source.layout), source.syntax.args
    names = [one.arg for one in (*arguments.posonlyargs, *arguments.args)]
    given = names[isinstance(callee, ast.Attribute) :]
    given += (f"{one.arg}={one.arg}" for one in arguments.kwonlyargs)
    assert callee
    call = f"{ast.unparse(callee)}{suffix}({', '.join(given)})"
    return template(f"return {call}", first_line(source.body[0]))


class RecursionRegion(Region):
    """Hooked code calls `open` only when the next item of `is_due` says so."""

    __slots__ = ("is_due",)
    host_class, suffix = continuations.StandInHost, ""  # which follows the name that it calls

    def __init__(self, source: FunctionSource, scope: continuations.Scope) -> None:
        super().__init__(_same_call(source, self.suffix), scope, NOTHING)
        self._source, self._callee = source, own_callee(source.body, source.layout)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._source, self.scope)

    @functools.cached_property
    def host(self) -> continuations.Host:
        return self.host_class(self.statements, self.scope, self._source.body)

    def reset(self) -> None:
        super().reset()
        self.is_due: Iterator[bool] = EVERY_CALL
        self._batch = 0
        self._done = self._credited = 0.0  # and as much again is likely to come

    @functools.cached_property
    def _each(self) -> float:
        """The plain time of a call, by its syntax alone."""
        return guess_call(self._source)

    def open(self, cells: types.FunctionType | None) -> Activation | None:
        context = current_context()
        mode = "never" if current_aside() else self.mode(context)
        if mode == "never":
            self.sleep()
            return None
        self._done += self._batch * self._each
        totals.python_work += self._batch * self._each
        variables = self.hooked_variables(cells)
        if not self._names_itself(variables, sys._getframe(1).f_code):
            self.sleep()
            return None
        return self.decide(mode, variables, context)

    def decide(self, mode: str, variables: Variables, context: Context) -> Activation | None:
        match = self.match(mode, variables, context)
        if match and is_useless(match):
            self.explain(match, variables, context, is_hot=True)
        elif not match or not (mode == "always" or self.has_repaid(match, variables, context)):
            self.count_more()
            return None
        elif step := self.native_step(match, variables, context):
            self.earn(_SHORT_CALLS * CALL_COST * bool(self._batch))
            self.is_due, self._batch = EVERY_CALL, 0
            return Activation(variables, step)
        self.sleep()
        return None

    def _names_itself(self, variables: Variables, running: types.CodeType) -> bool:
        """The name may have been given to a wrapper, or to another function."""
        if isinstance(self._callee, ast.Attribute):
            owner = variables.get(self.layout.parameters[0])
            function = inspect.getattr_static(owner, self.layout.name, None)
        else:
            function = self.function_in(variables.get(self.layout.name))
        return (
            type(function) is types.FunctionType
            and _place(function.__code__) == _place(running)  # which may be a clone's
            and function.__globals__ is variables.globals
            and all(variables.cells.get(k) is cell for k, cell in closure_of(function).items())
        )

    def function_in(self, named: Any) -> Any:
        return named

    def match(self, mode: str, variables: Variables, context: Context) -> Match | None:
        is_worth_typing = mode == "always" or self._done >= LEAST_WORK
        match = (self.look_up if is_worth_typing else self.known)(0, variables, context)
        return match and self.retyped(match, variables, context, self._done)

    def has_repaid(self, match: Match, variables: Variables, context: Context) -> bool:
        tier = match.specialisation.tier
        self.note_work(match.specialisation, self._done - self._credited)
        self._credited = self._done
        self.request(match, variables, context, self._done)
        tier.is_native = tier.is_requested and tier.short_of_native(self._done / 2) <= 0
        if not tier.is_native:
            self.note_python(match, context)
        return tier.is_native

    def count_more(self) -> None:
        self._batch = int(min(max(2 * self._batch, _FIRST_BATCH), LEAST_WORK / self._each + 1))
        waiting = itertools.repeat(False, self._batch)
        self.is_due = itertools.chain(waiting, EVERY_CALL)
        self.earn(0)  # so that the next statement resets it
        counting_hooks.add(self)


def _place(code: types.CodeType) -> tuple[str, int, str]:
    return code.co_filename, code.co_firstlineno, code.co_name


def is_useless(match: Match) -> bool:
    """That includes one whose calls of itself are all in branches that stay in Python."""
    specialisation = match.specialisation
    if specialisation.native or specialisation.declined:
        return specialisation.is_refused
    return all(node.op is not INVOKE for node in specialisation.graph.walk())
