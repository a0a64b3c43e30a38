"""The three ways in which compiling can stop: the user's error, a refusal, and our bug."""

import ast

from .spans import Span


class GraphModeError(Exception):
    """A request that cannot be met, such as `strict` on code that would stay in Python."""


class Declined(Exception):
    """Code that is valid, or whose error Python should raise, and that stays in Python."""

    def __init__(self, reason: str, hint: str = "", span: Span | None = None) -> None:
        super().__init__(reason)
        self.reason = reason
        self.hint = hint
        self.span = span
        self.statement: ast.stmt | None = None  # the region's own, even if the cause is in a callee

    def __str__(self) -> str:
        return f"{self.reason}; {self.hint}" if self.hint else self.reason


class MalformedGraph(Exception):
    """A pass broke an invariant of the graph: always our bug."""
