"""Reduces a vector over the places that each row of a pattern leaves out, without subtracting."""

import numpy as np

from ..storage import Array, Matrix


def over_gaps(ufunc: np.ufunc, pattern: Matrix, line: Array, initial: Array) -> Array:
    """For each row, `initial` combined with the items of `line` where the row has no entry.

    Each gap is covered by the nodes of a binary tree over `line`, from the leaves up.
    """
    indptr, indices = pattern.indptr, pattern.indices.astype(np.intp)
    starts, stops = (
        np.insert(indices + 1, indptr[:-1], 0),
        np.insert(indices, indptr[1:], len(line)),
    )
    rows = np.repeat(np.arange(len(initial)), np.diff(indptr) + 1)
    result = initial.copy()
    while (is_open := starts < stops).any():
        rows, starts, stops = rows[is_open], starts[is_open], stops[is_open]
        for is_odd, node in ((starts % 2 == 1, starts), (stops % 2 == 1, stops - 1)):
            ufunc.at(result, rows[is_odd], line[node[is_odd]])
        starts, stops, line = (starts + 1) // 2, stops // 2, ufunc(line[:-1:2], line[1::2])
    return result
