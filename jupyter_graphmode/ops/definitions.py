"""Importing this fills the registry."""

from . import (  # noqa: F401
    builtin_functions,
    complex_math,
    components,
    creation,
    grids,
    joining,
    library_functions,
    matrices,
    numbers,
    numpy_random,
    products,
    python_random,
    reductions,
    reshaping,
    scans,
    scipy_functions,
    searching,
    sequences,
    shapes,
    small_functions,
    ufunc_methods,
    ufuncs,
)
from .sparse import members  # noqa: F401
