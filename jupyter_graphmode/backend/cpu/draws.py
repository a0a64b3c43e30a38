"""Random draws on a generator's own memory, and rewinding them. Addresses are plain integers."""

import math
import random
from typing import Any

from llvmlite import ir
from numba import float64, int32, int64, uint32
from numba.core import cgutils, types
from numba.extending import intrinsic

from ...ops.random.streams import PCG_MULTIPLIER
from .helpers import helper, out_of_line
from .memory import pointer
from .routines import WORD, call_symbol
from .scalars import Typed, call_address, libm, llvm

# The Mersenne Twister of Matsumoto and Nishimura (1998).
_WORDS, _LAG, _MATRIX, _TOP = 624, 397, 0x9908B0DF, 0x80000000
_RATIO_BOUND: float = vars(random)["NV_MAGICCONST"]


@intrinsic
def zeroed_scratch(_: Any) -> Typed:
    """Room for NumPy's `binomial_t`, in which it would remember its set-up between draws."""

    def emit(context: Any, builder: Any, signature: Any, args: list[Any]) -> Any:
        slot = cgutils.alloca_once_value(builder, ir.ArrayType(WORD, 32)(None))
        return builder.ptrtoint(slot, WORD)

    return types.int64(), emit


@helper
def next_double(bit_generator: int) -> float:
    fields = pointer(bit_generator, int64)
    value: float = call_address(fields[3], (fields[0],), float64)
    return value


@out_of_line
def polar_normal(bit_generator: int, spare: int, is_contracted: bool) -> float:
    """Marsaglia's polar method, as `RandomState` has it."""
    has_spare, kept = pointer(spare, int32), pointer(spare + 8, float64)
    value: float = kept[0]
    if has_spare[0]:
        has_spare[0], kept[0] = 0, 0.0
        return value
    while True:
        x, y = 2.0 * next_double(bit_generator) - 1.0, 2.0 * next_double(bit_generator) - 1.0
        square = llvm("fma", (x, x, y * y)) if is_contracted else x * x + y * y
        if 0.0 < square < 1.0:
            value = math.sqrt(-2.0 * libm("log", (square,)) / square)
            has_spare[0], kept[0] = 1, value * x
            return float(value * y)


@intrinsic
def pcg_double(_: Any, address: Any) -> Typed:
    """A step of O'Neill's PCG XSL RR 128/64, whose increment follows its state."""

    def emit(context: Any, builder: Any, signature: Any, args: list[Any]) -> Any:
        wide, double = ir.IntType(128), ir.DoubleType()
        place = builder.inttoptr(args[0], wide.as_pointer())
        old, step = (builder.load(builder.gep(place, [WORD(k)]), align=8) for k in range(2))
        state = builder.add(builder.mul(old, wide(PCG_MULTIPLIER)), step)
        builder.store(state, place, align=8)
        low, high = (builder.trunc(builder.lshr(state, wide(k)), WORD) for k in (0, 64))
        mixed, turn = builder.xor(low, high), builder.lshr(high, WORD(58))
        bits = call_symbol(builder, "llvm.fshr.i64", [mixed, mixed, turn], WORD)
        return builder.fmul(builder.sitofp(builder.lshr(bits, WORD(11)), double), double(2.0**-53))

    return types.float64(types.int64), emit


@out_of_line
def _twist(state: int) -> None:
    key = pointer(state, uint32)
    for start, stop, ahead in (
        (0, _WORDS - _LAG, _LAG),
        (_WORDS - _LAG, _WORDS - 1, _LAG - _WORDS),
    ):
        for k in range(start, stop):
            pair = key[k] & _TOP | key[k + 1] & (_TOP - 1)
            key[k] = key[k + ahead] ^ pair >> 1 ^ (pair & 1) * _MATRIX
    pair = key[_WORDS - 1] & _TOP | key[0] & (_TOP - 1)
    key[_WORDS - 1] = key[_LAG - 1] ^ pair >> 1 ^ (pair & 1) * _MATRIX


@helper
def _next_word(state: int, position: int) -> int:
    place = pointer(position, int32)
    index = int64(place[0])
    if index >= _WORDS:
        _twist(state)
        index = 0
    place[0] = index + 1
    word: int = int64(pointer(state, uint32)[index])
    word ^= word >> 11
    word ^= word << 7 & 0x9D2C5680
    word ^= word << 15 & 0xEFC60000
    return word ^ word >> 18


@helper
def twister_double(state: int, position: int) -> float:
    high, low = _next_word(state, position) >> 5, _next_word(state, position) >> 6
    return float(high << 26 | low) * 2.0**-53


@helper
def twister_bits(state: int, position: int, count: int) -> int:
    low: int = _next_word(state, position)
    if count <= 32:
        return low >> 32 - count
    high: int = _next_word(state, position) >> 64 - count
    return high << 32 | low


