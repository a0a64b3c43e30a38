"""From Python source to function graphs. Internal. Imports `ir`.

Lowest first: `analysis`, `cpython`, `python_ops`, `folding`, `parser`, and then `structuring`,
`resumption` and the entry points in `parse`.
"""
