"""How large a result is, for operations that can make a large array out of small ones."""

import math
import operator
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any

import numpy as np
import scipy.linalg

from ...ops.python.numbers import OPERATOR_UFUNCS
from ..context import fits

Shape = tuple[int, ...]

_RANDOM = (np.random.Generator, np.random.RandomState)
RANDOM_METHODS = frozenset(name for kind in _RANDOM for name in dir(kind) if name[0] != "_")


def _given(shape: Any, *_: Any, **__: Any) -> Shape:
    return tuple(map(operator.index, shape if np.ndim(shape) else [shape]))


def _rectangle(N: int, M: int | None = None, *_: Any, **__: Any) -> Shape:
    return _given((N, N if M is None else M))


def _same(a: Any, *_: Any, **__: Any) -> Shape:
    return tuple(np.shape(a))


def _broadcast(*operands: Any, **_: Any) -> Shape:
    return np.broadcast_shapes(*map(np.shape, operands))


def _matmul(a: Any, b: Any, **_: Any) -> Shape:
    a, b = np.shape(a), np.shape(b)
    return *np.broadcast_shapes(a[:-2], b[:-2]), *a[-2:-1], *(b[-1:] if len(b) > 1 else ())


def _dot(a: Any, b: Any, *_: Any, **__: Any) -> Shape:
    return *np.shape(a)[:-1], *np.shape(b)[:-2], *(np.shape(b)[-1:] if np.ndim(b) > 1 else ())


def _outer(a: Any, b: Any, *_: Any, **__: Any) -> Shape:
    return np.size(a), np.size(b)


def _repeated(shape: Shape, repeats: Shape) -> Shape:
    rank = max(len(shape), len(repeats))
    return tuple(map(operator.mul, *((1,) * (rank - len(one)) + one for one in (shape, repeats))))


def _repeat(a: Any, repeats: Any, axis: int | None = None) -> Shape:
    shape = [np.size(a)] if axis is None else list(np.shape(a))
    total = np.sum(repeats) if np.size(repeats) > 1 else shape[axis or 0] * np.sum(repeats)
    shape[axis or 0] = int(total)
    return tuple(shape)


def _covariance(m: Any, y: Any = None, rowvar: bool = True, *_: Any, **__: Any) -> Shape:
    return (np.shape(m)[not rowvar],) * 2 if np.ndim(m) == 2 else ()


def _einsum(subscripts: str, *operands: Any, **_: Any) -> Shape:
    inputs, arrow, output = str.replace(subscripts, " ", "").partition("->")
    terms = zip(inputs.split(","), map(np.shape, operands), strict=True)
    extents = {label: n for term in terms for label, n in zip(*term, strict=True)}
    return tuple(n for k, n in extents.items() if (k in output if arrow else inputs.count(k) == 1))


def _tensordot(a: Any, b: Any, axes: Any = 2) -> Shape:
    summed = (range(-axes, 0), range(axes)) if isinstance(axes, int) else map(_given, axes)
    kept = (np.delete(np.shape(one), list(k)) for one, k in zip((a, b), summed, strict=True))
    return _given([extent for shape in kept for extent in shape])


def _stepped(start: Any, stop: Any = None, step: Any = 1, *_: Any, **__: Any) -> Shape:
    return (max(0, math.ceil((start if stop is None else stop - start) / step)),)


def gathered_size(array: Any, index: Any) -> int:
    """How many elements a subscript takes, if it has arrays of integers; and else 0."""
    parts = index if type(index) is tuple else (index,)
    shapes = [one.shape for one in parts if type(one) is np.ndarray and one.dtype.kind in "iu"]
    if not shapes or fits((array.size, *map(math.prod, shapes)), array.dtype):
        return 0
    first = tuple(0 if type(one) is np.ndarray and one.dtype != bool else one for one in parts)
    try:
        return int(np.size(array[first]) * math.prod(np.broadcast_shapes(*shapes)))
    except (IndexError, ValueError):
        return 0  # the subscript will say what is wrong


def _drawn(*args: Any, size: Any = None, **_: Any) -> Shape:
    return _given(size if size is not None else args[-1] if type(args[-1]) is tuple else ())


