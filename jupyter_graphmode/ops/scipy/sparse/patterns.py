"""What can be done with a pattern, whichever meaning the operators have."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ....ir.nodes import Node, constant
from ....ir.types import BOOL, INT, DType
from ...builder import Builder
from ...merging import choose
from ...numpy.indexing import WHOLE, get_item, position
from ...numpy.operands import as_dtype, map_elements, new_array
from ...numpy.reductions import reduce
from ...numpy.ufuncs import apply_ufunc, where
from ...primitives import elementwise as e
from ...primitives import traversals as p
from ...primitives.arrays import FILL, GATHER, VIEW, Indexing, Reduction, makes_array
from ...values import NONE, Slice, Static, Value, is_none, is_scalar, literal
from .checking import Matrix, checked, is_canonical
from .values import Sparse, Transposed, index_array

_MAX_PARTS = 16
_LEAST_SHARED_ENTRIES = 1 << 15
_SHORT_LINE, _SAMPLED_LINES = 24, 1024

# Most lines are too short for vectors to pay, and this is SciPy's order too.
_ADD_IN_ORDER = e.elementwise(np.add, "add_in_order", f="{0} + {1}")


def trusted(b: Builder, matrix: Sparse) -> Sparse:
    """Has the indices checked at each entry, and kept from being written."""
    if (source := matrix.traits.source) is not None:
        signature = b.entry.signature
        signature.checks[source] = checked
        sources = enumerate(signature.sources)
        signature.frozen.update(k for k, one in sources if one[:2] == (source, index_array))
    return matrix


def has_canonical_pattern(b: Builder, matrix: Sparse) -> bool:
    traits = trusted(b, matrix).traits
    if traits.is_canonical is not None:
        return traits.is_canonical
    return bool(b.static(b.entry.load(traits.source, is_canonical, None), "a matrix's format"))


def have_one_pattern(b: Builder, left: Sparse, right: Sparse) -> bool:
    """Then it is guarded that they have one shape too."""
    if left.axis is None or left.axis != right.axis:
        return False
    pairs = (left.major, right.major), (left.minor, right.minor)
    if not all(one is other or _are_equal_inputs(b, one, other) for one, other in pairs):
        return False
    for extents in zip((*left.shape, *left.data.shape), (*right.shape, *right.data.shape)):  # noqa: B905
        b.require_same(*extents, "the shapes of the operands differ")
    return True


def _are_equal_inputs(b: Builder, left: Node, right: Node) -> bool:
    if not all(one in b.entry.graph.params for one in (left, right)):
        return False
    pair = left.attr.source, right.attr.source
    if not np.array_equal(*(b.entry.objects[source] for source in pair)):
        return False
    b.entry.signature.require(np.array_equal, *pair)
    b.entry.signature.frozen.update(pair)
    return True


def lines_of(b: Builder, matrix: Sparse) -> p.Lines:
    assert matrix.axis is not None
    number = trusted(b, matrix).shape[matrix.axis]
    length = b.index(e.FLOOR_DIVIDE, matrix.data.shape[0], b.index(e.ADD, number, 1))
    return p.Lines(matrix.major, number, b.index(e.ADD, length, 1))


def coordinate(b: Builder, matrix: Sparse, axis: int) -> Node:
    """The row or the column of each entry."""
    shape = trusted(b, matrix).data.shape
    if axis == matrix.axis:
        return new_array(b, p.LINE_OF, lines_of(b, matrix), INT.dtype, shape)
    indices = matrix.major if matrix.axis is None and axis == 0 else matrix.minor
    return new_array(b, e.CAST, [indices], INT.dtype, shape)


def spread(b: Builder, matrix: Sparse, array: Node, axis: int) -> Node:
    """For each entry, the array's element or row at that coordinate. The lengths must agree."""
    return rows_at(b, array, coordinate(b, matrix, axis))


def rows_at(b: Builder, array: Node, places: Node) -> Node:
    """`array[places]`, with no check."""
    shape, how = [*places.shape, *array.shape[1:]], (None, *range(1, len(array.shape)))
    return new_array(b, GATHER, [array, places], array.dtype, shape, attr=Indexing(how, 1))


def _may_be_lazy(node: Node) -> bool:
    return node.op is VIEW or (makes_array(node) and not getattr(node.op, "is_stored", False))


def follows_lines(values: Node, is_lazy: Callable[[Node], bool] = _may_be_lazy) -> bool:
    """Whether computing it takes the line of each entry."""
    found, pending = {values}, [values] * _may_be_lazy(values)
    while pending:
        node = pending.pop()
        fresh = set(filter(is_lazy, node.args[node.op is GATHER :])) - found
        found |= fresh
        pending += fresh
    return any(node.op is p.LINE_OF for node in found)


