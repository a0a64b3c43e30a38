"""The thread pool that runs kernels, launched from native code.

Each thread has a *seat*; seat 0 is the caller's. A launch takes the pool's `busy` flag, sets
`pending` to the number of chunks, posts to each seat a contiguous share of them as a bit mask, then
gives each seat the launch's number, its *ticket*. A thread with the ticket claims a chunk by
atomically clearing its bit: from the bottom of its own share, then from the top of the others. It
subtracts what it ran from `pending`; the launch returns at zero.

Invariant: a thread reads a job only while it holds a claim that `pending` still counts. So the job
is alive whenever it is read, a late worker finds nothing to claim, and the caller waits only for
claimed chunks. No worker is ever needed for progress.
"""

import ctypes
import multiprocessing
import os
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any

from llvmlite import ir
from numba.core import cgutils, config, errors, types
from numba.core.types.containers import BaseTuple, Tuple
from numba.core.types.misc import CPointer, RawPointer, unliteral
from numba.extending import intrinsic

from ..frame import MAX_CHUNKS
from .atomics import (
    WORD,
    Routine,
    Value,
    load_forever,
    new_module,
    word,
)

_MASK_BITS = 32  # enough for a share, which is at most half of the chunks
_SPIN_BURSTS, _BURST_SECONDS = 20, 5e-6  # how long a waiting thread spins before it sleeps
_ALIGN = 64  # chunks of `_LONG_CHUNK` or more start on a multiple of this
_LONG_CHUNK = 16 * _ALIGN

# Byte offsets. Words that different threads write lie on different cache lines.
_LINE = 128
# In the pool:
_RUN, _THREADS, _ROUNDS, _BURSTS = 0, 8, 16, 24
_BUSY = _LINE
_PENDING = 2 * _LINE
_SEATS = 3 * _LINE
# In a seat; `unclaimed` holds the mask of the chunks from `first` on and, above it, their ticket:
_TICKET, _UNCLAIMED, _FIRST, _THUNK, _FRAME, _SHARES = 0, 8, 16, 24, 32, 40
_ASLEEP, _LOCK = _LINE, _LINE + 8
_SEAT_SIZE = 2 * _LINE

_C_INT = ir.IntType(32)


# The driver's side. It is compiled into every driver, so it is small and embeds no address.


@intrinsic
def launch(
    typing_context: Any, pool: Any, kernel: Any, extent: Any, chunks: Any, args: Any
) -> tuple[Any, Callable[..., Value]]:
    """Call `kernel(c, lo, hi, *args)` once for each `c` in `range(chunks)`, and wait for them all.

    The ranges split `range(extent)` evenly and depend only on `extent` and `chunks`. `kernel` is
    the address of a cfunc whose parameters have exactly the types in `args`: nothing is converted,
    and an integer literal is an int64. If `pool` is 0 or in use, the caller runs every chunk.
    """
    passable = (types.Boolean, types.Number, CPointer, RawPointer)
    if not isinstance(args, BaseTuple) or not all(isinstance(t, passable) for t in args):
        raise errors.TypingError(f"launch takes a tuple of pointers and scalars, not {args}")
    plain = Tuple([unliteral(t) for t in args])
    return types.void(types.int64, types.int64, types.int64, types.int64, plain), _emit_launch


def _emit_launch(context: Any, builder: Any, signature: Any, operands: list[Value]) -> Value:
    pool, kernel, extent, chunks, packed = operands
    args = cgutils.unpack_tuple(builder, packed, len(signature.args[-1]))
    with builder.if_else(builder.icmp_signed("<=", chunks, word(1))) as (single, several):
        with single:
            _call_kernel(builder, kernel, [word(0), word(0), extent, *args])
        with several:
            fields = cgutils.make_anonymous_struct(builder, [kernel, extent, chunks, *args])
            frame = cgutils.alloca_once(builder, fields.type)
            builder.store(fields, frame)
            job = [builder.ptrtoint(p, WORD) for p in (_thunk(builder.module, fields.type), frame)]
            builder.call(_dispatch(builder.module), [pool, *job, chunks])
    return context.get_dummy_value()


def _call_kernel(builder: Any, kernel: Value, args: list[Value]) -> None:
    kind = ir.FunctionType(ir.VoidType(), [arg.type for arg in args])
    builder.call(builder.inttoptr(kernel, kind.as_pointer()), args)


