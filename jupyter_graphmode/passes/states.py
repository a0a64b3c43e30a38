"""What a checkpoint records, and how it becomes Python objects again after an exit.

A state has one frame for the region and one for each call that is inlined at that point. Its values
refer to the checkpoint's arguments by position, so passes can replace those freely.
"""

from __future__ import annotations

import ast
import functools
import types
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from ..frontend.parser import Point
from ..frontend.source import FunctionSource
from ..ir.nodes import Marker, Node
from ..ops import values as v
from ..ops.builder import RESTART
from ..ops.values import Value


@dataclass
class Frame:
    """The region, or an inlined call, as inference goes through it."""

    function: v.Loaded | None = None
    source: FunctionSource | None = None
    caller: Frame | None = None
    call: ast.Call | None = None  # in the caller's statement
    resumable: bool = True  # Python could finish this call and then the caller's statement
    point: Point | None = None  # None once the call has returned its one value
    values: Sequence[Value] = ()

    def stack(self) -> list[Frame]:
        """Outermost first."""
        return [*self.caller.stack(), self] if self.caller else [self]

    def last_resumable(self) -> Frame:
        return self.caller.last_resumable() if self.caller and not self.resumable else self


class FrameState(NamedTuple):
    function: v.Loaded | None
    source: FunctionSource | None
    call: ast.Call | None
    point: Point | None
    values: tuple[Value, ...]

    def __repr__(self) -> str:
        return repr(self.point)


class Unwinding(NamedTuple):
    """A state in the middle of a statement. An interrupt is raised from it; nothing resumes."""

    frames: tuple[FrameState, ...]


def is_last_resort(node: Node) -> bool:
    """Whether this is a checkpoint that may restart the region."""
    return node.attr is RESTART or isinstance(node.attr, Unwinding)


class FinalState(NamedTuple):
    returned: Value  # UNBOUND if the region ran to its end
    names: tuple[str, ...]
    values: tuple[Value, ...]

    def __repr__(self) -> str:
        return f"names={self.names}"


@dataclass(frozen=True)
class _Argument:
    position: int


def _detached(value: Value, arguments: dict[Node, _Argument]) -> Value:
    return v.map_nodes(value, lambda node: arguments.setdefault(node, _Argument(len(arguments))))


def captured(frame: Frame) -> tuple[list[Node], tuple[FrameState, ...]]:
    arguments: dict[Node, _Argument] = {}
    states = tuple(
        FrameState(f.function, f.source, f.call, f.point, _detached(tuple(f.values), arguments))
        for f in frame.stack()
    )
    return list(arguments), states


def final_state(
    returned: Value, names: tuple[str, ...], values: Sequence[Value]
) -> tuple[list[Node], FinalState]:
    arguments: dict[Node, _Argument] = {}
    state = FinalState(_detached(returned, arguments), names, _detached(tuple(values), arguments))
    return list(arguments), state


def restored(value: Value, argument: Callable[[int], Any], sources: Sequence[Any]) -> Any:
    """The Python object for a value of a state."""
    # Not a recursive closure, which is a cycle and would keep the user's arrays alive.
    restore = functools.partial(restored, argument=argument, sources=sources)
    match value:
        case _Argument(position):
            return argument(position)
        case Marker():
            return value
        case v.Static(known):
            return known
        case v.Loaded(source):
            return sources[source]
        case v.Variant(tag, alternatives):
            return restore(alternatives[restore(tag)])
    parts = tuple(map(restore, value))
    match value:
        case v.Slice():
            return slice(*parts)
        case v.Range():
            return range(*parts)
        case v.Rows():
            return parts[0][parts[1] :]
        case v.Zip():
            return v.Zipped(parts)
        case v.Method() if isinstance(parts[0], v.ArrayMethod):
            return getattr(parts[1], parts[0])
        case v.Method():
            return types.MethodType(*parts)
    return parts
