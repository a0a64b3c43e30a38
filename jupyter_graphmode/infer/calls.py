"""What a call means: a definition in `ops/`, a new object, or a function of the user's."""

import ast
import functools
import types
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ..frontend import python_ops as py
from ..ir.errors import Declined, UnknownFunction
from ..ir.nodes import FuncGraph, Node
from ..ops import aggregates, definitions, registry  # noqa: F401
from ..ops.builder import Builder
from ..ops.containers import caches, conversions, functions, heap
from ..ops.inputs.ownership import is_transparent
from ..ops.merging import for_each_alternative
from ..ops.models import builtin_models, dict_models, set_models
from ..ops.numpy.components import reading_components
from ..ops.numpy.operands import ARRAY_FUNCTION
from ..ops.numpy.unusual_arrays import require_known
from ..ops.python import callbacks, classes, instantiation
from ..ops.python.builtin_functions import CONSUMERS
from ..ops.registry import MODEL_FILES
from ..ops.values import (
    NONE,
    Aggregate,
    ArrayMethod,
    Closure,
    Display,
    HeapRef,
    Method,
    ObjectRef,
    Static,
    Value,
    is_tuple,
    rebuilt,
    refusal,
)

_PYTHONS_OWN = {
    "builtins",
    "collections",
    "_operator",
    "_heapq",
    "_bisect",
    "_functools",
    "itertools",
    "heapq",
    *(models.__name__ for models in (builtin_models, dict_models, set_models)),
}


def private_nodes(graph: FuncGraph) -> set[Node]:
    """The lists, tuples and results of calls that go straight into one call, test or subscript."""
    private, shared = set(), {graph.result}
    for node in reversed(graph.nodes):
        if node not in shared:
            private.add(node)
        if node.op in (py.GET_ITEM, py.SET_ITEM):
            shared.update(node.args[:1], node.args[2:])
        elif node.op is py.OPERATOR and node.attr.symbol.endswith("in"):
            shared.add(node.args[0])
        elif node.op not in (py.CALL_OBJECT, py.ITERATE):
            is_display = node.op is py.LIST or node.op.name == "tuple"
            shared.update(() if is_display and node in private else node.args)
    return private


def settled(b: Builder, value: Value, site: Any = None) -> Value:
    """With real lists for the displays in it."""
    if is_tuple(value):
        return rebuilt(type(value), [settled(b, one, (site, k)) for k, one in enumerate(value)])
    return heap.on_heap(b, value, site) if isinstance(value, Display) else value


def as_tuple(b: Builder, value: Value) -> Value:
    """For what only reads a display's items."""
    return settled(b, tuple(value) if isinstance(value, Display) else value)


class Calls:
    def __init__(self, b: Builder, enter: Callable[..., Value]) -> None:
        """`enter` types a call of a function that has source."""
        self.b, self._enter = b, enter
        self.private: set[Node] = set()  # untyped nodes whose values no variable holds

    def from_definition(self, callee: Any, /, *args: Value, **keywords: Value) -> Value:
        function = self.b.entry.constant(callee) if is_model(callee) else callee
        return self.call(function, args, keywords)

    def call(
        self,
        callee: Value,
        args: Sequence[Value],
        keywords: dict[str, Value],
        node: Node | None = None,
    ) -> Value:
        """`node` is the call in the user's code; a definition that makes a call has none."""
        b = self.b
        if isinstance(callee, Method):
            # An inlined function sorts out the variants among its own arguments.
            return self.call(callee.function, [callee.owner, *args], keywords, node)
        if isinstance(callee, Aggregate):
            proceed = functools.partial(self.call, node=node)
            return for_each_alternative(
                b,
                lambda one, given, named: aggregates.call(
                    one, b, given, dict(zip(keywords, named, strict=True)), proceed
                ),
                *(callee, tuple(args), tuple(keywords.values())),
            )
        if heap.is_instance(callee) and (method := classes.special_method(b, callee, "__call__")):
            return self.call(method, [callee, *args], keywords)
        if functions.is_held(callee):
            return functions.dispatch(b, callee, lambda one: self.call(one, args, keywords, node))
        if caches.is_cached(callee):
            return caches.call(b, callee, settled(b, tuple(args)), keywords)
        if callbacks.is_evaluator(callee, "__call__"):
            return self.call(callbacks.evaluator_method(b, callee, "__call__"), args, keywords)
        function = _function_of(b, callee)
        name = ast.unparse(node.attr.syntax.func) if node else getattr(function, "__name__", "")
        definition = _definition(function, args)
        if definition is None or _is_pythons_own(function, args):
            is_reader = any(function is one for one in CONSUMERS) and len(args) == 1
            args = [as_tuple(b, args[0])] if is_reader else settled(b, tuple(args))
            keywords = {key: settled(b, value, key) for key, value in keywords.items()}
        if definition:
            if isinstance(callee, ObjectRef):  # its key may be only its type, or a wrapper's code
                b.entry.pin_source(callee.source)
            apply = functools.partial(_apply, b, function, definition, name, tuple(keywords))
            reading = functools.partial(reading_components, b, apply)
            return for_each_alternative(b, reading, tuple(args), tuple(keywords.values()))
        is_initialiser = classes.is_by_dataclass(function) and function.__name__ == "__init__"
        if is_initialiser and args and isinstance(args[0], HeapRef):  # by way of `super()`
            instantiation.initialise_fields(b, callee, args[0], list(args[1:]), keywords)
            return NONE
        if isinstance(callee, Closure) or is_transparent(function) or is_model(function):
            return self._enter(callee, list(args), keywords, node.attr.syntax if node else None)
        if instantiation.can_make(function):
            return instantiation.make(b, function, list(args), keywords)
        if callbacks.is_pure(function):
            return for_each_alternative(
                b,
                lambda given, named: callbacks.call_pure(
                    b, callee, name, given, dict(zip(keywords, named, strict=True))
                ),
                *(tuple(args), tuple(keywords.values())),
            )
        if not name:
            raise refusal("calling", callee)
        raise UnknownFunction(f"`{name}` is not compiled")


