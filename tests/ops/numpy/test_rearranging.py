import itertools

import numpy as np
import pytest
from ops.array_cases import SETUP, compiles, gives_no_value
from ops.sweeps import agrees, layouts
from oracle import check, planned


@pytest.mark.parametrize(
    "expression",
    [
        "a.ravel(), a.flatten(), a.reshape(5, 3, n, -1), a[:, None, :1].squeeze()",
        "m.reshape(5, 1, 6), m + 1",
        "np.concatenate([a, a[1:] * 2]), np.concatenate((m, m > 0), 1), np.append(m, v)",
        "np.stack([m, m + 1], -1), np.stack((v, i)), np.hstack([0, v, [1, n]])",
        "np.vstack([m, v[1:]])",
        "np.column_stack([v, w]), np.array([v, w]), np.array([[n, 1], [v[0], 2]])",
        "np.array((n, 2), 'f4')",
        "np.pad(a, 1), np.pad(m, ((0, n), (1, 0)), constant_values=7), np.pad(i, (1, 2))",
        "np.pad(m, n, 'edge'), np.pad(m, (1, 3), 'wrap'), np.pad(a, 2, 'reflect')",
        "np.pad(v, 3, 'symmetric')",
        "np.repeat(a, n, 1), m.repeat(3), np.tile(v, (n, 3)), np.tile(m.copy(), 2)",
        "np.meshgrid(v, i[1:]), np.meshgrid(v, j[:5], w[:3], indexing='ij')",
        "np.eye(5, 6, -1), np.identity(n, int), np.tril(a), np.triu(m, 1), np.diag(v)",
        "np.diag(m), m.trace()",
        "a.cumsum(), a.cumsum(0), np.cumsum(a > 0, 2), np.cumprod(m, 1), np.cumsum(-0.0 * w)",
        "np.diff(a, 2, 0), np.moveaxis(a, 0, -1), np.fliplr(m), np.cross(m[:, :3], v[:3])",
        "np.cross(v[:3], w[:3])",
        "np.lib.stride_tricks.sliding_window_view(m, (2, n)).sum((2, 3)).copy()",
    ],
)
def test_results(expression):
    compiles(f"r = {expression},")


@pytest.mark.parametrize(
    "source",
    [
        "t = a.reshape(15, 6)\nt[1:] += a.reshape(-1, 6)[:-1]\nr = a.reshape(-1)[::7], t[3, 2]",
        "t = (a * 2).reshape(5, -1)\nr = t.max(1), t, a.T.reshape(6, 15)",
        "np.fill_diagonal(m, 0)\nr = m.diagonal() + 1, m",
        "a = a.reshape(6, 3, 5) + 1\nv = np.concatenate([v[1:], v[:1] * 2])",
    ],
)
def test_views_of_another_shape(source):
    compiles(source, every_layout=False)


def test_reshape_copies_exactly_where_numpy_does():
    shapes = [(-1,), (15, 6), (5, 18), (5, 3, 3, 2), (3, 5, 6), (5, 1, 3, 2, 3), (10, 9)]
    cases = list(itertools.product(layouts((5, 3, 6)), shapes, ["a", "a[::-1]", "a[:, :, ::-1]"]))
    compiled = sum(agrees(f"r = {part}.reshape({shape})", a=a) for a, shape, part in cases)
    assert compiled > 0.9 * len(cases)


@pytest.mark.parametrize(
    "expression",
    [
        "a.reshape(7, -1)",
        "a.reshape(-1, -1)",
        "a[:0].reshape(0, -1)",
        "np.concatenate([m, v])",
        "np.stack([v, v[1:]])",
        "np.pad(v, -1)",
        "np.pad(v, 0.5)",
        "np.repeat(v, -1)",
        "np.array([[1, 2], [3]])",
        "np.array([300, n], np.int8)",
        "m.squeeze(0)",
    ],
)
def test_a_mismatch_gives_no_value(expression):
    assert gives_no_value(f"r = {expression}")


def test_in_native_code():
    source = """
    for step in range(3):
        blocks = np.pad(m, 1)[1:].reshape(3, 2, -1)
        sums = np.concatenate([np.zeros((5, 1)), np.cumsum(m, 1)], 1)
        m += sums[:, 1:] - sums[:, :-1] + blocks.max(axis=(0, 1))[:6]
    """
    assert np.isfinite(check(source, SETUP).names["m"]).all()


@pytest.mark.parametrize("mode", ["constant", "edge", "wrap", "reflect", "symmetric"])
def test_padding_is_an_index_map(mode):
    source = f"r = np.pad(m, ((2, 1), (n, 3)), {mode!r})[1:, :-1] * 2"
    setup = "m = np.arange(77.0).reshape(7, 11); n = 4"
    assert len(planned(source, setup).stored) == 1
    check(source, setup)
