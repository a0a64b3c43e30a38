"""CPython's side: its frames and semantics, finding source, and building and running code.

Imports `analysis` and `ir`.
"""
