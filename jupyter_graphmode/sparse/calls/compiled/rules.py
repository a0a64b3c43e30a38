"""The rules that compile. Each guards what its eager rule decides from the values.

A failed guard leaves the statement to the eager rule, as does a refusal.
"""

import functools
import operator
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from ....ir.errors import Declined
from ....ir.nodes import Node
from ....ir.types import BOOL, FLOAT, INT
from ....ops.builder import Builder
from ....ops.numpy import operands as o
from ....ops.numpy import ufuncs
from ....ops.numpy.gathering import Selection
from ....ops.numpy.indexing import WHOLE, get_item
from ....ops.numpy.reductions import reduce
from ....ops.numpy.shapes import transpose
from ....ops.primitives import elementwise as e
from ....ops.primitives.arrays import FILL, Reduction
from ....ops.primitives.folding import known
from ....ops.python.numbers import OPERATOR_UFUNCS, arithmetic
from ....ops.scipy.sparse import patterns, sampling
from ....ops.scipy.sparse.values import Sparse, Transposed, stored
from ....ops.values import NONE, Aggregate, Static, Value, is_array, is_none, literal
from ...values.fill_in import Bound, estimate
from ...values.signs import reads_sign
from ...values.storage import CLASSES
from ..eager import operators
from .limits import fits_limit

_TRANSPOSE = Static(functools.partial(operators.attribute, name="T"))


class _ExpressionParts(NamedTuple):
    compute: Static  # takes a builder, then the operands' values; None for a matrix product
    operands: tuple[Value, ...]
    writes: Static  # how many there had been when it was made
    ufunc: Static  # the one that `compute` stands for, if any


class Expression(_ExpressionParts, Aggregate):
    """An expression over sparse matrices that waits for what is done with it."""

    description = "an unfinished sparse expression"
    is_transient = True


class Line(Aggregate):
    """A row, a column or the diagonal. It holds a copy, where eager rules would track a view."""

    description = "a row or a diagonal of a sparse matrix"
    is_transient = True


MATRICES = (Sparse, Transposed, Expression)
RULES: dict[Any, Callable[..., Value]] = {}  # by function, or by the name of a method


def _rule(*operations: Any) -> Callable[[Callable[..., Value]], Callable[..., Value]]:
    def register(definition: Callable[..., Value]) -> Callable[..., Value]:
        RULES.update(dict.fromkeys(operations, definition))
        return definition

    return register


def left_to_scipy(what: str) -> Declined:
    return Declined(f"{what} is left to SciPy")


def _compressed(b: Builder, value: Value) -> Sparse:
    matrix: Sparse = stored(forced(b, value))
    if not isinstance(matrix, Sparse) or matrix.axis is None:
        raise Declined("this is compiled for CSR and CSC", "name the matrix in the magic's line")
    return matrix


def _canonical(b: Builder, value: Value) -> Sparse:
    matrix = _compressed(b, value)
    if not patterns.has_canonical_pattern(b, matrix):
        reason = "this is not compiled for a matrix with unsorted or repeated indices"
        raise Declined(reason, "call its `sum_duplicates()` first")
    return matrix


def _summable(b: Builder, matrix: Sparse, dtype: Any) -> Sparse:
    """Duplicates add up in the matrix's own dtype."""
    return matrix if matrix.data.dtype == dtype else _canonical(b, matrix)


# Elementwise


def expression(
    b: Builder, compute: Callable[..., Node] | None, *operands: Value, ufunc: np.ufunc | None = None
) -> Expression:
    if not all(isinstance(one, (*MATRICES, Node)) for one in operands):
        raise left_to_scipy("a sparse operation with this operand")
    parts = tuple(map(stored, operands))
    return Expression(Static(compute), parts, Static(len(b.written)), Static(ufunc))


def _matrices_in(value: Value) -> Iterator[Sparse]:
    if isinstance(value, Sparse):
        yield value
    elif isinstance(value, Expression) and value.compute.value:
        for operand in value.operands:
            yield from _matrices_in(operand)


