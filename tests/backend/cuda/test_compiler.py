"""NVIDIA's compiler and assembler take every kind of kernel. They need no GPU, only an extra."""

import re

import numpy as np
import oracle
import pytest
from gpu_cells import KINDS, SETUP, check_on_gpu, on_gpu, only_simulated

from jupyter_graphmode.backend.cuda import compiler, toolkit
from jupyter_graphmode.backend.cuda.driver_emitter import emit_gpu_program
from jupyter_graphmode.backend.cuda.kernel_emitter import HEADER
from jupyter_graphmode.backend.emit.writer import operation
from jupyter_graphmode.ir.errors import Declined
from jupyter_graphmode.loops.machines import GPU
from jupyter_graphmode.loops.plan import Plan
from jupyter_graphmode.ops.primitives.elementwise import UFUNCS

pytest.importorskip("numba_cuda", reason="needs the extra `cuda12` or `cuda13`")

HOPPER = 9, 0


def kernels_of(source):
    graph = oracle.planned(source, SETUP).graph
    return emit_gpu_program(Plan(graph, lambda *_: False, GPU)).kernels


@only_simulated
@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_compiles_and_its_typed_code_is_right(kind):
    with on_gpu(real_compiler=True) as driver:
        assert check_on_gpu(KINDS[kind].source, exact=KINDS[kind].exact).launches
    assert driver.transplants
    for transplant in driver.transplants.values():
        entry, cubin = transplant.binary
        assert cubin.startswith(b"\x7fELF") and entry + b"\0" in cubin
        assert ".extern" not in transplant.ptx


@only_simulated
def test_the_self_check_compiles_and_passes():
    with on_gpu(real_compiler=True, checks_itself=True):
        assert check_on_gpu(KINDS["map"].source).launches


@pytest.mark.parametrize("kind", ["map", "broadcast", "stencil", "float32", "total", "halves"])
def test_no_product_can_be_contracted(kind):
    """The assembler may fuse a `mul` with an `add` too, unless it names its rounding."""
    ptx = "".join(compiler.ptx_of(text, HOPPER) for text in kernels_of(KINDS[kind].source))
    assert re.search(r"mul\.rn\.f", ptx)
    assert not re.search(r"\b(fma\.rn|mad\.rn|mul|div\.approx|div\.full)\.f(32|64)", ptx)


@pytest.mark.parametrize(
    "dtype", ["float32", "float64", "int64", "uint8", "bool", "complex64", "complex128"]
)
def test_every_operation_compiles_or_is_declined(dtype):
    dtype, lines = np.dtype(dtype), []
    for ufunc, op in UFUNCS.items():
        try:
            *given, result = ufunc.resolve_dtypes((dtype,) * ufunc.nin + (None,))
            if set(given) == {dtype} and op.source(dtype, result):
                value = operation(op, ["first", "second"][: ufunc.nin], dtype, result, on_gpu=True)
                lines.append(f"    out[{len(lines)}] = {value}")
        except (TypeError, ValueError, Declined):
            pass
    assert len(lines) > 12
    name = "boolean" if dtype.kind == "b" else dtype
    head = f"@kernel(pointer_to(complex128), {name}, {name})\ndef run(out, first, second):\n"
    assert compiler.binary_of(HEADER + head + "\n".join(lines), HOPPER).cubin


def test_the_oldest_card():
    card = toolkit._OLDEST_CARD[compiler.toolkit_version()[0]]
    for text in kernels_of(KINDS["softmax"].source + "\nd = np.bincount(whole[0] % 7)"):
        ptx = compiler.ptx_of(text, card)
        assert ".target sm_{}{}".format(*card) in ptx and compiler.assembled(ptx, card).cubin


def test_a_cubin_is_kept_for_each_kind_of_card(monkeypatch, tmp_path):
    monkeypatch.setenv("GRAPHMODE_CACHE_DIR", str(tmp_path))
    (text,) = kernels_of(KINDS["map"].source)
    made = {card: compiler.binary_of(text, card) for card in (HOPPER, (8, 0))}
    assert len({binary.cubin for binary in made.values()}) == 2
    monkeypatch.delattr(compiler, "ptx_of")
    assert {card: compiler.binary_of(text, card) for card in made} == made
