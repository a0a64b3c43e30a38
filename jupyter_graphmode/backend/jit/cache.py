"""Keeps object code on disk under the hash of all that shapes it.

The folder is disposable. An entry is one file, which starts with the digest of the rest and is
moved into place whole, so damage or two writers can at worst cost a compile.
"""

import contextlib
import errno
import functools
import hashlib
import importlib.metadata
import os
import re
import sys
import tempfile
from pathlib import Path

import platformdirs

MAX_BYTES = 256 * 2**20
_ENTRY = re.compile(r"graphmode_[0-9a-f]{32}")
_TRIM_ONE_IN = 64  # new entries, chosen by their hashes so that short sessions do their share
_SHAPING = (
    "cpu/**/*.py",
    "cuda/*.py",
    "llvm/*.py",
    "abi/*.py",
    "../ops/primitives/float_errors.py",
    "../ops/layouts.py",
)

trouble = ""  # why an entry could not be written, until a summary has said so


def cache_folder() -> Path:
    if chosen := os.environ.get("GRAPHMODE_CACHE_DIR"):
        return Path(chosen)
    return platformdirs.user_cache_path("jupyter_graphmode", appauthor=False)


@functools.cache
def _toolchain() -> bytes:
    from llvmlite import __version__, binding

    backend = Path(__file__).parents[1]
    files = [file for pattern in _SHAPING for file in sorted(backend.glob(pattern))]
    processor = binding.get_host_cpu_name(), binding.get_host_cpu_features().flatten()
    settings = sorted(pair for pair in os.environ.items() if pair[0].startswith("NUMBA_"))
    versions = sys.version, __version__, importlib.metadata.version("numba")
    described = repr((processor, settings, versions)).encode()
    return hashlib.sha256(described + b"".join(map(Path.read_bytes, files))).digest()


def entry_for(text: str) -> Path:
    digest = hashlib.sha256(_toolchain() + text.encode()).hexdigest()
    return cache_folder() / f"graphmode_{digest[:32]}"


def read(entry: Path) -> bytes | None:
    with contextlib.suppress(OSError):
        digest, _, code = entry.read_bytes().partition(b"\n")
        if digest == _digest(code):
            with contextlib.suppress(OSError):  # a read-only cache still serves
                os.utime(entry)
            return code
    return None


def write(entry: Path, code: bytes) -> None:
    global trouble
    try:
        if int(entry.name[-8:], 16) % _TRIM_ONE_IN == 0:
            trim(entry.parent)
        entry.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=entry.parent) as folder:
            Path(folder, entry.name).write_bytes(b"%s\n%s" % (_digest(code), code))
            os.replace(Path(folder, entry.name), entry)
    except OSError as error:
        is_full = error.errno in (errno.ENOSPC, errno.EDQUOT)
        why = "the disk is full" if is_full else error.strerror
        trouble = f"compiled code could not be saved in {entry.parent}: {why}"


def _digest(code: bytes) -> bytes:
    return hashlib.sha256(code).hexdigest().encode()


def trim(folder: Path) -> None:
    """Remove the entries that were used longest ago, and nothing else, until the rest fit."""
    entries = []
    for entry in folder.glob("graphmode_*"):
        with contextlib.suppress(OSError):  # another process may be removing it
            if _ENTRY.fullmatch(entry.name):
                status = entry.stat()
                entries.append((status.st_mtime, status.st_size, entry))
    total = 0
    for _, size, entry in sorted(entries, reverse=True):
        total += size
        if total > MAX_BYTES:
            with contextlib.suppress(OSError):
                entry.unlink()