class _Nodes(NamedTuple):
    """The domain of compiled code. It has one answer to each question, and guards or declines."""

    b: Builder
    result: Node

    def cast(self, background: Any) -> Value:
        if isinstance(background, Node):
            return o.as_dtype(self.b, background, self.result.dtype)
        return literal(self.result.dtype.type(background))

    def is_zero(self, background: Node | Bound) -> bool:
        if isinstance(background, Bound):
            raise left_to_scipy("a result that may fill in")
        b, fills = self.b, o.as_dtype(self.b, background, BOOL.dtype)
        fills = reduce(b, np.logical_or, fills, None, False) if fills.is_array else fills
        if b.example(fills):
            raise left_to_scipy("a result that fills in")
        b.guard(b.test(e.INVERT, fills), "the result of a sparse operation fills in")
        return True

    def truth(self, condition: Node | Bound) -> bool:
        return not self.is_zero(condition)

    def magnitude(self, background: Node) -> Node:
        return sampling.magnitude(self.b, background)

    def apply(self, op: e.Elementwise, left: Node, right: Node) -> Node:
        return sampling.on_bounds(self.b, op, left, right)

    def within(self, bound: Node) -> Node:
        return sampling.within(self.b, bound, self.result)

    def is_finite(self, bound: Node) -> bool:
        sampling.require_finite(self.b, self.within(bound))
        return True


def _is_small(backgrounds: Sequence[Node | Bound]) -> bool:
    """Whether they broadcast to no more than a row or a column."""
    if any(isinstance(one, Bound) for one in backgrounds):
        return False
    units = [o.unit_axes(one.shape)[::-1] for one in backgrounds if isinstance(one, Node)]
    return len({axis for one in units for axis, unit in enumerate(one) if not unit}) < 2


def _dtype_of(value: Value) -> Any:
    """A constant stands for itself, as it does for `reads_sign`."""
    if isinstance(value, Expression):
        is_complex = any(np.result_type(_dtype_of(one)).kind == "c" for one in value.operands)
        return np.dtype(complex if is_complex else float)
    node = value.data if isinstance(value, Sparse) else value
    return node.dtype if known(node) is None else known(node)


def _reads_sign(value: Expression, position: int) -> bool:
    if not value.ufunc.value or not isinstance(value.operands[position], MATRICES):
        return False
    return reads_sign(value.ufunc.value, list(map(_dtype_of, value.operands)), position)


def _evaluated(
    b: Builder, mask: Sparse, value: Value, signed: bool = False
) -> tuple[Node, Node | Bound]:
    """Its values at the mask's entries, and its background: its value everywhere else.

    If `signed`, each zero must have the sign that it has in the dense expression.
    """
    if isinstance(value, Node):
        background = value if _is_small([value]) else Bound(sampling.magnitude(b, value))
        return sampling.sampled(b, mask, value), background
    if isinstance(value, Sparse):
        if not patterns.have_one_pattern(b, mask, value):
            raise left_to_scipy("an operation on matrices of different patterns")
        data, zero = value.data, literal(value.data.dtype.type(0))
        return ufuncs.apply_ufunc(np.add, b, data, zero) if signed else data, zero  # as `toarray`
    if value.writes.value != len(b.written):
        raise left_to_scipy("a sparse expression with a write in the middle")
    if value.compute.value is None:
        return _masked_product(b, mask, *value.operands)
    parts = [
        _evaluated(b, mask, one, signed or _reads_sign(value, position))
        for position, one in enumerate(value.operands)
    ]
    entries, backgrounds = zip(*parts, strict=True)
    values: Node = value.compute.value(b, *entries)
    is_bounded = values.op in sampling.BOUNDS and len(values.args) == len(backgrounds)
    op = values.op if is_bounded else None
    if op is not e.SELECT and _is_small(backgrounds):
        return values, value.compute.value(b, *backgrounds)
    masks = [k for k, one in enumerate(value.operands) if not signed and any(_matrices_in(one))]
    if (background := estimate(_Nodes(b, values), op, backgrounds, masks)) is None:
        raise left_to_scipy("a result that may fill in")
    return values, background


