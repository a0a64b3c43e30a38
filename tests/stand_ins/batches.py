from jupyter_graphmode.backend.abi import frame as layout


def _open_frames(frames, count, words, model, shared):
    for chunk in range(count):
        for place in range(shared):
            frames[chunk * words + place] = model[place] if place >= layout.VARIABLE_PART else 0


STAND_INS = {
    "own_frame_words": lambda frame, shared: shared,
    "open_frames": _open_frames,
    "is_untroubled": lambda frame: not frame[layout.ERROR],
    "is_cancelled": lambda caller: False,
}
