"""Gets a module's object code from the cache or a compiler, and links it into this process.

Object code is made from a module's *template*: its text without the values of its constants, which
are filled in at each link. So editing a number compiles nothing.
"""

import ast
import collections
import contextlib
import ctypes
import functools
import gc
import itertools
import os
import re
import struct
import sys
import threading
import weakref
from concurrent.futures import Future
from typing import Any

from ...ir.errors import Declined
from ...ops.numpy.library import MATRIX_UFUNCS
from ...ops.numpy.ufunc_loops import loop_addresses
from ...ops.primitives.c_library import C_LIBRARY
from ...ops.primitives.float_errors import DIVIDE, INVALID, OVERFLOW
from ..abi.symbols import CONSTANTS, ENTRY, library_symbol
from . import cache, compilers
from .object_files import imports_of

_CONSTANT = re.compile(r"^(\w+ = )(.+)$", re.MULTILINE)
_LIBRARY = "library_code", ""
_REMEMBERED = 1024
# Windows has `__chkstk`, which probes a large stack frame, and `SwitchToThread` in its kernel.
_SYSTEM = [ctypes.pythonapi, C_LIBRARY]
if sys.platform == "win32":
    _SYSTEM += ctypes.WinDLL("kernel32"), ctypes.WinDLL("ntdll")

# Held across a fork, so that a child inherits neither half an import nor llvmlite's own lock.
_lock = threading.RLock()
_requests: collections.OrderedDict[tuple[str, str], Future[bytes]] = collections.OrderedDict()


@functools.lru_cache(maxsize=_REMEMBERED)
def template_of(source: str) -> str:
    header, mark, body = source.partition("@")
    blank = _CONSTANT.sub(lambda found: f"{found[1]}{type(ast.literal_eval(found[2]))()}", header)
    return blank + mark + body


def requested(source: str) -> list[Future[bytes]]:
    """The object code that the module needs. What is not at hand is compiled in the background."""
    return [_request(*_LIBRARY), _request("object_code", template_of(source))]


def _request(task: str, text: str) -> Future[bytes]:
    with _lock:
        future = _requests.pop((task, text), None)
        if future is None:
            future = _from_cache_or_compiler(task, text)
        _requests[task, text] = future
        if len(_requests) > _REMEMBERED:
            _requests.popitem(last=False)
        return future


def _result(task: str, text: str) -> bytes:
    try:
        return _request(task, text).result()
    except Exception:
        _requests.pop((task, text), None)  # a process may have been killed, so another try is fair
        raise


def _from_cache_or_compiler(task: str, text: str) -> Future[bytes]:
    entry, future = cache.entry_for(text), Future[bytes]()

    def save(job: Future[bytes]) -> None:
        if error := job.exception():
            future.set_exception(error)
        else:
            cache.write(entry, job.result())
            future.set_result(job.result())

    if code := cache.read(entry):
        future.set_result(code)
    else:
        compilers.submit(task, text).add_done_callback(save)
    return future


class Linked:
    """Machine code, which is freed when this is."""

    def __init__(self, code: bytes) -> None:
        from llvmlite import binding

        exports, _, object_file = code.partition(b"\n")
        with _lock:
            binding.initialize_native_target()
            binding.initialize_native_asmprinter()
            machine = binding.Target.from_triple(binding.get_process_triple())
            empty = binding.parse_assembly("")
            self.engine = binding.create_mcjit_compiler(
                empty, machine.create_target_machine(jit=True)
            )
            self.engine.remove_module(empty)
            _add_symbols({name: _resolved(name) for name in imports_of(object_file)})
            self.engine.add_object_file(binding.ObjectFileRef.from_data(object_file))
            self.engine.finalize_object()
            names = exports.decode().split()
            self.addresses = {name: self.engine.get_function_address(name) for name in names}
        self.address: int = self.addresses.get(ENTRY, 0)


_linked: weakref.WeakValueDictionary[str, Linked] = weakref.WeakValueDictionary()


