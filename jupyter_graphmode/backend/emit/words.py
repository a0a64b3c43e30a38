"""How a scalar is kept in the words of a frame: as generated code sees it, and as the host does."""

import struct
from collections.abc import Iterator
from typing import Any

from ...ir.types import DType, ScalarType, part_dtype
from .writer import type_name


def width(dtype: DType) -> int:
    return 2 if dtype.kind == "c" else 1


def read(position: int, dtype: DType, words: str = "frame") -> str:
    if dtype.kind == "c":
        part = part_dtype(dtype)
        return f"complex({read(position, part, words)}, {read(position + 1, part, words)})"
    return f"read({words}[{position}], {type_name(dtype)})"


def split(scalar: str, dtype: DType) -> list[str]:
    """What `put` takes for the scalar, one item for each word."""
    return [f"{scalar}.real", f"{scalar}.imag"] if dtype.kind == "c" else [scalar]


def to_words(value: Any, type: ScalarType) -> list[int]:
    if type.dtype.kind == "c":
        return list(struct.unpack("2q", struct.pack("2d", value.real, value.imag)))
    is_float = type.dtype.kind == "f"
    return [struct.unpack("q", struct.pack("d", value))[0] if is_float else int(value)]


def from_words(words: Iterator[int], type: ScalarType) -> Any:
    word = next(words)
    if type.dtype.kind == "c":
        return type.box(complex(*struct.unpack("2d", struct.pack("2q", word, next(words)))))
    if type.dtype.kind == "f":
        return type.box(struct.unpack("d", struct.pack("q", word))[0])
    return type.box(word % 2**64 if type.dtype.kind == "u" else word)
