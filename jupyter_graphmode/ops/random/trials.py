"""Asks the installed libraries, once, whether they draw as native code assumes.

A release may change an algorithm, and a C compiler may contract `a * b + c` into one rounding.
"""

import functools
import hashlib
import math
import random
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.random import Generator, RandomState

from ..primitives.elementwise import fused

# What `RandomState` counts in: C's `long`, which has 32 bits on Windows.
LEGACY_INTEGER = RandomState(0).randint(2, size=1).dtype
# From NumPy 2.5, a sample without replacement is a view.
VIEWS_SAMPLES = np.random.default_rng(0).choice(9, 2, replace=False).base is not None

_DRAWS = 64
_CHANCES = [0.125, 0.5, 0.25, 0.125]


def _pythons_draws(r: random.Random) -> list[Any]:
    r.shuffle(shuffled := list(range(9)))
    return [
        *(*shuffled, r.random(), r.getrandbits(40), r.randrange(3, 1000), r.randint(1, 2**40)),
        *(r.uniform(1, 3), r.expovariate(2), r.gauss(), r.gauss(), r.normalvariate()),
        *(r.lognormvariate(0, 1), r.choice(range(7)), *r.choices(range(7), k=3)),
        *(*r.choices(range(4), _CHANCES, k=3), *r.sample(range(9), 4), *r.sample(range(999), 7)),
    ]


def _numpys_draws(r: Any) -> list[Any]:
    integers = r.randint if type(r) is RandomState else r.integers
    r.shuffle(shuffled := np.arange(9))
    return [
        *(*shuffled, *r.permutation(5), integers(3, 1000), *integers(2**40, size=2, dtype="i8")),
        *(r.random(), r.uniform(1, 3), r.normal(1, 2), r.exponential(2), r.choice(7)),
        *(r.choice(4, p=_CHANCES), *r.choice(4, 3, p=_CHANCES), *r.choice(99, 5, replace=False)),
    ]


_DIGESTS = {
    random.Random: "c184a047a0244c7d",
    Generator: "f6441f43a5b19623",
    RandomState: "6782f6d13601ef2d",
}


def digest_of(kind: type) -> str:
    """To six digits, which no C library changes."""
    draws = _pythons_draws if kind is random.Random else _numpys_draws
    generator = kind(np.random.PCG64(0) if kind is Generator else 0)
    numbers = [f"{number:.6g}" for _ in range(4) for number in draws(generator)]
    return hashlib.sha256(" ".join(numbers).encode()).hexdigest()[:16]


@functools.cache
def has_known_algorithms(kind: type) -> bool:
    return digest_of(kind) == _DIGESTS[kind]


def agree(kind: type, real: Callable[[Any], object], imitation: Callable[[Any], object]) -> bool:
    """Whether the two give the same bits from generators in the same state."""
    first, second = (kind(np.random.PCG64(0)) for _ in range(2))
    return all(real(first) == imitation(second) for _ in range(_DRAWS))


def _contraction(kind: type, real: Any, imitation: Callable[..., object]) -> bool | None:
    """Whether the library contracts. None if neither way gives its bits."""
    ways = {False: lambda x, y, z: x * y + z, True: fused}
    fitting = (
        is_so for is_so, way in ways.items() if agree(kind, real, functools.partial(imitation, way))
    )
    return next(fitting, None)


@functools.cache
def contracts_shifts(kind: type) -> bool | None:
    """In `loc + scale * z`."""
    return _contraction(
        kind, lambda r: r.normal(1.1, 0.3), lambda way, r: way(0.3, r.standard_normal(), 1.1)
    )


@functools.cache
def contracts_polar_method() -> bool | None:
    def pair(multiply_add: Any, r: RandomState) -> list[float]:
        x = y = square = 0.0
        while not 0 < square < 1:
            x, y = 2 * r.random() - 1, 2 * r.random() - 1
            square = multiply_add(x, x, y * y)
        return [math.sqrt(-2 * math.log(square) / square) * part for part in (y, x)]

    return _contraction(RandomState, lambda r: r.standard_normal(2).tolist(), pair)


@functools.cache
def is_faithful(model: Callable[..., object], name: str, *samples: tuple[float, ...]) -> bool:
    """Whether a model, run by Python, gives what the method of `RandomState` gives."""
    return agree(
        RandomState,
        lambda r: [getattr(r, name)(*sample) for sample in samples],
        lambda r: [model(r, *sample) for sample in samples],
    )