def compiled(source: str) -> Linked:
    """Waits for the module's object code if it must."""
    if linked := _linked.get(source):
        return linked
    code = _result("object_code", template_of(source))
    library()
    linked = Linked(code)
    values = [ast.literal_eval(value) for _, value in _CONSTANT.findall(source.partition("@")[0])]
    words = struct.pack("".join("d" if type(v) is float else "q" for v in values), *values)
    ctypes.memmove(linked.engine.get_global_value_address(CONSTANTS), words, len(words))
    _linked[source] = linked
    return linked


def assembled(text: str) -> int:
    """The address of a tiny function in LLVM's own language. It is never freed."""
    from llvmlite import binding

    with _lock:
        binding.initialize_native_target()
        binding.initialize_native_asmprinter()
        target = binding.Target.from_triple(binding.get_process_triple())
        machine = target.create_target_machine(opt=0, jit=True)
        linked = Linked(f"{ENTRY}\n".encode() + machine.emit_object(binding.parse_assembly(text)))
        linked.engine.detach()
    return linked.address


@functools.cache
def library() -> dict[str, int]:
    """The addresses of the functions that all modules share. They are never freed."""
    code = _result(*_LIBRARY)
    with _lock:
        _add_symbols({library_symbol(name): at for name, at in _supplied().items()})
        linked = Linked(code)
        linked.engine.detach()  # daemon threads may be in this code as the interpreter ends
        _add_symbols(linked.addresses)
    return linked.addresses


def _add_symbols(addresses: dict[str, int]) -> None:
    from llvmlite import binding

    for name, address in addresses.items():
        binding.add_symbol(name, address)


def _address(function: Any) -> int:
    return ctypes.cast(function, ctypes.c_void_p).value or 0


@functools.cache
def _resolved(name: str) -> int:
    """LLVM would link a call of a missing function, and the call would end the process."""
    from llvmlite import binding

    for library, spelling in itertools.product(_SYSTEM, (name, f"_{name}")):  # as `_hypotf`
        with contextlib.suppress(AttributeError):
            return _address(library[spelling])
    if name == "feraiseexcept":  # Microsoft has it only in a header
        return assembled(_RAISE_FLAGS)
    if address := binding.address_of_symbol(name):
        return int(address)
    raise Declined(f"this system's C library has no `{name}`")


_RAISE_FLAGS = f"""
    define double @run(i32 %flags) {{
        %lowered = xor i32 %flags, -1
        %valid_bit = and i32 %lowered, {INVALID}
        %divisor_bit = and i32 %lowered, {DIVIDE}
        %factor_bit = and i32 %flags, {OVERFLOW}
        %valid = sitofp i32 %valid_bit to double
        %divisor = sitofp i32 %divisor_bit to double
        %factor = sitofp i32 %factor_bit to double
        %invalid = fdiv double %valid, %valid
        %pole = fdiv double 1.0, %divisor
        %huge = fmul double %factor, 1.0e308
        %some = fadd double %invalid, %pole
        %all = fadd double %some, %huge
        ret double %all
    }}"""


def _supplied() -> dict[str, int]:
    addresses = {"yield": _resolved("SwitchToThread" if sys.platform == "win32" else "sched_yield")}
    for name, ufunc in MATRIX_UFUNCS.items():
        for code in "fdFD":
            position = ufunc.types.index(f"{code * ufunc.nin}->{code}")
            addresses[f"{name}_{code}"], _ = loop_addresses(ufunc, position)
    return addresses


def _prepare() -> None:
    _request(*_LIBRARY)
    gc.collect()  # our imports have made a full collection due, which a cell would have to wait for


def warm_up() -> None:
    """Start the compilers and have the shared code ready, without holding up the caller."""
    compilers.start_compilers()
    if _LIBRARY not in _requests:
        threading.Thread(target=_prepare, name="graphmode-warm-up", daemon=True).start()


def _forget_unfinished() -> None:
    """The parent's compilers answer only the parent."""
    _requests.clear()
    _lock.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_forget_unfinished
    )
