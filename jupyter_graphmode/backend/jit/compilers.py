"""The processes that turn generated source into object code.

In a process of its own, lowering does not take the GIL from the user's cell, two modules compile
side by side in spite of llvmlite's lock, and a fork, an exit or a crash in LLVM costs the notebook
nothing. Each process has a thread here that feeds it the newest job, since nobody may want the
older ones any more.
"""

import atexit
import contextlib
import os
import pickle
import queue
import subprocess
import sys
import threading
from concurrent.futures import Future
from pathlib import Path

from ...ir.errors import Declined
from .cores import thread_count

_MAX_PROCESSES = 2  # a driver is about half of a region's work, so more would mostly idle
_IDLE_SECONDS = 900  # after which a process gives its memory back


class CompilerError(Exception):
    """The source could not be compiled, which is our bug."""


_Job = tuple[str, str, Future[bytes]]  # a function of `llvm/codegen.py`, and its argument


class _Compilers:
    def __init__(self) -> None:
        self._jobs: queue.LifoQueue[_Job] = queue.LifoQueue()
        self._lock = threading.RLock()
        self._feeders: set[threading.Thread] = set()
        self._processes: set[subprocess.Popen[bytes]] = set()

    def start(self) -> None:
        with self._lock:
            self._feeders = set(filter(threading.Thread.is_alive, self._feeders))
            while len(self._feeders) < min(_MAX_PROCESSES, thread_count()):
                feeder = threading.Thread(target=self._feed, name="graphmode-compiler", daemon=True)
                self._feeders.add(feeder)
                feeder.start()

    def submit(self, task: str, source: str) -> Future[bytes]:
        future: Future[bytes] = Future()
        with self._lock:
            self._jobs.put((task, source, future))
            self.start()
        return future

    def _feed(self) -> None:
        process = None
        with contextlib.suppress(OSError):  # it is reported when a job needs the process
            process = self._spawn()
        while job := self._next_job():
            task, source, future = job
            try:
                process = process or self._spawn()
                future.set_result(_ask(process, task, source))
            except CompilerError as error:
                future.set_exception(error)
            except (OSError, EOFError, pickle.UnpicklingError) as error:
                what = "stopped" if process else f"did not start ({error})"
                future.set_exception(Declined(f"the compiler's process {what}"))
                self._end(process)
                process = None
        self._end(process)

    def _next_job(self) -> _Job | None:
        while True:
            with contextlib.suppress(queue.Empty):
                return self._jobs.get(timeout=_IDLE_SECONDS)
            with self._lock:
                if self._jobs.empty():
                    self._feeders.discard(threading.current_thread())
                    return None

    def _spawn(self) -> subprocess.Popen[bytes]:
        # Not the notebook's own folder, where a `random.py` may lie.
        path = [
            str(Path(__file__).parents[3]),
            *(p for p in sys.path if p not in ("", os.getcwd())),
        ]
        settings = {"PYTHONPATH": os.pathsep.join(map(str, path)), "OPENBLAS_NUM_THREADS": "1"}
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", "jupyter_graphmode.backend.llvm.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | settings,
            # Jupyter interrupts the kernel's whole process group.
            process_group=0 if os.name == "posix" else None,
        )
        self._processes.add(process)
        return process

    def _end(self, process: subprocess.Popen[bytes] | None) -> None:
        if process:
            process.kill()
            with contextlib.suppress(OSError), process:
                self._processes.discard(process)

    def kill(self) -> None:
        for process in list(self._processes):
            process.kill()

    def disown(self) -> None:
        """In a forked child. The parent's processes must still see their input end."""
        with open(os.devnull, "r+b") as null:
            for process in self._processes:
                for pipe in filter(None, (process.stdin, process.stdout)):
                    os.dup2(null.fileno(), pipe.fileno(), inheritable=False)
        _disowned.append(self)


def _ask(process: subprocess.Popen[bytes], task: str, source: str) -> bytes:
    assert process.stdin and process.stdout
    pickle.dump((task, source), process.stdin)
    process.stdin.flush()
    result, error = pickle.load(process.stdout)
    if error:
        raise CompilerError(error)
    return bytes(result)


_compilers = _Compilers()
_disowned: list[_Compilers] = []  # closing their pipes would wait for locks that nobody holds


def start_compilers() -> None:
    _compilers.start()


def submit(task: str, source: str) -> Future[bytes]:
    return _compilers.submit(task, source)


def _start_afresh() -> None:
    global _compilers
    _compilers.disown()
    _compilers = _Compilers()


atexit.register(lambda: _compilers.kill())
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_start_afresh)
