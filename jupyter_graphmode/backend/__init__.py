"""From a plan to generated source, and from source to machine code. Imports `loops` and below.

Lowest first: `abi`; `emit`, `cpu` and `jit`; `llvm` and `cuda`.
"""
