"""The attributes, methods and subscripts of SciPy's matrices, and the functions that take them."""

import functools
import inspect
import operator
from collections.abc import Callable, Sequence
from types import ModuleType
from typing import Any

import numpy as np

from ....ir.errors import Declined
from ....ir.nodes import Node
from ....ir.types import INT
from ... import aggregates
from ...aggregates import Keywords, Proceed
from ...builder import Builder
from ...numpy.indexing import WHOLE, get_item
from ...numpy.operands import as_dtype, axis_argument, dtype_argument, new_array
from ...numpy.ufuncs import apply_ufunc
from ...primitives import elementwise as e
from ...primitives.arrays import FILL
from ...registry import ARRAY_METHODS, defines, once_imported
from ...values import NONE, Aggregate, Static, Value, is_array, is_none, is_scalar, literal, refusal
from . import operators, patterns
from .calling import by_scipy, solved, trial
from .operators import MATRICES, kind_of, mapped, shape_of
from .values import TRANSPOSE, DenseMatrix, Diagonal, Opaque, Sparse, Transposed, format_of, stored

_ZERO_AT_ZERO = """
    arcsin arcsinh arctan arctanh ceil deg2rad expm1 floor log1p rad2deg rint sign sin sinh sqrt tan
    tanh trunc
"""
_SCIPYS_METHODS = """
    argmax argmin count_nonzero max maximum mean min minimum nonzero toarray tocoo tocsc tocsr
    todense trace
"""

# Each takes a builder, the matrix and what SciPy gives for miniatures, then the arguments that it
# can compile. Where it answers None, SciPy is called.
_METHODS: dict[str, Callable[..., Value]] = dict.fromkeys(_SCIPYS_METHODS.split(), lambda *_: None)


def _method(name: str) -> Callable[[Callable[..., Value]], None]:
    return functools.partial(_METHODS.__setitem__, name)


def _applied(ufunc: np.ufunc, b: Builder, matrix: Sparse, like: Any, /) -> Value:
    return mapped(b, matrix, like, lambda data: apply_ufunc(ufunc, b, data), tidies=True)


for _name in _ZERO_AT_ZERO.split():
    _METHODS[_name] = functools.partial(_applied, getattr(np, _name))


@_method("multiply")
def _multiply(b: Builder, matrix: Sparse, like: Any, other: Value, /) -> Value:
    return operators.elementwise(b, operator.mul, (matrix, other), like)


@_method("power")
def _power(b: Builder, matrix: Sparse, like: Any, /, n: Value) -> Value:
    return operators.power(b, matrix, n, like)


@_method("copy")
def _copy(b: Builder, matrix: Sparse, like: Any, /) -> Value:
    return mapped(b, matrix, like, lambda data: data)


@_method("astype")
def _astype(b: Builder, matrix: Sparse, like: Any, /, dtype: Value) -> Value:
    wanted = dtype_argument(b, dtype)
    is_other = wanted != matrix.data.dtype
    return mapped(b, matrix, like, lambda data: as_dtype(b, data, wanted), tidies=is_other)


@_method("sum")
def _sum(b: Builder, matrix: Sparse, like: Any, /, axis: Value = None) -> Value:
    values = as_dtype(b, matrix.data, like.dtype)
    if is_none(axis):
        is_tidy = patterns.has_canonical_pattern(b, matrix)
        return patterns.total(b, matrix, values) if is_tidy else None
    kept = 1 - axis_argument(b, axis, 2)
    totals = patterns.sums(b, matrix, values, kept)
    if type(like) is not np.matrix:
        return totals
    return DenseMatrix([get_item(b, totals, (NONE, WHOLE) if kept else (WHOLE, NONE))])


@_method("diagonal")
def _diagonal(b: Builder, matrix: Sparse, like: Any, /) -> Value:
    return None if matrix.axis is None else patterns.diagonal(b, matrix)


