"""Importing this fills the registry."""

# ruff: noqa: F401, I001

from .containers import deques
from .numpy import components, creation, diagonals, grids, joining, library_functions, native_forms
from .numpy import products, reductions, reshaping, scans, searching, shapes, ufunc_methods, ufuncs
from .numpy import array_likes, factorisations, records, times, typed_arrays, unaligned
from .pandas import elements
from .python import builtin_functions, clocks, complex_math, contexts, formatting, introspection
from .python import deep_copies, iterators, numbers, sequences
from .random import choosing, numpy_random, python_random
from .scipy import distributions, functions, results
from .scipy.sparse import members
