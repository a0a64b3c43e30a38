"""A driver's guards and polls."""

from typing import Any

from numba.core import cgutils, types
from numba.extending import intrinsic

from ..abi import frame as layout
from .helpers import Words, inline, out_of_line
from .host import ask
from .memory import store_words
from .routines import word
from .scalars import Typed, plain_tuple, rarely


@intrinsic
def exit_unless(_: Any, holds: Any, frame: Any, position: Any, values: Any) -> Typed:
    """Return from the driver. The values are the exit's number, the fuel, and its outputs."""

    def emit(context: Any, builder: Any, signature: Any, args: list[Any]) -> None:
        with builder.if_then(builder.not_(args[0]), likely=False):
            items = list(
                zip(signature.args[3], cgutils.unpack_tuple(builder, args[3]), strict=True)
            )
            store_words(builder, args[1], word(layout.EXIT), items[:2])
            store_words(builder, args[1], args[2], items[2:])
            context.call_conv.return_native_none(builder)

    return types.void(types.boolean, frame, types.int64, plain_tuple(values)), emit


@intrinsic
def return_unless(_: Any, holds: Any) -> Typed:
    def emit(context: Any, builder: Any, signature: Any, args: list[Any]) -> None:
        with builder.if_then(builder.not_(args[0]), likely=False):
            context.call_conv.return_native_none(builder)

    return types.void(types.boolean), emit


@out_of_line
def poll(frame: Words, exit_index: int) -> int:
    frame[layout.REQUEST], frame[layout.REQUEST + 1] = layout.POLLING, exit_index
    frame[layout.POLLS] += 1
    return layout.FUEL if frame[layout.ERROR] == 0 and ask(frame) != 0 else -1


@inline
def refuel(frame: Words, fuel: int, exit_index: int) -> int:
    """Once the fuel is spent, let Python handle signals. Negative if the region must leave."""
    return poll(frame, exit_index) if rarely(fuel < 0) else fuel
