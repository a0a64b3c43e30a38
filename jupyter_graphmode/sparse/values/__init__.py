"""Sparse matrices, their views and lazy expressions over them. Imports `context` and `formats`."""
