import ctypes
import functools
import os
import subprocess
import sys
import textwrap
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from numba import cfunc, njit, types
from numba.core.errors import TypingError

from jupyter_graphmode.backend.abi import pool_layout
from jupyter_graphmode.backend.abi.frame import MAX_CHUNKS
from jupyter_graphmode.backend.cpu.launching import launch
from jupyter_graphmode.backend.jit import linker, threads
from jupyter_graphmode.backend.jit.threads import pool_address

I64 = types.int64
WORDS = types.CPointer(I64)
KERNEL = types.void(I64, I64, I64, WORDS, I64)
PATIENCE = 60  # seconds; only a failing test waits this long


@cfunc(KERNEL)
def record(chunk, lo, hi, rows, turn):
    rows[3 * chunk] += 1
    rows[3 * chunk + 1] = lo
    rows[3 * chunk + 2] = hi


def _repeat(pool, kernel, extent, chunks, rows, turns):
    """Launch `turns` times; count the chunks that had not run exactly once more on return."""
    wrong = 0
    for turn in range(turns):
        launch(pool, kernel, extent, chunks, 0, (rows, turn))
        for chunk in range(chunks):
            wrong += rows[3 * chunk] != turn + 1
    return wrong


@functools.cache
def repeat():
    """It cannot be compiled before the library is linked."""
    return cfunc(I64(I64, I64, I64, I64, WORDS, I64))(_repeat).ctypes


def pointer(array):
    return array.ctypes.data_as(ctypes.POINTER(np.ctypeslib.as_ctypes_type(array.dtype)))


def ranges(pool, extent, chunks, turns=1):
    """The range of each chunk, after checking that each ran once in every launch."""
    rows = np.zeros((chunks + 1, 3), np.int64)
    assert repeat()(pool, record.address, extent, chunks, pointer(rows), turns) == 0
    assert rows[:, 0].tolist() == [turns] * chunks + [0]
    return rows[:-1, 1:]


def launch_python(pool, chunks, function):
    """Launch `function(chunk)` as a kernel, so that chunks can block on one another."""
    kernel = record.ctypes.__class__(lambda chunk, *_: function(chunk))
    address = ctypes.cast(kernel, ctypes.c_void_p).value
    repeat()(pool, address, chunks, chunks, pointer(np.zeros((chunks, 3), np.int64)), 1)


def runners(pool, chunks, together=1):
    """The thread that ran each chunk, when `together` chunks must run at the same time."""
    barrier, idents = threading.Barrier(together, timeout=PATIENCE), {}

    def meet(chunk):
        barrier.wait()
        idents[chunk] = threading.get_ident()

    launch_python(pool, chunks, meet)
    return [idents[chunk] for chunk in range(chunks)]


def wait_until_asleep(pool, count):
    slots = [pool + pool_layout.SLOTS + index * pool_layout.SLOT_SIZE for index in range(1, count)]
    flags = [ctypes.c_int64.from_address(slot + pool_layout.ASLEEP) for slot in slots]
    for _ in range(1000 * PATIENCE):
        time.sleep(0.001)
        if all(flag.value for flag in flags):
            return
    pytest.fail("the workers never slept")


@pytest.fixture(autouse=True, scope="module")
def library():
    linker.library()  # `launch` calls into it


@pytest.fixture(scope="module")
def pools():
    """Pools by thread count, whatever the number of CPUs."""
    return {1: 0, 2: threads._start_pool(2), 5: threads._start_pool(5)}


@pytest.fixture(params=[1, 2, 5])
def pool(request, pools):
    return pools[request.param]


@pytest.mark.parametrize("chunks", [1, 2, 3, 8, 63, MAX_CHUNKS, MAX_CHUNKS + 1])
def test_every_chunk_runs_once_in_each_launch(pool, chunks):
    ranges(pool, 1000, chunks, turns=20_000)


@pytest.mark.parametrize("extent", [0, 1, 2, 7, 64, 65, 1000, 2047, 2049, 10**6 + 1, 2**63 - 1])
def test_ranges_split_the_extent_evenly_on_any_pool(pools, extent):
    for chunks in range(1, min(max(extent, 1), MAX_CHUNKS) + 1):
        split = ranges(0, extent, chunks)
        lo, hi = split.T
        assert [*lo, extent] == [0, *hi]
        if extent // chunks < 1024:
            assert np.ptp(hi - lo) <= 1
        else:
            assert np.ptp(hi - lo) < 128
            assert not (lo % 64).any()
        assert (ranges(pools[5], extent, chunks) == split).all()


