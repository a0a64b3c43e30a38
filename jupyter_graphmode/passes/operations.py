"""What inference does for Python's operators, attributes, subscripts and iteration.

Each takes the builder, the untyped node and its operands, none of which holds a variant.
"""

import operator
from collections.abc import Callable

from ..frontend import python_ops as py
from ..ir.errors import Declined
from ..ir.nodes import UNBOUND, Node, Op
from ..ops import indexing, registry, sequences
from ..ops.builder import Builder
from ..ops.numbers import OPERATOR_UFUNCS
from ..ops.primitives import VIEW
from ..ops.ufuncs import apply_ufunc
from ..ops.values import ArrayMethod, Loaded, Method, Static, Value, describe, is_array, refusal


def _operator(b: Builder, node: Node, *operands: Value) -> Value:
    definition = registry.definition_of(node.attr.function)
    if definition is None:
        raise Declined(f"`{node.attr.symbol}` is not compiled")
    return definition(b, *operands)


def _in_place(b: Builder, node: Node, target: Value, value: Value) -> Value:
    if not is_array(target):
        return _operator(b, node, target, value)
    if node.attr.function is operator.matmul:
        raise Declined("`@=` is not compiled")
    return apply_ufunc(OPERATOR_UFUNCS[node.attr.function], b, target, value, out=target)


def _get_attribute(b: Builder, node: Node, owner: Value) -> Value:
    name = node.attr
    if is_array(owner) and name in registry.ARRAY_ATTRIBUTES:
        return registry.ARRAY_ATTRIBUTES[name](b, owner)
    if is_array(owner) and name in registry.ARRAY_METHODS:
        return Method(Static(ArrayMethod(name)), owner)
    if isinstance(owner, Static | Loaded):
        value = b.entry.attribute(owner, name)
        if value is not UNBOUND:
            return value
    raise Declined(f"`.{name}` of {describe(owner)} is not compiled")


def _set_item(b: Builder, node: Node, owner: Value, index: Value, value: Value) -> Value:
    if not is_array(owner):
        raise refusal("storing into", owner, "use a NumPy array")
    updated = node.args[2]
    if is_array(value) and updated.op is py.IN_PLACE and value.op is VIEW:
        part = updated.args[0]
        if part.op is py.GET_ITEM and part.args == node.args[:2]:
            return  # `a[i] += x` has already written through the view
    indexing.set_item(b, owner, index, value)


def _set_attribute(b: Builder, node: Node, owner: Value, value: Value) -> Value:
    raise Declined(f"assigning `.{node.attr}` is not compiled", "use a local variable in the loop")


def _unpack(b: Builder, node: Node, value: Value) -> Value:
    return sequences.unpack(b, value, node.attr)


def _defined_by(definition: registry.Definition) -> Callable[..., Value]:
    return lambda b, _, *values: definition(b, *values)


OPERATIONS: dict[Op, Callable[..., Value]] = {
    py.OPERATOR: _operator,
    py.IN_PLACE: _in_place,
    py.GET_ATTRIBUTE: _get_attribute,
    py.SET_ATTRIBUTE: _set_attribute,
    py.GET_ITEM: _defined_by(sequences.get_item),
    py.SET_ITEM: _set_item,
    py.UNPACK: _unpack,
    py.TRUTH: _defined_by(sequences.truth),
    py.ITERATE: _defined_by(sequences.iterate),
    py.HAS_ITEM: _defined_by(sequences.has_item),
    py.ITEM: _defined_by(sequences.item),
    py.ADVANCE: _defined_by(sequences.advance),
}
