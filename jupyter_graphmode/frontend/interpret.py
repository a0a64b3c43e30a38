"""The `interpret` node: syntax that the graph does not model, left to CPython."""

import ast
import enum
import functools
import inspect
import types
from typing import Any

from ..ir.nodes import UNBOUND, UNDEFINED, Effect, Node, Op
from .codegen import Assembler, first_line, template
from .fragments import Fragment
from .scopes import FrameLayout
from .variables import Variables

_OUTCOME = "<outcome>"


class Outcome(enum.IntEnum):
    NEXT = 0
    BREAK = 1
    CONTINUE = 2
    RETURN = 3


class Interpreted:
    """A statement or expression with only the variables that it names.

    An expression gives its value. A statement gives its outcome, what it returned, and `writes`.
    """

    def __init__(
        self, syntax: ast.stmt | ast.expr, layout: FrameLayout, takes: list[str], writes: list[str]
    ) -> None:
        self.syntax = syntax
        self.layout = layout
        self.takes = takes
        self.writes = writes

    @functools.cached_property
    def _fragment(self) -> Fragment:
        if isinstance(self.syntax, ast.expr):
            code = template("return VALUE", self.syntax, VALUE=self.syntax)
        else:
            # A loop that runs once catches the `break` or `continue` that would leave.
            code = template(
                "for OUT in (1,):\n BODY\n OUT = 0\n break\nelse: OUT = 2",
                first_line(self.syntax),
                OUT=_OUTCOME,
                BODY=[self.syntax],
            )
        return Fragment(code, Assembler(self.layout))

    def run(self, frame: Variables, values: tuple[Any, ...]) -> Any:
        slots = {n: v for n, v in zip(self.takes, values, strict=True) if v is not UNBOUND}
        returned = self._fragment.run(Variables(self.layout, frame.globals, frame.cells, slots))
        if isinstance(self.syntax, ast.expr):
            return returned
        outcome = slots[_OUTCOME] if returned is UNDEFINED else Outcome.RETURN
        return outcome, returned, *(slots.get(name, UNBOUND) for name in self.writes)

    def __repr__(self) -> str:
        return repr(ast.unparse(self.syntax))


class WholeFunction:
    """A body that needs its own frame, such as a generator's: the function itself is called."""

    def __init__(self, syntax: ast.stmt | ast.expr, function: types.FunctionType) -> None:
        self.syntax = syntax
        self.function = function

    def run(self, frame: Variables, values: tuple[Any, ...]) -> Any:
        signature = inspect.signature(self.function, follow_wrapped=False)
        call = signature.bind_partial()
        call.arguments.update(zip(signature.parameters, values, strict=True))
        return self.function(*call.args, **call.kwargs)

    def __repr__(self) -> str:
        return repr(ast.unparse(self.syntax))


def _run(node: Node, frame: Variables, *values: Any) -> Any:
    return node.attr.run(frame, values)


INTERPRET = Op("interpret", Effect.ANY, _run, takes_frame=True)
