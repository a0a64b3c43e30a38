"""From array operations to fused loop nests and their buffers. Imports `passes` and below.

Lowest first: `machines`, `terms`, `nests`, `analysis`, `lowering`, `transforms`,
`scheduling`, `plan`.
"""
