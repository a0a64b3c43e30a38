"""The ways to go through a pattern, with their meaning in NumPy.

A *line* is a row of a CSR matrix or a column of a CSC one. An operation's last three operands are
its `Lines`. Every index has been checked, so none of these checks any.
"""

import importlib
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ...ir.nodes import Node, Op
from .arrays import Array, Maker, Shape


class Lines(NamedTuple):
    starts: Node  # `indptr`
    number: Node
    length: Node  # of an average line, only for weighing the work


@dataclass(frozen=True, eq=False, repr=False)
class Traversal(Maker):
    takes_shape: bool = True
    cost: int = 0  # what SciPy spends on each element of the result, in additions


def _line_of(node: Node, shape: Shape, starts: Array, number: int, _: int) -> Array:
    return np.repeat(np.arange(number, dtype=np.int64), np.diff(starts[: number + 1]))


def _totals(shape: Shape, places: Any, values: Array) -> Array:
    totals = np.zeros(shape, values.dtype)
    with np.errstate(all="ignore"):
        np.add.at(totals, places, values)
    return totals


def _line_sums(node: Node, shape: Shape, values: Array, *lines: Any) -> Array:
    places = _line_of(node, shape, *lines)
    return _totals(shape, places, values[: len(places)])


def _bins(node: Node, shape: Shape, values: Array, places: Array, *_: Any) -> Array:
    return _totals(shape, (0, places), values)


def _masked_product(node: Node, shape: Shape, workspace: Array, *operands: Any) -> Array:
    places, *factors = operands[:-3]
    csr_array = importlib.import_module("scipy.sparse").csr_array
    left, right = (
        csr_array((data, indices, starts), shape=(number, columns))
        for (data, indices, starts, number, _), columns in (
            (factors[:5], factors[8]),
            (factors[5:], workspace.shape[1]),
        )
    )
    rows = _line_of(node, shape, *operands[-3:])
    return np.asarray((left @ right)[rows, places] if len(rows) else (), node.dtype)


# (*lines): the line of each entry.
LINE_OF = Traversal("line_of", evaluate=_line_of)
# (values, *lines): a copy, which is made a line at a time if it has to be stored.
BY_LINES = Traversal("by_lines", evaluate=lambda _, __, values, *lines: values.copy())
# (values, *lines): the sum over each line's entries; attr: the `Reduction` to use.
LINE_SUMS = Traversal("line_sums", evaluate=_line_sums, is_stored=True, cost=50)
# (values, places) or (values, places, active, *lines): the entries are cut into parts, and each
# part adds its values up by their places. A line that is not `active` holds only zeros.
BINS = Traversal("bins", evaluate=_bins, is_stored=True)
# (workspace, places, *left, *right, *lines), where each factor is (data, indices, *lines): their
# product at some entries. The workspace has one row of the product for each part.
MASKED_PRODUCT = Traversal("masked_product", evaluate=_masked_product, is_stored=True, cost=2000)
# (array): true only if every element is finite. It is false unless a loop can be spared the test.
SURELY_FINITE = Op("surely_finite", evaluate=lambda *_: False)
