"""How a region holds SciPy's objects, and how they become objects again."""

from __future__ import annotations

import functools
import importlib
import operator
import types
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ....ir.nodes import Node
from ...inputs.entry import Entry, reads_objects
from ...primitives.arrays import Array
from ...values import NONE, Aggregate, ObjectRef, Restore, Static, Value, is_array
from .checking import Matrix

LAYOUTS = ("csr", "csc", "coo")
OTHER_WAY = {"csr": "csc", "csc": "csr", "coo": "coo"}
_LEFT_TO_SCIPY = ("dia", "bsr")


def format_of(kind: type) -> str:
    """'' for anything but one of SciPy's own sparse classes."""
    format, _, flavour = kind.__name__.partition("_")
    is_scipys = kind.__module__ == f"scipy.sparse._{format}" and flavour in ("array", "matrix")
    return format if is_scipys else ""


def in_format(kind: type, format: str) -> type:
    other: type = getattr(importlib.import_module("scipy.sparse"), format + kind.__name__[3:])
    return other


class Traits(NamedTuple):
    """What is compiled in about a matrix."""

    kind: type
    layout: str  # of the arrays that the region holds; a COO matrix may be held compressed
    source: int | None  # the input whose pattern it has; None for one that SciPy made for us
    is_input: bool = False
    is_canonical: bool | None = None  # of the pattern; None if the source must be asked
    is_reversed: bool = False  # SciPy would have the entries of each line in the opposite order

    @functools.cache  # noqa: B019
    def as_static(self) -> Static:
        """Equal traits are one value, and so share their phis."""
        return Static(self)


class _Parts(NamedTuple):
    static: Static
    rows: Node
    columns: Node
    data: Node
    major: Node  # `indptr`, or the row of each entry
    minor: Node  # `indices`, or the column of each entry
    # Which entries SciPy would store, as it drops some zeros; None for all. The others hold zero.
    kept: Value


class Sparse(_Parts, Aggregate):
    """A CSR, CSC or COO matrix."""

    description = "a sparse matrix"

    @property
    def traits(self) -> Traits:
        traits: Traits = self.static.value
        return traits

    @property
    def shape(self) -> tuple[Node, Node]:
        return self.rows, self.columns

    @property
    def axis(self) -> int | None:
        """The axis that `indptr` runs along."""
        return {"csr": 0, "csc": 1}.get(self.traits.layout)

    def with_traits(self, **changes: Any) -> Sparse:
        return self._replace(static=self.traits._replace(**changes).as_static())

    def flipped(self) -> Sparse:
        """The transpose, to compute with. It shares the entries, so no variable may hold it."""
        kind, layout = self.traits.kind, self.traits.layout
        turned = self.with_traits(
            kind=in_format(kind, OTHER_WAY[format_of(kind)]), layout=OTHER_WAY[layout]
        )
        if layout == "coo":
            turned = turned._replace(major=self.minor, minor=self.major)
            turned = turned.with_traits(is_canonical=False)
        return turned._replace(rows=self.columns, columns=self.rows)

    def restored(self, restore: Restore, made: dict[int, Any]) -> Any:
        traits, rows, columns, data, major, minor, kept = map(restore, self)
        if traits.is_input:
            return restore(ObjectRef(traits.source, traits.kind))
        if id(data) not in made:
            parts = data, major.copy(), minor.copy(), kept
            made[id(data)] = assembled(traits, rows, columns, *parts)
        return made[id(data)]


def assembled(
    traits: Traits,
    rows: int,
    columns: int,
    data: Array,
    major: Array,
    minor: Array,
    kept: Array | None,
) -> Matrix:
    """The matrix as SciPy would have made it. It may share the arrays."""
    if traits.layout == "coo":
        matrix = traits.kind((data, (major, minor)), shape=(rows, columns))
        matrix.has_canonical_format = bool(traits.is_canonical)
        return matrix
    if kept is not None and not kept.all():
        before = np.concatenate([[0], np.cumsum(kept)])
        data, major, minor = data[kept], before[major].astype(major.dtype), minor[kept]
    if traits.is_reversed:
        places = np.repeat(major[:-1].astype(np.intp) + major[1:] - 1, np.diff(major))
        places -= np.arange(len(data))
        data, minor = data[places], minor[places]
    matrix = in_format(traits.kind, traits.layout)((data, minor, major), shape=(rows, columns))
    if traits.is_input or traits.source is None:  # a `*_matrix` would narrow them
        matrix.indices = matrix.indices.astype(minor.dtype, copy=False)
        matrix.indptr = matrix.indptr.astype(major.dtype, copy=False)
    if len(data) == matrix.nnz and matrix.data.base is data:
        matrix.data = data  # not the view that SciPy takes, since a variable may hold it too
    return matrix if type(matrix) is traits.kind else matrix.tocoo(copy=False)


