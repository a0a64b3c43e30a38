"""The squares at which a rounded square root passes a number. They lie beside its own square."""

import math
from math import inf

from numba import float64

from .bits import bits_of, with_bits
from .helpers import helper

_LARGEST_ROOT = math.sqrt(1.7976931348623157e308)


@helper
def least_square(root: float) -> float:
    """The least number whose root is no less."""
    if root != root or not 0.0 < root <= _LARGEST_ROOT:
        return root if root != root else 0.0 if root <= 0.0 else inf
    bits = max(bits_of(root * root) - 4, 0)
    while math.sqrt(with_bits(bits, float64)) < root:
        bits += 1
    square: float = with_bits(bits, float64)
    return square


@helper
def greatest_square(root: float) -> float:
    """The greatest number whose root is no more."""
    if root != root or not 0.0 <= root < inf:
        return root
    beyond = least_square(with_bits(bits_of(abs(root)) + 1, float64))
    square: float = with_bits(bits_of(beyond) - 1, float64)
    return square
