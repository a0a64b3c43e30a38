"""What a specialisation assumes about the live values, and how each entry checks that.

The values are fetched one after another, each from the frame or from an earlier one, and each is
compared by its *key*: all that inference may learn from it. Sizes and numbers are not in a key.
"""

import dataclasses
import functools
import math
import sys
import types
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from ...frontend.cpython.variables import Variables
from ...ir.nodes import UNBOUND
from ...ir.types import ArrayType, scalar_type_of
from ..double_mapping import is_mapped_twice
from ..primitives.arrays import MAX_EXTENT, TINY_EXTENT, Array, Shape
from ..values import is_native, is_short_tuple
from .cursors import Remaining, Zipped
from .fetching import Source

_SHORT_EXTENT, _LARGE_SIZE = 32, 2**14  # a large table has its few columns compiled in
_WRITEABLE = 0x400
_ARRAY_FUNCTION = type(np.sum)
_STATIC_KINDS = (types.ModuleType, type, np.ufunc, _ARRAY_FUNCTION, np.dtype)


class Identity:
    """A key that matches one object only, and keeps it alive."""

    __slots__ = ("target",)

    def __init__(self, target: object) -> None:
        self.target = target

    def __eq__(self, other: object) -> bool:
        return type(other) is Identity and other.target is self.target

    def __hash__(self) -> int:
        return id(self.target)


class _AnyExtent(int):
    """Matches every extent but 1, which broadcasts."""

    def __eq__(self, other: object) -> bool:
        return other is self or other != 1

    def __hash__(self) -> int:
        return 0


_ANY_EXTENT = _AnyExtent()


class ArrayKey(NamedTuple):
    type: ArrayType
    tiny: tuple[int | None, ...]  # the extents that are compiled in
    is_on_gpu: bool = False  # it is CuPy's

    def beside(self, earlier: object) -> "ArrayKey":
        """The same, with no extent compiled in that an earlier value had otherwise."""
        if not isinstance(earlier, ArrayKey) or earlier.type.rank != self.type.rank:
            return self
        pairs = zip(self.tiny, earlier.tiny, strict=True)
        varies = (old is _ANY_EXTENT or (new != old and old != 1) for new, old in pairs)
        tiny = (
            _ANY_EXTENT if v and new != 1 else new for new, v in zip(self.tiny, varies, strict=True)
        )
        return self._replace(tiny=tuple(tiny))


def key_of(value: Any) -> object:
    kind = type(value)
    if kind is np.ndarray:
        return _array_key(value) or kind
    if kind is np.memmap:
        return _mapped_key(value) or kind
    if scalar := scalar_type_of(value):
        return scalar
    if kind is types.FunctionType:
        return kind, Identity(value.__code__)  # not its globals: each unpickled copy has new ones
    if is_short_tuple(value):
        return kind, len(value)
    if kind is range:
        return kind, value.step == 1
    if kind is Zipped:
        return kind, len(value.parts)
    if kind is Remaining:
        return kind, value.view
    is_static = issubclass(kind, _STATIC_KINDS) or value is None or value is UNBOUND
    if is_static or (kind is types.BuiltinFunctionType and _is_unbound(value)):
        return Identity(value)
    return (is_cupy_array(value) and _gpu_array_key(value)) or kind


def is_cupy_array(value: Any) -> bool:
    return type(value) is getattr(sys.modules.get("cupy"), "ndarray", None)


def _gpu_array_key(array: Any) -> ArrayKey | None:
    if array.data.ptr % array.itemsize or array.dtype.kind not in "biuf":
        return None
    key = _layout_key(array.dtype.type, array.shape, array.strides, array.flags.c_contiguous, True)
    return key and key._replace(is_on_gpu=True)


def _is_unbound(function: types.BuiltinFunctionType) -> bool:
    return function.__self__ is None or isinstance(function.__self__, types.ModuleType)


def _array_key(array: Array) -> ArrayKey | None:
    dtype, flags = array.dtype, array.flags
    if not dtype.isnative or dtype.metadata or not flags.aligned or dtype.kind not in "biufc":
        return None
    if not flags.owndata and is_mapped_twice(array):
        return None
    writeable = bool(flags.num & _WRITEABLE)  # by name it warns, after `np.broadcast_arrays`
    return _layout_key(dtype.type, array.shape, array.strides, flags.c_contiguous, writeable)


def _mapped_key(array: Any) -> ArrayKey | None:
    """A copy of a `memmap` has that class but no file, and its slices are plain arrays."""
    key = _array_key(array) if array._mmap is not None and array.dtype.kind != "c" else None
    return key and key._replace(type=dataclasses.replace(key.type, is_mapped=True))


