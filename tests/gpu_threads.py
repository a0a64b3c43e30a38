"""Runs a kernel in Numba's CUDA simulator, and objects to what only a card would get wrong.

Two threads may touch one place, in global or shared memory, only if both read it, both write the
same value, or a barrier of their block stands between them. Every thread of a block must reach the
same barrier. Nothing is taken to follow from being in one warp.
"""

import collections
import itertools
import math
import sys
import threading

import numpy as np
import pytest
from numba.cuda.simulator import kernel, kernelapi

from jupyter_graphmode.backend.cuda.frame import MAX_THREADS

_Use = collections.namedtuple("_Use", "block thread barriers written")
_atomic = threading.Lock()


def require_launchable(grid, block):
    assert min(*grid, *block) > 0 and math.prod(block) <= MAX_THREADS and block[2] <= 64
    assert grid[0] < 2**31 and max(grid[1:]) < 2**16


class Watched:
    """Memory that notes which thread touches what."""

    def __init__(self, elements, uses, start, itemsize):
        self.elements, self.uses, self.start, self.itemsize = elements, uses, start, itemsize

    def _note(self, offset, written):
        thread = threading.current_thread()
        use = _Use(tuple(thread.blockIdx), thread.thread_id, thread.barriers, written)
        self.uses[self.start + int(offset) * self.itemsize].append(use)

    def __getitem__(self, offset):
        self._note(offset, None)
        return self.elements[offset]

    def __setitem__(self, offset, value):
        self._note(offset, repr(value))
        self.elements[offset] = value

    def add_atomically(self, offset, value):
        with _atomic:
            self.elements[offset] += value


def _check_races(uses):
    for of_place in uses.values():
        if not any(use.written for use in of_place):
            continue
        is_one_block = len({use.block for use in of_place}) == 1
        unordered = collections.defaultdict(list)
        for use in of_place:
            unordered[use.barriers * is_one_block].append(use)
        for some in unordered.values():
            is_one_thread = len({use[:2] for use in some}) == 1
            assert is_one_thread or len({use.written for use in some}) == 1, f"a race: {some[:4]}"


class _SharedMemory:
    """One block's own, and dirty. The simulator's lasts from block to block."""

    def __init__(self, dynamic_size):
        pass

    def array(self, size, kind):
        block, line = threading.current_thread().block, sys._getframe(1).f_lineno
        elements = np.full(size, 85, kind if isinstance(kind, type) else np.uint64)
        return block.shared.setdefault(line, Watched(elements, block.uses, line << 16, 1))


class _Thread(threading.Thread):
    def __init__(self, block, place, index, number):
        super().__init__(daemon=True)
        self.block, self.thread_id, self.barriers = block, number, 0
        self.blockIdx, self.threadIdx = kernelapi.Dim3(*place), kernelapi.Dim3(*index)

    def run(self):
        try:
            with np.errstate(all="ignore"):
                self.block.function(*self.block.arguments)
            self._wait_at("the end")
        except Exception as error:
            self.block.errors.append(error)
            self.block.barrier.abort()

    def syncthreads(self):
        self._wait_at(sys._getframe(2).f_lineno)

    def _wait_at(self, line):
        reached = self.block.reached.setdefault(self.barriers, line)
        assert reached == line, f"threads wait at different barriers: {reached} and {line}"
        self.block.barrier.wait()
        self.barriers += 1


class _Block:
    """In place of the simulator's manager, which lets a barrier pass if a thread has ended."""

    def __init__(self, function, grid, shape, debug):
        self.function, self.shape = function, shape
        self.barrier = threading.Barrier(math.prod(shape))
        self.shared, self.reached, self.errors = {}, {}, []
        self.uses = collections.defaultdict(list)

    def run(self, place, *arguments):
        self.arguments = arguments
        indices = (index[::-1] for index in itertools.product(*map(range, self.shape[::-1])))
        threads = [_Thread(self, place, index, number) for number, index in enumerate(indices)]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
        for error in self.errors[:1]:
            raise error
        _check_races(self.uses)


def launch(function, grid, block, arguments, uses):
    """`uses` are those that the arguments note."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(kernel, "BlockManager", _Block)
        patch.setattr(kernelapi, "FakeCUDAShared", _SharedMemory)
        kernel.FakeCUDAKernel(function, device=False)[grid, block](*arguments)
    _check_races(uses)
