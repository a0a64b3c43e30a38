import ctypes
import struct
import types

import numpy as np

from jupyter_graphmode.backend.cpu import boxing, hashes, heap, interning, sets


def _get(words, address):
    return words[address]


def _set(words, address, value):
    if isinstance(value, float | np.floating):
        value = struct.unpack("q", struct.pack("d", value))[0]
    words[address] = (int(value) + 2**63) % 2**64 - 2**63


def _move(words, to, start, count):
    for offset, value in enumerate([words[start + k] for k in range(count)]):
        words[to + offset] = value


def _copy(target, source, size):
    places = [getattr(place, "address", place) for place in (target, source)]
    for place in (one for one in (target, source) if hasattr(one, "bounds")):
        assert place.bounds[0] <= place.address <= place.bounds[1] - size, "out of bounds"
    ctypes.memmove(*map(int, places), int(size))


def _hashed(function, start, size):
    return ctypes.CFUNCTYPE(*[ctypes.c_ssize_t] * 3)(int(function))(int(start), int(size))


STAND_INS = {
    "advanced": lambda pointer, count: pointer.advanced(count),
    "copy_bytes": _copy,
    "header_word": _get,
    "item_word": _get,
    "set_header_word": _set,
    "set_item_word": _set,
    "move_words": _move,
}
# The helpers themselves run as Python, on checked pointers and with a hash that often collides.
_names = (
    vars(heap)
    | vars(interning)
    | vars(boxing)
    | vars(hashes)
    | vars(sets)
    | {"wrapping_add": np.add, "wrapping_multiply": np.multiply, "call_hasher": _hashed}
    | {"numba": types.SimpleNamespace(int64=lambda n: int(n) % 2**63, uint64=int)}
    | STAND_INS
    | {"_first_place": lambda words, at, offsets: int(words[at + offsets[0]])}
)
for _name, _helper in list(_names.items()):
    if type(_helper) is types.FunctionType and _helper.__module__.startswith("jupyter_graphmode"):
        STAND_INS[_name] = _names[_name] = types.FunctionType(_helper.__code__, _names)


def _boxed_address(words, record):
    """A record does not say where its array's memory ends."""
    address = int(_names["boxed_address"](words, record))
    return type(words)(address, np.uint8, (0, 2**63))


STAND_INS["boxed_address"] = _boxed_address
