"""Typed LLVM values, and the conversions between them. The types are Numba's."""

import functools
from collections.abc import Iterable
from typing import Any, NamedTuple, TypeAlias

from llvmlite import ir
from numba.core import types

Kind: TypeAlias = Any  # a Numba type

BIT = ir.IntType(1)
_BYTE = ir.IntType(8)
NOTHING = _BYTE.as_pointer()(None)  # for a value whose type says it all


class Items(tuple[Any, ...]):
    """A tuple's parts. They become one LLVM value only to cross a call or to go in memory."""

    @property
    def type(self) -> Any:
        return ir.LiteralStructType([part.type for part in self])


class Value(NamedTuple):
    kind: Kind
    llvm: Any

    @property
    def parts(self) -> list["Value"]:
        return [Value(*pair) for pair in zip(self.kind, self.llvm, strict=True)]


def tuple_of(parts: Iterable[Value]) -> Value:
    listed = list(parts)
    return Value(_tuple_kind(*(part.kind for part in listed)), Items(p.llvm for p in listed))


@functools.lru_cache(maxsize=1024)
def _tuple_kind(*kinds: Kind) -> Kind:
    return types.Tuple(kinds)


def constant(value: object) -> Value:
    match value:
        case bool():
            return Value(types.boolean, BIT(value))
        case int():
            return Value(types.int64 if value < 2**63 else types.uint64, ir.IntType(64)(value))
        case float():
            return Value(types.float64, ir.DoubleType()(value))
        case str():
            return Value(types.literal(value), NOTHING)
        case types.Type():
            return Value(types.NumberClass(value), NOTHING)
    raise TypeError(f"{value!r} is no constant of generated code")


@functools.lru_cache(maxsize=1024)
def llvm_type(kind: Kind) -> Any:
    match kind:
        case types.Boolean():
            return BIT
        case types.Integer():
            return ir.IntType(kind.bitwidth)
        case types.Float():
            return ir.DoubleType() if kind.bitwidth == 64 else ir.FloatType()
        case types.Complex():
            return ir.LiteralStructType([llvm_type(kind.underlying_float)] * 2)
        case types.CPointer():
            return llvm_type(kind.dtype).as_pointer()
        case types.BaseTuple():
            return ir.LiteralStructType([llvm_type(part) for part in kind])
    return NOTHING.type


def unified(left: Kind, right: Kind) -> Kind:
    """The type that holds the values of both, where two paths meet."""
    if left is right:
        return left
    if isinstance(left, types.BaseTuple):
        return _tuple_kind(*map(unified, left, right))
    return promoted(left, right)


def promoted(left: Kind, right: Kind) -> Kind:
    """The type in which Numba does arithmetic on the two."""
    kinds = left, right
    if all(isinstance(kind, types.Integer | types.Boolean) for kind in kinds):
        is_unsigned = all(isinstance(kind, types.Integer) and not kind.signed for kind in kinds)
        return types.uint64 if is_unsigned else types.int64
    is_narrow = all(kind in _FITS_FLOAT32 for kind in kinds)
    if any(isinstance(kind, types.Complex) for kind in kinds):
        return types.complex64 if is_narrow else types.complex128
    return types.float32 if is_narrow else types.float64


_FITS_FLOAT32 = {types.boolean, types.int8, types.int16, types.uint8, types.uint16}
_FITS_FLOAT32 |= {types.float32, types.complex64}


class Builder(ir.IRBuilder):  # type: ignore[misc]
    def extract_value(self, aggregate: Any, index: int, name: str = "") -> Any:
        if type(aggregate) is Items:
            return aggregate[index]
        return super().extract_value(aggregate, index, name)

    def packed(self, llvm: Any) -> Any:
        if type(llvm) is not Items:
            return llvm
        whole = llvm.type(ir.Undefined)
        for index, part in enumerate(llvm):
            whole = self.insert_value(whole, self.packed(part), index)
        return whole

    def unpacked(self, kind: Kind, llvm: Any) -> Value:
        if isinstance(kind, types.BaseTuple):
            parts = (self.unpacked(k, self.extract_value(llvm, at)) for at, k in enumerate(kind))
            return tuple_of(parts)
        return Value(kind, llvm)

    def split(self, number: Value) -> tuple[Value, Value]:
        """The real and imaginary parts."""
        kind = number.kind.underlying_float
        real, imag = (Value(kind, self.extract_value(number.llvm, at)) for at in range(2))
        return real, imag

    def joined(self, real: Value, imag: Value) -> Value:
        kind = promoted(promoted(real.kind, imag.kind), types.complex64)
        parts = (self.cast(part, kind.underlying_float) for part in (real, imag))
        return Value(kind, self.packed(Items(parts)))

    def cast(self, value: Value, to: Kind) -> Any:
        kind, llvm = value
        if kind is to:
            return llvm
        if isinstance(to, types.BaseTuple):
            return Items(self.cast(*pair) for pair in zip(value.parts, to, strict=True))
        if isinstance(kind, types.Complex):
            if to is types.boolean:
                return self.or_(*(self.cast(part, to) for part in self.split(value)))
            return self.packed(Items(self.cast(p, to.underlying_float) for p in self.split(value)))
        if isinstance(to, types.Complex):
            part = to.underlying_float
            return self.packed(Items([self.cast(value, part), llvm_type(part)(0)]))
        if not isinstance(kind, types.Number | types.Boolean):
            raise TypeError(f"{kind} does not convert to {to}")
        return self._cast_real(value, to)

    def _cast_real(self, value: Value, to: Kind) -> Any:
        (kind, llvm), target = value, llvm_type(to)
        if isinstance(kind, types.Float):
            if to is types.boolean:
                return self.fcmp_unordered("!=", llvm, llvm.type(0))
            if isinstance(to, types.Float):
                return (self.fpext if to.bitwidth > kind.bitwidth else self.fptrunc)(llvm, target)
            return (self.fptosi if to.signed else self.fptoui)(llvm, target)
        is_signed = getattr(kind, "signed", False)
        if to is types.boolean:
            return self.icmp_unsigned("!=", llvm, llvm.type(0))
        if isinstance(to, types.Float):
            return (self.sitofp if is_signed else self.uitofp)(llvm, target)
        if target.width < llvm.type.width:
            return self.trunc(llvm, target)
        return (self.sext if is_signed else self.zext)(llvm, target)
