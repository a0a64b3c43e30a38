"""Operators, ufuncs, and the functions that behave like them."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from ..values import storage
from ..values.expressions import Expression, forced, is_pending
from ..values.storage import Array, Matrix, is_sparse
from ..values.structure import structured
from .indexing import nonzero
from .table import rule

LARGE_OUTER = 32  # rows and columns

_OPERANDS = (bool, int, float, complex, np.ndarray, Expression, *structured.CLASSES)


def operand(value: Any) -> Any:
    """A number or an array with NumPy's own meaning; None for anything else."""
    if type(value) in (list, tuple) and not any(map(is_pending, value)):
        value = np.asarray(value)
    if not (type(value) in _OPERANDS or isinstance(value, np.generic) or is_sparse(value)):
        return None
    return value if getattr(value, "dtype", np.dtype(int)).kind in "biufc" else None


def apply(function: Callable[..., Any], *values: Any) -> Any:
    """A sparse expression for the function of these values."""
    operands = list(map(operand, values))
    if any(one is None for one in operands):
        return NotImplemented
    return Expression(function, operands)


def in_place(function: Callable[[Any, Any], Any], plain: Any, target: Matrix, value: Any) -> Any:
    """What `target op= value` stores. `plain` is the operator `function` without its `=`."""
    result = apply(plain, target, value)
    if result is NotImplemented:
        return result
    if result.shape != target.shape:
        raise ValueError(
            f"non-broadcastable output operand with shape {target.shape} "
            f"doesn't match the broadcast shape {result.shape}"
        )
    other = result.operands[1]  # NumPy says whether the result may be cast
    function(np.zeros(0, target.dtype), np.zeros(0, other.dtype) if np.shape(other) else other)
    return result


def written_by(ufunc: np.ufunc, operands: Any, out: Any, where: Any, **options: Any) -> Any:
    """What `out` holds after `ufunc(*operands, out=out, where=where)`."""
    result = apply(functools.partial(ufunc, **options) if options else ufunc, *operands)
    if result is NotImplemented:
        return result
    empty = [np.zeros(0, one.dtype) if np.shape(one) else one for one in result.operands]
    target = np.zeros(0, result.dtype if out is None else out.dtype)
    condition = operand(where)
    if condition is None or np.result_type(getattr(condition, "dtype", condition)).kind != "b":
        return NotImplemented
    ufunc(*empty, out=target, **options)  # NumPy says whether the result may be cast
    shape = np.broadcast_shapes(result.shape, np.shape(condition), np.shape(out))
    if out is not None and shape != out.shape:
        return NotImplemented
    result = astype(result, target.dtype, copy=False)
    if result is NotImplemented or (where is True and shape == result.shape):
        return result
    return apply(np.where, condition, result, target.dtype.type(0) if out is None else out)


def outer(ufunc: Any, a: Any, b: Any) -> Any:
    """Of two dense vectors."""
    return apply(ufunc, np.reshape(a, (-1, 1)), np.reshape(b, (1, -1)))


@rule(np.outer, np.linalg.outer, lazy=True, anywhere=True)
def _outer_product(a: Any, b: Any) -> Any:
    return NotImplemented if is_pending(a) or is_pending(b) else outer(np.multiply, a, b)


def expands(*arrays: Array) -> bool:
    """Whether a row and a column broadcast to a large matrix."""
    shapes = {np.shape(np.atleast_2d(one)) for one in arrays}
    is_outer = {shape.index(1) for shape in shapes if len(shape) == 2 and 1 in shape} == {0, 1}
    return is_outer and min(map(max, zip(*shapes, strict=True))) >= LARGE_OUTER


@rule(np.where, lazy=True, anywhere=True)
def where(condition: Any, /, *choices: Any) -> Any:
    if choices:
        return apply(np.where, condition, *choices) if len(choices) == 2 else NotImplemented
    return nonzero(matrix) if is_pending(matrix := forced(condition)) else np.where(matrix)


@rule(np.clip, lazy=True, anywhere=True)
def clip(a: Any, a_min: Any, a_max: Any) -> Any:
    if a_min is None or a_max is None:
        return _clip_method(a, a_min, a_max)
    return apply(np.clip, a, a_min, a_max)


@rule("clip", lazy=True, anywhere=True)
def _clip_method(a: Any, min: Any = None, max: Any = None) -> Any:
    if min is None and max is None:
        return NotImplemented
    if min is None or max is None:
        return apply(np.minimum, a, max) if min is None else apply(np.maximum, a, min)
    return apply(np.clip, a, min, max)


@rule(np.round, np.around, "round", lazy=True)
def rounded(a: Any, decimals: int = 0) -> Any:
    return apply(functools.partial(np.round, decimals=decimals), a)


@rule(np.nan_to_num, lazy=True)
def nan_to_num(x: Any, *, nan: float = 0.0, posinf: Any = None, neginf: Any = None) -> Any:
    return apply(functools.partial(np.nan_to_num, nan=nan, posinf=posinf, neginf=neginf), x)


@rule(np.isclose, lazy=True, anywhere=True)
def isclose(a: Any, b: Any, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False) -> Any:
    return apply(functools.partial(np.isclose, rtol=rtol, atol=atol, equal_nan=equal_nan), a, b)


@rule(np.angle, lazy=True)
def angle(z: Any, deg: bool = False) -> Any:
    return apply(functools.partial(np.angle, deg=deg), z)


@rule(abs, lazy=True)
def absolute(x: Any, /) -> Any:
    return apply(abs, x)


@rule("conj", "conjugate", lazy=True)
def conjugate(a: Any, /) -> Any:
    return apply(np.conjugate, a) if a.dtype.kind == "c" else a  # as the method does


@rule(np.astype, "astype", lazy=True, anywhere=True)
def astype(x: Any, /, dtype: Any, *, copy: bool = True) -> Any:
    if not storage.is_storable(np.dtype(dtype)):
        return NotImplemented
    if not copy and x.dtype == dtype:
        return x
    return apply(functools.partial(np.ndarray.astype, dtype=dtype), x)
