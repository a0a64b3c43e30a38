"""What a frame state records, and how it becomes Python objects again after an exit.

A state has one frame for the region and one for each call that is inlined at that point. Its values
refer to the frame state's arguments by position, so passes can replace those freely.
"""

from __future__ import annotations

import ast
import functools
import types
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from ..frontend.cpython.source import FunctionSource
from ..frontend.cpython.variables import Variables, closure_of
from ..frontend.parser.native import Point
from ..ir.errors import Declined
from ..ir.nodes import UNBOUND, FuncGraph, Marker, Node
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
    is_library: bool = False  # it is a library's function itself
    site: Hashable = None
    unsettled: frozenset[str] = frozenset()  # assigned since `values` were taken
    point: Point | None = None  # None once the call has returned its one value
    values: Sequence[Value] = ()
    is_indivisible: bool = False  # it is, or is called by, a model that no interrupt may stop

    def stack(self) -> list[Frame]:
        """Outermost first."""
        return [*self.caller.stack(), self] if self.caller else [self]

    @property
    def has_lines(self) -> bool:
        """Whether its lines are the user's. Otherwise what it does is blamed on its caller's."""
        return not (self.is_model or self.is_library)

    def can_resume(self) -> bool:
        """At its present point. No iterator can become an object again."""
        values = (part for frame in self.stack() for part in _inside(tuple(frame.values)))
        return self.resumable and not any(isinstance(part, v.Iterator) for part in values)

    def last_resumable(self) -> Frame:
        return self.caller.last_resumable() if self.caller and not self.resumable else self


class SavedFrame(NamedTuple):
    function: Value
    source: FunctionSource | None
    call: ast.Call | None
    point: Point | None
    values: tuple[Value, ...]
    site: Hashable
    cells: Mapping[str, types.CellType] = {}  # its own, once it is restored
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


def can_restart(graph: FuncGraph) -> bool:
    return any(may_restart(arg) for node in graph.walk() for arg in node.args)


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


def _detached(value: Value, arguments: dict[Node, _Argument], alive: Sequence[Frame]) -> Value:
    """`alive` has the frames whose cells the host will have."""
    for part in _inside(value):
        if isinstance(part, v.Closure) and part.frame and part.frame not in alive:
            raise Declined("a function that is defined here is kept", "define it before the loop")
        if isinstance(part, v.Aggregate) and part.is_transient:
            raise v.refusal("keeping", part, "use it within one expression")
    return v.map_nodes(value, lambda node: arguments.setdefault(node, _Argument(len(arguments))))


def captured(
    frame: Frame, assigned: tuple[Fields, Inputs]
) -> tuple[list[Node], tuple[SavedFrame, ...]]:
    """A variable that holds an iterator is left out, which only an interrupt can afford."""
    (fields, inputs), stack = assigned, frame.stack()
    arguments: dict[Node, _Argument] = {}

    def saved(frame: Frame) -> SavedFrame:
        values = (
            UNBOUND if any(isinstance(part, v.Iterator) for part in _inside(value)) else value
            for value in frame.values
        )
        function, kept = _detached((frame.function, tuple(values)), arguments, stack)
        return SavedFrame(function, frame.source, frame.call, frame.point, kept, frame.site)

    first, *rest = map(saved, stack)
    stored = _detached(fields[1], arguments, stack)
    return list(arguments), (first._replace(fields=(fields[0], stored), inputs=inputs), *rest)


def final_state(
    returned: Value,
    names: tuple[str, ...],
    values: Sequence[Value],
    assigned: tuple[Fields, Inputs],
    region: Frame,
) -> tuple[list[Node], FinalState]:
    fields, inputs = assigned
    arguments: dict[Node, _Argument] = {}
    returned, kept, stored = _detached((returned, tuple(values), fields[1]), arguments, [region])
    return list(arguments), FinalState(returned, names, kept, (fields[0], stored), inputs)


def restored(
    value: Value,
    argument: Callable[[int], Any],
    sources: Sequence[Any],
    unpack: Callable[[int, Layout], Any] | None = None,
    made: dict[Any, Any] | None = None,
    variables: Variables | None = None,
) -> Any:
    """The Python object for a value of a state."""
    # Not a recursive closure, which is a cycle and would keep the user's arrays alive.
    made = {} if made is None else made
    restore = functools.partial(
        restored, argument=argument, sources=sources, unpack=unpack, made=made, variables=variables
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
            return value.restored(restore, made)
        case v.Closure() if variables:
            return _function(value, restore, made, variables)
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


def own_cells(
    site: Hashable, source: FunctionSource | None, made: dict[Any, Any]
) -> dict[str, types.CellType]:
    """Of an inlined frame, which shares them with the functions that it has defined."""
    names = source.layout.cells - source.layout.free if source else ()
    cells: dict[str, types.CellType] = made.setdefault(site, {n: types.CellType() for n in names})
    return cells


def _function(
    closure: v.Closure, restore: v.Restore, made: dict[Any, Any], variables: Variables
) -> Any:
    definition, maker, frame, *parts = closure
    maker, defaults, captured = restore((maker, *parts))
    key = definition, *map(id, (maker, *defaults, *(value for _, value in captured)))
    if key not in made:
        namespace = maker.__globals__ if maker else variables.globals
        cells = closure_of(maker) if maker else dict(variables.cells)
        cells |= own_cells(frame.site, frame.source, made) if frame else {}
        for name, value in captured:
            cells[name] = types.CellType() if value is UNBOUND else types.CellType(value)
        made[key] = definition.function(namespace, cells, defaults)
    return made[key]
