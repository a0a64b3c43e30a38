"""Matrix and tensor products. Each is a contraction of arrays whose axes have labels.

A product of two arrays is a multiply and a sum, which fuse with their neighbours, unless it does
much more arithmetic than it touches memory. That is left to BLAS.
"""

import functools
import itertools
import math
import operator
import string
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ...ir.errors import Declined
from ...ir.nodes import Node
from ..builder import Builder
from ..inputs.signature import order_by_strides
from ..primitives import elementwise as e
from ..primitives.arrays import IN_BLAS, SMALL_EXTENT, TINY_EXTENT, Array
from ..primitives.folding import known
from ..registry import defines
from ..values import NONE, Display, Value, is_scalar, literal
from . import operands as o
from .creation import copy
from .indexing import WHOLE, Pick, get_item, view
from .joining import as_array, stack
from .library import call_library, miniature
from .operands import as_dtype, axis_argument, native, need_array, need_number, new_array, unit_axes
from .reductions import reduce
from .reshaping import flat
from .ufuncs import apply_ufunc

_UNKNOWN_EXTENT = 100  # for ordering contractions

Labels = tuple[Hashable, ...]


class _Factor(NamedTuple):
    value: Node
    labels: Labels


class _Contraction:
    def __init__(
        self, b: Builder, factors: Sequence[_Factor], output: Labels, numpy_has_blas: bool = True
    ) -> None:
        self.b, self.output = b, output
        self.dtype = native(np.result_type(*(factor.value.dtype for factor in factors)))
        b.entry.may_round |= self.dtype.kind in "fc"
        self.attr = IN_BLAS if numpy_has_blas and self.dtype.kind in "fc" else None
        self.factors = [_Factor(as_dtype(b, f.value, self.dtype), f.labels) for f in factors]
        self.extents: dict[Hashable, Node] = {}
        for value, labels in factors:
            for label, extent in zip(labels, value.shape, strict=True):
                first = self.extents.get(label, extent)
                if (known(first) == 1) != (known(extent) == 1):
                    raise Declined("a product of an axis of length 1 with another is not compiled")
                self.extents[label] = b.require_same(
                    first, extent, "the lengths of two axes differ"
                )

    def shape(self, labels: Labels) -> list[Node]:
        return [self.extents[label] for label in labels]

    def is_for_blas(self, left: Labels, right: Labels, kept: Labels) -> bool:
        """Whether each of the three arrays lacks some long axis that the other two have."""
        long = {k for k in (*left, *right) if (known(self.extents[k]) or math.inf) > TINY_EXTENT}
        return self.dtype.kind in "fc" and not any(long <= set(one) for one in (left, right, kept))

    def result(self, order: Sequence[int] | None = None) -> Node:
        """Multiplies the cheapest pair first."""
        factors = self.factors
        while len(factors) > 2:
            first, second = min(
                itertools.combinations(range(len(factors)), 2),
                key=lambda pair: self._work(*(factors[k].labels for k in pair)),
            )
            rest = [f for k, f in enumerate(factors) if k not in (first, second)]
            needed = (*self.output, *(label for factor in rest for label in factor.labels))
            factors = [*rest, self._product([factors[first], factors[second]], needed)]
        total = self._aligned(self._product(factors, self.output), self.output)
        if not total.is_array:
            return total
        return new_array(self.b, e.CAST, [total], self.dtype, total.shape, order, self.attr)

    def _work(self, left: Labels, right: Labels) -> int:
        examples = (self.b.example(self.extents[label]) for label in {*left, *right})
        return math.prod(_UNKNOWN_EXTENT if one is None else one for one in examples)

    def _aligned(self, factor: _Factor, labels: Labels) -> Node:
        """A view whose axes are `labels`, with length 1 for those that the factor lacks."""
        if factor.labels == labels or not factor.labels:
            return factor.value
        picks = [Pick(literal(0), literal(1), labels.index(label)) for label in factor.labels]
        extents: dict[Hashable, Node] = dict(zip(factor.labels, factor.value.shape, strict=True))
        return view(self.b, factor.value, picks, [extents.get(k) or literal(1) for k in labels])

    def _product(self, factors: Sequence[_Factor], needed: Labels) -> _Factor:
        b, labels = self.b, self._loop_order(factors, needed)
        kept = tuple(label for label in labels if label in needed)
        if len(factors) == 2 and self.is_for_blas(factors[0].labels, factors[1].labels, kept):
            return self._by_blas(factors[0], factors[1], kept)
        operands = [self._aligned(factor, labels) for factor in factors]
        if not labels:
            return _Factor(
                functools.reduce(functools.partial(apply_ufunc, np.multiply, b), operands), ()
            )
        op = e.MULTIPLY if len(operands) == 2 else e.CAST
        terms = new_array(b, op, operands, self.dtype, self.shape(labels), attr=self.attr)
        summed = tuple(axis for axis, label in enumerate(labels) if label not in kept)
        return _Factor(reduce(b, np.add, terms, summed, False) if summed else terms, kept)

    def _loop_order(self, factors: Sequence[_Factor], needed: Labels) -> Labels:
        """Reads the largest array in order; of two alike, the second."""
        *other, largest = sorted(factors, key=lambda factor: self._long_axes(factor.labels))
        inner = (
            [largest.labels[axis] for axis in largest.value.array_type.order]
            if largest.labels
            else []
        )
        outer = [label for factor in other for label in factor.labels if label not in inner]
        return (*sorted(outer, key=lambda label: label not in needed), *inner)

    def _long_axes(self, labels: Labels) -> int:
        return sum((known(extent) or math.inf) > TINY_EXTENT for extent in self.shape(labels))

    def _by_blas(self, left: _Factor, right: _Factor, kept: Labels) -> _Factor:
        shared = tuple(label for label in left.labels if label in right.labels)
        left, right = (self._summed(factor, (*kept, *shared)) for factor in (left, right))
        batch = tuple(label for label in shared if label in kept)
        inner = tuple(label for label in shared if label not in kept)
        rows, columns = (tuple(k for k in f.labels if k not in shared) for f in (left, right))
        labels = (*batch, *rows, *columns)
        operands = (
            self._aligned(left, (*batch, *rows, *inner)),
            self._aligned(right, (*batch, *inner, *columns)),
            len(batch),
            len(inner),
        )
        like = np.empty((2,) * len(labels), self.dtype)
        is_plain = len(rows) == len(inner) == len(columns) == 1 and not batch
        product = call_library(
            self.b,
            tensor_product,
            operands,
            shapes=[self.shape(labels)],
            like=like,
            matrix_ufunc="matmul" * is_plain,
        )
        return _Factor(product, labels)

    def _summed(self, factor: _Factor, needed: Labels) -> _Factor:
        return factor if set(factor.labels) <= set(needed) else self._product([factor], needed)


