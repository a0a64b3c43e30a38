"""Finds that a background is constant on each of a few classes of rows and columns.

Lines are classed by the signs of what they hold, and the recipe runs on intervals. That shows
`0 / np.outer(a, b)` to be NaN where `a` or `b` is zero, and zero everywhere else.
"""

import functools
import itertools
from typing import Any, NamedTuple

import numpy as np

from ..storage import Array
from .backgrounds import Background, Broadcast, Map, Product

_MAX_CLASSES = 32
_ROUNDING = 1e-3  # more than a sum's, relative to its terms

# Each is monotonic in each argument on either side of zero, so its extremes lie at the probes.
_MONOTONIC_NAMES = """
    absolute add arcsinh arctan astype cbrt ceil clip divide exp exp2 expit expm1 floor greater
    greater_equal isfinite isinf isnan less less_equal log log10 log1p log2 logaddexp logical_and
    logical_not logical_or maximum minimum multiply nan_to_num negative positive reciprocal rint
    round sign sqrt square subtract tanh where
"""
_MONOTONIC = frozenset(_MONOTONIC_NAMES.split())


class Table(NamedTuple):
    rows: Array  # the class of each
    columns: Array
    values: Array  # by class; a zero's sign is not known


class _Range(NamedTuple):
    """For each pair of classes. NaN at both ends means NaN throughout."""

    low: Array
    high: Array
    is_known: Array


def classes_of(keys: list[Array], length: int, most: int) -> tuple[Array, Array] | None:
    """The first line of each class and the class of each line, where a class has equal keys."""
    firsts, classes = np.zeros(1, np.intp), np.zeros(length, np.intp)
    for key in keys:
        if (key != key[0]).any():
            codes = np.unique(key, return_inverse=True)[1]
            _, firsts, classes = np.unique(classes * length + codes, True, True)
            if len(firsts) > most:
                return None
    return firsts, classes


def _sides(leaf: Background) -> list[Any] | None:
    """What each row and each column contributes, as a matrix with a row for each; or None."""
    if isinstance(leaf, Product) and type(leaf.left) is np.ndarray:
        return [leaf.left, leaf.right]
    if isinstance(leaf, Broadcast) and 1 in leaf.array.shape:
        return [one if len(one) > 1 else None for one in (leaf.array, leaf.array.T)]
    return None


def _signs(side: Array) -> Array:
    if side.shape[1] > 1:
        return np.asarray(side.any(axis=1))
    line = side[:, 0]
    signs = np.select([np.isnan(line), line > 0, line < 0], [4, 1, -1])
    return np.asarray(signs * (1 + np.isinf(line)))


