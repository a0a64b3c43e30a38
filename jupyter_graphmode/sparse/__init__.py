"""Runs code that was written for dense arrays on SciPy's sparse ones.

`transformer` turns each operation that may meet a sparse value into a call to `calls`, which picks
one of the `rules` by the values that arrive. The oracle is the same code on dense inputs.
Rewritten source imports `calls`; everything else here is internal.
"""