def test_mixed_and_literal_arguments(pool):
    scalars = (types.boolean, types.int8, types.float32, types.uint8, types.int16, types.float64)
    scalars += (types.uint16, types.int32, types.uint32, types.uint64, types.boolean)
    values = (True, -7, 0.5, 250, -30_000, 0.1, 60_000, -(2**31), 2**32 - 1, 2**63, False)
    doubles = types.CPointer(types.float64)

    @cfunc(types.void(I64, I64, I64, doubles, *scalars, I64, types.boolean, types.float64))
    def kernel(chunk, lo, hi, out, a, b, c, d, e, f, g, h, i, j, k, x, y, z):
        for row in range(lo, hi):
            at = 14 * row
            out[at], out[at + 1], out[at + 2], out[at + 3], out[at + 4] = a, b, c, d, e
            out[at + 5], out[at + 6], out[at + 7], out[at + 8], out[at + 9] = f, g, h, i, j
            out[at + 10], out[at + 11], out[at + 12], out[at + 13] = k, x, y, z

    @cfunc(types.void(I64, I64, I64, doubles, *scalars))
    def driver(pool, kernel, chunks, out, a, b, c, d, e, f, g, h, i, j, k):
        launch(pool, kernel, 9, chunks, 0, (out, a, b, c, d, e, f, g, h, i, j, k, -3, True, 2.5))

    for chunks in (1, 4):
        out = np.zeros((9, 14))
        driver.ctypes(pool, kernel.address, chunks, pointer(out), *values)
        assert out.tolist() == [[*values, -3, True, 2.5]] * 9


def test_empty_and_uniform_tuples_in_one_driver(pools):
    seen = []
    kernels = [
        ctypes.CFUNCTYPE(None, *[ctypes.c_int64] * arity)(lambda *args: seen.append(args))
        for arity in (3, 5)
    ]

    @cfunc(types.void(I64, I64, I64))
    def driver(pool, bare, pair):
        launch(pool, bare, 2, 2, 0, ())
        launch(pool, pair, 2, 2, 0, (7, 8))
        launch(0, pair, 5, 1, 0, (9, 9))

    driver.ctypes(pools[2], *[ctypes.cast(kernel, ctypes.c_void_p).value for kernel in kernels])
    assert sorted(seen) == [(0, 0, 1), (0, 0, 1, 7, 8), (0, 0, 5, 9, 9), (1, 1, 2), (1, 1, 2, 7, 8)]


def test_an_array_argument_is_refused():
    with pytest.raises(TypingError, match="pointers and real scalars"):
        njit(lambda array: launch(0, 0, 1, 1, 0, (array,)))(np.zeros(1))


@pytest.mark.parametrize("count", [2, 5])
def test_idle_workers_sleep_and_wake_to_their_own_share(count):
    pool = threads._start_pool(count)
    workers = threading.enumerate()[1 - count :]
    slots = [threading.get_ident(), *[worker.ident for worker in workers]]
    for _ in range(3):
        wait_until_asleep(pool, count)
        assert runners(pool, 3 * count, together=count) == np.repeat(slots, 3).tolist()


@pytest.mark.parametrize("count", [2, 9])
def test_no_chunk_or_thread_is_lost_in_the_race_with_falling_asleep(count):
    pool = threads._start_pool(count)
    threads._poke(pool, pool_layout.ROUNDS, 10)
    for turn in range(300):
        threads._poke(pool, pool_layout.BURSTS, turn % 2)
        ranges(pool, 1000, 2 + turn % 63, turns=50)
        assert len(set(runners(pool, count, together=count))) == count


def test_epochs_may_outgrow_their_place_beside_the_mask():
    pool = threads._start_pool(2)
    threads._poke(pool + pool_layout.SLOTS, pool_layout.EPOCH, 2**32 - 100)
    ranges(pool, 1000, MAX_CHUNKS, turns=200)
    assert len(set(runners(pool, 2, together=2))) == 2