@helper
def twister_below(state: int, position: int, bound: int) -> int:
    count = 64 - _leading_zeros(bound)
    while True:
        value: int = twister_bits(state, position, count)
        if value < bound:
            return value


@helper
def twister_interval(state: int, position: int, last: int) -> int:
    """For a positive `last` below 2**32."""
    mask = (1 << 64 - _leading_zeros(last)) - 1
    while True:
        value: int = _next_word(state, position) & mask
        if value <= last:
            return value


@intrinsic
def _leading_zeros(_: Any, word: Any) -> Typed:
    return int64(int64), lambda _, builder, __, args: builder.ctlz(args[0], cgutils.false_bit)


@out_of_line
def ratio_normal(state: int, position: int) -> float:
    """Kinderman and Monahan's ratio of uniforms."""
    while True:
        top, bottom = twister_double(state, position), 1.0 - twister_double(state, position)
        z: float = _RATIO_BOUND * (top - 0.5) / bottom
        if z * z / 4.0 <= -libm("log", (bottom,)):
            return z


@out_of_line
def paired_normal(state: int, position: int, spare: int) -> float:
    """Box and Muller's transform."""
    has_spare, kept = pointer(spare, int64), pointer(spare + 8, float64)
    has_spare[0] ^= 1
    value: float = kept[0]
    if has_spare[0]:
        angle = twister_double(state, position) * math.tau
        radius = math.sqrt(-2.0 * libm("log", (1.0 - twister_double(state, position),)))
        value, kept[0] = libm("cos", (angle,)) * radius, libm("sin", (angle,)) * radius
    return value


@helper
def mark_pcg(state: int, position: int, spare: int) -> tuple[int, ...]:
    words, kept = pointer(state, int64), pointer(spare, int64)
    return words[0], words[1], pointer(position, int64)[0], kept[0], kept[1]


@helper
def rewind_pcg(state: int, position: int, spare: int, mark: tuple[int, ...], _: int) -> None:
    words, kept = pointer(state, int64), pointer(spare, int64)
    words[0], words[1], pointer(position, int64)[0], kept[0], kept[1] = mark


@helper
def mark_sfc(state: int, position: int, spare: int) -> tuple[int, ...]:
    words, kept = pointer(state, int64), pointer(spare, int64)
    return words[0], words[1], words[2], words[3], pointer(position, int64)[0], kept[0], kept[1]


@helper
def rewind_sfc(state: int, position: int, spare: int, mark: tuple[int, ...], _: int) -> None:
    words, kept = pointer(state, int64), pointer(spare, int64)
    words[0], words[1], words[2], words[3], pointer(position, int64)[0], kept[0], kept[1] = mark


@helper
def mark_philox(state: int, position: int, spare: int) -> tuple[Any, ...]:
    """Its counter and its buffer's position, then the buffer and the half word."""
    return mark_sfc(state, position, spare), mark_sfc(position + 8, position + 40, spare)


@helper
def rewind_philox(state: int, position: int, spare: int, mark: tuple[Any, ...], _: int) -> None:
    rewind_sfc(state, position, spare, mark[0], 0)
    rewind_sfc(position + 8, position + 40, spare, mark[1], 0)


@helper
def mark_twister(state: int, position: int, spare: int) -> tuple[int, ...]:
    """The first word, whose low bits a twist loses, and 128 bits that tell the blocks apart."""
    key, kept = pointer(state, uint32), pointer(spare, int64)
    return key[0], key[1], key[2], key[3], key[4], pointer(position, int32)[0], kept[0], kept[1]


@out_of_line
def _untwist(state: int, first: int, second: int, third: int, fourth: int, most: int) -> None:
    """Undo twists until the block with these words is back."""
    key = pointer(state, uint32)
    for _ in range(most):
        if key[1] == first and key[2] == second and key[3] == third and key[4] == fourth:
            break
        # Each new word gives the top bit of one old word and the other bits of the next.
        for k in range(_WORDS - 1, -2, -1):
            mixed = int64(key[k % _WORDS] ^ key[(k + _LAG) % _WORDS])
            pair = (mixed ^ (mixed >> 31) * _MATRIX) << 1 | mixed >> 31
            if k >= 0:
                key[k] = pair & _TOP
            if k < _WORDS - 1:
                key[k + 1] |= pair & (_TOP - 1)


@helper
def rewind_twister(
    state: int, position: int, spare: int, mark: tuple[int, ...], draws: int
) -> None:
    _untwist(state, mark[1], mark[2], mark[3], mark[4], draws)  # each took a draw at least
    key, kept = pointer(state, uint32), pointer(spare, int64)
    key[0], pointer(position, int32)[0], kept[0], kept[1] = mark[0], mark[5], mark[6], mark[7]
