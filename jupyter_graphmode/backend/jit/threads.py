"""Starts the threads that run kernels. See `cpu/pool_routines.py` for what they do."""

import ctypes
import os
import threading
import time
from contextlib import suppress

from ..abi import pool_layout as at
from ..abi.frame import MAX_CHUNKS
from ..abi.symbols import library_symbol
from .cores import thread_count
from .linker import library

_SPIN_BURSTS, _BURST_SECONDS = 20, 5e-6  # how long a waiting thread spins before it sleeps


def _routine(name: str) -> int:
    return library()[library_symbol(name)]


def _spin_rounds() -> int:
    """How many rounds of `spin` last `_BURST_SECONDS`; a pause differs tenfold between CPUs."""
    spin = ctypes.PYFUNCTYPE(*[ctypes.c_int64] * 4)(_routine("spin"))
    zero, rounds, timings = ctypes.c_int64(0), 1000, []
    for _ in range(5):
        began = time.perf_counter()
        spin(ctypes.addressof(zero), 0, rounds)
        timings.append(time.perf_counter() - began)
    return int(rounds * _BURST_SECONDS / max(min(timings), 1e-6))


def _poke(base: int, offset: int, value: int) -> None:
    ctypes.c_int64.from_address(base + offset).value = value


def _allocate(name: str, *sizes: int) -> int:
    prototype = ctypes.PYFUNCTYPE(ctypes.c_void_p, *[ctypes.c_size_t] * len(sizes))
    address: int | None = prototype((name, ctypes.pythonapi))(*sizes)
    if address is None:
        raise MemoryError("cannot allocate the thread pool")
    return address


def _start_pool(threads: int) -> int:
    """Start `threads - 1` workers. They outlive the interpreter, so nothing is ever freed."""
    assert threads * at.MASK_BITS >= MAX_CHUNKS
    pool = _allocate("PyMem_RawCalloc", 1, at.LINE + at.SLOTS + threads * at.SLOT_SIZE)
    pool += -pool % at.LINE
    _poke(pool, at.RUN, _routine("run"))
    _poke(pool, at.THREADS, threads)
    _poke(pool, at.ROUNDS, _spin_rounds())
    _poke(pool, at.BURSTS, _SPIN_BURSTS)
    acquire = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_int)(
        ("PyThread_acquire_lock", ctypes.pythonapi)
    )
    for index in range(threads):
        lock = _allocate("PyThread_allocate_lock")
        acquire(lock, 1)  # held from the start, it acts as a semaphore
        _poke(pool + at.SLOTS + index * at.SLOT_SIZE, at.LOCK, lock)
    serve = ctypes.CFUNCTYPE(*[ctypes.c_int64] * 3)(_routine("serve"))
    # If the system refuses a thread, the others steal its share.
    with suppress(RuntimeError):
        for index in range(1, threads):
            name = f"graphmode-{index}"
            threading.Thread(target=serve, args=(pool, index), name=name, daemon=True).start()
    return pool


_pool: int | None = None
_starting = threading.RLock()


def pool_address() -> int:
    """The `pool` to give `launch`, or 0 if there is only one thread. Starts the workers once.

    Ask before each call of a driver: an address from before a fork runs serially in the child.
    """
    global _pool
    if _pool is None:
        with _starting:
            if _pool is None:
                threads = thread_count()
                _pool = _start_pool(threads) if threads > 1 else 0
    return _pool


def _abandon_pool() -> None:
    global _pool
    if _pool:
        # Its workers are gone and its locks may be mid-operation, so no launch may enter again.
        _poke(_pool, at.BUSY, 1)
    _pool = None
    _starting.release()


if hasattr(os, "register_at_fork"):
    # A fork waits for a start in progress, whose locks the child would inherit held.
    os.register_at_fork(
        before=_starting.acquire, after_in_parent=_starting.release, after_in_child=_abandon_pool
    )
