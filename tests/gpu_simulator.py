"""A GPU for machines that have none: kernels run in Numba's CUDA simulator.

Everything above the CUDA driver and CuPy is the real thing. The driver's stand-in has its C
signatures, and checks that each address is on the right side of the bus. Memory is dirty when it is
handed out, every access is checked, and threads must not race. Blocks and grids are tiny, so small
arrays need many steps of each loop.
"""

import collections
import contextlib
import ctypes
import functools
import itertools
import struct
import sys
import types
import weakref
from ctypes import POINTER, c_char_p, c_int, c_size_t, c_ubyte, c_uint, c_uint64, c_void_p

import emulator
import numba.cuda
import numpy as np
import pytest
import scipy.special
from emulator import Pointer
from gpu_threads import Watched, launch, require_launchable
from gpu_transplant import Transplant

from jupyter_graphmode.backend.cuda import (
    calls,
    compiler,
    device_math,
    driver_prelude,
    gpu,
    kernel_emitter,
    toolkit,
)
from jupyter_graphmode.backend.emit import heap_emitter
from jupyter_graphmode.ir.nodes import Node, constant
from jupyter_graphmode.ir.types import FLOAT
from jupyter_graphmode.ops.primitives.elementwise import FMA
from jupyter_graphmode.runtime.cuda import self_check
from jupyter_graphmode.runtime.native import code

ILLEGAL_ADDRESS = 700
_ANYWHERE = 0, 2**63
_OWN_CALLS = {
    k for k, one in vars(calls).items() if getattr(one, "__module__", 0) == calls.__name__
}


# CuPy


class Memory:
    def __init__(self, size):
        self.bytes = np.full(size, 0x55, np.uint8)
        self.ptr, self.size = self.bytes.ctypes.data, size
        _live.add(self)


_live = weakref.WeakSet()


def memory_at(address, size=1):
    return next((m for m in list(_live) if m.ptr <= address <= m.ptr + m.size - size), None)


class MemoryPointer:
    def __init__(self, mem, offset=0):
        self.mem, self.ptr = mem, mem.ptr + offset

    def __add__(self, offset):
        return MemoryPointer(self.mem, self.ptr - self.mem.ptr + offset)


class CupyArray(np.lib.mixins.NDArrayOperatorsMixin):
    """Like `cupy.ndarray`, it takes NumPy's functions and refuses to become NumPy's array."""

    device = types.SimpleNamespace(id=0)

    def __init__(self, shape, dtype, memptr=None, strides=None):
        self.data = memptr or MemoryPointer(Memory(max(np.empty(shape, dtype).nbytes, 1)))
        memory = self.data.mem
        self.values = np.ndarray(shape, dtype, memory.bytes, self.data.ptr - memory.ptr, strides)

    def __array__(self, *args, **keywords):
        raise TypeError("Implicit conversion to a NumPy array is not allowed")

    def __array_function__(self, function, kinds, args, keywords):
        return _by_numpy(function, *args, **keywords)

    def __array_ufunc__(self, ufunc, method, *args, **keywords):
        return _by_numpy(getattr(ufunc, method), *args, **keywords)

    def __getattr__(self, name):
        found = (
            getattr(self.values, name) if name[0] != "_" else object.__getattribute__(self, name)
        )
        return functools.partial(_by_numpy, found) if callable(found) else _on_device(found)

    def __getitem__(self, index):
        return _by_numpy(self.values.__getitem__, index)

    def __setitem__(self, index, value):
        _by_numpy(self.values.__setitem__, index, value)

    def __len__(self):
        return len(self.values)

    def get(self):
        return self.values.copy("K")


def _unwrapped(value):
    if isinstance(value, np.ndarray):
        raise TypeError("Unsupported type <class 'numpy.ndarray'>")
    if isinstance(value, tuple | list):
        return type(value)(map(_unwrapped, value))
    return value.values if isinstance(value, CupyArray) else value


def _check_for_cufft(spectrum, size, axis, norm):
    assert not spectrum.values.imag.swapaxes(0, axis)[
        : size // 2 + 1 : size if size % 2 else size // 2
    ].any()


