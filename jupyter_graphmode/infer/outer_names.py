"""Reads and assignments of the variables that are not a frame's own."""

import ast
from collections.abc import Iterator

from ..frontend.cpython.variables import Variables
from ..ir.errors import Declined
from ..ir.nodes import UNBOUND
from ..ops.builder import Builder
from ..ops.inputs import fetching
from ..ops.inputs.fetching import Source
from ..ops.merging import for_each_alternative
from ..ops.python import fields
from ..ops.values import Closure, ObjectRef, Value, is_none
from .frame_states import Frame


def read(b: Builder, frame: Frame, name: str) -> Value:
    """The value by now, which the region itself or a frame in it may have assigned."""
    if (captured := _captured(frame, name)) is not None:
        return captured
    holder, source = _holder(b, frame, name)
    value = _in_frame(holder, name, frame) if holder else UNBOUND
    if source is None:
        return value
    return for_each_alternative(b, lambda v: fields.read(b, source) if v is UNBOUND else v, value)


def write(
    b: Builder, frame: Frame, name: str, value: Value, region_assigns: tuple[str, ...]
) -> None:
    holder, source = _holder(b, frame, name) if _captured(frame, name) is None else (None, None)
    if source is None or source.parent is None or (holder and name in region_assigns):
        raise Declined(f"`{name}` is assigned both here and by a function", "return it instead")
    fields.write(b, source, value)


def require_no_alias(b: Builder, region_assigns: tuple[str, ...]) -> None:
    """The host assigns the region's globals only on exit, so `module.name` would be stale."""
    entry = b.entry
    shared = set(region_assigns) - entry.variables.layout.locals
    for source in entry.signature.sources if shared else ():
        if source.fetch in (Variables.get, fetching.outer_name):
            continue
        place = entry.place_of(source)
        if place and place[1] in shared:
            in_region = Source(None, Variables.get, place[1])
            entry.watch_sharing(source, in_region)
            if place == entry.place_of(in_region):
                reason = f"`{place[1]}` is assigned here and also reached through its module"
                raise Declined(reason, "use the variable by its name")


def _holder(b: Builder, frame: Frame, name: str) -> tuple[Frame | None, Source | None]:
    """The frame that may have the variable among its values, and where it is otherwise."""
    in_region, function = Source(None, Variables.get, name), frame.function
    for closure in _nest(function):
        maker, function = closure.frame, closure.maker
        is_free = name in closure.definition.source.layout.free
        if is_none(function):
            is_hidden = not is_free and name in b.entry.variables.layout.locals
            if is_hidden or is_free != (name in b.entry.variables.layout.cells):
                raise Declined(f"`{name}` means two variables here")
            return frame.stack()[0], in_region
        if is_free and maker and name not in maker.source.layout.free:
            if maker not in frame.stack():
                raise Declined("a function is called after the one that defined it has returned")
            return maker, None
    if not isinstance(function, ObjectRef):
        return None, in_region
    source = Source(function.source, fetching.outer_name, name)
    entry = b.entry
    is_shared = entry.place_of(source) == entry.place_of(in_region)
    region = frame.stack()[0]
    if region.point and name in region.point.names:
        entry.watch_sharing(source, in_region)
    return region if is_shared else None, source


def _nest(function: Value) -> Iterator[Closure]:
    """The function and those that defined it, as far as the region has defined them."""
    while isinstance(function, Closure):
        yield function
        function = function.maker


def _captured(frame: Frame, name: str) -> Value | None:
    for closure in _nest(frame.function):
        if name not in closure.definition.source.layout.free:
            break
        for taken, value in closure.captured:
            if taken.value == name:
                return value
        if closure.frame and closure.frame.source and name not in closure.frame.source.layout.free:
            break
    return None


def _in_frame(holder: Frame, name: str, reader: Frame) -> Value:
    assert holder.point
    if name in holder.unsettled or (
        name in holder.point.names and _calls_in_target(holder.point.statement)
    ):
        assert reader.source
        raise Declined(f"`{name}` is assigned here and read by `{reader.source.layout.name}`")
    names = holder.point.names
    return holder.values[names.index(name)] if name in names else UNBOUND


def _calls_in_target(statement: ast.stmt) -> bool:
    """Such a call may come after an assignment that the statement's frame state does not show."""
    targets = statement.targets if isinstance(statement, ast.Assign) else []
    targets = [statement.target] if isinstance(statement, ast.For) else targets
    return any(isinstance(node, ast.Call) for target in targets for node in ast.walk(target))
