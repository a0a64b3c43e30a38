"""The memory of one call of a region. NumPy allocates it, so results are ordinary arrays."""

import collections
import ctypes
import itertools
import math
import time
from collections.abc import Iterator, Sequence
from typing import Any, Protocol

import numpy as np

from ...backend.abi import frame as layout
from ...backend.emit.call_sites import CallSite
from ...backend.emit.program import Site, unpacked_axes
from ...backend.emit.words import from_words, to_words
from ...ir.nodes import Node
from ...ir.types import ArrayType, ScalarType
from ...ops.layouts import Layout
from ...ops.numpy.library import Passed
from ...ops.primitives.arrays import Array, Shape
from ...ops.values import ObjectRef
from .output import Output

_FREED = [1, -1, -1]  # an entry that fits no request, and does not end the table
# The operands of a library call are views of this, which takes a fifth of the time of finding their
# owners. None outlives the call.
_ADDRESS_SPACE = memoryview((ctypes.c_char * 2**62).from_address(1)).toreadonly()
_ENTRIES = [  # by handle
    slice(start, start + layout.BUFFER_WORDS)
    for start in range(
        layout.BUFFERS - layout.BUFFER_WORDS, layout.VARIABLE_PART, layout.BUFFER_WORDS
    )
]


class Copier(Protocol):
    """Between the heap and the operands and results of a library call."""

    def value_at(self, address: int, layout: Layout) -> Any: ...
    def text_at(self, text: str) -> int: ...


def address_of(array: Array) -> int:
    """The first field of NumPy's public structure. `__array_interface__` is ten times slower."""
    return ctypes.c_int64.from_address(id(array) + object.__basicsize__).value


