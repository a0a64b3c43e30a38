"""Work of an awkward shape is still spread over the threads."""

import pytest
from gpu_cells import SETUP, check_on_gpu, on_gpu, only_simulated

from jupyter_graphmode.backend.cuda.gpu import Gpu

pytestmark = only_simulated

SHAPES = """
points, x = rng.random((1200, 3)), rng.random(1200)
labels = (x * 1.1).astype(int)
star = sp.csr_array((x, (np.maximum(np.arange(1200) - 1150, 0), np.arange(1200))), (900, 1200))
tall = star.T.tocsr()
"""


def longest_wait(source, threads):
    """The accesses of each launch's busiest thread, one launch after another."""
    with on_gpu() as driver, pytest.MonkeyPatch.context() as patch:
        patch.setattr(Gpu, "threads", threads)
        patch.setattr(Gpu, "blocks", 32)
        check_on_gpu(source, SETUP + SHAPES, exact=False)
    return sum(max(counts.values(), default=0) for counts in driver.accesses)


@pytest.mark.parametrize(
    "source",
    [
        "c = points.mean(axis=0)",
        "c = points.reshape(6, 600).var(axis=1)",
        "c = points.reshape(200, 2, 9)[:, :, 1:].sum(axis=(0, 2))",
    ],
)
def test_few_results_take_many_blocks(source):
    """With one block of four threads to a result, each would wait for 400 loads or more."""
    assert longest_wait(source, threads=4) < 150


@pytest.mark.parametrize("source", ["c = star @ x", "c = star.multiply(x) * 2"])
def test_a_long_sparse_row_takes_a_block(source):
    """One thread would wait for over 3,000."""
    assert longest_wait(source, threads=16) < 600


@pytest.mark.parametrize("source", ["c = np.bincount(labels, x)", "np.maximum.at(u, labels, x)"])
def test_a_scatter_into_few_places_takes_a_tree(source):
    """One thread would wait for over 2,000."""
    assert longest_wait(source, threads=4) < 600
