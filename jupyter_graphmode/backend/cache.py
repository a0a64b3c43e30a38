"""Compiles generated modules, and keeps them on disk under the hash of all that shapes their code.

The folder is disposable. Numba keeps the machine code beside each module.
"""

import functools
import hashlib
import importlib.util
import os
import sys
import tempfile
from pathlib import Path
from typing import Any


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


def _written(folder: Path, name: str, source: bytes) -> Path:
    path = folder / f"{name}.py"
    # Numba's cache goes by the file's time, so a good file is left alone.
    if not path.exists() or path.read_bytes() != source:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=folder, suffix=".tmp", delete=False) as file:
            file.write(source)
        os.replace(file.name, path)
    return path


def compiled(source: str) -> Any:
    """The `run` function of a generated module, as a Numba `cfunc`."""
    text = source.encode()
    name = f"graphmode_{hashlib.sha256(_toolchain() + text).hexdigest()[:32]}"
    if not hasattr(sys.modules.get(name), "run"):
        try:
            _load(name, _written(cache_folder(), name, text))
        except Exception:
            # A read-only folder or a damaged entry must cost only time.
            _load(name, _written(Path(_spare_folder().name), name, text))
    return sys.modules[name].run


def _load(name: str, path: Path) -> None:
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec and spec.loader
    # Numba looks the module up by name when it loads cached code.
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
