"""`inv`, `solve`, `det` and `cholesky`, with no call back to Python.

A matrix of a few rows is worked on in registers, as sums of products in an order of our own. That
order shows more as the matrix nears singularity, so such a one goes to LAPACK, as larger ones do.
So does one of whole numbers, whose results people truncate and compare.
"""

import functools
import math
import operator
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from ...ir.nodes import Node
from ...ir.types import COMPLEX, FLOAT
from ..builder import Builder
from ..merging import choose
from ..primitives import elementwise as e
from ..primitives.arrays import PACK, TINY_EXTENT
from ..primitives.folding import known
from ..scalar_builder import Float, Test
from ..values import Value, literal
from .alternatives import ahead_of_library, require
from .indexing import get_item
from .library import call_library
from .operands import need_array, new_array, size
from .ufuncs import apply_ufunc

# Of the determinant, against the product of the rows' lengths; or of a pivot, against its diagonal
# element. Rounding errors grow as its reciprocal.
_LEAST_RATIO = 2.0**-10
_RANGE = 1e100  # of squares, within which no product of a few elements overflows or underflows

_Rows = list[list[Float]]


def _require_system(b: Builder, *operands: Node) -> None:
    """NumPy solves in double precision."""
    a, shape = operands[0], operands[-1].shape
    require(len(a.shape) == 2 and all(one.dtype == a.dtype for one in operands))
    require(a.dtype in (FLOAT.dtype, COMPLEX.dtype) and len(shape) <= 2)
    for extent in (a.shape[1], shape[0]):
        b.require_same(a.shape[0], extent, "a matrix is not square, or does not fit")
    b.guard(b.test(e.GREATER, size(b, shape), 0), "a system is empty")


def _by_lapack(b: Builder, function: Callable[..., Any], ufunc: str, *operands: Node) -> Node:
    """NumPy's loop fills the result with NaN if it fails."""
    shape = operands[-1].shape
    result: Node = call_library(b, function, operands, shapes=[shape], matrix_ufunc=ufunc)
    first = get_item(b, result, literal((0,) * len(shape)))
    b.guard(b.test(e.EQUAL, first, first), "a matrix cannot be factorised, or holds NaN")
    return result


def _fit_registers(b: Builder, *operands: Node) -> bool:
    extents = (known(extent) or math.inf for one in operands for extent in one.shape)
    is_real = operands[0].dtype == FLOAT.dtype
    return is_real and max(extents) <= TINY_EXTENT and not b.entry.keeps_bits


def _elements(b: Builder, array: Node) -> list[Float]:
    if not array.is_array:
        return [Float.of(b, array)]
    points = np.ndindex(*(extent.attr for extent in array.shape))
    return [Float.of(b, get_item(b, array, literal(point))) for point in points]


def _rows(b: Builder, array: Node) -> _Rows:
    elements = _elements(b, array)
    width = len(elements) // array.shape[0].attr
    return [elements[start : start + width] for start in range(0, len(elements), width)]


def _in_registers(
    is_safe: Test, ours: Callable[[], Iterable[Float]], lapack: Callable[[], Node]
) -> list[Node]:
    b = is_safe.b
    b.entry.may_round = True
    elements = choose(
        b,
        is_safe.node,
        lambda: tuple(one.node for one in ours()),
        lambda: tuple(one.node for one in _elements(b, lapack())),
    )
    return [b.convert(element, FLOAT.dtype) for element in elements]


def _dot(left: Iterable[Float], right: Iterable[Float]) -> Float:
    total: Float = functools.reduce(operator.add, map(operator.mul, left, right))
    return total


class _Cofactors:
    def __init__(self, rows: _Rows) -> None:
        self.rows, self.places = rows, tuple(range(len(rows)))
        self.minor = functools.cache(self._minor)
        self.determinant = self.minor(self.places, self.places)

    def _minor(self, rows: tuple[int, ...], columns: tuple[int, ...]) -> Float:
        if not rows:
            return Float.of(self.rows[0][0].b, 1.0)
        first = [self.rows[rows[0]][column] for column in columns]
        if len(rows) == 1:
            return first[0]
        total = first[0] * self.minor(rows[1:], columns[1:])
        for k in range(1, len(columns)):
            term = first[k] * self.minor(rows[1:], _without(columns, k))
            total = total - term if k % 2 else total + term
        return total

    def is_safe(self) -> Test:
        bound = functools.reduce(operator.mul, (_dot(row, row) for row in self.rows))
        is_regular = self.determinant * self.determinant > bound * _LEAST_RATIO**2
        is_in_range = (bound > 1 / _RANGE) & (bound < _RANGE)
        return is_regular & is_in_range & _has_fraction(self.determinant)

    def inverse(self) -> _Rows:
        factors = (scale := 1.0 / self.determinant), -scale
        rest = [_without(self.places, k) for k in self.places]
        return [
            [self.minor(rest[j], rest[i]) * factors[(i + j) % 2] + 0.0 for j in self.places]
            for i in self.places
        ]


