"""The definition of each call in rewritten source.

On dense values each is Python's own operation, but that the user's functions are specialised, and
that a write must not be one that the eager rules would carry to a sparse matrix.
"""

import contextlib
import functools
import types
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from ....frontend import python_ops as py
from ....infer.calls import settled
from ....infer.operations import perform
from ....ir.errors import Declined
from ....ir.nodes import Node, Op
from ....ops import aggregates, registry
from ....ops.aggregates import Keywords, Proceed
from ....ops.builder import Builder, is_new
from ....ops.containers import heap
from ....ops.inputs.entry import Input
from ....ops.inputs.ownership import is_users
from ....ops.numpy.operands import size, unit_axes
from ....ops.primitives import elementwise as e
from ....ops.primitives.arrays import base_of
from ....ops.python import classes, instantiation, sequences
from ....ops.scipy.sparse import sampling
from ....ops.scipy.sparse.values import Sparse, format_of, stored
from ....ops.values import (
    Aggregate,
    ArrayMethod,
    Closure,
    Method,
    ObjectRef,
    Static,
    Value,
    is_array,
    is_none,
    is_scalar,
)
from ...context import settings
from ...rules import creation, rule_of, sizes
from ...transform import helpers, kinds
from ...values import expressions, storage, views
from ..eager import user_code
from . import recipes, rules, structured
from .limits import fits_limit, within_limit
from .recipes import Recipe
from .rules import MATRICES, Line, forced, left_to_scipy

_ARRAYS = (*MATRICES, *structured.MATRICES, Line)
_SYNTAX = {one.function: one for one in py.OPERATORS.values()}


def _perform(b: Builder, op: Op, attr: Any, *operands: Value) -> Value:
    return perform(b, Node(op, attr=attr), *operands)


def _live(b: Builder, value: Value) -> Any:
    if isinstance(value, ObjectRef):
        return b.entry.objects[value.source]
    return value.value if isinstance(value, Static) else None


def _holds(b: Builder, source: int | None, test: Callable[[Any, None], bool]) -> bool:
    """A fact about a source or the settings, which joins the signature."""
    return bool(b.static(b.entry.load(source, test, None), "a setting"))


def _has_rules(*_: object) -> bool:
    return bool(settings().rules)


def _has_log(*_: object) -> bool:
    return settings().log is not None


def _is_linked(array: Any, _: None) -> bool:
    return views.is_linked(array)


def _has_links(*_: object) -> bool:
    return views.has_dense_links()


def _may_be_linked(b: Builder, array: Node) -> bool:
    base = base_of(array)
    if isinstance(base.attr, Input):
        return _holds(b, base.attr.source, _is_linked)
    return not is_new(base) and _holds(b, None, _has_links)


# The user's functions


def _kind(b: Builder, value: Value) -> kinds.Kind:
    if isinstance(matrix := stored(value), Sparse):
        return kinds.kind(format_of(matrix.traits.kind))
    if is_array(value):
        may_be_column = len(value.shape) > 1 and any(unit_axes(value.shape))
        return kinds.ARRAY if may_be_column or _may_be_linked(b, value) else kinds.DENSE
    if is_scalar(value) or is_none(value):
        return kinds.DENSE
    if isinstance(value, (Line, Recipe, *structured.MATRICES)):
        return kinds.ARRAY
    return kinds.FUNCTION if type(_live(b, value)) is types.FunctionType else kinds.ANY


def _specialised(function: types.FunctionType, call: Any) -> types.FunctionType:
    positional, named, owners = call
    return user_code.specialised(function, helpers.bound(function, positional, dict(named)), owners)


def _with_dense_meaning(
    b: Builder, callee: Value, args: Sequence[Value], keywords: Keywords
) -> Value:
    if isinstance(callee, Method):
        return callee._replace(
            function=_with_dense_meaning(b, callee.function, (callee.owner, *args), keywords)
        )
    function = _live(b, callee)
    if not is_users(function) or helpers.is_transformed(function.__code__):
        return callee
    named = tuple((word, _kind(b, value)) for word, value in keywords.items())
    owners = tuple(classes.class_of(one) for one in args if heap.is_instance(one))
    call = tuple(_kind(b, one) for one in args), named, owners
    return b.entry.load(callee.source, _specialised, call)


