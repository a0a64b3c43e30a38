"""NumPy's floating-point warnings: each kind at least once where it gives one, and else none."""

import warnings

import numpy as np
import oracle
import pytest

from jupyter_graphmode import jit
from jupyter_graphmode.backend.emit.watching import FlagWatch, ValueWatch

SETUP = """
import scipy.sparse
x = np.linspace(-1, 1, 200_001)
p = np.maximum(x, 0)
same, half = p, p[::2]
gaps = np.where(x > 0.5, np.nan, x + 2)
far = np.where(x > 0.5, np.inf, x + 2)
huge = x * 1e308
last = np.ones(400_000); last[-1] = 0
u = np.sin(np.arange(500.0))
k = np.arange(9)
out = np.zeros(len(x))
"""

LOOP = "for i in range(len(x)):\n    "
WARN = {
    "a diverging stencil": "for _ in range(2000):\n  u[1:-1] += u[2:] - 2 * u[1:-1] + u[:-2]",
    "a division": "y = 1 / p + 1",
    "zero by zero": "y = p / p + 1",
    "in another thread's share": "y = 2 * (1 / last)",
    "logarithms": "y = np.log(x) + 1",
    "single precision": "y = np.log(p.astype(np.float32)) + 1",
    "an overflow that vanishes": "y = 1 / (1 + np.exp(-1000 * x))",
    "the side that `where` drops": "y = np.where(x > 0, np.sqrt(x), 0)",
    "among NaN": "y = np.where(gaps > 1, 1 / p, 0)",
    "a chosen element": "m = x >= 0\nout[m] = np.log(x[m])",
    "before a call of LAPACK": "y = 1 / p + 1\nz = np.linalg.inv(np.eye(5) * y[-1])",
    "in a determinant": "y = np.linalg.det(np.eye(5) * 1e99) + x",
    "in a block of steps": "for _ in range(99):\n  p = p * 1e9 + 1",
    "beside a random draw": "np.random.seed(0)\nfor i in range(3):\n"
    "  y = (np.exp(x * 400 * i) * np.random.rand()).sum() + (x[:, None] * k).max(axis=0)",
    "a sum": "y = (np.abs(huge) + 1).sum()",
    "a running product": "y = np.cumprod(x + 3)",
    "powers": "y = p ** -1.5 + x ** 1.5",
    "a sine": "y = np.sin(far) + 1",
    "complex numbers": "y = (1 + 1j) / (p + 0j) + 1",
    "a cast": "y = (gaps + 1).astype(np.int64)",
    "a narrowing": "y = (huge / 2).astype(np.float32)",
    "integer division": "y = 7 // k + 1",
    "a remainder": "y = 7.0 % p + 1",
    "in place": "p += 1 / p",
    "in place, behind a comparison": "p[:] = np.where(p < 2, np.log(p), 0)",
    "in place, under two names": "for _ in range(99):\n  p *= 1e9\n  same += 1 / same",
    "in place, through a view": "for _ in range(99):\n  p *= 1e9\n  half += 1 / half",
    "tiny arrays": "v = np.ones(3)\nfor _ in range(2000):\n  v = v * 2",
    "scalars": LOOP + "out[i] = 1 / p[i]",
    "a scalar function": LOOP + "out[i] = np.log(p[i])",
    "a scalar in a test": "n = 0\n" + LOOP + "if 1 / p[i] > 2: n += 1",
    "a carried scalar": "s = x[-1]\n" + LOOP + "s = s * 1.5",
    "late in a threaded loop": "for i in range(len(last)):\n  s = 0.0\n"
    "  for j in range(9): s += j / last[i]\n  last[i] = s",
    "with random numbers": "np.random.seed(0)\n" + LOOP + "out[i] = np.random.rand() / p[i]",
    "with a list": "kept = []\n" + LOOP + "kept.append(1 / p[i])",
    "a recursion": "def f(v, n):\n  return v if n == 0 else f(v * v, n - 1)\n"
    "for i in range(3):\n  out[i] = f(x[-1] + i, 20)",
    "a library call": "for _ in range(2):\n  y = np.polyval(np.ones(5), huge) + 1",
}
SILENT = {
    "a guarded branch": LOOP + "out[i] = 0.0 if p[i] <= 0 else np.log(p[i]) + 1 / p[i]",
    "a small guarded branch": LOOP + "out[i] = 1 / p[i] if p[i] > 0 else 0.0",
    "a guarded test": "n = 0\n" + LOOP + "if p[i] != 0 and 1 / p[i] > 2: n += 1",
    "a test that is skipped": "n = 0\n" + LOOP + "if p[i] == 0 or 1 / p[i] > 2: n += 1",
    "an invariant in a branch": "z = p[0]\n" + LOOP + "if x[i] > 5: out[i] = 1 / z",
    "an invariant in an empty loop": "z = p[0]\nfor i in range(k[0]):\n  out[i] = 1 / z",
    "an invariant array in a branch": "for i in range(3):\n  if x[i] > 5: out += 1 / p",
    "a mask": "m = x > 0\nout[m] = np.log(x[m]) / x[m]",
    "a masked sum": "y = np.sqrt(x[x > 0]).sum()",
    "a masked array that is used twice": "m = x > 0\ny = np.log(x[m])\nout[m] = y / y.sum()\ny = 0",
    "NaN that was there": "y = np.where(gaps > 1, np.log(gaps), np.maximum(gaps, 0)).sum()",
    "infinity that was there": "y = (far + 1).sum() + np.exp(far).min()",
    "large arguments": "y = np.tanh(1e5 * x) + np.exp(-1e5 * p) + np.arctan(huge)",
    "Python's floats": "s = 2.0\nfor i in range(99):\n  s = s * s\nd = s - s",
    "einsum": "y = np.einsum('i,i->', huge, huge) + 1",
    "a sparse product": "A = scipy.sparse.diags_array(huge).tocsr()\n"
    "for _ in range(2):\n  y = A @ huge",
}


