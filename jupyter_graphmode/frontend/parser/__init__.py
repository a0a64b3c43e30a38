"""From syntax to blocks and phis. Each parser extends the one before it: `emitter`,
`expressions`, `statements`, `unrolling`, `functions`.

Imports `folding`, `python_ops`, `cpython`, `analysis` and `ir`.
"""