@contextlib.contextmanager
def _densely(b: Builder, operands: Sequence[Value]) -> Iterator[None]:
    """For an operation of Python's or NumPy's own, which may call the user's special methods."""
    plain, since = b.call, len(b.written)
    written: list[Node] = []

    def call(callee: Any, /, *args: Value, **keywords: Value) -> Value:
        nonlocal since
        written.extend(b.written[since:])
        b.call = plain
        try:
            return plain(_with_dense_meaning(b, callee, args, keywords), *args, **keywords)
        finally:
            b.call, since = call, len(b.written)

    b.call = call
    try:
        yield
    finally:
        b.call = plain
    copies = {base_of(one[0]) for one in operands if isinstance(one, Line)}
    for array in (*written, *b.written[since:]):
        if array.is_array and (array in copies or _may_be_linked(b, array)):
            raise left_to_scipy("a write that must reach a sparse matrix")


def _plainly(b: Builder, operation: Callable[..., Value], *operands: Value) -> Value:
    """The operation on dense operands. A view of a line is a line too."""
    lines = {base_of(one[0]) for one in operands if isinstance(one, Line)}
    with _densely(b, operands):
        result = operation(*(one[0] if isinstance(one, Line) else one for one in operands))
    if lines and type(result) is tuple and any(map(is_array, result)):
        raise left_to_scipy("this use of a sparse matrix's row")
    return Line([result]) if is_array(result) and base_of(result) in lines else result


def _applied(b: Builder, function: Any, operands: Sequence[Value]) -> Value:
    """An operator or a function of NumPy's, on dense operands."""
    if function in _SYNTAX:
        plain = functools.partial(_perform, b, py.OPERATOR, _SYNTAX[function])
    else:
        plain = functools.partial(b.call, Static(function))
    make = functools.partial(_plainly, b, plain, *operands)
    return within_limit(b, operands, make, 2 if function in (*recipes.PRODUCTS, np.outer) else None)


def _expanded(b: Builder, value: Value) -> Value:
    """A recipe as the array that it stands for. Like a line, that is a copy."""
    if not isinstance(value, Recipe):
        return value
    function, _, *operands = value
    array = _applied(b, function.value, [_expanded(b, one) for one in operands])
    sampling.let_product_go(b, array)
    return Line([array])


def _is_sparse(value: Value) -> bool:
    if isinstance(value, Aggregate):
        return not isinstance(value, Line)
    if isinstance(value, ObjectRef):
        return bool(format_of(value.kind))
    return isinstance(value, tuple) and any(map(_is_sparse, value))


def _by_rule(b: Builder, operation: Any, args: Sequence[Value], keywords: Keywords) -> Value:
    name = getattr(operation, "__name__", operation)
    if _holds(b, None, _has_rules):
        raise Declined("sparse operations are not compiled where you give rules of your own")
    is_key = isinstance(operation, str | np.ufunc) or rule_of(operation) or operation in _SYNTAX
    args = [one[0] if isinstance(one, Line) else one for one in args]
    if any(isinstance(one, structured.MATRICES) for one in args):
        return structured.call(b, operation, args, keywords)
    is_matrix = [isinstance(one, MATRICES) for one in args]
    if not is_key or operation not in rules.RULES or is_matrix != list(map(_is_sparse, args)):
        raise left_to_scipy(f"`{name}` of this sparse matrix")
    if not any(is_matrix) or (not is_matrix[0] and isinstance(operation, str) and name != "dot"):
        raise left_to_scipy(f"`{name}` with these arguments")
    return registry.call(b, rules.RULES[operation], name, args, keywords)


def operate(function: Any, is_lazy: bool, b: Builder, /, *operands: Value) -> Value:
    given = [_expanded(b, one) for one in operands]
    if any(map(_is_sparse, given)) and not any(map(heap.is_instance, given)):
        result = _by_rule(b, function, given, {})
        return result if is_lazy else forced(b, result)
    result = _applied(b, function, [forced(b, one) for one in given])
    return recipes.kept(b, function, operands, result)


def update(function: Any, b: Builder, target: Value, value: Value, /) -> Value:
    if is_scalar(target):
        return operate(function, False, b, target, value)
    if _is_sparse((target, value)) and not heap.is_instance(target):
        raise left_to_scipy("an augmented assignment with a sparse matrix")
    plain = functools.partial(_perform, b, py.IN_PLACE, _SYNTAX[function])
    return _plainly(b, plain, target, value)


class _Subject(Aggregate):
    """`of(value)`: the value, and whether a call may give a sparse expression."""

    description = "a value that may be sparse"
    is_transient = True