def _by_numpy(function, *args, **keywords):
    if function is np.fft.irfft:
        _check_for_cufft(*args)
    if getattr(function, "__name__", "") == "transpose":
        args = [tuple(one) if isinstance(one, np.ndarray) else one for one in args]
    return _on_device(
        function(*_unwrapped(args), **{k: _unwrapped(v) for k, v in keywords.items()})
    )


def _on_device(value):
    if not isinstance(value, np.ndarray):
        return value
    if memory := value.size and memory_at(value.ctypes.data):
        pointer = MemoryPointer(memory, value.ctypes.data - memory.ptr)
        return CupyArray(value.shape, value.dtype, pointer, value.strides)
    dense = value.copy("K")
    array = CupyArray(value.shape, value.dtype, strides=dense.strides)
    array.values[...] = value
    return array


class _Device(contextlib.nullcontext):
    id = 0

    def synchronize(self):
        pass


def _from_numpy(name):
    if name.startswith("_"):
        raise AttributeError(name)
    found = getattr(np, name)
    return functools.partial(_by_numpy, found) if callable(found) else found


def stand_in_for_cupy():
    cupy = types.ModuleType("cupy")
    cupy.ndarray, cupy.asarray = CupyArray, _on_device
    cupy.__getattr__ = _from_numpy
    cupy.get_default_memory_pool = lambda: types.SimpleNamespace(free_all_blocks=lambda: None)
    cupy.cuda = types.SimpleNamespace(
        Device=_Device,
        Stream=types.SimpleNamespace(null=contextlib.nullcontext()),
        alloc=lambda size: MemoryPointer(Memory(size)),
        runtime=types.SimpleNamespace(
            getDevice=lambda: 0, getDeviceProperties=lambda _: {"name": b"A simulated GPU"}
        ),
    )
    return cupy


# The CUDA driver

_SIGNATURES = {
    "cuDriverGetVersion": [POINTER(c_int)],
    "cuInit": [c_uint],
    "cuDeviceGet": [POINTER(c_int), c_int],
    "cuDeviceGetAttribute": [POINTER(c_int), c_int, c_int],
    "cuGetErrorName": [c_int, POINTER(c_char_p)],
    "cuCtxSynchronize": [],
    "cuModuleLoadData": [POINTER(c_void_p), c_char_p],
    "cuModuleGetFunction": [POINTER(c_void_p), c_void_p, c_char_p],
    "cuMemcpyHtoD_v2": [c_uint64, c_void_p, c_size_t],
    "cuMemcpyDtoH_v2": [c_void_p, c_uint64, c_size_t],
    "cuMemsetD8_v2": [c_uint64, c_ubyte, c_size_t],
    "cuLaunchKernel": [c_void_p, *[c_uint] * 7, c_void_p, c_void_p, c_void_p],
}
_ERROR_NAME = b"CUDA_ERROR_ILLEGAL_ADDRESS"


