"""Python's operators and built-in functions on scalars, with the meaning that Numba gives them."""

import ast
import functools
import math
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import types

from ..cpu.scalars import call_llvm
from .values import Builder, Value, promoted

_RELATIONS = {ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="}
_BITWISE = {ast.BitAnd: "and_", ast.BitOr: "or_", ast.BitXor: "xor"}
_RING = {ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul"}
NARROW = types.int8, types.int16, types.uint8, types.uint16
_WIDE = ir.IntType(128)


def unary(b: Builder, operator: ast.unaryop, operand: Value) -> Value:
    kind = operand.kind
    if isinstance(operator, ast.Not):
        return Value(types.boolean, b.not_(b.cast(operand, types.boolean)))
    if isinstance(kind, types.Complex):
        return b.joined(*(unary(b, operator, part) for part in b.split(operand)))
    if isinstance(kind, types.Float):
        return Value(kind, b.fneg(operand.llvm))
    result = Value(kind, (b.neg if isinstance(operator, ast.USub) else b.not_)(operand.llvm))
    return Value(promoted(kind, kind), b.cast(result, promoted(kind, kind)))


def binary(b: Builder, operator: type[ast.operator], left: Value, right: Value) -> Value:
    if operator in _BITWISE and left.kind is right.kind is types.boolean:
        return Value(types.boolean, getattr(b, _BITWISE[operator])(left.llvm, right.llvm))
    kind = promoted(left.kind, left.kind if operator in (ast.LShift, ast.RShift) else right.kind)
    if operator is ast.Div and isinstance(kind, types.Integer):
        kind = types.float64
    x, y = b.cast(left, kind), b.cast(right, kind)
    if isinstance(kind, types.Integer):
        return Value(kind, _on_integers(b, operator, x, y, kind.signed))
    if isinstance(kind, types.Float):
        return Value(kind, _on_floats(b, operator, x, y))
    (p, q), (r, s) = (b.split(Value(kind, one)) for one in (x, y))
    if operator is not ast.Mult:
        return b.joined(binary(b, operator, p, r), binary(b, operator, q, s))
    pr, qs, ps, qr = (binary(b, ast.Mult, *pair) for pair in ((p, r), (q, s), (p, s), (q, r)))
    return b.joined(binary(b, ast.Sub, pr, qs), binary(b, ast.Add, ps, qr))


def narrowed(b: Builder, kind: Any, operator: type[ast.operator], *operands: Value) -> Value:
    """`kind(left + right)` and the like. LLVM would keep a chain of these in Numba's 64 bits."""
    if operator in _RING and all(one.kind is kind for one in operands):
        return Value(kind, getattr(b, _RING[operator])(*(one.llvm for one in operands)))
    return Value(kind, b.cast(binary(b, operator, *operands), kind))


def _on_integers(b: Builder, operator: type[ast.operator], x: Any, y: Any, is_signed: bool) -> Any:
    if operator in _RING:
        return getattr(b, _RING[operator])(x, y, flags=["nsw"] * is_signed)
    if operator in _BITWISE:
        return getattr(b, _BITWISE[operator])(x, y)
    if operator is ast.LShift:
        return b.shl(x, y)
    if operator is ast.RShift:
        return (b.ashr if is_signed else b.lshr)(x, y)
    # The processor would trap on these divisors, so they get 1 in their place and a result of 0.
    zero, one = y.type(0), y.type(1)
    traps = b.icmp_unsigned("==", y, zero)
    if is_signed:
        overflows = b.and_(
            b.icmp_signed("==", y, y.type(-1)), b.icmp_signed("==", x, y.type(-(2**63)))
        )
        traps = b.or_(traps, overflows)
    y = b.select(traps, one, y)
    remainder = (b.srem if is_signed else b.urem)(x, y)
    result = remainder if operator is ast.Mod else (b.sdiv if is_signed else b.udiv)(x, y)
    if is_signed:  # it was rounded toward zero
        differs = b.icmp_signed("<", b.xor(remainder, y), zero)
        floored = b.add(result, y if operator is ast.Mod else y.type(-1))
        result = b.select(b.and_(b.icmp_signed("!=", remainder, zero), differs), floored, result)
    return result if operator is ast.Mod else b.select(traps, zero, result)


def _on_floats(b: Builder, operator: type[ast.operator], x: Any, y: Any) -> Any:
    if operator in _RING:
        return getattr(b, f"f{_RING[operator]}")(x, y)
    if operator is ast.Div:
        return b.fdiv(x, y)
    zero, remainder = x.type(0), b.frem(x, y)
    is_exact = b.fcmp_ordered("==", remainder, zero)
    differs = b.xor(b.fcmp_ordered("<", y, zero), b.fcmp_ordered("<", remainder, zero))
    is_short = b.and_(b.not_(is_exact), differs)
    if operator is ast.Mod:
        signed_zero = call_llvm(b, "copysign", [zero, y])
        return b.select(is_exact, signed_zero, b.select(is_short, b.fadd(remainder, y), remainder))
    # The quotient is within rounding of a whole number, and snaps to it.
    ratio, near = b.fdiv(x, y), b.fdiv(b.fsub(x, remainder), y)
    near = b.select(is_short, b.fsub(near, x.type(1)), near)
    below = call_llvm(b, "floor", [near])
    is_above = b.fcmp_ordered(">", b.fsub(near, below), x.type(0.5))
    whole = b.select(is_above, b.fadd(below, x.type(1)), below)
    signed_zero = call_llvm(b, "copysign", [zero, ratio])
    whole = b.select(b.fcmp_ordered("==", near, zero), signed_zero, whole)
    return b.select(b.fcmp_ordered("==", y, zero), ratio, whole)


def compared(b: Builder, operator: type[ast.cmpop], left: Value, right: Value) -> Any:
    kind, relation = promoted(left.kind, right.kind), _RELATIONS[operator]
    if left.kind is right.kind and left.kind in NARROW:
        kind = left.kind
    if kind is types.int64 and types.uint64 in (left.kind, right.kind):
        widened = (
            (b.sext if getattr(one.kind, "signed", False) else b.zext)(one.llvm, _WIDE)
            for one in (left, right)
        )
        return b.icmp_signed(relation, *widened)
    x, y = b.cast(left, kind), b.cast(right, kind)
    if isinstance(kind, types.Integer):
        return (b.icmp_signed if kind.signed else b.icmp_unsigned)(relation, x, y)
    if isinstance(kind, types.Float):
        return (b.fcmp_unordered if operator is ast.NotEq else b.fcmp_ordered)(relation, x, y)
    pairs = zip(b.split(Value(kind, x)), b.split(Value(kind, y)), strict=True)
    return (b.or_ if operator is ast.NotEq else b.and_)(*(compared(b, operator, *p) for p in pairs))


def _absolute(b: Builder, value: Value) -> Value:
    kind, llvm = value
    if isinstance(kind, types.Float):
        return Value(kind, call_llvm(b, "fabs", [llvm]))
    return Value(kind, b.select(b.icmp_signed("<", llvm, llvm.type(0)), b.neg(llvm), llvm))


def _extreme(operator: type[ast.cmpop], b: Builder, *values: Value) -> Value:
    def better(best: Value, other: Value) -> Value:
        kind = promoted(best.kind, other.kind)
        wins = compared(b, operator, other, best)
        return Value(kind, b.select(wins, b.cast(other, kind), b.cast(best, kind)))

    return functools.reduce(better, values)


BUILT_IN: dict[object, Callable[..., Value]] = {
    abs: _absolute,
    min: functools.partial(_extreme, ast.Lt),
    max: functools.partial(_extreme, ast.Gt),
    int: lambda b, value: Value(types.int64, b.cast(value, types.int64)),
    float: lambda b, value: Value(types.float64, b.cast(value, types.float64)),
    complex: Builder.joined,
    math.sqrt: lambda b, value: Value(value.kind, call_llvm(b, "sqrt", [value.llvm])),
}
