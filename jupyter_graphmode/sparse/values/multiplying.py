"""Products of two matrices: whole, at some places only, and how large the whole would be."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import scipy.sparse as sp

from ...backend.jit.cores import thread_count
from ..context import settings
from .storage import Array, Matrix, canonical, converted, is_sparse, narrowed, pattern_of

_GATHERED = 2**16  # elements at a time, for a sampled product
_TERMS = 2**20  # at least, for one thread at a time
_SAMPLED_ROWS = 256
_MAX_GROWTH = 16  # of a product over its operands, in entries


def _cuts(work: Array, each: int) -> list[slice]:
    """Runs of items with about that much work in each."""
    starts = np.flatnonzero(np.diff(np.cumsum(work) // each, prepend=-1)).tolist()
    return list(map(slice, starts, [*starts[1:], None]))


def sparse_product(left: Matrix, right: Matrix) -> Matrix:
    """A large one is made and sorted in bands, on threads, since SciPy lets go of the GIL."""
    if left.format == "csc":
        return sparse_product(converted(right, "csc").T, left.T).T
    left, right = converted(left, "csr"), converted(right, "csr")
    work = pattern_of(left, np.int64) @ np.diff(right.indptr)
    bands = _cuts(work, max(_TERMS, right.nnz + right.shape[1]))
    if len(bands) < 2:
        return left @ right
    left, right = narrowed(left), narrowed(right)

    def band(rows: slice) -> Matrix:
        (part := left[rows] @ right).sort_indices()
        return part

    with ThreadPoolExecutor(thread_count()) as threads:
        return sp.vstack(list(threads.map(band, bands)), "csr")


def sampled_product(left: Any, right: Any, rows: Array, columns: Array) -> Array:
    """`left @ right.T` at some places. Both are dense, or both are sparse."""
    if not is_sparse(left) and left.shape[1] == 1:
        return np.asarray(left[:, 0][rows] * right[:, 0][columns] + left.dtype.type(0))
    result = np.empty(len(rows), np.result_type(left.dtype, right.dtype))
    if is_sparse(left):
        left, right = canonical(left, "csr"), canonical(right, "csr")
        parts = _cuts(np.diff(left.indptr)[rows] + np.diff(right.indptr)[columns], 4 * _TERMS)
    else:
        left, right = np.ascontiguousarray(left), np.ascontiguousarray(right)
        step = max(1, _GATHERED // max(1, left.shape[1]))
        parts = [slice(start, start + step) for start in range(0, len(rows), step)]
    for part in parts:
        if is_sparse(left):
            terms = left[rows[part]].multiply(right[columns[part]])
            result[part] = terms @ np.ones(left.shape[1], result.dtype)
        else:
            result[part] = np.einsum(
                "ek,ek->e", left.take(rows[part], 0), right.take(columns[part], 0)
            )
    return result


def fills_in(left: Matrix, right: Matrix) -> bool:
    """Whether the entries of a product are past the limit, and far outnumber its operands'."""
    each = np.result_type(left.dtype, right.dtype).itemsize + 4
    most = max(settings().limit / each, _MAX_GROWTH * (left.nnz + right.nnz))
    if left.shape[0] * right.shape[1] <= most:
        return False
    left, right = (pattern_of(canonical(one, "csr")) for one in (left, right))
    bounds = np.minimum(left @ np.diff(right.indptr).astype(float), right.shape[1])
    if bounds.sum() <= most:
        return False
    # Terms that fall on one place make one entry. Rows drawn by their bounds tell how many do.
    steps = (np.arange(_SAMPLED_ROWS) + 0.5) * bounds.sum() / _SAMPLED_ROWS
    rows = np.searchsorted(np.cumsum(bounds), steps)
    share = np.mean([(left[row : row + 1] @ right).nnz / bounds[row] for row in rows])
    return bool(share * bounds.sum() > most)
