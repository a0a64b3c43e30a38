"""Runs code that was written for dense arrays on SciPy's sparse ones, with the dense results.

`transform` turns each operation that may meet a sparse value into one of `calls`, which picks one
of the `rules` by the `values` that arrive. Imports `rewrite` and the layers below it.
"""
