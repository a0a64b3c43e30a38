"""Length, truth, comparison, subscripts and unpacking, for every kind of value."""

import ast
import functools
import operator
import types
from typing import Any

from ...frontend.python_ops import OPERATORS
from ...ir.errors import Declined
from ...ir.nodes import CONSTANT, UNBOUND, Node, constant
from ...ir.types import BOOL
from .. import aggregates
from .. import layouts as lay
from ..builder import Builder
from ..containers import heap, lists, sets, strings, tables
from ..containers.conversions import as_operand
from ..inputs import fetching
from ..inputs.entry import Input
from ..inputs.fetching import Source
from ..inputs.ownership import METACLASSES
from ..merging import choose, for_each_alternative
from ..models import builtin_models
from ..numpy import indexing
from ..numpy.indexing import range_count
from ..primitives import elementwise as e
from ..primitives.folding import known
from ..registry import defines, definition_of, member_of, method_of
from ..values import (
    Aggregate,
    Closure,
    HeapRef,
    Iterator,
    ObjectRef,
    Range,
    Rows,
    Slice,
    Static,
    Value,
    View,
    is_array,
    is_none,
    is_scalar,
    is_text,
    is_tuple,
    literal,
    refusal,
)
from . import fields, object_operators
from .classes import is_enum, members, special_method
from .iteration import item, iterate, one_of
from .numbers import OPERATOR_UFUNCS, arithmetic

_SIZED = (list, tuple, str, bytes, dict, set, frozenset)
_MAX_COMPARED = 8  # a longer set of constants is hashed
SEARCHES = OPERATORS[ast.In].function, OPERATORS[ast.NotIn].function
_WRONG_COUNT = "the number of values to unpack is wrong"


def special(b: Builder, action: str, name: str, owner: Value, *args: Value) -> Value:
    """Call a special method of a container, or of an object of the user's."""
    if heap.is_instance(owner) and (method := special_method(b, owner, name)):
        return b.call(method, owner, *args)
    if isinstance(owner, ObjectRef) and (known := definition_of(method_of(owner.kind, name))):
        return known(b, owner, *args)
    owner = lists.as_sequence(b, owner)
    if isinstance(owner, HeapRef) and (definition := member_of(owner.kind, name)):
        return definition(b, owner, *args)
    raise refusal(action, owner, "use a list, a dict or a NumPy array")


@defines(len)
def length(b: Builder, value: Value, /) -> Value:
    if is_array(value):
        return value.shape[0]
    if is_tuple(value := members(b, value)):
        return literal(len(value))
    if isinstance(value, ObjectRef) and value.kind in _SIZED:
        return b.entry.length(value)
    if isinstance(value, View):
        return tables.length(b, value.table)
    if isinstance(value, Range):
        return range_count(b, iterate(b, value))
    count = for_each_alternative(
        b, lambda n: b.integer(n, "a length"), special(b, "`len` of", "__len__", value)
    )
    if heap.is_instance(value):
        b.guard(b.test(e.GREATER_EQUAL, count, 0), "a length is negative")
    return count


def _is_function(value: Value) -> bool:
    is_given = isinstance(value, ObjectRef) and value.kind is types.FunctionType
    return is_given or isinstance(value, Closure)


@defines(bool)
def truth(b: Builder, value: Value, /) -> Node:
    if is_scalar(value):
        return b.convert(value, BOOL)
    result = aggregates.passed(value, b, bool, (), {}) if isinstance(value, Aggregate) else None
    if isinstance(result, Node):
        return result
    is_function = _is_function(value)
    if is_none(value) or is_function:
        return b.convert(literal(is_function), BOOL)
    if heap.is_instance(value) and not special_method(b, value, "__bool__"):
        has_length = special_method(b, value, "__len__")
        return b.convert(length(b, value) if has_length else literal(True), BOOL)
    if not heap.is_instance(value) and (
        is_tuple(value) or isinstance(value, ObjectRef | HeapRef | View)
    ):
        return b.convert(length(b, value), BOOL)
    raise refusal("the truth of", value, "use `.any()` or `.all()`" * is_array(value))


def any_truth(b: Builder, value: Value) -> Node:
    """Of a value that may be a variant."""
    result: Node = for_each_alternative(b, functools.partial(truth, b), value)
    return result


@defines(operator.not_)
def negation(b: Builder, value: Value, /) -> Node:
    return b.test(e.INVERT, any_truth(b, value))


