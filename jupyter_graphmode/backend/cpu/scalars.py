"""Scalar operations that Python's syntax cannot ask Numba for."""

from collections.abc import Callable
from typing import Any

from llvmlite import binding, ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from .routines import call_at, call_symbol

Typed = tuple[Any, Callable[..., Any]] | None


def plain_tuple(values: Any) -> Any:
    return types.Tuple([types.unliteral(kind) for kind in values])


def _call(builder: Any, name: str, operands: list[Any]) -> Any:
    return call_symbol(builder, name, operands, operands[0].type)


def call_llvm(builder: Any, name: str, operands: list[Any]) -> Any:
    return _call(builder, f"llvm.{name}.{operands[0].type.intrinsic_name}", operands)


@intrinsic
def select(_: Any, condition: Any, then: Any, otherwise: Any) -> Typed:
    """A choice with no branch, of the type of `then`."""
    kind = types.unliteral(then)
    return kind(types.boolean, kind, kind), lambda _, builder, __, args: builder.select(*args)


@intrinsic
def rarely(_: Any, condition: Any) -> Typed:
    def emit(context: Any, builder: Any, signature: Any, args: list[Any]) -> Any:
        return call_llvm(builder, "expect", [args[0], cgutils.false_bit])

    return types.boolean(types.boolean), emit


@intrinsic(prefer_literal=True)
def fits(_: Any, operation: Any, left: Any, right: Any) -> Typed:
    """Whether "add", "sub" or "mul" of two int64 does not overflow."""

    def emit(context: Any, builder: Any, signature: Any, args: list[Any]) -> Any:
        result = getattr(builder, f"s{operation.literal_value}_with_overflow")(*args[1:])
        return builder.not_(builder.extract_value(result, 1))

    return types.boolean(operation, types.int64, types.int64), emit


@intrinsic(prefer_literal=True)
def llvm(_: Any, name: Any, operands: Any) -> Typed:
    """One of LLVM's exact float intrinsics."""

    def emit(context: Any, builder: Any, signature: Any, args: list[Any]) -> Any:
        return call_llvm(builder, name.literal_value, cgutils.unpack_tuple(builder, args[1]))

    return operands[0](name, operands), emit


def _call_libm(builder: Any, symbol: str, operands: Any) -> Any:
    call = _call(builder, symbol, cgutils.unpack_tuple(builder, operands))
    for attribute in ("nobuiltin", "readnone", "nounwind"):
        call.callee.attributes.add(attribute)
    return call


@intrinsic(prefer_literal=True)
def libm(_: Any, name: Any, operands: Any) -> Typed:
    """The C library's function, which LLVM may not replace by one that rounds differently."""

    def emit(context: Any, builder: Any, signature: Any, args: list[Any]) -> Any:
        # A complex128 travels as two doubles, which is how C passes it; a complex64 does not.
        assert operands[0] != types.complex64
        symbol = name.literal_value + "f" * (operands[0] == types.float32)
        return _call_libm(builder, symbol, args[1])

    return operands[0](name, operands), emit


@intrinsic
def or_pow(_: Any, guess: Any, operands: Any) -> Typed:
    """The guess, or the C library's `pow` if it is NaN."""

    def emit(context: Any, builder: Any, signature: Any, args: list[Any]) -> Any:
        result = cgutils.alloca_once_value(builder, args[0])
        with builder.if_then(builder.fcmp_unordered("uno", args[0], args[0]), likely=False):
            builder.store(_call_libm(builder, "pow", args[1]), result)
        return builder.load(result)

    return guess(guess, operands), emit


def _binary(build: Callable[[Any, list[Any]], Any]) -> Any:
    def typed(_: Any, left: Any, right: Any) -> Typed:
        return left(left, left), lambda _, builder, __, args: build(builder, list(args))

    return intrinsic(typed)


# Only these may be reassociated, so the terms that they combine keep their bits.
add_in_any_order = _binary(lambda builder, args: builder.fadd(*args, flags=("reassoc",)))
multiply_in_any_order = _binary(lambda builder, args: builder.fmul(*args, flags=("reassoc",)))


def _extreme(name: str, symbol: str, join: str) -> Any:
    """It passes a NaN on, and takes -0.0 to be less than 0.0."""

    def build(builder: Any, args: list[Any]) -> Any:
        if binding.llvm_version_info >= (17,):  # earlier ones lack it for x86
            return call_llvm(builder, name, args)
        x, y = args
        word = ir.IntType(64 if isinstance(x.type, ir.DoubleType) else 32)
        joined = getattr(builder, join)(builder.bitcast(x, word), builder.bitcast(y, word))
        wins = builder.or_(builder.fcmp_ordered(symbol, x, y), builder.fcmp_unordered("uno", x, x))
        is_tie = builder.fcmp_ordered("==", x, y)
        return builder.select(is_tie, builder.bitcast(joined, x.type), builder.select(wins, x, y))

    return _binary(build)


