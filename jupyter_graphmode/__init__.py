"""Run unmodified NumPy code on fused, vectorised, threaded Numba kernels.

The names in `__all__`, here and in `rewrite`, are the public API. Everything else is internal.
"""

from typing import Any as _Any

from .ir.errors import GraphModeError
from .runtime.api import jit, parse
from .runtime.context import last_run

__all__ = ["GraphModeError", "jit", "last_run", "parse"]


def load_ipython_extension(shell: _Any) -> None:
    """What `%load_ext jupyter_graphmode` calls."""
    from .notebook.magics import GraphMode

    GraphMode(shell).install()
