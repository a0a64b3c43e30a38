"""SciPy's sparse matrices in compiled regions. Nothing here imports SciPy before the user does.

A matrix is a pattern and a one-dimensional array of its entries, so arithmetic on the entries is
ordinary array code, and fuses as such. Imports what `ops.scipy` may.
"""
