"""What inference does for Python's operators, attributes, displays, subscripts and iteration.

Each takes the builder, the untyped node and its operands, none of which holds a variant.
"""

import functools
import operator
from collections.abc import Callable, Sequence

from ..frontend import python_ops as py
from ..ir.errors import Declined, NotYet
from ..ir.nodes import UNBOUND, Node, Op
from ..ops import aggregates, registry
from ..ops.builder import Builder
from ..ops.containers import heap, lists, sets, tables
from ..ops.containers.conversions import as_operand
from ..ops.inputs import fetching
from ..ops.layouts import CHARACTER
from ..ops.models import builtin_models
from ..ops.numpy import components
from ..ops.numpy.ufuncs import apply_in_place, apply_operator
from ..ops.primitives import elementwise as e
from ..ops.primitives.arrays import VIEW
from ..ops.python import (
    callbacks,
    classes,
    contexts,
    formatting,
    instantiation,
    iteration,
    keywords,
    object_operators,
    objects,
    sequences,
)
from ..ops.python.builtin_functions import is_instance, present, type_of
from ..ops.python.numbers import OPERATOR_UFUNCS
from ..ops.values import (
    Aggregate,
    ArrayMethod,
    HeapRef,
    Iterator,
    Method,
    ObjectRef,
    Range,
    Static,
    Value,
    describe,
    is_array,
    is_scalar,
    is_tuple,
    literal,
    refusal,
)
from .calls import as_tuple, settled

_OF_OPTIONS = ("casefold", "lower", "upper")  # a literal stays one, and so still picks a branch


def _operator(b: Builder, node: Node, *operands: Value) -> Value:
    ufunc = OPERATOR_UFUNCS.get(node.attr.function)
    if ufunc and all(map(is_array, operands)):
        return apply_operator(ufunc, b, *operands, expressions=node.args)
    if node.attr.function is operator.mod and sequences.is_string(operands[0]):
        return formatting.interpolated(b, operands[0], settled(b, operands[1]))
    definition = registry.definition_of(node.attr.function)
    if definition is None:
        raise Declined(f"`{node.attr.symbol}` is not compiled")
    if node.attr.function is operator.matmul:
        if any(object_operators.is_overloaded(b, operator.matmul, one) for one in operands):
            return object_operators.operate(b, operator.matmul, *operands)
        operands = tuple(as_operand(b, one) for one in operands)
    return definition(b, *(as_tuple(b, one) for one in operands))


def _in_place(b: Builder, node: Node, target: Value, value: Value) -> Value:
    name = f"__{node.attr.in_place.__name__}__"
    if heap.is_instance(target) or object_operators.is_overloaded(b, node.attr.in_place, target):
        method = classes.special_method(b, target, name)
        return object_operators.operate(
            b, node.attr.in_place if method else node.attr.function, target, value
        )
    if isinstance(target, HeapRef | ObjectRef) and target.kind not in (str, tuple, CHARACTER):
        return sequences.special(b, f"`{node.attr.symbol}=` on", name, target, value)
    if not is_array(target):
        return _operator(b, node, target, value)
    if node.attr.function is operator.matmul:
        raise Declined("`@=` is not compiled", "write `a[:] = a @ b`")
    return apply_in_place(OPERATOR_UFUNCS[node.attr.function], b, target, as_operand(b, value))


def _get_attribute(b: Builder, node: Node, owner: Value) -> Value:
    name = node.attr
    is_number = is_scalar(owner) and components.is_attribute_of_number(owner, name)
    if (is_array(owner) or is_number) and name in registry.ARRAY_ATTRIBUTES:
        return registry.ARRAY_ATTRIBUTES[name](b, owner)
    if (is_array(owner) or is_number) and name in registry.ARRAY_METHODS:
        return Method(Static(ArrayMethod(name)), owner)
    if isinstance(owner, Static | ObjectRef):
        kind = owner.kind if isinstance(owner, ObjectRef) else type(owner.value)
        if method := registry.method_of(kind, name):
            return Method(Static(method), owner)
    if isinstance(owner, Static) and owner.value is dict and name == "fromkeys":
        return Method(Static(vars(dict)[name]), owner)
    if isinstance(owner, Static) and type(owner.value) is str and name in _OF_OPTIONS:
        return aggregates.bound(functools.partial(_folded_method, name), owner)
    if callbacks.is_evaluator(owner, name):
        return callbacks.evaluator_method(b, owner, name)
    if name in registry.MEMBER_NAMES and not heap.is_instance(owner):
        container = lists.as_sequence(b, owner)
        if isinstance(container, HeapRef) and (found := registry.member_of(container.kind, name)):
            is_method = name != "maxlen"
            return (
                Method(Static(ArrayMethod(name)), container) if is_method else found(b, container)
            )
    if name == "_replace" and is_tuple(owner) and type(owner) is not tuple:
        return instantiation.replacing(b, owner)
    if isinstance(owner, Static | ObjectRef) or is_tuple(owner) or heap.is_instance(owner):
        value = objects.get_attribute(b, owner, name)
        if value is not UNBOUND:
            return value
    like = "" if sequences.is_string(owner) else owner.type.box(0) if is_scalar(owner) else None
    if like is not None and callable(getattr(like, name, None)) and name not in ("dump", "tofile"):
        return callbacks.pure_method(owner, name)
    raise Declined(f"`.{name}` of {describe(owner)} is not compiled")


