"""Tells LLVM how to treat a loop."""

from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from .scalars import Typed


def _hint(builder: Any, name: str, *values: Any) -> None:
    """Put it on the back edge, which is the next branch that Numba makes."""
    module = builder.module
    hint = module.add_metadata([ir.MetaDataString(module, f"llvm.loop.{name}"), *values])
    loop = ir.MDValue(module, [hint], name=str(len(module.metadata)))
    loop.operands = (loop, hint)  # LLVM wants it to name itself

    def back_edge(header: Any) -> Any:
        del builder.branch
        branch = builder.branch(header)
        branch.set_metadata("llvm.loop", loop)
        return branch

    builder.branch = back_edge


@intrinsic
def stay_rolled(_: Any) -> Typed:
    """As the last statement of a short loop, keeps it for the vectoriser.

    LLVM would otherwise unroll it first, and then vectorise the loop round it with gathers.
    """
    return types.void(), lambda _, builder, *__: _hint(builder, "unroll.disable")


@intrinsic
def mask_tail(_: Any) -> Typed:
    """As the last statement of a loop, does its odd iterations as one vector, where that is cheap.

    The idle lanes compute with zeros.
    """

    def emit(context: Any, builder: Any, signature: Any, args: list[Any]) -> None:
        if "+avx512vl" in context.codegen().magic_tuple()[-1].split(","):
            _hint(builder, "vectorize.predicate.enable", cgutils.true_bit)

    return types.void(), emit
