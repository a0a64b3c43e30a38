"""Run unmodified NumPy code on fused, vectorised, threaded Numba kernels.

The names in `__all__`, here and in `rewrite`, are the public API. Everything else is internal.
"""

import importlib as _importlib
import typing as _typing

if _typing.TYPE_CHECKING:
    from .ir.errors import GraphModeError
    from .runtime.api import jit, parse
    from .runtime.context import last_run
    from .sparse.api import sparsify
    from .sparse.formats import ArgType, SparseFunc

__all__ = ["ArgType", "GraphModeError", "SparseFunc", "jit", "last_run", "parse", "sparsify"]

# Each is imported when it is first asked for, since the compiler's processes need none of them.
_HOMES = {
    "ArgType": "sparse.formats",
    "GraphModeError": "ir.errors",
    "SparseFunc": "sparse.formats",
    "jit": "runtime.api",
    "last_run": "runtime.context",
    "parse": "runtime.api",
    "sparsify": "sparse.api",
}


def __getattr__(name: str) -> _typing.Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(_importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*globals(), *__all__]


def load_ipython_extension(shell: _typing.Any) -> None:
    """What `%load_ext jupyter_graphmode` calls."""
    from .backend.jit.compilers import start_compilers

    start_compilers()  # first, so that they start up beside our own imports

    from .notebook.magics import GraphMode
    from .notebook.sparsify import Sparsify

    graphmode = GraphMode(shell)
    graphmode.install()
    shell.register_magics(Sparsify(graphmode))
