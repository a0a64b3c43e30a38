import pytest
from ops.array_cases import compiles, gives_no_value


@pytest.mark.parametrize(
    "source",
    [
        "r = np.mgrid[0:n, -2:5]",
        "y, x = np.mgrid[:6, 1:n]; r = y * x",
        "r = np.mgrid[:n] * 2",
        "y, x = np.ogrid[:6, :n]; r = y - x",
        "r = np.indices((n, 5))",
        "r = np.gradient(v)",
        "r = np.gradient(a, 0.3)",
        "r = np.gradient(m, 0.3, n)",
        "r = np.gradient(a.astype('f4'), 0.1, axis=-1)",
        "r = np.gradient(v, edge_order=2) + 1",
        "r = np.sum(np.sum(i)), np.prod(n)",
        "r = np.ndarray((n, 5), dtype=np.int8); r[:] = 1",
    ],
)
def test_compiles(source):
    compiles(source)


@pytest.mark.parametrize(
    "source",
    [
        "r = np.mgrid[5:n, :3]",
        "r = np.mgrid[0:1:5j]",
        "r = np.gradient(v[:1])",
        "r = np.gradient(m, 1, 2, 3)",
    ],
)
def test_is_left_to_numpy(source):
    assert gives_no_value(source)
