"""Run unmodified NumPy code on fused, vectorised, threaded Numba kernels.

The names in `__all__`, here and in `rewrite`, are the public API. Everything else is internal.
"""

from typing import Any as _Any

from .ir.errors import GraphModeError
from .runtime.api import jit, parse
from .runtime.context import last_run
from .sparse.api import sparsify
from .sparse.formats import ArgType, SparseFunc

__all__ = ["ArgType", "GraphModeError", "SparseFunc", "jit", "last_run", "parse", "sparsify"]


def load_ipython_extension(shell: _Any) -> None:
    """What `%load_ext jupyter_graphmode` calls."""
    from .notebook.magics import GraphMode
    from .notebook.sparsify import Sparsify

    graphmode = GraphMode(shell)
    graphmode.install()
    shell.register_magics(Sparsify(graphmode))
