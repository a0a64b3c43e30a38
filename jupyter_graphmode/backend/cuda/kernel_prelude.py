"""Every name that a generated GPU kernel uses."""

# ruff: noqa: F401, F403

from collections.abc import Callable
from typing import Any, NamedTuple

from numba import cuda

from ..cpu.shared_prelude import *
from .device_math import FUNCTIONS, add_atomically, libm, multiply

llvm = libm
globals().update(FUNCTIONS)


class Kernel(NamedTuple):
    function: Callable[..., None]
    parameters: tuple[Any, ...]


def kernel(*parameters: Any) -> Callable[[Callable[..., None]], Kernel]:
    return lambda function: Kernel(function, parameters)