def of(is_lazy: bool, b: Builder, value: Value, /) -> _Subject:
    return _Subject((_expanded(b, settled(b, value)), Static(is_lazy)))


def _call_method(
    name: str, b: Builder, subject: _Subject, args: Sequence[Value], keywords: Keywords
) -> Value:
    owner, is_lazy = subject
    if _is_sparse((owner, *args, *keywords.values())):
        result = _by_rule(b, name, (owner, *args), keywords)
        return result if is_lazy.value else forced(b, result)

    def method(array: Node, *given: Value) -> Value:
        return b.call(_perform(b, py.GET_ATTRIBUTE, name, array), *given, **keywords)

    make = functools.partial(_plainly, b, method, owner, *args)
    result = within_limit(b, (owner, *args), make, 2 if name in ("dot", "repeat") else None)
    return recipes.kept(b, np.dot, (owner, *args), result) if name == "dot" else result


@aggregates.attribute.register
def _attribute(subject: _Subject, b: Builder, name: str) -> Value:
    owner, is_lazy = subject
    if name in kinds.ARRAY_METHODS and (is_array(owner) or isinstance(owner, _ARRAYS)):
        return aggregates.bound(functools.partial(_call_method, name), subject)
    if not _is_sparse(owner):
        found = _plainly(b, functools.partial(_perform, b, py.GET_ATTRIBUTE, name), owner)
        is_method = name in kinds.ARRAY_METHODS and (
            isinstance(found, Method) or callable(_live(b, found))
        )
        return _Subject((found, is_lazy)) if is_method else found
    if name == "T":
        return _by_rule(b, "transpose", (owner,), {})
    if name == "size" and isinstance(owner, MATRICES):
        return size(b, stored(forced(b, owner)).shape)
    if name in kinds.ARRAY_ATTRIBUTES - kinds.SCIPYS_OWN:
        raise left_to_scipy(f"`.{name}` of a sparse matrix")
    return _perform(b, py.GET_ATTRIBUTE, name, forced(b, owner))


@aggregates.set_attribute.register
def _set_attribute(subject: _Subject, b: Builder, name: str, value: Value) -> None:
    if _is_sparse(subject[0]) or isinstance(subject[0], Line):
        raise left_to_scipy(f"assigning `.{name}` of a sparse matrix")
    _perform(b, py.SET_ATTRIBUTE, name, subject[0], value)


@aggregates.attribute.register
def _attribute_of_line(line: Line, b: Builder, name: str) -> Value:
    if name not in ("dtype", "ndim", "shape"):
        raise left_to_scipy(f"`.{name}` of a sparse matrix's row")
    return _perform(b, py.GET_ATTRIBUTE, name, line[0])


@aggregates.attribute.register
def _attribute_of_recipe(recipe: Recipe, b: Builder, name: str) -> Value:
    return _attribute_of_line(_expanded(b, recipe), b, name)


def _stays_dense(b: Builder, function: Any, result: Value) -> None:
    """The eager rules build a large matrix of zeros, or of one diagonal, sparse."""
    if is_array(result) and len(result.shape) == 2 and function not in creation.CONSTANTS:
        least = creation.LARGE_ZEROS if function is np.zeros else creation.LARGE_DIAGONAL
        is_small = b.test(e.OR, *(b.test(e.LESS, extent, least) for extent in result.shape))
        if b.example(is_small) is False:
            raise left_to_scipy(f"a large `{function.__name__}`")
        b.guard(is_small, "a new matrix is large enough to be built sparse")


def _call_bound(
    b: Builder,
    callee: aggregates.Bound,
    args: Sequence[Value],
    keywords: Keywords,
    proceed: Proceed,
) -> Value:
    """A method of a library's object, such as a matrix's `toarray` or a generator's `random`."""
    definition, owner = callee[0].value, stored(callee[1])
    if isinstance(owner, Sparse) and getattr(definition, "args", [""])[0] in storage.DENSIFYING:
        b.guard(fits_limit(b, owner.shape, owner.data.dtype), "a dense matrix is past the limit")
    given = [forced(b, one) for one in args]
    return within_limit(b, given, lambda: proceed(callee, given, keywords), 2)


