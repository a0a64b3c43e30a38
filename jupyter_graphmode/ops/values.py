"""What inference knows about a Python value: a typed node, or a structure that holds nodes."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from ..ir.errors import Declined
from ..ir.nodes import Marker, Node, constant
from ..ir.types import NATIVE_DTYPES, DType, ScalarType, scalar_type_of
from .double_mapping import is_mapped_twice
from .layouts import CHARACTER, OPAQUE, Kind, Layout

# A `Node`, a `Marker`, one of the classes below, or a plain tuple of values.
Value = Any


@dataclass(frozen=True, eq=False)
class Static:
    """An object that is the same at every entry: a module, a type, a library function, None."""

    value: Any


class Obstacle(NamedTuple):
    """What a number or an array is that native code cannot hold, and what to do about it."""

    description: str
    remedy: str = ""


@dataclass(frozen=True)
class ObjectRef:
    """An object that native code only passes on. It is fetched again at each entry."""

    source: int
    kind: type
    obstacle: Obstacle | None = field(default=None, compare=False)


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


class HeapRef(NamedTuple):
    """A container, a string or an object on the heap. A character has its code for an address."""

    address: Node
    layout: Layout

    @property
    def kind(self) -> Kind:
        return self.layout.kind


class View(NamedTuple):
    """The keys, values or items of a dict."""

    table: HeapRef
    which: Static


class Walk(NamedTuple):
    """What is left of an iteration over a container or a tuple. See `cursors.Remaining`."""

    items: Value
    position: Value
    view: Static
    size: Node


class Cross(NamedTuple):
    """What is left of a product, permutations or combinations. See `cursors.Crossed`."""

    parts: tuple[Value, ...]
    position: Node
    function: Static
    places: tuple[Node, ...] = ()  # of the next combination's items


class Closure(NamedTuple):
    """A function that the region defines."""

    definition: Any
    maker: Value  # the function that defined it; `NONE` for the region's own frame
    frame: Any  # that function's, whose variables it shares; None once that has returned
    defaults: tuple[Value, ...]  # and then the annotations
    captured: tuple[tuple[Static, Value], ...]  # the names and values of those that it has taken


class Zip(tuple[Value, ...]):
    """Iterations that advance together."""


class Display(tuple[Value, ...]):
    """A list that is written straight into a library call, so that nothing else can see it."""


Restore = Callable[[Value], Any]


class Aggregate(tuple[Value, ...]):
    """A library's object, held as its parts. `aggregates.py` has what can be done with one."""

    description: str
    is_transient = False  # it cannot become an object again, so no frame state may hold it

    def restored(self, restore: Restore, made: dict[int, Any]) -> Any:
        """The object. `made` is for giving one object to all the variables that shared it."""
        raise NotImplementedError


@dataclass(frozen=True)
class Ticket:
    """Which iterators a value may be, each with the scope that made it."""

    scopes: dict[object, object]


class Iterator(Aggregate):
    """A `Ticket` and a cursor. See `python/tickets.py`."""

    description = "an iterator"
    is_transient = True


class Generator(Aggregate):
    """The cursor of a generator that has not started: its function, and each parameter's value."""

    description = "a generator"
    is_transient = True


class Yielded(NamedTuple):
    """The cursor of a loop over a generator, at a `yield`."""

    item: Value


class Method(NamedTuple):
    function: Value
    owner: Value


class Component(NamedTuple):
    """`.real` or `.imag` of a complex array."""

    array: Node
    name: Static


class ArrayMethod(str):
    """The name of a method of arrays or containers, where a `Method` has its function."""


@dataclass(frozen=True)
class Variant:
    """A value whose type depends on the path taken. The tag holds the code of its alternative."""

    tag: Node
    alternatives: dict[int, Value]


NONE = Static(None)
_NATIVE_SCALARS = frozenset(dtype.type for dtype in NATIVE_DTYPES)
MAX_TUPLE_LENGTH = 32
DTYPE_REMEDY = "use bool, an integer dtype, float32, float64, complex64 or complex128"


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


def is_tuple_class(kind: type) -> bool:
    """`tuple`, or a named tuple of the user's that behaves as one."""
    if kind is tuple or not issubclass(kind, tuple):
        return kind is tuple
    if not hasattr(kind, "_fields") or kind.__module__.startswith("jupyter_graphmode."):
        return False
    own = (base for base in kind.__mro__ if base not in (tuple, object))
    return all(_TUPLE_BEHAVIOUR.intersection(vars(base)) <= _new_of(base) for base in own)


