"""A compiler process. It answers each job on its input with a result or an error's text.

The newest job goes first, since nobody may want the older ones any more. Threads mind the pipes, so
that neither process waits for the other to read.
"""

import contextlib
import gc
import os
import pickle
import queue
import sys
import threading
from concurrent.futures import ThreadPoolExecutor, wait
from typing import BinaryIO

_NICENESS = 5  # so that a cell which runs on meanwhile keeps its core
_IDLE_SECONDS = 900  # after which it answers None, which offers its memory back
_MOMENT = 2e-3
_SAMPLE = """\
from jupyter_graphmode.backend.cpu.prelude import *
@native(pointer_to(float64), int64, optimise=%s)
def run(values, count):
    for i in range(count):
        values[i] = values[i] * 2.0
"""


def _answer(task: str, source: str) -> tuple[bytes, str]:
    try:
        from . import codegen

        return getattr(codegen, task)(source), ""
    except Exception as error:
        return b"", f"{type(error).__name__}: {error}"


def _read(requests: BinaryIO, jobs: queue.LifoQueue[tuple[int, str, str]]) -> None:
    with contextlib.suppress(EOFError, pickle.UnpicklingError):
        while True:
            jobs.put(pickle.load(requests))
    os._exit(0)


def serve() -> None:
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # Numba's settings can make it print
    # On Windows, loading a library looks at the standard input, and waits for a read of it to end.
    requests = os.fdopen(os.dup(sys.stdin.fileno()), "rb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), sys.stdin.fileno())
    if hasattr(os, "nice"):
        os.nice(_NICENESS)
    jobs: queue.LifoQueue[tuple[int, str, str]] = queue.LifoQueue()
    threading.Thread(target=_read, args=(requests, jobs), daemon=True).start()
    writer = ThreadPoolExecutor(1)

    def reply(answer: tuple[int, bytes, str] | None) -> None:
        pickle.dump(answer, replies)
        replies.flush()

    sys.setrecursionlimit(10_000)
    gc.disable()  # while anybody waits
    for optimise in (True, False):  # LLVM sets much up at its first use
        _answer("object_code", _SAMPLE % optimise)
    gc.freeze()
    while True:
        try:
            number, task, source = jobs.get(timeout=_IDLE_SECONDS)
        except queue.Empty:
            writer.submit(reply, None)
            continue
        # Waiting for a moment hands the writer the GIL, which a collection would keep from it.
        wait([writer.submit(reply, (number, *_answer(task, source)))], _MOMENT)
        gc.collect()


if __name__ == "__main__":
    serve()
