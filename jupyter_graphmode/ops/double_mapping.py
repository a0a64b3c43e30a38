"""Finds arrays whose bytes are also at other addresses, as with two mappings of one file.

Both our alias analysis and LLVM's run-time checks take different addresses for different memory, so
such an array is not compiled. A mapping is recorded when an array over it is first seen. Of any two
that a region meets, the later one thus finds the earlier.
"""

import mmap
import weakref
from typing import Any, NamedTuple

import numpy as np

_TABLE = "/proc/self/maps"


class _Mapping(NamedTuple):
    file: object  # its device and inode; None on a system without the table
    offset: int
    length: int
    is_writeable: bool
    aliases: weakref.WeakSet[mmap.mmap]


_MAPPINGS = weakref.WeakKeyDictionary[mmap.mmap, _Mapping]()


def is_mapped_twice(array: np.ndarray[Any, Any]) -> bool:
    """Whether another live mapping shows bytes of this array's, and one of the two can write."""
    owner: Any = array.base
    while owner is not None and not isinstance(owner, mmap.mmap):
        owner = owner.obj if type(owner) is memoryview else _base_of(owner)
    if owner is None or owner.closed:
        return False
    aliases = (_MAPPINGS.get(owner) or _recorded(owner)).aliases
    return bool(aliases) and not all(other.closed for other in aliases)


def _base_of(owner: Any) -> Any:
    """`as_strided` puts an object of its own between a view and its base."""
    base = getattr(owner, "base", None)
    return base if isinstance(owner, np.ndarray) or isinstance(base, np.ndarray) else None


def _recorded(memory: mmap.mmap) -> _Mapping:
    whole = np.frombuffer(memory, np.uint8)
    file, offset = _place_in_file(whole.ctypes.data)
    new = _Mapping(file, offset, len(whole), whole.flags.writeable, weakref.WeakSet())
    for reference in _MAPPINGS.keyrefs():
        if (other := reference()) is None or other is memory:
            continue
        old = _MAPPINGS[other]
        overlaps = old.offset < offset + new.length and offset < old.offset + old.length
        if old.file == file and overlaps and (old.is_writeable or new.is_writeable):
            old.aliases.add(memory)
            new.aliases.add(other)
    _MAPPINGS[memory] = new
    return new


def _place_in_file(address: int) -> tuple[object, int]:
    try:
        with open(_TABLE, "rb") as table:
            lines = table.readlines()
    except OSError:
        lines = []
    for line in lines:
        addresses, _, offset, device, inode, *_ = line.split()
        start, stop = (int(one, 16) for one in addresses.split(b"-"))
        if start <= address < stop:
            is_anonymous = inode == b"0"
            return object() if is_anonymous else (device, inode), int(offset, 16) + address - start
    return None, 0