def _folded_method(name: str, b: Builder, text: Static, args: Value, keywords: Value) -> Value:
    if args or keywords:
        raise Declined(f"`{name}` takes no arguments")
    return Static(getattr(text.value, name)())


def _set_attribute(b: Builder, node: Node, owner: Value, value: Value) -> None:
    objects.set_attribute(b, owner, node.attr, value)


def _index(b: Builder, owner: Value, index: Value) -> Value:
    return index if is_array(owner) else settled(b, index)


def _get_item(b: Builder, node: Node, owner: Value, index: Value) -> Value:
    return sequences.get_item(b, owner, _index(b, owner, index))


def _set_item(b: Builder, node: Node, owner: Value, index: Value, value: Value) -> None:
    updated = node.args[2]
    if isinstance(value, Iterator | Range) and is_array(owner):
        raise refusal("assigning an iterator or a range to a part of", owner, "make it a list")
    if is_array(value) and updated.op is py.IN_PLACE:
        part = updated.args[0]
        is_same_place = part.op is py.GET_ITEM and part.args == node.args[:2]
        if is_same_place and is_array(owner) and value.op is VIEW:
            return  # `a[i] += x` has already written through the view
        parts = b.entry.bundle(owner) if is_same_place else None
        if parts and (all(map(is_array, parts)) or any(part is value for part in parts)):
            return  # the list holds that very array
    sequences.set_item(b, owner, _index(b, owner, index), value)


def _make_set(b: Builder, *items: Value) -> Value:
    made = sets.new_set(b)
    for item in items:
        sets.add(b, made, item)
    return made


def _make_dict(b: Builder, *parts: Value) -> Value:
    made = tables.new_table(b, dict)
    b.entry.written_keys[made.layout.root] = list(parts[::2])
    for key, value in zip(parts[::2], parts[1::2], strict=True):
        tables.set_item(b, made, key, value)
    return made


def _iterate(b: Builder, node: Node, items: Value) -> Value:
    return iteration.iterate(b, as_tuple(b, items))


def _unpack(b: Builder, node: Node, value: Value) -> Value:
    return sequences.unpack(b, value, node.attr)


def _unpack_starred(b: Builder, node: Node, value: Value) -> Value:
    (count, star), parts = node.attr, sequences.spread(b, value)
    stop = len(parts) - (count - 1 - star)
    if stop < star:
        raise Declined("the number of values to unpack is wrong")
    return (*parts[:star], heap.new_display(b, list, parts[star:stop]), *parts[stop:])


def _is_sequence(b: Builder, node: Node, value: Value) -> Value:
    if not issubclass(kind := type_of(b, value).value, Sequence) or kind is str:
        return literal(False)
    return b.test(e.EQUAL, sequences.length(b, value), node.attr)


def _is_builtin(b: Builder, node: Node, function: Value) -> Value:
    return literal(isinstance(function, Static) and function.value is node.attr)


def _reduction_start(b: Builder, node: Node, *start: Value) -> Value:
    return b.call(builtin_models.start_sum, *start) if node.attr is sum else UNBOUND


def _reduction_step(b: Builder, node: Node, so_far: Value, item: Value) -> Value:
    if node.attr is sum:
        return b.call(builtin_models.add_term, so_far, item)
    return item if so_far is UNBOUND else b.call(Static(node.attr), so_far, item)


def _reduction_end(b: Builder, node: Node, so_far: Value, *default: Value) -> Value:
    if node.attr is sum:
        return b.call(builtin_models.end_sum, so_far)
    return default[0] if default and so_far is UNBOUND else present(b, so_far)


def _manager(b: Builder, node: Node, value: Value) -> Value:
    return contexts.manager(b, value, has_jump=node.attr)


def _format(b: Builder, node: Node, *parts: Value) -> Value:
    return formatting.field(b, node.attr, *parts)


def _import(b: Builder, node: Node) -> Value:
    if (module := b.entry.load(None, fetching.imported, node.attr)) is UNBOUND:
        raise NotYet(f"`{node.attr}` has not been imported yet", "import it before the loop")
    return module


