"""Memory-mapped arrays, and views that overlap themselves."""

import itertools

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from ops.sweeps import interpreted, layouts
from oracle import assert_same, check
from scipy.stats import norm

from jupyter_graphmode.ir.errors import Declined
from jupyter_graphmode.ir.executor import GuardFailed

EXPRESSIONS = """
    a[1] a[1:,::2] a.T a*2 -a.T a+F F-a a[[0,2]] a[a>3] a@v v@a np.dot(a,v) np.dot(a,a) a.sum()
    a.sum(0) a.mean(-1) a.std(0) a.var(0) a.max(0) np.min(a,0) (a>2).any(0) a.prod(0) np.sqrt(a)
    np.array(a) np.asarray(a) np.asanyarray(a) np.asarray(a,'f4') np.ascontiguousarray(a) a.copy()
    np.copy(a) a.astype(int) np.zeros_like(a) a.ravel() a.flatten() a.reshape(-1,5) a.argmax(0)
    np.linalg.norm(a,axis=0) np.outer(a,v) np.where(a>2,a,F) np.clip(a,1,4) a.clip(1,4) np.flip(a)
    np.expand_dims(a,0) np.atleast_2d(a[0]) np.swapaxes(a,0,1)+1 a[:1].squeeze() np.roll(a,1,0)
    np.broadcast_to(a,(2,*a.shape))*2 np.concatenate([a,a]) np.cumsum(a,-1) np.sort(a) np.diff(a)
    np.einsum('...i,i->...',a,v) np.round(a,1) a[:,::2]*2 a.T.sum(0) np.pad(a,1) a[None]+1
    np.lib.stride_tricks.sliding_window_view(a,2,0)+1 isinstance(a[0],np.memmap)
"""
F = np.asfortranarray(np.arange(25.0).reshape(5, 5))


def _compiled(array, *, making="given"):
    """The expressions that compile, each of which must give NumPy's class, order and values."""
    names, found = {"np": np, "F": F, "v": np.arange(5.0)}, set()
    for expression in EXPRESSIONS.split():
        source = f"given, = box\na = {making}\ny = {expression}"
        try:
            got = interpreted(source, box=(array,), F=F, v=names["v"])["y"]
        except (Declined, GuardFailed):
            continue
        exec(source, want := names | {"box": (array,)})
        assert_same(want["y"], got, False, f"{expression} with strides {want['a'].strides}")
        if isinstance(got, np.ndarray) and got.flags.owndata and min(got.shape) > 1:
            assert got.strides == want["y"].strides, (expression, want["a"].strides)
        found.add(expression)
    return found


@pytest.mark.parametrize("order", "CF")
def test_results_of_a_memmap_have_numpys_class(tmp_path, order):
    mapped = np.memmap(tmp_path / "data", float, "w+", shape=(5, 5), order=order)
    mapped[:] = F
    assert {"a[1]", "a*2", "a@v", "np.dot(a,v)", "a.sum(0)", "np.asarray(a)"} <= _compiled(mapped)


@pytest.mark.parametrize("shape", [(5,), (5, 1), (1, 1), (5, 5), (5, 1, 5), (5, 5, 1), (5, 1, 1)])
def test_results_of_a_broadcast_view_have_numpys_order(shape):
    for array, rank in itertools.product(list(layouts(shape))[-3:], range(max(len(shape), 2), 4)):
        given = _compiled(np.broadcast_to(array, (5,) * rank))
        made = _compiled(array, making=f"np.broadcast_to(given, {(5,) * rank})")
        assert {"a*2", "a+F", "a.sum(0)", "a.copy()", "np.zeros_like(a)", "a@v"} <= given & made


def test_results_of_windows_have_numpys_order():
    for array in (np.arange(9.0), *layouts((5, 9))):
        assert {"a*2", "a@v", "a.mean(-1)"} <= _compiled(sliding_window_view(array, 5, -1))


def test_loops_over_a_memmap(tmp_path):
    setup = f"""
    import tempfile
    m = np.memmap(tempfile.mkstemp(dir={str(tmp_path)!r})[1], float, "w+", shape=(40, 6))
    out, kept = np.zeros(40), []
    """
    source = """
    row = m[0]
    for i in range(1, 40):
        m[i] = 0.5 * row + i
        row = m[i]
        kept.append(row[1:])
    for i, line in enumerate(m):
        out[i] = line @ row + m[i, 2]
    files = [one.filename == m.filename for one in (row, line, kept[3])]
    """
    assert all(check(source, setup, exact=False, native=False).names["files"])
    check(source.partition("files")[0], setup, exact=False)


def test_a_distribution_of_either_is_a_plain_array(tmp_path):
    mapped = np.memmap(tmp_path / "data", float, "w+", shape=(5, 5), order="F")
    for array in (mapped, np.broadcast_to(F[0], (5, 5))):
        got = interpreted("y = norm.pdf(box[0])", norm=norm, box=(array,))["y"]
        assert_same(norm.pdf(array), got)


def test_loops_over_overlapping_views():
    setup = """
    x = np.arange(30.0)
    grid, windows = np.broadcast_to(x, (8, 30)), np.lib.stride_tricks.sliding_window_view(x, 8)
    total = np.zeros((8, 30))
    """
    source = """
    for i in range(8):
        column = np.broadcast_to(windows[i][:, None], total.shape)
        total += grid * column + windows[i, 2]
        x[i + 3] -= grid[1, i]
    """
    check(source, setup)
    assert check("for i in range(8): grid[i, 0] = 1", setup, native=False).error
