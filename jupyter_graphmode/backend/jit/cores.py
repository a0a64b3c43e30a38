"""How many threads this process may keep busy."""

import os
import sys

from ..abi.frame import MAX_CHUNKS


def thread_count() -> int:
    affinity = getattr(os, "sched_getaffinity", None)
    cpus = len(affinity(0)) if affinity else os.cpu_count() or 1
    # Dask and the like tell the workers that they start how many threads each may use.
    multiprocessing = sys.modules.get("multiprocessing")
    is_worker = multiprocessing and multiprocessing.parent_process()
    shared = os.environ.get("OMP_NUM_THREADS", "") if is_worker else ""
    cap = os.environ.get("NUMBA_NUM_THREADS", shared)
    return min(cpus, max(int(cap), 1) if cap.isdecimal() else cpus, MAX_CHUNKS)