def tensor_product(left: Array, right: Array, batch_rank: int, inner_rank: int) -> Array:
    """(batch, rows, inner) times (batch, inner, columns), where each may be several axes."""
    batch, rows = left.shape[:batch_rank], left.shape[batch_rank : left.ndim - inner_rank]
    columns = right.shape[batch_rank + inner_rank :]
    inner = math.prod(right.shape[batch_rank : batch_rank + inner_rank])
    left = left.reshape(*batch, math.prod(rows), inner)
    product: Array = left @ right.reshape(*batch, inner, math.prod(columns))
    return product.reshape(*batch, *rows, *columns)


def _batched(b: Builder, array: Node, labels: Labels, rank: int) -> _Factor:
    """Labels the leading axes as they broadcast against `rank` others. Those of length 1 go."""
    count = len(array.shape) - len(labels)
    is_unit = unit_axes(array.shape[:count])
    batch = tuple(rank - count + axis for axis in range(count) if not is_unit[axis])
    if any(is_unit):
        array = get_item(b, array, tuple(0 if unit else WHOLE for unit in is_unit))
    return _Factor(array, (*batch, *labels))


@functools.cache
def _matmul_copies() -> bool:
    """Whether it gives BLAS a copy of a matrix with gaps. Before NumPy 2.3 it has a slow loop."""
    matrix = np.sin(np.arange(400.0)).reshape(20, 20)[::-1, ::2]
    return np.array_equal(matrix @ matrix[:10], matrix.dot(matrix[:10]))


def _called(b: Builder, function: Any, left: Node, right: Node, shape: list[Node]) -> Node:
    are_matrices = len(left.shape) == len(right.shape) == 2 and left.dtype == right.dtype
    is_plain = are_matrices and function is not np.inner
    if is_plain and function is not np.matmul and not _matmul_copies():  # as `dot` does
        left, right = (x if x.array_type.packed == 2 else copy(b, x, "C") for x in (left, right))
    product: Node = call_library(
        b, function, (left, right), shapes=[shape], matrix_ufunc="matmul" * is_plain
    )
    return product


def _is_small_product(contraction: _Contraction, left: Node, right: Node) -> bool:
    """Of matrices that are too large to unroll, and too small to repay a kernel."""
    if not (len(left.shape) == len(right.shape) == 2 and left.dtype == right.dtype == np.float64):
        return False
    extents = contraction.extents.values()
    is_tiny = all((known(extent) or math.inf) <= TINY_EXTENT for extent in extents)
    examples = (contraction.b.example(extent) or math.inf for extent in extents)
    return not is_tiny and max(examples) <= SMALL_EXTENT


