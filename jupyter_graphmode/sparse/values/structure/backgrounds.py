"""Recipes for the elements of a matrix that are not stored.

A recipe is never rewritten by algebra, so each element comes out as NumPy would compute it. Nodes
and their arrays never change.
"""

from __future__ import annotations

import abc
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ....ops.python.numbers import OPERATOR_UFUNCS
from ...context import fits, shape_text
from .. import multiplying, storage
from ..storage import Array, is_sparse

Lines = slice | Array  # some rows, or some columns
WHOLE = slice(None)


class Background(abc.ABC):
    size = 1  # in nodes

    @property
    @abc.abstractmethod
    def dtype(self) -> np.dtype[Any]: ...

    @abc.abstractmethod
    def at(self, rows: Array, columns: Array) -> Array:
        """The elements at some places."""

    @abc.abstractmethod
    def part(self, rows: Lines, columns: Lines) -> Background: ...

    @abc.abstractmethod
    def transposed(self) -> Background: ...

    @abc.abstractmethod
    def dense(self) -> Array:
        """All the elements. An axis along which they do not vary may have length 1."""

    @abc.abstractmethod
    def describe(self) -> str: ...

    def leaves(self) -> Iterator[Background]:
        yield self


@dataclass(frozen=True, eq=False)
class Broadcast(Background):
    """A constant, a row or a column; or a whole matrix that is within the limit."""

    array: Array

    @staticmethod
    def of(value: Any) -> Broadcast:
        array = np.atleast_2d(value)
        if 1 in array.shape and array.tobytes() == array[:1, :1].tobytes() * array.size:
            array = array[:1, :1]
        return Broadcast(array.copy())

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(self.array.dtype)

    def at(self, rows: Array, columns: Array) -> Array:
        height, width = self.array.shape
        if min(height, width) > 1:
            return np.asarray(self.array[rows, columns])
        if self.array.size == 1:
            return np.broadcast_to(self.array[0], rows.shape)
        return np.asarray(self.array.ravel()[rows if height > 1 else columns])

    def part(self, rows: Lines, columns: Lines) -> Background:
        height, width = self.array.shape
        if min(height, width) > 1 and np.ndarray in (type(rows), type(columns)):
            return Gathered(self.array, np.arange(height)[rows], np.arange(width)[columns])
        array = self.array[rows if height > 1 else WHOLE]
        return Broadcast(array[:, columns if width > 1 else WHOLE])

    def transposed(self) -> Background:
        return Broadcast(self.array.T)

    def dense(self) -> Array:
        return self.array

    def describe(self) -> str:
        if self.array.size == 1:
            return _number(self.array.item())
        return {0: "row", 1: "column"}.get((*self.array.shape, 1).index(1), "matrix")


@dataclass(frozen=True, eq=False)
class Gathered(Background):
    """`table[np.ix_(rows, columns)]`, which may be much larger than the table."""

    table: Array
    rows: Array
    columns: Array

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(self.table.dtype)

    def at(self, rows: Array, columns: Array) -> Array:
        return np.asarray(self.table[self.rows[rows], self.columns[columns]])

    def part(self, rows: Lines, columns: Lines) -> Background:
        return Gathered(self.table, self.rows[rows], self.columns[columns])

    def transposed(self) -> Background:
        return Gathered(self.table.T, self.columns, self.rows)

    def dense(self) -> Array:
        return np.asarray(self.table[np.ix_(self.rows, self.columns)])

    def describe(self) -> str:
        return f"lines of a {shape_text(self.table.shape)} matrix"