float_maximum, float_minimum = _extreme("maximum", ">", "and_"), _extreme("minimum", "<", "or_")


def _on_words(build: Callable[[Any, Any, Any], Any]) -> Any:
    # One function for every typing, or numba-cuda 0.22 loses it once the CPU has used it.
    def emit(context: Any, builder: Any, signature: Any, args: list[Any]) -> Any:
        return build(builder, *args)

    def typed(_: Any, left: Any, right: Any) -> Typed:
        return types.int64(types.int64, types.int64), emit

    return intrinsic(typed)


def _power_by_squaring(builder: Any, base: Any, exponent: Any) -> Any:
    """Modulo 2**64, with the exponent taken as unsigned."""
    one = base.type(1)
    slots = [cgutils.alloca_once_value(builder, value) for value in (one, base, exponent)]
    step, done = builder.append_basic_block("power"), builder.append_basic_block("powered")
    builder.branch(step)
    builder.position_at_end(step)
    result, square, bits = map(builder.load, slots)
    result = builder.select(builder.trunc(bits, ir.IntType(1)), builder.mul(result, square), result)
    following = result, builder.mul(square, square), builder.lshr(bits, one)
    for value, slot in zip(following, slots, strict=True):
        builder.store(value, slot)
    builder.cbranch(builder.icmp_unsigned(">", bits, one), step, done)
    builder.position_at_end(done)
    return result


# Numba's own operators tell LLVM that int64 never overflows, so `x + 1 > x` would fold to True.
wrapping_add = _on_words(ir.IRBuilder.add)
wrapping_subtract = _on_words(ir.IRBuilder.sub)
wrapping_multiply = _on_words(ir.IRBuilder.mul)
wrapping_power = _on_words(_power_by_squaring)


@intrinsic
def add_compensated(_: Any, total: Any, error: Any, term: Any) -> Typed:
    """The new total, and `error` plus what rounding took from it (Knuth's two-sum)."""

    def emit(context: Any, b: Any, signature: Any, args: list[Any]) -> Any:
        total, error, term = args
        rounded = b.fadd(total, term)
        added = b.fsub(rounded, total)
        lost = b.fadd(b.fsub(total, b.fsub(rounded, added)), b.fsub(term, added))
        return context.make_tuple(b, signature.return_type, [rounded, b.fadd(error, lost)])

    return types.UniTuple(total, 2)(total, total, total), emit


@intrinsic
def call_address(_: Any, function: Any, arguments: Any, result: Any) -> Typed:
    """Call a C function. Its parameters have the widths of the arguments."""

    def emit(context: Any, builder: Any, signature: Any, args: list[Any]) -> Any:
        values = cgutils.unpack_tuple(builder, args[1], len(arguments))
        return call_at(builder, args[0], values, context.get_value_type(signature.return_type))

    return result.instance_type(types.int64, plain_tuple(arguments), result), emit


@intrinsic
def inner_loop(_: Any, function: Any, data: Any, operands: Any, result: Any) -> Typed:
    """Call a ufunc's `loop(pointers, &count, steps, data)` on one element."""
    operands = plain_tuple(operands)
    kinds = [*operands, result.instance_type]

    def emit(context: Any, builder: Any, signature: Any, args: list[Any]) -> Any:
        def address(words: list[Any]) -> Any:
            slot = cgutils.alloca_once_value(builder, cgutils.pack_array(builder, words))
            return builder.ptrtoint(slot, word)

        word = args[0].type
        slots = [cgutils.alloca_once(builder, context.get_data_type(kind)) for kind in kinds]
        values = cgutils.unpack_tuple(builder, args[2], len(operands))
        for kind, value, slot in zip(operands, values, slots, strict=False):
            context.pack_value(builder, kind, value, slot)
        pointers = address([builder.ptrtoint(slot, word) for slot in slots])
        steps = address([word(context.get_abi_sizeof(slot.type.pointee)) for slot in slots])
        call_at(builder, args[0], [pointers, address([word(1)]), steps, args[1]], ir.VoidType())
        return context.unpack_value(builder, kinds[-1], slots[-1])

    return kinds[-1](types.int64, types.int64, operands, result), emit


@intrinsic(prefer_literal=True)
def fast(_: Any, instruction: Any, left: Any, right: Any) -> Typed:
    """A float operation that may be regrouped, fused, or done by a reciprocal."""
    kind, flags = types.unliteral(left), ("reassoc", "contract", "arcp", "nsz")

    def emit(context: Any, builder: Any, signature: Any, args: list[Any]) -> Any:
        return getattr(builder, instruction.literal_value)(*args[1:], flags=flags)

    return kind(instruction, kind, kind), emit
