"""Compiles a generated kernel for one kind of GPU. No GPU or driver is needed."""

import functools
import importlib.metadata
import re
from typing import Any, NamedTuple

from ..jit import cache
from .frame import MAX_THREADS

Capability = tuple[int, int]


class Binary(NamedTuple):
    entry: bytes  # the kernel's name
    cubin: bytes


@functools.cache
def toolkit_version() -> tuple[int, int]:
    """Of the CUDA that makes our cubins."""
    from cuda.bindings import nvjitlink

    major, minor = nvjitlink.version()
    return major, minor


def binary_of(source: str, capability: Capability) -> Binary:
    """From the kernel cache, which spares even the import of numba-cuda."""
    tools = importlib.metadata.version("numba-cuda"), toolkit_version()
    place = cache.entry_for(f"{tools} {capability}\n{source}")
    if not (stored := cache.read(place)):
        stored = b"\n".join(assembled(ptx_of(source, capability), capability))
        cache.write(place, stored)
    return Binary(*stored.split(b"\n", 1))


def ptx_of(source: str, capability: Capability) -> str:
    from numba import cuda, types

    module: dict[str, Any] = {"__name__": "graphmode_kernel"}
    exec(compile(source, "<GPU kernel>", "exec"), module)
    function, parameters = module["run"]
    signature = types.void(*parameters)
    ptx: str = cuda.compile_ptx(function, signature, cc=capability, launch_bounds=MAX_THREADS)[0]
    return ptx


def assembled(ptx: str, capability: Capability) -> Binary:
    """Here and not by the driver, which refuses PTX from a newer toolkit than its own."""
    from cuda.bindings import nvjitlink

    (entry,) = re.findall(r"\.entry\s+([\w$]+)", ptx)
    linker, text = nvjitlink.create(1, ["-arch=sm_{}{}".format(*capability)]), ptx.encode()
    try:
        nvjitlink.add_data(linker, nvjitlink.InputType.PTX, text, len(text), "kernel")
        nvjitlink.complete(linker)
        cubin = bytearray(nvjitlink.get_linked_cubin_size(linker))
        nvjitlink.get_linked_cubin(linker, cubin)
    finally:
        nvjitlink.destroy(linker)
    return Binary(entry.encode(), bytes(cubin))
