"""Runs statements through the definitions in every layout, and through the back end in two."""

import numpy as np
from emulator import emulated
from ops.sweeps import agrees, assert_same, layouts, roughly
from oracle import check

SETUP = """
rng = np.random.default_rng(1)
a = np.asarray(rng.integers(-9, 9, (5, 3, 6)), float, order='{order}')
m, v, w = a[:, 1].copy('K'), rng.integers(-9, 9, 7) / 2, rng.integers(1, 9, 7) / 4
i, j, n = np.array([4, -1, 0, 2, 2, -5, 1]), np.array([0, 2, 1, 1, 2, 0, -1], np.int32), 2
"""


def names(order="C"):
    made = {"np": np}
    exec(SETUP.format(order=order), made)
    return {name: made[name] for name in "amvwijn"}


def compiles(source, exact=True, every_layout=True):
    """Asserts that the statements compile, pass their guards and match NumPy."""
    __tracebackhide__ = True
    for layout in layouts((5, 3, 6)) if every_layout else ():
        layout[...] = names()["a"]
        given = names() | {"a": layout, "m": layout[:, 1]}
        assert agrees(source, assert_same if exact else roughly, **given), layout.strides
    for order in "CF" if every_layout else "C":
        # In a tuple, a result is not asked whether it owns its memory.
        looped = "for _ in range(2):\n    " + source.replace("\n", "\n    ")
        with emulated():
            assert not check(looped, SETUP.format(order=order), exact=exact).report.exits


def gives_no_value(source):
    return not agrees(source, **names())
