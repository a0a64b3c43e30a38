"""The partners of a pairwise broadcast are read from a transposed copy."""

import oracle
import pytest
from emulator import emulated

from jupyter_graphmode.ops.primitives.arrays import ASSEMBLE

SETUP = "rng = np.random.default_rng(0); a, b = rng.random((2, {}, {})); b = b[3:].copy()"
PAIRS = [
    "r = ((a[:, None, :] - b[None]) ** 2).sum(axis=2).argmin(axis=1)",
    "r = np.abs(a[:, None] - b).max(axis=-1)",
    "d = a[:, None] - b; r = (d / np.linalg.norm(d, axis=2, keepdims=True)).sum(axis=1)",
    "d = a[:, None] - b; b[0] = 9; r = (d * d).sum(axis=2)",
]


def transposes(source, setup):
    return any(node.op is ASSEMBLE for node in oracle.planned(source, setup).graph.walk())


@pytest.mark.parametrize("source", PAIRS)
def test_few_coordinates(source):
    setup = SETUP.format(13, 3)
    assert transposes(source, setup)
    with emulated():
        oracle.check(source, setup, exact=False)


def test_a_dozen_coordinates():
    setup = SETUP.format(1400, 12)
    assert transposes(PAIRS[0], setup)
    oracle.check(PAIRS[0], setup, exact=False)


def test_few_partners_are_unrolled_instead():
    assert not transposes(PAIRS[0], SETUP.format(7, 3))
