import pytest
from ops.array_cases import SETUP, compiles, gives_no_value
from oracle import check

from jupyter_graphmode.ops.numpy.gathering import _copies_indices


@pytest.mark.parametrize(
    "expression",
    [
        "a[i], a[:, -j], a[..., i], a[i, j], a[i, :, i], a[:, j, i]",
        "a[1, :, i], a[:, 1, i], a[i, None, j], a[None, i, 1:, ::-1], a[i, ..., 0]",
        "a[i[:, None], j], v[i[:, None] + j[None, :3] % 2], v[i.astype(np.uint8) % 7]",
        "m[(k := (i[:, None] + j[None, :3]).T % 2)], a[:, k], v[k], m[k, :1]",
        "a[a > 0], m[m[:, 0] > 0], m[:, m[0] > 0], a[a[..., 0] > 0], a[1:, a[0] > 0], v[v > 99]",
        "np.take(a, i, 2), a.take(j), np.take_along_axis(m, (m > 0) * 2, 1)",
        "np.nonzero(a), np.where(v > 0), np.flatnonzero(m)",
        "a.argmin(), a.argmax(0), np.argmin(a, -1, keepdims=True), (v > 0).argmax(), i.argmin()",
        "np.argmax(np.sqrt(v)), np.sqrt(m).argmin(1)",
        "np.bincount(i + 5), np.bincount(i + 5, w, 20)",
    ],
)
def test_reading(expression):
    compiles(f"r = {expression},")


@pytest.mark.parametrize(
    "source",
    [
        "a[i] = -1\nv[i] = w\nm[:, i] = v\na[i, j] = m[0]",
        "v[i] += w\na[i, :, i] *= 2",
        "v[i] = +v",
        "i[i.copy()] = i[::-1] % 5",
        "a[a > 0] = -1\nm[m[:, 0] < 0] = v[:6]\nm[:, m[0] < 0] = 3",
        "a[a > 0] *= 2\nk = v > 0\nv[k] = w[k] + v[k] ** 2\ni[k] = v[k] % 3",
        "k = m[:, 0] > 0\nm[k] = m[k] * m[k][:, :1] + m[k].sum(1, keepdims=True)",
        "t = v[v > 0]\nk = v > 0\nv += 1\nw[k] = t",
        "k = v > 0\nt = v[k]\nt[0] = 5\nw[k] = t",
        "k = v > 0\nv[k] = v[k][::-1]",
    ],
)
def test_writing(source):
    compiles(source)


def test_storing_through_the_arrays_own_items():
    setup = "i = np.array([4, -1, 0, 2, 2, -5, 1])"
    check("for _ in range(1): i[i] = i[::-1] % 5", setup, native=_copies_indices())


def test_reducing_what_a_mask_chooses():
    compiles(
        "k = m[:, 0] > 0\n"
        "r = a[a > 0].sum(), m[k].mean(0), m[k].max(), (v[v > 0] * w[v > 0]).min(), len(m[k])",
        exact=False,
    )


@pytest.mark.parametrize(
    "source",
    [
        "r = v[i + 3]",
        "r = v[i - 3]",
        "r = v[w]",
        "r = v[m[0] > 0]",
        "r = m[i, j[1:]]",
        "r = v[i, j]",
        "v[v > 0] = w",
        "v[i] = m",
        "r = v[v > 99].max()",
        "r = v[:0].argmin()",
        "r = np.bincount(i)",
    ],
)
def test_a_mismatch_gives_no_value(source):
    assert gives_no_value(source)


def test_in_native_code_up_to_an_index_that_is_out_of_bounds():
    source = """
    for step in range(9):
        v[i + step] += w[j]
        chosen = v[v > 1]
        counts = np.bincount(j + 1)
    """
    assert check(source, SETUP).error[0] is IndexError
