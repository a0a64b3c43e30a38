"""A region's generated code, and what the host must know to call it."""

import hashlib
from dataclasses import dataclass, field
from typing import NamedTuple

from ...ir.nodes import Node
from ...ir.types import ArrayType
from ...ops.builder import Exit
from .call_sites import CallSite
from .watching import Watch


class Site(NamedTuple):
    """A place that needs memory."""

    type: ArrayType
    zeroed: bool
    in_loop: bool


class ExitPoint(NamedTuple):
    """One way out of a region, and what it leaves in the frame, in this order."""

    frame_state: Node
    scalars: list[Node]
    arrays: list[Node]  # each as its handle, tag, address and unpacked strides
    why: Exit | None  # None at the end, and at a poll
    resumable: bool = True


@dataclass
class Program:
    driver: str = ""
    kernels: list[str] = field(default_factory=list)
    # Each is compiled only if the kernel that screens for it suspects a floating-point error.
    exact_kernels: list[str] = field(default_factory=list)
    functions: dict[int, str] = field(default_factory=dict)  # by the position of the address
    exits: list[ExitPoint] = field(default_factory=list)
    sites: list[Site | CallSite] = field(default_factory=list)
    boxed_types: list[ArrayType] = field(default_factory=list)  # see `abi/boxed_arrays.py`
    origins: list[tuple[int, Node]] = field(default_factory=list)  # each node's first line
    # The batch kernel of each, which is compiled only once the loop has shown that it is long.
    threaded_loops: dict[Node, str] = field(default_factory=dict)
    watch: Watch = field(default_factory=Watch)
    is_threaded: bool = False
    uses_heap: bool = False
    passes_heap: bool = False  # to a library call, which so needs one too
    unboxes: bool = False
    can_restart: bool = False
    # Positions in the frame.
    kernels_at: int = 0  # the kernels' addresses, then the inputs
    outputs_at: int = 0
    frame_words: int = 0

    def add_kernel(self, text: str) -> str:
        """Gives the driver's code for its address."""
        self.kernels.append(text)
        return f"frame[{self.kernels_at + len(self.kernels) - 1}]"

    @property
    def modules(self) -> list[str]:
        return [*self.kernels, *self.functions.values(), self.driver]


def unpacked_axes(type: ArrayType) -> tuple[int, ...]:
    """The axes whose strides do not follow from the extents."""
    return type.order[: type.rank - type.packed]


def code_of(type: ArrayType) -> int:
    """A word that is the same for equal types in every process, and differs for others."""
    described = repr(type)
    return int.from_bytes(hashlib.blake2b(described.encode(), digest_size=7).digest())
