"""Writes a background as a finite matrix of low rank, in double precision.

By algebra where the recipe allows it, and else from a few distinct rows or columns.
"""

from __future__ import annotations

import functools
from typing import Any, NamedTuple

import numpy as np

from ...context import settings
from ..storage import Array
from .backgrounds import WHOLE, Background, Broadcast, Gathered, Map, Product
from .ranges import classes_of, greatest, tabulated

_MAX_CLASSES = 256
_MAX_POWER = 4
_CONJUNCTIONS = (np.multiply, np.bitwise_and, np.logical_and)


class Factors(NamedTuple):
    """`left @ right.T`. The product of two matching columns is a *term*."""

    left: Array
    right: Array

    @property
    def rank(self) -> int:
        return int(self.left.shape[1])

    @property
    def bound(self) -> float:
        """No element is larger. It is NaN if a factor has one."""
        return float(abs(self.left).max(axis=0) @ abs(self.right).max(axis=0))

    def balanced(self) -> Factors:
        """With `right` near 1, so that `right.T @ x` has the range of `x`. No bit changes."""
        scales = np.ldexp(0.5, np.frexp(abs(self.right).max(axis=0))[1])
        return Factors(self.left * scales, self.right / scales)

    def scaled(self, scale: Any) -> Factors:
        return Factors(self.left * scale, self.right)


def _wide(array: Any) -> Array:
    return np.asarray(array, complex if np.iscomplexobj(array) else float)


def _without_zeros(factors: Factors) -> Factors:
    if not np.isfinite(factors.bound):
        return factors
    kept = factors.left.any(axis=0) & factors.right.any(axis=0)
    return factors if kept.all() else Factors(factors.left[:, kept], factors.right[:, kept])


