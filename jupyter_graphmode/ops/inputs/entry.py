"""Turns the live values that inference asks for into parameters, and records the signature."""

import functools
import itertools
import operator
import types
from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ...frontend.cpython.variables import Variables
from ...ir.errors import NotConstant
from ...ir.nodes import CONSTANT, PARAMETER, UNBOUND, FuncGraph, Node
from ...ir.spans import Span
from ...ir.types import BOOL, INT, ScalarType
from .. import layouts as lay
from ..fixpoint import Fixpoint
from ..layouts import Layout, Layouts
from ..primitives.boxes import BOXED_EXTENT
from ..primitives.elementwise import Elementwise
from ..values import (
    MAX_TUPLE_LENGTH,
    Cross,
    HeapRef,
    Method,
    ObjectRef,
    Range,
    Static,
    Value,
    Walk,
    Zip,
    is_short_tuple,
    literal,
    obstacle_of,
    rebuilt,
)
from . import fetching, instances, layout_inference
from .budget import Budget
from .cursors import Crossed, Remaining, Zipped
from .fetching import Source
from .ownership import is_plain_class, is_solver
from .signature import FRAME, ArrayKey, Identity, Signature, key_of


class Input(NamedTuple):
    """Where a region's parameter comes from: a source, or the extent of one of its axes."""

    source: int
    axis: int | None = None

    def read(self, values: list[Any]) -> Any:
        value = values[self.source]
        return value if self.axis is None else value.shape[self.axis]


class HeapInput(NamedTuple):
    """A parameter that is the address of a source's copy on the heap."""

    source: int
    layout: Layout
    cost: tuple[float, float]  # of copying it, in nanoseconds: once, and for each item
    apart: set[int]  # the sources that it must not hold, since they are read where they are

    def read(self, values: list[Any]) -> int:
        """Its length, for predictions."""
        return _size(values[self.source])


def _size(container: Any) -> int:
    return 1 if is_plain_class(type(container)) else len(container)


Reader = Callable[["Entry", ObjectRef, str], Value]
_readers: list[Reader] = []


def reads_objects(reader: Reader) -> Reader:
    """Registers what takes a library's objects apart. It gives any other back as it is."""
    _readers.append(reader)
    return reader