def _definition(function: Any, args: Sequence[Value]) -> registry.Definition | None:
    if not isinstance(function, ArrayMethod):
        return registry.definition_of(function)
    if isinstance(args[0], HeapRef):
        return registry.member_of(args[0].kind, function)
    return registry.ARRAY_METHODS[function]


def is_model(function: object) -> bool:
    return type(function) is types.FunctionType and function.__code__.co_filename in MODEL_FILES


def _function_of(b: Builder, callee: Value) -> Any:
    if isinstance(callee, ObjectRef):
        return b.entry.objects[callee.source]
    return callee.value if isinstance(callee, Static) else None


def _is_pythons_own(function: Any, args: Sequence[Value]) -> bool:
    """Whether it knows containers from tuples. NumPy's definitions take any tuple as a sequence."""
    if isinstance(function, ArrayMethod):
        return isinstance(args[0], HeapRef)
    return getattr(function, "__module__", None) in _PYTHONS_OWN


def _apply(
    b: Builder,
    function: Any,
    definition: registry.Definition,
    name: str,
    names: Sequence[str],
    args: Sequence[Value],
    named: Sequence[Value],
) -> Value:
    if args and isinstance(args[0], Aggregate):
        keywords = dict(zip(names, named, strict=True))
        result = aggregates.passed(args[0], b, function, args[1:], keywords)
        if result is not NotImplemented:
            return result
    if not _is_pythons_own(function, args):
        if (function is np.array or function is np.asarray) and args and _is_heap_list(b, args[0]):
            return registry.call(
                b, conversions.array_of, name, args, dict(zip(names, named, strict=True))
            )
        count = function.nin if isinstance(function, np.ufunc) else 0
        count = 2 if any(function is one for one in conversions.READ_LISTS) else count
        args = [*(conversions.as_operand(b, one) for one in args[:count]), *args[count:]]
        args = [_plain(b, one, name, registry.takes_containers(definition)) for one in args]
        named = [_plain(b, one, name, registry.takes_containers(definition)) for one in named]
    try:
        result = registry.call(b, definition, name, args, dict(zip(names, named, strict=True)))
    except Declined as declined:
        if name:
            declined.reason = declined.reason.replace(ARRAY_FUNCTION, f"`{name}` of")
        raise
    if not _is_pythons_own(function, args):
        require_known(function, (*args, *named), result)
    return NONE if result is None else result


def _is_heap_list(b: Builder, value: Value) -> bool:
    return conversions.is_list(value) and b.entry.bundle(value) is None


def _plain(b: Builder, value: Value, name: str, may_be_on_heap: bool) -> Value:
    if isinstance(value, HeapRef) and not may_be_on_heap:
        raise refusal(f"`{name}` of", value, "make it an array first")
    if is_tuple(value) or isinstance(value, Display):
        return rebuilt(type(value), [_plain(b, part, name, may_be_on_heap) for part in value])
    parts = None if may_be_on_heap else b.entry.bundle(value)
    return value if parts is None else Display(parts)