def _out_of_line(module: Value, name: str, arity: int) -> Routine:
    f = Routine(module, name, arity)
    f.function.linkage = "internal"
    f.function.attributes.add("noinline")
    return f


def _thunk(module: Value, frame_type: Value) -> Value:
    """`thunk(frame, chunk)` runs one chunk; launches with the same argument types share it."""
    name = f"launch.thunk.{frame_type}"
    if name not in module.globals:
        f = _out_of_line(module, name, 2)
        b, (frame, chunk) = f.builder, f.args
        fields = b.load(b.inttoptr(frame, frame_type.as_pointer()))
        kernel, extent, chunks, *args = cgutils.unpack_tuple(b, fields, len(frame_type))
        size, extra = b.udiv(extent, chunks), b.urem(extent, chunks)
        mask = b.select(b.icmp_unsigned(">=", size, word(_LONG_CHUNK)), word(-_ALIGN), word(-1))

        def start(index: Value) -> Value:
            longer = b.select(b.icmp_unsigned("<", index, extra), index, extra)
            return b.and_(b.add(b.mul(index, size), longer), mask)

        following = f.add(chunk, 1)
        stop = b.select(b.icmp_unsigned("==", following, chunks), extent, start(following))
        _call_kernel(b, kernel, [chunk, start(chunk), stop, *args])
        f.ret()
    return module.globals[name]


def _dispatch(module: Value) -> Value:
    """`dispatch(pool, thunk, frame, chunks)` offers a job to the pool, or else runs it serially."""
    name = "launch.dispatch"
    if name not in module.globals:
        f = _out_of_line(module, name, 4)
        pool, thunk, frame, chunks = f.args
        with f.when(pool, "!=", 0), f.when(f.call_address(f.load(pool, _RUN), *f.args), "!=", 0):
            f.ret()
        with f.count(chunks) as chunk:
            f.call_address(thunk, frame, chunk)
        f.ret()
    return module.globals[name]


# The pool's side, compiled once in a process.


def _seat(f: Routine, pool: Value, index: Value | int) -> Value:
    return f.add(f.add(pool, _SEATS), f.builder.mul(word(index), word(_SEAT_SIZE)))


def _python_api(name: str) -> int:
    return ctypes.cast(ctypes.pythonapi[name], ctypes.c_void_p).value or 0


def _yield_address() -> int:
    if sys.platform == "win32":
        function = ctypes.WinDLL("kernel32").SwitchToThread
    else:
        function = ctypes.CDLL(None).sched_yield
    return ctypes.cast(function, ctypes.c_void_p).value or 0


def _define_spin(module: Value) -> Routine:
    """`spin(address, old, rounds)` tells whether the word came to differ from `old`."""
    f = Routine(module, "spin", 3)
    address, old, rounds = f.args
    with f.count(rounds):
        with f.when(f.load(address), "!=", old):
            f.ret(1)
        f.pause()
    f.ret(0)
    return f


def _define_wait(module: Value, spin: Routine) -> Routine:
    """`wait(pool, seat, address, old)` returns once the word changes or the seat is woken."""
    f = Routine(module, "wait", 4)
    pool, seat, address, old = f.args
    with f.count(f.load(pool, _BURSTS)):
        with f.when(f.call(spin, address, old, f.load(pool, _ROUNDS)), "!=", 0):
            f.ret()
        # On a crowded machine a worker may share the caller's core, and must not spin in its way.
        # The caller does not yield: it could lose a whole time slice to another process.
        with f.when(seat, "!=", _seat(f, pool, 0)):
            f.call_address(_yield_address(), returns=_C_INT)
    # Raise the flag, then look again: either we see the change or its author sees the flag.
    f.update("xchg", seat, _ASLEEP, 1)
    # If a waker lowered the flag first it releases the lock, and we must take that release.
    with f.when(f.load(address), "!=", old), f.when(f.update("xchg", seat, _ASLEEP, 0), "!=", 0):
        f.ret()
    acquire = _python_api("PyThread_acquire_lock")
    f.call_address(acquire, f.load(seat, _LOCK), _C_INT(1), returns=_C_INT)
    f.ret()
    return f