_SHAPES: dict[Any, Callable[..., Shape]] = {
    **dict.fromkeys((np.zeros, np.ones, np.empty, np.full), _given),
    **dict.fromkeys((np.astype, np.ndarray.astype), _same),
    **dict.fromkeys((np.eye, np.tri), _rectangle),
    **dict.fromkeys((np.matmul, operator.matmul), _matmul),
    **dict.fromkeys((np.dot, np.ndarray.dot), _dot),
    **dict.fromkeys((np.cov, np.corrcoef), _covariance),
    **dict.fromkeys((np.repeat, np.ndarray.repeat), _repeat),
    **dict.fromkeys((np.triu_indices, np.tril_indices), lambda n, k=0, m=None: _rectangle(n, m)),
    **dict.fromkeys((np.outer, np.linalg.outer), _outer),
    np.arange: _stepped,
    np.identity: lambda n, *_, **__: _rectangle(n),
    np.diag: lambda v, k=0: (len(v) + abs(k),) * 2 if np.ndim(v) == 1 else (),
    np.inner: lambda a, b: np.shape(a)[:-1] + np.shape(b)[:-1],
    np.linalg.multi_dot: lambda arrays: _dot(arrays[0], arrays[-1]),
    np.kron: lambda a, b: _repeated(np.shape(a), np.shape(b)),
    np.tile: lambda A, reps: _repeated(np.shape(A), _given(reps)),
    np.meshgrid: lambda *xi, sparse=False, **_: () if sparse else tuple(map(np.size, xi)),
    np.indices: lambda dimensions, dtype=int, sparse=False: () if sparse else _given(dimensions),
    np.fromfunction: lambda function, shape, **_: _given(shape),
    np.vander: lambda x, N=None, **_: _rectangle(len(x), N),
    np.einsum: _einsum,
    np.tensordot: _tensordot,
    scipy.linalg.toeplitz: lambda c, r=None: _outer(c, c if r is None else r),
    scipy.linalg.circulant: lambda c: _outer(c, c),
}
_BROADCASTING = (*OPERATOR_UFUNCS, np.where, np.isclose, np.clip)
# `scipy.spatial` is slow to import, so these go by name.
_DISTANCES: dict[str, Callable[..., Shape]] = {
    "cdist": lambda XA, XB, *_, **__: (len(XA), len(XB)),
    "distance_matrix": lambda x, y, *_, **__: (len(x), len(y)),
    "pdist": lambda X, *_, **__: (len(X), len(X) // 2),
}


def shape_rule(function: Any) -> Callable[..., Shape] | None:
    """For a function whose result may be larger than its arguments, other than by broadcasting."""
    owner, name = getattr(function, "__self__", None), getattr(function, "__name__", "")
    if isinstance(owner, _RANDOM):
        return (lambda *extents: _given(extents)) if name in ("rand", "randn") else _drawn
    if type(owner) is np.ufunc and name == "outer":
        return lambda a, b, **_: np.shape(a) + np.shape(b)
    if str(getattr(function, "__module__", "")).startswith("scipy.spatial"):
        return _DISTANCES.get(name)
    return _SHAPES.get(function) if isinstance(function, Hashable) else None


def _dtype(function: Any, args: Sequence[Any], keywords: Mapping[str, Any]) -> Any:
    position = 2 if function is np.full else 1
    is_second = _SHAPES.get(function) in (_given, _same)
    given = args[position : position + 1] if is_second else ()
    if (dtype := keywords.get("dtype", [*given, None][0])) is not None:
        return np.dtype(dtype)
    if _is_elementwise(function):
        return function(
            *(np.zeros(0, np.asarray(k).dtype) if np.ndim(k) else k for k in args)
        ).dtype
    arrays = [one for one in args if isinstance(one, np.ndarray)]
    return np.result_type(*arrays) if arrays else float


def _is_elementwise(function: Any) -> bool:
    return function in _BROADCASTING or (type(function) is np.ufunc and not function.signature)


def past_limit(
    function: Any, args: Sequence[Any], keywords: Mapping[str, Any]
) -> tuple[Shape, Any] | None:
    """The shape and dtype of an array that is past the limit, and larger than each argument.

    It is the result, or a factor that a product converts to a wider dtype.
    """
    rule, arrays = shape_rule(function), [one for one in args if isinstance(one, np.ndarray)]
    if not (rule or (arrays and _is_elementwise(function))) or keywords.get("out") is not None:
        return None
    try:
        shapes = [rule(*args, **keywords) if rule else _broadcast(*arrays)]
        shapes += [one.shape for one in arrays if rule in (_dot, _matmul)]
        if fits(shape := max(shapes, key=math.prod), np.clongdouble):
            return None
        dtype = np.dtype(_dtype(function, args, keywords))
    except (ArithmeticError, AttributeError, IndexError, TypeError, ValueError):
        return None  # the function will say what is wrong
    is_larger = all(math.prod(shape) * dtype.itemsize > one.nbytes for one in arrays)
    return (shape, dtype) if is_larger and not fits(shape, dtype) else None