class Arena:
    def __init__(self, frame: Any, sites: Sequence[Site | CallSite], sources: list[Any]) -> None:
        self.frame = frame
        self.sites = sites
        self.sources = sources
        self.buffers: list[Array | None] = []
        self.known: dict[Node, Any] = {}  # the values that the call left
        self.output = Output(is_held=True)
        self.call_seconds = collections.defaultdict[int, float](float)  # by `id`, outside loops
        self.copier: Copier | None = None  # given a heap
        self._handed_out: dict[tuple[int, int], Array] = {}  # by handle and tag

    def serve(self) -> int:
        """Serve the request in the frame, which no free buffer fits. Zero if there is no memory."""
        number, busy = self.frame[layout.REQUEST : layout.REQUEST + 2]
        site = self.sites[number]
        wanted = len(site.call.results) if isinstance(site, CallSite) else 1
        if (busy % 2**64 >> 1).bit_count() + wanted > layout.MAX_BUFFERS:  # in a deep recursion
            return 0
        if isinstance(site, CallSite):
            return self._call(site, number, busy)
        shape = tuple(self.frame[layout.REQUEST + 2 : layout.REQUEST + 2 + site.type.rank])
        outgrown = self._release(number, busy, site.in_loop)
        try:
            buffer = self.allocate(site, shape, will_grow=outgrown)
        except (MemoryError, ValueError) as error:
            return self.fail(error)
        return self._keep(buffer, number)

    def allocate(self, site: Site, shape: tuple[int, ...], will_grow: bool) -> Array:
        if not will_grow:
            return site.type.empty(shape, site.zeroed)
        return (np.zeros if site.zeroed else np.empty)(math.prod(shape) * 3 // 2, site.type.dtype)

    def fail(self, error: Exception) -> int:
        return 0

    def address_of(self, buffer: Array) -> int:
        return address_of(buffer)

    def _release(self, site: int, busy: int, in_loop: bool, wanted: int = 1) -> bool:
        """Let go of free buffers, and say whether one of them was made for this site."""
        frame, buffers = self.frame, self.buffers
        # In a loop, the other free buffers will be wanted again by the next iteration.
        spares_others = in_loop and len(buffers) + wanted <= layout.MAX_BUFFERS
        had_one = False
        for handle in range(1, len(buffers) + 1):
            if not busy >> handle & 1:
                is_own = frame[_ENTRIES[handle].stop - 1] == site
                if is_own or not spares_others:
                    had_one |= self.let_go(handle) and is_own
        return had_one

    def let_go(self, handle: int) -> bool:
        """Says whether the buffer was there to be used again."""
        self.buffers[handle - 1], self.frame[_ENTRIES[handle]] = None, _FREED
        return True

    def size_of(self, handle: int) -> int:
        size: int = self.frame[_ENTRIES[handle].start + 1]
        return size

    def _keep(self, buffer: Array, site: int) -> int:
        handle = [*map(id, self.buffers), id(None)].index(id(None)) + 1
        self.buffers[handle - 1 : handle] = [buffer]
        self.frame[_ENTRIES[handle]] = [self.address_of(buffer), buffer.nbytes, site]
        return handle

    def _call(self, site: CallSite, number: int, busy: int) -> bool:
        """Make a library call. Its results become buffers of the region."""
        call = site.call
        self._release(number, busy, site.in_loop, len(call.results))
        results = self.print(site) if site.is_output else self.run_call(site)
        if results is None:
            return False
        answer: list[int] = []
        for result, type in zip(results, call.results, strict=True):
            if isinstance(type, ArrayType):
                answer += (self._keep(result, number), *result.shape)
            elif isinstance(type, ScalarType):
                answer += to_words(result, type)
            elif self.copier and (address := self.copier.text_at(result)):
                answer.append(address)
            else:
                return False
        self.frame[site.at : site.at + len(answer)] = answer
        return True

    def run_call(self, site: CallSite) -> tuple[Any, ...] | None:
        if site.in_loop:
            return site.call.run(self.operands(site))
        start, results = time.perf_counter(), site.call.run(self.operands(site))
        self.call_seconds[id(site.call)] += time.perf_counter() - start
        return results

    def print(self, site: CallSite) -> tuple[()] | None:
        try:
            self.output.add(*site.call.invoke(self.operands(site)))
        except Exception:
            return None
        return ()

    def operands(self, site: CallSite) -> list[Any]:
        words = iter(self.frame[site.at : site.end])

        def operand(type: Passed) -> Any:
            if isinstance(type, Layout):
                assert self.copier
                return self.copier.value_at(next(words), type)
            if isinstance(type, ArrayType):
                return self.array_operand(words, type)
            return (
                self.sources[type.source]
                if isinstance(type, ObjectRef)
                else from_words(words, type)
            )

        return list(map(operand, site.call.operands))

    def array_operand(self, words: Iterator[int], type: ArrayType) -> Any:
        address, shape, strides = placed(words, type)
        return np.ndarray(shape, type.dtype, _ADDRESS_SPACE, max(address - 1, 0), strides)

    def array(self, type: ArrayType, shape: tuple[int, ...], words: list[int]) -> Array:
        """The object for an array that the region left. Whole arrays must come before views."""
        handle, tag, address, *given = words
        if handle < 0 and not tag:
            source: Array = self.sources[-1 - handle]
            return source
        strides = strides_of(type, shape, given)
        if (handle, tag) not in self._handed_out:
            memory = self.sources[-1 - handle] if handle < 0 else self.buffers[handle - 1]
            assert memory is not None
            if tag:
                base = self._handed_out.get((handle, 0), memory)
                made = view_of(base, address - address_of(memory), type, shape, strides)
            else:
                made = exactly(memory, type, shape, strides)
            self._handed_out[handle, tag] = made
        return self._handed_out[handle, tag]


def strides_of(type: ArrayType, shape: tuple[int, ...], unpacked: Sequence[int] = ()) -> list[int]:
    """In bytes, given in elements those that the type does not imply."""
    strides, stride = [0] * type.rank, 1
    known = dict(zip(unpacked_axes(type), unpacked, strict=True))
    for axis in reversed(type.order):
        strides[axis] = known.get(axis, stride) * type.dtype.itemsize
        stride *= shape[axis]
    return strides


def placed(words: Iterator[int], type: ArrayType) -> tuple[int, Shape, Shape]:
    """An operand's address, shape and strides in bytes."""
    address, rank, itemsize = next(words), type.rank, type.dtype.itemsize
    shape = (*itertools.islice(words, rank),)
    strides = (*map(itemsize.__mul__, itertools.islice(words, rank)),)
    return address, shape, strides


def exactly(buffer: Array, type: ArrayType, shape: tuple[int, ...], strides: list[int]) -> Array:
    """A buffer that was made for another array is copied, so that the result owns its data."""
    steps = zip(shape, strides, buffer.strides, strict=False)
    same_layout = all(extent < 2 or wanted == given for extent, wanted, given in steps)
    if (buffer.shape, buffer.dtype.type) == (shape, type.dtype.type) and same_layout:
        return buffer
    array = type.empty(shape)
    array[...] = view_of(buffer, 0, type, shape, strides)
    return array


class _Window:
    """Memory for NumPy to view. It keeps the owner alive."""

    def __init__(self, owner: Array, interface: dict[str, Any]) -> None:
        self.owner = owner
        self.__array_interface__ = interface


def view_of(
    base: Array, offset: int, type: ArrayType, shape: tuple[int, ...], strides: list[int]
) -> Array:
    owner = base.base if isinstance(base.base, np.ndarray) else base
    if 0 in shape:
        offset = 0
    address = address_of(base) + offset
    if owner.flags.forc and owner.size and owner.flags.writeable >= base.flags.writeable:
        view: Array = np.ndarray(shape, type.dtype, owner, address - address_of(owner), strides)
    else:
        data = address, not base.flags.writeable
        interface = {
            "data": data,
            "shape": shape,
            "strides": tuple(strides),
            "typestr": type.dtype.str,
        }
        view = np.asarray(_Window(base, interface | {"version": 3}), type.dtype)
    if not type.writeable:
        view.flags.writeable = False
    if type.is_mapped and view.size:  # NumPy's empty slice has no file, and so is plain
        view = view.view(np.memmap)
        view.__array_finalize__(base)
    return view