def _middle(side: Array) -> Array:
    """An element of each column, near its median."""
    sample = side[:: max(1, len(side) // 255)]
    return np.asarray(np.sort(sample, axis=0)[len(sample) // 2])


def _offsets(side: Array) -> Array:
    """What can be taken from each column without rounding, since all of it lies near that."""
    middle = _middle(side)
    return np.where((abs(side - middle) <= abs(middle) / 2).all(axis=0), middle, 0)


def summed(*parts: Factors) -> Factors:
    """Large means go to one row and one column, and cancel there before any product is taken."""
    left, right = (np.hstack(side) for side in zip(*parts, strict=True))
    across, down = _offsets(left), _offsets(right)
    left, right = left - across, right - down
    constant, column, row = across @ down, left @ down, right @ across
    middles = _middle(column), _middle(row)
    if 4 * abs(constant + sum(middles)) < abs(constant) + sum(map(abs, middles)):
        column, row, constant = column - middles[0], row - middles[1], constant + sum(middles)
    column, row = (column, row + constant) if row.any() else (column + constant, row)
    left = np.column_stack([left, column, np.ones(len(left))])
    return _without_zeros(Factors(left, np.column_stack([right, np.ones(len(right)), row])))


class _NotLowRank(Exception):
    pass


class _Factoriser:
    def __init__(self, shape: tuple[int, int]) -> None:
        self.shape = shape
        self.max_rank = int(min(settings().limit / (16 * sum(shape)), min(shape)))
        self.found = functools.cache(self._found)

    def of(self, operand: Any) -> Factors:
        node = operand if isinstance(operand, Background) else Broadcast.of(operand)
        if (factors := self.found(node)) is None:
            raise _NotLowRank
        return factors

    def _found(self, node: Background) -> Factors | None:
        for method in (self._by_algebra, self._by_table, self._by_distinct_lines):
            try:
                factors = _without_zeros(method(node))
            except _NotLowRank:
                continue
            is_exact = method != self._by_algebra or node.dtype.kind == "b"
            if factors.bound <= greatest(np.dtype(float) if is_exact else node.dtype):
                return factors
        return None

    def _by_algebra(self, node: Background) -> Factors:
        """The caller sees that no element can have overflowed."""
        if isinstance(node, Broadcast) and 1 in node.array.shape:
            sides = (node.array, 1.0) if len(node.array) > 1 else (1.0, node.array.T)
            pairs = zip(sides, self.shape, strict=True)
            return Factors(*(np.broadcast_to(_wide(one), (extent, 1)) for one, extent in pairs))
        if isinstance(node, Product) and type(node.left) is np.ndarray and node.dtype != bool:
            return Factors(_wide(node.left), _wide(node.right))
        if isinstance(node, Gathered) and min(node.table.shape) <= self.max_rank:
            if len(node.table) < node.table.shape[1]:
                return Factors(*self._selected(node.table.T, node.columns, node.rows)[::-1])
            return self._selected(node.table, node.rows, node.columns)
        if not isinstance(node, Map) or node.dtype.kind == "u":
            raise _NotLowRank
        operation, (first, *others) = node.operation, node.operands
        if operation in _CONJUNCTIONS and (operation is np.multiply or _are_truths(node.operands)):
            return self._times(self.of(first), self.of(others[0]))
        if operation is np.where and isinstance(first, Background) and first.dtype == bool:
            masks = self.of(first), self.of(Map(np.logical_not, [first]))
            return summed(*map(self._times, masks, map(self.of, others)))
        if operation in (np.invert, np.logical_not) and _are_truths([first]):
            return summed(self.of(1), self.of(first).scaled(-1))
        if node.dtype == bool:
            raise _NotLowRank
        return self._arithmetic(operation, node.dtype, first, *others)

    def _selected(self, table: Array, rows: Array, columns: Array) -> Factors:
        return Factors(_wide(table[rows, : columns.max() + 1]), _members(columns))

    def _arithmetic(self, operation: Any, dtype: Any, first: Any, *others: Any) -> Factors:
        if operation in (np.add, np.subtract):
            sign = 1 if operation is np.add else -1
            return summed(self.of(first), self.of(others[0]).scaled(sign))
        if operation is np.negative:
            return self.of(first).scaled(-1)
        if operation is np.conjugate:
            return Factors(*map(np.conjugate, self.of(first)))
        is_cast = operation is np.ndarray.astype and np.can_cast(first.dtype, dtype)
        if is_cast or operation in (np.positive, np.nan_to_num):
            return self.of(first)
        if operation is np.divide and (divisor := self.of(others[0])).rank == 1:
            if not abs(divisor.left).min() * abs(divisor.right).min() >= np.finfo(dtype).tiny:
                raise _NotLowRank
            return self._times(self.of(first), Factors(1 / divisor.left, 1 / divisor.right))
        power = 2 if operation is np.square else others[0] if operation is np.power else None
        if isinstance(power, int | float) and power in range(1, _MAX_POWER + 1):
            return functools.reduce(self._times, [self.of(first)] * int(power))
        raise _NotLowRank

    def _times(self, one: Factors, other: Factors) -> Factors:
        if one.rank * other.rank > max(self.max_rank, one.rank, other.rank):
            raise _NotLowRank
        pairs = zip(one, other, strict=True)
        return Factors(*((a[:, :, None] * b[:, None]).reshape(len(a), -1) for a, b in pairs))

    def _by_table(self, node: Background) -> Factors:
        if (table := tabulated(node, self.shape)) is None:
            raise _NotLowRank
        return Factors(_members(table.rows), _wide(table.values).T[table.columns])

    def _by_distinct_lines(self, node: Background) -> Factors:
        arrays = [getattr(leaf, "array", None) for leaf in dict.fromkeys(node.leaves())]
        if any(one is None or 1 not in one.shape for one in arrays):
            raise _NotLowRank
        for axis, extent in enumerate(self.shape):
            lines = [one.ravel() for one in arrays if one is not None and one.shape[axis] > 1]
            keys = [key for one in lines for key in (one, np.signbit(one.real))]
            if found := classes_of(keys, extent, min(self.max_rank, _MAX_CLASSES)):
                firsts, classes = found
                distinct = (node.transposed() if axis else node).part(firsts, WHOLE).dense()
                distinct = np.broadcast_to(_wide(distinct), (len(firsts), self.shape[1 - axis]))
                return Factors(*(_members(classes), distinct.T)[:: -1 if axis else 1])
        raise _NotLowRank


def _are_truths(operands: Any) -> bool:
    return all(getattr(one, "dtype", None) == np.dtype(bool) for one in operands)


def _members(classes: Array) -> Array:
    return _wide(classes[:, None] == np.arange(classes.max() + 1))


@np.errstate(all="ignore")
def factorised(background: Background, shape: tuple[int, int]) -> Factors | None:
    return _Factoriser(shape).found(background)
