"""Where a library call's operands and results lie in the frame.

An array operand is its address, extents and strides. An array result is its handle and extents.
"""

from typing import NamedTuple

from ...ir.types import ArrayType
from ...ops.numpy.library import LibraryCall
from .words import width


class CallSite(NamedTuple):
    call: LibraryCall
    at: int  # the first word of the operands, and afterwards of the results
    end: int  # of the operands
    in_loop: bool

    def place_of(self, result: int) -> int:
        return self.at + sum(
            1 + type.rank if isinstance(type, ArrayType) else width(type.dtype)
            for type in self.call.results[:result]
        )
