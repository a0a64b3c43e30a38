"""SciPy's functions and sparse matrices. Imports `numpy`, `python` and the layers below them."""