def is_short_tuple(value: Any) -> bool:
    """Of a live value: whether native code holds it as its parts."""
    kind = type(value)
    is_short = is_tuple_class(kind) and len(value) <= MAX_TUPLE_LENGTH
    return is_short and not (kind.__dictoffset__ and vars(value))


def _new_of(base: type) -> set[str]:
    return {"__new__"} if "_fields" in vars(base) else set()


_TUPLE_BEHAVIOUR = {name for name in dir(tuple) if name.startswith("__")} | {"__bool__", "__del__"}
_TUPLE_BEHAVIOUR -= {"__doc__", "__repr__", "__str__", "__getnewargs__", "__class_getitem__"}
_TUPLE_BEHAVIOUR -= {"__add__", "__mul__", "__rmul__"}  # see `python/object_operators.py`


def is_text(value: Value) -> bool:
    return isinstance(value, HeapRef) and value.kind in (str, CHARACTER)


def is_tuple(value: Value) -> bool:
    """Whether the value stands for a tuple. Several others are tuples only here."""
    return is_tuple_class(type(value))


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


def is_native(dtype: DType) -> bool:
    return dtype.type in _NATIVE_SCALARS and dtype.isnative and not dtype.metadata


def obstacle_of(value: object) -> Obstacle | None:
    """For an object that did not become a node. None if it is neither a number nor an array."""
    kind = type(value)
    if kind is int:
        return Obstacle(
            "an integer that does not fit int64", "use a float, if it need not be exact"
        )
    if not (issubclass(kind, np.ndarray) and isinstance(value, np.ndarray)):
        return None
    if kind is not np.ndarray:
        return Obstacle(f"an array of the subclass `{kind.__name__}`", "use a plain `ndarray`")
    dtype = value.dtype
    if dtype.names:
        return Obstacle("a structured array", "keep each field in an array of its own")
    if not dtype.isnative:
        return Obstacle("a byte-swapped array", f"convert it with `.astype(np.{dtype.name})`")
    if not is_native(dtype):
        name = f"{dtype} with metadata" if dtype.metadata else dtype.type.__name__.rstrip("_")
        return Obstacle(f"an array of {name}", DTYPE_REMEDY)
    if not value.ndim:
        return Obstacle("a 0-d array", "take its number with `[()]`")
    if not value.flags.aligned:
        return Obstacle("an unaligned array", "use a copy of it")
    if is_mapped_twice(value):
        return Obstacle("an array over a file that is mapped twice", "use views of one mapping")
    return Obstacle("an array whose strides overlap or interleave", "use a copy of it")


def _obstacle(value: Value) -> Obstacle | None:
    if isinstance(value, Static):
        return obstacle_of(value.value)
    if isinstance(value, HeapRef) and value.kind == OPAQUE:
        what = "a library's object, or one of many kinds of array, in a container"
        return Obstacle(what, "keep what the loop reads in a variable")
    return value.obstacle if isinstance(value, ObjectRef) else None


def describe(value: Value) -> str:
    """A value's kind, for a sentence."""
    if isinstance(value, Node):
        return f"an array of {value.dtype}" if value.is_array else f"a number ({value.type})"
    if obstacle := _obstacle(value):
        return obstacle.description
    if is_none(value):
        return "None"
    if isinstance(value, Aggregate):
        return value.description
    if isinstance(value, HeapRef):
        return "a `str`" if value.kind == CHARACTER else f"a `{value.layout}`"
    if isinstance(value, ObjectRef) and value.kind is tuple:
        return "a long tuple"
    if isinstance(value, Static | ObjectRef):
        kind = value.kind if isinstance(value, ObjectRef) else type(value.value)
        name = getattr(getattr(value, "value", None), "__name__", None)
        return f"`{name}`" if name else f"a value of type `{kind.__name__}`"
    return f"a {type(value).__name__.lower()}"


def refusal(action: str, value: Value, hint: str = "") -> Declined:
    """Declines `action` on the value. What is wrong with an array comes before a general `hint`."""
    obstacle = _obstacle(value)
    reason = f"{action} {describe(value)} is not compiled"
    return Declined(reason, obstacle.remedy if obstacle else hint)
