"""Transposes, copies, diagonals, triangles and stacking."""

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from ..values import storage, views
from ..values.expressions import Expression, forced, is_pending
from ..values.storage import Array, Matrix, is_sparse
from ..values.structure import structured
from ..values.structure.backgrounds import Broadcast
from ..values.structure.overlays import Overlay, with_block
from ..values.structure.structured import Structured, is_structured
from . import elementwise, indexing
from .table import ATTRIBUTES, rule


def _transposed(matrix: Matrix) -> Matrix:
    return Structured(matrix.overlay.T) if is_structured(matrix) else storage.as_array(matrix).T


@rule(np.transpose, np.matrix_transpose, "transpose", structured=True)
def transpose(a: Matrix, *axes: Any) -> Any:
    if axes not in ((), (None,), (1, 0), ((1, 0),), ([1, 0],)):
        return NotImplemented
    return views.tracked(
        _transposed(a), a, _transposed, lambda base, view: views.assign(base, _transposed(view))
    )


@rule(np.swapaxes, "swapaxes", structured=True)
def swapaxes(a: Matrix, axis1: int, axis2: int) -> Any:
    return a if normalize_axis_index(axis1, 2) == normalize_axis_index(axis2, 2) else transpose(a)


@rule(np.reshape, "reshape")
def reshape(a: Matrix, *shape: Any) -> Any:
    old, new = a.shape, np.broadcast_to(False, a.shape).reshape(*shape).shape
    if len(new) != 2:
        return NotImplemented
    return views.reshaped(
        _reshaped(a, new),
        a,
        lambda base: _reshaped(base, new),
        lambda base, view: storage.overwrite(base, _reshaped(view, old)),
    )


def _reshaped(matrix: Matrix, shape: tuple[int, ...]) -> Matrix:
    return storage.canonical(matrix).reshape(shape).tocsr(copy=True)


@rule("resize", dense=True)
def resize(a: Matrix, *shape: Any, refcheck: bool = True) -> None:
    """As an ndarray's, which keeps the elements in order. SciPy's keeps them in their places."""
    if shape in ((), (None,)):
        return
    new = np.broadcast_to(False, shape[0] if len(shape) == 1 else shape).shape
    if len(new) != 2 or not views.stands_alone(a):
        raise views.fixed_outline("resize")
    old = storage.canonical(a)
    rows, columns = storage.coordinates(old)
    places = rows.astype(np.int64) * a.shape[1] + columns
    kept = places < math.prod(new)
    rows, columns = np.divmod(places[kept], new[1])
    storage.overwrite(a, storage.from_entries(old.data[kept], rows, columns, new))


@rule(np.copy, "copy", structured=True)
def copy(a: Matrix) -> Matrix:
    return Structured(a.overlay) if is_structured(a) else storage.as_array(a).copy()


@rule(np.array, structured=True)
def array(object: Matrix, dtype: Any = None) -> Any:
    return copy(object) if dtype is None else elementwise.astype(object, dtype)


@rule(np.asarray, np.asanyarray, np.ascontiguousarray, np.atleast_2d, structured=True)
def asarray(a: Matrix, dtype: Any = None) -> Any:
    return a if dtype is None else elementwise.astype(a, dtype, copy=False)


def _part(a: Matrix, name: str) -> Matrix:
    def read(matrix: Matrix) -> Matrix:
        return Expression(getattr(np, name), [matrix]).value()

    def write(matrix: Matrix, part: Matrix) -> None:
        def replaced(old: Array, new: Array) -> Array:
            setattr(old := old.copy(), name, new)
            return old

        views.assign(matrix, Expression(replaced, [matrix, part]).value())

    return views.tracked(read(a), a, read, write)


@rule(np.real, structured=True)
def real(val: Matrix) -> Matrix:
    return _part(val, "real") if val.dtype.kind == "c" else val


@rule(np.imag, structured=True)
def imag(val: Matrix) -> Matrix:
    return _part(val, "imag") if val.dtype.kind == "c" else sp.csr_array(val.shape, dtype=val.dtype)


ATTRIBUTES.update(
    T=transpose,
    mT=transpose,
    real=real,
    imag=imag,
    size=lambda a: math.prod(map(int, a.shape)),
    itemsize=lambda a: a.dtype.itemsize,
    nbytes=lambda a: math.prod(map(int, a.shape)) * a.dtype.itemsize,
)


