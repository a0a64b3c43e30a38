"""Float functions for GPU kernels, over NVIDIA's libdevice.

They are intrinsics, because Numba cannot compile a call to a device function without a GPU.
"""

from collections.abc import Callable
from math import inf
from typing import Any

from numba.core import cgutils, types
from numba.extending import intrinsic

from ..cpu.scalars import Typed, _call, select

_UNARY = (
    *("exp", "exp2", "expm1", "log", "log2", "log10", "log1p", "cbrt", "erf"),
    *(arc + name + h for arc in ("", "arc") for name in ("sin", "cos", "tan") for h in ("", "h")),
)
_BINARY = {"arctan2": "atan2", "hypot": "hypot"}
_BINARY |= dict.fromkeys(("power", "modest_power", "whole_power"), "pow")

_Build = Callable[[Any, Any, Any, Any], Any]


def _libdevice(builder: Any, name: str, kind: Any, operands: Any) -> Any:
    return _call(builder, f"__nv_{name}{'f' * (kind == types.float32)}", operands)


@intrinsic(prefer_literal=True)
def libm(_: Any, name: Any, operands: Any) -> Typed:
    def emit(context: Any, builder: Any, signature: Any, args: list[Any]) -> Any:
        values = cgutils.unpack_tuple(builder, args[1])
        return _libdevice(builder, name.literal_value, operands[0], values)

    return operands[0](name, operands), emit


def _unary(build: _Build) -> Any:
    def typed(_: Any, value: Any) -> Typed:
        return value(value), build

    return intrinsic(typed)


def _binary(build: _Build) -> Any:
    def typed(context: Any, left: Any, right: Any) -> Typed:
        kind = context.unify_types(types.unliteral(left), types.unliteral(right))
        return kind(kind, kind), build

    return intrinsic(typed)


@_binary
def multiply(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    """A product that the compiler never contracts with an addition."""
    if isinstance(signature.return_type, types.Integer):
        return builder.mul(*args)
    if isinstance(signature.return_type, types.Complex):
        return context.compile_internal(builder, plain_product, signature, args)
    name = "__nv_fmul_rn" if signature.return_type == types.float32 else "__nv_dmul_rn"
    return _call(builder, name, args)


@intrinsic
def add_atomically(_: Any, pointer: Any, offset: Any, value: Any) -> Typed:
    """For integers, whose sum is the same in any order."""

    def emit(context: Any, builder: Any, signature: Any, args: list[Any]) -> Any:
        return builder.atomic_rmw("add", builder.gep(args[0], [args[1]]), args[2], "monotonic")

    return pointer.dtype(pointer, types.int64, pointer.dtype), emit


def _in_libdevice(name: str) -> _Build:
    return lambda _, builder, kinds, args: _libdevice(builder, name, kinds.return_type, args)


def _in_python(function: Callable[..., Any]) -> _Build:
    return lambda context, builder, *call: context.compile_internal(builder, function, *call)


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


# Complex products, quotients and magnitudes round where NumPy's do.
def plain_product(z: Any, w: Any) -> Any:
    real = multiply(z.real, w.real) - multiply(z.imag, w.imag)
    return complex(real, multiply(z.real, w.imag) + multiply(z.imag, w.real))


def _fused_product(z: Any, w: Any) -> Any:
    real = libm("fma", (z.real, w.real, -multiply(z.imag, w.imag)))
    return complex(real, libm("fma", (z.real, w.imag, multiply(z.imag, w.real))))


def _quotient(z: Any, w: Any) -> Any:
    """Smith's method: divide through by the larger part of `w`."""
    one = select(False, w.real, 1)
    if w.real == 0 and w.imag == 0:
        return complex(z.real / abs(w.real), z.imag / abs(w.real))
    if abs(w.real) < abs(w.imag):
        ratio = w.real / w.imag
        scale = one / (w.imag + multiply(w.real, ratio))
        real, imag = multiply(z.real, ratio) + z.imag, multiply(z.imag, ratio) - z.real
    else:
        ratio = w.imag / w.real
        scale = one / (w.real + multiply(w.imag, ratio))
        real, imag = z.real + multiply(z.imag, ratio), z.imag - multiply(z.real, ratio)
    return complex(multiply(real, scale), multiply(imag, scale))


def _magnitude(real: Any, imag: Any) -> Any:
    x, y, one = abs(real), abs(imag), select(False, real, 1)
    if x == inf or y == inf:
        return x if x == inf else y
    larger, smaller = (y, x) if x < y else (x, y)
    ratio = smaller / (one if larger == 0 else larger)
    return multiply(libm("sqrt", (libm("fma", (ratio, ratio, one)),)), larger)


def _complex_exp(z: Any) -> Any:
    x, y = z.real, z.imag
    size, cosine, sine = libm("exp", (x,)), libm("cos", (y,)), libm("sin", (y,))
    if y == 0:
        return complex(size, y)
    if abs(x) == inf and not abs(y) < inf:
        return complex(size, libm("copysign", (size, y)) if x < 0 else sine)
    if size == inf:  # its product with a small sine may not be
        root = libm("exp", (x / select(False, x, 2),))
        return complex(multiply(root * cosine, root), multiply(root * sine, root))
    return complex(multiply(size, cosine), multiply(size, sine))


LIBDEVICE = {name: name.replace("arc", "a") for name in _UNARY} | _BINARY
IN_PYTHON: dict[str, Callable[..., Any]] = {
    "remainder": _remainder,
    "floor_divide": _floor_divide,
    "float_maximum": _maximum,
    "float_minimum": _minimum,
    "fused_product": _fused_product,
    "quotient": _quotient,
    "magnitude": _magnitude,
    "complex_exp": _complex_exp,
}
FUNCTIONS = {
    name: (_binary if name in _BINARY else _unary)(_in_libdevice(symbol))
    for name, symbol in LIBDEVICE.items()
} | {
    name: (_binary if function.__code__.co_argcount == 2 else _unary)(_in_python(function))
    for name, function in IN_PYTHON.items()
}
