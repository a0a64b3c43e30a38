"""The eager rules: what NumPy's functions mean on sparse values. Imports `values`."""

from . import creation, elementwise, indexing, linalg, products, reductions, shapes  # noqa: F401
from .table import rule_of as rule_of