def _own_copy(b: Builder, matrix: Sparse, values: Node) -> Node:
    shape = matrix.data.shape
    if follows_lines(values):
        return new_array(b, p.BY_LINES, [values, *lines_of(b, matrix)], values.dtype, shape)
    return new_array(b, e.CAST, [values], values.dtype, shape)


def where_kept(b: Builder, kept: Value, values: Node) -> Node:
    if is_none(kept):
        return values
    kept = kept if len(values.shape) == 1 else get_item(b, kept, (WHOLE, NONE))
    return where(b, kept, values, literal(values.dtype.type(0)))


def with_entries(b: Builder, matrix: Sparse, values: Node, **traits: Any) -> Sparse:
    """A new matrix that stores what this one does."""
    data = _own_copy(b, trusted(b, matrix), where_kept(b, matrix.kept, values))
    return matrix._replace(data=data).with_traits(is_input=False, **traits)


def without_zeros(b: Builder, matrix: Sparse, values: Node, **traits: Any) -> Sparse:
    """A new matrix of a compressed one's pattern, which stores the values that are not zero."""
    made = with_entries(b, matrix._replace(kept=NONE), values, **traits)
    return made._replace(kept=_own_copy(b, made, as_dtype(b, made.data, BOOL.dtype)))


def transposed(b: Builder, matrix: Value, transpose: Static) -> Transposed:
    base = matrix.token if isinstance(matrix, Transposed) else matrix.data
    return Transposed(matrix, get_item(b, base, WHOLE), transpose)


def _parts_for(matrix: Matrix, axis: int) -> int:
    """Each part needs an array as long as the axis, so there must be entries enough to pay."""
    if matrix.data.size < _LEAST_SHARED_ENTRIES:
        return 1
    entries_each = matrix.data.size // max(matrix.shape[axis], 1)
    return max((2**k for k in range(_MAX_PARTS.bit_length()) if 4**k <= entries_each), default=1)


def parts(b: Builder, matrix: Sparse, axis: int) -> Node:
    """How many threads can share a pass that writes to any place along the axis."""
    source = matrix.traits.source
    if source is None:
        return constant(2, INT)
    original = b.entry.objects[source]
    is_flipped = original.format != matrix.traits.layout or (
        matrix.axis is None and _is_input(b, matrix.minor, original.coords[0])
    )
    return constant(b.static(b.entry.load(source, _parts_for, axis ^ is_flipped), "a size"), INT)


def _is_input(b: Builder, node: Node, array: Any) -> bool:
    return node in b.entry.graph.params and b.example(node) is array


def sums(b: Builder, matrix: Sparse, values: Node, axis: int, active: Node | None = None) -> Node:
    """For each index along `axis`, the sum of the values of its entries. Those may be rows."""
    if axis == matrix.axis:
        return _line_sums(b, values, lines_of(b, matrix), in_order=active is not None)
    return reduce(b, np.add, _bins(b, matrix, values, axis, active or literal(True)), 0, False)


def _bins(b: Builder, matrix: Sparse, values: Node, axis: int, active: Node | None) -> Node:
    """Without `active`, it takes no notice of lines."""
    operands = [values, coordinate(b, matrix, axis)]
    if active and matrix.axis is not None:
        operands += (active, *lines_of(b, matrix))
    shape = [parts(b, matrix, axis), matrix.shape[axis], *values.shape[1:]]
    return new_array(b, p.BINS, operands, values.dtype, shape)


def _line_sums(b: Builder, values: Node, lines: p.Lines, in_order: bool) -> Node:
    combine = _ADD_IN_ORDER if in_order and values.dtype.kind == "f" else e.ADD
    how, shape = Reduction(combine, np.add, (), False), [lines.number, *values.shape[1:]]
    return new_array(b, p.LINE_SUMS, [values, *lines], values.dtype, shape, attr=how)


def total(b: Builder, matrix: Sparse, values: Node) -> Node:
    if follows_lines(values):
        values = _line_sums(b, values, lines_of(b, matrix), in_order=False)
    return reduce(b, np.add, values, None, False)


