"""Importing this fills the registry."""

# ruff: noqa: F401, I001

from .containers import deques
from .numpy import components, creation, diagonals, grids, joining, library_functions, native_forms
from .numpy import products, reductions, reshaping, scans, searching, shapes, ufunc_methods, ufuncs
from .pandas import elements
from .python import builtin_functions, complex_math, deep_copies, numbers, sequences
from .random import numpy_random, python_random
from .scipy import functions
from .scipy.sparse import members
