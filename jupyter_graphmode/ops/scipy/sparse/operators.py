"""Python's operators on sparse matrices, with SciPy's meaning.

A result has SciPy's class, dtype and stored entries. Whatever needs a new pattern is SciPy's work.
"""

import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ....ir.nodes import Node
from ....ir.types import BOOL, DType
from ... import aggregates
from ...builder import Builder
from ...numpy.indexing import WHOLE, get_item
from ...numpy.operands import as_dtype, native
from ...numpy.shapes import transpose
from ...numpy.ufuncs import apply_operator, apply_ufunc
from ...primitives import elementwise as e
from ...python.numbers import OPERATOR_UFUNCS, arithmetic
from ...values import NONE, Aggregate, Value, is_array, is_none, is_scalar, literal, refusal
from . import patterns, sampling
from .calling import by_scipy, trial
from .patterns import has_canonical_pattern, with_entries, without_zeros
from .values import Diagonal, Opaque, Sparse, Transposed, format_of, stored

MATRICES = (Sparse, Transposed, Diagonal, Opaque)
_MIRRORED = {operator.lt: operator.gt, operator.le: operator.ge, operator.eq: operator.eq}
_MIRRORED |= {right: left for left, right in _MIRRORED.items()} | {operator.ne: operator.ne}
_SAME_PATTERN = (operator.add, operator.sub, operator.mul, operator.ne, operator.lt, operator.gt)


def shape_of(b: Builder, value: Value) -> tuple[Node, ...]:
    if isinstance(value, Opaque):
        return tuple(b.entry.load(value.ref.source, getattr, "shape", "n"))
    if isinstance(value, Diagonal):
        return value.data.shape * 2
    return tuple(getattr(stored(value), "shape", ()))


def kind_of(value: Value) -> type:
    if isinstance(value, Opaque | Diagonal):
        return value.ref.kind if isinstance(value, Opaque) else value.kind.value
    return stored(value).traits.kind if isinstance(value, MATRICES) else object


def is_spmatrix(value: Value) -> bool:
    return kind_of(value).__name__.endswith("_matrix")


def _can_hold(matrix: Sparse, like: Any) -> bool:
    """Whether the pattern, as it is held, can be that of a result like this."""
    format = format_of(type(like))
    return format == "coo" or format == matrix.traits.layout


def mapped(
    b: Builder, matrix: Sparse, like: Any, compute: Callable[[Node], Node], tidies: bool = False
) -> Sparse | None:
    """A function of the entries. Where SciPy `tidies`, it first sorts them and adds duplicates."""
    if not _can_hold(matrix, like):
        return None
    if tidies and not is_tidy_enough(b, matrix):
        return None
    values = compute(matrix.data)
    changes = {"is_reversed": False} if tidies else {}
    made = with_entries(b, matrix, values, kind=type(like), **changes)
    return made if values.dtype == like.dtype else None


def is_tidy_enough(b: Builder, matrix: Sparse) -> bool:
    """Whether tidying would leave the entries in the order in which they are held."""
    is_by_columns = format_of(matrix.traits.kind) == "coo" and matrix.axis == 1
    return has_canonical_pattern(b, matrix) and not is_by_columns


def _times_dense(b: Builder, matrix: Value, dense: Node, dtype: DType) -> Node | None:
    if isinstance(matrix, Sparse):
        return patterns.times_dense(b, matrix, dense, dtype)
    if not isinstance(matrix, Diagonal):
        return None
    b.require_same(matrix.data.shape[0], dense.shape[0], "the lengths of two axes differ")
    scales = as_dtype(b, matrix.data, dtype)
    scales = scales if len(dense.shape) == 1 else get_item(b, scales, (WHOLE, NONE))
    product = apply_ufunc(np.multiply, b, scales, as_dtype(b, dense, dtype))
    is_in_order = list(dense.array_type.order) == sorted(dense.array_type.order)
    return apply_ufunc(np.add, b, product, literal(dtype.type(0))) if is_in_order else None


def _scaled(b: Builder, matrix: Sparse, scales: Node, axis: int, like: Any) -> Sparse | None:
    """The product with a diagonal matrix, whose zeros are not stored."""
    is_direct = format_of(type(like)) == format_of(matrix.traits.kind) == matrix.traits.layout
    if matrix.axis is None or not is_direct or not has_canonical_pattern(b, matrix):
        return None
    b.require_same(matrix.shape[axis], scales.shape[0], "the lengths of two axes differ")
    each = as_dtype(b, patterns.spread(b, matrix, scales, axis), like.dtype)
    values = apply_ufunc(np.multiply, b, as_dtype(b, matrix.data, like.dtype), each)
    values = patterns.where_kept(b, as_dtype(b, each, BOOL.dtype), values)
    values = patterns.where_kept(b, matrix.kept, values)
    is_reversed = not matrix.traits.is_reversed  # SciPy's product lists a line's entries backwards
    return without_zeros(b, matrix, values, kind=type(like), is_reversed=is_reversed)


