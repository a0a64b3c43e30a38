"""What the compiler did, as plain data for reports, tests and views."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from .spans import Span

EventKind = Literal["write", "read", "phi", "mature", "argument", "remove"]


class PhiEvent(NamedTuple):
    """One step of phi placement or removal."""

    kind: EventKind
    block: int  # a graph's id
    name: str
    nodes: tuple[int, ...]
    span: Span | None
    reason: str


class Snapshot(NamedTuple):
    """The printed graph after a pass."""

    name: str
    text: str
    seconds: float


@dataclass
class Trace:
    events: list[PhiEvent] = field(default_factory=list)
    snapshots: list[Snapshot] = field(default_factory=list)
