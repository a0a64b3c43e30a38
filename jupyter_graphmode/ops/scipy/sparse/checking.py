"""Checks a matrix's indices. SciPy's compiled code trusts them, and so do our kernels."""

from typing import Any

import numpy as np

from ...primitives.arrays import Array

Matrix = Any  # SciPy has no type annotations


def _lie_below(indices: Array, extent: int) -> bool:
    if indices.dtype.kind != "i" or indices.ndim != 1:
        return False
    bound = min(extent, np.iinfo(indices.dtype).max + 1)
    return not indices.size or bool(indices.view(f"u{indices.itemsize}").max() < bound)


def corruption(matrix: Matrix) -> str:
    """What is wrong with a matrix's indices; '' if nothing is."""
    if matrix.format == "coo":
        for indices, extent in zip(matrix.coords, matrix.shape, strict=True):
            if indices.shape != matrix.data.shape:
                return "its coordinates and its data differ in length"
            if not _lie_below(indices, extent):
                return f"a coordinate lies outside 0 to {extent - 1}"
    elif matrix.format in ("csr", "csc", "bsr"):
        shape = np.floor_divide((1, *matrix.shape)[-2:], getattr(matrix, "blocksize", 1))
        lines, extent = shape[::-1] if matrix.format == "csc" else shape
        indptr = matrix.indptr
        if indptr.shape != (lines + 1,) or indptr[0] or (indptr[1:] < indptr[:-1]).any():
            return f"`indptr` is not {lines + 1} numbers that rise from 0"
        if not indptr[-1] <= len(matrix.indices) == len(matrix.data):
            return "`indptr`, `indices` and `data` differ on the number of entries"
        if not _lie_below(matrix.indices[: indptr[-1]], int(extent)):
            return f"an index lies outside 0 to {extent - 1}"
    elif matrix.format == "lil" and list(map(len, matrix.rows)) != list(map(len, matrix.data)):
        return "its `rows` and its `data` differ in length"
    return ""


def checked(matrix: Matrix) -> Matrix:
    if fault := corruption(matrix):
        raise ValueError(f"the {type(matrix).__name__} is corrupt: {fault}")
    return matrix


def is_canonical(matrix: Matrix, _: None = None) -> bool:
    """Whether its indices are sorted and distinct. SciPy finds that out once, and remembers."""
    is_safe = "_has_canonical_format" in vars(matrix) or not corruption(matrix)
    return is_safe and bool(matrix.has_canonical_format)
