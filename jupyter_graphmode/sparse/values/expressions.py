"""Elementwise expressions over sparse matrices, computed at the stored entries where that is right.

An inner operation that would fill in is left as an expression, since the one round it may empty it
again, as in `np.exp(A) - 1` or `mask * (R - U @ V.T)`.

An estimated zero has no known sign, and nor has one that a sparse result leaves out. So an inner
expression is computed densely for a function that reads the sign, as in `1 / -A`.

A result that is neither sparse nor within the dense limit becomes a structured value.
"""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from ...ops.primitives import elementwise as e
from ...ops.python.numbers import OPERATOR_UFUNCS
from ..context import fits, going_dense
from . import multiplying, storage
from .fill_in import Bound, estimate
from .signs import has_negative_zero, reads_sign
from .storage import Array, Matrix, is_sparse
from .structure import structured
from .structure.backgrounds import Broadcast, Product
from .structure.overlays import Overlay, combined
from .structure.structured import is_structured

_ON_BOUNDS: dict[e.Elementwise, Any] = {
    e.ADD: operator.add,
    e.MULTIPLY: operator.mul,
    e.MAXIMUM: max,
}


def magnitude(value: Any) -> float:
    """The greatest absolute value; infinite if there is a NaN."""
    if isinstance(value, Bound):
        return float(value.magnitude)
    array = np.asarray(value.data if is_sparse(value) else value)
    if array.dtype.kind == "c":
        array = np.abs(array)
    size = max(float(array.max(initial=0)), -float(array.min(initial=0)))
    return math.inf if math.isnan(size) else size


def _is_zero(value: Any) -> bool:
    return not isinstance(value, Bound) and not np.any(value)


class _Values:
    """The domain of eager code."""

    is_zero, magnitude, is_finite = (
        staticmethod(_is_zero),
        staticmethod(magnitude),
        staticmethod(math.isfinite),
    )

    def __init__(self, dtype: np.dtype[Any]) -> None:
        self.dtype = dtype

    def cast(self, background: Any) -> Array:
        return np.array(background, self.dtype, ndmin=2)

    def truth(self, condition: Any) -> bool | None:
        is_known = not isinstance(condition, Bound) and np.size(condition) == 1
        return bool(np.all(condition)) if is_known else None

    def apply(self, op: e.Elementwise, left: float, right: float) -> Any:
        return _ON_BOUNDS[op](left, right)

    def within(self, bound: float) -> float:
        if self.dtype.kind not in "fc":
            return 2.0**64
        return bound if bound < np.finfo(self.dtype).max / 2 else math.inf


