"""What Python's `hash` gives for numbers, strings and tuples."""

from typing import Any

from numba.core import types
from numba.extending import intrinsic

from ...ops.layouts import CANONICAL, DATA, LENGTH, MEMO
from ..abi.frame import HEAP_ADDRESS, HEAP_HASHER, HEAP_KEY, HEAP_TOP
from .heap import set_item_word
from .helpers import helper
from .routines import WORD, call_at
from .scalars import Typed, wrapping_add, wrapping_multiply

_PRIME = 2**61 - 1  # a number's hash is its value modulo this
_OF_INFINITY = 314159
# Tuples use the rounds of xxHash. These are its constants, as signed words.
_XX_1, _XX_2, _XX_5 = 0x9E3779B185EBCA87 - 2**64, 0xC2B2AE3D27D4EB4F - 2**64, 0x27D4EB2F165667C5


@intrinsic
def call_hasher(_: Any, function: Any, start: Any, size: Any) -> Typed:
    def emit(context: Any, builder: Any, signature: Any, args: list[Any]) -> Any:
        return call_at(builder, args[0], args[1:], WORD)

    return types.int64(types.int64, types.int64, types.int64), emit


@helper
def _allowed(hashed: int) -> int:
    return -2 if hashed == -1 else hashed


@helper
def hash_of_int(heap: Any, number: int) -> int:
    if -_PRIME < number < _PRIME:
        return _allowed(number)
    rest = number % _PRIME
    return _allowed(rest - _PRIME if number < 0 and rest else rest)


@helper
def hash_of_float(heap: Any, number: float) -> int:
    """Modulo the prime, a power of two only rotates the 61 bits."""
    set_item_word(heap, HEAP_KEY, number)
    bits = heap[HEAP_KEY]
    exponent, digits = (bits >> 52) & 2047, bits & (2**52 - 1)
    digits += 2**52 * (exponent > 0)
    turn = (max(exponent, 1) - 1075) % 61
    size = _OF_INFINITY if exponent == 2047 else (digits << turn) & _PRIME | digits >> (61 - turn)
    return _allowed(-size if bits < 0 else size)


@helper
def _bytes_for(code: int) -> int:
    return 1 if code < 2**8 else 2 if code < 2**16 else 4


@helper
def _hash_of_bytes(heap: Any, start: int, size: int) -> int:
    return _allowed(call_hasher(heap[HEAP_HASHER], heap[HEAP_ADDRESS] + 8 * start, size))


@helper
def hash_of_character(heap: Any, code: int) -> int:
    heap[HEAP_KEY] = code
    return _hash_of_bytes(heap, HEAP_KEY, _bytes_for(code))


@helper
def _computed_hash(heap: Any, text: int) -> int:
    """Python hashes a string's most compact form, which is laid out here in the free words."""
    data, length, free, every = heap[text + DATA], heap[text + LENGTH], heap[HEAP_TOP], 0
    for k in range(length):
        every |= heap[data + k]
    each = _bytes_for(every)
    for k in range(length):
        place, shift = free + (k * each >> 3), 8 * (k * each & 7)
        heap[place] = (heap[place] if shift else 0) | heap[data + k] << shift
    return _hash_of_bytes(heap, free, length * each) if length else 0


@helper
def hash_of_text(heap: Any, text: int) -> int:
    memo: int = heap[text + MEMO]
    if memo != 0 and memo != CANONICAL:
        return memo
    hashed: int = _computed_hash(heap, text)
    if memo and hashed:
        heap[text + MEMO] = hashed
    return hashed


@helper
def hash_of_tuple(heap: Any, hashes: Any) -> int:
    mixed, length = _XX_5, 0
    for hashed in hashes:
        mixed = wrapping_add(mixed, wrapping_multiply(hashed, _XX_2))
        mixed = wrapping_multiply(mixed << 31 | (mixed >> 33) & (2**31 - 1), _XX_1)
        length += 1
    mixed = wrapping_add(mixed, length ^ _XX_5 ^ 3527539)
    return 1546275796 if mixed == -1 else mixed
