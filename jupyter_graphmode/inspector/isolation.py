"""Runs code in a forked process, where it can change nothing of the user's.

A fork copies all memory, with every alias and whatever a helper or a library can reach. What it
does share is cut off: open files and sockets, files on disk, and other processes.
"""

import contextlib
import ctypes
import mmap
import os
import pickle
import signal
import sys
import warnings
from collections.abc import Callable
from typing import Any, NoReturn, TypeVar

from ..ir.errors import GraphModeError

_Result = TypeVar("_Result")

_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
# Audit events whose first argument says what would be affected.
_FILE_CHANGES = "chmod chown link mkdir remove rename rmdir symlink truncate utime"
_PROCESSES = "exec fork forkpty kill killpg posix_spawn system"
_EFFECTS = {f"os.{name}" for name in f"{_FILE_CHANGES} {_PROCESSES}".split()}
_EFFECTS |= {"socket.connect", "socket.sendto", "sqlite3.connect", "subprocess.Popen"}
_MAP_FIXED = 0x10


class Forbidden(BaseException):
    """The code would affect the world outside its process. `except Exception` must not hide it."""


def isolated(function: Callable[[], _Result]) -> _Result:
    """The result must pickle. The function may raise only `GraphModeError`."""
    if not hasattr(os, "fork"):
        raise GraphModeError("comparing needs `fork`, which this system lacks")
    reading, writing = os.pipe()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)  # a kernel always has threads
        child = os.fork()
    if not child:
        _serve(function, writing)
    try:
        os.close(writing)
        with open(reading, "rb") as pipe:
            result, error = pickle.load(pipe)
    except (EOFError, pickle.UnpicklingError):
        raise GraphModeError("the process that ran the code died") from None
    finally:
        os.kill(child, signal.SIGKILL)
        os.waitpid(child, 0)
    if error:
        raise GraphModeError(error)
    return result  # type: ignore[no-any-return]


def _serve(function: Callable[[], Any], answer: int) -> NoReturn:
    try:
        with open(answer, "wb") as pipe:
            try:
                _unshare_memory()
                _unshare_descriptors(but=answer)
                sys.dont_write_bytecode = True
                sys.addaudithook(_forbid_effects)
                reply = function(), ""
            except (Exception, Forbidden) as error:
                reply = None, str(error) or type(error).__name__
            pickle.dump(reply, pipe, pickle.HIGHEST_PROTOCOL)
    finally:
        os._exit(0)


def _forbid_effects(event: str, args: tuple[Any, ...]) -> None:
    if event == "open" and args[2] & _WRITING and args[0] != os.devnull:
        raise Forbidden(f"it would write to `{args[0]}`")
    if event in _EFFECTS:
        raise Forbidden(f"it would call `{event}`")


def _unshare_descriptors(but: int) -> None:
    """Even a read would move the user's position in a file. All use of a directory's fails."""
    unusable, nothing = os.open("/", os.O_RDONLY), os.open(os.devnull, os.O_RDWR)
    for descriptor in set(map(int, os.listdir("/dev/fd"))) - {but, unusable, nothing}:
        os.dup2(nothing if descriptor <= 2 else unusable, descriptor)


def _unshare_memory() -> None:
    """Makes each shared mapping, as of `np.memmap`, a private one with the same contents."""
    remap = ctypes.CDLL(None).mmap
    remap.argtypes = [ctypes.c_void_p, ctypes.c_size_t, *[ctypes.c_int] * 3, ctypes.c_long]
    remap.restype = ctypes.c_void_p
    with contextlib.suppress(FileNotFoundError), open("/proc/self/maps") as listing:
        for span, rights, offset, _, inode, *rest in [line.split(None, 5) for line in listing]:
            path = "".join(rest).rstrip("\n")
            is_device = path.startswith("/dev/") and not path.startswith(("/dev/shm", "/dev/zero"))
            if rights != "rw-s" or is_device or not path.startswith("/"):
                continue
            start, stop = (int(end, 16) for end in span.split("-"))
            place = start, stop - start, mmap.PROT_READ | mmap.PROT_WRITE
            flags = mmap.MAP_PRIVATE | _MAP_FIXED
            if os.path.isfile(path) and os.stat(path).st_ino == int(inode):
                with open(path, "rb") as file:
                    is_done = remap(*place, flags, file.fileno(), int(offset, 16)) == start
            else:
                contents = ctypes.string_at(start, stop - start)
                is_done = remap(*place, flags | mmap.MAP_ANONYMOUS, -1, 0) == start
                ctypes.memmove(start, contents, len(contents) * is_done)
            if not is_done:
                raise GraphModeError(f"`{path}` is mapped into memory, and cannot be copied")
