"""Runs statements through the definitions in several layouts, and through the back end."""

import numpy as np
from emulator import emulated
from ops.sweeps import agrees, assert_same, layouts, roughly
from oracle import check

SETUP = """
rng = np.random.default_rng(1)
a = rng.integers(-9, 9, (5, 3, 6)) * 1.0
m, v, w = a[:, 1].copy('K'), rng.integers(-9, 9, 7) / 2, rng.integers(1, 9, 7) / 4
i, j, n = np.array([4, -1, 0, 2, 2, -5, 1]), np.array([0, 2, 1, 1, 2, 0, -1], np.int32), 2
"""


def names():
    made = {"np": np}
    exec(SETUP, made)
    return {name: made[name] for name in "amvwijn"}


def compiles(source, exact=True, every_layout=True):
    """Asserts that the statements compile, pass their guards and match NumPy."""
    __tracebackhide__ = True
    for layout in list(layouts((5, 3, 6)))[::2] if every_layout else ():
        layout[...] = names()["a"]
        given = names() | {"a": layout, "m": layout[:, 1]}
        assert agrees(source, assert_same if exact else roughly, **given), layout.strides
    with emulated():
        assert not check(source, SETUP, exact=exact).report.exits


def gives_no_value(source):
    return not agrees(source, **names())