@defines(operator.is_)
def identical(b: Builder, left: Value, right: Value, /) -> Value:
    if is_none(left) or is_none(right):
        return literal(is_none(left) and is_none(right))
    if _is_class(left) and _is_class(right):
        return literal(left.value is right.value)
    kinds = _kind_with_identity(left), _kind_with_identity(right)
    if kinds == (bool, bool):
        return b.test(e.EQUAL, left, right)
    if all(kinds) and bool not in kinds:
        return object_operators.is_same_object(b, left, right)
    other = right if kinds[0] else left
    if any(kinds) and (
        all(kinds) or isinstance(other, Node) or is_tuple(other) or is_string(other)
    ):
        return literal(False)
    raise Declined("`is` is not compiled for numbers, strings, tuples or arrays", "use `==`")


def _is_class(value: Value) -> bool:
    return isinstance(value, Static) and type(value.value) in METACLASSES


def _kind_with_identity(value: Value) -> object:
    """None for the kinds that native code holds by value."""
    if is_scalar(value):
        return bool if value.type == BOOL else None
    is_mutable = isinstance(value, HeapRef | ObjectRef) and value.kind not in (str, tuple)
    return is_mutable and (heap.is_instance(value) or lay.is_reference(value.kind)) and value.kind


@defines(operator.is_not)
def not_identical(b: Builder, left: Value, right: Value, /) -> Node:
    return negation(b, identical(b, left, right))


def _is_known_string(value: Value) -> bool:
    kind = type(value.value) if isinstance(value, Static) else None
    return kind is str or (isinstance(value, ObjectRef) and value.kind is str)


def is_string(value: Value) -> bool:
    return _is_known_string(value) or is_text(value)


def operate(b: Builder, function: Any, /, *operands: Value) -> Value:
    """One of Python's operators."""
    if all(isinstance(operand, Node) for operand in operands):
        return arithmetic(OPERATOR_UFUNCS[function], b, *operands)
    if any(object_operators.is_overloaded(b, function, one) for one in operands):
        return object_operators.operate(b, function, *operands)
    if any(map(is_array, operands)):
        return arithmetic(OPERATOR_UFUNCS[function], b, *(as_operand(b, one) for one in operands))
    if function in (operator.eq, operator.ne):
        is_equal = _equal(b, *operands)
        return is_equal if function is operator.eq else negation(b, is_equal)
    if len(operands) == 2 and (on_tables := _operator_of_tables(*operands)):
        return on_tables(b, function, *operands)
    if function in (operator.lt, operator.le, operator.gt, operator.ge):
        return _ordered(b, function, *operands)
    left, right = operands[0], operands[-1]
    if function is operator.add and is_tuple(left) and is_tuple(right):
        return (*left, *right)
    if function is operator.mul and is_scalar(left):
        left, right = right, left
    if function in (operator.add, operator.mul) and not isinstance(left, Node):
        return special(b, "arithmetic on", f"__{function.__name__}__", left, right)
    return arithmetic(OPERATOR_UFUNCS[function], b, *operands)


def _operator_of_tables(*operands: Value) -> Any:
    if all(map(sets.is_set, operands)):
        return sets.operate
    return tables.operate if all(map(tables.is_mapping, operands)) else None


def _define_operator(function: Any) -> None:
    def unary(b: Builder, operand: Value, /) -> Value:
        return operate(b, function, operand)

    def binary(b: Builder, left: Value, right: Value, /) -> Value:
        return operate(b, function, left, right)

    defines(function)(unary if OPERATOR_UFUNCS[function].nin == 1 else binary)


for _function in OPERATOR_UFUNCS.keys() - {pow}:
    _define_operator(_function)


def _equal(b: Builder, left: Value, right: Value) -> Value:
    if _is_known_string(left) and _is_known_string(right):
        return literal(b.static(left, "a string") == b.static(right, "a string"))
    if _is_class(left) and _is_class(right):
        return identical(b, left, right)
    if on_tables := _operator_of_tables(left, right):
        return on_tables(b, operator.eq, left, right)
    families = {_family(left), _family(right)}
    if len(families) == 2 and None not in families:
        return literal(False)
    if is_tuple(left) and is_tuple(right):
        # Python compares the items first, which can raise, even where the lengths differ.
        differs = _any_pair(b, list(zip(left, right, strict=False)), is_match=False)
        return b.test(e.AND, negation(b, differs), literal(len(left) == len(right)))
    if any(map(is_none, (left, right))):
        other = right if is_none(left) else left
        if (
            is_none(other)
            or is_tuple(other)
            or is_string(other)
            or (is_scalar(other) and other.type.python)
        ):
            return literal(is_none(other))
    return _compared(b, operator.eq, left, right, builtin_models.are_equal)


