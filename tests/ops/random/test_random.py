"""Native draws give the plain cell's stream and leave its state, whatever exits there are."""

import contextlib
import pickle
import random
import threading

import numpy as np
import pytest
from emulator import emulated
from ops.sweeps import reason
from oracle import check, run

import jupyter_graphmode as gm

SETUP = """
import random
rng, legacy, own = np.random.default_rng(5), np.random.RandomState(6), random.Random(7)
twister = np.random.Generator(np.random.MT19937(8))
np.random.seed(9), random.seed(10)
x = np.arange(7.0)
p, table, items = x / 21, np.arange(14.0).reshape(7, 2), [3, 1, 4, 1, 5, 9, 2]
"""
DRAWS = {
    "rng": """random() standard_normal() random(dtype=np.float32) uniform(-1,high=2) normal(1,2.5)
        integers(10) integers(-5,2**40) integers(3,endpoint=True) choice(5) choice(x) choice([-1,1])
        exponential(2) poisson(i) binomial(i,0.3) gamma(0.5) beta(1,2) lognormal() geometric(0.2)
        laplace(scale=2) logistic() gumbel() chisquare(3) pareto(2) rayleigh() standard_cauchy()
        standard_t(3) weibull(2) standard_exponential() random(3) normal(x,0.1) integers(0,9,(2,3))
        standard_normal((i%3,2),np.float32) uniform(size=2)""",
    "np.random": """rand() random() randn() normal(2,3) uniform(3,1) randint(7)
        randint(-2,2**35,dtype=np.int64)
        choice(x) choice((1,2.5)) choice(4) exponential(3) poisson(i) laplace() logistic() gumbel()
        standard_normal(3) rand(2,2) randint(0,5,size=3) normal(size=2)""",
    "random": """random() uniform(1,2.5) randint(1,6) randrange(2**40) randrange(-3,3) gauss(0,2)
        normalvariate(1,2) expovariate(3) lognormvariate(0,1) choice(x) choice((1,2,3))
        getrandbits(33)""",
}


def check_with_states(source, setup="", *, emulate=True, **options):
    """As `check`, and every generator must end in the same state."""

    def final(mode):
        names = run(source, SETUP + setup, mode).names
        states = [names[name] for name in ("rng", "legacy", "own", "twister")]
        return [pickle.dumps(one) for one in (*states, np.random.get_state(), random.getstate())]

    with emulated() if emulate else contextlib.nullcontext():
        assert final("always") == final(None)
        return check(source, SETUP + setup, **options)


@pytest.mark.parametrize("owner", DRAWS)
def test_each_distribution(owner):
    calls = [f"{owner}.{call}" for call in DRAWS[owner].split()]
    lines = [f"    d{k} = {call}" for k, call in enumerate(calls)]
    got = check_with_states("\n".join(["for i in range(301):", *lines]), emulate=False)
    assert not got.report.exits


@pytest.mark.parametrize("owner", ["rng", "legacy"])
def test_draws_by_library_call_and_with_weights(owner):
    calls = """choice(7,p=p) choice([2,4],p=[0.3,0.7]) choice(items) choice(x,3) choice(x,(2,2),p=p)
        choice(99,5,replace=False) permutation(i) permutation(table) shuffle(x) shuffle(table[1:])
        normal(x,p) poisson(x) gamma(2.0) vonmises(0,1,size=3) multinomial(i,p) dirichlet([1,2])
        multivariate_normal(x,np.eye(7),2) random() binomial(i,p)"""
    lines = [f"    d{k} = {owner}.{call}" for k, call in enumerate(calls.split())]
    assert not check_with_states("\n".join(["for i in range(2, 7):", *lines])).report.exits


def test_draws_from_sequences():
    source = """
        for i in range(1, 150, 7):
            own.shuffle(items)
            a, b = random.sample(range(2, 5 + 3 * i, 3), 2)
            c = random.sample(range(i), i // 6), own.sample(items, 3), own.choice(items)
            d = own.choices(items, k=2), own.choices([1, 2], [i, 0.5]), own.choice(range(i))
            e = own.choices(range(7), cum_weights=x, k=i % 3), own.choice("ACGT")
        """
    assert not check_with_states(source).report.exits


def test_a_restart_takes_back_the_draws_of_a_recursion():
    setup = """
def tree(depth, zero):
    return own.gauss(0, 1) / zero if depth == 0 else tree(depth - 1, 1) + tree(depth - 1, zero)
"""
    exits = "for i in range(9):\n    t = tree(6, 1) + i * 2**53 * (i == 5) * 2048 % 3"
    assert check_with_states(exits, setup, native=False).report.exits
    assert check_with_states("for i in range(9):\n    t = tree(4, 5 - i)", setup).error


def total(generator, count):
    t = 0
    for _ in range(count):
        t += generator.randint(0, 2**20)
    return t


def test_threads_share_out_one_stream():
    generator, totals, fast = np.random.RandomState(0), [], gm.jit(total, strict=True)
    threads = [
        threading.Thread(target=lambda: totals.append(fast(generator, 3_000_000))) for _ in "ab"
    ]
    fast(np.random.RandomState(0), 1)
    for thread in threads:
        thread.start()
    totals.append(total(generator, 100))
    for thread in threads:
        thread.join()
    assert sum(totals) == np.random.RandomState(0).randint(0, 2**20, 6_000_100).sum()


