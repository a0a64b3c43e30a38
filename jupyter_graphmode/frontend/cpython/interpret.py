"""The `interpret` node: syntax that the graph does not model, left to CPython."""

import ast
import dataclasses
import enum
import functools
import sys
import types
from typing import Any, cast

from ...ir.nodes import UNBOUND, UNDEFINED, Effect, Op
from ..analysis.names import Function, names_in
from ..analysis.scopes import FrameLayout
from .codegen import Assembler, first_line, template
from .fragments import Fragment
from .variables import Variables

_OUTCOME = "<outcome>"


class Outcome(enum.IntEnum):
    NEXT = 0
    BREAK = 1
    CONTINUE = 2
    RETURN = 3


@dataclasses.dataclass(eq=False)
class Interpreted:
    """A statement or expression with only the variables that it names.

    An expression gives its value. A statement gives its outcome, what it returned, and `writes`.
    """

    syntax: ast.stmt | ast.expr
    layout: FrameLayout
    takes: list[str]
    writes: list[str]
    inner_cells: dict[str, str]  # the hidden names of the comprehension variables it shares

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
        layout = dataclasses.replace(self.layout, locals=self.layout.locals & set(self.takes))
        return Fragment(code, Assembler(layout))

    def run(self, frame: Variables, values: tuple[Any, ...]) -> Any:
        slots = {n: v for n, v in zip(self.takes, values, strict=True) if v is not UNBOUND}
        cells = frame.cells | {name: frame.cells[kept] for name, kept in self.inner_cells.items()}
        returned = self._fragment.run(Variables(self.layout, frame.globals, cells, slots))
        if isinstance(self.syntax, ast.expr):
            return returned
        outcome = slots[_OUTCOME] if returned is UNDEFINED else Outcome.RETURN
        return outcome, returned, *(slots.get(name, UNBOUND) for name in self.writes)

    def show(self, values: tuple[str, ...]) -> str:
        mode = "eval" if isinstance(self.syntax, ast.expr) else "exec"
        named = (f", {name}={value}" for name, value in zip(self.takes, values, strict=True))
        return f"interpret({mode!r}, {ast.unparse(self.syntax)!r}{''.join(named)})"


def interpret(mode: str, text: str, /, **values: Any) -> Any:
    """What a printed graph calls for an `Interpreted` node. Cells are globals there."""
    tree = ast.parse(text, mode=mode)
    syntax = tree.body if isinstance(tree, ast.Expression) else cast(ast.Module, tree).body[0]
    layout = FrameLayout("<graph>", "interpret", "interpret", True, frozenset(values))
    writes = sorted(names_in([syntax]).binds & layout.locals)
    frame = Variables(layout, sys._getframe(1).f_globals, {}, {})
    return Interpreted(syntax, layout, list(values), writes, {}).run(frame, tuple(values.values()))


class WholeFunction:
    """A body that needs its own frame, such as a generator's: the function itself is called."""

    def __init__(self, syntax: Function, function: types.FunctionType) -> None:
        self.syntax = syntax
        self.function = function

    def run(self, frame: Variables, values: tuple[Any, ...]) -> Any:
        declared, code = self.syntax.args, self.function.__code__
        args, rest = values[: code.co_argcount], list(values[code.co_argcount :])
        if declared.vararg:
            args += rest.pop(0)
        extra = rest.pop() if declared.kwarg else {}
        keywords = zip(code.co_varnames[code.co_argcount :], rest, strict=False)
        return self.function(*args, **dict(keywords), **extra)

    def show(self, values: tuple[str, ...]) -> str:
        return f"interpret({', '.join([repr('call'), repr(ast.unparse(self.syntax)), *values])})"


INTERPRET = Op(
    "interpret",
    Effect.ANY,
    lambda node, frame, *values: node.attr.run(frame, values),
    lambda node, *values: node.attr.show(values),
    takes_frame=True,
)
