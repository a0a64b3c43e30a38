"""The eager rules: what NumPy's functions mean on sparse values. Imports `values`."""

from . import (  # noqa: F401
    creation,
    elementwise,
    indexing,
    linalg,
    products,
    reductions,
    shapes,
    sorting,
    statistics,
)
from .table import rule_of as rule_of
