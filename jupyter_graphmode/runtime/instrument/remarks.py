"""Hooks that only tell the report why a loop has no region."""

import ast
from typing import Any

from ...frontend.analysis.names import Loop, free_jumps
from ...frontend.analysis.scopes import frame_dependence
from ..context import current_context
from ..options import Options
from ..reporting.report import Line
from ..tiering.accounts import Hook

MAX_LOOP_LINES = 1000

_REMEDIES = {
    "private": "rename it",
    "`super`": "write `super(Class, self)`",
    "it yields": "drain the generator in a loop that compiles, or fill a list",
    "it awaits": "move the rest of its work into a function",
}


class Remark(Hook):
    def __init__(self, line: Line, reason: str, options: Options | None) -> None:
        super().__init__()
        self.line = line
        self.reason = reason
        self.options = options

    def __reduce__(self) -> tuple[Any, ...]:
        return Remark, (self.line, self.reason, self.options)

    def tell(self) -> None:
        current_context().refuse(self.line, self.reason, None, self.options)
        self.sleep()


def why_no_region(statement: ast.stmt) -> str:
    """Why a loop stays in Python whatever its values; otherwise ''."""
    if not isinstance(statement, Loop):
        return ""
    if (statement.end_lineno or 0) - statement.lineno >= MAX_LOOP_LINES:
        return f"the loop is longer than {MAX_LOOP_LINES:,} lines; move parts of it into functions"
    if not free_jumps([statement]) <= {ast.Return}:
        return "the loop's `else` leaves an outer loop, so it compiles only as a part of that one"
    dependence = frame_dependence([statement])
    remedy = next((one for word, one in _REMEDIES.items() if word in dependence), "")
    return dependence and f"the loop is not compiled because {dependence}; {remedy}"
