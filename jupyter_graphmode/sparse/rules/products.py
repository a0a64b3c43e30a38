"""Matrix products. A zero that is not stored still makes NaN of an inf or a NaN."""

import functools
import math
import operator
import re
import string
from typing import Any

import numpy as np
import scipy.sparse as sp

from ..context import fits, going_dense, require_room
from ..values import multiplying, storage
from ..values.expressions import Expression, forced, is_pending
from ..values.storage import Array, Matrix, is_sparse
from ..values.structure import linear, structured
from ..values.structure.structured import is_structured
from . import elementwise, shapes
from .table import rule

_WORTH_WAITING = 4  # times the size of its operands


def is_finite(value: Any) -> bool:
    array = np.asarray(value.data if is_sparse(value) else value)
    return array.dtype.kind not in "fc" or bool(np.isfinite(array).all())


def require_square(a: Matrix) -> None:
    if a.shape[0] != a.shape[1]:
        raise np.linalg.LinAlgError("Last 2 dimensions of the array must be square")


def _operands(*values: Any) -> list[Any] | None:
    operands = [elementwise.operand(forced(value)) for value in values]
    if any(one is None for one in operands):
        return None
    return [storage.as_array(one) if is_sparse(one) else one for one in operands]


def _in_dtype(value: Any, dtype: np.dtype[Any]) -> Any:
    if not is_sparse(value):
        if dtype.itemsize > value.dtype.itemsize:
            require_room(value.shape, dtype, f"a factor is converted to {dtype}")
        return value.astype(dtype, copy=False)
    # Duplicates add up in the matrix's own dtype.
    return value if value.dtype == dtype else storage.canonical(value).astype(dtype)


def _structured_product(left: Any, right: Any) -> Any:
    if not is_pending(right):
        result = linear.times_dense(left.overlay, right.reshape(len(right), -1))
        return result.reshape(left.shape[:1] + right.shape[1:])
    if not is_pending(left):
        result = linear.times_dense(right.overlay.T, left.reshape(-1, right.shape[0]).T)
        return np.ascontiguousarray(result.T).reshape(left.shape[:-1] + right.shape[1:])
    shape, dtype = (left.shape[0], right.shape[1]), np.result_type(left.dtype, right.dtype)
    left, right = map(structured.overlay_of, (left, right))
    if (found := linear.times_overlay(left, right)) is not None:
        return structured.smallest(found)
    going_dense(shape, dtype, "the product of these structured matrices has no structure", "@")
    return linear.dense_product(left, right)


def _stacked_product(left: Any, right: Any) -> Array:
    """One of them is a dense stack of matrices, which are multiplied side by side."""
    if is_pending(right):
        flat = product(left.reshape(-1, left.shape[-1]), right)
        return np.reshape(flat, (*left.shape[:-1], right.shape[1]))
    first = np.moveaxis(right, -2, 0)
    flat = product(left, first.reshape(len(first), -1))
    return np.ascontiguousarray(np.moveaxis(flat.reshape(len(flat), *first.shape[1:]), 0, -2))


def _kept_narrow(factor: Any, other: Any) -> Any:
    """A dense matrix that NumPy would widen past the limit is widened a block at a time."""
    dtype = np.result_type(factor.dtype, other.dtype)
    is_narrow = type(factor) is np.ndarray and factor.ndim == 2 and factor.itemsize < dtype.itemsize
    is_large = is_narrow and not fits(factor.shape, dtype)
    return structured.Structured(structured.overlay_of(factor)) if is_large else factor


def product(left: Any, right: Any) -> Any:
    left, right = _kept_narrow(left, right), _kept_narrow(right, left)
    if is_structured(left) or is_structured(right):
        return _structured_product(left, right)
    if not (is_sparse(left) or is_sparse(right)):
        return left @ right
    dtype = np.result_type(left.dtype, right.dtype)
    left, right = _in_dtype(left, dtype), _in_dtype(right, dtype)
    shape = (*left.shape[:-1], *right.shape[1:])
    if is_sparse(left) and is_sparse(right):
        if is_finite(left) and is_finite(right):
            return multiplying.sparse_product(left, right)
        going_dense(shape, dtype, "an inf or a NaN spreads through the product")
        return product(left, storage.densified(right, "the product has an inf or a NaN"))
    if math.prod(shape) > (right if is_sparse(left) else left).size:
        require_room(shape, dtype, "the product has a dense operand")
    if is_sparse(left):
        return _times_dense(left, right)
    return np.ascontiguousarray(_times_dense(right.T, left.T).T)