@aggregates.call.register
def _call(
    subject: _Subject, b: Builder, args: Sequence[Value], keywords: Keywords, proceed: Proceed
) -> Value:
    callee, is_lazy = subject
    everything = *args, *keywords.values()
    if heap.is_instance(callee) and (method := classes.special_method(b, callee, "__call__")):
        callee = Method(method, callee)
    function = _live(b, callee.function if isinstance(callee, Method) else callee)
    if isinstance(callee, Closure | aggregates.Bound) or is_users(function):
        if _is_sparse(everything) and _holds(b, None, _has_rules):
            raise Declined("sparse operations are not compiled where you give rules of your own")
        if isinstance(callee, aggregates.Bound):
            return _call_bound(b, callee, args, keywords, proceed)
        args = [forced(b, one) for one in args]
        return proceed(_with_dense_meaning(b, callee, args, keywords), args, keywords)
    if type(function) is ArrayMethod and is_array(callee.owner):
        return _call_method(function, b, _Subject((callee.owner, is_lazy)), args, keywords)
    operands = args
    if kinds.library_of(function) == "numpy":
        args = [_expanded(b, one) for one in args]
        everything = *args, *keywords.values()
    if _is_sparse(everything) and not instantiation.can_make(function):
        result = _by_rule(b, function, args, keywords)
        return result if is_lazy.value else forced(b, result)
    if any(isinstance(one, Method) or is_users(_live(b, one)) for one in everything):
        raise Declined("passing a function to a library is not compiled under `%%sparsify`")

    def plain(*given: Value) -> Value:
        named = dict(zip(keywords, given[len(args) :], strict=True))
        return proceed(callee, given[: len(args)], named)

    make = functools.partial(_plainly, b, plain, *everything)
    result = within_limit(b, args, make, 1 if sizes.shape_rule(function) else None)
    if (rule := rule_of(function)) and rule.creates:
        _stays_dense(b, function, result)
    return result if keywords else recipes.kept(b, function, operands, result)


@aggregates.item.register
def _item(subject: _Subject, b: Builder, index: Value) -> Value:
    owner = subject[0]
    if isinstance(owner, MATRICES) and not _holds(b, None, _has_rules):
        return rules.subscript(b, owner, index)
    if _is_sparse(index) or (_is_sparse(owner) and type(owner) is not tuple):
        raise left_to_scipy("this subscript with a sparse matrix")
    get = functools.partial(_perform, b, py.GET_ITEM, None)
    make = functools.partial(_plainly, b, get, owner, index)
    gathers = type(index) is tuple and any(is_array(k) and k.dtype.kind in "iu" for k in index)
    return within_limit(b, [owner], make, 2) if gathers else make()


@aggregates.set_item.register
def _set_item(subject: _Subject, b: Builder, index: Value, value: Value) -> None:
    owner = subject[0]
    if _is_sparse((owner, index, value)) or (isinstance(value, Line) and not is_array(owner)):
        raise left_to_scipy("an assignment to or from a sparse matrix")
    index = index if is_array(owner) else settled(b, index)
    _plainly(b, functools.partial(sequences.set_item, b), owner, index, value)


@aggregates.iterated.register
def _iterated(subject: _Subject, b: Builder) -> Value:
    owner = subject[0]
    if isinstance(owner, Aggregate) or heap.is_instance(owner):
        raise Declined("iterating over this is not compiled", "loop over a range")
    return owner


@aggregates.operate.register
def _contains(subject: _Subject, b: Builder, function: Any, operands: Sequence[Value]) -> Value:
    given = [_iterated(one, b) if one is subject else one for one in operands]
    return _perform(b, py.OPERATOR, _SYNTAX[function], *given)


def _in_format(b: Builder, value: Value, format: Value, /) -> Value:
    if not _holds(b, None, _has_log):
        raise left_to_scipy("the conversion of a matrix")
    if isinstance(value, Sparse):
        source = value.traits.source if value.traits.is_input else None
    elif is_array(value) and isinstance(value.attr, Input):
        source = value.attr.source
    elif is_array(value) and is_new(value):
        source = None
    else:
        raise left_to_scipy("the conversion of a matrix")
    name = b.static(format, "the format")
    return value if source is None else b.entry.load(source, views.in_format, name)


def _signed(b: Builder, value: Value, /) -> Value:
    if isinstance(value, rules.Expression):
        raise left_to_scipy("a result whose zeros must keep their signs")
    return value


def define(call: object, definition: Callable[..., Value], *given: Any) -> None:
    """The definition takes `given` before the builder."""
    registry.defines(call)(registry.with_containers(functools.partial(definition, *given)))


define(views.in_format, _in_format)
define(expressions.signed, _signed)