def _diagonal_of(matrix: Any, offset: int) -> Any:
    if is_sparse(matrix):
        return storage.as_array(matrix).diagonal(offset)
    rows = np.arange(max(-offset, 0), min(matrix.shape[0], matrix.shape[1] - offset))
    return (matrix.overlay if is_structured(matrix) else matrix).at(rows, rows + offset)


@rule(np.diagonal, "diagonal", lazy=True)
def diagonal(a: Matrix, offset: int = 0) -> Any:
    def read(matrix: Matrix) -> Any:
        return _diagonal_of(matrix, operator.index(offset))

    if type(a) is Expression and len(a.shape) != 2:
        return NotImplemented
    if type(a) is Expression:
        line = read(a)
        line.flags.writeable = False
        return line
    return views.tracked(read(a), a, read, None)


def writeable_diagonal(a: Matrix) -> Any:
    return views.tracked(diagonal(a).copy(), a, diagonal, _set_diagonal)


def _set_diagonal(a: Matrix, values: Any) -> None:
    steps = np.arange(min(a.shape))
    indexing.store(a, (steps, steps), np.resize(values, len(steps)))


@rule(np.fill_diagonal, dense=True, structured=True)
def fill_diagonal(a: Matrix, val: Any) -> Any:
    if is_pending(val) or not np.size(val):
        return NotImplemented
    _set_diagonal(a, val)
    return views.written(a)


@rule(np.trace, "trace", dense=True, lazy=True)
def trace(a: Matrix, offset: int = 0) -> Any:
    return diagonal(a, offset).sum() if len(a.shape) == 2 else NotImplemented


def _triangle(matrix: Matrix, keeps: Any, k: int) -> Matrix:
    if is_structured(matrix):
        kept = Expression(keeps, [np.arange(matrix.shape[1]) - k, np.c_[: matrix.shape[0]]])
        return Expression(np.where, [kept, matrix, matrix.dtype.type(0)])
    matrix = storage.canonical(matrix)
    rows, columns = storage.coordinates(matrix)
    zero = matrix.dtype.type(0)
    return storage.with_data(matrix, np.where(keeps(columns - rows, k), matrix.data, zero))


@rule(np.triu, structured=True)
def triu(m: Matrix, k: int = 0) -> Matrix:
    return _triangle(m, np.greater_equal, k)


@rule(np.tril, structured=True)
def tril(m: Matrix, k: int = 0) -> Matrix:
    return _triangle(m, np.less_equal, k)


@rule(np.concatenate, anywhere=True, structured=True)
def concatenate(arrays: Any, /, axis: Any = 0) -> Any:
    if type(arrays) not in (list, tuple) or axis is None:
        return NotImplemented
    parts = [elementwise.operand(forced(one)) for one in arrays]
    if any(np.ndim(one) != 2 or not storage.is_storable(one.dtype) for one in parts):
        return NotImplemented
    axis, dtype = normalize_axis_index(axis, 2), np.result_type(*(one.dtype for one in parts))
    if not any(map(is_pending, parts)):
        return np.concatenate(parts, axis)
    if any(map(is_structured, parts)):
        return _joined(parts, axis, dtype)
    blocks = [
        storage.canonical(one, "csr") if is_sparse(one) else sp.csr_array(one) for one in parts
    ]
    return (sp.hstack if axis else sp.vstack)([one.astype(dtype) for one in blocks], "csr")


def _joined(parts: list[Any], axis: int, dtype: np.dtype[Any]) -> Any:
    if len({one.shape[1 - axis] for one in parts}) > 1:
        raise ValueError(f"the arrays to concatenate differ in the length of axis {1 - axis}")
    edges, across = np.cumsum([0, *(one.shape[axis] for one in parts)]), parts[0].shape[1 - axis]
    order = slice(None, None, -1 if axis else 1)
    shape = (across, int(edges[-1])) if axis else (int(edges[-1]), across)
    whole = Overlay.bare(shape, Broadcast.of(dtype.type(0)))
    for start, stop, part in zip(edges, edges[1:], parts, strict=False):
        block = structured.overlay_of(sp.csr_array(part) if type(part) is np.ndarray else part)
        rows, columns = (np.arange(start, stop), np.arange(across))[order]
        whole = with_block(whole, rows, columns, structured.cast(block, dtype))
    return structured.settled(whole)


def _as_matrices(arrays: Any, vector_shape: tuple[int, int]) -> Any:
    if type(arrays) not in (list, tuple):
        return None
    return [np.reshape(one, vector_shape) if len(np.shape(one)) < 2 else one for one in arrays]


@rule(np.vstack, anywhere=True, structured=True)
def vstack(tup: Any) -> Any:
    return concatenate(_as_matrices(tup, (1, -1)), 0)


