"""What a frame state records, and how it becomes Python objects again after an exit.

A state has one frame for the region and one for each call that is inlined at that point. Its values
refer to the frame state's arguments by position, so passes can replace those freely.
"""

from __future__ import annotations

import ast
import functools
import types
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from ..frontend.cpython.source import FunctionSource
from ..frontend.parse import Point
from ..ir.errors import Declined
from ..ir.nodes import Marker, Node
from ..ops import values as v
from ..ops.builder import RESTART
from ..ops.inputs.cursors import Crossed, Remaining, Zipped
from ..ops.layouts import Layout
from ..ops.python.fields import Fields, Inputs
from ..ops.values import Value


@dataclass(eq=False)
class Frame:
    """The region, or an inlined call, as inference goes through it."""

    function: v.ObjectRef | v.Closure | None = None
    source: FunctionSource | None = None
    caller: Frame | None = None
    call: ast.Call | None = None  # in the caller's statement
    resumable: bool = True  # Python could finish this call and then the caller's statement
    is_model: bool = False  # it stands for a library's function
    site: Hashable = None
    unsettled: frozenset[str] = frozenset()  # assigned since `values` were taken
    point: Point | None = None  # None once the call has returned its one value
    values: Sequence[Value] = ()
    is_indivisible: bool = False  # it is, or is called by, a model that no interrupt may stop

    def stack(self) -> list[Frame]:
        """Outermost first."""
        return [*self.caller.stack(), self] if self.caller else [self]

    def last_resumable(self) -> Frame:
        return self.caller.last_resumable() if self.caller and not self.resumable else self


class SavedFrame(NamedTuple):
    function: Value
    source: FunctionSource | None
    call: ast.Call | None
    point: Point | None
    values: tuple[Value, ...]
    # With the region's own frame:
    fields: Fields = ((), ())
    inputs: Inputs | None = None

    def __repr__(self) -> str:
        return repr(self.point)


class Unwinding(NamedTuple):
    """A state in the middle of a statement. An interrupt is raised from it; nothing resumes."""

    frames: tuple[SavedFrame, ...]
    may_restart: bool  # in a loop that may be waiting for another thread to assign a variable


def is_last_resort(node: Node) -> bool:
    """Whether this is a frame state that Python cannot resume from."""
    return node.attr is RESTART or isinstance(node.attr, Unwinding)


def may_restart(node: Node) -> bool:
    return node.attr is RESTART or (isinstance(node.attr, Unwinding) and node.attr.may_restart)


class FinalState(NamedTuple):
    returned: Value  # UNBOUND if the region ran to its end
    names: tuple[str, ...]
    values: tuple[Value, ...]
    fields: Fields
    inputs: Inputs

    def __repr__(self) -> str:
        return f"names={self.names}"


@dataclass(frozen=True)
class _Argument:
    position: int


def _inside(value: Value) -> Iterator[Value]:
    yield value
    parts = tuple(value.alternatives.values()) if isinstance(value, v.Variant) else value
    for part in parts if isinstance(parts, tuple) else ():
        yield from _inside(part)


def closures_in(value: Value) -> list[v.Closure]:
    return [part for part in _inside(value) if isinstance(part, v.Closure)]


def holds_closure(value: Value) -> bool:
    return bool(closures_in(value))


def _detached(value: Value, arguments: dict[Node, _Argument]) -> Value:
    if holds_closure(value):
        raise Declined("a function that is defined here is kept", "define it before the loop")
    for part in _inside(value):
        if isinstance(part, v.Aggregate) and part.is_transient:
            raise v.refusal("keeping", part, "use it within one expression")
    return v.map_nodes(value, lambda node: arguments.setdefault(node, _Argument(len(arguments))))


def captured(
    frame: Frame, assigned: tuple[Fields, Inputs]
) -> tuple[list[Node], tuple[SavedFrame, ...]]:
    fields, inputs = assigned
    arguments: dict[Node, _Argument] = {}
    first, *rest = (
        SavedFrame(f.function, f.source, f.call, f.point, _detached(tuple(f.values), arguments))
        for f in frame.stack()
    )
    first = first._replace(fields=(fields[0], _detached(fields[1], arguments)), inputs=inputs)
    return list(arguments), (first, *rest)


def final_state(
    returned: Value,
    names: tuple[str, ...],
    values: Sequence[Value],
    assigned: tuple[Fields, Inputs],
) -> tuple[list[Node], FinalState]:
    fields, inputs = assigned
    arguments: dict[Node, _Argument] = {}
    returned, kept, stored = _detached((returned, tuple(values), fields[1]), arguments)
    return list(arguments), FinalState(returned, names, kept, (fields[0], stored), inputs)


def restored(
    value: Value,
    argument: Callable[[int], Any],
    sources: Sequence[Any],
    unpack: Callable[[int, Layout], Any] | None = None,
    made: dict[int, Any] | None = None,
) -> Any:
    """The Python object for a value of a state."""
    # Not a recursive closure, which is a cycle and would keep the user's arrays alive.
    restore = functools.partial(
        restored, argument=argument, sources=sources, unpack=unpack, made=made
    )
    match value:
        case _Argument(position):
            return argument(position)
        case Marker():
            return value
        case v.Static(known):
            return known
        case v.ObjectRef(source):
            return sources[source]
        case v.Variant(tag, alternatives):
            return restore(alternatives[restore(tag)])
        case v.HeapRef(address, layout) if unpack:
            return unpack(restore(address), layout)
        case v.Aggregate():
            return value.restored(restore, {} if made is None else made)
    parts = tuple(map(restore, value))
    match value:
        case v.Slice():
            return slice(*parts)
        case v.Range():
            return range(*parts)
        case v.Rows():
            return parts[0][parts[1] :]
        case v.Zip():
            return Zipped(parts)
        case v.Cross():
            return Crossed(*parts)
        case v.Walk():
            rest = Remaining(*parts)
            return rest if made is None else made.setdefault(id(rest), rest)
        case v.View():
            return getattr(*parts)()
        case v.Method() if isinstance(parts[0], v.ArrayMethod):
            return getattr(parts[1], parts[0])
        case v.Method() if isinstance(parts[0], types.MethodDescriptorType):
            return parts[0].__get__(parts[1])
        case v.Method():
            return types.MethodType(*parts)
        case v.Component():
            return getattr(*parts)
    return v.rebuilt(type(value), parts) if v.is_tuple(value) else parts
