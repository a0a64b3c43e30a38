"""A driver's side of the thread pool. It is in every driver, so it is small."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import cgutils, errors, types
from numba.core.types.containers import BaseTuple
from numba.core.types.misc import CPointer, RawPointer
from numba.extending import intrinsic

from ..abi import pool_layout as at
from ..abi.symbols import library_symbol
from .routines import WORD, Routine, Value, call_at, word
from .scalars import plain_tuple

_ALIGN = 64  # chunks of `_LONG_CHUNK` or more start on a multiple of this
_LONG_CHUNK = 16 * _ALIGN


@intrinsic
def launch(
    typing_context: Any, pool: Any, kernel: Any, extent: Any, chunks: Any, frame: Any, args: Any
) -> tuple[Any, Callable[..., Value]]:
    """Call `kernel(c, lo, hi, *args)` once for each `c` in `range(chunks)`, and wait for them all.

    The ranges split `range(extent)` evenly and depend only on `extent` and `chunks`. `kernel` is
    the address of a cfunc whose parameters have exactly the types in `args`: nothing is converted,
    and an integer literal is an int64. If `pool` is 0 or in use, the caller runs every chunk.
    If `frame` is the address of one, an interrupt is left there and the other chunks are dropped.
    """
    passable = (types.Boolean, types.Number, CPointer, RawPointer)
    if not isinstance(args, BaseTuple) or not all(isinstance(t, passable) for t in args):
        raise errors.TypingError(f"launch takes a tuple of pointers and scalars, not {args}")
    return types.void(*[types.int64] * 5, plain_tuple(args)), _emit_launch


def _emit_launch(context: Any, builder: Any, signature: Any, operands: list[Value]) -> Value:
    pool, kernel, extent, chunks, region, packed = operands
    args = cgutils.unpack_tuple(builder, packed, len(signature.args[-1]))
    with builder.if_else(builder.icmp_signed("<=", chunks, word(1))) as (single, several):
        with single:
            call_at(builder, kernel, [word(0), word(0), extent, *args], ir.VoidType())
        with several:
            fields = cgutils.make_anonymous_struct(builder, [kernel, extent, chunks, region, *args])
            frame = cgutils.alloca_once(builder, fields.type)
            builder.store(fields, frame)
            job = [builder.ptrtoint(p, WORD) for p in (_thunk(builder.module, fields.type), frame)]
            builder.call(_dispatch(builder.module), [pool, *job, chunks])
    return context.get_dummy_value()


def _out_of_line(module: Value, name: str, arity: int) -> Routine:
    f = Routine(module, name, arity)
    f.function.linkage = "internal"
    f.function.attributes.add("noinline")
    return f


def _thunk(module: Value, frame_type: Value) -> Value:
    """`thunk(frame, chunk)` runs one chunk; launches with the same argument types share it."""
    name = f"launch.thunk.{frame_type}"
    if name not in module.globals:
        f = _out_of_line(module, name, 2)
        b, (frame, chunk) = f.builder, f.args
        fields = b.load(b.inttoptr(frame, frame_type.as_pointer()))
        kernel, extent, chunks, region, *args = cgutils.unpack_tuple(b, fields, len(frame_type))
        with f.when(region, "!=", 0):
            words = b.inttoptr(region, WORD.as_pointer())
            with f.when(f.call_symbol(library_symbol("is_interrupted"), words), "!=", 0):
                f.ret()
        size, extra = b.udiv(extent, chunks), b.urem(extent, chunks)
        mask = b.select(b.icmp_unsigned(">=", size, word(_LONG_CHUNK)), word(-_ALIGN), word(-1))

        def start(index: Value) -> Value:
            longer = b.select(b.icmp_unsigned("<", index, extra), index, extra)
            return b.and_(b.add(b.mul(index, size), longer), mask)

        following = f.add(chunk, 1)
        stop = b.select(b.icmp_unsigned("==", following, chunks), extent, start(following))
        call_at(b, kernel, [chunk, start(chunk), stop, *args], ir.VoidType())
        f.ret()
    return module.globals[name]


def _dispatch(module: Value) -> Value:
    """`dispatch(pool, thunk, frame, chunks)` offers a job to the pool, or else runs it serially."""
    name = "launch.dispatch"
    if name not in module.globals:
        f = _out_of_line(module, name, 4)
        pool, thunk, frame, chunks = f.args
        with f.when(pool, "!=", 0), f.when(f.call_address(f.load(pool, at.RUN), *f.args), "!=", 0):
            f.ret()
        with f.count(chunks) as chunk:
            f.call_address(thunk, frame, chunk)
        f.ret()
    return module.globals[name]
