"""The names that generated code uses on the CPU and in GPU kernels alike."""

# ruff: noqa: F401

from math import inf, nan

from numba import (
    boolean,
    complex64,
    complex128,
    float32,
    float64,
    int8,
    int16,
    int32,
    int64,
    uint8,
    uint16,
    uint32,
    uint64,
)
from numba.core import types

from .scalars import (
    add_compensated,
    fast,
    select,
    wrapping_add,
    wrapping_multiply,
    wrapping_power,
    wrapping_subtract,
)

pointer_to = types.CPointer
