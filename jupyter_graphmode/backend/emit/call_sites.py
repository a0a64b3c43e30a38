"""Where a library call's operands and results lie in the frame.

An array operand is its address, extents and strides. An array result is its handle and extents.
A string or a container is its address on the heap.
"""

from typing import NamedTuple

from ...ir.types import ScalarType
from ...ops.layouts import Layout
from ...ops.numpy.library import LibraryCall
from .words import width


class CallSite(NamedTuple):
    call: LibraryCall
    at: int  # the first word of the operands, and afterwards of the results
    end: int  # of the operands
    in_loop: bool
    is_output: bool = False

    @property
    def passes_heap(self) -> bool:
        return any(isinstance(one, Layout) for one in (*self.call.operands, *self.call.results))

    def place_of(self, result: int) -> int:
        return self.at + sum(
            width(type.dtype) if isinstance(type, ScalarType) else 1 + getattr(type, "rank", 0)
            for type in self.call.results[:result]
        )
