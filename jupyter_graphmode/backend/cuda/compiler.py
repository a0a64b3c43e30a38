"""Compiles a generated kernel for one kind of GPU. No GPU or driver is needed."""

import functools
import re
from typing import Any, NamedTuple

Capability = tuple[int, int]


class Binary(NamedTuple):
    ptx: str
    cubin: bytes
    entry: str  # the kernel's name in both


@functools.cache
def compile_kernel(source: str, capability: Capability) -> Binary:
    """The PTX is assembled here, since a driver refuses PTX from a newer toolkit than its own."""
    from cuda.core import Program, ProgramOptions
    from numba import cuda, types

    from .frame import MAX_THREADS

    module: dict[str, Any] = {"__name__": "graphmode_kernel"}
    exec(compile(source, "<GPU kernel>", "exec"), module)
    function, parameters = module["run"]
    signature = types.void(*parameters)
    ptx, _ = cuda.compile_ptx(function, signature, cc=capability, launch_bounds=MAX_THREADS)
    (entry,) = re.findall(r"\.entry\s+([\w$]+)", ptx)
    options = ProgramOptions(arch="sm_{}{}".format(*capability))
    return Binary(ptx, bytes(Program(ptx, "ptx", options).compile("cubin").code), entry)
