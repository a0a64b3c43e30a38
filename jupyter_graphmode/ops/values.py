"""What inference knows about a Python value: a typed node, or a structure that holds nodes."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from ..ir.nodes import Marker, Node, constant
from ..ir.types import ScalarType, scalar_type_of

# A `Node`, a `Marker`, one of the classes below, or a plain tuple of values.
Value = Any


@dataclass(frozen=True, eq=False)
class Static:
    """An object that is the same at every entry: a module, a type, a library function, None."""

    value: Any


@dataclass(frozen=True)
class Loaded:
    """An object that native code only passes on. It is fetched again at each entry."""

    source: int
    kind: type


class Slice(NamedTuple):
    start: Value
    stop: Value
    step: Value


class Range(NamedTuple):
    start: Node
    stop: Node
    step: Node


class Rows(NamedTuple):
    """What is left of an iteration over an array."""

    array: Node
    position: Node


class Zip(tuple[Value, ...]):
    """Iterations that advance together."""


class Method(NamedTuple):
    function: Value
    owner: Value


class ArrayMethod(str):
    """The name of a method of arrays, where a `Method` has its function."""


@dataclass(frozen=True)
class Variant:
    """A value whose type depends on the path taken. The tag holds the code of its alternative."""

    tag: Node
    alternatives: dict[int, Value]


NONE = Static(None)


def literal(value: Any) -> Value:
    """The value for an object that is written in the source or in a definition here."""
    if scalar := scalar_type_of(value):
        return constant(value, scalar)
    if type(value) is tuple:
        return tuple(map(literal, value))
    return value if isinstance(value, Marker) else Static(value)


def is_none(value: Value) -> bool:
    return value is None or (isinstance(value, Static) and value.value is None)


def is_scalar(value: Value) -> bool:
    return isinstance(value, Node) and isinstance(value.type, ScalarType)


def is_python_number(value: Value) -> bool:
    return is_scalar(value) and value.type.python


def is_array(value: Value) -> bool:
    return isinstance(value, Node) and value.is_array


def rebuilt(like: type, parts: Iterable[Value]) -> Value:
    """A tuple of the class `like`."""
    return tuple.__new__(like, parts)


def map_nodes(value: Value, change: Callable[[Node], Any]) -> Value:
    if isinstance(value, Node):
        return change(value)
    if isinstance(value, Variant):
        alternatives = {code: map_nodes(one, change) for code, one in value.alternatives.items()}
        return Variant(change(value.tag), alternatives)
    if isinstance(value, tuple):
        return rebuilt(type(value), [map_nodes(part, change) for part in value])
    return value


class Zipped:
    """What is left of a `zip` or an `enumerate`, in a form that native code can take up again."""

    def __init__(self, parts: Sequence[Any]) -> None:
        self.parts = tuple(parts)

    def __iter__(self) -> Iterator[Any]:
        return zip(*self.parts, strict=False)

    def __len__(self) -> int:
        return min(map(len, self.parts))

    def __getitem__(self, chosen: slice) -> "Zipped":
        return Zipped([part[chosen] for part in self.parts])


def describe(value: Value) -> str:
    """A value's kind, for a sentence."""
    if isinstance(value, Node):
        return f"a {value.dtype} array" if value.is_array else f"a number ({value.type})"
    if isinstance(value, Static | Loaded):
        kind = value.kind if isinstance(value, Loaded) else type(value.value)
        name = getattr(getattr(value, "value", None), "__name__", None)
        return f"`{name}`" if name else f"a value of type `{kind.__name__}`"
    return f"a {type(value).__name__.lower()}"
