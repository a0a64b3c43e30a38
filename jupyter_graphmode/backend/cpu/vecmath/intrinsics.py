"""Turns a formula over `Real` or `Complex` into a function that Numba code can call."""

import platform
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from .real import FORMATS, Complex, Real, Site

Formula = Callable[..., Real | Complex]


def unary(formula: Formula) -> Any:
    def typer(typing_context: Any, x: Any) -> Any:
        return _resolve(formula, x)

    return _register(typer, formula)


def binary(formula: Formula) -> Any:
    def typer(typing_context: Any, x: Any, y: Any) -> Any:
        return _resolve(formula, x, y)

    return _register(typer, formula)


def inlined(function: Any, *operands: Real) -> Real:
    """One of these functions as part of another's formula."""
    result: Real = function.formula(*operands)
    return result


def _register(typer: Callable[..., Any], formula: Formula) -> Any:
    typer.__name__, typer.__doc__ = formula.__name__, formula.__doc__
    function = intrinsic(typer)
    function.formula = formula
    return function


def _resolve(formula: Formula, *arguments: Any) -> Any:
    """Numba's signature and code generator, or None unless the types are one inexact type."""
    scalar = arguments[0]
    if not isinstance(scalar, types.Float | types.Complex) or len(set(arguments)) > 1:
        return None
    fmt = FORMATS[getattr(scalar, "underlying_float", scalar).bitwidth]

    def generate(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> ir.Value:
        # One body per module: LLVM copies it far faster than llvmlite can build and print it.
        name = f"vecmath.{formula.__name__}.f{fmt.width}"
        function = builder.module.globals.get(name)
        if function is None:
            kind = context.get_value_type(scalar)
            function = ir.Function(
                builder.module, ir.FunctionType(kind, [kind] * len(values)), name
            )
            function.linkage = "internal"
            function.attributes.add("alwaysinline")
            site = Site(ir.IRBuilder(function.append_basic_block()), fmt, _has_fma(context))
            result = formula(*(_operand(site, value) for value in function.args))
            site.builder.ret(_value(site, result))
        return builder.call(function, values)

    return scalar(*arguments), generate


def _operand(site: Site, value: ir.Value) -> Real | Complex:
    if value.type == site.format.type:
        return Real(site, value)
    return Complex(*(Real(site, part) for part in cgutils.unpack_tuple(site.builder, value, 2)))


def _value(site: Site, result: Real | Complex) -> ir.Value:
    if isinstance(result, Real):
        return result.value
    return cgutils.make_anonymous_struct(site.builder, [part.value for part in result])


def _has_fma(context: Any) -> bool:
    """Whether Numba's target, which may be narrower than this CPU, has fused multiply-add."""
    _, _, features = context.codegen().magic_tuple()
    return "+fma" in features.split(",") or platform.machine().lower() in ("arm64", "aarch64")
