"""Pointers, and the words of a region's frame."""

from collections.abc import Iterable
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from .routines import WORD, word
from .scalars import Typed, plain_tuple


def as_word(builder: Any, kind: Any, value: Any) -> Any:
    """Integers are extended, and floats become the bits of a double."""
    if isinstance(kind, types.CPointer):
        return builder.ptrtoint(value, WORD)
    if isinstance(kind, types.Float):
        return builder.bitcast(builder.fpext(value, ir.DoubleType()), WORD)
    return (builder.sext if getattr(kind, "signed", False) else builder.zext)(value, WORD)


def store_words(builder: Any, frame: Any, position: Any, items: Iterable[tuple[Any, Any]]) -> None:
    first = builder.gep(frame, [position])
    for offset, (kind, value) in enumerate(items):
        builder.store(as_word(builder, kind, value), builder.gep(first, [word(offset)]))


@intrinsic
def put(_: Any, frame: Any, position: Any, values: Any) -> Typed:
    def emit(context: Any, builder: Any, signature: Any, args: list[Any]) -> None:
        items = zip(signature.args[2], cgutils.unpack_tuple(builder, args[2]), strict=True)
        store_words(builder, args[0], args[1], items)

    return types.void(frame, types.int64, plain_tuple(values)), emit


@intrinsic
def read(_: Any, bits: Any, kind: Any) -> Typed:
    """A scalar from the word that `put` would make of it."""
    wanted = kind.instance_type

    def emit(context: Any, builder: Any, signature: Any, args: list[Any]) -> Any:
        if isinstance(wanted, types.Float):
            double = builder.bitcast(args[0], ir.DoubleType())
            return builder.fptrunc(double, context.get_value_type(wanted))
        return builder.trunc(args[0], context.get_value_type(wanted))

    return wanted(types.int64, kind), emit


@intrinsic
def pointer(_: Any, address: Any, kind: Any) -> Typed:
    def emit(context: Any, builder: Any, signature: Any, args: list[Any]) -> Any:
        bits = as_word(builder, signature.args[0], args[0])
        return builder.inttoptr(bits, context.get_value_type(signature.return_type))

    return types.CPointer(kind.instance_type)(types.unliteral(address), kind), emit


@intrinsic
def data_of(_: Any, array_id: Any, kind: Any) -> Typed:
    """The data of the ndarray with this `id`: the first field after the object header."""

    def emit(context: Any, builder: Any, signature: Any, args: list[Any]) -> Any:
        field = context.get_value_type(signature.return_type).as_pointer()
        return builder.load(
            builder.inttoptr(builder.add(args[0], word(object.__basicsize__)), field)
        )

    return types.CPointer(kind.instance_type)(types.int64, kind), emit


@intrinsic
def advanced(_: Any, start: Any, count: Any) -> Typed:
    return start(start, types.int64), lambda _, builder, __, args: builder.gep(args[0], [args[1]])


@intrinsic
def clear(_: Any, address: Any, size: Any) -> Typed:
    def emit(context: Any, builder: Any, signature: Any, args: list[Any]) -> None:
        cgutils.memset(builder, builder.inttoptr(args[0], cgutils.voidptr_t), args[1], 0)

    return types.void(types.int64, types.int64), emit


@intrinsic
def copy_bytes(_: Any, target: Any, source: Any, size: Any) -> Typed:
    """Each place is a pointer or an address."""

    def emit(context: Any, builder: Any, signature: Any, args: list[Any]) -> None:
        words = (as_word(builder, *pair) for pair in zip(signature.args[:2], args, strict=False))
        places = (builder.inttoptr(one, cgutils.voidptr_t) for one in words)
        cgutils.raw_memcpy(builder, *places, args[2], 1)

    return types.void(target, source, types.int64), emit


@intrinsic
def mask_of(_: Any, handles: Any) -> Typed:
    """One bit for each handle that names a buffer."""

    def emit(context: Any, builder: Any, signature: Any, args: list[Any]) -> Any:
        mask = word(0)
        for handle in cgutils.unpack_tuple(builder, args[0], len(handles)):
            owned = builder.select(builder.icmp_signed(">", handle, word(0)), handle, word(0))
            mask = builder.or_(mask, builder.shl(word(1), owned))
        return mask

    return types.int64(plain_tuple(handles)), emit


@intrinsic
def no_overlap(_: Any) -> Typed:
    """Promise that what the calling function writes through one pointer, no other one reaches."""

    def emit(context: Any, builder: Any, signature: Any, args: list[Any]) -> None:
        for argument in context.call_conv.get_arguments(builder.function):
            if isinstance(argument.type, ir.PointerType):
                argument.add_attribute("noalias")

    return types.void(), emit
