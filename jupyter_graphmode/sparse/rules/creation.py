"""Large matrices of zeros, identities and diagonals, which are built sparse; and constant ones."""

import math
from typing import Any

import numpy as np
import scipy.sparse as sp

from ..context import fits
from ..values import storage
from ..values.expressions import is_pending
from ..values.storage import Matrix
from ..values.structure.backgrounds import Broadcast
from ..values.structure.overlays import Overlay
from ..values.structure.structured import settled
from . import shapes
from .table import rule

LARGE_DIAGONAL = 256  # rows and columns
# A smaller array of zeros is likelier to be a grid that will fill, and costs little anyway.
LARGE_ZEROS = 2048
LEAST = 32  # rows and columns, of one that is past the limit
CONSTANTS = (np.empty, np.full, np.ones)  # these are dense up to the limit


def _is_large(shape: Any, least: float, dtype: Any) -> bool:
    if not isinstance(shape, tuple | list) or len(shape) != 2:
        return False
    if not all(isinstance(extent, int | np.integer) for extent in shape):
        return False
    is_large = min(shape) >= least or (min(shape) >= LEAST and not fits(tuple(shape), dtype))
    return is_large and storage.is_storable(np.dtype(dtype))


def _on_diagonal(values: Any, k: int, shape: tuple[int, int]) -> Matrix:
    steps = np.arange(len(values), dtype=np.int32 if max(shape) < 2**31 else np.int64)
    return storage.ours(storage.from_entries(values, steps + max(-k, 0), steps + max(k, 0), shape))


@rule(np.zeros, creates=True)
def zeros(shape: Any, dtype: Any = float) -> Any:
    if not _is_large(shape, LARGE_ZEROS, dtype):
        return NotImplemented
    return storage.ours(sp.csr_array(tuple(shape), dtype=np.dtype(dtype)))


@rule(np.full, creates=True)
def full(shape: Any, fill_value: Any, dtype: Any = None) -> Any:
    if is_pending(fill_value) or np.ndim(fill_value):
        return NotImplemented
    fill = np.full((), fill_value, dtype)
    if not _is_large(shape, math.inf, fill.dtype):
        return NotImplemented
    return settled(Overlay.bare(tuple(shape), Broadcast.of(fill)))


@rule(np.ones, creates=True)
def ones(shape: Any, dtype: Any = None) -> Any:
    return full(shape, 1, np.dtype(dtype))


@rule(np.empty, creates=True)
def empty(shape: Any, dtype: Any = None) -> Any:
    return full(shape, 0, np.dtype(dtype))


@rule(np.full_like, structured=True)
def full_like(a: Matrix, fill_value: Any, dtype: Any = None) -> Any:
    return full(a.shape, fill_value, a.dtype if dtype is None else dtype)


@rule(np.ones_like, structured=True)
def ones_like(a: Matrix, dtype: Any = None) -> Any:
    return full_like(a, 1, dtype)


@rule(np.eye, creates=True)
def eye(N: Any, M: Any = None, k: Any = 0, dtype: Any = float) -> Any:
    shape = N, N if M is None else M
    if not _is_large(shape, LARGE_DIAGONAL, dtype) or not isinstance(k, int | np.integer):
        return NotImplemented
    length = min(shape[0] + min(k, 0), shape[1] - max(k, 0))
    return _on_diagonal(np.ones(max(length, 0), dtype), int(k) if length > 0 else 0, shape)


@rule(np.identity, creates=True)
def identity(n: Any, dtype: Any = None) -> Any:
    return eye(n, dtype=dtype)


@rule(np.diag, creates=True, lazy=True)
def diag(v: Any, k: Any = 0) -> Any:
    if is_pending(v):
        return shapes.diagonal(v, k)
    if type(v) is not np.ndarray or v.ndim != 1 or not isinstance(k, int | np.integer):
        return NotImplemented
    shape = (len(v) + abs(int(k)),) * 2
    is_large = _is_large(shape, LARGE_DIAGONAL, v.dtype)
    return _on_diagonal(v, int(k), shape) if is_large else NotImplemented


@rule(np.zeros_like, np.empty_like, structured=True)
def zeros_like(a: Matrix, dtype: Any = None) -> Any:
    dtype = np.dtype(a.dtype if dtype is None else dtype)
    if not storage.is_storable(dtype):
        return NotImplemented
    return storage.ours(sp.csr_array(a.shape, dtype=dtype))


@rule(np.size, dense=True, structured=True)
def size(a: Matrix, axis: int | None = None) -> int:
    return int(math.prod(a.shape) if axis is None else a.shape[axis])


@rule(len, dense=True, structured=True)
def length(a: Matrix, /) -> int:
    return int(a.shape[0])


def _define_description(function: Any) -> None:
    describes = rule(function, dense=True, structured=True)
    describes(lambda a, /: function(np.broadcast_to(a.dtype.type(), a.shape)))


for _function in (np.shape, np.ndim, np.iscomplexobj, np.isrealobj, np.isscalar, np.result_type):
    _define_description(_function)