def test_the_caller_waits_for_a_slow_chunk(pools):
    started, finished = threading.Event(), []

    def kernel(chunk):
        if chunk == 0:
            started.wait(PATIENCE)
        else:
            started.set()
            time.sleep(0.02)
        finished.append(chunk)

    launch_python(pools[2], 2, kernel)
    assert sorted(finished) == [0, 1]


def test_the_caller_does_without_missing_workers(monkeypatch):
    def refuse(thread):
        raise RuntimeError("can't start new thread")

    monkeypatch.setattr(threading.Thread, "start", refuse)
    assert runners(threads._start_pool(4), 9) == [threading.get_ident()] * 9


def test_a_launch_on_a_busy_pool_is_serial(pools):
    serial = []

    def kernel(chunk):
        serial.append(runners(pools[2], 4) == [threading.get_ident()] * 4)

    launch_python(pools[2], 2, kernel)
    assert serial == [True, True]


def test_concurrent_callers(pool):
    with ThreadPoolExecutor(4) as callers:
        list(callers.map(lambda chunks: ranges(pool, 1000, chunks, 50_000), [2, 3, 8, 64]))


@pytest.mark.parametrize(("cpus", "cap", "count"), [(1, 8, 0), (8, 1, 0), (8, 3, 3), (99, 99, 64)])
def test_one_pool_sized_by_cpus_and_numba_setting(monkeypatch, cpus, cap, count):
    started = []
    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: range(cpus), raising=False)
    monkeypatch.setenv("NUMBA_NUM_THREADS", str(cap))
    monkeypatch.setattr(threads, "_pool", None)
    monkeypatch.setattr(threads, "_start_pool", lambda count: started.append(count) or count)
    assert [pool_address(), pool_address()] == [count, count]
    assert started == ([count] if count else [])


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("busy", [False, True])
def test_a_forked_child_gets_its_own_pool(monkeypatch, pools, busy):
    monkeypatch.setattr(threads, "thread_count", lambda: 2)
    monkeypatch.setattr(threads, "_pool", pools[2])
    inside, forked = threading.Event(), threading.Event()

    def hold(chunk):
        inside.set()
        forked.wait(PATIENCE)

    user = threading.Thread(target=launch_python, args=(pools[2], 2, hold))
    if busy:
        user.start()
        assert inside.wait(PATIENCE)
    child = os.fork()
    if child == 0:
        status = 1
        try:
            ranges(pools[2], 1000, 8, turns=100)
            ranges(pool_address(), 1000, 8, turns=100)
            assert len(set(runners(pool_address(), 2, together=2))) == 2
            status = 0
        finally:
            os._exit(status)
    forked.set()
    if busy:
        user.join()
    assert os.waitpid(child, 0)[1] == 0
    assert len(set(runners(pool_address(), 2, together=2))) == 2


SCRIPT = """
    from numba import cfunc
    from jupyter_graphmode.backend.abi import pool_layout
    from jupyter_graphmode.backend.jit import linker, threads
    from jupyter_graphmode.backend.cpu.launching import launch

    linker.library()

    @cfunc("void(int64, int64, int64, float32)", cache=True)
    def kernel(chunk, lo, hi, x):
        pass

    @cfunc("void(int64, int64, float32)", cache=True)
    def driver(pool, kernel, x):
        for _ in range(1000):
            launch(pool, kernel, 100, 8, 0, (x,))

    asleep, spinning = threads._start_pool(3), threads._start_pool(2)
    threads._poke(spinning, pool_layout.BURSTS, 2**62)
    driver.ctypes(asleep, kernel.address, 1.0)
    driver.ctypes(spinning, kernel.address, 1.0)
    print(driver.cache_hits)
"""


def test_a_cached_driver_runs_in_a_new_process_that_exits_cleanly(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(textwrap.dedent(SCRIPT))
    root = str(Path(threads.__file__).parents[3])
    env = {**os.environ, "NUMBA_CACHE_DIR": str(tmp_path), "PYTHONPATH": root}
    for hits in "01":
        command = [sys.executable, "-X", "dev", script]
        done = subprocess.run(command, env=env, capture_output=True, text=True, timeout=PATIENCE)
        assert (done.returncode, done.stdout.strip()) == (0, hits), done.stderr