@dataclass(frozen=True, eq=False)
class Product(Background):
    """`left @ right.T`, of two dense matrices or two canonical CSR ones."""

    left: Any
    right: Any

    @staticmethod
    def of(left: Any, right: Any) -> Product:
        """Of `left @ right`."""
        dtype = np.result_type(left.dtype, right.dtype)
        if is_sparse(left):
            return Product(
                *(storage.canonical(one, "csr").astype(dtype) for one in (left, right.T))
            )
        return Product(*(np.array(one, dtype, order="C") for one in (left, right.T)))

    @property
    def dtype(self) -> np.dtype[Any]:
        dtype: np.dtype[Any] = self.left.dtype
        return dtype

    def at(self, rows: Array, columns: Array) -> Array:
        return multiplying.sampled_product(self.left, self.right, rows, columns)

    def part(self, rows: Lines, columns: Lines) -> Background:
        pairs = (self.left, rows), (self.right, columns)
        return Product(*(one if lines is WHOLE else one[lines] for one, lines in pairs))

    def transposed(self) -> Background:
        return Product(self.right, self.left)

    def dense(self) -> Array:
        if not is_sparse(self.left):
            return np.asarray(self.left @ self.right.T)
        if self.left.nnz < self.right.nnz:  # SciPy converts the second operand
            return np.asarray((self.right @ self.left.T).toarray().T)
        return np.asarray((self.left @ self.right.T).toarray())

    def describe(self) -> str:
        return "sparse product" if is_sparse(self.left) else f"rank {self.left.shape[1]} product"


class Map(Background):
    """An elementwise function of backgrounds and numbers."""

    def __init__(self, function: Callable[..., Any], operands: Sequence[Any]) -> None:
        self.function, self.operands = function, operands
        self.size = 1 + sum(one.size for one in operands if isinstance(one, Background))
        self._dtype: np.dtype[Any] = self.applied(lambda one: np.zeros(0, one.dtype)).dtype

    @property
    def dtype(self) -> np.dtype[Any]:
        return self._dtype

    @property
    def operation(self) -> Any:
        """NumPy's function, however it was spelt."""
        function = getattr(self.function, "func", self.function)
        return np.absolute if function is abs else OPERATOR_UFUNCS.get(function, function)

    def _each(self, change: Callable[[Background], Any]) -> list[Any]:
        return [change(one) if isinstance(one, Background) else one for one in self.operands]

    def applied(self, values_of: Callable[[Background], Array]) -> Array:
        with np.errstate(all="ignore"):
            return np.asarray(self.function(*self._each(values_of)))

    def at(self, rows: Array, columns: Array) -> Array:
        return self.applied(lambda one: one.at(rows, columns))

    def part(self, rows: Lines, columns: Lines) -> Background:
        return Map(self.function, self._each(lambda one: one.part(rows, columns)))

    def transposed(self) -> Background:
        return Map(self.function, self._each(lambda one: one.transposed()))

    def dense(self) -> Array:
        return self.applied(lambda one: one.dense())

    def describe(self) -> str:
        parts = (one.describe() if isinstance(one, Background) else one for one in self.operands)
        shown = ", ".join(one if isinstance(one, str) else _number(one) for one in parts)
        return f"{self.operation.__name__}({shown})"

    def leaves(self) -> Iterator[Background]:
        for operand in self.operands:
            if isinstance(operand, Background):
                yield from operand.leaves()


def mapped(function: Callable[..., Any], operands: Sequence[Any]) -> Background:
    """It is computed now if that takes no more room than an operand does."""
    node = Map(function, operands)
    arrays = [one for one in operands if isinstance(one, Background)]
    if function is np.where and is_constant(operands[0]):
        chosen = operands[1 if operands[0].array.item() else 2]
        if isinstance(chosen, Background) and chosen.dtype == node.dtype:
            return chosen
        if not isinstance(chosen, Background):
            return Broadcast.of(node.applied(lambda one: one.at(*np.zeros((2, 1), int))))
    shapes = [one.array.shape for one in arrays if isinstance(one, Broadcast)]
    shape = np.broadcast_shapes(*shapes)
    is_small = math.prod(shape) in map(math.prod, shapes) and (
        1 in shape or fits(shape, node.dtype)
    )
    return Broadcast.of(node.dense()) if is_small and len(shapes) == len(arrays) else node


def is_constant(background: Any) -> bool:
    return isinstance(background, Broadcast) and background.array.size == 1


def _number(value: Any) -> str:
    return f"{value:.4g}" if isinstance(value, float | complex | np.inexact) else str(value)