def longest_compiled_in(shape: Iterable[int]) -> int:
    return _SHORT_EXTENT if math.prod(shape) >= _LARGE_SIZE else TINY_EXTENT


@functools.lru_cache(maxsize=256)
def _layout_key(
    scalar: type, shape: Shape, strides: Shape, is_c_contiguous: bool, writeable: bool
) -> ArrayKey | None:
    dtype = np.dtype(scalar)
    if not is_native(dtype) or not shape or max(shape) > MAX_EXTENT:
        return None
    limit = longest_compiled_in(shape) if is_c_contiguous else TINY_EXTENT
    tiny = tuple(extent if 0 < extent <= limit else None for extent in shape)
    if is_c_contiguous:
        return ArrayKey(ArrayType(dtype, tuple(range(len(shape))), len(shape), writeable), tiny)
    order = _order(shape, strides)
    packed, dense, overlaps, reach = 0, True, False, dtype.itemsize
    for axis in reversed(order):
        stride = strides[axis]
        if shape[axis] > 1:
            overlaps |= abs(stride) < reach
            if (overlaps and writeable) or stride % dtype.itemsize:
                return None
            dense = dense and stride == reach
            reach += abs(stride) * (shape[axis] - 1)
        packed += dense
    type = ArrayType(dtype, order, packed, writeable)
    if overlaps:
        zeros = (axis for axis, stride in enumerate(strides) if not stride)
        type = overlapping(type, zeros, [extent == 1 for extent in shape])
    return ArrayKey(type, tiny)


def overlapping(type: ArrayType, repeats: Iterable[int], is_unit: list[bool]) -> ArrayType:
    """The type, marked as overlapping itself. That matters only with two proper axes."""
    proper = tuple(sorted(axis for axis in repeats if not is_unit[axis]))
    is_flat = is_unit.count(False) < 2
    return type if is_flat else dataclasses.replace(type, overlaps=True, repeats=proper)


def order_by_strides(array: Array) -> tuple[int, ...]:
    return _order(array.shape, array.strides)


def _order(shape: Shape, strides: Shape) -> tuple[int, ...]:
    by_stride = sorted(range(len(shape)), key=lambda axis: -abs(strides[axis]))
    return canonical_order(by_stride, [extent == 1 for extent in shape])


def canonical_order(order: Any, is_unit: list[bool]) -> tuple[int, ...]:
    """Where an axis of extent 1 stands makes no difference, so it keeps its own place."""
    others = (axis for axis in order if not is_unit[axis])
    return tuple(axis if unit else next(others) for axis, unit in enumerate(is_unit))


FRAME = -1  # stands for the frame's variables among the sources of a guard


class EntryGuard(NamedTuple):
    """Holds if `test(*given, *(the values of the sources))` does."""

    test: Callable[..., object]
    sources: tuple[int, ...]
    given: tuple[Any, ...] = ()


class Signature:
    def __init__(self) -> None:
        self.sources: list[Source] = []
        self.keys: list[object] = []
        self.guards: list[EntryGuard] = []  # all that is assumed beyond the keys
        self.generators: set[int] = set()  # sources that native code draws from
        self.checks: dict[int, Callable[[Any], object]] = {}  # each raises if its source is corrupt
        self.frozen: set[int] = set()  # the arrays that those read, which must not be written

    def require(self, test: Callable[..., object], *sources: int, given: Any = ()) -> None:
        if (guard := EntryGuard(test, sources, given)) not in self.guards:
            self.guards.append(guard)

    def release(self, source: int | None) -> None:
        """Assume nothing more of this source alone than its key."""
        self.guards = [guard for guard in self.guards if guard.sources != (source,)]

    def check(self, values: list[Any]) -> None:
        """Too slow for each poll, so not a part of `match`."""
        for source, check in self.checks.items():
            check(values[source])

    def arrays_on_gpu(self) -> set[bool]:
        return {key.is_on_gpu for key in self.keys if isinstance(key, ArrayKey)}

    def match(self, variables: Variables) -> list[Any] | None:
        """The value of each source, if every assumption holds."""
        values: list[Any] = []
        for (parent, fetch, detail), key in zip(self.sources, self.keys, strict=True):
            value = fetch(variables if parent is None else values[parent], detail)
            if key_of(value) != key:
                return None
            values.append(value)
        value_of = [*values, variables].__getitem__
        for test, sources, given in self.guards:
            if not test(*given, *map(value_of, sources)):
                return None
        return values


def are_apart(left: Array, right: Array) -> bool:
    return not np.may_share_memory(left, right)