def _call_method(
    name: str, b: Builder, owner: Value, args: Sequence[Value], keywords: Keywords
) -> Value:
    if not args and not keywords:
        if name == f"to{format_of(kind_of(owner))}":
            return owner
        if name == "transpose":
            return _attribute(owner, b, "T")
    if name == "dot" and len(args) == 1 and not keywords:
        function = operator.mul if is_scalar(args[0]) else operator.matmul
        return operators.operate(owner, b, function, (owner, *args))
    if name not in _METHODS or "out" in keywords:
        raise Declined(f"`{name}` of a sparse matrix is not compiled with these arguments")

    def method(matrix: Any, /, *args: Any, **keywords: Any) -> Any:
        return getattr(matrix, name)(*args, **keywords)

    method.__name__, matrix = name, stored(owner)
    like = trial(b, method, (owner, *args), keywords)
    try:
        call = inspect.signature(_METHODS[name]).bind(b, matrix, like, *args, **keywords)
    except TypeError:
        call = None
    result = call and isinstance(matrix, Sparse) and _METHODS[name](*call.args, **call.kwargs)
    is_elementwise = format_of(type(like)) and not keywords.keys() & {"axis"} and not args
    shape = shape_of(b, owner) if is_elementwise or name in ("toarray", "todense") else ()
    return result or by_scipy(b, method, (owner, *args), keywords, shape)


def _stored_array(matrix: Sparse, owner: Value, name: str) -> Value:
    """None where the region does not hold the array as SciPy would."""
    traits = matrix.traits
    if name == "data":
        is_as_scipys = is_none(matrix.kept) and not traits.is_reversed
        return (matrix.data if owner is matrix else owner.token) if is_as_scipys else None
    names = ("row", "col") if traits.layout == "coo" else ("indptr", "indices")
    if name not in names or not traits.is_input or owner is not matrix:
        return None
    return (matrix.major, matrix.minor)[names.index(name)]


def _attribute(owner: Aggregate, b: Builder, name: str) -> Value:
    matrix, kind = stored(owner), kind_of(owner)
    if not format_of(kind):
        if name != "solve" or not hasattr(kind, name):
            raise refusal(f"`.{name}` of", owner)
        return aggregates.bound(solved, owner)
    if name in (*_METHODS, "dot", "transpose") and hasattr(kind, name):
        return aggregates.bound(functools.partial(_call_method, name), owner)
    if name == "shape":
        return shape_of(b, owner)
    if name in ("ndim", "format"):
        return literal(2 if name == "ndim" else format_of(kind))
    if isinstance(matrix, Sparse):
        if name == "T":
            return patterns.transposed(b, owner, TRANSPOSE)
        if name == "dtype":
            return Static(matrix.data.dtype)
        if name in ("nnz", "size"):
            return _count(b, matrix)
        if array := _stored_array(matrix, owner, name):
            return array
    raise Declined(f"`.{name}` of this sparse matrix is not compiled", "take it before the loop")


def _count(b: Builder, matrix: Sparse) -> Node:
    if is_none(matrix.kept):
        return matrix.data.shape[0]
    return b.convert(patterns.total(b, matrix, as_dtype(b, matrix.kept, INT.dtype)), INT)


@aggregates.set_attribute.register
def _set_attribute(owner: Sparse, b: Builder, name: str, value: Value) -> None:
    if name != "data" or value is not owner.data:  # as it is after `A.data *= x`
        raise refusal(f"assigning `.{name}` of", owner, "write into it with `[:] =`")


@aggregates.item.register(Sparse)
@aggregates.item.register(Transposed)
def _item(owner: Value, b: Builder, index: Value) -> Value:
    matrix, is_pair = stored(owner), type(index) is tuple and len(index) == 2
    if format_of(matrix.traits.kind) == "coo" or not (
        is_pair and all(map(patterns.is_single, index))
    ):
        raise Declined("a subscript of a sparse matrix is compiled for one element of CSR or CSC")
    return patterns.element(b, matrix, index)


