import struct
import types

import numpy as np

from jupyter_graphmode.backend.cpu import heap


def _get(words, address):
    return words[address]


def _set(words, address, value):
    if isinstance(value, float | np.floating):
        value = struct.unpack("q", struct.pack("d", value))[0]
    words[address] = (int(value) + 2**63) % 2**64 - 2**63


def _move(words, to, start, count):
    for offset, value in enumerate([words[start + k] for k in range(count)]):
        words[to + offset] = value


STAND_INS = {
    "header_word": _get,
    "item_word": _get,
    "set_header_word": _set,
    "set_item_word": _set,
    "move_words": _move,
}
# The helpers themselves run as Python, on checked pointers and with a hash that often collides.
_names = (
    vars(heap)
    | STAND_INS
    | {"_first_place": lambda words, at, offsets: int(words[at + offsets[0]])}
)
for _name in ("take_words", "new_object", "new_sequence", "grow", "grow_table", "find"):
    STAND_INS[_name] = _names[_name] = types.FunctionType(
        vars(heap)[_name].py_func.__code__, _names
    )
