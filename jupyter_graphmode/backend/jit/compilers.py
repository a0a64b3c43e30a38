"""The processes that turn generated source into object code.

In a process of its own, lowering does not take the GIL from the user's cell, two modules compile
side by side in spite of llvmlite's lock, and a fork, an exit or a crash in LLVM costs the notebook
nothing. Whoever submits a job also sends it, and it queues in the process: beside a loop of short
NumPy calls, which drop the GIL and take it straight back, another thread may not run for a second.
"""

import atexit
import contextlib
import itertools
import os
import pickle
import subprocess
import sys
import threading
from concurrent.futures import Future
from pathlib import Path

from ...ir.errors import Declined
from .cores import thread_count

_MAX_PROCESSES = 2  # a driver is about half of a region's work, so more would mostly idle
_OVERHEAD = 1000  # of a job, in characters of source

_lock = threading.RLock()
_compilers: list["_Compiler"] = []
_disowned: list["_Compiler"] = []  # closing their pipes would wait for locks that nobody holds
_numbers = itertools.count()


class CompilerError(Exception):
    """The source could not be compiled, which is our bug."""


class _Compiler:
    """A process, and the thread that takes its answers. See `llvm/worker.py` for the other end."""

    def __init__(self) -> None:
        # Not the notebook's own folder, where a `random.py` may lie.
        path = [
            str(Path(__file__).parents[3]),
            *(p for p in sys.path if p not in ("", os.getcwd())),
        ]
        settings = {"PYTHONPATH": os.pathsep.join(map(str, path)), "OPENBLAS_NUM_THREADS": "1"}
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "jupyter_graphmode.backend.llvm.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | settings,
            # Jupyter interrupts the kernel's whole process group.
            process_group=0 if os.name == "posix" else None,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),  # or Windows opens a console
        )
        self._pending: dict[int, tuple[Future[bytes], int]] = {}
        threading.Thread(target=self._listen, name="graphmode-compiler", daemon=True).start()

    @property
    def backlog(self) -> int:
        return sum(size for _, size in self._pending.values())

    def send(self, task: str, source: str, future: Future[bytes]) -> None:
        number, pipe = next(_numbers), self.process.stdin
        assert pipe
        self._pending[number] = future, _OVERHEAD + len(source)
        try:
            pipe.write(pickle.dumps((number, task, source)))
            pipe.flush()
        except BaseException as error:
            self.process.kill()  # it may hold half a job; the listener reports it
            if not isinstance(error, OSError):
                raise

    def _listen(self) -> None:
        with contextlib.suppress(OSError, EOFError, pickle.UnpicklingError):
            while self._take_answer():
                pass
        self._end()

    def _take_answer(self) -> bool:
        """False once the process has been idle for long, and no job is on its way."""
        assert self.process.stdout
        answer = pickle.load(self.process.stdout)
        with _lock:
            if not answer:
                if not self._pending:
                    _compilers.remove(self)
                return bool(self._pending)
            number, result, error = answer
            future, _ = self._pending.pop(number)
        if error:
            future.set_exception(CompilerError(error))
        else:
            future.set_result(result)
        return True

    def _end(self) -> None:
        with _lock, contextlib.suppress(ValueError):
            _compilers.remove(self)
        self.process.kill()
        with contextlib.suppress(OSError), self.process:
            while self._pending:
                _, (future, _) = self._pending.popitem()
                future.set_exception(Declined("the compiler's process stopped"))


def _start() -> None:
    while len(_compilers) < min(_MAX_PROCESSES, thread_count()):
        _compilers.append(_Compiler())


def start_compilers() -> None:
    with _lock, contextlib.suppress(OSError):  # it is reported when a job needs a process
        _start()


def submit(task: str, source: str) -> Future[bytes]:
    """`task` names a function of `llvm/codegen.py`."""
    future: Future[bytes] = Future()
    with _lock:
        try:
            _start()
        except OSError as error:
            future.set_exception(Declined(f"the compiler's process did not start ({error})"))
        else:
            min(_compilers, key=lambda one: one.backlog).send(task, source, future)
    return future


@atexit.register
def _kill() -> None:
    for compiler in list(_compilers):
        compiler.process.kill()


def _start_afresh() -> None:
    """In a forked child. The parent's processes must still see their input end."""
    global _lock
    with open(os.devnull, "r+b") as null:
        for compiler in _compilers:
            for pipe in filter(None, (compiler.process.stdin, compiler.process.stdout)):
                os.dup2(null.fileno(), pipe.fileno(), inheritable=False)
    _disowned.extend(_compilers)
    _compilers.clear()
    _lock = threading.RLock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_start_afresh)