class Entry:
    def __init__(
        self,
        graph: FuncGraph,
        variables: Variables,
        budget: Budget | None = None,
        earlier: Sequence[Signature] = (),
    ) -> None:
        """`earlier` are the signatures that the region has just met."""
        self._earlier = [dict(zip(one.sources, one.keys, strict=True)) for one in earlier]
        self.graph = graph
        self.budget = budget or Budget()
        self.variables = variables
        self.signature = Signature()
        self.objects: list[Any] = []  # the live value of each source
        self.saves: dict[int, Callable[[Any], Callable[[], None]]] = {}
        self.looked_into: set[int] = set()  # sources that must not also be copied to the heap
        # What the rounds of inference have learnt about the whole region.
        self.fixpoint = Fixpoint()
        self.layouts = Layouts(self.fixpoint)
        self.fields: dict[Any, Source] = {}  # by place
        self.unsteady_attributes: set[str] = set()  # properties, and those assigned on the heap
        self.unrolled: set[Hashable] = set()  # the sites of loops
        self.written_keys: dict[Layout, list[Value]] = {}  # in the display that made a dict
        self.parsed: set[types.CodeType] = set()  # as far as the budget knows
        self.codes: dict[Any, int] = {}
        self.settled: dict[Hashable, tuple[set[Any], Any]] = {}  # see `merging.repeat`
        self.users_loops: set[int] = set()  # the ids of their bodies; the others are C in CPython
        self.lasting: set[int] = set()  # the ids of allocations that the host must make again
        self.spares_heap = False  # short lists of any kind are read in place, item by item
        self.may_round = False  # a definition departs from NumPy's own operations
        # Where NumPy's own loops must do all that could round differently. See `is_solver`.
        self.keeps_bits = is_solver(variables.layout.filename)
        self.keeps_lone_bits = False  # the same, only for real scalars outside loops
        self.silent: set[Span | None] = set()  # calls in which NumPy warns of no float error
        self.ignored: dict[Span | None, int] = {}  # the flags that an `np.errstate` hides there
        self.may_call_python = self.may_print = True  # for what has no typed rule
        self.exits_copy_arrays = False  # as from a GPU
        self.sealed: dict[int, Callable[..., bool]] = {}  # each must hold of it and all the arrays
        self.unrepeatable = ""  # why a second run could not be compared with the first
        self.has_untyped_branch = False  # one that stays in Python, and does more than raise
        self.has_untyped_work = False  # such a branch may have regions in it
        self.is_steady = True  # the region's own loop leaves each variable of the type that it had
        self._indices: dict[Source, int] = {}
        self._values: dict[Source, Value] = {}
        self._on_heap: dict[int, HeapRef] = {}
        self._watched: dict[Source, None] = {}
        self._examples: dict[Node, Any] = {}
        self._pinned: dict[Node, Node] = {}
        self._holders: dict[int, int] = {}

    def start_round(self) -> None:
        self.fixpoint.is_reached, self.may_round = True, False
        self.graph.nodes.clear()
        self.looked_into.clear()
        # What holds a container is put together again, in case that has moved to the heap.
        self._values = {s: v for s, v in self._values.items() if not isinstance(v, tuple)}

    def finish(self) -> None:
        """Add to the signature what only the whole region shows."""
        self.graph.substitute(self._pinned)
        signature, names = self.signature, {source.name for source in self.fields.values()}
        for source in signature.sources if names else ():
            place = self.place_of(source)
            if place and place[1] in names:
                self.watch_sharing(source)
        if watched := tuple(self._watched):
            sharing = _sharing(watched, *map(self.owner, watched))
            owners = (FRAME if one.parent is None else one.parent for one in watched)
            signature.require(_share_as_before, *owners, given=(sharing, watched))
        arrays = [k for k, key in enumerate(signature.keys) if isinstance(key, ArrayKey)]
        for index, test in self.sealed.items():
            signature.require(test, index, *arrays)
        for index, (_, layout) in self._on_heap.items():
            signature.require(layout_inference.may_fit, index, given=(layout,))

    def place_of(self, source: Source) -> tuple[int, Any] | None:
        return fetching.place_of(source, self.owner(source), self._holders)

    def watch_sharing(self, *sources: Source) -> None:
        """Those that are one variable now must be so at every entry, and no others."""
        self._watched.update(dict.fromkeys(sources))

    def release(self) -> None:
        """Let go of the user's objects now. What inference built has cycles, and so dies late."""
        del self.variables, self.objects, self.budget.size

    def owner(self, source: Source) -> Any:
        return self.variables if source.parent is None else self.objects[source.parent]

    def constant(self, value: Hashable) -> Value:
        return self.load(None, fetching.constant, value)

    def variable(self, name: str) -> Value:
        return self.load(None, Variables.get, name, name)

    def load(
        self, parent: int | None, fetch: Callable[[Any, Any], Any], detail: Any, name: str = ""
    ) -> Value:
        source = Source(parent, fetch, detail)
        if source not in self._indices:
            value = fetch(self.owner(source), detail)
            self._indices[source] = len(self.objects)
            self.objects.append(value)
            self.signature.sources.append(source)
            if isinstance(key := key_of(value), ArrayKey):
                key = functools.reduce(ArrayKey.beside, (k.get(source) for k in self._earlier), key)
            self.signature.keys.append(key)
        if source not in self._values:
            self._values[source] = self._value_of(self._indices[source], name)
        found = self._values[source]
        is_copied = (
            isinstance(found, ObjectRef)
            and id(self.objects[found.source]) in self.layouts.of_objects
        )
        return self.on_heap(found) if is_copied else found

    def on_heap(self, reference: ObjectRef) -> Value:
        """The source on the heap, if it can go there. From now on it loads as that."""
        index, value = reference.source, self.objects[reference.source]
        kind = str if reference.kind is str else layout_inference.kind_of(value)
        if index not in self._on_heap and lay.is_reference(kind):
            layout = self.layouts.at(index, kind)
            if kind is not str:
                self.fixpoint.infer_again()
                # The next round does not take it for a bundle, so its length may change.
                self.signature.release(self._indices.get(Source(index, fetching.length, None)))
            fixed, rest = layout_inference.scan(self.layouts, layout, value, self.budget.spend)
            cost = fixed, rest / max(_size(value), 1)
            address = self._parameter(
                HeapInput(index, layout, cost, self.looked_into), "", type=INT
            )
            self._on_heap[index] = HeapRef(address, layout)
        return self._on_heap.get(index, reference)

    @property
    def has_containers(self) -> bool:
        """Among its inputs, which a side exit would have to copy back and forth."""
        return any(one.kind is not str for one in self._on_heap.values())

    def bundle(self, value: Value) -> tuple[Value, ...] | None:
        """The items of a short list of arrays or functions, which the heap cannot hold."""
        if not isinstance(value, ObjectRef) or value.kind is not list:
            return None
        items = self.objects[value.source]
        is_short = 0 < len(items) <= MAX_TUPLE_LENGTH
        if not is_short or not (self.spares_heap or holds_array(items[0])):
            return None
        if sum(Source(value.source, fetching.length, None) in one for one in self._earlier) > 1:
            return None  # it may be growing, and each length would be typed anew
        self.pin(self.length(value), "a length")
        return tuple(self.load(value.source, list_item, k) for k in range(len(items)))

    def _value_of(self, index: int, name: str) -> Value:
        value, key = self.objects[index], self.signature.keys[index]
        kind = type(value)
        if isinstance(key, ScalarType):
            return self._parameter(Input(index), name, type=key)
        if isinstance(key, ArrayKey):
            shape = [
                literal(tiny) if tiny else self._parameter(Input(index, axis), "n", type=INT)
                for axis, tiny in enumerate(key.tiny)
            ]
            return self._parameter(Input(index), name, type=key.type, shape=shape)
        if isinstance(key, Identity):
            return UNBOUND if value is UNBOUND else Static(value)
        if is_short_tuple(value):
            return rebuilt(
                kind, [self.load(index, operator.getitem, k, name) for k in range(len(value))]
            )
        if kind is Remaining:
            items, position, size = (
                self.load(index, getattr, k) for k in ("items", "position", "size")
            )
            return Walk(items, position, Static(value.view), size)
        if kind is range:
            start, stop = (self.load(index, getattr, part, part) for part in ("start", "stop"))
            step = literal(1) if value.step == 1 else self.load(index, getattr, "step", "step")
            if all(isinstance(bound, Node) for bound in (start, stop, step)):
                return Range(start, stop, step)
        if kind is Crossed:
            parts, position = (self.load(index, getattr, k) for k in ("parts", "position"))
            function, places = (self.load(index, getattr, k) for k in ("function", "places"))
            return Cross(parts, position, function, places)
        if kind is Zipped:
            return Zip(self.load(index, getattr, "parts"))
        if kind is types.MethodType:
            return Method(*(self.load(index, getattr, part) for part in ("__func__", "__self__")))
        plain = ObjectRef(index, kind, obstacle_of(value))
        found = (read(self, plain, name) for read in _readers)
        return next((one for one in found if one is not plain), plain)

    def _parameter(self, origin: Input | HeapInput, name: str, **details: Any) -> Node:
        self.graph.params.append(Node(PARAMETER, attr=origin, name=name, **details))
        return self.graph.params[-1]

    def attribute(self, owner: Static | ObjectRef, name: str) -> Value:
        """An attribute that can be read without running any code; UNBOUND for any other."""
        if isinstance(owner, ObjectRef):
            return self.load(owner.source, fetching.plain_attribute, name, name)
        if isinstance(owner.value, types.ModuleType):
            return self.load(None, fetching.module_attribute, (owner.value, name), name)
        return UNBOUND

    def default(self, function: ObjectRef, name: str) -> Value:
        return self.load(function.source, fetching.default, name, name)

    def length(self, container: ObjectRef) -> Value:
        """Only what is on the heap changes, so this holds for the whole region."""
        self.looked_into.update([container.source] * (container.kind is not str))
        return self.load(container.source, fetching.length, None, "length")

    def undoable(self, source: int, save: Callable[[Any], Callable[[], None]]) -> None:
        """Native code changes this source. `save` takes it, and gives what would put it back."""
        self.saves[source] = save

    def pin(self, value: Value, role: str) -> Any:
        if isinstance(value, Static):
            return value.value
        if isinstance(value, Node) and value.op is CONSTANT:
            return value.attr
        source = None
        if isinstance(value, ObjectRef) and value.kind is str:
            source = value.source
        elif isinstance(value, Node) and not value.is_array and isinstance(value.attr, Input):
            source = value.attr.source if value.attr.axis is None else None
        elif not isinstance(value, Node | ObjectRef | tuple):
            return value
        if source is None:
            raise NotConstant(f"{role} is not known before the code runs")
        return self.pin_source(source)

    def settled_flag(self, test: Node) -> Node:
        """An option is compiled in, so that only one of its branches is typed; until it varies."""
        is_option = isinstance(test.attr, Input) and test.type == BOOL and not self._earlier
        return literal(self.pin_source(test.attr.source)) if is_option else test

    def settled_extent(self, number: Node, most: int) -> Node:
        """A small input that becomes an extent is compiled in, like an array's; until it varies."""
        origin = number.attr
        is_input = isinstance(origin, Input) and origin.axis is None and number.type == INT
        if is_input and not self._earlier and 1 < self.objects[origin.source] <= most:
            self._pinned.setdefault(number, literal(self.pin_source(origin.source)))
        return self._pinned.get(number, number)

    def pin_source(self, source: int) -> Any:
        """Its very value is compiled in."""
        self.signature.require(operator.eq, source, given=(self.objects[source],))
        return self.objects[source]

    def least_of(self, node: Node, most: int) -> int | None:
        """A bound from zero to `most` that an input has now, and must have at every entry."""
        if not isinstance(node.attr, Input) or node.attr.axis is not None:
            return None
        least: int = min(self.objects[node.attr.source], most)
        if self.signature.sources[node.attr.source].detail == "start":  # maybe of what is left
            least = min(least, self.variables.loop_start)
        if least >= 0:
            self.signature.require(operator.le, node.attr.source, given=(least,))
        return least if least >= 0 else None

    def example(self, node: Node) -> Any:
        if node.op is CONSTANT:
            return node.attr
        if isinstance(node.attr, Input | HeapInput):
            return node.attr.read(self.objects)
        if node.op is BOXED_EXTENT:
            return node.attr[1]
        if node not in self._examples and isinstance(node.op, Elementwise) and not node.is_array:
            values = [self.example(arg) for arg in node.args]
            assert node.op.evaluate
            known = not any(value is None for value in values)
            self._examples[node] = node.op.evaluate(node, (), *values) if known else None
        return self._examples.get(node)


def _sharing(sources: Sequence[Source], *owners: Any) -> list[int]:
    numbers: dict[object, int] = {}
    places = map(fetching.place_of, sources, owners, itertools.repeat({}))
    return [numbers.setdefault(place, len(numbers)) for place in places]


def _share_as_before(before: list[int], sources: Sequence[Source], *owners: Any) -> bool:
    return _sharing(sources, *owners) == before


def list_item(items: list[Any], position: int) -> Any:
    return items[position] if position < len(items) else UNBOUND


def holds_array(item: Any, depth: int = 2) -> bool:
    if isinstance(item, np.ndarray | types.FunctionType):
        return True
    is_object = is_plain_class(type(item))
    parts = instances.values_of(item) if is_object else item if type(item) is tuple else ()
    return depth > 0 and any(holds_array(part, depth - 1) for part in parts)
