"""Turns a formula over `Real` into a function that Numba code can call."""

import platform
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from .real import FORMATS, Real, Site


def unary(formula: Callable[[Real], Real]) -> Any:
    def typer(typing_context: Any, x: Any) -> Any:
        return _resolve(formula, x)

    return _register(typer, formula)


def binary(formula: Callable[[Real, Real], Real]) -> Any:
    def typer(typing_context: Any, x: Any, y: Any) -> Any:
        return _resolve(formula, x, y)

    return _register(typer, formula)


def _register(typer: Callable[..., Any], formula: Callable[..., Real]) -> Any:
    typer.__name__, typer.__doc__ = formula.__name__, formula.__doc__
    return intrinsic(typer)


def _resolve(formula: Callable[..., Real], *arguments: Any) -> Any:
    """Numba's signature and code generator, or None unless the types are one float type."""
    scalar = arguments[0]
    if not isinstance(scalar, types.Float) or any(other != scalar for other in arguments):
        return None

    def generate(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> ir.Value:
        # One body per module: LLVM copies it far faster than llvmlite can build and print it.
        name = f"vecmath.{formula.__name__}.f{scalar.bitwidth}"
        function = builder.module.globals.get(name)
        if function is None:
            fmt = FORMATS[scalar.bitwidth]
            prototype = ir.FunctionType(fmt.type, [fmt.type] * len(arguments))
            function = ir.Function(builder.module, prototype, name)
            function.linkage = "internal"
            function.attributes.add("alwaysinline")
            site = Site(ir.IRBuilder(function.append_basic_block()), fmt, _has_fma(context))
            site.builder.ret(formula(*(Real(site, value) for value in function.args)).value)
        return builder.call(function, values)

    return scalar(*arguments), generate


def _has_fma(context: Any) -> bool:
    """Whether Numba's target, which may be narrower than this CPU, has fused multiply-add."""
    _, _, features = context.codegen().magic_tuple()
    return "+fma" in features.split(",") or platform.machine().lower() in ("arm64", "aarch64")
