"""Turns the live values that inference asks for into parameters, and records the signature."""

import operator
import types
from collections.abc import Callable
from typing import Any, NamedTuple

from ..frontend.variables import Variables, read_cell, read_global
from ..ir.errors import Declined
from ..ir.nodes import CONSTANT, PARAMETER, UNBOUND, FuncGraph, Node
from ..ir.types import INT, ScalarType
from .elementwise import Elementwise
from .signature import MAX_TUPLE_LENGTH, ArrayKey, Identity, Signature, Source, key_of
from .values import Loaded, Method, Range, Static, Value, Zip, Zipped, literal, obstacle_of


class Input(NamedTuple):
    """Where a region's parameter comes from: a source, or the extent of one of its axes."""

    source: int
    axis: int | None = None

    def read(self, values: list[Any]) -> Any:
        value = values[self.source]
        return value if self.axis is None else value.shape[self.axis]


class Entry:
    def __init__(self, graph: FuncGraph, variables: Variables) -> None:
        self.graph = graph
        self.variables = variables
        self.signature = Signature()
        self.objects: list[Any] = []  # the live value of each source
        self.saves: dict[int, Callable[[Any], Callable[[], None]]] = {}
        self._values: dict[Source, Value] = {}
        self._examples: dict[Node, Any] = {}

    def release(self) -> None:
        """Let go of the user's objects now. What inference built has cycles, and so dies late."""
        del self.variables, self.objects

    def variable(self, name: str) -> Value:
        return self.load(None, Variables.get, name, name)

    def load(
        self, parent: int | None, fetch: Callable[[Any, Any], Any], detail: Any, name: str = ""
    ) -> Value:
        source = Source(parent, fetch, detail)
        if source not in self._values:
            value = fetch(self.variables if parent is None else self.objects[parent], detail)
            self.objects.append(value)
            self.signature.sources.append(source)
            self.signature.keys.append(key_of(value))
            self._values[source] = self._value_of(len(self.objects) - 1, name)
        return self._values[source]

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
        if kind is tuple and len(value) <= MAX_TUPLE_LENGTH:
            return tuple(self.load(index, operator.getitem, k, name) for k in range(len(value)))
        if kind is range:
            start, stop = (self.load(index, getattr, part, part) for part in ("start", "stop"))
            step = literal(1) if value.step == 1 else self.load(index, getattr, "step", "step")
            if all(isinstance(bound, Node) for bound in (start, stop, step)):
                return Range(start, stop, step)
        if kind is Zipped:
            return Zip(self.load(index, getattr, "parts"))
        if kind is types.MethodType:
            return Method(*(self.load(index, getattr, part) for part in ("__func__", "__self__")))
        return Loaded(index, kind, obstacle_of(value))

    def _parameter(self, origin: Input, name: str, **details: Any) -> Node:
        self.graph.params.append(Node(PARAMETER, attr=origin, name=name, **details))
        return self.graph.params[-1]

    def attribute(self, owner: Static | Loaded, name: str) -> Value:
        """An attribute that can be read without running any code; UNBOUND for any other."""
        if isinstance(owner, Loaded):
            return self.load(owner.source, _plain_attribute, name, name)
        if isinstance(owner.value, types.ModuleType):
            return self.load(None, _module_attribute, (owner.value, name), name)
        return UNBOUND

    def outer_name(self, function: Loaded, name: str) -> Value:
        return self.load(function.source, _outer_name, name, name)

    def default(self, function: Loaded, name: str) -> Value:
        return self.load(function.source, _default, name, name)

    def length(self, container: Loaded) -> Value:
        """Native code resizes no container, so a length holds for the whole region."""
        return self.load(container.source, _length, None, "length")

    def undoable(self, source: int, save: Callable[[Any], Callable[[], None]]) -> None:
        """Native code changes this source. `save` takes it, and gives what would put it back."""
        self.saves[source] = save

    def pin(self, value: Value, role: str) -> Any:
        if isinstance(value, Static):
            return value.value
        if isinstance(value, Node) and value.op is CONSTANT:
            return value.attr
        source = None
        if isinstance(value, Loaded) and value.kind is str:
            source = value.source
        elif isinstance(value, Node) and not value.is_array and isinstance(value.attr, Input):
            source = value.attr.source if value.attr.axis is None else None
        elif not isinstance(value, Node | Loaded | tuple):
            return value
        if source is None:
            raise Declined(f"{role} is not known before the code runs")
        self.signature.pinned[source] = self.objects[source]
        return self.objects[source]

    def example(self, node: Node) -> Any:
        if node.op is CONSTANT:
            return node.attr
        if isinstance(node.attr, Input):
            return node.attr.read(self.objects)
        if node not in self._examples and isinstance(node.op, Elementwise) and not node.is_array:
            values = [self.example(arg) for arg in node.args]
            assert node.op.evaluate
            known = not any(value is None for value in values)
            self._examples[node] = node.op.evaluate(node, (), *values) if known else None
        return self._examples.get(node)


def _module_attribute(_: Variables, place: tuple[types.ModuleType, str]) -> Any:
    return vars(place[0]).get(place[1], UNBOUND)


def _length(container: Any, _: None) -> int:
    return len(container)


def _outer_name(function: types.FunctionType, name: str) -> Any:
    free = function.__code__.co_freevars
    if function.__closure__ and name in free:
        return read_cell(function.__closure__[free.index(name)])
    return read_global(function.__globals__, name)


def _default(function: types.FunctionType, name: str) -> Any:
    code = function.__code__
    positional = reversed(code.co_varnames[: code.co_argcount])
    defaults = dict(zip(positional, reversed(function.__defaults__ or ()), strict=False))
    return (defaults | (function.__kwdefaults__ or {})).get(name, UNBOUND)


def _plain_attribute(owner: object, name: str) -> Any:
    kind = type(owner)
    if kind.__getattribute__ is not object.__getattribute__:
        return UNBOUND
    shared: Any = next((vars(base)[name] for base in kind.__mro__ if name in vars(base)), UNBOUND)
    if isinstance(shared, types.MemberDescriptorType):
        try:
            return shared.__get__(owner)
        except AttributeError:
            return UNBOUND
    is_function = isinstance(shared, types.FunctionType)
    if hasattr(type(shared), "__get__") and not is_function:
        return UNBOUND
    own = vars(owner).get(name, UNBOUND) if kind.__dictoffset__ else UNBOUND
    if own is not UNBOUND:
        return own
    return types.MethodType(shared, owner) if is_function else shared