def _times_dense(matrix: Matrix, dense: Array) -> Array:
    if is_finite(dense):
        return np.asarray(matrix @ dense).reshape(matrix.shape[:1] + dense.shape[1:])
    matrix, bad = storage.canonical(matrix), ~np.isfinite(dense)
    result: Array = matrix @ dense
    met = storage.pattern_of(matrix, np.intp) @ bad.astype(np.intp)
    result[met < bad.sum(axis=0)] = complex(np.nan, np.nan) if result.dtype.kind == "c" else np.nan
    return result


def _is_third_factor(left: Any, right: Any) -> bool:
    """Of a product of sparse matrices, whose diagonal can be had without any product."""
    is_pair = type(left) is Expression and left.product and is_sparse(left.operands[0])
    return bool(is_pair and is_sparse(right) and left.shape[1:] == right.shape[:1])


@rule(np.matmul, operator.matmul, lazy=True, anywhere=True)
def matmul(left: Any, right: Any, /) -> Any:
    if _is_third_factor(left, right):
        return Expression(np.matmul, [left, storage.as_array(right)], product)
    operands = _operands(left, right)
    if not operands or not all(np.shape(one) for one in operands):
        return NotImplemented
    left, right = operands
    if left.shape[-1] != right.shape[-2:][0]:
        raise ValueError(f"matmul: shapes {left.shape} and {right.shape} are not aligned")
    dtype = np.result_type(left.dtype, right.dtype)
    if not storage.is_storable(dtype):
        return NotImplemented
    if max(left.ndim, right.ndim) > 2:
        is_stack = any(map(is_pending, operands)) and 0 not in left.shape + right.shape
        return _stacked_product(left, right) if is_stack else NotImplemented
    if left.ndim == right.ndim == 2 and not any(map(is_pending, operands)):
        is_waiting = expands(left, right) or not fits((len(left), right.shape[1]), dtype)
    else:
        is_waiting = is_sparse(left) and is_sparse(right)
    return Expression(np.matmul, operands, product) if is_waiting else product(left, right)


def expands(left: Array, right: Array) -> bool:
    """Whether a product of dense matrices is much larger than they are."""
    return bool(len(left) * right.shape[1] > _WORTH_WAITING * (left.size + right.size))


@rule(np.dot, "dot", lazy=True, anywhere=True)
def dot(a: Any, b: Any) -> Any:
    if len(np.shape(b)) > 2 and np.shape(a):
        return NotImplemented
    if np.shape(a) and np.shape(b):
        return matmul(a, b)
    return elementwise.apply(
        np.multiply, *(one if np.shape(one) else np.array(one) for one in (a, b))
    )


@rule(np.inner, lazy=True, anywhere=True)
def inner(a: Any, b: Any, /) -> Any:
    operands = _operands(a, b)
    if not operands or np.ndim(operands[1]) > 2:
        return NotImplemented
    return dot(operands[0], np.transpose(operands[1]))


@rule(np.linalg.multi_dot, lazy=True, anywhere=True)
def multi_dot(arrays: Any) -> Any:
    operands = _operands(*arrays)
    if not operands or len(operands) < 2 or any(np.ndim(one) != 2 for one in operands[1:-1]):
        return NotImplemented
    if not all(np.ndim(one) in (1, 2) for one in operands):
        return NotImplemented
    if not is_pending(operands[-1]):  # from the right, each step is as thin as that operand
        return functools.reduce(lambda right, left: matmul(left, right), reversed(operands))
    return functools.reduce(matmul, operands)


@rule(np.vdot, dense=True, anywhere=True)
def vdot(a: Any, b: Any, /) -> Any:
    operands = _operands(a, b)
    if not operands or np.shape(operands[0]) != np.shape(operands[1]):
        return NotImplemented
    if any(map(is_structured, operands)):
        return NotImplemented
    return einsum("ij,ij->", operands[0].conj(), operands[1])


@rule(np.linalg.matrix_power, structured=True)
def matrix_power(a: Matrix, n: int) -> Any:
    """Its last product waits, so that `trace` can do without it."""
    require_square(a)
    if not isinstance(n, int | np.integer) or n < 0:
        return NotImplemented
    if n < 2:
        return a if n else sp.eye_array(a.shape[0], dtype=a.dtype, format="csr")
    result = a = storage.canonical(a) if is_sparse(a) else a
    for bit in f"{n:b}"[1:]:
        result = matmul(result := forced(result), result)
        result = matmul(result, a) if bit == "1" else result
    return result


@rule(np.kron, anywhere=True)
def kron(a: Any, b: Any) -> Any:
    operands = _operands(a, b)
    if not operands or not all(np.ndim(one) in (1, 2) and is_finite(one) for one in operands):
        return NotImplemented
    dtype = np.result_type(*(one.dtype for one in operands))
    if not all(storage.is_storable(one.dtype) for one in operands):
        return NotImplemented
    factors = (one if is_sparse(one) else np.atleast_2d(one) for one in operands)
    left, right = (sp.coo_array(_in_dtype(one, dtype)) for one in factors)
    require_room((left.nnz, right.nnz), dtype, "`kron` has an entry for each pair of entries")
    return sp.csr_array(sp.kron(left, right, "csr"), dtype=dtype)