@aggregates.call.register
def _call_solver(
    callee: Opaque, b: Builder, args: Sequence[Value], keywords: Keywords, _: Proceed
) -> Value:
    if not callable(b.entry.objects[callee.ref.source]):
        raise refusal("calling", callee)
    return solved(b, callee, args, keywords)


def _passed(
    first: Aggregate, b: Builder, function: Any, args: Sequence[Value], keywords: Keywords
) -> Value:
    if function is abs and not args and not keywords:
        return operators.operate(first, b, abs, (first,))
    if function is np.sum and format_of(kind_of(first)):
        return _call_method("sum", b, first, args, keywords)
    return NotImplemented


for _kind in MATRICES:
    aggregates.attribute.register(_kind, _attribute)
    aggregates.passed.register(_kind, _passed)


# What is usually done to the sums of a `*_matrix`


@aggregates.attribute.register
def _of_dense_matrix(owner: DenseMatrix, b: Builder, name: str) -> Value:
    if name not in ("A", "A1"):
        raise refusal(f"`.{name}` of", owner, "use `np.asarray` of it")
    return get_item(b, owner[0], WHOLE) if name == "A" else ARRAY_METHODS["ravel"](b, owner[0])


@aggregates.passed.register
def _as_array(
    first: DenseMatrix, b: Builder, function: Any, args: Sequence[Value], keywords: Keywords
) -> Value:
    if args or keywords or not any(function is one for one in (np.array, np.asarray, np.ravel)):
        return NotImplemented
    array = _of_dense_matrix(first, b, "A1" if function is np.ravel else "A")
    return b.call(Static(function), array) if function is np.array else array


# SciPy's functions


def _by_scipy(function: Any, b: Builder, /, *args: Value, **keywords: Value) -> Value:
    return by_scipy(b, function, args, keywords)


def _diags(function: Any, b: Builder, /, *args: Value, **keywords: Value) -> Value:
    if len(args) != 1 or keywords or not is_array(args[0]) or len(args[0].shape) != 1:
        return by_scipy(b, function, args, keywords)
    like, shape = trial(b, function, args), args[0].shape
    b.guard(b.test(e.GREATER, shape[0], 0), "a diagonal is empty")
    return Diagonal(_class(type(like)), new_array(b, e.CAST, args, like.dtype, shape))


def _eye(function: Any, b: Builder, /, *args: Value, **keywords: Value) -> Value:
    if len(args) != 1 or keywords:
        return by_scipy(b, function, args, keywords)
    like, length = function(1), b.integer(args[0], "a size")
    b.guard(b.test(e.GREATER, length, 0), "a diagonal is empty")
    ones = new_array(b, FILL, [literal(like.dtype.type(1))], like.dtype, [length])
    return Diagonal(_class(type(like)), ones)


# One value for each, so that they share phis.
_class: Callable[[type], Static] = functools.cache(Static)


def _is_sparse(b: Builder, x: Value, /) -> Value:
    if not isinstance(x, (*MATRICES, Node)):
        raise refusal("`issparse` of", x)
    return literal(bool(format_of(kind_of(x))))


def _spsolve(function: Any, b: Builder, A: Value, right: Value, /) -> Value:
    is_vector = is_array(right) and len(right.shape) == 1
    return by_scipy(b, function, (A, right), shape=right.shape if is_vector else ())


@once_imported("scipy.sparse")
def _define_sparse(sparse: ModuleType) -> None:
    defines(sparse.issparse)(_is_sparse)
    for names, definition in (
        ("diags diags_array", _diags),
        ("eye eye_array identity", _eye),
        ("kron triu tril", _by_scipy),
    ):
        for function in (getattr(sparse, name) for name in names.split()):
            defines(function)(functools.partial(definition, function))


@once_imported("scipy.sparse.linalg")
def _define_linalg(linalg: ModuleType) -> None:
    defines(linalg.spsolve)(functools.partial(_spsolve, linalg.spsolve))
    for function in (linalg.norm, linalg.spsolve_triangular):
        defines(function)(functools.partial(_by_scipy, function))