def _define_wake(module: Value) -> Routine:
    """`wake(seat)` ends the sleep of the seat's thread, if it sleeps."""
    f = Routine(module, "wake", 1)
    (seat,) = f.args
    with (
        f.when(f.load(seat, _ASLEEP), "!=", 0),
        f.when(f.update("xchg", seat, _ASLEEP, 0), "!=", 0),
    ):
        release = _python_api("PyThread_release_lock")
        f.call_address(release, f.load(seat, _LOCK), returns=ir.VoidType())
    f.ret()
    return f


def _define_drain(module: Value, wake: Routine) -> Routine:
    """`drain(pool, share, me, ticket)` runs chunks of one share until none is unclaimed."""
    f = Routine(module, "drain", 4)
    b, (pool, share, me, ticket) = f.builder, f.args
    seat, ran = _seat(f, pool, share), f.variable(0)
    with f.loop() as leave:
        unclaimed = f.load(seat, _UNCLAIMED)
        mask = b.xor(unclaimed, b.shl(ticket, word(_MASK_BITS)))
        with f.when(mask, "==", 0):
            leave()
        # A late thread must not stray into the next launch: it has not woken its part of the tree.
        with f.when(mask, ">=", 1 << _MASK_BITS):
            leave()
        lowest = b.cttz(mask, cgutils.true_bit)
        highest = b.sub(word(63), b.ctlz(mask, cgutils.true_bit))
        bit = b.select(b.icmp_unsigned("==", share, me), lowest, highest)
        rest = b.xor(unclaimed, b.shl(word(1), bit))
        with b.if_then(f.replace(seat, _UNCLAIMED, unclaimed, rest)):
            chunk = f.add(f.load(seat, _FIRST), bit)
            f.call_address(f.load(seat, _THUNK), f.load(seat, _FRAME), chunk)
            b.store(f.add(b.load(ran), 1), ran)
    total = b.load(ran)
    with f.when(total, "!=", 0), f.when(f.update("sub", pool, _PENDING, total), "==", total):
        f.call(wake, _seat(f, pool, 0))
    f.ret()
    return f


def _define_work(module: Value, drain: Routine, wake: Routine) -> Routine:
    """`work(pool, me, ticket)` wakes two more threads, drains its own share, then the others."""
    f = Routine(module, "work", 3)
    pool, me, ticket = f.args
    shares = f.load(_seat(f, pool, me), _SHARES)  # if a later launch's, ours has nothing left
    # A wake-up is a system call, so they spread down a binary tree of the seats.
    for branch in (1, 2):
        child = f.add(f.add(me, me), branch)
        with f.when(child, "<", shares):
            f.call(wake, _seat(f, pool, child))
    with f.count(shares) as step:
        f.call(drain, pool, f.builder.urem(f.add(me, step), shares), me, ticket)
    f.ret()
    return f


def _define_serve(module: Value, work: Routine, wait: Routine) -> None:
    """`serve(pool, me)` is the life of a worker. It never returns, so it never needs the GIL."""
    f = Routine(module, "serve", 2)
    pool, me = f.args
    seat = _seat(f, pool, me)
    with f.loop():
        ticket = f.load(seat, _TICKET)
        f.call(work, pool, me, ticket)
        f.call(wait, pool, seat, f.add(seat, _TICKET), ticket)
    f.ret()