def _to_the_bit(b: Builder, function: Any, left: Node, right: Node) -> Node:
    """`np.dot` or `np.matmul`. For dense vectors and matrices, both call the same BLAS routine."""
    types = left.array_type, right.array_type
    if not all(one.packed == one.rank <= 2 and one.dtype == np.float64 for one in types):
        return call_library(b, function, (left, right))  # type: ignore[no-any-return]
    b.require_same(left.shape[-1], right.shape[0], "the lengths of two axes differ")
    rows = left if len(left.shape) == 2 else get_item(b, left, (NONE, WHOLE))
    columns = right if len(right.shape) == 2 else get_item(b, right, (WHOLE, NONE))
    product = _called(b, np.matmul, rows, columns, [rows.shape[0], columns.shape[1]])
    part = get_item(b, product, tuple(WHOLE if one.rank == 2 else 0 for one in types))
    return copy(b, part, "C") if part.is_array and part is not product else part


def _keeps_bits(b: Builder, *operands: Node) -> bool:
    return b.entry.keeps_bits and any(one.dtype.kind in "fc" for one in operands)


def _order_like(sample: Array) -> Sequence[int] | None:
    return order_by_strides(sample) if np.ndim(sample) else None


@defines(np.matmul, operator.matmul)
def matmul(b: Builder, left: Value, right: Value, /) -> Node:
    ranks = [len(need_array(operand).shape) for operand in (left, right)]
    if _keeps_bits(b, left, right):
        return _to_the_bit(b, np.matmul, left, right)
    rows, columns = ("row",) * (ranks[0] > 1), ("column",) * (ranks[1] > 1)
    rank = max(*ranks, 2) - 2
    for operand in (left, right) if rank > 1 else ():
        o.require_no_repeats(operand, "a product over several batch axes of")
    factors = (
        _batched(b, left, (*rows, "inner"), rank),
        _batched(b, right, ("inner", *columns), rank),
    )
    contraction = _Contraction(b, factors, (*range(rank), *rows, *columns))
    for axis in range(rank):
        contraction.extents.setdefault(axis, literal(1))
    labels = factors[0].labels, factors[1].labels, contraction.output
    if contraction.is_for_blas(*labels) or _is_small_product(contraction, left, right):
        return _called(b, np.matmul, left, right, contraction.shape(contraction.output))
    return contraction.result(_order_like(miniature(b, left) @ miniature(b, right)))


def _paired(b: Builder, function: object, left: Node, right: Node, pairs: dict[int, int]) -> Node:
    """Sums over axis `pairs[k]` of the left with axis `k` of the right, into C order."""
    own = tuple(range(len(left.shape)))
    others = tuple(pairs.get(axis, -1 - axis) for axis in range(len(right.shape)))
    output = tuple(label for label in (*own, *others) if label not in pairs.values())
    contraction = _Contraction(b, [_Factor(left, own), _Factor(right, others)], output)
    is_small = function is np.dot and _is_small_product(contraction, left, right)
    if is_small or (callable(function) and contraction.is_for_blas(own, others, output)):
        return _called(b, function, left, right, contraction.shape(output))
    return contraction.result()


@defines(np.dot, method="dot")
def dot(b: Builder, left: Value, right: Value, /) -> Node:
    if is_scalar(left) and is_scalar(right) and "c" not in (left.dtype.kind, right.dtype.kind):
        b.entry.silent.add(b.span)
        product = apply_ufunc(np.multiply, b, *(b.convert(x, x.dtype) for x in (left, right)))
        b.guard(apply_ufunc(np.isfinite, b, product), "a product is not finite")
        return product
    if is_scalar(left) or is_scalar(right):
        raise Declined("`np.dot` of an array and a number is not compiled", "use `*`")
    ranks = [len(need_array(operand).shape) for operand in (left, right)]
    if _keeps_bits(b, left, right):
        return _to_the_bit(b, np.dot, left, right)
    return _paired(b, np.dot, left, right, {max(ranks[1] - 2, 0): ranks[0] - 1})


@defines(np.inner)
def inner(b: Builder, left: Value, right: Value, /) -> Node:
    ranks = [len(need_array(operand).shape) for operand in (left, right)]
    return _paired(b, np.inner, left, right, {ranks[1] - 1: ranks[0] - 1})


@defines(np.vdot)
def vdot(b: Builder, left: Value, right: Value, /) -> Node:
    if len(need_array(left).shape) != len(need_array(right).shape):
        raise Declined("`np.vdot` is compiled for arrays of one shape")
    if left.dtype.kind == "c":
        left = apply_ufunc(np.conjugate, b, left)
    return _paired(b, None, left, right, {axis: axis for axis in range(len(left.shape))})


