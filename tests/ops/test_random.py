"""Native draws give the plain cell's stream and leave its state, whatever exits there are."""

import pickle
import random

import numpy as np
import pytest
from ops.sweeps import reason
from oracle import check, run

SETUP = """
import random
rng, legacy, own = np.random.default_rng(5), np.random.RandomState(6), random.Random(7)
twister = np.random.Generator(np.random.MT19937(8))
np.random.seed(9), random.seed(10)
x = np.arange(7.0)
"""
DRAWS = {
    "rng": """random() standard_normal() random(dtype=np.float32) uniform(-1,high=2) normal(1,2.5)
        integers(10) integers(-5,2**40) integers(3,endpoint=True) choice(5) choice(x) choice([-1,1])
        exponential(2) poisson(i) binomial(i,0.3) gamma(0.5) beta(1,2) lognormal() geometric(0.2)
        laplace(scale=2) logistic() gumbel() chisquare(3) pareto(2) rayleigh() standard_cauchy()
        standard_t(3) weibull(2) standard_exponential() random(3) normal(x,0.1) integers(0,9,(2,3))
        standard_normal((i%3,2),np.float32) uniform(size=2)""",
    "np.random": """rand() random() randn() normal(2,3) uniform(3,1) randint(7) randint(-2,2**35)
        choice(x) choice((1,2.5)) choice(4) exponential(3) poisson(i) laplace() logistic() gumbel()
        standard_normal(3) rand(2,2) randint(0,5,size=3) normal(size=2)""",
    "random": """random() uniform(1,2.5) randint(1,6) randrange(2**40) randrange(-3,3) gauss(0,2)
        normalvariate(1,2) expovariate(3) lognormvariate(0,1) choice(x) choice((1,2,3))
        getrandbits(33)""",
}


def check_with_states(source, setup="", **options):
    """As `check`, and every generator must end in the same state."""

    def final(mode):
        names = run(source, SETUP + setup, mode).names
        states = [names[name] for name in ("rng", "legacy", "own", "twister")]
        return [pickle.dumps(one) for one in (*states, np.random.get_state(), random.getstate())]

    assert final("always") == final(None)
    return check(source, SETUP + setup, **options)


@pytest.mark.parametrize("owner", DRAWS)
def test_each_distribution(owner):
    calls = [f"{owner}.{call}" for call in DRAWS[owner].split()]
    lines = [f"    d{k} = {call}" for k, call in enumerate(calls)]
    got = check_with_states("\n".join(["for i in range(301):", *lines]))
    assert not got.report.exits


@pytest.mark.parametrize(
    "draw",
    [
        "rng.integers(9) * rng.random(dtype=np.float32)",
        "legacy.randn() + twister.random(2000)[5]",
        "own.gauss(0, 1) + own.random() + random.randrange(5)",
    ],
)
def test_an_exit_neither_repeats_nor_loses_a_draw(draw):
    source = f"""
        for i in range(700):
            x[i % 7] = {draw} + i * 2**53 * (i % 101 == 100) * 64 % 3
            total += x[i % 7]
        """
    assert check_with_states(source, "total = 0.0", native=False).report.exits


@pytest.mark.parametrize(
    "statement",
    ["x[rng.integers(60) // 8] += legacy.rand()", "t = own.random() / own.randrange(900)"],
)
def test_an_error_leaves_the_state_of_that_moment(statement):
    got = check_with_states(f"for i in range(10_000):\n    {statement}")
    assert got.error


@pytest.mark.parametrize(
    "call",
    ["rng.normal(0, 3 - i)", "rng.integers(3 - i)", "rng.uniform(i, 3)", "own.randrange(3 - i)"],
)
def test_a_bad_parameter_raises_as_it_does_in_python(call):
    assert check_with_states(f"for i in range(9):\n    t = {call}").error


def test_two_names_for_one_generator():
    setup = "from random import gauss\nsame = np.random.Generator(rng.bit_generator)"
    source = """
        for i in range(501):
            t = gauss(0, 1) + random.gauss(0, 1) + gauss(0, 1) + same.random() + rng.random()
            t += i * 2**53 * (i % 101 == 100) * 64 % 3
        """
    check_with_states(source, setup, native=False)


def test_rebinding_a_name_to_another_distribution():
    source = """
        def total(draw):
            t = 0.0
            for _ in range(50):
                t += draw()
            return t
        results = [str(total(draw)) for draw in (np.random.rand, np.random.randn, random.random)]
        """
    assert check_with_states(source, native=False).report.kernel_calls >= 3


def test_other_generators_stay_in_python():
    philox, patched = np.random.Generator(np.random.Philox(0)), random.Random(0)
    patched.random = lambda: 0.5
    for generator in (philox, patched, random.SystemRandom()):
        assert "not compiled" in reason("t = g.uniform(0, 1)", g=generator)
