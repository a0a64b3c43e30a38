"""Reads which symbols an object file needs from outside.

LLVM adds calls of its own, such as `memcpy` and `fmod`, so only the object file knows them all.
For a JIT it writes Mach-O on macOS, and ELF elsewhere, on Windows too.
"""

import struct
from collections.abc import Iterator

_ELF_SYMBOL_TABLE, _MACH_SYMBOL_TABLE = 2, 2
_MACH_UNDEFINED = 0x1  # external, and in no section
_MADE_BY_THE_LINKER = {"", "_GLOBAL_OFFSET_TABLE_"}


def imports_of(code: bytes) -> set[str]:
    """By their names in C."""
    names = _elf_imports(code) if code.startswith(b"\x7fELF") else _mach_imports(code)
    return set(names) - _MADE_BY_THE_LINKER


def _name_at(code: bytes, start: int) -> str:
    return code[start : code.index(b"\0", start)].decode()


def _elf_imports(code: bytes) -> Iterator[str]:
    start, size, count = struct.unpack_from("<40xQ10xHH", code)
    sections = [struct.unpack_from("<4xI16xQQI", code, start + k * size) for k in range(count)]
    for kind, offset, length, names in sections:
        if kind == _ELF_SYMBOL_TABLE:
            for name, section in struct.iter_unpack("<I2xH16x", code[offset : offset + length]):
                if not section:
                    yield _name_at(code, sections[names][1] + name)


def _mach_imports(code: bytes) -> Iterator[str]:
    (commands,), at = struct.unpack_from("<16xI", code), 32
    for _ in range(commands):
        kind, size = struct.unpack_from("<II", code, at)
        if kind == _MACH_SYMBOL_TABLE:
            offset, count, names = struct.unpack_from("<III", code, at + 8)
            for name, sort in struct.iter_unpack("<IB11x", code[offset : offset + 16 * count]):
                if sort == _MACH_UNDEFINED:
                    yield _name_at(code, names + name).removeprefix("_")
        at += size
