"""Hands lowered modules to Numba's JIT code generator, with one optimisation pipeline each."""

import functools
from collections.abc import Callable
from typing import Any

from llvmlite import binding
from numba.core import codegen
from numba.core.compiler_lock import global_compiler_lock

from ..cpu.pool_routines import define_pool
from .context import Context
from .lowering import Module


class _Library(codegen.AOTCodeLibrary):  # type: ignore[misc]
    """Another process links its object code."""

    def _optimize_functions(self, module: Any) -> None:
        pass

    def _optimize_final_module(self) -> None:
        self._codegen.optimise(self._final_module)


class _Codegen(codegen.JITCPUCodegen):  # type: ignore[misc]
    """For kernels and scalar loops."""

    _library_class = _Library
    level = 2  # of the machine code's optimisation
    packs = False  # unrolled statements into vectors, which takes time to compile

    def _customize_tm_options(self, options: dict[str, Any]) -> None:
        super()._customize_tm_options(options)
        options["opt"] = self.level

    def _add_module(self, module: Any) -> None:
        pass

    def optimise(self, module: Any) -> None:
        builder = self._pipelines(speed_level=3)
        builder.getModulePassManager().run(module, builder)

    def _pipelines(self, speed_level: int) -> Any:
        tuning = binding.create_pipeline_tuning_options(speed_level)
        tuning.loop_vectorization, tuning.slp_vectorization = speed_level > 1, self.packs
        return binding.create_pass_builder(self._tm, tuning)


class _PackingCodegen(_Codegen):
    packs = True


class _QuickCodegen(_Codegen):
    """For a driver that leaves the work to its kernels."""

    level = 1

    def optimise(self, module: Any) -> None:
        builder, passes = self._pipelines(speed_level=1), binding.create_new_module_pass_manager()
        if hasattr(passes, "add_sroa_pass"):  # from llvmlite 0.45
            passes.add_always_inliner_pass()
            passes.add_sroa_pass()
            passes.add_instruction_combine_pass()
            passes.add_simplify_cfg_pass()
        else:
            passes = builder.getModulePassManager()
        passes.run(module, builder)


@functools.cache
def _codegen(optimise: bool = True, packs: bool = False) -> Any:
    return (_PackingCodegen if packs else _Codegen if optimise else _QuickCodegen)("graphmode")


def _compiled(define: Callable[[Module], dict[str, Any]]) -> Any:
    module = Module(_codegen()._create_empty_module("graphmode"), Context(_codegen()))
    library = _codegen(**define(module)).create_library("graphmode")
    library.add_ir_module(module.llvm)
    with global_compiler_lock:
        library.finalize()
    return library


def _with_exports(library: Any) -> bytes:
    functions = library.get_defined_functions()
    exports = (one.name for one in functions if one.linkage is binding.Linkage.external)
    return b"%s\n%s" % (" ".join(exports).encode(), library.emit_native_object())


def object_code(source: str) -> bytes:
    """A line with the names of the functions that it exports, then the object file."""
    return _with_exports(_compiled(lambda module: module.lower(source)))


def library_code(_: str) -> bytes:
    """The same for what all modules share: the out-of-line helpers and the thread pool."""
    from ..cpu import boxing, interning, prelude, sets  # noqa: F401

    def define(module: Module) -> dict[str, Any]:
        module.define_library()
        define_pool(module.llvm)
        return {}

    return _with_exports(_compiled(define))


def listing(source: str) -> bytes:
    """The optimised IR and the assembly, with a null byte between them."""
    library = _compiled(lambda module: module.lower(source))
    return f"{library.get_llvm_str()}\0{library.get_asm_str()}".encode()
