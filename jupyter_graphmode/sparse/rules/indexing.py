"""Subscripts and assignment, with NumPy's shapes and NumPy's choice between a view and a copy."""

import math
import operator
from typing import Any

import numpy as np
import scipy.sparse as sp

from ..context import fits, require_room, settings
from ..values import storage, views
from ..values.expressions import Expression, forced, is_pending
from ..values.storage import Array, Matrix, is_sparse
from ..values.structure import structured
from ..values.structure.backgrounds import WHOLE, Broadcast, Lines
from ..values.structure.overlays import Overlay, with_block, with_points
from ..values.structure.structured import Structured, is_structured
from .table import rule

Part = int | slice | Array  # the index along one axis, within bounds and not negative

_BY_ELEMENT = ("dok", "lil")
_INTEGERS = frozenset({int, np.int32, np.int64})


@rule(np.nonzero, "nonzero", dense=True, structured=True)
def nonzero(a: Matrix) -> tuple[Array, Array]:
    if is_structured(a):
        return structured.nonzero(a.overlay)
    matrix = storage.canonical(a, "csr")
    rows, columns = storage.coordinates(matrix)
    kept = matrix.data != 0
    return rows[kept].astype(np.intp), columns[kept].astype(np.intp)


@rule(np.argwhere, dense=True, structured=True)
def argwhere(a: Matrix) -> Array:
    return np.transpose(nonzero(a))


@rule(np.flatnonzero, dense=True, structured=True)
def flatnonzero(a: Matrix) -> Any:
    return np.ravel_multi_index(nonzero(a), a.shape)


def is_mask(index: Any, shape: tuple[int, ...]) -> bool:
    is_array = is_pending(index) or type(index) is np.ndarray
    return is_array and index.dtype == bool and index.shape == shape and len(shape) == 2


def places_of(mask: Any) -> tuple[Array, ...]:
    mask = forced(mask)
    return nonzero(mask) if is_pending(mask) else np.nonzero(mask)


def _part(index: Any, axis: int, extent: int) -> Part | None:
    if isinstance(index, slice):
        return index
    if is_pending(index):
        return None
    is_integer = isinstance(index, int | np.integer) and not isinstance(index, bool)
    if is_integer and -extent <= index < extent:
        return int(index) % extent
    array = np.asarray(index, np.intp if isinstance(index, list) and not index else None)
    if array.dtype == bool and array.ndim == 1:
        if len(array) != extent:
            raise IndexError(
                f"boolean index did not match indexed array along axis {axis}; size of axis is "
                f"{extent} but size of corresponding boolean axis is {len(array)}"
            )
        return np.flatnonzero(array)
    if array.dtype.kind not in "iu":
        return None
    if (outside := array[(array < -extent) | (array >= extent)]).size:
        raise IndexError(f"index {outside[0]} is out of bounds for axis {axis} with size {extent}")
    return array.astype(np.intp) % extent if array.ndim else int(array) % extent


def _parts(shape: tuple[int, int], index: Any) -> tuple[Part, Part] | None:
    """None for an index that only the dense array can take, or refuse."""
    if is_mask(index, shape):
        index = places_of(index)
    given = list(index) if isinstance(index, tuple) else [index]
    dots = [at for at, one in enumerate(given) if one is ...]
    if len(dots) == 1 and len(given) < 3:
        given[dots[0] : dots[0] + 1] = [WHOLE] * (3 - len(given))
    if len(given) > 2:
        return None
    given += [WHOLE] * (2 - len(given))
    row, column = _part(given[0], 0, shape[0]), _part(given[1], 1, shape[1])
    return None if row is None or column is None else (row, column)


def _block(row: Part, column: Part) -> tuple[Any, Any] | None:
    """The rows and the columns, if the index takes each of the one with each of the other."""
    if isinstance(row, np.ndarray) and isinstance(column, np.ndarray):
        is_grid = row.shape[1:] == (1,) and column.shape[:-1] in ((), (1,))
        return (row.ravel(), column.ravel()) if is_grid else None
    is_flat = all(isinstance(one, slice) or np.ndim(one) == 1 for one in (row, column))
    return (row, column) if is_flat else None


