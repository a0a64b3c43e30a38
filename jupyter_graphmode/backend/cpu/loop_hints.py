"""Tells LLVM how to treat a loop."""

from typing import Any

from llvmlite import ir
from numba.core import types
from numba.extending import intrinsic

from .scalars import Typed


@intrinsic
def stay_rolled(_: Any) -> Typed:
    """As the last statement of a short loop, keeps it for the vectoriser.

    LLVM would otherwise unroll it first, and then vectorise the loop round it with gathers.
    """

    def emit(context: Any, builder: Any, signature: Any, args: list[Any]) -> None:
        module = builder.module
        hint = module.add_metadata([ir.MetaDataString(module, "llvm.loop.unroll.disable")])
        loop = ir.MDValue(module, [hint], name=str(len(module.metadata)))
        loop.operands = (loop, hint)  # LLVM wants it to name itself

        # The hint belongs on the back edge, which is the next branch that Numba makes.
        def back_edge(header: Any) -> Any:
            del builder.branch
            branch = builder.branch(header)
            branch.set_metadata("llvm.loop", loop)
            return branch

        builder.branch = back_edge

    return types.void(), emit