def _masked_product(b: Builder, mask: Sparse, left: Sparse, right: Sparse) -> tuple[Node, Bound]:
    dtype = o.native(np.result_type(left.data.dtype, right.data.dtype))
    left, right = (_summable(b, one, dtype) for one in (left, right))
    if not mask.axis == left.axis == right.axis:
        raise left_to_scipy("a product of sparse matrices of different formats")
    pairs = (mask.rows, left.rows), (left.columns, right.rows), (mask.columns, right.columns)
    for extents in pairs:
        b.require_same(*extents, "the lengths of two axes differ")
    values = patterns.product_at(b, mask, left, right, dtype)
    bound = sampling.within(b, sampling.product_bound(b, left.data, right.data), values)
    sampling.require_finite(b, bound)
    return values, Bound(bound)


def forced(b: Builder, value: Value) -> Value:
    if not isinstance(value, Expression):
        return value
    mask = next(_matrices_in(value), None)
    if mask is None:
        raise left_to_scipy("a product of sparse matrices")
    values, background = _evaluated(b, _canonical(b, mask), value)
    _Nodes(b, values).is_zero(background)
    kind = CLASSES[mask.traits.layout]
    return patterns.without_zeros(b, mask, values, kind=kind, is_reversed=False)


def _applied(apply: Any, ufunc: np.ufunc, b: Builder, /, *operands: Value) -> Expression:
    if len(operands) != ufunc.nin:
        raise left_to_scipy(f"`{ufunc.__name__}` with an output")
    return expression(b, functools.partial(apply, ufunc), *operands, ufunc=ufunc)


RULES.update({k: functools.partial(_applied, arithmetic, v) for k, v in OPERATOR_UFUNCS.items()})
RULES.update({one: functools.partial(_applied, ufuncs.apply_ufunc, one) for one in e.UFUNCS})


@_rule(np.where)
def _where(b: Builder, condition: Value, x: Value, y: Value, /) -> Expression:
    return expression(b, ufuncs.where, condition, x, y)


@_rule("astype")
def _astype(b: Builder, a: Value, /, dtype: Value) -> Expression:
    return expression(b, functools.partial(o.as_dtype, dtype=o.dtype_argument(b, dtype)), a)


@_rule(np.copy, "copy")
def _copy(b: Builder, a: Value, /) -> Expression:
    return expression(b, lambda _, values: values, a)


# Products


def _times_dense(b: Builder, matrix: Sparse, dense: Node) -> Node:
    dtype = o.native(np.result_type(matrix.data.dtype, dense.dtype))
    # The entries that SciPy would drop are zeros, and those meet only finite numbers here.
    matrix = _summable(b, matrix, dtype)._replace(kept=NONE)
    sampling.require_finite(b, sampling.magnitude(b, dense))
    if len(dense.shape) > 1:
        b.guard(fits_limit(b, (matrix.rows, dense.shape[1]), dtype), "a product is large")
    return patterns.times_dense(b, matrix, dense, dtype)


@_rule(operator.matmul, np.matmul, np.dot, "dot")
def _matmul(b: Builder, left: Value, right: Value, /) -> Value:
    left, right = (stored(forced(b, one)) for one in (left, right))
    if isinstance(left, Sparse) and isinstance(right, Sparse):
        return expression(b, None, left, right)
    dense = right if isinstance(left, Sparse) else left
    if not is_array(dense) or len(dense.shape) > 2:
        raise left_to_scipy("this product with a sparse matrix")
    if dense is right:
        return _times_dense(b, left, right)
    if len(left.shape) == 1:
        return _times_dense(b, right.flipped(), left)
    turned = transpose(b, _times_dense(b, right.flipped(), transpose(b, left)))
    return o.new_array(b, e.CAST, [turned], turned.dtype, turned.shape)


# Reductions


def _totals(b: Builder, matrix: Sparse, values: Node, axis: Value, keepdims: Value) -> Node:
    axes, keeps = o.axes_argument(b, axis, 2), o.flag_argument(b, keepdims, "keepdims")
    dtype = values.dtype
    if len(axes) == 2:
        total = patterns.total(b, matrix, values)
        return o.new_array(b, FILL, [total], dtype, literal((1, 1))) if keeps else total
    wide = np.result_type(dtype, np.float64) if dtype.kind in "fc" else dtype
    totals = patterns.sums(b, matrix, o.as_dtype(b, values, wide), 1 - axes[0])
    if keeps:
        totals = get_item(b, totals, (WHOLE, NONE) if axes[0] else (NONE, WHOLE))
    return o.new_array(b, e.CAST, [totals], dtype, totals.shape)


