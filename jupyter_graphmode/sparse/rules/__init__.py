"""What NumPy's functions and methods do on sparse values: the same as on their dense forms."""

from . import creation, elementwise, indexing, linalg, products, reductions, shapes
from .table import ATTRIBUTES, rule_of

__all__ = [
    "ATTRIBUTES",
    "creation",
    "elementwise",
    "indexing",
    "linalg",
    "products",
    "reductions",
    "rule_of",
    "shapes",
]
