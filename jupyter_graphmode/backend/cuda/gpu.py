"""One GPU: CuPy for its memory pool and its arrays, and the CUDA driver for everything else."""

import contextlib
import ctypes
import functools
from collections.abc import Iterator
from ctypes import byref, c_size_t, c_uint64, c_void_p
from typing import Any, NamedTuple

from . import compiler, frame, toolkit


class DeviceError(Exception):
    """The GPU could not do its part. The message is for the report."""


class LoadedKernel(NamedTuple):
    address: int  # its `CUfunction`


class Gpu:
    threads, blocks = frame.MAX_THREADS, frame.MAX_BLOCKS

    def __init__(self, driver: Any, cupy: Any, number: int) -> None:
        self.driver, self.cupy = driver, cupy
        self.device = cupy.cuda.Device(number)
        self.capability = toolkit.capability_of(driver, number)
        self.functions = [
            ctypes.cast(getattr(driver, name), c_void_p).value for name in frame.FUNCTIONS
        ]
        self._kernels: dict[str, LoadedKernel] = {}

    def check(self, status: int) -> None:
        if status:
            raise DeviceError(f"CUDA reported {toolkit.error_name(self.driver, status)}")

    @contextlib.contextmanager
    def in_use(self) -> Iterator[None]:
        """Make its context this thread's, after any work of the user's on any stream."""
        with self.device, self.cupy.cuda.Stream.null:
            self.device.synchronize()
            yield

    def load(self, source: str) -> LoadedKernel:
        if source not in self._kernels:
            entry, cubin = compiler.binary_of(source, self.capability)
            module, function = c_void_p(), c_void_p()
            with self.in_use():
                self.check(self.driver.cuModuleLoadData(byref(module), cubin))
                self.check(self.driver.cuModuleGetFunction(byref(function), module, entry))
            self._kernels[source] = LoadedKernel(function.value or 0)
        return self._kernels[source]

    def upload(self, device: int, host: int, size: int) -> None:
        if size:
            self.check(
                self.driver.cuMemcpyHtoD_v2(c_uint64(device), c_void_p(host), c_size_t(size))
            )

    def download(self, host: int, device: int, size: int) -> None:
        if size:
            self.check(
                self.driver.cuMemcpyDtoH_v2(c_void_p(host), c_uint64(device), c_size_t(size))
            )

    def wait(self) -> None:
        self.check(self.driver.cuCtxSynchronize())

    def free_pool(self) -> None:
        """Give back the memory that CuPy keeps for later, so that other libraries can have it."""
        with contextlib.suppress(RuntimeError), self.device:  # as after a CUDA error
            self.cupy.get_default_memory_pool().free_all_blocks()


@functools.cache
def _gpu(number: int) -> Gpu:
    driver, cupy = toolkit.libraries()
    toolkit.require_fit(driver, number)
    return Gpu(driver, cupy, number)


def current_gpu() -> Gpu:
    """CuPy's current device. Raises `GraphModeError`, which says all that is missing."""
    _, cupy = toolkit.libraries()
    return _gpu(cupy.cuda.runtime.getDevice())