class Driver:
    """`failures` gives, for a function, which of its calls is to fail."""

    def __init__(self):
        self.version, self.start_status, self.capability = 13000, 0, (7, 5)
        self.kernels, self.launches, self.errors, self.failures = [], [], [], {}
        self.counts = collections.Counter()
        self.accesses = []  # for each launch, how many each thread made
        self.library = types.SimpleNamespace()
        self.by_address, self.transplants = {}, {}
        for name, parameters in _SIGNATURES.items():
            checked = functools.partial(self._checked, name)
            function = vars(self.library)[name] = ctypes.CFUNCTYPE(c_int, *parameters)(checked)
            self.by_address[ctypes.cast(function, c_void_p).value] = function

    def _checked(self, name, *args):
        self.counts[name] += 1
        if self.failures.get(name) == self.counts[name]:
            return ILLEGAL_ADDRESS
        try:
            return getattr(self, name)(*args) or 0
        except Exception as error:
            self.errors.append(error)
            return ILLEGAL_ADDRESS

    def cuDriverGetVersion(self, version):
        version[0] = self.version

    def cuInit(self, flags):
        return self.start_status

    def cuDeviceGet(self, device, number):
        device[0] = number

    def cuDeviceGetAttribute(self, value, attribute, device):
        value[0] = dict(zip((75, 76), self.capability, strict=True))[attribute]

    def cuGetErrorName(self, status, name):
        name[0] = _ERROR_NAME

    def cuCtxSynchronize(self):
        pass

    def cuModuleLoadData(self, module, image):
        self.kernels.append(image.decode())
        module[0] = len(self.kernels)

    def cuModuleGetFunction(self, function, module, name):
        function[0] = module

    def cuMemcpyHtoD_v2(self, device, host, size):
        assert memory_at(device, size) and not memory_at(host)
        ctypes.memmove(device, host, size)

    def cuMemcpyDtoH_v2(self, host, device, size):
        assert memory_at(device, size) and not memory_at(host)
        ctypes.memmove(host, device, size)

    def cuMemsetD8_v2(self, device, value, size):
        assert memory_at(device, size)
        ctypes.memset(device, value, size)

    def cuLaunchKernel(self, function, *rest):
        grid, block, (shared, stream, pointers, extra) = rest[:3], rest[3:6], rest[6:]
        assert not (shared or stream or extra)
        require_launchable(grid, block)
        self.launches.append((grid, block))
        source = self.kernels[function - 1]
        if source in self.transplants:
            return self.transplants[source].launch(grid, block, pointers)
        run, kinds = _kernel(source)
        words = [
            c_uint64.from_address(at).value for at in (c_uint64 * len(kinds)).from_address(pointers)
        ]
        uses = collections.defaultdict(list)
        arguments = [_argument(word, kind, uses) for word, kind in zip(words, kinds, strict=True)]
        launch(run, grid, block, arguments, uses)
        self.accesses.append(collections.Counter(use[:2] for some in uses.values() for use in some))


class _DevicePointer(Watched):
    def __init__(self, address, kind, uses):
        memory = memory_at(address)
        bounds = (memory.ptr, memory.ptr + memory.size) if memory else (0, 0)
        pointer, size = Pointer(address, kind, bounds), np.dtype(kind).itemsize
        assert address % min(size, 8) == 0, "a misaligned address"
        super().__init__(pointer, uses, address, size)


def _as_dtype(kind):
    """The emulator's `uint64` is a function."""
    return kind if isinstance(kind, type) else np.uint64


def _argument(word, kind, uses):
    if isinstance(kind, list):
        return _DevicePointer(word, _as_dtype(kind[0]), uses)
    return np.frombuffer(struct.pack("Q", word), _as_dtype(kind))[0]


def _rebound(module, names):
    """The module's Python functions, with `names` in place of its globals."""
    names = vars(module) | names
    for name, one in vars(module).items():
        is_own = isinstance(one, types.FunctionType) and one.__module__ == module.__name__
        if is_own and names[name] is one:
            names[name] = types.FunctionType(one.__code__, names, name, None, one.__closure__)
    return names


def _libm(name, operands):
    if name == "fma":
        return type(operands[0])(FMA.evaluate(_A_FLOAT, (), *operands))
    spelt = {"pow": "power"}.get(name, name if hasattr(np, name) else f"arc{name[1:]}")
    return (scipy.special.erf if name == "erf" else getattr(np, spelt))(*operands)


def _multiply(left, right):
    return (_MATH["plain_product"] if np.iscomplexobj(left) else np.multiply)(left, right)


def _complex(real, imag):
    return np.result_type(type(real), type(imag), np.complex64).type(complex(real, imag))


_A_FLOAT = Node(FMA, [constant(0.0, FLOAT)] * 3, type=FLOAT)
_INTRINSICS = {"libm": _libm, "llvm": _libm, "multiply": _multiply, "complex": _complex}
_MATH = _rebound(device_math, _INTRINSICS | {"select": lambda _, like, one: type(like)(one)})
_FAST = {"fadd": np.add, "fsub": np.subtract, "fmul": np.multiply, "fdiv": np.divide}


def _add_compensated(total, error, term):
    rounded = total + term
    added = rounded - total
    return rounded, error + ((total - (rounded - added)) + (term - added))


