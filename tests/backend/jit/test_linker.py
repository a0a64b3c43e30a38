"""What object code needs from the system is found, or refused before it can be called."""

import ctypes

import pytest
from llvmlite import binding

from jupyter_graphmode.backend.jit import linker
from jupyter_graphmode.backend.jit.object_files import imports_of
from jupyter_graphmode.ir.errors import Declined
from jupyter_graphmode.ops.primitives.c_library import take_flags
from jupyter_graphmode.ops.primitives.float_errors import ALL_FLAGS, FLAGS


def calling(name):
    return f"""
        declare float @{name}(float, float)
        define float @run(float %x, float %y) {{
            %rest = frem float %x, %y
            %result = call float @{name}(float %rest, float %y)
            ret float %result
        }}"""


def test_a_function_of_the_c_library_is_found_by_its_standard_name():
    run = ctypes.CFUNCTYPE(*[ctypes.c_float] * 3)(linker.assembled(calling("hypotf")))
    assert run(7, 4) == 5


def test_a_missing_function_is_a_refusal():
    with pytest.raises(Declined, match="has no `no_such_function`"):
        linker.assembled(calling("no_such_function"))


@pytest.mark.parametrize("system", ["unknown-linux-gnu", "apple-darwin"])
def test_imports_include_those_that_llvm_adds(system):
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    processor = binding.get_process_triple().partition("-")[0]
    machine = binding.Target.from_triple(f"{processor}-{system}").create_target_machine(jit=True)
    code = machine.emit_object(binding.parse_assembly(calling("hypotf")))
    assert imports_of(code) == {"hypotf", "fmodf"}


@pytest.mark.parametrize("flag", [0, *FLAGS.values(), ALL_FLAGS])
def test_our_own_way_to_raise_flags_raises_just_those(flag):
    run = ctypes.PYFUNCTYPE(None, ctypes.c_int)(linker.assembled(linker._RAISE_FLAGS))
    take_flags(ALL_FLAGS)
    run(flag)
    assert take_flags(ALL_FLAGS) == flag
