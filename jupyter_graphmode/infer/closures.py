"""Functions that a region defines. Each shares its maker's variables until that returns."""

from collections.abc import Mapping, Sequence

from ..frontend.parser.closures import Definition
from ..ir.errors import Declined
from ..ops.values import NONE, Closure, Static, Value, Variant, rebuilt
from .frame_states import Frame, closures_in


def make_closure(frame: Frame, definition: Definition, values: Sequence[Value]) -> Closure:
    count = len(values) - len(definition.taken)
    captured = zip(map(Static, definition.taken), values[count:], strict=True)
    return Closure(definition, frame.function or NONE, frame, (*values[:count],), (*captured,))


def closed(
    value: Value, frame: Frame, cells: Mapping[str, Value], around: Sequence[Definition] = ()
) -> Value:
    """The value that `frame` returns, in which each of its closures has taken what it shares."""
    if all(closure.frame is not frame for closure in closures_in(value)):
        return value
    if isinstance(value, Variant):
        alternatives = {k: closed(v, frame, cells, around) for k, v in value.alternatives.items()}
        return Variant(value.tag, alternatives)
    if isinstance(value, Closure) and value.frame is frame:
        definition = value.definition
        if definition in around:
            raise Declined("returning a function that refers to itself is not compiled")
        names = sorted(definition.source.layout.free & cells.keys() - {*definition.taken})
        taken = ((Static(name), cells[name]) for name in names)
        value = value._replace(frame=None, captured=(*value.captured, *taken))
        around = *around, definition
    return rebuilt(type(value), [closed(part, frame, cells, around) for part in value])
