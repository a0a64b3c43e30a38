"""Draws from `random.Random` and the functions of `random`, by CPython's algorithms."""

import functools
import math
import random
from collections.abc import Callable
from random import Random

import numpy as np

from ...ir.errors import Declined
from ...ir.nodes import Node
from ...ir.types import FLOAT, INT
from ..builder import Builder
from ..models import random_models as models
from ..numpy.operands import require_between
from ..primitives import elementwise as e
from ..python.numbers import arithmetic
from ..python.real_math import real_scalar
from ..python.sequences import get_item, length
from ..registry import defines, with_containers
from ..scalar_builder import Float
from ..values import Display, HeapRef, ObjectRef, Range, Static, Value, is_none, literal, refusal
from .streams import distribution, draw

_TWISTER = "{state}, {position}"
_UNIFORM = distribution("random", f"twister_double({_TWISTER})", 50, Random.random)
_BITS = distribution("getrandbits", f"twister_bits({_TWISTER}, {{0}})", 70, Random.getrandbits)
_BELOW = distribution("randbelow", f"twister_below({_TWISTER}, {{0}})", 400, Random.randrange)
_NORMAL = distribution("normalvariate", f"ratio_normal({_TWISTER})", 400, Random.normalvariate)
_GAUSS = distribution("gauss", f"paired_normal({_TWISTER}, {{spare}})", 300, Random.gauss)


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


@defines(models.item_of)
@with_containers
def item_of(b: Builder, population: Value, position: Value, /) -> Value:
    if isinstance(population, Range):
        return b.index(e.ADD, population.start, b.index(e.MULTIPLY, population.step, position))
    return get_item(b, as_items(population), position)


def as_items(population: Value) -> Value:
    return tuple(population) if isinstance(population, Display) else population


def _need_sequence(population: Value, *others: type) -> Value:
    kind = population.kind if isinstance(population, HeapRef | ObjectRef) else type(population)
    is_text = isinstance(population, Static) and type(population.value) is str
    if kind not in (list, tuple, str, Display, Range, *others) and not is_text:
        raise refusal("a draw from", population, "use a list")
    return as_items(population)


@defines(Random.choice)
@with_containers
def choice(b: Builder, owner: Value, /, seq: Value) -> Value:
    items = _need_sequence(seq, Node)
    return item_of(b, items, from_range(b, owner, length(b, items)))


@defines(Random.choices)
@with_containers
def choices(
    b: Builder,
    owner: Value,
    /,
    population: Value,
    weights: Value = None,
    *,
    cum_weights: Value = None,
    k: Value = 1,
) -> Value:
    items, count = _need_sequence(population, Node), b.integer(k, "`k`")
    if is_none(weights) and is_none(cum_weights):
        return b.call(models.even_choices, owner, items, count)
    if is_none(weights) == is_none(cum_weights):
        raise Declined("`choices` is given both kinds of weights")
    if is_none(cum_weights):
        cum_weights = b.call(models.running_totals, _need_sequence(weights, Node))
    return b.call(models.weighted_choices, owner, items, _need_sequence(cum_weights, Node), count)


@defines(Random.sample)
@with_containers
def sample(b: Builder, owner: Value, /, population: Value, k: Value) -> Value:
    return b.call(models.sample, owner, _need_sequence(population), b.integer(k, "`k`"))


@defines(Random.shuffle)
@with_containers
def shuffle(b: Builder, owner: Value, /, x: Value) -> Value:
    return b.call(models.shuffle, owner, x)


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


@defines(Random.gauss)
def gauss(b: Builder, owner: Value, /, mu: Value = None, sigma: Value = None) -> Node:
    return _scaled(b, draw(b, owner, _GAUSS, FLOAT), mu, sigma)
