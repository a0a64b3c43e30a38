"""A distance is compared by its square, with the same answer at every boundary."""

import numpy as np
import oracle
import pytest
from stages import Stages

from jupyter_graphmode.ops.primitives import elementwise as e
from jupyter_graphmode.passes.pipeline import SIMPLIFYING

COMPARISONS = """
def f(x, y, r):
    return (np.sqrt(x * x + y**2) < r, np.sqrt(x**2 + y**2) <= r,
            np.linalg.norm(np.stack([x, y], 1), axis=1) > r, np.sqrt(y * y) >= r)
"""
POINTS = "x, y = np.mgrid[0:2:41j, 0:2:41j].reshape(2, -1); x[:3] = np.nan, np.inf, 1e-162"


def test_no_root_is_left():
    stages = Stages("found = f(x, y, r)", f"{COMPARISONS}{POINTS}; r = 0.5").apply(*SIMPLIFYING)
    assert stages.finishes and not stages.count(e.SQRT)


@pytest.mark.parametrize(
    "source",
    [
        "a = np.sqrt(x - y) < r",
        "d = np.sqrt(x * x); a = d < r",
        "s = x * x; s[5] = -1; a = np.sqrt(s) < r",
    ],
)
def test_a_root_stays_if_it_is_wanted_or_may_warn(source):
    assert Stages(source, f"{POINTS}; r = 0.5").apply(*SIMPLIFYING).count(e.SQRT)


def test_compiled_bounds_at_every_kind_of_radius():
    radii = "[0.0, -0.0, -1.0, 5e-324, 1e-162, 1e-160, 1.4e154, 1e300, np.inf, np.nan]"
    setup = f"{COMPARISONS}{POINTS}; radii = np.r_[{radii}, np.arange(1, 60) / 20]"
    source = "out = np.zeros((len(radii), 4, len(x)), bool)\nfor k, r in enumerate(radii):\n"
    source += "    out[k, 0], out[k, 1], out[k, 2], out[k, 3] = f(x, y, r)"
    with np.errstate(all="ignore"):
        oracle.check(source, setup)


def test_the_executor_has_the_same_bounds():
    setup = f"{COMPARISONS}{POINTS}; r = np.float64({{!r}})"
    for radius in ("0", "-1", "5e-324", "1e-162", "1.4e154", "inf", "nan", "1.3", "0.65"):
        assert Stages("found = f(x, y, r)", setup.format(radius)).apply(*SIMPLIFYING).finishes