def _run_as_python(source):
    host = emulator.Emulator()
    return host.functions[host.compiled(source).address]


@functools.cache
def _kernel(source):
    head = "kernel = lambda *kinds: lambda run: (run, kinds)\npointer_to = lambda kind: [kind]\n"
    run, kinds = _run_as_python(source.replace(kernel_emitter.HEADER, head))
    run.__globals__.update(
        {name: _MATH[one.__name__] for name, one in device_math.IN_PYTHON.items()},
        **{k: lambda *x, name=name: _libm(name, x) for k, name in device_math.LIBDEVICE.items()},
        **_INTRINSICS,
        cuda=numba.cuda,
        fast=lambda name, *operands: _FAST[name](*operands),
        add_atomically=_DevicePointer.add_atomically,
        add_compensated=_add_compensated,
    )
    return run, kinds


class _HostEmulator(emulator.Emulator):
    """Runs a GPU region's driver as Python too, which spares the time to compile it."""

    def __init__(self, driver, **failures):
        super().__init__(**failures)
        self.cuda_driver = driver

    def compiled(self, source):
        header, _, body = source.removeprefix(heap_emitter.HEADER).partition("\n")
        if ".cuda." not in header:
            return super().compiled(source)
        made = super().compiled(body)
        names = self.functions[made.address].__globals__
        stand_ins = {name: names[name] for name in ("advanced", "put")} | {
            "host": self,
            "exits": self,
            "call_address": self.call_address,
            "pointer": lambda at, kind: Pointer(_address(at), kind, _ANYWHERE),
            "types": types.SimpleNamespace(int32=int, uint32=int, uint8=np.uint8),
        }
        rebound, pointer = _rebound(calls, stand_ins), names["pointer"]
        names["pointer"] = lambda at, kind: pointer(int(at) if np.isscalar(at) else at, kind)
        names |= {name: rebound[name] for name in vars(driver_prelude).keys() & _OWN_CALLS}
        names["libm"] = _libm
        return made

    def call_address(self, address, arguments, result):
        return self.cuda_driver.by_address[int(address)](*map(_address, arguments))


def _address(value):
    return value.address if isinstance(value, Pointer) else int(value)


@contextlib.contextmanager
def simulated(native_driver=False, real_compiler=False, checks_itself=False, **failures):
    """Gives the CUDA driver's stand-in. `failures` are as for `emulator.Emulator`."""
    driver = Driver()

    def binary_of(source, capability):
        if real_compiler:
            driver.transplants[source] = Transplant(source, capability)
        return compiler.Binary(b"run", source.encode())

    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(sys.modules, "cupy", stand_in_for_cupy())
        errors = types.SimpleNamespace(errstate=lambda linalg: contextlib.nullcontext())
        patch.setitem(sys.modules, "cupyx", errors)
        patch.setattr(toolkit, "_open_driver", lambda: driver.library)
        patch.setattr(toolkit, "_is_installed", lambda module: True)
        patch.setattr(toolkit, "_has_distribution", lambda name: False)
        patch.setattr(toolkit, "libraries", functools.cache(toolkit.libraries.__wrapped__))
        patch.setattr(gpu, "_gpu", functools.cache(gpu._gpu.__wrapped__))
        patch.setattr(gpu.Gpu, "threads", 4)
        patch.setattr(gpu.Gpu, "blocks", 6)
        patch.setattr(calls, "_MAP_BLOCKS", calls._MAP_BLOCKS if native_driver else 1)
        patch.setattr(compiler, "binary_of", binary_of)
        patch.setattr(compiler, "toolkit_version", lambda: (13, 0))
        if not checks_itself:
            patch.setattr(self_check, "KINDS", {})
        if not native_driver:
            host = _HostEmulator(driver, **failures)
            patch.setattr(code, "requested", emulator.needs_no_compiler)
            patch.setattr(code, "compiled", host.compiled)
            patch.setattr(code, "_Driver", host.driver)
        try:
            yield driver
        finally:
            for error in itertools.islice(driver.errors, 1):
                raise error
