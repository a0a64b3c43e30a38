"""Importing this fills the registry."""

from .numpy import (  # noqa: F401
    components,
    creation,
    grids,
    joining,
    library_functions,
    matrices,
    products,
    reductions,
    reshaping,
    scans,
    searching,
    shapes,
    small_functions,
    ufunc_methods,
    ufuncs,
)
from .python import builtin_functions, complex_math, numbers, sequences  # noqa: F401
from .random import numpy_random, python_random  # noqa: F401
from .scipy import functions  # noqa: F401
from .scipy.sparse import members  # noqa: F401