def _define_run(module: Value, work: Routine, wait: Routine) -> None:
    """`run(pool, thunk, frame, chunks)` runs a whole job and returns 1, or none of it and 0."""
    f = Routine(module, "run", 4)
    b, (pool, thunk, frame, chunks) = f.builder, f.args
    with f.when(chunks, ">", MAX_CHUNKS):
        f.ret(0)
    with f.when(f.update("xchg", pool, _BUSY, 1), "!=", 0):
        f.ret(0)
    threads = f.load(pool, _THREADS)
    shares = b.select(b.icmp_unsigned("<", chunks, threads), chunks, threads)
    ticket = f.add(f.load(_seat(f, pool, 0), _TICKET), 1)
    f.store(pool, _PENDING, chunks)
    with f.count(shares) as share:
        following = f.add(share, 1)
        first, stop = (b.udiv(b.mul(index, chunks), shares) for index in (share, following))
        mask = f.add(b.shl(word(1), b.sub(stop, first)), -1)
        seat = _seat(f, pool, share)
        f.store(seat, _FIRST, first)
        f.store(seat, _THUNK, thunk)
        f.store(seat, _FRAME, frame)
        f.store(seat, _SHARES, shares)
        f.store(seat, _UNCLAIMED, b.or_(b.shl(ticket, word(_MASK_BITS)), mask))
    # Tickets come after all shares, last seat first. So a thread that sees its own can steal from
    # any share, and the threads it wakes have theirs: no chunk is left waiting while one idles.
    with f.count(shares) as step:
        f.store(_seat(f, pool, b.sub(shares, f.add(step, 1))), _TICKET, ticket)
    b.fence("seq_cst")  # post before looking for sleepers
    f.call(work, pool, 0, ticket)
    with f.loop() as leave:
        pending = f.load(pool, _PENDING)
        with f.when(pending, "==", 0):
            leave()
        f.call(wait, pool, _seat(f, pool, 0), f.add(pool, _PENDING), pending)
    f.store(pool, _BUSY, 0)
    f.ret(1)


@cache
def _routines() -> dict[str, int]:
    module = new_module("pool")
    wait = _define_wait(module, _define_spin(module))
    wake = _define_wake(module)
    work = _define_work(module, _define_drain(module, wake), wake)
    _define_serve(module, work, wait)
    _define_run(module, work, wait)
    return load_forever(module)


# Python's side.


def _spin_rounds() -> int:
    """How many rounds of `spin` last `_BURST_SECONDS`; a pause differs tenfold between CPUs."""
    spin = ctypes.PYFUNCTYPE(*[ctypes.c_int64] * 4)(_routines()["spin"])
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
    address: int | None = prototype(_python_api(name))(*sizes)
    if address is None:
        raise MemoryError("cannot allocate the thread pool")
    return address


def _start_pool(threads: int) -> int:
    """Start `threads - 1` workers. They outlive the interpreter, so nothing is ever freed."""
    assert threads * _MASK_BITS >= MAX_CHUNKS
    pool = _allocate("PyMem_RawCalloc", 1, _LINE + _SEATS + threads * _SEAT_SIZE)
    pool += -pool % _LINE
    _poke(pool, _RUN, _routines()["run"])
    _poke(pool, _THREADS, threads)
    _poke(pool, _ROUNDS, _spin_rounds())
    _poke(pool, _BURSTS, _SPIN_BURSTS)
    acquire = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_int)(
        _python_api("PyThread_acquire_lock")
    )
    for index in range(threads):
        lock = _allocate("PyThread_allocate_lock")
        acquire(lock, 1)  # held from the start, it acts as a semaphore
        _poke(pool + _SEATS + index * _SEAT_SIZE, _LOCK, lock)
    serve = ctypes.CFUNCTYPE(*[ctypes.c_int64] * 3)(_routines()["serve"])
    # If the system refuses a thread, the others steal its share.
    with suppress(RuntimeError):
        for index in range(1, threads):
            name = f"graphmode-{index}"
            threading.Thread(target=serve, args=(pool, index), name=name, daemon=True).start()
    return pool


def _thread_count() -> int:
    affinity = getattr(os, "sched_getaffinity", None)
    cpus = len(affinity(0)) if affinity else os.cpu_count() or 1
    # Dask and the like tell the workers that they start how many threads each may use.
    shared = os.environ.get("OMP_NUM_THREADS", "") if multiprocessing.parent_process() else ""
    if shared.isdecimal() and "NUMBA_NUM_THREADS" not in os.environ:
        cpus = min(cpus, max(int(shared), 1))
    return min(cpus, int(config.NUMBA_NUM_THREADS), MAX_CHUNKS)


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
                threads = _thread_count()
                _pool = _start_pool(threads) if threads > 1 else 0
    return _pool


def _abandon_pool() -> None:
    global _pool
    if _pool:
        # Its workers are gone and its locks may be mid-operation, so no launch may enter again.
        _poke(_pool, _BUSY, 1)
    _pool = None
    _starting.release()


if hasattr(os, "register_at_fork"):
    # A fork waits for a start in progress, whose locks the child would inherit held.
    os.register_at_fork(
        before=_starting.acquire, after_in_parent=_starting.release, after_in_child=_abandon_pool
    )
