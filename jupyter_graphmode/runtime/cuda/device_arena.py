"""The memory of one call of a region on the GPU.

A NumPy input is copied when a kernel first needs it, and is not touched until the region has ended
and all that it left is safely back. Until then the call can be abandoned with nothing lost. Inputs
that overlap are copied as one span, and so overlap on the GPU in the same way.

An input that no kernel uses, such as a history or a progress bar's count, stays on the host and is
written there, since each store to the GPU would wait for it. A copy serves to take that back.
"""

import itertools
import math
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.lib.array_utils import byte_bounds

from ...backend.abi import frame as layout
from ...backend.cuda import frame as words
from ...backend.cuda.gpu import Gpu
from ...backend.cuda.stages import Step
from ...backend.emit.call_sites import CallSite
from ...backend.emit.program import Site
from ...ir.types import ArrayType
from ...loops.lowering.ragged_reductions import is_fixed
from ...ops.primitives.arrays import Array, Shape
from ..memory.arena import Arena, address_of, placed, strides_of
from ..memory.undoing import save_array
from ..reporting.report import DeviceUse
from .device_library import index_by_place, on_host, run_library_call, run_step
from .transfers import Transfers

_ALIGNMENT = 16  # of the widest element


@dataclass
class _Span:
    """Host memory that holds some inputs, and its place on the GPU."""

    start: int
    stop: int
    members: list[int]
    is_for_host: bool = False
    address: int = 0
    place: int = words.ON_HOST


def _spans(arrays: dict[int, Array]) -> list[_Span]:
    spans: list[_Span] = []
    bounds = {k: byte_bounds(a) if a.size else (address_of(a),) * 2 for k, a in arrays.items()}
    for source, (start, stop) in sorted(bounds.items(), key=lambda pair: pair[1]):
        if spans and start < spans[-1].stop:
            spans[-1].stop = max(spans[-1].stop, stop)
            spans[-1].members.append(source)
        else:
            spans.append(_Span(start, stop, [source]))
    return spans