def _points(row: Any, column: Any) -> list[Array]:
    try:
        shape = np.broadcast_shapes(np.shape(row), np.shape(column))
    except ValueError:
        raise IndexError(
            "shape mismatch: indexing arrays could not be broadcast together with shapes "
            f"{np.shape(row)} {np.shape(column)}"
        ) from None
    if math.prod(shape) > max(np.size(row), np.size(column)):
        require_room(shape, np.intp, "the subscript takes that many elements")
    return [np.broadcast_to(one, shape) for one in (row, column)]


def _stored_line(matrix: Matrix, line: int) -> tuple[Array, Array]:
    """A row of a CSR matrix or a column of a CSC one, without a look at all the others."""
    start, stop = matrix.indptr[line : line + 2]
    indices, extent = matrix.indices[start:stop], matrix.shape[matrix.format == "csr"]
    is_in_bounds = not len(indices) or 0 <= indices.min() <= indices.max() < extent
    if not (is_in_bounds and 0 <= start <= stop <= len(matrix.data)):
        storage.checked(matrix)
    return indices, matrix.data[start:stop]


def _element(matrix: Matrix, row: int, column: int) -> Any:
    if matrix.format in _BY_ELEMENT:  # SciPy's own subscript would check the index again, slowly
        return matrix.dtype.type(matrix._get_intXint(row, column))
    if matrix.format not in ("csr", "csc"):
        matrix = storage.canonical(matrix)
    line, within = (row, column) if matrix.format == "csr" else (column, row)
    indices, data = _stored_line(matrix, line)
    return data[indices == within].sum(dtype=matrix.dtype)


def _line(matrix: Matrix, axis: int, line: int) -> Array:
    if matrix.format == ("csr", "csc")[axis]:
        indices, data = _stored_line(matrix, line)
    else:
        entries = storage.as_array(matrix).tocoo(copy=False)
        chosen = entries.coords[axis] == line
        indices, data = entries.coords[1 - axis][chosen], entries.data[chosen]
    result = np.zeros(matrix.shape[1 - axis], matrix.dtype)
    np.add.at(result, indices, data)
    return result


def _lines(part: Part) -> Lines:
    if isinstance(part, slice):
        return WHOLE if part == WHOLE else part
    return np.atleast_1d(part)


def _load_structured(overlay: Overlay, row: Part, column: Part) -> Any:
    if block := _block(row, column):
        part = overlay.part(*map(_lines, block))
        is_view = isinstance(row, slice) and isinstance(column, slice)
        return structured.smallest(part, stays_structured=is_view)
    if not isinstance(row, slice) and not isinstance(column, slice):
        rows, columns = _points(row, column)
        return overlay.at(rows.ravel(), columns.ravel()).reshape(rows.shape)[()]
    if isinstance(row, int) or isinstance(column, int):
        return overlay.part(_lines(row), _lines(column)).dense().ravel()
    return NotImplemented


def gathered(table: Array, index: Any) -> Any:
    """Rows and columns of a dense matrix that make one past the limit."""
    parts = _parts(table.shape, index) if table.ndim == 2 and table.dtype.kind in "biufc" else None
    if not parts or not _block(*parts):
        return NotImplemented
    return _load_structured(structured.overlay_of(table), *parts)


def _load(matrix: Matrix, row: Part, column: Part) -> Any:
    if is_structured(matrix):
        return _load_structured(matrix.overlay, row, column)
    if isinstance(row, int):
        if isinstance(column, int):
            return _element(matrix, row, column)
        return _line(matrix, 0, row)[column]
    if isinstance(column, int):
        return _line(matrix, 1, column)[row]
    matrix = storage.canonical(matrix)
    if block := _block(row, column):
        return matrix[block[0], :][:, block[1]]
    if isinstance(row, slice) or isinstance(column, slice):
        return NotImplemented
    rows, columns = _points(row, column)
    return storage.sampled(matrix, rows.ravel(), columns.ravel()).reshape(rows.shape)


def _is_element(matrix: Matrix, index: Any) -> bool:
    """The commonest subscript in a loop, which needs none of `_parts`."""
    if type(index) is not tuple or len(index) != 2 or not is_sparse(matrix):
        return False
    (row, column), (height, width) = index, matrix.shape
    are_integers = type(row) in _INTEGERS and type(column) in _INTEGERS
    return are_integers and 0 <= row < height and 0 <= column < width


