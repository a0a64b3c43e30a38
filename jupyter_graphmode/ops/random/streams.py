"""Random generators as native code sees them: the addresses of their state, and the draws.

A draw works on the generator's own memory, so there is nothing to write back. Nor does it spoil a
frame state: the driver notes the state at each one, and an exit puts that state back, so that
Python draws the same numbers again (`backend/emit/draw_emitter.py`).
"""

import contextlib
import ctypes
import functools
import random
import struct
import threading
import types
import weakref
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ...ir.errors import Declined
from ...ir.nodes import Effect, Node, Op
from ...ir.types import ScalarType
from ..builder import Builder
from ..numpy.operands import new_array
from ..primitives.arrays import EMPTY
from ..values import ObjectRef, Value, refusal
from .trials import has_known_algorithms

_TWISTER_BYTES = 624 * 4
PCG_MULTIPLIER = 0x2360ED051FC65DA44385DF649FCCF645
_NO_SPARE = (ctypes.c_int64 * 2)()
_REENTRANT = type(threading.RLock())


class Stream(NamedTuple):
    """The first arguments of each draw."""

    identity: Node
    bit_generator: Node  # NumPy's `bitgen_t`
    state: Node  # such as the 128 bits of a PCG, or the 624 words of a Mersenne Twister
    position: Node  # what is left over of the latest words, or how far a Twister has got
    spare: Node  # two words: whether a normal variate is left over from a pair, and its value


@dataclass(frozen=True, eq=False, repr=False)
class Draw(Op):
    """Its `attr` is one of the `_FAMILIES`. One that writes fills the array that comes first."""

    source: str = ""  # over the names in `Stream`, and the other arguments by position
    nanoseconds: int = 0  # in plain Python


class Distribution(NamedTuple):
    scalar: Draw
    fill: Draw


def distribution(name: str, source: str, nanoseconds: int, one: Callable[..., Any]) -> Distribution:
    """`one(generator, *parameters)` is the same draw in Python."""

    def scalar(node: Node, *values: Any) -> Any:
        assert isinstance(node.type, ScalarType)
        return node.type.box(drawn(*values))

    def fill(_: Node, array: Any, *values: Any) -> None:
        array.flat = [drawn(*values) for _ in range(array.size)]

    def drawn(identity: int, *values: Any) -> Any:
        generator = ctypes.cast(identity, ctypes.py_object).value
        return one(generator, *values[len(Stream._fields) - 1 :])

    return Distribution(
        Draw(name, Effect.ANY, scalar, source=source, nanoseconds=nanoseconds),
        Draw(f"fill_{name}", Effect.WRITES, fill, source=source, nanoseconds=nanoseconds),
    )


# Gives the generator's `id`, for a library call that draws from it.
HANDING_OVER = distribution("hand_over", "{identity}", 2000, id)


def draw(
    b: Builder,
    owner: Value,
    what: Distribution,
    type: ScalarType,
    parameters: Sequence[Node] = (),
    shape: Sequence[Node] = (),
) -> Node:
    stream, family = stream_of(b, owner)
    if not shape:
        return b.emit(what.scalar, [*stream, *parameters], family, type)
    array = new_array(b, EMPTY, [], type.dtype, shape)
    b.emit(what.fill, [array, *stream, *parameters], family)
    return array


def stream_of(b: Builder, owner: Value) -> tuple[Stream, str]:
    if not isinstance(owner, ObjectRef) or owner.kind not in _GENERATORS:
        raise refusal("a draw from", owner)
    algorithm = b.static(b.entry.load(owner.source, _algorithm, None), "the generator")
    if algorithm not in _FAMILIES:
        raise Declined("draws from this generator are not compiled", "use `np.random.default_rng`")
    if not has_known_algorithms(owner.kind) or not _is_laid_out_as_expected(algorithm):
        library = "Python" if owner.kind is random.Random else "NumPy"
        raise Declined(f"this version of {library} draws random numbers in an unknown way")
    b.entry.undoable(owner.source, _save)
    b.entry.signature.generators.add(owner.source)
    addresses = (b.entry.load(owner.source, _address, part, part) for part in Stream._fields)
    return Stream(*addresses), _FAMILIES[algorithm]


_GENERATORS = (np.random.Generator, np.random.RandomState, random.Random)
_FAMILIES: dict[object, str] = {
    np.random.PCG64: "pcg",
    np.random.PCG64DXSM: "pcg",
    np.random.SFC64: "sfc",
    np.random.Philox: "philox",
    np.random.MT19937: "twister",
    random.Random: "twister",
}


def _bit_generator(generator: Any) -> Any:
    is_legacy = type(generator) is np.random.RandomState
    return generator._bit_generator if is_legacy else generator.bit_generator


def _algorithm(generator: Any, _: None) -> type | None:
    if type(generator) is not random.Random:
        return type(_bit_generator(generator))
    is_plain = vars(generator).keys() == {"gauss_next"}
    return (
        random.Random
        if is_plain and isinstance(vars(generator)["gauss_next"], float | None)
        else None
    )


class _Extras:
    """What a `random.Random` lacks: a lock, and its spare normal variate as two words."""

    def __init__(self) -> None:
        self.lock, self.spare = threading.RLock(), (ctypes.c_int64 * 2)()


_EXTRAS: weakref.WeakKeyDictionary[random.Random, _Extras] = weakref.WeakKeyDictionary()


def _extras(generator: random.Random) -> _Extras:
    return _EXTRAS.get(generator) or _EXTRAS.setdefault(generator, _Extras())


