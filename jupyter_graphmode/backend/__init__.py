"""From loop nests to Numba source, and from source to machine code. Internal."""