@rule(np.einsum, anywhere=True)
def einsum(subscripts: Any, /, *values: Any, optimize: Any = False) -> Any:
    operands = _operands(*values)
    spelt = isinstance(subscripts, str) and subscripts.replace(" ", "")
    if not operands or not spelt or not re.fullmatch("[a-zA-Z,]*(->[a-zA-Z]*)?", spelt):
        return NotImplemented
    inputs, arrow, output = spelt.partition("->")
    if not arrow:
        output = "".join(sorted(one for one in inputs if inputs.count(one) == 1)).strip(",")
    # NumPy finds what is wrong with the subscripts, and the dtype.
    tiny = [
        np.zeros((1,) * np.ndim(one), np.result_type(getattr(one, "dtype", one)))
        for one in operands
    ]
    dtype = np.einsum(spelt, *tiny).dtype
    terms = list(zip(inputs.split(","), operands, strict=True))
    extents = {pair for labels, one in terms for pair in zip(labels, np.shape(one), strict=True)}
    if len(extents) != len(dict(extents)) or not all(map(is_finite, operands)):
        return NotImplemented
    if len(terms) == 1 and len({*output}) == len({*inputs}):  # NumPy gives a view
        if len(output) == 1:
            return shapes.writeable_diagonal(values[0])
        return values[0] if output == inputs else shapes.transpose(values[0])
    terms = [(labels, one if is_sparse(one) else np.asarray(one)) for labels, one in terms]
    terms = [(labels, _in_dtype(one, dtype)) for labels, one in terms]
    return _contracted(terms, output) if storage.is_storable(dtype) else NotImplemented


def _contracted(terms: list[tuple[str, Any]], output: str) -> Any:
    terms = [
        (labels[0], one.diagonal()) if is_sparse(one) and labels[0] == labels[1] else (labels, one)
        for labels, one in terms
    ]
    spelt = ",".join(labels for labels, _ in terms)
    sparse = [labels for labels, one in terms if is_sparse(one)]
    if not sparse:
        return np.einsum(f"{spelt}->{output}", *(one for _, one in terms))
    if len(terms) == 1 and len(output) == 2:
        return terms[0][1] if output == spelt else terms[0][1].T
    for label in dict.fromkeys("".join(sparse)):
        pair = [term for term in terms if label in term[0]]
        rest = "".join(labels.replace(label, "") for labels, _ in pair)
        is_product = len(pair) == 2 and spelt.count(label) == 2 and len({*rest}) == len(rest)
        if is_product and label not in output and all(len(labels) < 3 for labels, _ in pair):
            (first, left), (second, right) = pair
            left, right = (
                left if first[-1] == label else left.T,
                right if second[0] == label else right.T,
            )
            if is_structured(made := forced(matmul(left, right))):
                return NotImplemented
            return _contracted([*(t for t in terms if label not in t[0]), (rest, made)], output)
    if all({*labels} == {*sparse[0]} for labels in sparse):
        return _at_entries(terms, output)
    return NotImplemented


def _at_entries(terms: list[tuple[str, Any]], output: str) -> Any:
    """Takes every operand at the entries of the first sparse one, and adds those up."""
    own, matrix = next(term for term in terms if is_sparse(term[1]))
    kept = [label for label in output if label in own]
    others = "".join(label for label in output if label not in own)
    if len(kept) == 2 and others:
        return NotImplemented
    matrix = storage.canonical(matrix)
    places = dict(zip(own, storage.coordinates(matrix), strict=True))
    entry = next(c for c in string.ascii_letters if all(c not in labels for labels, _ in terms))
    gathered = []
    for labels, one in terms:
        axes = [axis for axis, label in enumerate(labels) if label in own]
        index = tuple(places[labels[axis]] for axis in axes)
        if is_sparse(one):
            one = storage.sampled(storage.canonical(one), *index)
        elif axes:
            one = np.moveaxis(one, axes, range(len(axes)))[index]
        gathered.append((entry * bool(axes) + "".join(c for c in labels if c not in own), one))
    spelt = ",".join(labels for labels, _ in gathered)
    values = np.einsum(f"{spelt}->{entry * bool(kept)}{others}", *(one for _, one in gathered))
    if len(kept) == 2:
        result = storage.with_data(matrix, values)
        return result if output == own else result.T
    if not kept:
        return values
    totals = np.zeros((matrix.shape[own.index(kept[0])], *values.shape[1:]), values.dtype)
    np.add.at(totals, places[kept[0]], values)
    return np.moveaxis(totals, 0, output.index(kept[0]))
