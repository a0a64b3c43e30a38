"""The distributions of `scipy.stats`, against SciPy."""

# ruff: noqa: E501

import warnings

import numpy as np
import pytest
from ops.sweeps import assert_within_ulps, interpreted
from oracle import assert_same, check, float_errors, run
from scipy import stats
from scipy.stats._distr_params import distcont, distdiscrete

from jupyter_graphmode.ir.errors import Declined
from jupyter_graphmode.ir.executor import GuardFailed

SETUP = """
from scipy import stats
from scipy.stats import norm
x, k = np.linspace(-3, 9, 300), np.arange(-2, 10)
out, rng = np.zeros((12, 4)), np.random.default_rng(0)
frozen, counts = stats.gamma(2.5, scale=3), stats.binom(9, p=0.25)
np.random.seed(1)
"""
_COMMON = """
    bernoulli beta binom cauchy chi2 expon gamma geom halfnorm invgamma laplace logistic lognorm
    nbinom norm poisson t uniform weibull_min
"""
_POINTS = np.array([-np.inf, -2.5, -1, 0, 0.03, 0.5, 0.75, 1, 2, 3.5, 7, 40, np.inf, np.nan])
_EXAMPLES = {name: shapes for name, shapes in (*distcont, *distdiscrete) if type(name) is str}


def _compiled(call, same, **names):
    """If the call compiles and passes its guards, SciPy must agree, and give no warning."""
    try:
        got = interpreted(f"y = {call}", **names)["y"]
    except (Declined, GuardFailed):
        return False
    with warnings.catch_warnings(action="error"):
        same(eval(call, names), got, where=f"{call} with {names}")
    return True


@pytest.mark.parametrize("name", sorted(_EXAMPLES))
def test_every_distribution(name):
    dist, shapes = getattr(stats, name), tuple(_EXAMPLES[name])
    is_discrete = isinstance(dist, stats.rv_discrete)
    methods = "pmf logpmf cdf sf" if is_discrete else "pdf logpdf cdf sf logcdf logsf ppf isf"
    place = "loc=1" if is_discrete else "loc=-0.25, scale=1.5"
    for method in methods.split():
        call = f"d.{method}(x, *shapes, {place})"
        compiled = _compiled(call, assert_within_ulps, d=dist, x=_POINTS, shapes=shapes)
        compiled |= _compiled(call, assert_within_ulps, d=dist, x=0.75, shapes=shapes)
        if name in _COMMON.split() and method in ("logpmf", "logpdf", "cdf", "sf"):
            assert compiled, call
        wrong = tuple(-np.asarray(one)[()] for one in shapes)
        _compiled(call, assert_within_ulps, d=dist, x=_POINTS, shapes=wrong)


@pytest.mark.parametrize("method", ["pdf", "logpdf", "cdf", "sf", "ppf"])
@pytest.mark.parametrize("scale", [2, 0.0, -1.0, np.inf, np.nan, 1e-300])
def test_edges(method, scale):
    for x in (*_POINTS.tolist(), 1e200, np.float32(0.3), True, _POINTS[4:8].astype("f4")):
        _compiled(f"d.{method}(x, 0, s)", assert_within_ulps, d=stats.norm, x=x, s=scale)
        _compiled(f"d.{method}(x, 2, 0, s)", assert_within_ulps, d=stats.gamma, x=x, s=scale)


@pytest.mark.parametrize("name", sorted(_EXAMPLES))
def test_every_distribution_draws_its_stream(name):
    dist, shapes = getattr(stats, name), tuple(_EXAMPLES[name])
    for size in (None, (2, 3)):
        call, rng = "d.rvs(*shapes, loc=2, size=size, random_state=rng)", np.random.default_rng(0)
        names = {"d": dist, "shapes": shapes, "size": size}
        try:
            got = interpreted(f"y = {call}", rng=rng, **names)["y"]
        except (Declined, GuardFailed):
            assert name not in ("norm", "expon", "uniform", "gamma", "beta", "poisson", "binom")
            continue
        plain = np.random.default_rng(0)
        assert_within_ulps(eval(call, names | {"rng": plain}), got)
        assert_same(plain.random(), rng.random())


@pytest.mark.parametrize(
    "row",
    [
        "norm.pdf(i / 3), norm.logpdf(x[i], 1, i - 3.5), norm.cdf(i, scale=2), norm.ppf(i / 11)",
        "frozen.pdf(i - 2), frozen.sf(i), counts.pmf(k[i]), counts.cdf(i - 0.5)",
        "stats.t(i + 1).logpdf(0.5), stats.beta.pdf(i / 10, 2, 3), stats.poisson.pmf(i, mu=3), stats.uniform.cdf(i, 2, 5)",
        "norm.rvs(i, 2), frozen.rvs(), stats.poisson.rvs(3, random_state=rng), counts.rvs(random_state=rng)",
        "norm.logpdf([1, 2, i, 4.5], loc=x[:4])",
    ],
)
def test_in_a_loop(row):
    got = check(f"for i in range(12): out[i] = {row}\nlast = np.random.rand(), rng.random()", SETUP)
    assert not got.report.exits


def test_arrays():
    source = """
    for i in range(3):
        a = norm.pdf(x, k[:, None], i + 0.5)
        c = stats.lognorm.logpdf(x, 0.5 + i) + frozen.cdf(x)
        d = stats.poisson.logpmf(k, 2.0 + i)
    """
    got = check(source, SETUP, exact=False)
    assert not got.report.exits and not got.warnings


def test_a_distribution_frozen_in_the_loop_is_one_object():
    source = "for i in range(12):\n d = e = norm(i, scale=2.0)\n out[i] = d.pdf(1)"
    names = check(source, SETUP).names
    assert names["d"] is names["e"] and (names["d"].args, names["d"].kwds) == ((11,), {"scale": 2})


@pytest.mark.parametrize(
    "call",
    ["norm.pdf(1.0, 0, i - 5)", "norm.logpdf(x * 10.0 ** (i * 20))[0]", "norm.rvs(0, 5 - i)"],
)
def test_scipy_gives_its_own_warnings_and_errors(call):
    source = f"for i in range(12): out[i] = {call}"
    got, want = check(source, SETUP, native=False), run(source, SETUP, None)
    assert got.report.exits and float_errors(got) == float_errors(want)


def test_a_changed_distribution_is_left_to_scipy():
    setup = f"{SETUP}frozen.dist.badvalue = -1.0\nhalf = type(norm)(a=0, name='norm')"
    for call in ("frozen.pdf(np.nan)", "half.pdf(-1.0)"):
        assert check(f"for i in range(9): out[i] = {call}", setup, native=False).report.refusals


def test_a_special_function_does_not_hide_an_earlier_error():
    source = "for i in range(9):\n out[i] = 1 / out[11, 0]\n out[9] = norm.cdf(i)"
    assert float_errors(check(source, SETUP)) == {"divide by zero"}