def _refused(reason: str, hint: str = "") -> Callable[..., Value]:
    def refuse(*_: object) -> Value:
        raise Declined(reason, hint)

    return refuse


def _defined_by(definition: registry.Definition) -> Callable[..., Value]:
    return lambda b, _, *values: definition(b, *values)


def _delete_item(b: Builder, owner: Value, index: Value) -> None:
    if is_array(owner):
        raise refusal("`del` on", owner)
    sequences.special(b, "`del` on", "__delitem__", owner, index)


OPERATIONS: dict[Op, Callable[..., Value]] = {
    py.OPERATOR: _operator,
    py.IN_PLACE: _in_place,
    py.GET_ATTRIBUTE: _get_attribute,
    py.SET_ATTRIBUTE: _set_attribute,
    py.GET_ITEM: _get_item,
    py.SET_ITEM: _set_item,
    py.DELETE_ITEM: _defined_by(_delete_item),
    py.UNPACK: _unpack,
    py.UNPACK_STARRED: _unpack_starred,
    py.SPREAD: _defined_by(sequences.spread),
    py.CONCATENATE: lambda b, _, *parts: tuple(item for part in parts for item in part),
    py.TRUTH: _defined_by(sequences.truth),
    py.ITERATE: _iterate,
    py.HAS_ITEM: _defined_by(iteration.has_item),
    py.ITEM: _defined_by(iteration.item),
    py.ADVANCE: _defined_by(iteration.advance),
    py.SET: _defined_by(_make_set),
    py.DICT: _defined_by(_make_dict),
    py.APPEND: _defined_by(lists.append),
    py.ADD: _defined_by(sets.add),
    py.EXTEND: _defined_by(lists.extend),
    py.MERGE: _defined_by(tables.merge),
    py.UPDATE: _defined_by(sets.update),
    py.IS_SEQUENCE: _is_sequence,
    py.IS_INSTANCE: _defined_by(is_instance),
    py.IS_BUILTIN: _is_builtin,
    py.REDUCTION_START: _reduction_start,
    py.REDUCTION_STEP: _reduction_step,
    py.REDUCTION_END: _reduction_end,
    py.RAISE: _refused("an error is raised"),
    py.FAIL: _refused("an `assert` fails"),
    py.FORMAT: _format,
    py.JOIN_TEXT: _defined_by(formatting.joined),
    py.KEYWORDS: _defined_by(keywords.written),
    py.MERGE_KEYWORDS: _defined_by(keywords.merged),
    py.IMPORT: _import,
    py.MANAGER: _manager,
    py.ENTER: _defined_by(contexts.enter),
    py.EXIT: _defined_by(contexts.leave),
}


def _aggregate_operator(b: Builder, node: Node, *operands: Value) -> Value:
    first, function = operands[0], node.attr.function
    if function in (operator.is_, operator.is_not):
        return _operator(b, node, *operands)
    if node.op is py.IN_PLACE and isinstance(first, Aggregate):
        return aggregates.update(first, b, function, operands[1])
    if node.op is py.IN_PLACE and not is_scalar(first):
        raise refusal(f"`{node.attr.symbol}=` with", operands[1])
    one = next(operand for operand in operands if isinstance(operand, Aggregate))
    return aggregates.operate(one, b, function, operands)


def _is_librarys(value: Value) -> bool:
    return isinstance(value, Aggregate) and not isinstance(value, Iterator)


def perform(b: Builder, node: Node, *operands: Value) -> Value:
    try:
        return _perform(b, node, *operands)
    except Declined as declined:
        if node.op in (py.OPERATOR, py.IN_PLACE):
            declined.reason = declined.reason.replace("this operator", f"`{node.attr.symbol}`")
        raise


def _perform(b: Builder, node: Node, *operands: Value) -> Value:
    op, are_aggregates = node.op, list(map(_is_librarys, operands))
    if op in (py.OPERATOR, py.IN_PLACE) and any(are_aggregates):
        return _aggregate_operator(b, node, *operands)
    if any(are_aggregates[:1]):
        owner, *rest = operands
        if op in (py.GET_ATTRIBUTE, py.SET_ATTRIBUTE):
            access = aggregates.set_attribute if rest else aggregates.attribute
            return access(owner, b, node.attr, *rest)
        if op in (py.GET_ITEM, py.SET_ITEM):
            return (aggregates.item if op is py.GET_ITEM else aggregates.set_item)(owner, b, *rest)
        if op in (py.ITERATE, py.UNPACK, py.UNPACK_STARRED, py.SPREAD):
            operands = (aggregates.iterated(owner, b),)
    return OPERATIONS[op](b, node, *operands)
