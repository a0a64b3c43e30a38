"""Float functions for GPU kernels, over NVIDIA's libdevice.

They are intrinsics, because Numba cannot compile a call to a device function without a GPU.
"""

from collections.abc import Callable
from typing import Any

from numba.core import cgutils, types
from numba.extending import intrinsic

from ..cpu.scalars import Typed, _call, select

_TRANSCENDENTALS = "exp exp2 expm1 log log2 log10 log1p sin cos tan arctan sinh cosh tanh"


def _libdevice(builder: Any, name: str, kind: Any, operands: Any) -> Any:
    return _call(builder, f"__nv_{name}{'f' * (kind == types.float32)}", operands)


@intrinsic(prefer_literal=True)
def libm(_: Any, name: Any, operands: Any) -> Typed:
    def emit(context: Any, builder: Any, signature: Any, args: list[Any]) -> Any:
        values = cgutils.unpack_tuple(builder, args[1])
        return _libdevice(builder, name.literal_value, operands[0], values)

    return operands[0](name, operands), emit


def _unary(name: str) -> Any:
    def typed(_: Any, value: Any) -> Typed:
        return value(value), lambda _, builder, __, args: _libdevice(builder, name, value, args)

    return intrinsic(typed)


def _binary(build: Callable[[Any, Any, Any, Any], Any]) -> Any:
    def typed(context: Any, left: Any, right: Any) -> Typed:
        kind = context.unify_types(types.unliteral(left), types.unliteral(right))
        return kind(kind, kind), build

    return intrinsic(typed)


@_binary
def multiply(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    """A product that the compiler never contracts with an addition."""
    if isinstance(signature.return_type, types.Integer):
        return builder.mul(*args)
    name = "__nv_fmul_rn" if signature.return_type == types.float32 else "__nv_dmul_rn"
    return _call(builder, name, args)


@intrinsic
def add_atomically(_: Any, pointer: Any, offset: Any, value: Any) -> Typed:
    """For integers, whose sum is the same in any order."""

    def emit(context: Any, builder: Any, signature: Any, args: list[Any]) -> Any:
        return builder.atomic_rmw("add", builder.gep(args[0], [args[1]]), args[2], "monotonic")

    return pointer.dtype(pointer, types.int64, pointer.dtype), emit


def _in_python(function: Callable[[Any, Any], Any]) -> Any:
    return _binary(
        lambda context, builder, *call: context.compile_internal(builder, function, *call)
    )


def _remainder(left: Any, right: Any) -> Any:
    """It has the divisor's sign."""
    rest = libm("fmod", (left, right))
    if rest == 0:
        return libm("copysign", (rest, right))
    return rest + right if (rest < 0) != (right < 0) else rest


def _floor_divide(left: Any, right: Any) -> Any:
    """The whole number that goes with the remainder."""
    if right == 0:
        return left / right
    rest, one = libm("fmod", (left, right)), select(False, left, 1)
    quotient = (left - rest) / right
    if rest != 0 and (rest < 0) != (right < 0):
        quotient -= one
    if quotient == 0:
        return libm("copysign", (quotient, left / right))
    whole = libm("floor", (quotient,))
    return whole + one if quotient - whole > 0.5 else whole


# NaN wins, and 0.0 counts as more than -0.0.
def _maximum(left: Any, right: Any) -> Any:
    if left == right:
        return left + right if left == 0 else left
    return left if left > right or left != left else right


def _minimum(left: Any, right: Any) -> Any:
    if left == right:
        return -(-left - right) if left == 0 else left
    return left if left < right or left != left else right


LIBDEVICE = {name: _unary(name.replace("arc", "a")) for name in _TRANSCENDENTALS.split()}
LIBDEVICE["power"] = _binary(lambda _, b, sig, args: _libdevice(b, "pow", sig.return_type, args))
IN_PYTHON = {
    "remainder": _remainder,
    "floor_divide": _floor_divide,
    "float_maximum": _maximum,
    "float_minimum": _minimum,
}
FUNCTIONS = LIBDEVICE | {name: _in_python(function) for name, function in IN_PYTHON.items()}