class _Analysis:
    def __init__(self, rows: Array, columns: Array) -> None:
        self.members = [
            [classes == one for one in range(classes.max() + 1)] for classes in (rows, columns)
        ]
        self.shape = tuple(map(len, self.members))
        self.range_of = functools.cache(self._range_of)

    def _ends(self, side: Array, axis: int) -> list[Array]:
        parts = [side[chosen] for chosen in self.members[axis]]
        ends = (np.array([end(part, axis=0) for part in parts]) for end in (np.min, np.max))
        return [np.expand_dims(one, 1 - axis) for one in ends]

    def _range_of(self, node: Background) -> _Range:
        if isinstance(node, Map):
            return self._mapped(node)
        if isinstance(node, Product):
            return self._product(node)
        assert isinstance(node, Broadcast)
        low = high = node.array
        if node.array.size > 1:
            axis = int(len(node.array) == 1)
            low, high = (end[..., 0] for end in self._ends(node.array.reshape(-1, 1), axis))
        return _Range(*(np.broadcast_to(one, self.shape) for one in (low, high, True)))

    def _product(self, node: Product) -> _Range:
        ends = self._ends(node.left, 0), self._ends(node.right, 1)
        corners = [left.astype(float) * right for left, right in itertools.product(*ends)]
        lows, highs = np.min(corners, axis=0), np.max(corners, axis=0)
        low = (lows - _ROUNDING * abs(lows)).sum(axis=2)
        high = (highs + _ROUNDING * abs(highs)).sum(axis=2)
        size = np.maximum(abs(lows), abs(highs)).sum(axis=2)
        is_known = (size < greatest(node.dtype) / 2) & (node.dtype.kind != "b")
        return _Range(low.astype(node.dtype), high.astype(node.dtype), is_known)

    def _mapped(self, node: Map) -> _Range:
        inner = [one for one in node.operands if isinstance(one, Background)]
        ranges = list(map(self.range_of, inner))
        probes = np.array(list(itertools.product(range(4), repeat=len(inner)))).T
        points = [_probes(one)[chosen] for one, chosen in zip(ranges, probes, strict=True)]
        given = iter(points)
        found = node.applied(lambda _: next(given))
        is_sound = np.all([_are_same(one.low, one.high) for one in ranges], axis=0)
        if _is_monotonic(node):
            is_sound |= _cannot_wrap(node, points, found)
        is_sound &= np.isfinite(found).all(axis=0) | _are_same(found, found[0]).all(axis=0)
        are_known = [one.is_known for one in ranges]
        if node.operation is np.where and inner[0] is node.operands[0]:
            takes = {1: (points[0] != 0).any(axis=0), 2: (points[0] == 0).any(axis=0)}
            are_known[1:] = (
                self.range_of(node.operands[k]).is_known | ~may_be_taken
                for k, may_be_taken in takes.items()
                if isinstance(node.operands[k], Background)
            )
        return _Range(found.min(axis=0), found.max(axis=0), is_sound & np.all(are_known, axis=0))


def greatest(dtype: np.dtype[Any]) -> float:
    """Up to which the dtype, and a float too, holds the result of arithmetic."""
    if dtype.kind in "fc":
        return float(min(np.finfo(dtype).max, np.finfo(float).max))
    return 1 if dtype.kind == "b" else min(np.iinfo(dtype).max, 2**52)


def _are_same(left: Array, right: Array) -> Array:
    return np.asarray((left == right) | ((left != left) & (right != right)))


def _probes(span: _Range) -> Array:
    has_zero, zero = (span.low <= 0) & (span.high >= 0), span.low.dtype.type(0)
    zeros = zero, -zero if span.low.dtype.kind == "f" else zero
    return np.array([span.low, span.high, *(np.where(has_zero, one, span.low) for one in zeros)])


def _is_monotonic(node: Map) -> bool:
    operation, last = node.operation, node.operands[-1]
    if all(getattr(one, "dtype", None) == np.dtype(bool) for one in node.operands):
        return True  # every value is a probe
    if operation in (np.equal, np.not_equal, np.power):
        return not isinstance(last, Background) and (operation is np.power or last == 0)
    return operation.__name__ in _MONOTONIC


def _cannot_wrap(node: Map, points: list[Array], found: Array) -> Any:
    if node.dtype.kind not in "iu":
        return True
    given = (one.astype(float) for one in points)
    is_cast = node.operation is np.ndarray.astype
    exact = np.trunc(next(given)) if is_cast else node.applied(lambda _: next(given))
    return (exact == found).all(axis=0)


def _nodes(node: Background) -> list[Background]:
    inner = (one for one in getattr(node, "operands", ()) if isinstance(one, Background))
    return [node, *itertools.chain.from_iterable(map(_nodes, inner))]


@np.errstate(all="ignore")
def tabulated(background: Background, shape: tuple[int, int]) -> Table | None:
    sides = [_sides(leaf) for leaf in dict.fromkeys(background.leaves())]
    if any(one is None for one in sides) or any(n.dtype.kind == "c" for n in _nodes(background)):
        return None
    classes = []
    for axis, extent in enumerate(shape):
        keys = [_signs(one[axis]) for one in sides if one and one[axis] is not None]
        if (found := classes_of(keys, extent, _MAX_CLASSES)) is None:
            return None
        classes.append(found[1])
    span = _Analysis(*classes).range_of(background)
    is_constant = (span.is_known & _are_same(span.low, span.high)).all()
    return Table(classes[0], classes[1], span.low) if is_constant else None
