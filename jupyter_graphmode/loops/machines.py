"""What a plan needs to know of the processor that will run its kernels."""

from typing import NamedTuple


class Machine(NamedTuple):
    # Its memory is the driver's, so it can call BLAS and run a user's scalar loops on threads.
    is_host: bool
    # Memory that was just used is cheaper than arithmetic, so tiles and row buffers pay.
    has_caches: bool
    # Only an innermost loop is vectorised, so a costly function belongs in one.
    vectorises_inner_loops: bool
    # Each thread can add into a copy of an array, and one alone is quick enough for a scan.
    # Otherwise each result is a reduction of its own, and a scan runs in stages.
    has_few_threads: bool


CPU = Machine(is_host=True, has_caches=True, vectorises_inner_loops=True, has_few_threads=True)
GPU = Machine(is_host=False, has_caches=False, vectorises_inner_loops=False, has_few_threads=False)
