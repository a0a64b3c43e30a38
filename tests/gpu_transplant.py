"""Runs on the CPU the LLVM IR that numba-cuda hands to NVIDIA's compiler.

The simulator computes with NumPy's scalars. This computes with the types that Numba really gives,
and takes its arguments as a card does, one word each.
"""

import concurrent.futures
import ctypes
import itertools
import re
import threading

import llvmlite.binding as llvm
import pytest

from jupyter_graphmode.backend.cuda import compiler

_REGISTERS = [f"{kind}.{axis}" for kind in ("tid", "ntid", "ctaid", "nctaid") for axis in "xyz"]
_PRODUCTS = "".join(
    f"define {kind} @{name}({kind} %x, {kind} %y) {{ %z = fmul {kind} %x, %y ret {kind} %z }}\n"
    for name, kind in (("dmul_rn", "double"), ("fmul_rn", "float"))
)
_thread = threading.local()
_CALLBACKS = {
    f"gpu.read.ptx.sreg.{name}": ctypes.CFUNCTYPE(ctypes.c_int)(lambda k=k: _thread.registers[k])
    for k, name in enumerate(_REGISTERS)
} | {"gpu.barrier0": ctypes.CFUNCTYPE(None)(lambda: _thread.barrier.wait(60) and None)}


class Transplant:
    def __init__(self, source, capability):
        from numba.cuda.cudadrv import nvvm

        texts, compile_ir = [_PRODUCTS], nvvm.compile_ir
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(
                nvvm, "compile_ir", lambda ir, **k: texts.extend(ir) or compile_ir(ir, **k)
            )
            self.ptx = compiler.ptx_of(source, capability)
        self.binary = compiler.assembled(self.ptx, capability)
        entry = self.binary.entry.decode()
        module, *others = map(_for_the_cpu, texts)
        for other in others:
            module.link_in(other)
        for name, callback in _CALLBACKS.items():
            llvm.add_symbol(name, ctypes.cast(callback, ctypes.c_void_p).value)
        self.engine = llvm.create_mcjit_compiler(
            module, llvm.Target.from_default_triple().create_target_machine(opt=0)
        )
        self.engine.finalize_object()
        parameters = self.ptx.partition(".entry")[2].partition(")")[0]
        # The driver passes one word for each.
        assert set(re.findall(r"\.param \.(\w+)", parameters)) <= {"u64", "f64", "b64"}
        self.kinds = [
            ctypes.c_double if str(one.type) == "double" else ctypes.c_uint64
            for one in module.get_function(entry).arguments
        ]
        address = self.engine.get_function_address(entry)
        self.function = ctypes.CFUNCTYPE(None, *self.kinds)(address)

    def launch(self, grid, block, pointers):
        addresses = (ctypes.c_uint64 * len(self.kinds)).from_address(pointers)
        arguments = [kind.from_address(at) for kind, at in zip(self.kinds, addresses, strict=True)]
        threads = list(itertools.product(*map(range, block)))
        barrier = threading.Barrier(len(threads))

        def run(place, thread):
            _thread.registers, _thread.barrier = (*thread, *block, *place, *grid), barrier
            self.function(*arguments)

        with concurrent.futures.ThreadPoolExecutor(len(threads)) as pool:
            for place in itertools.product(*map(range, grid)):
                list(pool.map(run, itertools.repeat(place), threads))
        assert not barrier.broken


def _for_the_cpu(text):
    """The C library stands in for libdevice."""
    text = re.sub(r"^target .*", "", text, flags=re.M)
    module = llvm.parse_assembly(text.replace("llvm.nvvm.", "gpu.").replace("__nv_", ""))
    module.triple = llvm.get_process_triple()
    return module
