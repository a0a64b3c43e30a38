"""The shapes that library calls promise, and SciPy's functions."""

import warnings

import numpy as np
import pytest
import scipy.fft
import scipy.linalg
import scipy.ndimage
import scipy.signal
import scipy.spatial.distance
from ops.sweeps import agrees, check_natively, edges, roughly
from oracle import check

_RNG = np.random.default_rng(0)
NAMES = {"scipy": scipy, "v": _RNG.normal(size=7), "m": _RNG.normal(size=(6, 9))}
NAMES |= {"s": NAMES["m"] @ NAMES["m"].T, "u": np.arange(6.0), "n": 10}
CALLS = """
    np.sort(m,axis=0) np.sort(m,None) np.argsort(v) v.argsort() np.partition(m,2) np.unwrap(v)
    np.searchsorted(u,v) u.searchsorted(2.5) np.interp(m,u,u*u) np.interp(0.3,u,u) np.digitize(v,u)
    np.polyval(u,m) np.sinc(v) np.isin(m,v) np.nan_to_num(m) np.histogram(v,bins=5,range=(-1,1))
    np.histogram(v,u) np.unique(u//2,return_counts=True) np.convolve(v,u,'same') np.median(m)
    np.median(m,1,keepdims=True) np.percentile(m,30,axis=0) np.quantile(v,[0.1,0.9])
    np.nanmean(m,axis=1) np.nanmax(v) np.gradient(m) np.trapezoid(v) np.allclose(v,v+1)
    np.hanning(n) np.linalg.solve(s,u) np.linalg.solve(s,m) np.linalg.inv(s) np.linalg.cholesky(s)
    np.linalg.det(s) np.linalg.eigh(s) np.linalg.eigvalsh(s) np.linalg.svd(m,full_matrices=False)
    np.linalg.qr(m) np.linalg.slogdet(s) np.linalg.pinv(m) np.linalg.matrix_power(s,3)
    np.linalg.lstsq(m.T,m[0])[0] np.fft.fft(v) np.fft.ifft(m,n) np.fft.fft(m,axis=0) np.fft.rfft(v)
    np.fft.rfft(m,n,0) np.fft.irfft(v) np.fft.irfft(v,n+1) np.fft.fft2(m) np.fft.rfft2(m)
    np.fft.irfft2(m) np.fft.irfftn(m,(6,16),(0,1)) np.fft.fftshift(m) np.fft.fftfreq(n,0.5)
    scipy.fft.rfft(m) scipy.fft.ifftn(m) scipy.fft.dct(v) scipy.linalg.expm(s/9)
    scipy.linalg.cho_solve(scipy.linalg.cho_factor(s),u) scipy.linalg.solve_triangular(s,u)
    scipy.linalg.solve_banded((1,1),s[:3],u) scipy.ndimage.gaussian_filter(m,1.5)
    scipy.ndimage.convolve(m,s[:3,:3],mode='wrap') scipy.signal.convolve2d(m,s,mode='same')
    scipy.spatial.distance.cdist(m,m) scipy.special.logsumexp(m)
    scipy.special.logsumexp(m,axis=1,keepdims=True) scipy.special.logsumexp(m,0)
    scipy.special.softmax(v) scipy.special.softmax(m,axis=1) scipy.special.log_softmax(m,0)
    np.subtract.outer(v,m) np.add.reduce(m) np.maximum.reduce(m,axis=1) np.hypot.reduce(v)
"""


@pytest.mark.parametrize("call", CALLS.split())
def test_result_and_its_promised_shape(call):
    is_array = isinstance(eval(call, {"np": np} | NAMES), np.ndarray)
    assert agrees(f"r = {call}" + "\nshape = r.shape" * is_array, roughly, **NAMES)


def test_log_sum_exp_of_infinities():
    m = np.array(
        [[-np.inf] * 5, [np.inf, 1, 2, 3, 4], [np.nan, 1, 2, 3, 4], [0, -50, -60, -70, -80]]
    )
    for name in ("logsumexp", "softmax", "log_softmax"):
        assert agrees(f"r = scipy.special.{name}(m, axis=1)", roughly, scipy=scipy, m=m)


def test_a_spectral_loop_stays_native():
    source = """
        for step in range(20):
            u = np.fft.irfft(np.fft.rfft(u) * np.exp(-1j * k * 0.01), len(u))
            u[:5].sort()
        """
    got = check(source, "u, k = np.sin(np.arange(64.0)), np.arange(33)", exact=False)
    assert not got.report.exits


def test_numpys_warning_comes_from_python():
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert not agrees("r = np.nanmean(v)", v=np.full(5, np.nan))


@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_ufuncs_by_their_own_loops(dtype):
    x = np.append(edges(dtype), np.linspace(-9, 9, 200, dtype=dtype))
    exact = ["special.ndtr(x)", "special.gammaln(x)", "special.xlogy(x, y)", "np.logaddexp(x, y)"]
    exact += ["np.nextafter(x, y)", "np.ldexp(x, np.int32(3))", "np.gcd(x.astype(int), 12)"]
    check_natively(exact, x, x[::-1])
    check_natively(["special.erf(x)", "special.expit(x)"], x, x, ulps=4)


def test_special_errstate_is_obeyed():
    with scipy.special.errstate(all="raise"):
        assert not agrees("r = scipy.special.gamma(v)", scipy=scipy, v=np.ones(5))
