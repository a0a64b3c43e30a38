"""Every name that a generated GPU kernel uses."""

# ruff: noqa: F401

from collections.abc import Callable
from math import inf, nan
from typing import Any, NamedTuple

from numba import (
    boolean,
    complex64,
    complex128,
    cuda,
    float32,
    float64,
    int8,
    int16,
    int32,
    int64,
    types,
    uint8,
    uint16,
    uint32,
    uint64,
)

from ..cpu.scalars import (
    add_compensated,
    fast,
    select,
    wrapping_add,
    wrapping_multiply,
    wrapping_power,
    wrapping_subtract,
)
from .device_math import FUNCTIONS, add_atomically, libm, multiply

llvm = libm
pointer_to = types.CPointer
globals().update(FUNCTIONS)


class Kernel(NamedTuple):
    function: Callable[..., None]
    parameters: tuple[Any, ...]


def kernel(*parameters: Any) -> Callable[[Callable[..., None]], Kernel]:
    return lambda function: Kernel(function, parameters)


NAMES = frozenset({*globals(), "abs", "complex", "min", "max"})
