"""One GPU: CuPy for its memory pool and its arrays, and the CUDA driver for everything else."""

import contextlib
import ctypes
import functools
import importlib.util
import sys
from collections.abc import Iterator
from ctypes import byref, c_char_p, c_int, c_size_t, c_uint64, c_void_p
from typing import Any, NamedTuple

from ...ir.errors import GraphModeError
from . import compiler, frame

_LIBRARY = "nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1"
_NO_DEVICE = 100
_PACKAGES = {"numba_cuda": "numba-cuda", "cupy": "CuPy"}
_OLDEST_DRIVER = 12


class DeviceError(Exception):
    """The GPU could not do its part. The message is for the report."""


class LoadedKernel(NamedTuple):
    address: int  # its `CUfunction`


class Gpu:
    threads, blocks = frame.MAX_THREADS, frame.MAX_BLOCKS

    def __init__(self, driver: Any, cupy: Any, number: int) -> None:
        self.driver, self.cupy = driver, cupy
        self.device = cupy.cuda.Device(number)
        self.functions = [
            ctypes.cast(getattr(driver, name), c_void_p).value for name in frame.FUNCTIONS
        ]
        self._kernels: dict[str, LoadedKernel] = {}

    def check(self, status: int) -> None:
        if status:
            raise DeviceError(f"CUDA reported {_error_name(self.driver, status)}")

    @contextlib.contextmanager
    def in_use(self) -> Iterator[None]:
        """Make its context this thread's, after any work of the user's on any stream."""
        with self.device, self.cupy.cuda.Stream.null:
            self.device.synchronize()
            yield

    def load(self, source: str) -> LoadedKernel:
        if source not in self._kernels:
            capability = divmod(int(self.device.compute_capability), 10)
            binary = compiler.compile_kernel(source, capability)
            module, function = c_void_p(), c_void_p()
            with self.in_use():
                self.check(self.driver.cuModuleLoadData(byref(module), binary.cubin))
                name = binary.entry.encode()
                self.check(self.driver.cuModuleGetFunction(byref(function), module, name))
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


def _error_name(driver: Any, status: int) -> str:
    name = c_char_p()
    driver.cuGetErrorName(status, byref(name))
    return name.value.decode() if name.value else f"error {status}"


def _open_driver() -> Any:
    return ctypes.CDLL(_LIBRARY)


def _is_installed(module: str) -> bool:
    return importlib.util.find_spec(module) is not None


def _look_at_driver() -> tuple[Any, int, str]:
    """The driver, the major version of CUDA that it runs, and what is wrong."""
    try:
        driver = _open_driver()
    except OSError:
        where = "install it from nvidia.com/drivers, or start the container with `--gpus all`"
        return None, 0, f"There is no NVIDIA driver ({_LIBRARY}): {where}."
    version = c_int()
    driver.cuDriverGetVersion(byref(version))
    major, status = version.value // 1000, driver.cuInit(0)
    problem = ""
    if status == _NO_DEVICE:
        problem = "The driver sees no GPU: check `nvidia-smi` and CUDA_VISIBLE_DEVICES."
    elif status:
        problem = f"The driver did not start ({_error_name(driver, status)}): check `nvidia-smi`."
    elif major < _OLDEST_DRIVER:
        problem = f"The driver runs CUDA {major}: update it to one for CUDA 12 or 13."
    return driver, major, problem


@functools.cache
def _toolkit() -> tuple[Any, Any]:
    """The driver and CuPy. A failure is not remembered, so installing what is missing is enough."""
    driver, major, problem = _look_at_driver()
    problems = [problem] if problem else []
    install = f"pip install 'jupyter_graphmode[cuda{12 if major == 12 else 13}]'"
    if missing := [name for module, name in _PACKAGES.items() if not _is_installed(module)]:
        verb = "is" if len(missing) == 1 else "are"
        problems.append(f"{' and '.join(missing)} {verb} not installed: {install}, and restart.")
    if not problems:
        try:
            cupy = importlib.import_module("cupy")
            cupy.cuda.runtime.getDevice()
        except Exception as error:
            reason = str(error).strip().partition("\n")[0]
            problems.append(f"CuPy does not work with this driver ({reason}): {install}.")
        else:
            return driver, cupy
    raise GraphModeError(" ".join(["`--device cuda` cannot be used.", *problems]))


@functools.cache
def _gpu(number: int) -> Gpu:
    return Gpu(*_toolkit(), number)


def current_gpu() -> Gpu:
    """CuPy's current device. Raises `GraphModeError`, which says all that is missing."""
    _, cupy = _toolkit()
    return _gpu(cupy.cuda.runtime.getDevice())