class DeviceArena(Arena, Transfers):
    """For NumPy inputs, and so NumPy results. Until the region ends, its buffers are CuPy's."""

    def __init__(
        self,
        frame: Any,
        sites: Sequence[Site | CallSite],
        sources: list[Any],
        gpu: Gpu,
        use: DeviceUse,
        undos: list[Callable[[], None]],
    ) -> None:
        super().__init__(frame, sites, sources)
        self.gpu, self.use, self.undos = gpu, use, undos
        self.failure: Exception | None = None
        self.inputs: list[Any] = []  # pointers to the memory that is not a buffer
        self._spans: list[_Span] = []
        self._indexes: dict[object, Any] = {}  # of sparse matrices' entries by place
        self._shifts: dict[int, int] = {}  # of the buffers that are back on the host
        frame[words.LAUNCH : words.THREADS] = gpu.functions
        frame[words.THREADS], frame[words.BLOCKS] = gpu.threads, gpu.blocks

    def reserve(self, size: int) -> int:
        """The address of device memory that lasts for this call."""
        self.inputs.append(self.gpu.cupy.cuda.alloc(max(size, 1)))
        address: int = self.inputs[-1].ptr
        return address

    def take_inputs(self, arrays: dict[int, Any], for_host: set[int]) -> None:
        self._spans = _spans(arrays)
        for span in self._spans:
            span.is_for_host, lead = for_host.issuperset(span.members), span.start % _ALIGNMENT
            if not span.is_for_host:
                span.address = self.reserve(lead + span.stop - span.start) + lead
            shift = span.address - span.start
            for source in span.members:
                self.describe(source, words.ON_HOST, address_of(arrays[source]) + shift, shift)

    def describe(self, source: int, place: int, address: int, shift: int) -> None:
        entry = words.source_entry(source)
        self.frame[entry : entry + words.SOURCE_WORDS] = [place, address, shift]

    def on_device(self, address: int, dtype: Any, shape: Shape, strides: Sequence[int]) -> Any:
        """A CuPy array over memory that the region holds."""
        cupy = self.gpu.cupy
        if 0 in shape:
            return cupy.ndarray(shape, dtype)
        buffers: Iterator[Any] = (buffer for buffer in self.buffers if buffer is not None)
        held = itertools.chain((buffer.data for buffer in buffers), self.inputs)
        # By its start alone: CuPy may not know the size of memory that another library owns.
        owner = min(held, key=lambda pointer: (address - pointer.mem.ptr) % 2**64)
        return cupy.ndarray(shape, dtype, owner + (address - owner.ptr), tuple(strides))

    # Requests

    def serve(self) -> int:
        try:
            if self.frame[layout.REQUEST] == words.FETCHING:
                return self._fetch(*self.frame[layout.REQUEST + 1 : layout.REQUEST + 3])
            if isinstance(site := self.sites[self.frame[layout.REQUEST]], Step):
                return self._take(site)
            return super().serve()
        except Exception as error:
            return self.fail(error)

    def fail(self, error: Exception) -> int:
        self.failure, self.frame[words.STATUS] = error, words.HOST_FAILED
        return 0

    def _fetch(self, source: int, use: int) -> int:
        span = next(span for span in self._spans if source in span.members)
        is_replaced = use == words.OVERWRITING and len(span.members) == 1
        if span.is_for_host:
            arrays = (self.sources[member] for member in span.members)
            self.undos += (save_array(array) for array in arrays if array.flags.writeable)
        elif span.place == words.ON_HOST and not is_replaced:
            self.upload(span.address, span.start, span.stop - span.start)
        span.place = words.WRITTEN_ON_HOST if span.is_for_host else min(use, words.ON_DEVICE)
        for member in span.members:
            self.frame[words.source_entry(member) + words.PLACE] = span.place
        return 1

    def _take(self, step: Step) -> int:
        given = iter(self.frame[words.ARGUMENTS : words.ARGUMENT_POINTERS])
        arrays = []
        for node, address in list(zip(step.arrays, given, strict=False)):
            type, shape = node.array_type, tuple(itertools.islice(given, len(node.shape)))
            arrays.append(self.on_device(address, type.dtype, shape, strides_of(type, shape)))
        if not step.sorting:
            run_step(step.node, arrays, self)
            return 1
        places, extent = step.sorting.args[0], next(given)
        key = places, extent if is_fixed(places) else None
        if key not in self._indexes or not is_fixed(places):
            self._indexes[key] = index_by_place(arrays[0], extent, self)
        return self.address_of(self._indexes[key])

    def allocate(self, site: Site, shape: Shape, will_grow: bool) -> Any:
        """The driver clears it, if need be. CuPy's pool makes growing cheap."""
        type = site.type
        size = math.prod(shape) * type.dtype.itemsize
        memory = self.gpu.cupy.cuda.alloc(max(size, 1))
        return self.gpu.cupy.ndarray(shape, type.dtype, memory, tuple(strides_of(type, shape)))

    def address_of(self, buffer: Any) -> int:
        address: int = buffer.data.ptr
        return address or -1  # zero would end the table

    def run_call(self, site: CallSite) -> tuple[Any, ...] | None:
        return run_library_call(site.call, self.operands(site), self)

    def operands(self, site: CallSite) -> list[Any]:
        operands = super().operands(site)
        return on_host(site.call, operands, self) if site.is_output else operands

    def array_operand(self, words: Iterator[int], type: ArrayType) -> Any:
        address, shape, strides = placed(words, type)
        return self.on_device(address, type.dtype, shape, strides)

    # Results

    def array(self, type: ArrayType, shape: Shape, given: list[int]) -> Array:
        handle, tag, address, *strides = given
        if handle < 0:
            shift = self.frame[words.source_entry(-1 - handle) + words.SHIFT]
        else:
            if handle not in self._shifts:
                buffer = self.buffers[handle - 1]
                copy = self.buffers[handle - 1] = self.to_host(buffer)
                self._shifts[handle] = self.address_of(buffer) - address_of(copy)
            shift = self._shifts[handle]
        return super().array(type, shape, [handle, tag, address - shift, *strides])

    def commit(self) -> None:
        """Update the inputs that were written. Only their own elements change, not their gaps."""
        updates = []
        for span in self._spans:
            if span.place == words.ON_DEVICE and span.stop > span.start:
                memory = np.empty(span.stop - span.start, np.uint8)
                self.download(address_of(memory), span.address, memory.size)
                for array in (self.sources[source] for source in span.members):
                    offset = address_of(array) - span.start
                    values = np.ndarray(array.shape, array.dtype, memory, offset, array.strides)
                    updates += [(array, values)] * array.flags.writeable
        start = time.perf_counter()
        for array, values in updates:
            array[...] = values
        self.use.moving_seconds += time.perf_counter() - start


class ResidentArena(DeviceArena):
    """For CuPy inputs, which are used where they are, and give CuPy results."""

    def take_inputs(self, arrays: dict[int, Any], for_host: set[int]) -> None:
        for source, array in arrays.items():
            self.inputs.append(array.data)
            self.describe(source, words.ON_DEVICE, array.data.ptr, 0)

    def fail(self, error: Exception) -> int:
        """Inputs may have been written, so with no memory the region leaves as on the CPU."""
        return 0 if isinstance(error, MemoryError) else super().fail(error)

    def array(self, type: ArrayType, shape: Shape, given: list[int]) -> Array:
        handle, tag, address, *strides = given
        if (handle, tag) not in self._handed_out:
            self._handed_out[handle, tag] = (
                self.sources[-1 - handle]
                if handle < 0 and not tag
                else self.on_device(address, type.dtype, shape, strides_of(type, shape, strides))
            )
        return self._handed_out[handle, tag]