def get_item(matrix: Matrix, index: Any) -> Any:
    if _is_element(matrix, index):
        return _element(matrix, int(index[0]), int(index[1]))
    given = index if isinstance(index, tuple) else (index,)
    if any(one is None for one in given):
        if sum(one is not None for one in given) == 2:
            given = tuple(WHOLE if one is ... else one for one in given)
        kept = tuple(one for one in given if one is not None)
        if {*map(type, kept)} - {int, slice, np.intp} or all(type(one) is slice for one in kept):
            return NotImplemented
        inserted = tuple(one and WHOLE for one in given if one is None or type(one) is slice)
        line = get_item(matrix, kept)
        return line[inserted] if isinstance(line, np.ndarray) else NotImplemented
    parts = _parts(matrix.shape, index)
    if parts is None:
        return NotImplemented
    result = _load(matrix, *parts)
    if any(isinstance(one, np.ndarray) for one in parts) or isinstance(result, np.generic):
        return result
    return views.tracked(
        result, matrix, lambda base: _load(base, *parts), lambda base, new: store(base, parts, new)
    )


def _cast(value: Any, dtype: np.dtype[Any]) -> Array:
    value = value.toarray() if is_structured(value) else value
    if is_sparse(value):
        value = storage.densified(value, "the value is spread over the places that it is stored to")
    result = np.empty(np.shape(value), dtype)
    result[...] = value
    return result


def _fitted(value: Array, shape: tuple[int, ...]) -> Array:
    while value.ndim > len(shape) and len(value) == 1:
        value = value[0]
    try:
        return np.broadcast_to(value, shape)
    except ValueError:
        raise ValueError(
            f"could not broadcast input array from shape {value.shape} into shape {shape}"
        ) from None


def _last_of_each(keys: Array) -> Array:
    """Where an index repeats, the last value stays."""
    is_last = np.zeros(len(keys), bool)
    is_last[len(keys) - 1 - np.unique(keys[::-1], return_index=True)[1]] = True
    return is_last


def _store_points(matrix: Matrix, rows: Array, columns: Array, value: Any) -> None:
    data = _fitted(_cast(value, matrix.dtype), rows.shape).ravel()
    if is_structured(matrix):
        overlay = with_points(matrix.overlay, rows.ravel(), columns.ravel(), data)
        return views.assign(matrix, Structured(overlay))
    last = _last_of_each(np.ravel_multi_index((rows.ravel(), columns.ravel()), matrix.shape))
    data, rows, columns = data[last], rows.ravel()[last], columns.ravel()[last]
    new = storage.canonical(matrix).copy()
    numbers = storage.sampled(storage.numbered(new), rows, columns)
    new.data[numbers[numbers > 0] - 1] = data[numbers > 0]
    return _add_entries(matrix, new, np.where(numbers, new.dtype.type(0), data), rows, columns)


def _add_entries(matrix: Matrix, new: Matrix, data: Array, rows: Array, columns: Array) -> None:
    """The matrix becomes `new`, which it takes over, with entries where that has zeros."""
    new.eliminate_zeros()
    width = new.indices.dtype if max(new.shape) < 2**31 else np.int64
    added = storage.from_entries(data, rows.astype(width), columns.astype(width), new.shape)
    storage.overwrite(matrix, new + added if added.nnz else new, copy=False)


def _store_structured(matrix: Matrix, rows: Array, columns: Array, value: Any) -> None:
    """The value is a matrix of the block's shape, or an array that broadcasts to it."""
    shape, old = (len(rows), len(columns)), structured.overlay_of(matrix)
    if is_pending(value):
        block = structured.cast(structured.overlay_of(value), matrix.dtype)
    else:
        block = Overlay.bare(shape, Broadcast.of(value))
    new = with_block(old, rows, columns, block)
    if not isinstance(new.background, Broadcast) and not _is_too_many(shape):
        new = _with_changes(old, rows, columns, block.dense())
    views.assign(matrix, structured.settled(new))


def _with_changes(old: Overlay, rows: Array, columns: Array, block: Array) -> Overlay:
    """A write to one element of a row comes back as the whole row, which must not be stored."""
    bits = f"V{block.itemsize}"
    is_new = block.view(bits) != old.part(rows, columns).dense().view(bits)
    down, across = np.nonzero(is_new & _last_of_each(rows)[:, None] & _last_of_each(columns))
    require_room((len(old.values) + len(down),), old.dtype, "a write adds to the stored entries")
    return with_points(old, rows[down], columns[across], block[down, across])


def _is_too_many(shape: tuple[int, ...]) -> bool:
    return math.prod(shape) * structured.BYTES_TO_FILL > settings().limit