def test_many_small_calls_keep_the_spare_variate():
    source = """
        def step(t):
            return t * 0.5 + own.gauss(0, 1) * t**2 / (1 + t**2) + 1
        t = 0.0
        for _ in iter(range(201)):
            t = step(t) + len(str(own.gauss(0, 1) + own.gauss(0, 1)))
        """
    check_with_states(source, emulate=False, native=False)


@pytest.mark.parametrize(
    "draw",
    [
        "rng.integers(9) * rng.random(dtype=np.float32)",
        "legacy.permutation(999)[0] + rng.choice(7, p=p)",
        "legacy.randn() + twister.random(700)[5]",
        "own.gauss(0, 1) + own.random() + random.randrange(5)",
    ],
)
def test_an_exit_neither_repeats_nor_loses_a_draw(draw):
    source = f"""
        for i in range(330):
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
        for i in range(121):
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
        from fractions import Fraction
        draws = np.random.rand, np.random.randn, random.random
        results = [float(Fraction(total(draw))) for draw in draws]
        """
    assert check_with_states(source, native=False).report.kernel_calls >= 3


def test_other_generators_stay_in_python():
    derived = np.random.Generator(type("Own", (np.random.PCG64,), {})(0))
    patched = random.Random(0)
    patched.random = lambda: 0.5
    for generator in (derived, patched, random.SystemRandom()):
        assert "not compiled" in reason("t = g.uniform(0, 1)", g=generator)


ANTS = "class Ant:\n def __init__(self, k): self.k = k\nants = [Ant(k) for k in range(5)]\n"


@pytest.mark.parametrize("owner", ["rng", "legacy", "twister", "np.random"])
@pytest.mark.parametrize(
    "statement",
    [
        "OWNER.shuffle(x); OWNER.shuffle(x[::2]); OWNER.shuffle(x[:1])",
        "OWNER.shuffle(items); OWNER.shuffle(ants)",
        "OWNER.choice(ants).k += 1; OWNER.choice([ants[0], ants[3]], p=[0.2, 0.8]).k *= -1",
    ],
)
def test_shuffles_and_choices_of_objects(owner, statement):
    source = "for i in range(200): " + statement.replace("OWNER", owner)
    assert not check_with_states(source, ANTS, emulate=False).report.exits


def test_an_object_that_numpy_takes_apart_is_left_to_it():
    setup = ANTS + "Ant.__len__ = lambda _: 2; Ant.__getitem__ = lambda self, k: (self.k, 0)[k]"
    assert check_with_states("for i in range(3): r = rng.choice(ants)", setup, native=False).names


@pytest.mark.parametrize("trials", [0, 1, 7, 60, 200])
def test_legacy_binomial(trials):
    source = f"r = [np.random.binomial({trials}, i % 11 / 10) for i in range(500)]"
    check_with_states(source, emulate=False)


@pytest.mark.parametrize("bits", ["Philox", "SFC64"])
@pytest.mark.parametrize("owner", ["rng", "legacy"])
def test_every_bit_generator_is_rewound_at_an_exit(bits, owner):
    setup = f"{owner} = type({owner})(np.random.{bits}(3))"
    source = f"""
        for i in range(330):
            x[i % 7] += {owner}.choice(9) + {owner}.normal() + i * 2**53 * (i % 11 == 10) * 64 % 3
        """
    assert check_with_states(source, setup, emulate=False, native=False).report.exits


CHOICES = """choice(9,i%9,replace=False) choice(x,replace=False) choice(range(2,i+5),2,False)
    choice(x,i%5,p=p) choice(items,(2,2),p=p) permutation(i%9) permutation(items) shuffle(table)
    permutation(range(3)) permutation([i,2.5]) permutation(table)"""


@pytest.mark.parametrize(
    ("owner", "calls"),
    [
        ("rng", CHOICES),
        ("legacy", CHOICES),
        (
            "rng",
            """choice(table) choice(table.T,3,axis=1) choice(table,2,False) shuffle(table,axis=1)
            permutation(table,1) choice(20000,i+30,replace=False) integers(i,99,dtype=np.int32)
            integers(2**32-1,size=3,dtype="u4",endpoint=True) integers(5,dtype=int)
            uniform([0,0],[1,i])""",
        ),
        (
            "legacy",
            """gamma(0.1+i/10,2) gamma(1) standard_gamma(0.3) beta(0.5,0.1+i/20) beta(i+1,2)
            standard_exponential() randint(-5,i,dtype=np.int32) randint(9,dtype=np.int64)""",
        ),
    ],
)
def test_the_usual_arguments(owner, calls):
    lines = [f"    d{k} = {owner}.{call}" for k, call in enumerate(calls.split())]
    got = check_with_states("\n".join(["for i in range(60):", *lines]), emulate=False)
    assert not got.report.exits


@pytest.mark.parametrize(
    "call",
    [
        "rng.choice(5, i, replace=False)",
        "legacy.choice(5, i, replace=False)",
        "legacy.choice(x, axis=0)",
        "legacy.beta(4 - i, 1)",
        "rng.integers(2**31 - 4 + i, dtype=np.int32)",
        "rng.choice(7, 2, p=p * (i < 4))",
    ],
)
def test_a_bad_argument_of_the_usual_ones(call):
    assert check_with_states(f"for i in range(9):\n    t = {call}", native=False).error
