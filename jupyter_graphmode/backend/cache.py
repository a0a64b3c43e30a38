"""Compiles generated modules, and keeps them on disk under the hash of all that shapes their code.

The folder is disposable. An entry is a folder with the module and Numba's machine code. Each file
is moved into place whole, so two processes can at worst compile the same thing.
"""

import contextlib
import functools
import hashlib
import os
import re
import shutil
import sys
import tempfile
import threading
import types
from pathlib import Path
from typing import Any

MAX_BYTES = 256 * 2**20
_ENTRY = re.compile(r"graphmode_[0-9a-f]{32}")
_TRIM_ONE_IN = 64  # new entries, chosen by their hashes so that short sessions do their share

# Held across a fork, so that a child inherits neither a half-loaded module nor Numba's own lock.
_loading = threading.RLock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_loading.acquire, after_in_parent=_loading.release, after_in_child=_loading.release
    )


def cache_folder() -> Path:
    if chosen := os.environ.get("GRAPHMODE_CACHE_DIR"):
        return Path(chosen)
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "jupyter_graphmode")


@functools.cache
def _toolchain() -> bytes:
    import llvmlite.binding
    import numba

    helpers = sorted(Path(__file__).parent.glob("cpu/**/*.py"))
    helpers.append(Path(__file__).with_name("frame.py"))
    features = llvmlite.binding.get_host_cpu_features().flatten()
    versions = f"{sys.version} {numba.__version__} {llvmlite.__version__} {features}"
    return hashlib.sha256(versions.encode() + b"".join(map(Path.read_bytes, helpers))).digest()


@functools.cache
def _spare_folder() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="graphmode-", ignore_cleanup_errors=True)


def compiled(source: str) -> Any:
    """The `run` function of a generated module, as a Numba `cfunc`."""
    with _loading:
        text = source.encode()
        name = f"graphmode_{hashlib.sha256(_toolchain() + text).hexdigest()[:32]}"
        if not hasattr(sys.modules.get(name), "run"):
            entry = cache_folder() / name
            try:
                _load(entry, text)
            except Exception:
                # A damaged entry or a read-only folder must cost only time. The next session
                # makes the entry afresh.
                shutil.rmtree(entry, ignore_errors=True)
                _load(Path(_spare_folder().name, name), text)
        return sys.modules[name].run


def _load(entry: Path, text: bytes) -> None:
    path = entry / "run.py"
    # Numba's cache goes by the file's time, so a good file is left alone.
    if not path.exists() or path.read_bytes() != text:
        if int(entry.name[-8:], 16) % _TRIM_ONE_IN == 0:
            trim(entry.parent)
        entry.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=entry, suffix=".tmp", delete=False) as file:
            file.write(text)
        os.replace(file.name, path)
    os.utime(entry)
    # Numba looks the module up by name when it loads cached code.
    module = sys.modules[entry.name] = types.ModuleType(entry.name)
    exec(compile(text, path, "exec"), vars(module))


def trim(folder: Path) -> None:
    """Remove the entries that were used longest ago, and nothing else, until the rest fit."""
    entries = []
    for entry in folder.glob("graphmode_*"):
        with contextlib.suppress(OSError):  # another process may be removing it
            if _ENTRY.fullmatch(entry.name):
                size = sum(path.stat().st_size for path in entry.rglob("*"))
                entries.append((entry.stat().st_mtime, size, entry))
    total = 0
    for _, size, entry in sorted(entries, reverse=True):
        total += size
        if total > MAX_BYTES:
            shutil.rmtree(entry, ignore_errors=True)
