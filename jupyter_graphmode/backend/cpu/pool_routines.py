"""The thread pool that runs kernels, launched from native code.

Each thread has a *worker slot*; slot 0 is the caller's. A launch takes the pool's `busy` flag, sets
`pending` to the number of chunks, posts to each slot a contiguous share of them as a bit mask, then
gives each slot the launch's number, its *epoch*. A thread with the epoch claims a chunk by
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
from .float_flags import emit_raise, emit_take
from .routines import C_INT, Routine, Value, word


def _slot(f: Routine, pool: Value, index: Value | int) -> Value:
    return f.add(f.add(pool, at.SLOTS), f.builder.mul(word(index), word(at.SLOT_SIZE)))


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
    """`wait(pool, slot, address, old)` returns once the word changes or the slot is woken."""
    f = Routine(module, library_symbol("wait"), 4)
    pool, slot, address, old = f.args
    with f.count(f.load(pool, at.BURSTS)):
        with f.when(f.call(spin, address, old, f.load(pool, at.ROUNDS)), "!=", 0):
            f.ret()
        # On a crowded machine a worker may share the caller's core, and must not spin in its way.
        # The caller does not yield: it could lose a whole time slice to another process.
        with f.when(slot, "!=", _slot(f, pool, 0)):
            f.call_symbol(library_symbol("yield"), returns=C_INT)
    # Raise the flag, then look again: either we see the change or its author sees the flag.
    f.update("xchg", slot, at.ASLEEP, 1)
    # If a waker lowered the flag first it releases the lock, and we must take that release.
    with f.when(f.load(address), "!=", old), f.when(f.update("xchg", slot, at.ASLEEP, 0), "!=", 0):
        f.ret()
    f.call_symbol("PyThread_acquire_lock", f.load(slot, at.LOCK), C_INT(1), returns=C_INT)
    f.ret()
    return f


def _define_wake(module: Value) -> Routine:
    """`wake(slot)` ends the sleep of the slot's thread, if it sleeps."""
    f = Routine(module, library_symbol("wake"), 1)
    (slot,) = f.args
    with (
        f.when(f.load(slot, at.ASLEEP), "!=", 0),
        f.when(f.update("xchg", slot, at.ASLEEP, 0), "!=", 0),
    ):
        f.call_symbol("PyThread_release_lock", f.load(slot, at.LOCK), returns=ir.VoidType())
    f.ret()
    return f


def _define_drain(module: Value, wake: Routine) -> Routine:
    """`drain(pool, share, me, epoch)` runs chunks of one share until none is unclaimed."""
    f = Routine(module, library_symbol("drain"), 4)
    b, (pool, share, me, epoch) = f.builder, f.args
    slot, ran = _slot(f, pool, share), f.variable(0)
    with f.loop() as leave:
        unclaimed = f.load(slot, at.UNCLAIMED)
        mask = b.xor(unclaimed, b.shl(epoch, word(at.MASK_BITS)))
        with f.when(mask, "==", 0):
            leave()
        # A late thread must not stray into the next launch: it has not woken its part of the tree.
        with f.when(mask, ">=", 1 << at.MASK_BITS):
            leave()
        lowest = b.cttz(mask, cgutils.true_bit)
        highest = b.sub(word(63), b.ctlz(mask, cgutils.true_bit))
        bit = b.select(b.icmp_unsigned("==", share, me), lowest, highest)
        rest = b.xor(unclaimed, b.shl(word(1), bit))
        with b.if_then(f.replace(slot, at.UNCLAIMED, unclaimed, rest)):
            chunk = f.add(f.load(slot, at.FIRST), bit)
            f.call_address(f.load(slot, at.THUNK), f.load(slot, at.FRAME), chunk)
            b.store(f.add(b.load(ran), 1), ran)
    total = b.load(ran)
    with f.when(total, "!=", 0), f.when(me, "!=", 0), f.when(flags := emit_take(b), "!=", 0):
        f.update("or", pool, at.FLAGS, flags)
    with f.when(total, "!=", 0), f.when(f.update("sub", pool, at.PENDING, total), "==", total):
        f.call(wake, _slot(f, pool, 0))
    f.ret()
    return f


def _define_work(module: Value, drain: Routine, wake: Routine) -> Routine:
    """`work(pool, me, epoch)` wakes two more threads, drains its own share, then the others."""
    f = Routine(module, library_symbol("work"), 3)
    pool, me, epoch = f.args
    shares = f.load(_slot(f, pool, me), at.SHARES)  # if a later launch's, ours has nothing left
    # A wake-up is a system call, so they spread down a binary tree of the slots.
    for branch in (1, 2):
        child = f.add(f.add(me, me), branch)
        with f.when(child, "<", shares):
            f.call(wake, _slot(f, pool, child))
    with f.count(shares) as step:
        f.call(drain, pool, f.builder.urem(f.add(me, step), shares), me, epoch)
    f.ret()
    return f


def _define_serve(module: Value, work: Routine, wait: Routine) -> None:
    """`serve(pool, me)` is the life of a worker. It never returns, so it never needs the GIL."""
    f = Routine(module, library_symbol("serve"), 2)
    pool, me = f.args
    slot = _slot(f, pool, me)
    with f.loop():
        epoch = f.load(slot, at.EPOCH)
        f.call(work, pool, me, epoch)
        f.call(wait, pool, slot, f.add(slot, at.EPOCH), epoch)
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
    epoch = f.add(f.load(_slot(f, pool, 0), at.EPOCH), 1)
    f.store(pool, at.PENDING, chunks)
    with f.count(shares) as share:
        following = f.add(share, 1)
        first, stop = (b.udiv(b.mul(index, chunks), shares) for index in (share, following))
        mask = f.add(b.shl(word(1), b.sub(stop, first)), -1)
        slot = _slot(f, pool, share)
        f.store(slot, at.FIRST, first)
        f.store(slot, at.THUNK, thunk)
        f.store(slot, at.FRAME, frame)
        f.store(slot, at.SHARES, shares)
        f.store(slot, at.UNCLAIMED, b.or_(b.shl(epoch, word(at.MASK_BITS)), mask))
    # Epochs come after all shares, last slot first. So a thread that sees its own can steal from
    # any share, and the threads it wakes have theirs: no chunk is left waiting while one idles.
    with f.count(shares) as step:
        f.store(_slot(f, pool, b.sub(shares, f.add(step, 1))), at.EPOCH, epoch)
    b.fence("seq_cst")  # post before looking for sleepers
    f.call(work, pool, 0, epoch)
    with f.loop() as leave:
        pending = f.load(pool, at.PENDING)
        with f.when(pending, "==", 0):
            leave()
        f.call(wait, pool, _slot(f, pool, 0), f.add(pool, at.PENDING), pending)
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