def product_of_matrices(b: Builder, left: Value, right: Value) -> Value:
    (rows, inner), (other, columns) = shape_of(b, left), shape_of(b, right)
    b.require_same(inner, other, "the lengths of two axes differ")
    product = by_scipy(b, operator.matmul, (left, right), shape=(rows, columns))
    if isinstance(left, Sparse) and isinstance(right, Sparse):
        b.products[product.data] = left, right
    return product


def matmul(b: Builder, left: Value, right: Value) -> Value:
    b.entry.silent.add(b.span)
    left, right = stored(left), stored(right)
    like = trial(b, operator.matmul, (left, right))
    result: Value = None
    if not format_of(type(like)):
        shape = (*shape_of(b, left)[:-1], *shape_of(b, right)[1:])
        if is_array(right):
            result = _times_dense(b, left, right, native(like.dtype))
        elif is_array(left) and isinstance(right, Sparse):
            is_vector = len(left.shape) == 1
            turned = left if is_vector else transpose(b, left)
            result = patterns.times_dense(b, right.flipped(), turned, native(like.dtype))
            result = result if is_vector else transpose(b, result)
        return result or by_scipy(b, operator.matmul, (left, right), shape=shape)
    if isinstance(left, Diagonal) and isinstance(right, Sparse):
        result = _scaled(b, right, left.data, 0, like)
    elif isinstance(left, Sparse) and isinstance(right, Diagonal):
        result = _scaled(b, left, right.data, 1, like)
    return result or product_of_matrices(b, left, right)


def _masked(b: Builder, left: Sparse, right: Sparse, like: Any) -> Sparse | None:
    for mask, product in ((left, right), (right, left)):
        is_usable = format_of(type(like)) == mask.traits.layout and product.data in b.products
        is_usable = is_usable and has_canonical_pattern(b, mask)
        if is_usable and (values := sampling.product_under(b, mask, product)):
            operands = (as_dtype(b, one, like.dtype) for one in (mask.data, values))
            values = apply_ufunc(np.multiply, b, *operands)
            return without_zeros(b, mask, values, kind=type(like), is_reversed=False)
    return None


def _entry_by_entry(
    b: Builder, function: Any, left: Sparse, right: Sparse, like: Any
) -> Sparse | None:
    if function is operator.mul and (masked := _masked(b, left, right, like)):
        return masked
    if function not in _SAME_PATTERN or format_of(type(like)) != left.traits.layout:
        return None
    is_unsorted = left.traits.is_reversed or right.traits.is_reversed
    if is_unsorted:
        are_compressed = all(format_of(one.traits.kind) != "coo" for one in (left, right))
        if not are_compressed or not (function is operator.mul or left.kept is right.kept):
            return None
    if not patterns.have_one_pattern(b, left, patterns.trusted(b, right)):
        return None
    if not has_canonical_pattern(b, left):
        return None
    values = apply_ufunc(OPERATOR_UFUNCS[function], b, left.data, right.data)
    is_reversed = is_unsorted and not left.traits.is_reversed
    made = without_zeros(b, left, values, kind=type(like), is_reversed=is_reversed)
    return made if values.dtype == like.dtype else None


def _compared(b: Builder, function: Any, matrix: Sparse, number: Node, like: Any) -> Sparse | None:
    if format_of(type(like)) != matrix.traits.layout or not has_canonical_pattern(b, matrix):
        return None
    at_zero = arithmetic(OPERATOR_UFUNCS[function], b, literal(0), number)
    b.guard(b.test(e.INVERT, at_zero), "a comparison is true of a sparse matrix's zeros")
    values = apply_ufunc(OPERATOR_UFUNCS[function], b, matrix.data, number)
    values = patterns.where_kept(b, matrix.kept, values)
    return without_zeros(b, matrix, values, kind=type(like), is_reversed=False)