def _family(value: Value) -> object:
    """Values of two of these are never equal. NumPy's numbers would broadcast over a tuple."""
    if _is_function(value):
        return types.FunctionType
    if is_tuple(value) or is_string(value):
        return tuple if is_tuple(value) else str
    return float if is_scalar(value) and value.type.python else None


def _compared(b: Builder, function: Any, left: Value, right: Value, *model: Any) -> Value:
    left, right = heap.on_heap(b, left), heap.on_heap(b, right)
    if all(isinstance(one, HeapRef) and one.kind == lay.CHARACTER for one in (left, right)):
        return operate(b, function, left.address, right.address)
    left, right = lists.as_sequence(b, left), lists.as_sequence(b, right)
    kinds = {one.kind if isinstance(one, HeapRef) else None for one in (left, right)}
    if kinds == {str}:
        routine = strings.TEXTS_DIFFER if function is operator.eq else strings.TEXT_ORDER
        return operate(b, function, heap.run(b, routine, left.address, right.address), literal(0))
    if len(kinds) == 1 and kinds <= {list, tuple}:
        return b.call(*model, left, right)
    raise refusal("comparing", right if isinstance(left, Node) else left)


def _ordered(b: Builder, function: Any, left: Value, right: Value) -> Value:
    if not (is_tuple(left) and is_tuple(right)):
        return _compared(b, function, left, right, builtin_models.are_ordered, Static(function))
    if not left or not right:
        return literal(function(len(left), len(right)))
    return choose(
        b,
        _matches(b, left[0], right[0]),
        lambda: _ordered(b, function, left[1:], right[1:]),
        lambda: operate(b, function, left[0], right[0]),
    )


@defines(builtin_models.matches)
def _matches(b: Builder, left: Value, right: Value, /) -> Node:
    """Equality as a container tests it, for which an object equals itself, even a NaN."""

    def is_equal() -> Node:
        return any_truth(b, operate(b, operator.eq, left, right))

    if is_scalar(right) and right.dtype.kind in "fc":
        b.guard(b.test(e.EQUAL, right, right), "a container that is searched or compared holds NaN")
    if is_array(left) or is_array(right):
        raise refusal("comparing containers that hold", left if is_array(left) else right)
    if heap.is_instance(left) and heap.is_instance(right):
        same = identical(b, left, right)
        return any_truth(b, choose(b, same, lambda: same, is_equal))
    return is_equal()


def _any_pair(b: Builder, pairs: list[tuple[Value, Value]], is_match: bool) -> Node:
    """Whether some pair matches, or does not. Only numbers are compared past the first such."""
    if not pairs:
        return constant(False, BOOL)
    found = _matches(b, *pairs[0])
    found = found if is_match else negation(b, found)
    later = functools.partial(_any_pair, b, pairs[1:], is_match)
    if all(is_scalar(part) for pair in pairs[1:] for part in pair):
        return b.test(e.OR, found, later())
    return choose(b, found, lambda: literal(True), later)  # type: ignore[no-any-return]


@defines(OPERATORS[ast.In].function)
def contained(b: Builder, wanted: Value, items: Value, /) -> Node:
    if isinstance(items, Static) and type(items.value) is frozenset:
        if _is_known_string(wanted):
            return literal(b.static(wanted, "a string") in items.value)  # type: ignore[no-any-return]
        if is_scalar(wanted) and len(items.value) <= _MAX_COMPARED:
            # A set goes by hash, so a float32 is not found as the float that rounds to it.
            wanted, items = b.call(builtin_models.plain_number, wanted), literal(tuple(items.value))
    if is_enum(items) and heap.is_instance(wanted):
        items = members(b, items)
    if source := _known_item(b, items, wanted):
        return literal(fields.read(b, source) is not UNBOUND)  # type: ignore[no-any-return]
    if isinstance(items, View):
        return any_truth(b, tables.view_has(b, items, wanted))
    if not is_tuple(items):
        return any_truth(b, special(b, "`in` on", "__contains__", items, wanted))
    return _any_pair(b, [(one, wanted) for one in items], is_match=True)


@defines(OPERATORS[ast.NotIn].function)
def not_contained(b: Builder, wanted: Value, items: Value, /) -> Node:
    return negation(b, contained(b, wanted, items))