@rule(np.hstack, anywhere=True, structured=True)
def hstack(tup: Any) -> Any:
    return concatenate(tup, 1)


@rule(np.column_stack, anywhere=True, structured=True)
def column_stack(tup: Any) -> Any:
    return concatenate(_as_matrices(tup, (-1, 1)), 1)


@rule(np.append, anywhere=True, structured=True)
def append(arr: Any, values: Any, axis: Any = None) -> Any:
    return concatenate([arr, values], axis)


@rule(np.block, anywhere=True, structured=True)
def block(arrays: Any) -> Any:
    if type(arrays) is not list:
        return NotImplemented
    rows: Sequence[Any] = arrays if all(type(row) is list for row in arrays) else [arrays]
    if any(type(one) in (list, tuple) for row in rows for one in row):
        return NotImplemented
    joined = [concatenate(_as_matrices(row, (1, -1)), 1) for row in rows]
    return concatenate(joined, 0)


@rule(np.take, "take", structured=True)
def take(a: Matrix, indices: Any, axis: Any = None) -> Any:
    if axis is None or np.ndim(indices) != 1 or np.asarray(indices).dtype.kind not in "iu":
        return NotImplemented
    return indexing.get_item(
        a, (*[slice(None)] * normalize_axis_index(axis, 2), np.asarray(indices))
    )


@rule(np.take_along_axis, dense=True, structured=True)
def take_along_axis(arr: Matrix, indices: Any, axis: Any = -1) -> Any:
    if axis is None or type(indices) is not np.ndarray or indices.ndim != 2:
        return NotImplemented
    if normalize_axis_index(axis, 2):
        index = np.c_[: arr.shape[0]], indices
    else:
        index = indices, np.arange(arr.shape[1])
    result = indexing.get_item(arr, index) if indices.dtype.kind in "iu" else NotImplemented
    return result.toarray() if is_pending(result) else result


def _along(a: Matrix, axis: Any, reorder: Callable[[Array], Array]) -> Any:
    if not isinstance(axis, int):
        return NotImplemented
    return take(a, reorder(np.arange(a.shape[normalize_axis_index(axis, 2)])), axis)


@rule(np.flip, structured=True)
def flip(m: Matrix, axis: Any = None) -> Any:
    axes = normalize_axis_tuple((0, 1) if axis is None else axis, 2)
    return indexing.get_item(m, tuple(slice(None, None, -1 if k in axes else 1) for k in (0, 1)))


rule(np.flipud, structured=True)(lambda m: flip(m, 0))
rule(np.fliplr, structured=True)(lambda m: flip(m, 1))


@rule(np.roll, structured=True)
def roll(a: Matrix, shift: Any, axis: Any = None) -> Any:
    return _along(a, axis, lambda lines: np.roll(lines, shift))


@rule(np.delete, structured=True)
def delete(arr: Matrix, obj: Any, axis: Any = None) -> Any:
    return _along(arr, axis, lambda lines: np.delete(lines, obj))


def _lines_of(a: Any, rows: Array, columns: Array) -> Any:
    return (indexing.get_item if is_pending(a) else indexing.gathered)(a, np.ix_(rows, columns))


@rule(np.repeat, "repeat", lazy=True, anywhere=True)
def repeat(a: Any, repeats: Any, axis: Any = None) -> Any:
    if np.ndim(a := elementwise.operand(forced(a))) != 2 or not isinstance(axis, int):
        return NotImplemented
    lines, axis = list(map(np.arange, a.shape)), normalize_axis_index(axis, 2)
    lines[axis] = np.repeat(lines[axis], repeats)
    return _lines_of(a, *lines)


@rule(np.tile, lazy=True, anywhere=True)
def tile(A: Any, reps: Any) -> Any:
    a, counts = elementwise.operand(forced(A)), (1, *np.atleast_1d(reps))
    if np.ndim(a) not in (1, 2) or max(a.ndim, len(counts) - 1) != 2:
        return NotImplemented
    a = a if is_pending(a) else np.atleast_2d(a)
    return _lines_of(a, *map(np.tile, map(np.arange, a.shape), counts[-2:]))


@rule(np.diff, structured=True)
def diff(a: Matrix, *, axis: int = -1) -> Any:
    later, earlier = (_along(a, axis, ends) for ends in (lambda x: x[1:], lambda x: x[:-1]))
    return elementwise.apply(np.not_equal if a.dtype == bool else np.subtract, later, earlier)
