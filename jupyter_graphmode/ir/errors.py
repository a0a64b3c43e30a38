"""The three ways in which compiling can stop: the user's error, a refusal, and our bug."""

import ast
import enum

from .spans import Span


class GraphModeError(Exception):
    """A request that cannot be met, such as `strict` on code that would stay in Python."""


class Status(enum.Enum):
    """The kind of a refusal."""

    NO_SOURCE = "no source"
    BAD_PARAMETER = "bad parameter"
    UNKNOWN_NODE = "unknown node"  # syntax that the graph does not model
    UNSUPPORTED_NODE = "unsupported node"  # modelled, but not compiled for these values
    UNRESOLVED_SYMBOL = "unresolved symbol"
    TOO_DEEP = "too deep"


class Declined(Exception):
    """Code that is valid, or whose error Python should raise, and that stays in Python."""

    def __init__(
        self,
        reason: str,
        hint: str = "",
        span: Span | None = None,
        status: Status = Status.UNSUPPORTED_NODE,
    ) -> None:
        super().__init__(reason)
        self.reason = reason
        self.hint = hint
        self.span = span
        self.status = status
        self.statement: ast.stmt | None = None  # the region's own, even if the cause is in a callee

    def __str__(self) -> str:
        return f"{self.reason}; {self.hint}" if self.hint else self.reason


class UnknownFunction(Declined):
    """A call that is refused whatever its arguments."""


class NotYet(Declined):
    """A refusal that running the code once in Python may lift."""


class NotConstant(Declined):
    """A value that shapes the code, such as an axis, varies. Unrolling a loop may settle it."""


class Abandoned(Declined):
    """Inference gives up on the whole region, for a reason that is no fault of the code in hand."""


class MalformedGraph(Exception):
    """A pass broke an invariant of the graph: always our bug."""