@defines(np.tensordot)
def tensordot(b: Builder, left: Value, right: Value, /, axes: Value = 2) -> Node:
    ranks = [len(need_array(operand).shape) for operand in (left, right)]
    if type(axes) not in (tuple, Display):
        count = b.static(axes, "`axes`")
        if type(count) is not int or not 0 <= count <= min(ranks):
            raise Declined("`axes` does not fit the arrays")
        axes = tuple(range(-count, 0)), tuple(range(count))
    sides = [
        [
            axis_argument(b, axis, rank)
            for axis in (side if type(side) in (tuple, Display) else [side])
        ]
        for side, rank in zip(axes, ranks, strict=False)
    ]
    if len(axes) != 2 or {len(one) for side in sides for one in (side, set(side))} != {
        len(sides[0])
    }:
        raise Declined("`axes` does not fit the arrays")
    product = _paired(b, None, left, right, dict(zip(sides[1], sides[0], strict=True)))
    if not product.is_array:
        raise Declined("`np.tensordot` gives a 0-d array here", "use `np.vdot`")
    return get_item(b, product, WHOLE)  # NumPy's result is a view


@defines(np.einsum)
def einsum(b: Builder, subscripts: Value, /, *operands: Value, optimize: Value = False) -> Node:
    text, strategy = b.static(subscripts, "the subscripts"), b.static(optimize, "`optimize`")
    arrays = [need_number(operand) for operand in operands]
    try:
        sample = np.einsum(text, *(miniature(b, one) for one in arrays), optimize=strategy)
    except Exception:
        raise Declined("the subscripts do not fit the operands of `np.einsum`") from None
    inputs, output = _parse_subscripts(text, [len(array.shape) for array in arrays])
    is_view = len(arrays) == 1 and set(inputs[0]) == set(output)
    if is_view or any(len(set(labels)) < len(labels) for labels in inputs):
        raise Declined("`np.einsum` is not compiled where it takes a diagonal or gives a view")
    if strategy is not False and len(output) > 1:
        hint = "leave it out: the order of the products is chosen anyway"
        raise Declined("with `optimize`, NumPy picks the memory order of the result", hint)
    b.entry.silent.add(b.span)
    factors = [_Factor(*pair) for pair in zip(arrays, inputs, strict=True)]
    result = _Contraction(b, factors, output, numpy_has_blas=False).result(_order_like(sample))
    if isinstance(sample, np.ndarray) and not sample.ndim:
        raise Declined("`np.einsum` gives a 0-d array here")
    return get_item(b, result, WHOLE) if result.is_array and sample.base is not None else result


def _parse_subscripts(text: str, ranks: Sequence[int]) -> tuple[list[Labels], Labels]:
    """For subscripts that NumPy accepts. The axes of `...` are numbered back from -1."""
    given, arrow, wanted = text.replace(" ", "").partition("->")

    def labels(term: str, spare: int) -> Labels:
        before, dots, after = term.partition("...")
        return (*before, *range(-spare if dots else 0, 0), *after)

    terms = given.split(",")
    spares = [rank - len(term.replace("...", "")) for term, rank in zip(terms, ranks, strict=True)]
    if not arrow:
        wanted = "..." + "".join(sorted(k for k in string.ascii_letters if given.count(k) == 1))
    return list(map(labels, terms, spares)), labels(wanted, max(spares))


@defines(np.outer)
def outer(b: Builder, left: Value, right: Value, /) -> Node:
    left, right = (flat(b, o.need_array(one)) for one in (left, right))
    return apply_ufunc(np.multiply, b, get_item(b, left, (WHOLE, NONE)), right)


@defines(np.cross)
def cross(b: Builder, left: Value, right: Value, /) -> Node:
    vectors = as_array(b, left), as_array(b, right)
    if any(known(one.shape[-1]) != 3 or one.dtype.kind == "b" for one in vectors):
        raise Declined("`np.cross` is compiled for vectors of three numbers")
    dtype = o.native(np.result_type(*(one.dtype for one in vectors)))
    u, v = (
        [
            o.as_dtype(b, get_item(b, one, (*[WHOLE] * (len(one.shape) - 1), k)), dtype)
            for k in range(3)
        ]
        for one in vectors
    )
    product = functools.partial(apply_ufunc, np.multiply, b)
    parts = tuple(
        apply_ufunc(np.subtract, b, product(u[i], v[j]), product(u[j], v[i]))
        for i, j in ((1, 2), (2, 0), (0, 1))
    )
    return copy(b, stack(b, parts, -1), "C") if parts[0].is_array else o.packed(b, parts)