def _times_array(b: Builder, matrix: Sparse, dense: Node, like: Any) -> Sparse | None:
    if matrix.axis is None or format_of(matrix.traits.kind) == "coo" or len(dense.shape) > 2:
        return None
    for extent in matrix.shape:
        b.guard(b.test(e.GREATER, extent, 1), "a sparse matrix is a single row or column")
    values = sampling.sampled(b, matrix, dense)
    if not values.is_array:
        return None
    return mapped(b, matrix, like, lambda data: apply_ufunc(np.multiply, b, data, values))


def power(b: Builder, matrix: Sparse, exponent: Node, like: Any) -> Sparse | None:
    b.guard(b.test(e.NOT_EQUAL, exponent, 0), "a sparse matrix is raised to the power 0")
    return mapped(b, matrix, like, lambda data: apply_operator(np.power, b, data, exponent), True)


def _with_number(b: Builder, function: Any, matrix: Sparse, number: Node, like: Any) -> Value:
    if function in _MIRRORED:
        return _compared(b, function, matrix, number, like)
    if function is operator.pow:
        return None if is_spmatrix(matrix) else power(b, matrix, number, like)
    if function is operator.mul:
        return mapped(b, matrix, like, lambda data: apply_ufunc(np.multiply, b, data, number))
    if function is not operator.truediv:
        return None
    inverse = arithmetic(np.divide, b, literal(1), number)

    def divided(data: Node) -> Node:
        return apply_ufunc(np.multiply, b, as_dtype(b, data, like.dtype), inverse)

    return mapped(b, matrix, like, divided, tidies=matrix.data.dtype != like.dtype)


def elementwise(b: Builder, function: Any, operands: Sequence[Value], like: Any) -> Value:
    """None for what is left to SciPy."""
    left, *others = map(stored, operands)
    if not isinstance(left, MATRICES) and (function is operator.mul or function in _MIRRORED):
        left, others, function = others[0], [left], _MIRRORED.get(function, function)
    if isinstance(left, Diagonal) and function is operator.mul and is_scalar(others[0]):
        return left._replace(data=apply_ufunc(np.multiply, b, left.data, others[0]))
    if not isinstance(left, Sparse) or not format_of(type(like)):
        return None
    if not others:
        ufunc = OPERATOR_UFUNCS[function]
        return mapped(b, left, like, lambda data: apply_ufunc(ufunc, b, data), function is abs)
    (right,) = others
    if isinstance(right, Sparse):
        return _entry_by_entry(b, function, left, right, like)
    if is_scalar(right):
        return _with_number(b, function, left, right, like)
    if is_array(right) and function is operator.truediv:
        function, right = operator.mul, apply_ufunc(np.divide, b, literal(1), right)
    is_scaled = is_array(right) and function is operator.mul
    return _times_array(b, left, right, like) if is_scaled else None


def common_shape(b: Builder, operands: Sequence[Value]) -> tuple[Node, ...]:
    """Of an elementwise result; () if only SciPy can tell."""
    shapes = [shape_of(b, one) for one in operands if not is_scalar(one)]
    are_matrices = all(isinstance(one, MATRICES) or is_scalar(one) for one in operands)
    if not are_matrices:
        return ()
    for extents in zip(*shapes, strict=True):
        if len({b.example(extent) for extent in extents} - {None}) > 1:
            return ()  # one is broadcast
        b.require_same(extents[0], extents[-1], "the shapes of the operands differ")
    return shapes[0]


def operate(one: Aggregate, b: Builder, function: Any, operands: Sequence[Value]) -> Value:
    if not all(isinstance(operand, (*MATRICES, Node)) for operand in operands):
        raise refusal("this operator on", one)
    is_product = is_spmatrix(one) and function is operator.mul and not any(map(is_scalar, operands))
    if function is operator.matmul or is_product:
        return matmul(b, *operands)
    result = elementwise(b, function, operands, trial(b, function, operands))
    return result or by_scipy(b, function, operands, shape=common_shape(b, operands))


def update(target: Aggregate, b: Builder, function: Any, value: Value) -> Value:
    """Only scaling by a number happens in place."""
    if function not in (operator.mul, operator.truediv) or not is_scalar(value):
        return operate(target, b, function, (target, value))
    matrix = stored(target)
    if not isinstance(matrix, Sparse) or not is_none(matrix.kept):
        raise refusal("an augmented assignment to", target, "assign the product instead")
    scale = value if function is operator.mul else arithmetic(np.divide, b, literal(1.0), value)
    apply_ufunc(np.multiply, b, matrix.data, scale, out=matrix.data)
    return target


for _kind in MATRICES:
    aggregates.operate.register(_kind, operate)
    aggregates.update.register(_kind, update)
