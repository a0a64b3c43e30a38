"""What each operation means: its types, its checks and its primitives. Internal."""

# Importing these fills the registry.
from . import (  # noqa: F401
    builtin_functions,
    complex_math,
    components,
    creation,
    joining,
    matrices,
    numbers,
    products,
    reductions,
    reshaping,
    scans,
    searching,
    sequences,
    shapes,
    ufunc_methods,
    ufuncs,
)