def _has_fraction(number: Float) -> Test:
    return ~number.equals(number.apply(e.UFUNCS[np.rint]))


def _without(places: Sequence[int], position: int) -> tuple[int, ...]:
    return *places[:position], *places[position + 1 :]


@ahead_of_library(np.linalg.inv)
def inverse(b: Builder, /, a: Value) -> Node:
    _require_system(b, need_array(a))
    lapack = functools.partial(_by_lapack, b, np.linalg.inv, "inv", a)
    if not _fit_registers(b, a):
        return lapack()
    cofactors = _Cofactors(_rows(b, a))
    elements = _in_registers(
        cofactors.is_safe(), lambda: (one for row in cofactors.inverse() for one in row), lapack
    )
    return new_array(b, PACK, elements, a.dtype, a.shape)


@ahead_of_library(np.linalg.solve)
def solve(b_: Builder, /, a: Value, b: Value) -> Node:
    _require_system(b_, need_array(a), need_array(b))
    ufunc = "solve1" if len(b.shape) == 1 else "solve"
    lapack = functools.partial(_by_lapack, b_, np.linalg.solve, ufunc, a, b)
    if not _fit_registers(b_, a, b):
        return lapack()
    cofactors, sides = _Cofactors(_rows(b_, a)), _rows(b_, b)
    columns, given = list(zip(*sides, strict=True)), [one for row in sides for one in row]
    elements = _in_registers(
        cofactors.is_safe() & (_dot(given, given) < _RANGE),
        lambda: (_dot(row, column) for row in cofactors.inverse() for column in columns),
        lapack,
    )
    return new_array(b_, PACK, elements, a.dtype, b.shape)


@functools.wraps(np.linalg.det)
def _determinants(a: Any) -> Any:
    return np.linalg.det(a[None])


@ahead_of_library(np.linalg.det)
def determinant(b: Builder, /, a: Value) -> Node:
    def lapack() -> Node:
        results = call_library(b, _determinants, [a], shapes=[[literal(1)]], matrix_ufunc="det")
        result: Node = get_item(b, results, literal(0))
        b.guard(apply_ufunc(np.isfinite, b, result), "a determinant is not finite")  # NumPy warns
        return result

    _require_system(b, need_array(a))
    if not _fit_registers(b, a):
        return lapack()
    cofactors = _Cofactors(_rows(b, a))
    return _in_registers(cofactors.is_safe(), lambda: [cofactors.determinant], lapack)[0]


@ahead_of_library(np.linalg.cholesky)
def cholesky(b: Builder, a: Value, /) -> Node:
    _require_system(b, need_array(a))
    lapack = functools.partial(_by_lapack, b, np.linalg.cholesky, "cholesky_lo", a)
    if not _fit_registers(b, a):
        return lapack()
    lower = _rows(b, a)
    given = (one for i, row in enumerate(lower) for one in row[: i + 1])
    tests = [_has_fraction(functools.reduce(operator.add, given))]
    for i, row in enumerate(lower):
        diagonal = row[i]
        for j, above in enumerate(lower[: i + 1]):
            rest = row[j] - _dot(row[:j], above[:j]) if j else row[j]
            row[j] = rest / above[j] if j < i else rest.apply(e.SQRT)
        tests += rest > diagonal * _LEAST_RATIO, rest > 1 / _RANGE, rest < _RANGE
        row[i + 1 :] = [Float.of(b, 0.0)] * (len(row) - i - 1)
    is_safe = functools.reduce(operator.and_, tests)
    elements = _in_registers(is_safe, lambda: (one for row in lower for one in row), lapack)
    return new_array(b, PACK, elements, a.dtype, a.shape)
