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

from llvmlite import ir
from numba.core import cgutils

from ..abi import pool_layout as at
from ..abi.frame import MAX_CHUNKS
from ..abi.symbols import library_symbol
from .atomics import Routine, Value, word
from .flags import emit_raise, emit_take

_C_INT = ir.IntType(32)


def _seat(f: Routine, pool: Value, index: Value | int) -> Value:
    return f.add(f.add(pool, at.SEATS), f.builder.mul(word(index), word(at.SEAT_SIZE)))


def _define_spin(module: Value) -> Routine:
    """`spin(address, old, rounds)` tells whether the word came to differ from `old`."""
    f = Routine(module, library_symbol("spin"), 3)
    address, old, rounds = f.args
    with f.count(rounds):
        with f.when(f.load(address), "!=", old):
            f.ret(1)
        f.pause()
    f.ret(0)
    return f


def _define_wait(module: Value, spin: Routine) -> Routine:
    """`wait(pool, seat, address, old)` returns once the word changes or the seat is woken."""
    f = Routine(module, library_symbol("wait"), 4)
    pool, seat, address, old = f.args
    with f.count(f.load(pool, at.BURSTS)):
        with f.when(f.call(spin, address, old, f.load(pool, at.ROUNDS)), "!=", 0):
            f.ret()
        # On a crowded machine a worker may share the caller's core, and must not spin in its way.
        # The caller does not yield: it could lose a whole time slice to another process.
        with f.when(seat, "!=", _seat(f, pool, 0)):
            f.call_symbol(library_symbol("yield"), returns=_C_INT)
    # Raise the flag, then look again: either we see the change or its author sees the flag.
    f.update("xchg", seat, at.ASLEEP, 1)
    # If a waker lowered the flag first it releases the lock, and we must take that release.
    with f.when(f.load(address), "!=", old), f.when(f.update("xchg", seat, at.ASLEEP, 0), "!=", 0):
        f.ret()
    f.call_symbol("PyThread_acquire_lock", f.load(seat, at.LOCK), _C_INT(1), returns=_C_INT)
    f.ret()
    return f


def _define_wake(module: Value) -> Routine:
    """`wake(seat)` ends the sleep of the seat's thread, if it sleeps."""
    f = Routine(module, library_symbol("wake"), 1)
    (seat,) = f.args
    with (
        f.when(f.load(seat, at.ASLEEP), "!=", 0),
        f.when(f.update("xchg", seat, at.ASLEEP, 0), "!=", 0),
    ):
        f.call_symbol("PyThread_release_lock", f.load(seat, at.LOCK), returns=ir.VoidType())
    f.ret()
    return f


def _define_drain(module: Value, wake: Routine) -> Routine:
    """`drain(pool, share, me, ticket)` runs chunks of one share until none is unclaimed."""
    f = Routine(module, library_symbol("drain"), 4)
    b, (pool, share, me, ticket) = f.builder, f.args
    seat, ran = _seat(f, pool, share), f.variable(0)
    with f.loop() as leave:
        unclaimed = f.load(seat, at.UNCLAIMED)
        mask = b.xor(unclaimed, b.shl(ticket, word(at.MASK_BITS)))
        with f.when(mask, "==", 0):
            leave()
        # A late thread must not stray into the next launch: it has not woken its part of the tree.
        with f.when(mask, ">=", 1 << at.MASK_BITS):
            leave()
        lowest = b.cttz(mask, cgutils.true_bit)
        highest = b.sub(word(63), b.ctlz(mask, cgutils.true_bit))
        bit = b.select(b.icmp_unsigned("==", share, me), lowest, highest)
        rest = b.xor(unclaimed, b.shl(word(1), bit))
        with b.if_then(f.replace(seat, at.UNCLAIMED, unclaimed, rest)):
            chunk = f.add(f.load(seat, at.FIRST), bit)
            f.call_address(f.load(seat, at.THUNK), f.load(seat, at.FRAME), chunk)
            b.store(f.add(b.load(ran), 1), ran)
    total = b.load(ran)
    with f.when(total, "!=", 0), f.when(me, "!=", 0), f.when(flags := emit_take(b), "!=", 0):
        f.update("or", pool, at.FLAGS, flags)
    with f.when(total, "!=", 0), f.when(f.update("sub", pool, at.PENDING, total), "==", total):
        f.call(wake, _seat(f, pool, 0))
    f.ret()
    return f


def _define_work(module: Value, drain: Routine, wake: Routine) -> Routine:
    """`work(pool, me, ticket)` wakes two more threads, drains its own share, then the others."""
    f = Routine(module, library_symbol("work"), 3)
    pool, me, ticket = f.args
    shares = f.load(_seat(f, pool, me), at.SHARES)  # if a later launch's, ours has nothing left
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
    f = Routine(module, library_symbol("serve"), 2)
    pool, me = f.args
    seat = _seat(f, pool, me)
    with f.loop():
        ticket = f.load(seat, at.TICKET)
        f.call(work, pool, me, ticket)
        f.call(wait, pool, seat, f.add(seat, at.TICKET), ticket)
    f.ret()


def _define_run(module: Value, work: Routine, wait: Routine) -> None:
    """`run(pool, thunk, frame, chunks)` runs a whole job and returns 1, or none of it and 0."""
    f = Routine(module, library_symbol("run"), 4)
    b, (pool, thunk, frame, chunks) = f.builder, f.args
    with f.when(chunks, ">", MAX_CHUNKS):
        f.ret(0)
    with f.when(f.update("xchg", pool, at.BUSY, 1), "!=", 0):
        f.ret(0)
    threads = f.load(pool, at.THREADS)
    shares = b.select(b.icmp_unsigned("<", chunks, threads), chunks, threads)
    ticket = f.add(f.load(_seat(f, pool, 0), at.TICKET), 1)
    f.store(pool, at.PENDING, chunks)
    with f.count(shares) as share:
        following = f.add(share, 1)
        first, stop = (b.udiv(b.mul(index, chunks), shares) for index in (share, following))
        mask = f.add(b.shl(word(1), b.sub(stop, first)), -1)
        seat = _seat(f, pool, share)
        f.store(seat, at.FIRST, first)
        f.store(seat, at.THUNK, thunk)
        f.store(seat, at.FRAME, frame)
        f.store(seat, at.SHARES, shares)
        f.store(seat, at.UNCLAIMED, b.or_(b.shl(ticket, word(at.MASK_BITS)), mask))
    # Tickets come after all shares, last seat first. So a thread that sees its own can steal from
    # any share, and the threads it wakes have theirs: no chunk is left waiting while one idles.
    with f.count(shares) as step:
        f.store(_seat(f, pool, b.sub(shares, f.add(step, 1))), at.TICKET, ticket)
    b.fence("seq_cst")  # post before looking for sleepers
    f.call(work, pool, 0, ticket)
    with f.loop() as leave:
        pending = f.load(pool, at.PENDING)
        with f.when(pending, "==", 0):
            leave()
        f.call(wait, pool, _seat(f, pool, 0), f.add(pool, at.PENDING), pending)
    with f.when(f.load(pool, at.FLAGS), "!=", 0):
        emit_raise(b, f.update("xchg", pool, at.FLAGS, 0))
    f.store(pool, at.BUSY, 0)
    f.ret(1)


def define_pool(module: Value) -> None:
    wait = _define_wait(module, _define_spin(module))
    wake = _define_wake(module)
    work = _define_work(module, _define_drain(module, wake), wake)
    _define_serve(module, work, wait)
    _define_run(module, work, wait)
