"""Python's `array.array`, `bytes` and `bytearray`, read and written where they are.

No buffer stays exported, since its owner could then not grow. So each entry and each poll looks
where the memory is, and native code does not run beside a thread that might move it.
"""

import array
import ctypes
import sys
import threading
import traceback
from typing import Any

import numpy as np

from ...ir.nodes import Node
from ...ir.types import BOOL, FLOAT, INT
from .. import aggregates
from ..builder import Builder
from ..inputs.entry import Entry, reads_objects
from ..inputs.ownership import is_installed
from ..primitives.arrays import Array
from ..values import ObjectRef, Value, is_array, is_scalar, refusal
from .indexing import get_item, set_item
from .operands import need_array, python_number

_ADDRESS_SPACE: Any = (ctypes.c_char * 2**62).from_address(1)
_KINDS = array.array, bytes, bytearray


class TypedArray(aggregates.Given, aggregates.Sequential):
    """The array, and a vector over its memory."""

    description = "an `array.array` or a string of bytes"

    def length(self, b: Builder) -> Node:
        return need_array(self[1]).shape[0]


def _runs_alone() -> bool:
    """Whether no other thread is in the user's code."""
    own = threading.get_ident()
    others = (frame for thread, frame in sys._current_frames().items() if thread != own)
    frames = (frame for top in others for frame, _ in traceback.walk_stack(top))
    return all(is_installed(frame.f_code.co_filename) for frame in frames)


def _memory_of(items: Any, _: None) -> Array | None:
    code = getattr(items, "typecode", "B")
    if not items or code in "uw":
        return None
    exported = np.frombuffer(items, np.dtype(code).name)
    if type(items) is bytes:
        return exported
    address = exported.ctypes.data
    return (
        np.ndarray(len(items), exported.dtype, _ADDRESS_SPACE, address - 1)
        if _runs_alone()
        else None
    )


@reads_objects
def _input_value(entry: Entry, plain: ObjectRef, name: str) -> Value:
    memory = entry.load(plain.source, _memory_of, None, name) if plain.kind in _KINDS else None
    return TypedArray([plain, memory]) if is_array(memory) else plain


@aggregates.item.register
def _item(owner: TypedArray, b: Builder, index: Value) -> Value:
    return python_number(b, get_item(b, owner[1], b.integer(index, "an index")))


@aggregates.set_item.register
def _store(owner: TypedArray, b: Builder, index: Value, value: Value) -> None:
    memory, holds_floats = owner[1], owner[1].dtype.kind == "f"
    if not is_scalar(value) or value.dtype.kind == "c":
        raise refusal(f"storing in {owner.description}", value)
    if holds_floats:
        b.entry.silent.add(b.span)  # a float that is too large becomes an infinity
        number = b.convert(value, FLOAT)
    else:
        number = b.convert(value, INT) if value.type == BOOL else b.integer(value, "the item")
    set_item(b, memory, b.integer(index, "an index"), number)
