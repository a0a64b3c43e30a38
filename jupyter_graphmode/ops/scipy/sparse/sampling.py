"""Computes a dense matrix only at a pattern's entries, by going back to what it was made from.

What made the whole matrix is then left with no use, and `passes/weak_guards.py` removes it.
"""

import functools
import itertools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ....ir.control import GUARD
from ....ir.errors import Declined
from ....ir.nodes import Node, constant
from ....ir.types import FLOAT
from ...builder import Builder, Weak, writes
from ...numpy.indexing import WHOLE, get_item
from ...numpy.operands import as_dtype, map_elements, new_array, unit_axes
from ...numpy.reductions import reduce
from ...numpy.ufuncs import apply_ufunc
from ...primitives import elementwise as e
from ...primitives.arrays import GATHER, LIBRARY, REDUCE, RESULT, VIEW, Indexing, ViewParts
from ...primitives.folding import known
from ...values import literal
from . import patterns
from .values import Sparse

_PRODUCTS = ("matmul", "dot")
_SUMMED = 2  # beside the row and the column, the index of a sum

Axes = Sequence[int | None]  # for each axis of an array: which index it takes, or None for 0

# How large a result can be, given how large the operands can.
BOUNDS: dict[object, e.Elementwise] = {
    **dict.fromkeys((e.ADD, e.SUBTRACT, e.SELECT), e.ADD),
    **dict.fromkeys((e.MAXIMUM, e.MINIMUM), e.MAXIMUM),
    **dict.fromkeys((e.CAST, e.POSITIVE, e.NEGATIVE, e.ABSOLUTE), e.ADD),
    **dict.fromkeys((e.MULTIPLY, e.SQUARE), e.MULTIPLY),
}


def is_fresh(b: Builder, node: Node) -> bool:
    """Whether nothing has been written since the node, so that its operands are as they were."""
    since = list(itertools.takewhile(lambda one: one is not node, reversed(b.at.graph.nodes)))
    inner = (one for later in since for graph in later.graphs for one in graph.walk())
    return len(since) < len(b.at.graph.nodes) and not any(writes(n.op) for n in (*since, *inner))


def let_go(b: Builder, call: Node) -> None:
    """The library call need not be made if its results find no other use."""
    nodes = b.at.graph.nodes
    results = [one for one in nodes if one.op is RESULT and one.args[0] is call]
    for node in nodes[nodes.index(call) : nodes.index(results[0])]:
        if node.op is GUARD:
            node.attr = Weak.of(node.attr, results)


def _factors(node: Node) -> tuple[Node, ...]:
    """Of a product of two matrices that is left to BLAS."""
    call = node.args[0] if node.op is RESULT else node
    is_product = call.op is LIBRARY and call.attr.name in _PRODUCTS
    return call.args if is_product and [len(one.shape) for one in call.args] == [2, 2] else ()


def let_product_go(b: Builder, node: Node) -> None:
    if _factors(node):
        let_go(b, node.args[0])


def _is_rearranged(node: Node) -> bool:
    """A view of all of an array."""
    if node.op is not VIEW:
        return False
    base, *parts = ViewParts.of(node)
    return all(
        (known(start), known(step)) == (0, 1) and axis is not None and node.shape[axis] is extent
        for extent, start, step, axis in zip(base.shape, *parts, strict=True)
    )


def _is_single_sum(node: Node) -> bool:
    is_sum = node.op is REDUCE and node.attr.combine is e.ADD
    return is_sum and len(node.attr.axes) == 1 and not node.attr.keepdims


class _Sampler:
    def __init__(self, b: Builder, mask: Sparse) -> None:
        self.b, self.mask = b, mask
        self.at = functools.cache(self._at)

    def _at(self, node: Node, given: Axes, in_sum: bool) -> Node:
        """One value for each entry, or inside a sum one row of its terms."""
        b = self.b
        if not node.is_array:
            return node
        aligned = zip(given[-len(node.shape) :], unit_axes(node.shape), strict=True)
        axes = tuple(None if is_unit else axis for axis, is_unit in aligned)
        if {0, 1} <= set(axes) and is_fresh(b, node):
            if isinstance(node.op, e.Elementwise):
                operands = (self.at(one, axes, in_sum) for one in node.args)
                return map_elements(b, node.op, node.dtype, *operands)
            if _is_rearranged(node):
                return self.at(node.args[0], tuple(axes[axis] for axis in node.attr), in_sum)
            if not in_sum and _is_single_sum(node):
                (summed,) = node.attr.axes
                terms = self.at(node.args[0], (*axes[:summed], _SUMMED, *axes[summed:]), True)
                return reduce(b, np.add, terms, 1, False)
            if not in_sum and (factors := _factors(node)):
                let_go(b, node.args[0])
                left = as_dtype(b, self.at(factors[0], (axes[0], _SUMMED), True), node.dtype)
                right = as_dtype(b, self.at(factors[1], (_SUMMED, axes[1]), True), node.dtype)
                return reduce(b, np.add, apply_ufunc(np.multiply, b, left, right), 1, False)
        return self._gathered(node, axes, in_sum)

    def _gathered(self, node: Node, axes: Axes, in_sum: bool) -> Node:
        b = self.b
        if None in axes:
            node = get_item(b, node, tuple(literal(0) if axis is None else WHOLE for axis in axes))
        used = [axis for axis in axes if axis is not None]
        indices = [patterns.coordinate(b, self.mask, axis) for axis in used if axis != _SUMMED]
        if not indices:
            return node
        inner = [extent for extent, axis in zip(node.shape, used, strict=True) if axis == _SUMMED]
        shape = [*self.mask.data.shape, *(inner or [literal(1)] * in_sum)]
        how = Indexing(tuple(1 if axis == _SUMMED else None for axis in used), 1)
        return new_array(b, GATHER, [node, *indices], node.dtype, shape, attr=how)


