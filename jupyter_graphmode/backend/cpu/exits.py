"""A driver's guards and polls, each as one call: Numba's time grows with the number of branches."""

from typing import Any

from numba.core import cgutils, types
from numba.extending import intrinsic

from .. import frame as layout
from .atomics import word
from .host import ask_host
from .memory import plain_tuple, store_words
from .scalars import Typed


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


@intrinsic
def refuel(_: Any, frame: Any, fuel: Any, exit_index: Any) -> Typed:
    """Once the fuel is spent, let Python handle signals. Negative if the region must leave."""

    def emit(context: Any, builder: Any, signature: Any, args: list[Any]) -> Any:
        result = cgutils.alloca_once_value(builder, args[1])
        with builder.if_then(builder.icmp_signed("<", args[1], word(0)), likely=False):
            request = [(types.int64, word(layout.POLLING)), (types.int64, args[2])]
            store_words(builder, args[0], word(layout.REQUEST), request)
            goes_on = builder.icmp_signed("!=", ask_host(context, builder, args[0]), word(0))
            builder.store(builder.select(goes_on, word(layout.FUEL), word(-1)), result)
        return builder.load(result)

    return types.int64(frame, types.int64, types.int64), emit
