"""Draws from NumPy's and Python's generators. May import `python` and all below it."""