@_rule(np.sum, "sum")
def _sum(b: Builder, /, a: Value, axis: Value = None, *, keepdims: Value = False) -> Node:
    a = stored(forced(b, a))
    dtype = np.zeros(1, a.data.dtype).sum().dtype
    return _totals(b, _summable(b, a, dtype), o.as_dtype(b, a.data, dtype), axis, keepdims)


@_rule(np.mean, "mean")
def _mean(b: Builder, /, a: Value, axis: Value = None, *, keepdims: Value = False) -> Node:
    a = stored(forced(b, a))
    dtype = np.zeros(1, a.data.dtype).mean().dtype
    totals = _totals(b, _summable(b, a, dtype), o.as_dtype(b, a.data, dtype), axis, keepdims)
    extents = (b.convert(a.shape[one], FLOAT) for one in o.axes_argument(b, axis, 2))
    count = functools.reduce(functools.partial(b.apply, e.MULTIPLY, FLOAT), extents)
    b.guard(b.test(e.GREATER, count, 0), "an average has too few elements")
    return ufuncs.apply_ufunc(np.divide, b, totals, count)


@_rule(np.linalg.norm)
def _norm(
    b: Builder, /, x: Value, ord: Value = None, axis: Value = None, keepdims: Value = False
) -> Node:
    matrix = _canonical(b, x)
    if not is_none(ord) and b.static(ord, "`ord`") != ("fro" if is_none(axis) else 2):
        raise left_to_scipy("this norm of a sparse matrix")
    if type(axis) is tuple:
        raise left_to_scipy("a norm over two axes")
    data = (
        matrix.data if matrix.data.dtype.kind in "fc" else o.as_dtype(b, matrix.data, FLOAT.dtype)
    )
    squares = ufuncs.apply_ufunc(np.square, b, ufuncs.apply_ufunc(np.absolute, b, data))
    return ufuncs.apply_ufunc(np.sqrt, b, _totals(b, matrix, squares, axis, keepdims))


# Structure


@_rule(np.transpose, "transpose")
def _transposed(b: Builder, a: Value, /) -> Value:
    return patterns.transposed(b, forced(b, a), _TRANSPOSE)


@_rule(len)
def _length(b: Builder, a: Value, /) -> Value:
    return stored(forced(b, a)).rows


@_rule(np.diag, np.diagonal, "diagonal")
def _diagonal(b: Builder, a: Value, /) -> Line:
    return Line([patterns.diagonal(b, _compressed(b, a))])


@_rule(np.trace, "trace")
def _trace(b: Builder, a: Value, /) -> Node:
    line = patterns.diagonal(b, _compressed(b, a))
    return reduce(b, np.add, o.as_dtype(b, line, np.zeros(1, line.dtype).sum().dtype), None, False)


def subscript(b: Builder, owner: Value, index: Value) -> Value:
    """An element, or part of a line."""
    matrix = _compressed(b, owner)
    parts = index if type(index) is tuple else (index, WHOLE)
    are_single = list(map(patterns.is_single, parts))
    assert matrix.axis is not None
    if len(parts) != 2 or not are_single[matrix.axis]:
        raise left_to_scipy("this subscript of a sparse matrix")
    if all(are_single):
        return patterns.element(b, patterns.trusted(b, matrix), parts)
    indices, values = patterns.line(b, patterns.trusted(b, matrix), parts[matrix.axis])
    shape = [matrix.shape[1 - matrix.axis]]
    line = o.new_array(b, FILL, [literal(values.dtype.type(0))], values.dtype, shape)
    places = Selection(line, {0: o.as_dtype(b, indices, INT.dtype)}, 0)
    writes = len(b.written)
    places.scatter(b, values, Reduction(e.ADD, np.add, (), False))
    del b.written[writes:]  # nothing else can see the line
    return Line([get_item(b, line, parts[1 - matrix.axis])])