def sampled(b: Builder, mask: Sparse, dense: Node) -> Node:
    """What a number or an array, broadcast to the mask's shape, holds at its entries."""
    if len(dense.shape) > 2:
        raise Declined("a sparse matrix with an array of more than two axes is not compiled")
    for extent, wanted in zip(dense.shape[::-1], mask.shape[::-1], strict=False):
        if known(extent) != 1:
            b.require_same(extent, wanted, "the shapes of the operands differ")
    return _Sampler(b, mask).at(dense, (0, 1), False)


def on_bounds(b: Builder, op: e.Elementwise, left: Node, right: Node) -> Node:
    return b.apply(op, FLOAT, left, right)


def combined_bound(apply: Callable[..., Any], op: object, bounds: Sequence[Any]) -> Any:
    """`apply(op, left, right)` computes with two bounds."""
    sizes = [*bounds, *bounds] if op is e.SQUARE else bounds[1:] if op is e.SELECT else bounds
    return functools.reduce(functools.partial(apply, BOUNDS[op]), sizes)


def magnitude(b: Builder, node: Node) -> Node:
    """No element is larger than this float. It is inf or NaN if an element may be."""
    if node.dtype.kind not in "fc":
        return constant(2.0 ** (8 * node.dtype.itemsize), FLOAT)
    if not node.is_array:
        return b.convert(apply_ufunc(np.absolute, b, node), FLOAT)
    if unit_axes(node.shape).count(False) > 1 and is_fresh(b, node):
        if node.op is VIEW:
            return magnitude(b, node.args[0])
        if node.op in BOUNDS:
            sizes = [magnitude(b, one) for one in node.args]
            return within(b, combined_bound(functools.partial(on_bounds, b), node.op, sizes), node)
        if _is_single_sum(node):
            terms = b.convert(node.args[0].shape[node.attr.axes[0]], FLOAT)
            return within(b, on_bounds(b, e.MULTIPLY, magnitude(b, node.args[0]), terms), node)
        if factors := _factors(node):
            return within(b, product_bound(b, *factors), node)
    # A sum is a bound too, and unlike a maximum it takes an empty array.
    sizes_of_all = as_dtype(b, apply_ufunc(np.absolute, b, node), FLOAT.dtype)
    return b.convert(reduce(b, np.add, sizes_of_all, None, False), FLOAT)


def product_bound(b: Builder, left: Node, right: Node) -> Node:
    """For any product of matrices that have these elements."""
    terms = b.convert(left.shape[-1], FLOAT)
    each = on_bounds(b, e.MULTIPLY, magnitude(b, left), magnitude(b, right))
    return on_bounds(b, e.MULTIPLY, each, terms)


def within(b: Builder, bound: Node, like: Node) -> Node:
    """The bound, or inf if the dtype could overflow below it."""
    if like.dtype.kind not in "fc":
        return constant(2.0**64, FLOAT)
    fits = b.test(e.LESS, bound, float(np.finfo(like.dtype).max) / 2)
    return b.select(fits, bound, literal(np.inf))


def require_finite(b: Builder, bound: Node) -> None:
    b.guard(b.test(e.IS_FINITE, bound), "an inf or a NaN may meet the zeros of a sparse matrix")


def product_under(b: Builder, mask: Sparse, product: Sparse) -> Node | None:
    """A product of sparse matrices at the mask's entries, if it can be had without the rest."""
    factors = b.products.get(product.data)
    if not factors or mask.axis is None or not is_fresh(b, product.data):
        return None
    left, right = factors
    if product.axis != left.axis or not mask.axis == left.axis == right.axis:
        return None
    for extents in zip(mask.shape, product.shape, strict=True):
        b.require_same(*extents, "the shapes of the operands differ")
    let_go(b, product.data.args[0])
    require_finite(b, within(b, product_bound(b, left.data, right.data), product.data))
    return patterns.product_at(b, mask, left, right, product.data.dtype)
