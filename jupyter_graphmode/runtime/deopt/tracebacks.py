"""Keeps our own frames out of the user's tracebacks, and out of the stack that their code sees."""

import sys
import types
from pathlib import Path

_PACKAGE = str(Path(__file__).parents[2] / "_")[:-1]


def users_frame() -> types.FrameType | None:
    """The innermost one."""
    frame: types.FrameType | None = sys._getframe(1)
    while frame and frame.f_code.co_filename.startswith(_PACKAGE):
        frame = frame.f_back
    return frame


def without_our_frames(traceback: types.TracebackType | None) -> types.TracebackType | None:
    kept = []
    while traceback:
        if not traceback.tb_frame.f_code.co_filename.startswith(_PACKAGE):
            kept.append(traceback)
        traceback = traceback.tb_next
    rest = None
    for entry in reversed(kept):
        rest = types.TracebackType(rest, entry.tb_frame, entry.tb_lasti, entry.tb_lineno)
    return rest