class Expression:
    """`function(*operands)`, not yet computed. With `product` set, it is a matrix product.

    The first operand of a product of sparse matrices may be such a product too.
    """

    def __init__(
        self,
        function: Callable[..., Any],
        operands: Sequence[Any],
        product: Callable[[Any, Any], Any] | None = None,
    ) -> None:
        self.function, self.product = function, product
        self.operands = [one.overlay if is_structured(one) else one for one in operands]
        self.has_structure: bool = any(
            type(one) is Overlay or getattr(one, "has_structure", False) for one in self.operands
        )
        self._is_estimated = False  # the background is, and so its zeros may have the wrong sign
        self.shape: tuple[int, ...]
        if product:
            self.shape = operands[0].shape[0], operands[1].shape[1]
            self.dtype = np.result_type(*(one.dtype for one in operands))
            return
        self.shape = np.broadcast_shapes(*(getattr(one, "shape", ()) for one in operands))
        self.operands = list(map(self._fitted, self.operands))
        if any(is_pending(one) and one.shape == self.shape for one in operands):
            self.operands = list(map(storage.unrepeated, self.operands))
        empty = [np.zeros(0, one.dtype) if getattr(one, "shape", ()) else one for one in operands]
        self.dtype = function(*empty).dtype

    def _fitted(self, operand: Any) -> Any:
        """Whatever is broadcast is dense."""
        if type(operand) is Expression and operand.shape != self.shape:
            return operand.dense("broadcasting repeats a sparse matrix")
        if is_sparse(operand) and operand.shape != self.shape:
            return storage.densified(operand, "broadcasting repeats a sparse matrix")
        if type(operand) is Overlay and operand.shape != self.shape:
            return structured.densified(operand, "broadcasting repeats a structured matrix")
        return operand

    def detached(self) -> Expression:
        """The expression, safe from later writes to its operands."""
        copyable = (np.ndarray, *storage.SPARSE)
        self.operands = [one.copy() if isinstance(one, copyable) else one for one in self.operands]
        return self

    def _matrices(self) -> Iterator[Matrix]:
        for operand in () if self.product else self.operands:
            if type(operand) is Expression:
                yield from operand._matrices()
            elif is_sparse(operand):
                yield operand

    def _reads_sign(self, position: int) -> bool:
        operands = [one.dtype if np.shape(one) else one for one in self.operands]
        return reads_sign(self.function, operands, position)

    @functools.cached_property
    def background(self) -> Any:
        with np.errstate(all="ignore"):
            if self.product:
                left, right = self.operands
                size = magnitude(left.background if type(left) is Expression else left)
                return self._bounded(size * magnitude(right) * left.shape[1])
            parts = list(map(_background_of, self.operands))
            guessed = [k for k, one in enumerate(self.operands) if _is_estimated(one)]
            self._is_estimated = bool(guessed)
            if any(not isinstance(parts[k], Bound) and self._reads_sign(k) for k in guessed):
                return self._bounded(math.inf)
            shapes = [() if isinstance(one, Bound) else np.shape(one) for one in parts]
            is_small = math.prod(np.broadcast_shapes(*shapes)) <= max(map(math.prod, shapes))
            if is_small and not any(isinstance(one, Bound) for one in parts):
                return self.function(*parts)
            self._is_estimated = True
            return self._estimate(parts)

    def _bounded(self, size: float) -> Bound:
        return Bound(_Values(self.dtype).within(size))

    def _estimate(self, parts: list[Any]) -> Any:
        function: Any = OPERATOR_UFUNCS.get(self.function, self.function)
        op = e.SELECT if function is np.where else e.UFUNCS.get(function)
        if (found := estimate(_Values(self.dtype), op, parts, range(len(parts)))) is not None:
            return found
        if isinstance(parts[-1], int | float) and parts[-1] > 0:
            if function is np.divide:
                return self._bounded(magnitude(parts[0]) / parts[-1])
            if function is np.power and parts[-1] % 1 == 0:
                return self._bounded(float(np.power(magnitude(parts[0]), parts[-1])))
        return self._bounded(math.inf)

    @property
    def fill(self) -> Any:
        """The one value of all the elements that are not stored; None if there is no such value."""
        if self.has_structure or next(self._matrices(), None) is None:
            return None
        if isinstance(self.background, Bound):
            return None
        if _is_zero(self.background):
            return self.dtype.type(0)
        return self.background.flat[0] if self.background.size == 1 else None

    @property
    def stays_sparse(self) -> bool:
        return self.fill is not None and self.fill == 0

    def entries(self, more: Matrix | None = None) -> tuple[Matrix, Array]:
        """A canonical array with an entry wherever an operand has one, and the values there."""
        matrices = {id(one): one for one in self._matrices()}
        formats = {storage.compressed_format(one) for one in matrices.values()}
        format = formats.pop() if len(formats) == 1 else "csr"
        matrices = {key: storage.canonical(one, format) for key, one in matrices.items()}
        pattern, *others = *matrices.values(), *([] if more is None else [more.asformat(format)])
        for other in others:
            if not storage.same_pattern(pattern, other):
                pattern = storage.pattern_of(pattern) + storage.pattern_of(other)
        places = functools.cache(lambda: storage.coordinates(pattern))

        def values_of(matrix: Matrix) -> Array:
            own = matrices[id(matrix)]
            return (
                own.data if storage.same_pattern(own, pattern) else storage.sampled(own, *places())
            )

        return pattern, self._at(places, values_of)

    def at(self, rows: Array, columns: Array) -> Array:
        return self._at(
            lambda: (rows, columns),
            lambda matrix: storage.sampled(storage.canonical(matrix), rows, columns),
        )

    def _at(
        self, places: Callable[[], tuple[Array, Array]], values_of: Callable[[Matrix], Array]
    ) -> Array:
        if self.product:
            return self._product_at(*places())

        def values(operand: Any) -> Any:
            if type(operand) is Expression:
                return operand._at(places, values_of)
            if is_sparse(operand):
                return storage.unsigned_zeros(values_of(operand))
            if type(operand) is Overlay:
                return operand.at(*places())
            return np.broadcast_to(operand, self.shape)[places()] if np.ndim(operand) else operand

        return np.asarray(self.function(*map(values, self.operands)))

    def _product_at(self, rows: Array, columns: Array) -> Array:
        left, right = self.operands
        if is_sparse(right) and self.dtype.kind in "fc" and self.background.magnitude == math.inf:
            return np.asarray(
                self.dense("an inf or a NaN spreads through the product")[rows, columns]
            )
        if type(left) is not Expression:
            return multiplying.sampled_product(left, right.T, rows, columns)
        terms = storage.canonical(right.T, "csr")[columns].astype(self.dtype)
        which, middles = storage.coordinates(terms)
        terms.data *= left.at(rows[which], middles)
        return np.asarray(terms @ np.ones(terms.shape[1], self.dtype))

    def _in_one_step(self) -> Any:
        """A product whose first operand is computed."""
        assert self.product
        left, right = self.operands[0].value(), self.operands[1]
        is_waiting = is_sparse(left)
        return (
            Expression(self.function, [left, right], self.product)
            if is_waiting
            else self.product(left, right)
        )

    def _filled_lines(self) -> Matrix | None:
        is_known = not isinstance(self.background, Bound)
        return structured.filled_lines(self.background, self.shape) if is_known else None

    def _widest(self) -> np.dtype[Any]:
        """The largest dtype in which computing it densely would build a whole matrix."""
        whole = [
            one._widest() if type(one) is Expression else one.dtype
            for one in self.operands
            if (is_sparse(one) or type(one) in (Expression, Overlay)) and not self.product
        ]
        return max([self.dtype, *whole], key=lambda dtype: dtype.itemsize)

    def _needs_structure(self) -> bool:
        is_matrix = len(self.shape) == 2 and min(self.shape) > 1
        return is_matrix and (self.has_structure or not fits(self.shape, self._widest()))

    def overlay(self) -> Overlay:
        if self.product:
            left, right = self.operands
            if type(left) is Expression:
                return structured.overlay_of(self.value())
            if is_sparse(left) and not multiplying.fills_in(left, right):
                return structured.overlay_of(self.product(storage.converted(left, "csr"), right))
            if is_sparse(left) and not math.isfinite(self.background.magnitude):
                going_dense(self.shape, self.dtype, "an inf or a NaN spreads through the product")
            return Overlay.bare(self.shape, Product.of(left, right))
        parts = list(map(self._overlaid, self.operands))
        if not any(type(one) is Overlay for one in parts):
            first = next(k for k, one in enumerate(parts) if np.ndim(one))
            parts[first] = Overlay.bare(self.shape, Broadcast.of(parts[first]))
        return combined(self.function, *parts)

    def _overlaid(self, operand: Any) -> Any:
        if type(operand) is Expression:
            return operand.overlay()
        if type(operand) is np.ndarray and operand.shape == self.shape:
            going_dense(self.shape, operand.dtype, "a dense operand is copied")
        return Overlay.of_sparse(operand) if is_sparse(operand) else operand

    def _structured_value(self) -> Any:
        overlay = self.overlay()
        if self.has_structure or not fits(self.shape, self.dtype):
            return structured.settled(overlay)
        matrix = structured.as_sparse(overlay)
        why = "the result does not keep the zeros"
        return structured.densified(overlay, why) if matrix is None else matrix

    def value(self) -> Any:
        """A sparse array if that can be, else a dense one if it fits, else a structured one."""
        if self.product:
            if type(self.operands[0]) is Expression:
                return forced(self._in_one_step())
            if is_sparse(self.operands[0]) and not multiplying.fills_in(*self.operands):
                return self.product(*self.operands)
            if self._needs_structure():
                return self._structured_value()
            going_dense(self.shape, self.dtype, "no sparse mask can stand in for the product")
            if is_sparse(self.operands[0]) and math.isfinite(self.background.magnitude):
                return self.overlay().dense()
            return self.product(*self.operands)
        if self._needs_structure() and not (self.stays_sparse and storage.is_storable(self.dtype)):
            return self._structured_value()
        name = getattr(self.function, "func", self.function).__name__
        why = f"`{name}` does not keep the zeros here"
        if any(type(one) is Expression for one in self.operands) and not self.stays_sparse:
            # A product of sparse matrices is itself sparse, so this may be too.
            operands = [
                one.dense(why) if _may_lose_signs(one) and self._reads_sign(k) else forced(one)
                for k, one in enumerate(self.operands)
            ]
            if not any(map(is_sparse, operands)):
                return self.function(*operands)
            return Expression(self.function, operands).value()
        if next(self._matrices(), None) is None:
            going_dense(self.shape, self.dtype, "no sparse mask can stand in for the broadcast")
            return self.function(*self.operands)
        if len(self.shape) == 2 and storage.is_storable(self.dtype):
            if self.stays_sparse:
                return storage.with_data(*self.entries())
            if (lines := self._filled_lines()) is not None:
                return storage.with_data(*self.entries(lines))
        return self.dense(why)

    def dense(self, why: str, name: str = "") -> Any:
        """With no sparse step on the way, so that each zero has NumPy's sign."""
        going_dense(self.shape, self.dtype, why, name)
        return self.overlay().dense() if self._needs_structure() else self._dense()

    def _dense(self) -> Any:
        def dense(operand: Any) -> Any:
            if type(operand) is Expression:
                return operand._dense()
            if type(operand) is Overlay:
                return operand.dense()
            return storage.checked(operand).toarray() if is_sparse(operand) else operand

        if self.product:
            return np.asarray(dense(self.value()))
        return self.function(*map(dense, self.operands))