def _known_item(b: Builder, owner: Value, key: Value) -> Source | None:
    """A dict of settings is not copied: its items are read, and assigned, as attributes are."""
    if isinstance(owner, ObjectRef) and owner.kind is dict and _is_known_string(key):
        if b.entry.objects[owner.source] is b.entry.variables.globals:
            raise Declined("`globals()` is not compiled", "use the variable by its name")
        b.entry.looked_into.add(owner.source)
        return Source(owner.source, fetching.dict_item, b.static(key, "a key"))
    return None


@defines(operator.getitem)
def get_item(b: Builder, owner: Value, index: Value, /) -> Value:
    if is_array(owner):
        return indexing.get_item(b, owner, _array_index(b, index))
    if is_scalar(owner) and not owner.type.python and type(index) is tuple and not index:
        return owner
    if isinstance(owner, Range):
        return _part_of_range(b, owner, index)
    if source := _known_item(b, owner, index):
        if (value := fields.read(b, source)) is UNBOUND:
            raise Declined("a key is missing")
        return value
    parts = owner if is_tuple(owner) else b.entry.bundle(owner)
    if parts is None or (isinstance(index, Slice) and parts is not owner):
        return special(b, "indexing", "__getitem__", owner, index)
    is_uniform = all(is_scalar(part) and part.type == parts[0].type for part in parts)
    is_known = isinstance(index, Node) and isinstance(index.attr, Input) and not is_uniform
    if is_scalar(index) and index.op is not CONSTANT and not is_known:
        return one_of(b, parts, indexing.position(b, index, literal(len(parts))))
    static = functools.partial(b.static, role="an index into a tuple")
    try:
        return parts[slice(*map(static, index)) if isinstance(index, Slice) else static(index)]
    except (IndexError, TypeError, ValueError) as error:
        raise Declined(str(error)) from None


def _array_index(b: Builder, index: Value) -> Value:
    is_several = type(index) is tuple
    return tuple(as_operand(b, part) for part in index) if is_several else as_operand(b, index)


def _part_of_range(b: Builder, numbers: Range, index: Value) -> Value:
    def at(position: Node) -> Node:
        return b.index(e.ADD, numbers.start, b.index(e.MULTIPLY, position, numbers.step))

    count = length(b, numbers)
    if not isinstance(index, Slice):
        return at(indexing.position(b, index, count))
    if not is_none(index.step) or known(numbers.step) != 1:
        raise Declined("slicing a range is compiled without steps", "give the step to `range`")
    start, _, _ = indexing._slice(b, Slice(index.start, None, None), count)
    _, _, stop = indexing._slice(b, Slice(None, index.stop, None), count)
    return Range(at(start), at(stop), numbers.step)


def set_item(b: Builder, owner: Value, index: Value, value: Value) -> None:
    source = _known_item(b, owner, index)
    if is_array(owner):
        # A list's items go straight to the array's dtype, not by way of one that holds them all.
        value = as_operand(b, value, Static(owner.dtype))
        indexing.set_item(b, owner, _array_index(b, index), value)
    elif source and (len(source.detail) != 1 or fields.read(b, source) is not UNBOUND):
        fields.write(b, source, value)
    else:
        special(b, "storing into", "__setitem__", owner, index, value)


def spread(b: Builder, value: Value, count: int | None = None) -> tuple[Value, ...]:
    """The items of something whose length is known, or else must be `count`."""
    parts = value if is_tuple(value) else b.entry.bundle(value)
    if parts is not None:
        return tuple(parts)
    if is_array(value):
        extent = value.shape[0]
        count = b.example(extent) if count is None else count
        if count is not None and count <= _MAX_SPREAD:
            b.require_same(extent, literal(count), _WRONG_COUNT)
            return tuple(item(b, Rows(value, literal(position))) for position in range(count))
    is_drained = (isinstance(value, Iterator | Range) or sets.is_set(value)) and count is not None
    value = lists.make_list(b, value) if is_drained else lists.as_sequence(b, value)
    if isinstance(value, HeapRef) and value.kind in lay.SEQUENCES:
        count = lists.likely_length(b, value) if count is None else count
        if count is not None and count <= _MAX_SPREAD:
            b.guard(b.test(e.EQUAL, lists.length(b, value), count), _WRONG_COUNT)
            return tuple(lists.take(b, value, literal(position)) for position in range(count))
    raise refusal("unpacking", value, "use a tuple")


_MAX_SPREAD = 32


def unpack(b: Builder, value: Value, count: int) -> tuple[Value, ...]:
    parts = spread(b, value, count)
    if len(parts) != count:
        raise Declined(_WRONG_COUNT)
    return parts