class _TransposedParts(NamedTuple):
    matrix: Value
    token: Node  # a view that is made with it, whose identity stands for its own
    transpose: Static  # the function that makes it


class Transposed(_TransposedParts, Aggregate):
    description = "a sparse matrix"

    def restored(self, restore: Restore, made: dict[int, Any]) -> Any:
        matrix, token, transpose = map(restore, self)
        if id(token) not in made:
            made[id(token)] = transpose(matrix)
        return made[id(token)]


TRANSPOSE = Static(operator.attrgetter("T"))


def stored(value: Value) -> Value:
    """A transpose as a `Sparse`, and anything else as it is."""
    return stored(value.matrix).flipped() if isinstance(value, Transposed) else value


class _DiagonalParts(NamedTuple):
    kind: Static
    data: Node  # an array that nothing else holds


class Diagonal(_DiagonalParts, Aggregate):
    """What `diags`, `eye` and their like make of one diagonal."""

    description = "a diagonal matrix"

    def restored(self, restore: Restore, made: dict[int, Any]) -> Any:
        kind, data = map(restore, self)
        return made.setdefault(id(data), diagonal_matrix(kind, data))


def diagonal_matrix(kind: type, data: Array) -> Matrix:
    return kind((data[None].copy(), [0]), shape=data.shape * 2)


class _OpaqueParts(NamedTuple):
    ref: ObjectRef
    address: Node  # its `id`, by which a library call finds it


class Opaque(_OpaqueParts, Aggregate):
    """An input that only SciPy looks into: a DIA or BSR matrix, or a factorisation."""

    description = "this object of SciPy's"

    def restored(self, restore: Restore, made: dict[int, Any]) -> Any:
        return restore(self.ref)


class DenseMatrix(Aggregate):
    """An `np.matrix`, as the sums of a `*_matrix` are. It holds one array."""

    description = "an `np.matrix`"

    def restored(self, restore: Restore, made: dict[int, Any]) -> Any:
        array = restore(self[0])
        return made.setdefault(id(array), array.view(np.matrix))


def is_factorisation(value: object) -> bool:
    """A `SuperLU`, or its `solve`, which is what `factorized` gives."""
    if type(value) is types.BuiltinMethodType and value.__name__ == "solve":
        value = value.__self__
    return type(value).__name__ == "SuperLU" and type(value).__module__ != "__main__"


def index_array(matrix: Matrix, which: int) -> Any:
    """The major or the minor one. None unless the matrix has two axes and no unused room."""
    if matrix.ndim != 2:
        return None
    if matrix.format == "coo":
        return matrix.coords[which]
    if which:
        return matrix.indices
    return matrix.indptr if np.array_equal(matrix.indptr[-1:], np.shape(matrix.data)) else None


def _address(value: object, _: None) -> int:
    return id(value)


def _is_plain_vector(value: Value) -> bool:
    return is_array(value) and value.array_type.packed == value.array_type.rank == 1


@reads_objects
def _input_value(entry: Entry, plain: ObjectRef, name: str) -> Value:
    """An input as one of the values here, if it can be."""
    load: Callable[..., Value] = functools.partial(entry.load, plain.source)
    format = format_of(plain.kind)
    if format in _LEFT_TO_SCIPY or is_factorisation(entry.objects[plain.source]):
        return Opaque(plain, load(_address, None))
    if format not in LAYOUTS:
        return plain
    data, indices = load(getattr, "data", name), [load(index_array, k, "index") for k in (0, 1)]
    is_native = all(map(_is_plain_vector, (data, *indices)))
    if not is_native or any(one.dtype not in (np.int32, np.int64) for one in indices):
        return plain
    traits = Traits(plain.kind, format, plain.source, is_input=True)
    shape = load(getattr, "shape", "n")
    return Sparse(traits.as_static(), shape[0], shape[1], data, indices[0], indices[1], NONE)
