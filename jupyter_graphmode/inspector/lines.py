"""How each line ran: as native code, in a library or in Python, and why."""

import ast
import collections
import sys
import types
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from ..frontend.analysis.names import Comprehension, Loop, inner_blocks, root_of
from ..ir.spans import Span
from ..runtime.native.specialisation import Specialisation
from ..runtime.reporting.report import Line, Report
from .sources import Definition, Excerpt

Tier = Literal["native", "library", "python", "slow", "exit"]


@dataclass
class Note:
    tier: Tier | None = None  # None for a line that is not known to have run
    reasons: list[str] = field(default_factory=list)
    seconds: float = 0.0


def spans_of(specialisation: Specialisation) -> set[Span]:
    """The code that was typed, that of inlined functions too."""
    spans = {origin.span for origin in specialisation.trace.types}
    spans.update(node.span for node in specialisation.graph.walk())
    return {span for span in spans if span}


def native_lines(specialisations: Iterable[Specialisation]) -> set[Line]:
    return {Line.of(span) for one in specialisations if one.native for span in spans_of(one)}


class Notes:
    def __init__(self, report: Report, excerpts: list[Excerpt], names: Mapping[str, Any]) -> None:
        self.by_line: dict[Line, Note] = collections.defaultdict(Note)
        self._names = names
        self._native = native_lines(report.specialisations)
        for line, record in report.native.items():
            self._native.update(_lines(*line, record.last_line))
        self._regions = set(report.native) | set(report.refusals)
        self._has_run = bool(report.steps)
        self._seen = self._native | set(report.refusals)
        for excerpt in excerpts:
            self._block(excerpt.filename, excerpt.statements, excerpt.is_cell and self._has_run)
        self._explain(report)

    def _block(
        self, filename: str, statements: list[ast.stmt], ran: bool, in_loop: bool = False
    ) -> None:
        for statement in statements:
            blocks = inner_blocks(statement)
            if isinstance(statement, Definition | ast.ClassDef):
                lines = _lines(filename, statement.lineno, statement.end_lineno)
                was_called = not self._seen.isdisjoint(lines)
                is_inlined = was_called and self._has_run and self._regions.isdisjoint(lines)
                if is_inlined and isinstance(statement, Definition):
                    self._native.update(lines)
                self._block(filename, statement.body, was_called)
                continue
            last = blocks[0][0].lineno - 1 if blocks else statement.end_lineno or 0
            lines = _lines(filename, statement.lineno, max(last, statement.lineno))
            in_native = not self._native.isdisjoint(lines)
            if in_native or (ran and not _is_docstring(statement)):
                is_library = not (in_loop or blocks) and self._calls_library(statement)
                tier: Tier = "native" if in_native else "library" if is_library else "python"
                for line in lines:
                    self.by_line[line].tier = tier
            if in_native and blocks:  # `else`, `break` and `x = 0` leave no typed node
                for line in _lines(filename, statement.lineno, statement.end_lineno):
                    self._native.add(line)
                    self.by_line[line].tier = "native"
            for block in blocks:
                self._block(filename, block, ran, in_loop or isinstance(statement, Loop))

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

    def _explain(self, report: Report) -> None:
        notes = self.by_line
        for line, seconds in report.steps.items():
            notes[line].seconds += seconds
        for line, record in report.native.items():
            notes[line].seconds += record.seconds
            extent = f"lines {line.number}-{record.last_line}: " * (record.last_line > line.number)
            notes[line].reasons.append(extent + record.description)
        for line, reason in report.refusals.items():
            if line in report.hot and notes[line].tier != "library":
                notes[line].tier = "slow"
            if notes[line].tier != "native":
                notes[line].reasons.append(reason)
        for line, check in report.checks.items():
            notes[line].reasons.insert(0, f"check: {check.verdict}")
        for (line, reason), count in report.exits.items():
            notes[line].tier = "exit"
            times = "once" if count == 1 else f"{count:,} times"
            notes[line].reasons.append(f"{reason}; Python took over {times}")


def _lines(filename: str, first: int, last: int | None) -> list[Line]:
    return [Line(filename, number) for number in range(first, (last or first) + 1)]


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
