"""What each operation means: its types, its checks and its primitives. Internal."""

# Importing these fills the registry.
from . import creation, numbers, products, reductions, sequences, shapes, ufuncs  # noqa: F401
