"""Draws from `random.Random` and the functions of `random`, by CPython's algorithms."""

import functools
import math
import random
from collections.abc import Callable
from random import Random

import numpy as np

from ..ir.errors import Declined
from ..ir.nodes import Node
from ..ir.types import FLOAT, INT
from . import elementwise as e
from .arrays import require_between
from .builder import Builder
from .formulas import Float
from .numbers import arithmetic
from .real_math import real_scalar
from .registry import defines
from .sequences import get_item, length
from .streams import distribution, draw, stream_of
from .values import Loaded, Value, is_none, literal

_TWISTER = "{state}, {position}"
_UNIFORM = distribution("random", f"twister_double({_TWISTER})", 50, Random.random)
_BITS = distribution("getrandbits", f"twister_bits({_TWISTER}, {{0}})", 70, Random.getrandbits)
_BELOW = distribution("randbelow", f"twister_below({_TWISTER}, {{0}})", 400, Random.randrange)
_NORMAL = distribution("normalvariate", f"ratio_normal({_TWISTER})", 400, Random.normalvariate)
GAUSS = distribution("gauss", f"paired_normal({_TWISTER}, {{spare}})", 300, Random.gauss)


@defines(Random.random)
def fraction(b: Builder, owner: Value, /) -> Node:
    return draw(b, owner, _UNIFORM, FLOAT)


@defines(Random.getrandbits)
def bits(b: Builder, owner: Value, count: Value, /) -> Node:
    width = b.integer(count, "the number of bits")
    require_between(b, width, 1, 63, "a random integer has no bits, or more than 63")
    return draw(b, owner, _BITS, INT, [width])


def _shared(_: object, __: None) -> object:
    return random.random.__self__  # type: ignore[attr-defined]


def _of_the_module(definition: Callable[..., Node], b: Builder, /, *args: Value) -> Node:
    if len(args) != (definition is bits):
        raise Declined("the arguments do not fit the function")
    return definition(b, b.entry.load(None, _shared, None, "random"), *args)


# These two are built-in methods, which unlike the others do not say whose they are.
defines(random.random)(functools.partial(_of_the_module, fraction))
defines(random.getrandbits)(functools.partial(_of_the_module, bits))


def _affine(b: Builder, offset: Value, left: Value, right: Value) -> Node:
    return arithmetic(np.add, b, real_scalar(offset), arithmetic(np.multiply, b, left, right))


@defines(Random.uniform)
def uniform(b_: Builder, owner: Value, /, a: Value, b: Value) -> Node:
    return _affine(b_, a, arithmetic(np.subtract, b_, real_scalar(b), a), fraction(b_, owner))


@defines(Random.randrange)
def from_range(b: Builder, owner: Value, /, start: Value, stop: Value = None) -> Node:
    start, stop = (0, start) if is_none(stop) else (start, stop)
    low, high = (b.integer(end, "a bound of a random integer") for end in (start, stop))
    count = arithmetic(np.subtract, b, high, low)
    b.guard(b.test(e.GREATER, count, 0), "a range to draw from is empty")
    return b.index(e.ADD, low, draw(b, owner, _BELOW, INT, [count]))


@defines(Random.randint)
def between(b_: Builder, owner: Value, /, a: Value, b: Value) -> Node:
    if real_scalar(b).dtype != INT.dtype:  # a narrow one wraps, or not, by Python's version
        raise Declined("`randint` is compiled for 64-bit integers")
    return from_range(b_, owner, a, arithmetic(np.add, b_, b_.integer(b, ""), literal(1)))


@defines(Random.choice)
def choice(b: Builder, owner: Value, /, seq: Value) -> Value:
    return get_item(b, seq, from_range(b, owner, length(b, seq)))


@defines(Random.expovariate)
def exponential(b: Builder, owner: Value, /, lambd: Value) -> Node:
    waited = -(1 - Float(b, fraction(b, owner))).libm(math.log)
    return arithmetic(np.divide, b, waited.node, real_scalar(lambd))


def _scaled(b: Builder, z: Node, mu: Value, sigma: Value) -> Node:
    spread = literal(1.0) if sigma is None else real_scalar(sigma)
    return _affine(b, literal(0.0) if mu is None else mu, z, spread)


@defines(Random.normalvariate)
def normal(b: Builder, owner: Value, /, mu: Value = None, sigma: Value = None) -> Node:
    return _scaled(b, draw(b, owner, _NORMAL, FLOAT), mu, sigma)


@defines(Random.lognormvariate)
def lognormal(b: Builder, owner: Value, /, mu: Value, sigma: Value) -> Node:
    return Float.of(b, normal(b, owner, mu, sigma)).libm(math.exp).finite().node


def _keeps_spare(_: object, __: None) -> None:
    """A fetch that only marks its generator among the sources."""


@defines(Random.gauss)
def gauss(b: Builder, owner: Value, /, mu: Value = None, sigma: Value = None) -> Node:
    identity, sources = stream_of(b, owner)[0].identity, b.entry.signature.sources
    b.entry.load(owner.source, _keeps_spare, None)
    # The spare is a copy, so two names for one generator must go through one of them.
    source = next(one.parent for one in sources if one.fetch is _keeps_spare)
    assert source is not None
    first = Loaded(source, Random)
    if b.entry.objects[source] is not b.entry.objects[owner.source]:
        raise Declined("`gauss` is compiled for one generator at a time", "use `normalvariate`")
    if source != owner.source:
        is_same = b.test(e.EQUAL, identity, stream_of(b, first)[0].identity)
        b.guard(is_same, "`gauss` is called on a second generator")
    return _scaled(b, draw(b, first, GAUSS, FLOAT), mu, sigma)