def is_pending(value: Any) -> bool:
    """Whether the value is a sparse or a structured matrix, or may become one."""
    return type(value) is Expression or is_sparse(value) or is_structured(value)


def forced(value: Any) -> Any:
    return value.value() if type(value) is Expression else value


def signed(value: Any) -> Any:
    """As `forced`, but dense if that is within the limit and a -0.0 would be lost otherwise."""
    if not _may_lose_signs(value) or not fits(value.shape, value.dtype):
        return forced(value)
    if (
        value.stays_sparse
        and not value._is_estimated
        and len(value.shape) == 2
        and storage.is_storable(value.dtype)
    ):
        pattern, entries = value.entries()
        if not any(map(has_negative_zero, (value.background, entries))):
            return storage.with_data(pattern, entries)
    return value.dense("a later operation reads the signs of the zeros")


def _may_lose_signs(operand: Any) -> bool:
    """A product's sums start from 0.0."""
    return type(operand) is Expression and not operand.product and operand.dtype.kind in "fc"


def _is_estimated(operand: Any) -> bool:
    return type(operand) is Expression and operand._is_estimated


def _background_of(operand: Any) -> Any:
    if type(operand) is Expression:
        return operand.background
    if is_sparse(operand):
        return np.zeros((1, 1), operand.dtype)
    return np.atleast_2d(operand) if np.ndim(operand) else operand
