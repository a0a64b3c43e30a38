"""Reading, building and converting SciPy's matrices.

SciPy's compiled code trusts its indices, so whatever is handed to it has been through `checked`.
"""

import weakref
from typing import Any

import numpy as np
import scipy.sparse as sp

from ...ops.scipy.sparse.checking import checked as checked
from ..context import going_dense, note
from ..formats import FORMATS, ArgType

Matrix = Any  # SciPy has no type annotations
Array = np.ndarray[Any, Any]

SPARSE = (sp.sparray, sp.spmatrix)
CLASSES = {"csr": sp.csr_array, "csc": sp.csc_array, "coo": sp.coo_array}

DENSIFYING = ("toarray", "todense")  # the methods

# What stands in for `np.zeros` or `np.eye` is ours, and may change its format as it is filled.
_OURS: weakref.WeakValueDictionary[int, Matrix] = weakref.WeakValueDictionary()


def is_sparse(value: object) -> bool:
    return isinstance(value, SPARSE)


def is_storable(dtype: np.dtype[Any]) -> bool:
    return dtype.kind in "biufc" and dtype != np.float16 and dtype.isnative


def arg_type_of(value: Any) -> ArgType:
    if not is_sparse(value):
        return ArgType.NONSPARSE
    return ArgType(value.format) if value.format in FORMATS else ArgType.CSR


def bytes_of(matrix: Matrix) -> int:
    if matrix.format not in FORMATS:
        return int(matrix.nnz * (matrix.dtype.itemsize + 8))
    indices = matrix.coords if matrix.format == "coo" else (matrix.indices, matrix.indptr)
    return int(sum(part.nbytes for part in (matrix.data, *indices)))


def converted(value: Any, format: str) -> Matrix:
    """A sparse array of that format, which may be the value itself or share its memory."""
    if is_sparse(value) and checked(value).format == format:
        return value if type(value) is CLASSES[format] else CLASSES[format](value)
    origin = value.format if is_sparse(value) else "dense"
    result = CLASSES[format](checked(value.tocsr()) if origin == "lil" else value)
    note("conversion", f"{origin} to {format}", bytes_of(result))
    return result


def as_array(matrix: Matrix) -> Matrix:
    """A CSR, CSC or COO array, perhaps with duplicates."""
    if matrix.format == "lil" and id(matrix) in _OURS:
        become(matrix, matrix.tocsr())
    return converted(matrix, arg_type_of(matrix).value)


def compressed_format(matrix: Matrix) -> str:
    return "csc" if matrix.format == "csc" else "csr"


def canonical(matrix: Matrix, format: str = "") -> Matrix:
    """A CSR or CSC array with sorted indices and no duplicates. The matrix is left as it is."""
    if matrix.format == "lil":
        matrix = as_array(matrix)
    result = converted(matrix, format or compressed_format(matrix))
    if not result.has_canonical_format or len(result.data) != result.nnz:
        result = result.copy()
        result.sum_duplicates()
    return result


def densified(matrix: Matrix, why: str, name: str = "") -> Array:
    going_dense(matrix.shape, matrix.dtype, why, name)
    return np.asarray(checked(as_array(matrix) if matrix.ndim == 2 else matrix).toarray(order="C"))


def with_data(matrix: Matrix, data: Array) -> Matrix:
    """A new array of a canonical one's pattern, less the entries where `data` is zero."""
    result = type(matrix)((data, matrix.indices, matrix.indptr), shape=matrix.shape, copy=True)
    result.has_canonical_format = True
    result.eliminate_zeros()
    return result


def coordinates(matrix: Matrix) -> tuple[Array, Array]:
    """The row and the column of each entry of a CSR or CSC array."""
    lengths = np.diff(matrix.indptr)
    major = np.repeat(np.arange(len(lengths), dtype=matrix.indices.dtype), lengths)
    return (major, matrix.indices) if matrix.format == "csr" else (matrix.indices, major)


def from_entries(data: Array, rows: Array, columns: Array, shape: tuple[int, ...]) -> Matrix:
    kept = data != 0
    return sp.csr_array((data[kept], (rows[kept], columns[kept])), shape=shape)


def sampled(matrix: Matrix, rows: Array, columns: Array) -> Array:
    """The elements of a canonical array at some places, which lie within its bounds."""
    if not rows.size:
        return np.zeros(0, matrix.dtype)
    return np.asarray(matrix[rows, columns])


def unrepeated(value: Any) -> Any:
    """A dense array with one line for each axis that it is broadcast along."""
    if type(value) is not np.ndarray or all(value.strides):
        return value
    return value[tuple(slice(None if stride else 1) for stride in value.strides)]


def unsigned_zeros(values: Array) -> Array:
    """As `toarray` gives them, which adds the entries to zeros."""
    kind = values.dtype.kind
    return values + 0 if kind == "c" or (kind == "f" and not values.all()) else values


def same_pattern(left: Matrix, right: Matrix) -> bool:
    return left is right or (
        np.array_equal(left.indptr, right.indptr) and np.array_equal(left.indices, right.indices)
    )


def pattern_of(matrix: Matrix, dtype: Any = bool) -> Matrix:
    parts = np.ones(matrix.nnz, dtype), matrix.indices, matrix.indptr
    return type(matrix)(parts, shape=matrix.shape)


def narrowed(matrix: Matrix) -> Matrix:
    """A compressed one with indices of its own, in 32 bits if they fit."""
    width = np.int32 if max(*matrix.shape, matrix.nnz) < 2**31 else np.int64
    parts = matrix.data, matrix.indices.astype(width), matrix.indptr.astype(width)
    return type(matrix)(parts, shape=matrix.shape)


def numbered(matrix: Matrix) -> Matrix:
    """The pattern with its entries counted from 1, so that SciPy can say which went where."""
    numbers = np.arange(1, matrix.nnz + 1, dtype=matrix.indptr.dtype)
    return type(matrix)((numbers, matrix.indices, matrix.indptr), shape=matrix.shape)


def ours(matrix: Matrix) -> Matrix:
    _OURS[id(matrix)] = matrix
    return matrix


def ready_for_insertions(matrix: Matrix) -> None:
    if id(matrix) in _OURS and matrix.format != "lil":
        become(matrix, checked(matrix).tolil())


def become(target: Matrix, source: Matrix) -> None:
    target.__class__, target.__dict__ = type(source), dict(vars(source))


def overwrite(target: Matrix, value: Any, copy: bool = True) -> None:
    """Give a matrix new elements. It keeps its identity, class and dtype."""
    source = sp.csr_array(value) if isinstance(value, np.ndarray) else value
    kind = sp.csr_array if id(target) in _OURS else type(target)
    become(target, kind(source.astype(target.dtype, copy=copy)))