def heard(source, mode):
    run = oracle.run(source, SETUP, mode)
    return oracle.float_errors(run), run


def watches(run):
    return {type(one.program.watch) for one in run.report.specialisations if one.native}


@pytest.mark.parametrize("source", WARN.values(), ids=WARN)
def test_each_kind_that_numpy_warns_of(source):
    (want, plain), (got, run) = heard(source, None), heard(source, "always")
    assert want
    assert got == want
    lines = {one.lineno for one in plain.warnings if one.filename.startswith("<cell")}
    assert not lines or {one.lineno for one in run.warnings} <= lines
    assert run.report.kernel_calls
    for name in {"y", "out", "u", "p", "last"} & plain.names.keys():
        oracle.assert_same(plain.names[name], run.names[name], exact=False)


@pytest.mark.parametrize("source", SILENT.values(), ids=SILENT)
def test_none_where_numpy_is_silent(source):
    assert heard(source, None)[0] == set()
    got, run = heard(source, "always")
    assert got == set()
    assert run.report.kernel_calls


def test_the_message_names_the_operation():
    (warning,) = oracle.run("y = np.log(p) + 1", SETUP).warnings
    assert str(warning.message) == "divide by zero encountered in log"


def test_ordinary_data_keeps_the_fast_code():
    source = (
        "y = np.exp(-1e4 * far) + np.log(x + 2) * np.sin(x) + np.tanh(x) + p ** 2.5 + np.arccos(x)"
    )
    assert watches(oracle.check(source, SETUP, exact=False)) == {FlagWatch}


def test_a_suspicion_changes_the_code():
    assert watches(oracle.check("y = 1 / p + 1", SETUP)) == {ValueWatch}


@pytest.mark.parametrize("scale", [1, 1000])
def test_a_kernel_beside_a_draw_looks_at_values_only_after_a_suspicion(scale):
    source = "for i in range(3):\n  y = np.exp(x * scale).sum() + rng.random()"
    run = oracle.check(
        source, f"{SETUP}rng, scale = np.random.default_rng(0), {scale}", exact=False
    )
    (native,) = (one.native for one in run.report.specialisations if one.native)
    assert len(native.program.exact_kernels) == 1
    assert bool(native._late_kernels) == bool(oracle.float_errors(run)) == (scale > 1)


def test_errstate_chooses_the_kinds():
    source = "with np.errstate(divide='ignore'):\n  y = np.log(x) + 1"
    got, run = heard(source, "always")
    assert got == {"invalid value"}
    assert run.report.kernel_calls


def test_ignored_errors_cost_nothing():
    got, run = heard("with np.errstate(all='ignore'):\n  y = np.log(x) + 1", "always")
    assert (got, watches(run)) == (set(), {FlagWatch})


def test_an_error_filter_raises_in_the_same_state():
    source = "warnings.simplefilter('error')\n" + WARN["a diverging stencil"]
    run = oracle.check(source, SETUP + "import warnings", native=False)
    assert run.error[0] is RuntimeWarning
    assert "a filter turns NumPy's warnings into errors" in "".join(run.report.refusals.values())


def test_a_fast_entry_warns_and_heeds_a_new_filter():
    @jit(compile="always")
    def total(values):
        s = 0.0
        for i in range(len(values)):
            s += 1 / values[i] if i else 0.0
        return s

    values = np.arange(40.0)
    with warnings.catch_warnings(action="default", record=True) as seen:
        for _ in range(100):
            total(values)
        assert not seen
        assert np.vectorize(lambda _: total(values))([0, 1]).size == 2
        assert not seen
        assert total(values - 1) == np.inf
        assert [str(one.message)[:14] for one in seen] == ["divide by zero"]
        warnings.simplefilter("error")
        with pytest.raises(RuntimeWarning, match="scalar divide"):
            total(values - 1)