def _store_block(matrix: Matrix, row: Part, column: Part, value: Any) -> None:
    lines = [np.arange(n)[part] for n, part in zip(matrix.shape, (row, column), strict=True)]
    rows, columns = map(np.atleast_1d, lines)
    shape = len(rows), len(columns)
    if is_pending(value) and value.shape == shape and lines[0].ndim == lines[1].ndim == 1:
        if is_structured(matrix) or is_structured(value):
            return _store_structured(matrix, rows, columns, value)
        block = storage.canonical(value).astype(matrix.dtype).tocoo()
    else:
        given = _cast(value, matrix.dtype)
        spread = _fitted(given, (*lines[0].shape, *lines[1].shape)).reshape(shape)
        fills_in = given.any() and _is_too_many(shape) and not fits(matrix.shape, matrix.dtype)
        if is_structured(matrix) or fills_in:
            return _store_structured(matrix, rows, columns, storage.unrepeated(spread))
        block = sp.coo_array(spread if given.any() else shape, dtype=matrix.dtype)
    last = _last_of_each(rows)[block.row] & _last_of_each(columns)[block.col]
    new = storage.canonical(matrix).copy()
    old_rows, old_columns = storage.coordinates(new)
    is_row, is_column = (np.zeros(extent, bool) for extent in new.shape)
    is_row[rows] = is_column[columns] = True
    new.data[is_row[old_rows] & is_column[old_columns]] = 0
    return _add_entries(
        matrix, new, block.data[last], rows[block.row[last]], columns[block.col[last]]
    )


def _store_element(matrix: Matrix, row: int, column: int, value: Any) -> None:
    cell = np.empty((1, 1), matrix.dtype)
    cell[0, 0] = value
    storage.ready_for_insertions(matrix)
    if matrix.format in _BY_ELEMENT:
        matrix._set_intXint(row, column, cell[0, 0])
    elif cell.tobytes() != _element(matrix, row, column).tobytes():
        _store_points(matrix, np.array([row]), np.array([column]), cell[0])


def store(matrix: Matrix, index: Any, value: Any) -> Any:
    """`matrix[index] = value`, unknown to the matrix's views."""
    value = forced(value)
    if _is_element(matrix, index):
        return _store_element(matrix, int(index[0]), int(index[1]), value)
    if is_mask(index, matrix.shape) and not np.shape(value):
        chosen = Expression(np.where, [index, _cast(value, matrix.dtype), matrix])
        return views.assign(matrix, chosen.value())
    parts = _parts(matrix.shape, index)
    if parts is None:
        return NotImplemented
    row, column = parts
    has_slice = isinstance(row, slice) or isinstance(column, slice)
    if isinstance(row, int) and isinstance(column, int) and is_sparse(matrix):
        return _store_element(matrix, row, column, value)
    if block := _block(row, column):
        return _store_block(matrix, *block, value)
    if not has_slice:
        rows, columns = _points(row, column)
        return _store_points(matrix, rows, columns, value)
    if isinstance(row, int) or isinstance(column, int):
        return _store_block(matrix, row, column, value)
    return NotImplemented


def set_item(matrix: Matrix, index: Any, value: Any) -> Any:
    if store(matrix, index, value) is NotImplemented:
        return NotImplemented
    return views.written(matrix)


@rule(np.add.at, dense=True)
def add_at(a: Matrix, indices: Any, b: Any, /) -> Any:
    parts = _parts(a.shape, indices)
    if parts is None or any(isinstance(one, slice) for one in parts) or is_sparse(b):
        return NotImplemented
    rows, columns = _points(*parts)
    keys, which = np.unique(np.ravel_multi_index((rows, columns), a.shape), return_inverse=True)
    places = np.unravel_index(keys, a.shape)
    totals = storage.sampled(storage.canonical(a), *places)
    np.add.at(totals, which.reshape(rows.shape), b)
    return set_item(a, places, totals)


@rule("fill", dense=True, structured=True)
def fill(a: Matrix, value: Any) -> Any:
    return NotImplemented if np.shape(value) else set_item(a, ..., value)


@rule("item", dense=True, structured=True)
def item(a: Matrix, *index: Any) -> Any:
    if len(index) != 2 and math.prod(a.shape) > 1:
        return NotImplemented
    return get_item(a, tuple(map(operator.index, index)) if len(index) == 2 else (0, 0)).item()
