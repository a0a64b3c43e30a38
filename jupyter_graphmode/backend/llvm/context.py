"""All that our intrinsics ask of Numba's target context, which takes half a second to make."""

from typing import Any

from llvmlite import ir
from numba.core import types

from .values import BIT, NOTHING, Builder, Items, Kind, llvm_type

_BYTE = ir.IntType(8)


class _CallingConvention:
    """A lowered function is a plain C function, with none of Numba's hidden arguments."""

    def get_arguments(self, function: Any) -> Any:
        return function.args

    def return_native_none(self, builder: Builder) -> None:
        builder.ret_void()


class Context:
    call_conv = _CallingConvention()

    def __init__(self, codegen: Any) -> None:
        self._codegen = codegen

    def codegen(self) -> Any:
        return self._codegen

    def get_value_type(self, kind: Kind) -> Any:
        return llvm_type(kind)

    def get_data_type(self, kind: Kind) -> Any:
        return _BYTE if kind is types.boolean else llvm_type(kind)

    def get_dummy_value(self) -> Any:
        return NOTHING

    def get_abi_sizeof(self, type: Any) -> Any:
        return type.get_abi_size(self._codegen.target_data)

    def make_tuple(self, builder: Builder, kind: Kind, parts: list[Any]) -> Items:
        return Items(parts)

    def pack_value(self, builder: Builder, kind: Kind, value: Any, slot: Any) -> None:
        builder.store(builder.zext(value, _BYTE) if kind is types.boolean else value, slot)

    def unpack_value(self, builder: Builder, kind: Kind, slot: Any) -> Any:
        value = builder.load(slot)
        return builder.trunc(value, BIT) if kind is types.boolean else value