def times_dense(b: Builder, matrix: Sparse, dense: Node, dtype: DType) -> Node:
    """The product with a vector or a matrix, in which only the stored entries take part."""
    b.require_same(matrix.columns, dense.shape[0], "the lengths of two axes differ")
    data = as_dtype(b, matrix.data, dtype)
    data = data if len(dense.shape) == 1 else get_item(b, data, (WHOLE, NONE))

    def terms(factors: Node, kept: Value = matrix.kept) -> Node:
        met = where_kept(b, kept, as_dtype(b, factors, dtype))  # the others may be inf
        return map_elements(b, e.MULTIPLY, dtype, data, met)

    if matrix.axis != 1 or len(dense.shape) > 1:
        return sums(b, matrix, terms(spread(b, matrix, dense, 1)), 0, literal(True))
    # A column that meets a zero adds nothing, and a search's frontier is mostly zeros.
    active = as_dtype(b, dense, BOOL.dtype)
    if matrix.data.dtype.kind in "fc":
        is_finite = b.emit(p.SURELY_FINITE, [matrix.data], type=BOOL)
        active = apply_ufunc(np.logical_or, b, active, b.test(e.INVERT, is_finite))

    def by_lines() -> Node:
        return _bins(b, matrix, terms(spread(b, matrix, dense, 1)), 0, active)

    def by_entries() -> Node:
        with b.outside_loops():
            lines = _own_copy(b, matrix, as_dtype(b, coordinate(b, matrix, 1), matrix.minor.dtype))
        return _bins(b, matrix, terms(rows_at(b, dense, lines), NONE), 0, None)

    if not _may_go_by_entries(b, matrix):
        return reduce(b, np.add, by_lines(), 0, False)
    count = b.integer(reduce(b, np.add, as_dtype(b, active, INT.dtype), None, False), "a count")
    is_busy = b.test(e.GREATER, b.index(e.MULTIPLY, count, 2), dense.shape[0])
    if not is_none(matrix.kept):  # then the zeros that SciPy would drop may take part
        are_finite = reduce(b, np.logical_and, apply_ufunc(np.isfinite, b, dense), None, False)
        is_busy = b.test(e.AND, is_busy, b.convert(are_finite, BOOL))
    return reduce(b, np.add, choose(b, is_busy, by_entries, by_lines), 0, False)


def _has_short_uneven_lines(matrix: Matrix, _: None) -> bool:
    if matrix.format == "coo" or matrix.data.size < _LEAST_SHARED_ENTRIES:
        return False
    lengths = np.diff(matrix.indptr[:_SAMPLED_LINES])
    is_short = matrix.data.size < _SHORT_LINE * len(matrix.indptr)
    return is_short and bool(3 * np.count_nonzero(np.diff(lengths)) > len(lengths))


def _may_go_by_entries(b: Builder, matrix: Sparse) -> bool:
    """The end of each such line is mispredicted, so a loop gains by listing each entry's line."""
    source, inputs = matrix.traits.source, b.entry.graph.params
    if source is None or not b.at.in_loop or matrix.data in b.at.graph.nodes:
        return False
    if not all(one in inputs for one in (matrix.major, *matrix.shape, *matrix.data.shape)):
        return False
    return bool(b.static(b.entry.load(source, _has_short_uneven_lines, None), "a pattern"))


def product_at(b: Builder, mask: Sparse, left: Sparse, right: Sparse, dtype: DType) -> Node:
    """`left @ right` at the mask's entries. All three are compressed along one axis."""
    if mask.axis:
        mask, left, right = mask.flipped(), right.flipped(), left.flipped()
    shape = [parts(b, mask, 1), mask.columns]
    operands = [new_array(b, FILL, [literal(dtype.type(0))], dtype, shape), coordinate(b, mask, 1)]
    for factor in (left, right):
        operands += as_dtype(b, factor.data, dtype), coordinate(b, factor, 1), *lines_of(b, factor)
    return new_array(b, p.MASKED_PRODUCT, [*operands, *lines_of(b, mask)], dtype, mask.data.shape)


def diagonal(b: Builder, matrix: Sparse) -> Node:
    """Of a compressed matrix."""
    is_on = apply_ufunc(np.equal, b, coordinate(b, matrix, 0), coordinate(b, matrix, 1))
    length = b.select(b.test(e.LESS, *matrix.shape), *matrix.shape)
    lines = lines_of(b, matrix)._replace(number=length)
    return _line_sums(b, where_kept(b, is_on, matrix.data), lines, in_order=True)


def is_single(index: Value) -> bool:
    return is_scalar(index) and index.dtype.kind in "iu"


def line(b: Builder, matrix: Sparse, index: Value) -> tuple[Node, Node]:
    """The indices and the values in one line. Slices stay in bounds, whatever `indptr` holds."""
    assert matrix.axis is not None
    at = position(b, index, matrix.shape[matrix.axis])
    start, stop = (get_item(b, matrix.major, k) for k in (at, b.index(e.ADD, at, 1)))
    part = Slice(start, stop, NONE)
    return get_item(b, matrix.minor, part), get_item(b, matrix.data, part)


def element(b: Builder, matrix: Sparse, index: tuple[Value, ...]) -> Node:
    """Of a compressed matrix."""
    assert matrix.axis is not None
    indices, values = line(b, matrix, index[matrix.axis])
    wanted = position(b, index[1 - matrix.axis], matrix.shape[1 - matrix.axis])
    is_there = apply_ufunc(np.equal, b, as_dtype(b, indices, INT.dtype), wanted)
    return reduce(b, np.add, where_kept(b, is_there, values), None, False)
