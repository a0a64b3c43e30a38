"""The eager rules: what NumPy's functions do on sparse values, which is what they do on dense ones.

Imports `values`.
"""

from . import creation, elementwise, indexing, linalg, products, reductions, shapes  # noqa: F401
from .table import rule_of as rule_of
