"""Copies between the host and the GPU, which the report counts and times."""

import contextlib
import time
from collections.abc import Iterator
from typing import Any

import numpy as np

from ...backend.cuda.gpu import Gpu
from ...ir.types import ArrayType
from ...ops.primitives.arrays import Array
from ..memory.arena import address_of
from ..reporting.report import DeviceUse


class Transfers:
    gpu: Gpu
    use: DeviceUse

    @contextlib.contextmanager
    def _moving(self) -> Iterator[None]:
        self.gpu.wait()  # or the time would include that of the kernels before
        start = time.perf_counter()
        yield
        self.gpu.wait()
        self.use.moving_seconds += time.perf_counter() - start

    def upload(self, device: int, host: int, size: int) -> None:
        with self._moving():
            self.gpu.upload(device, host, size)
        self.use.bytes_in += size

    def download(self, host: int, device: int, size: int) -> None:
        with self._moving():
            self.gpu.download(host, device, size)
        self.use.bytes_out += size

    def to_device(self, array: Array) -> Any:
        """A copy of an array that has no gaps, with the same strides."""
        memory = self.gpu.cupy.cuda.alloc(max(array.nbytes, 1))
        self.upload(memory.ptr, address_of(array), array.nbytes)
        return self.gpu.cupy.ndarray(array.shape, array.dtype, memory, array.strides)

    def to_host(self, array: Any) -> Array:
        """A copy with the same strides."""
        if not array.size:
            return np.empty(array.shape, array.dtype)
        order = tuple(sorted(range(array.ndim), key=lambda axis: -array.strides[axis]))
        reaches = [(n - 1) * stride for n, stride in zip(array.shape, array.strides, strict=True)]
        below, size = -sum(min(r, 0) for r in reaches), sum(map(abs, reaches)) + array.itemsize
        if array.transpose(order).flags.c_contiguous:
            copy = memory = ArrayType.dense(array.dtype, order).empty(array.shape)
        else:
            memory = np.empty(size, np.uint8)
            copy = np.ndarray(array.shape, array.dtype, memory, below, array.strides)
        self.download(address_of(memory), array.data.ptr - below, size)
        return copy
