"""How a scalar is kept in the words of a frame: as generated code sees it, and as the host does."""

import struct
from collections.abc import Iterator
from typing import Any

from ..ir.types import DType, ScalarType
from .writer import type_name


def width(dtype: DType) -> int:
    return 1


def read(position: int, dtype: DType) -> str:
    return f"read(frame[{position}], {type_name(dtype)})"


def split(scalar: str, dtype: DType) -> list[str]:
    """What `put` takes for the scalar, one item for each word."""
    return [scalar]


def to_words(value: Any, type: ScalarType) -> list[int]:
    is_float = type.dtype.kind == "f"
    return [struct.unpack("q", struct.pack("d", value))[0] if is_float else int(value)]


def from_words(words: Iterator[int], type: ScalarType) -> Any:
    word = next(words)
    if type.dtype.kind == "f":
        return type.box(struct.unpack("d", struct.pack("q", word))[0])
    return type.box(word % 2**64 if type.dtype.kind == "u" else word)
