"""Runs the statements of a cell in a namespace, with hooks."""

import ast
import types
from typing import Any, NamedTuple

from ..frontend.analysis.limits import why_too_deep
from ..frontend.analysis.names import Comprehension, Loop
from ..frontend.analysis.scopes import FrameLayout
from ..frontend.cpython.codegen import Assembler, template
from ..frontend.cpython.variables import is_hidden
from ..ir.errors import Declined, GraphModeError
from .context import current_context
from .faults import faults_as_refusals
from .instrument.instrumenter import RESULT, Instrumenter
from .reporting.marks import add_marks, is_marked
from .reporting.report import Line
from .tiering.accounts import reset_hooks

MAX_CELL_LINES = 10_000

_MAGIC = "`%timeit`, other magics and shell commands run their own text as it is"
NOTHING_TO_GAIN = "its time goes to library code, or to single NumPy operations"


class _Step(NamedTuple):
    """A top-level statement, or a run of them."""

    code: types.CodeType
    line: int
    reasons: dict[int, str]  # by line: why it stays in Python, if it is slow and no hook says
    refusal: str = ""


def _is_text(node: ast.AST) -> bool:
    return isinstance(node, ast.JoinedStr) or (isinstance(node, ast.Name) and node.id == "print")


def _why_slow(statement: ast.stmt) -> str:
    if isinstance(statement, ast.Import | ast.ImportFrom):
        return ""
    if any(getattr(node, "id", "") == "get_ipython" for node in ast.walk(statement)):
        return _MAGIC
    loops = [node for node in ast.walk(statement) if isinstance(node, Comprehension | Loop)]
    if any(_is_text(node) for loop in loops for node in ast.walk(loop)):
        return "its time goes to text, to library code or to single NumPy operations"
    is_simple = isinstance(statement, ast.Expr | ast.Assign)
    if loops and is_simple and any(map(_is_text, ast.walk(statement))):
        return "a comprehension in a `print` or an f-string is not compiled; assign it first"
    return NOTHING_TO_GAIN


class Cell:
    """A compiled cell. It keeps its regions, so running it again compiles nothing twice."""

    def __init__(self, tree: ast.Module, filename: str, flags: int, hooked: bool) -> None:
        statements = list(tree.body)
        if statements and isinstance(last := statements[-1], ast.Expr):
            statements[-1:] = template("RESULT = VALUE", last, RESULT=RESULT, VALUE=last.value)
        self.layout = FrameLayout(filename, flags=flags)
        self.note = "" if hooked else "compiling is switched off"
        if statements and (statements[-1].end_lineno or 0) > MAX_CELL_LINES + 1:
            self.note = f"the cell is longer than {MAX_CELL_LINES:,} lines"
        self.note = self.note or why_too_deep(statements)
        if self.note:
            self.steps = [self._plain([statement], "") for statement in statements]
        else:
            add_marks(statements)
            pieces = Instrumenter(self.layout, None).pieces(statements)
            self.steps = [self._hooked(piece) for piece in pieces]

    def _plain(self, piece: list[ast.stmt], reason: str) -> _Step:
        return _Step(Assembler(self.layout).module(piece), piece[0].lineno, {}, reason)

    def _hooked(self, piece: list[ast.stmt]) -> _Step:
        instrumenter = Instrumenter(self.layout, None)
        try:
            with faults_as_refusals():
                try:
                    code = instrumenter.assembler.module(instrumenter.block(piece, None))
                except SyntaxError as error:  # a hook adds blocks, and Python limits their depth
                    raise Declined(f"with our hooks it would have {error.msg}") from None
        except Declined as declined:
            return self._plain(piece, str(declined))
        marked = (node for one in piece for node in ast.walk(one) if isinstance(node, ast.stmt))
        reasons = {one.lineno: _why_slow(one) for one in marked if is_marked(one)}
        return _Step(code, piece[0].lineno, reasons)

    def run(self, namespace: dict[str, Any], local: dict[str, Any] | None = None) -> Any:
        """The value of the last statement, if that is an expression.

        Only a cell with no hooks may have `local` names apart from its globals.
        """
        context, result = current_context(), None
        report = context.report
        report.filename = report.filename or self.layout.filename
        report.note = self.note
        names = namespace if local is None else local
        if self.note and context.options.strict:
            raise GraphModeError(f"the cell would stay in Python, as {self.note}")
        for step in self.steps:
            reset_hooks()
            line = Line(self.layout.filename, step.line)
            try:
                with report.step(line, step.reasons):
                    if step.refusal:
                        context.refuse(line, step.refusal, None, None)
                    exec(step.code, namespace, names)
                result = names.get(RESULT)
            finally:
                if any(map(is_hidden, step.code.co_names)):
                    for name in [key for key in list(names) if type(key) is str and is_hidden(key)]:
                        del names[name]
        return result
