"""How each line ran: as native code, in a library or in Python, and why."""

import ast
import collections
import sys
import types
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from ..frontend.analysis.names import Comprehension, Loop, free_jumps, inner_blocks, root_of
from ..runtime.reporting.report import Line, NativeRecord, Report, duration
from .sources import Definition, Excerpt

Tier = Literal["native", "library", "python", "slow", "exit"]
# Nothing records which way a branch went in a loop or a function, since that would slow it down.
Reach = Literal["no", "perhaps", "yes"]


@dataclass
class Note:
    tier: Tier | None = None  # None for a line that is not known to have run
    is_sure: bool = True  # otherwise that is how it runs if it is reached
    reasons: list[str] = field(default_factory=list)
    seconds: float = 0.0


class Time(NamedTuple):
    line: Line
    last: int  # beyond the first only for statements that ran as one
    tier: Tier
    seconds: float


class Notes:
    def __init__(self, report: Report, excerpts: list[Excerpt], names: Mapping[str, Any]) -> None:
        self.by_line: dict[Line, Note] = collections.defaultdict(Note)
        self._report, self._names = report, names
        self._met = {*report.compiled, *report.refusals, *report.put_off, *report.loops}
        self._ends: dict[Line, int] = {}  # of the outermost statement that starts there
        self._shared: list[Time] = []
        self._fused = {
            line: start
            for start, record in report.native.items()
            for line in _lines(*start, record.last_line)
        }
        self._called: set[str] = set()  # by statements that are sure to have run
        count = -1
        while count < len(self._called):
            count = len(self._called)
            self.by_line.clear()
            for excerpt in excerpts:
                if excerpt.is_cell:
                    self._top_level(excerpt.filename, excerpt.statements)
                else:
                    self._block(excerpt.filename, excerpt.statements, "perhaps")
        self._explain()

    @property
    def times(self) -> list[Time]:
        own = (
            Time(line, line.number, note.tier or "python", note.seconds)
            for line, note in self.by_line.items()
        )
        return sorted(time for time in (*own, *self._shared) if time.seconds)

    def _top_level(self, filename: str, statements: list[ast.stmt]) -> None:
        """Each of these says when it is reached, unless it is in the midst of native code."""
        for statement in statements:
            line = Line(filename, statement.lineno)
            self._ends.setdefault(line, statement.end_lineno or 0)
            if isinstance(statement, Loop | Definition | ast.ClassDef) or line in self._fused:
                has_run = line in self._report.steps or line in self._report.compiled
                self._block(filename, [statement], "yes" if has_run else "no")
                continue
            if line in self._report.steps:
                self._label(filename, statement, "yes", in_loop=False)
            for block in inner_blocks(statement):
                self._top_level(filename, block)

    def _block(
        self, filename: str, statements: list[ast.stmt], reach: Reach, in_loop: bool = False
    ) -> None:
        for statement in statements:
            line = Line(filename, statement.lineno)
            self._ends.setdefault(line, statement.end_lineno or 0)
            if isinstance(statement, Definition | ast.ClassDef):
                self._block(filename, statement.body, self._reach_of_body(filename, statement))
                continue
            own = "yes" if line in self._report.loops or line in self._report.steps else reach
            if own != "no":
                self._label(filename, statement, own, in_loop)
            for block in inner_blocks(statement):
                inner = self._reach_of(block, statement, line) if own == "yes" else own
                self._block(filename, block, inner, in_loop or isinstance(statement, Loop))
            if reach == "yes" and free_jumps([statement]):
                reach = "perhaps"

    def _reach_of_body(self, filename: str, definition: Definition | ast.ClassDef) -> Reach:
        """A function that is inlined in a branch may never have been called."""
        lines = _lines(filename, definition.lineno, definition.end_lineno)
        if isinstance(definition, ast.ClassDef) or self._met.isdisjoint(lines):
            return "no"
        regions = (self._report.native, self._report.loops, self._report.put_off)
        was_entered = any(line in met for met in regions for line in lines)
        return "yes" if was_entered or definition.name in self._called else "perhaps"

    def _reach_of(self, block: list[ast.stmt], statement: ast.stmt, line: Line) -> Reach:
        """Of a block in a statement that has run."""
        if block is not getattr(statement, "body", None) or isinstance(statement, ast.If):
            return "perhaps"
        return "yes" if self._report.loops.get(line, True) else "no"

    def _label(self, filename: str, statement: ast.stmt, reach: Reach, in_loop: bool) -> None:
        blocks = inner_blocks(statement)
        tier: Tier = "python"
        if Line(filename, statement.lineno) in self._report.compiled:
            tier = "native"
        elif not (in_loop or blocks) and self._calls_library(statement):
            tier = "library"
        if reach == "yes" and tier == "native" and not blocks:
            self._called.update(_sure_calls(statement))
        last = blocks[0][0].lineno - 1 if blocks else statement.end_lineno or 0
        if not _is_docstring(statement):
            for line in _lines(filename, statement.lineno, max(last, statement.lineno)):
                if not self.by_line[line].tier:
                    self.by_line[line].tier, self.by_line[line].is_sure = tier, reach == "yes"

    def _calls_library(self, statement: ast.stmt) -> bool:
        """Whether it calls, or computes with, something that an installed package made."""
        nodes = list(ast.walk(statement))
        if any(isinstance(node, Comprehension) for node in nodes):
            return False
        operands = [node.func for node in nodes if isinstance(node, ast.Call)]
        for node in nodes:
            if isinstance(node, ast.BinOp | ast.Compare | ast.UnaryOp | ast.AugAssign):
                operands += (n for n in ast.iter_child_nodes(node) if isinstance(n, ast.expr))
        return any(
            _is_installed(self._names.get(getattr(root_of(one), "id", ""))) for one in operands
        )

    def _explain(self) -> None:
        notes, report = self.by_line, self._report
        for line, seconds in report.steps.items():
            notes[line].seconds += seconds
        for line, record in report.native.items():
            self._explain_native(line, record)
        for line, reason, is_hot in report.reasons():
            if is_hot and notes[line].tier != "library":
                notes[line].tier = "slow"
            if notes[line].tier not in ("native", None):
                notes[line].reasons.append(reason)
        for line, check in report.checks.items():
            notes[line].reasons.insert(0, f"check: {check.verdict}")
        for (line, reason), count in report.exits.items():
            notes[line].tier, notes[line].is_sure = "exit", True
            times = "once" if count == 1 else f"{count:,} times"
            notes[line].reasons.append(f"{reason}; Python took over {times}")

    def _explain_native(self, line: Line, record: NativeRecord) -> None:
        """Statements that are fused have one time between them, which is no one line's."""
        note, last = self.by_line[line], record.last_line
        # Python's own time there went to entering the native code.
        entering, note.seconds = note.seconds, 0.0
        for place, seconds in record.in_libraries.items():
            self.by_line[place].seconds += seconds
            self.by_line[place].tier = "library"
        seconds = entering + max(record.seconds - sum(record.in_libraries.values()), 0)
        remark = f"lines {line.number}-{last}: " * (last > line.number) + record.description
        if self._ends.get(line, last) >= last:
            note.seconds += seconds
        elif seconds:
            self._shared.append(Time(line, last, "native", seconds))
            remark += f", in {duration(seconds)}"
        note.reasons.append(remark)


def _lines(filename: str, first: int, last: int | None) -> list[Line]:
    return [Line(filename, number) for number in range(first, (last or first) + 1)]


def _sure_calls(node: ast.AST) -> Iterator[str]:
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
        yield node.func.id
    if not isinstance(node, ast.IfExp | ast.BoolOp | ast.Lambda | ast.Assert | Comprehension):
        for child in ast.iter_child_nodes(node):
            yield from _sure_calls(child)


def _is_docstring(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)


def _is_installed(value: object) -> bool:
    """Goes by types, and so runs none of the value's own code."""
    kind = type(value)
    if kind is types.ModuleType:
        name = vars(value).get("__name__")
    else:
        name = (value if kind in (type, types.FunctionType) else kind).__module__
    package = sys.modules.get(str(name).partition(".")[0])
    return "-packages" in str(getattr(package, "__file__", ""))
