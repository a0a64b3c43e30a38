"""The array primitives, with their meaning in NumPy. The rest of NumPy is defined over these.

A node that makes an array stands for a new array with the values of that moment. Whether it ever
gets memory is for `loops/` to say.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.lib.stride_tricks import as_strided

from ...ir.nodes import Effect, Node, Op
from ...ir.types import ScalarType
from .elementwise import Elementwise

Array = np.ndarray[Any, Any]
Shape = tuple[int, ...]
_T = TypeVar("_T")

# An axis this short has its extent compiled in, and its loops unrolled.
TINY_EXTENT = 4
MAX_EXTENT = 2**56  # of an input; only an empty or broadcast array could have more
SMALL_EXTENT = 8  # of a matrix whose row fits one vector; a power of two
# The attr of an elementwise node that NumPy never makes, since it is part of a call of BLAS.
IN_BLAS = "in BLAS"


class ViewParts(NamedTuple):
    """Index `i` of the view is `start + step * i[axis]` on each axis of the base."""

    base: Node
    starts: tuple[Node, ...]
    steps: tuple[Node, ...]
    axes: tuple[int | None, ...]  # None where the view fixes the index

    @classmethod
    def of(cls, view: Node) -> "ViewParts":
        rank = len(view.attr)
        return cls(view.args[0], view.args[1 : 1 + rank], view.args[1 + rank :], view.attr)


def base_of(array: Node) -> Node:
    """The array whose memory this one shows."""
    while array.op is VIEW or array.op is STRIDED:
        array = array.args[0]
    return array


def _view(node: Node, shape: Shape, base: Array, *bounds: int) -> Array:
    index: list[Any] = []
    for axis, start, step in zip(node.attr, bounds, bounds[base.ndim :], strict=False):
        stop = None if axis is None else start + step * shape[axis]
        if stop is None:
            index.append(start)
        else:
            index.append(
                slice(start, None if stop < 0 else stop, step) if stop != start else slice(0)
            )
    kept = [axis for axis in node.attr if axis is not None]
    added = [axis for axis in range(len(shape)) if axis not in kept]
    view: Array = base[(*index, *(None for _ in added))]
    return view.transpose(np.argsort(kept + added))


def _filled(node: Node, shape: Shape, values: Any) -> Array:
    array = node.array_type.empty(shape)
    array[...] = values
    return array


class Reduction(NamedTuple):
    combine: Elementwise
    ufunc: np.ufunc
    axes: tuple[int, ...]
    keepdims: bool
    has_few_results: bool = False  # a hint: each thread can afford a copy of them
    is_unrolled: bool = False  # a hint: the loop round it is the one to vectorise

    def identity(self, dtype: np.dtype[Any]) -> Any:
        if self.ufunc.identity is not None:
            return dtype.type(self.ufunc.identity)
        lowest = self.ufunc is np.maximum
        if dtype.kind in "iu":
            return dtype.type(np.iinfo(dtype).min if lowest else np.iinfo(dtype).max)
        return dtype.type((-np.inf if lowest else np.inf) if dtype.kind == "f" else not lowest)

    def __repr__(self) -> str:
        return f"{self.combine}, axes={self.axes}"


def _reduce(node: Node, shape: Shape, array: Array) -> Any:
    _, ufunc, axes, keepdims, *_ = node.attr
    with np.errstate(all="ignore"):
        result = ufunc.reduce(array, axes, node.dtype, keepdims=keepdims)
    return result if isinstance(node.type, ScalarType) else _filled(node, shape, result)


def _group_totals(node: Node, shape: Shape, values: Array, places: Array) -> Array:
    totals, grid = _filled(node, shape, node.attr.identity(node.dtype)), np.indices(values.shape)
    kept = (index for axis, index in enumerate(grid) if axis not in node.attr.axes)
    with np.errstate(all="ignore"):
        node.attr.ufunc.at(totals, (np.broadcast_to(places, values.shape), *kept), values)
    return totals


def _strided(node: Node, shape: Shape, array: Array, *strides: int) -> Array:
    in_bytes = [stride * array.itemsize for stride in strides]
    return as_strided(array, shape, in_bytes, writeable=node.array_type.writeable)


def _scan(node: Node, shape: Shape, array: Array) -> Array:
    with np.errstate(all="ignore"):
        return _filled(node, shape, node.attr.ufunc.accumulate(array, *node.attr.axes, node.dtype))


class Shifting(NamedTuple):
    """Element `i` is element `i - shift` of the array, continued as `np.pad` does in this mode."""

    axis: int
    mode: str

    def __repr__(self) -> str:
        return f"axis={self.axis}, {self.mode}"


def _shift(node: Node, shape: Shape, array: Array, shift: int, *constant: Any) -> Array:
    axis, mode = node.attr
    widths = [(0, 0)] * array.ndim
    widths[axis] = shift, max(shape[axis] - shift - array.shape[axis], 0)
    keywords = {"constant_values": constant[0]} if constant else {}
    return _filled(node, shape, np.pad(array, widths, mode, **keywords)[*map(slice, shape)])


class Indexing(NamedTuple):
    """How a gather or a scatter finds, for each of its elements, one in the indexed array."""

    axes: tuple[int | None, ...]  # for each axis there: one of ours, or None for the next index
    end: int  # the indices broadcast against our axes before this one
    update: Reduction | None = None  # how a scatter combines its value with the old one
    is_histogram: bool = False  # so that it may add in another order

    def places(self, shape: Shape, indices: Sequence[Any]) -> tuple[Array, ...]:
        grid, after = np.indices(shape, sparse=True), (None,) * (len(shape) - self.end)
        given = (np.asarray(index)[..., *after] for index in indices)
        parts = (next(given) if axis is None else grid[axis] for axis in self.axes)
        return tuple(np.broadcast_to(part, shape) for part in parts)

    def __repr__(self) -> str:
        return f"axes={self.axes}" + (f", {self.update.combine}" if self.update else "")


def _gather(node: Node, shape: Shape, array: Array, *indices: Any) -> Array:
    return _filled(node, shape, array[node.attr.places(shape, indices)])


def _scatter(node: Node, target: Array, values: Array, *indices: Any) -> None:
    places, update = node.attr.places(values.shape, indices), node.attr.update
    if update is None:
        target[places] = values
        return
    with np.errstate(all="ignore"):
        update.ufunc.at(target, places, values)


def blocks_of(operands: Sequence[_T], rank: int) -> Iterator[tuple[_T, Sequence[_T]]]:
    """The operands of `ASSEMBLE`, as each block and where it starts."""
    for first in range(0, len(operands), rank + 1):
        yield operands[first], operands[first + 1 : first + 1 + rank]


def _assemble(node: Node, shape: Shape, *operands: Any) -> Array:
    array = node.array_type.empty(shape)
    for block, starts in blocks_of(operands, len(shape)):
        array[*(slice(at, at + n) for at, n in zip(starts, block.shape, strict=True))] = block
    return array


def _pack(node: Node, shape: Shape, *scalars: Any) -> Array:
    return _filled(node, shape, np.array(scalars, node.dtype).reshape(shape))


def _write_back(node: Node, shape: Shape, array: Array, copy: Array) -> Array:
    array[...] = copy
    return array


@dataclass(frozen=True, eq=False, repr=False)
class Maker(Op):
    """An operation, other than an elementwise one, whose array is new."""

    is_stored: bool = False  # its elements cannot be computed one by one where they are used


def _making(name: str, evaluate: Any, is_stored: bool = False) -> Maker:
    return Maker(name, evaluate=evaluate, takes_shape=True, is_stored=is_stored)


VIEW = Op("view", evaluate=_view, takes_shape=True)  # (base, *starts, *steps)
EMPTY = _making("empty", lambda node, shape: node.array_type.empty(shape), is_stored=True)
FILL = _making("fill", _filled)  # (scalar)
IOTA = _making("iota", lambda _, shape: np.arange(shape[0], dtype=np.int64))
# (array, shift), and then the constant for that mode; attr: a `Shifting`. The result may be longer
# than the array, but by less than its extent at either end unless the mode only repeats one value.
SHIFT = _making("shift", _shift)
REDUCE = _making("reduce", _reduce)  # (array)
SCAN = _making("scan", _scan, is_stored=True)  # (array); attr: a `Reduction` along one axis
# (values, places); attr: a `Reduction`. Row `k` has that of the values whose place is `k`.
GROUP_TOTALS = _making("group_totals", _group_totals, is_stored=True)
PACK = _making("pack", _pack)  # (*scalars), in C order
GATHER = _making("gather", _gather)  # (array, *indices), all in bounds; attr: an `Indexing`
# (mask); attr: an axis. The index on that axis of each true element, in C order.
POSITIONS = _making("positions", lambda node, _, mask: mask.nonzero()[node.attr].copy(), True)
# (block, *starts, block, *starts, ...): later blocks lie over earlier ones. A gap is as `EMPTY`.
ASSEMBLE = _making("assemble", _assemble, is_stored=True)

# (array, working copy), only in frame states: after an exit the array takes the copy's values.
WRITE_BACK = _making("write_back", _write_back)

# (array, *strides): its memory from its first element on, for what an index map cannot show.
STRIDED = Op("strided", evaluate=_strided, takes_shape=True)
STRIDE_OF = Op(  # (array); attr: an axis
    "stride_of", evaluate=lambda node, array: array.strides[node.attr] // array.itemsize
)

# (*operands); attr: a `LibraryCall`. True if the call gave results of the types that were expected.
LIBRARY = Op("library", evaluate=lambda node, *operands: node.attr.run(operands))
# (call); attr: which result.
RESULT = _making("result", lambda node, _, results: results[node.attr], is_stored=True)
# (call); attr: which result, and which of its axes.
RESULT_EXTENT = Op(
    "result_extent", evaluate=lambda node, results: results[node.attr[0]].shape[node.attr[1]]
)

LOAD = Op("load", evaluate=lambda _, array, *index: array[index])
STORE = Op("store", Effect.WRITES, lambda _, array, value, *index: array.__setitem__(index, value))
# (target, source): the whole source, which has the target's shape, is read before any is written.
ASSIGN = Op("assign", Effect.WRITES, lambda _, target, source: target.__setitem__(..., source))
# (target, values, *indices), in the C order of the values, which are read first. As `GATHER`.
SCATTER = Op("scatter", Effect.WRITES, _scatter)


def makes_array(node: Node) -> bool:
    """Whether the node's value is a new array, which nothing else can alias."""
    return isinstance(node.op, Elementwise | Maker) and node.is_array
