"""A compiler process. It answers each job on its input with a result or an error's text."""

import gc
import os
import pickle
import sys

_NICENESS = 5  # so that a cell which runs on meanwhile keeps its core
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


def serve() -> None:
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # Numba's settings can make it print
    if hasattr(os, "nice"):
        os.nice(_NICENESS)
    sys.setrecursionlimit(10_000)
    gc.disable()  # while anybody waits
    for optimise in (True, False):  # LLVM sets much up at its first use
        _answer("object_code", _SAMPLE % optimise)
    gc.freeze()
    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        pickle.dump(_answer(*pickle.load(sys.stdin.buffer)), replies)
        replies.flush()
        gc.collect()


if __name__ == "__main__":
    serve()
