"""Products with a structured matrix that a region is given, by its linear form.

A product that needs more care than that form gives is left to the eager rule, by a guard.
"""

import operator
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ....ir.errors import Declined
from ....ir.nodes import Node
from ....ops import aggregates
from ....ops.builder import Builder
from ....ops.inputs.entry import Entry, reads_objects
from ....ops.numpy import operands as o
from ....ops.numpy.products import matmul
from ....ops.numpy.reductions import reduce
from ....ops.numpy.shapes import transpose
from ....ops.numpy.ufuncs import apply_ufunc
from ....ops.primitives import elementwise as e
from ....ops.scipy.sparse import patterns, sampling
from ....ops.values import Aggregate, ObjectRef, Restore, Value, is_array, is_none, literal
from ...values.storage import Array, Matrix
from ...values.structure.linear import MOST_HIDDEN, linear
from ...values.structure.structured import CLASSES, Structured
from .limits import fits_limit

_PRODUCTS = (operator.matmul, np.matmul, np.dot, "dot")
_NEAR = 4096  # rows that may change places, and still find their columns in the cache


class _Parts(NamedTuple):
    ref: ObjectRef


class Input(_Parts, Aggregate):
    description = "a structured matrix"

    def restored(self, restore: Restore, made: dict[int, Any]) -> Any:
        return restore(self.ref)


class Transposed(_Parts, Aggregate):
    description = "the transpose of a structured matrix"
    is_transient = True


MATRICES = (Input, Transposed)


@reads_objects
def _input_value(entry: Entry, plain: ObjectRef, name: str) -> Value:
    return Input(plain) if plain.kind in CLASSES else plain


def _by_length(matrix: Matrix) -> tuple[Matrix, Array]:
    """Its rows, and where each went. Among rows of one length, the end of each is predicted."""
    steps = np.arange(matrix.shape[0])
    order = np.lexsort((np.minimum(np.diff(matrix.indptr), 255).astype(np.uint8), steps // _NEAR))
    places = np.empty_like(order)
    places[order] = steps
    return matrix[order], places


def _form(matrix: Structured, is_transposed: bool) -> tuple[Any, ...] | None:
    """The same tuple each time, or a poll would take it for a change."""
    overlay = matrix.overlay.T if is_transposed else matrix.overlay
    if (form := linear(overlay)) is None or len(form.cancelling):
        return None
    if _form not in overlay.derived:
        hidden = form.hidden if form.hidden.nnz else None
        overlay.derived[_form] = *_by_length(form.differences), form.left, form.right, hidden
    found: tuple[Any, ...] = overlay.derived[_form]
    return found


def _low_rank_product(b: Builder, left: Node, right: Node, dense: Node) -> Node:
    return matmul(b, left, matmul(b, transpose(b, right), dense))


def _times_dense(b: Builder, matrix: Value, is_transposed: bool, dense: Node) -> Node:
    source = matrix.ref.source
    dtype = np.result_type(b.static(b.entry.load(source, getattr, "dtype"), "a dtype"), dense.dtype)
    form = b.entry.load(source, _form, is_transposed != isinstance(matrix, Transposed))
    if is_none(form) or dtype.kind not in "fc":
        raise Declined("this structured matrix is not of floats, or not sparse plus low rank")
    differences, places, left, right, hidden = form
    wide = np.result_type(differences.data.dtype, dense.dtype)
    dense = o.as_dtype(b, dense, wide)
    sampling.require_finite(b, sampling.magnitude(b, dense))
    if len(dense.shape) > 1:
        b.guard(fits_limit(b, (differences.rows, dense.shape[1]), wide), "a product is large")
    if not is_none(hidden):
        sizes = [apply_ufunc(np.absolute, b, one) for one in (left, right, dense)]
        most = apply_ufunc(np.multiply, b, _low_rank_product(b, *sizes), literal(MOST_HIDDEN))
        taken = patterns.times_dense(b, hidden, sizes[-1], most.dtype)
        cancels = reduce(b, np.logical_or, apply_ufunc(np.greater, b, taken, most), None, False)
        b.guard(b.test(e.INVERT, cancels), "a product with a structured matrix would lose digits")
    sums = patterns.times_dense(b, differences, dense, wide)
    parts = patterns.rows_at(b, sums, places), _low_rank_product(b, left, right, dense)
    return o.as_dtype(b, apply_ufunc(np.add, b, *parts), dtype)


def call(b: Builder, operation: Any, args: Sequence[Value], keywords: aggregates.Keywords) -> Value:
    first, *others = args
    if operation in (np.transpose, "transpose") and not others and not keywords:
        return (Input if isinstance(first, Transposed) else Transposed)(first.ref)
    if operation is len:
        return _attribute(first, b, "shape")[0]
    if operation in _PRODUCTS and len(others) == 1 and not keywords:
        if is_array(others[0]) and len(others[0].shape) < 3:
            return _times_dense(b, first, False, others[0])
        if is_array(first) and len(first.shape) == 1:
            return _times_dense(b, others[0], True, first)
        if is_array(first) and len(first.shape) == 2:
            turned = transpose(b, _times_dense(b, others[0], True, transpose(b, first)))
            return o.new_array(b, e.CAST, [turned], turned.dtype, turned.shape)
    name = getattr(operation, "__name__", operation)
    raise Declined(f"`{name}` of a structured matrix is left to NumPy")


def _attribute(owner: Value, b: Builder, name: str) -> Value:
    if name == "T":
        return call(b, "transpose", [owner], {})
    if name not in ("dtype", "ndim", "shape"):
        raise Declined(f"`.{name}` of a structured matrix is left to NumPy")
    found = b.entry.load(owner.ref.source, getattr, name, "n")
    return found[::-1] if name == "shape" and isinstance(owner, Transposed) else found


def _operate(_: Aggregate, b: Builder, function: Any, operands: Sequence[Value]) -> Value:
    return call(b, function, operands, {})


for _kind in MATRICES:
    aggregates.attribute.register(_kind, _attribute)
    aggregates.operate.register(_kind, _operate)