def lock_of(generator: Any) -> Any:
    is_pythons = type(generator) is random.Random
    return (_extras(generator) if is_pythons else _bit_generator(generator)).lock


def past_its_lock(generator: Any) -> contextlib.AbstractContextManager[Any]:
    """One of NumPy's generators, for the thread whose region holds its lock."""
    is_reentrant = isinstance(lock_of(generator), _REENTRANT)  # from NumPy 2.4
    return contextlib.nullcontext(generator) if is_reentrant else _twin(generator)


@contextlib.contextmanager
def _twin(generator: Any) -> Iterator[Any]:
    """A generator on the same state, with a lock of its own."""
    bits = types.SimpleNamespace(capsule=_bit_generator(generator).capsule, lock=threading.Lock())
    twin = type(generator)(bits)
    if type(generator) is np.random.Generator:
        yield twin
        return
    spare, copy = (id(one) + _legacy_spare_offset() for one in (generator, twin))
    ctypes.memmove(copy, spare, ctypes.sizeof(_NO_SPARE))
    try:
        yield twin
    finally:
        ctypes.memmove(spare, copy, ctypes.sizeof(_NO_SPARE))


@contextlib.contextmanager
def spare_in_memory(generator: Any) -> Iterator[None]:
    if type(generator) is not random.Random:
        yield
        return
    attributes, words = vars(generator), _extras(generator).spare
    spare = attributes["gauss_next"]
    struct.pack_into("qd", words, 0, spare is not None, spare or 0.0)
    try:
        yield
    finally:
        has_spare, spare = struct.unpack("qd", words)
        attributes["gauss_next"] = spare if has_spare else None


def _address(generator: Any, part: str) -> Any:
    return _addresses(generator)[Stream._fields.index(part)]


def _addresses(generator: Any) -> tuple[int, ...]:
    """The values of a `Stream`."""
    if type(generator) is random.Random:
        position = id(generator) + object.__basicsize__
        return id(generator), 0, position + 4, position, ctypes.addressof(_extras(generator).spare)
    bits = _bit_generator(generator)
    state = bits.ctypes.state_address
    if type(bits) is np.random.MT19937:
        position = state + _TWISTER_BYTES
    elif type(bits) is np.random.SFC64:
        position = state + 32
    else:  # the first field points to the state, and Philox's second to its key
        position = state + (16 if type(bits) is np.random.Philox else 8)
        state = ctypes.c_int64.from_address(state).value
    is_legacy = type(generator) is np.random.RandomState
    spare = id(generator) + _legacy_spare_offset() if is_legacy else ctypes.addressof(_NO_SPARE)
    return id(generator), bits.ctypes.bit_generator.value, state, position, spare


@functools.cache
def _legacy_spare_offset() -> int:
    probe, marker = np.random.RandomState(0), 0.123456789
    probe.set_state((*probe.get_state()[:3], 1, marker))  # type: ignore[arg-type, index]
    memory = ctypes.string_at(id(probe), type(probe).__basicsize__)
    return memory.index(struct.pack("d", marker)) - 8


@functools.cache
def _is_laid_out_as_expected(algorithm: Any) -> bool:
    """The layouts are not public, so each is compared once with what the library says of it."""
    if algorithm is random.Random:
        generator: Any = random.Random(0)
        generator.random()
        *words, count = generator.getstate()[1]
        state, position = struct.pack("624I", *words), struct.pack("i", count)
    else:
        generator = np.random.Generator(algorithm(0))
        generator.random(dtype=np.float32)
        told = generator.bit_generator.state
        if algorithm is np.random.MT19937:
            state, position = told["state"]["key"].tobytes(), struct.pack("i", told["state"]["pos"])
        else:
            words = told["state"].get("counter", told["state"].get("state"))
            state = words.to_bytes(16, "little") if type(words) is int else words.tobytes()
            position = struct.pack("iI", told["has_uint32"], told["uinteger"])
        if algorithm is np.random.Philox:
            position = struct.pack("i4Q", told["buffer_pos"], *told["buffer"]) + position
    at_state, at_position = _addresses(generator)[2:4]
    # A compiler with no 128-bit integers has a PCG's halves the other way round. A mark has both.
    states = [state, state[8:] + state[:8]] if _FAMILIES[algorithm] == "pcg" else [state]
    return (
        ctypes.string_at(at_state, len(state)) in states
        and ctypes.string_at(at_position, len(position)) == position
    )


def algorithm_of(b: Builder, owner: Value) -> object:
    stream_of(b, owner)
    return b.static(b.entry.load(owner.source, _algorithm, None), "the generator")


@functools.cache
def steps_pcg_as_expected() -> bool:
    """Whether a draw comes of its state and increment, in memory, as `pcg_double` has it."""
    generator = np.random.Generator(np.random.PCG64(0))
    address = _addresses(generator)[2]

    def number_at(offset: int) -> int:
        return int.from_bytes(ctypes.string_at(address + offset, 16), "little")

    state = (number_at(0) * PCG_MULTIPLIER + number_at(16)) % 2**128
    mixed = (state ^ state >> 64) % 2**64
    bits = (mixed << 64 | mixed) >> (state >> 122) & 2**64 - 1
    return generator.random() == (bits >> 11) * 2.0**-53 and number_at(0) == state


def _save(generator: Any) -> Callable[[], None]:
    if type(generator) is random.Random:
        return functools.partial(generator.setstate, generator.getstate())
    if type(generator) is np.random.RandomState:
        return functools.partial(generator.set_state, generator.get_state(legacy=False))
    bits = generator.bit_generator
    return functools.partial(setattr, bits, "state", bits.state)
