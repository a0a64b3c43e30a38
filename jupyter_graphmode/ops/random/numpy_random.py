"""Draws from `np.random.Generator`, `RandomState` and the functions of `np.random`.

They call the C functions that NumPy's own methods call, which it exports for such use.
"""

import ctypes
import functools
import inspect
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.random import Generator, RandomState

from ...ir.errors import Declined
from ...ir.nodes import Node
from ...ir.types import FLOAT, INT, ScalarType
from ..builder import Builder
from ..models import random_models
from ..numpy import operands as o
from ..numpy.creation import checked_shape
from ..numpy.ufuncs import apply_ufunc
from ..primitives import elementwise as e
from ..python.real_math import real_argument
from ..registry import defines
from ..scalar_builder import Float, Test
from ..values import Value, is_array, is_none, literal
from . import library_draws, trials
from .streams import (
    Distribution,
    Stream,
    algorithm_of,
    distribution,
    draw,
    steps_pcg_as_expected,
    stream_of,
)

_BAD_PARAMETER = "a parameter of a random draw is out of range"
_UNKNOWN_ROUNDING = "this build of NumPy rounds this draw in an unknown way"
_FLOAT32 = ScalarType(np.dtype(np.float32))


@functools.cache
def _address(name: str) -> int:
    library = ctypes.CDLL(sys.modules[Generator.__module__].__file__)
    return ctypes.cast(getattr(library, f"random_{name}", 0), ctypes.c_void_p).value or 0


def _fetch_address(_: object, name: str) -> int:
    return _address(name)


@functools.cache
def _exported(name: str, arity: int, result: np.dtype[Any], nanoseconds: int) -> Distribution:
    def one(generator: Any, address: int, *parameters: Any) -> Any:
        bits = generator._bit_generator.ctypes.bit_generator
        kinds = [np.ctypeslib.as_ctypes_type(np.asarray(one).dtype) for one in parameters]
        prototype = ctypes.CFUNCTYPE(np.ctypeslib.as_ctypes_type(result), ctypes.c_void_p, *kinds)
        return prototype(address)(bits, *parameters)

    arguments = "".join(f" {{{k + 1}}}," for k in range(arity))
    source = f"call_address({{0}}, ({{bit_generator}},{arguments}), {result})"
    return distribution(name, source, nanoseconds, one)


def _call(
    b: Builder,
    owner: Value,
    name: str,
    type: ScalarType,
    size: Value,
    *parameters: Node,
    nanoseconds: int = 0,
) -> Node:
    if not _address(name):
        raise Declined("this build of NumPy does not export its distributions")
    address = b.entry.load(None, _fetch_address, name, name)
    nanoseconds = nanoseconds or (1500 if type.dtype.kind == "i" else 400)
    what = _exported(name, len(parameters), type.dtype, nanoseconds)
    return draw(b, owner, what, type, [address, *parameters], _shape(b, size))


def _shape(b: Builder, size: Value) -> Sequence[Node]:
    return () if is_none(size) else checked_shape(b, size)


def _float_draw(
    name: str, b: Builder, owner: Value, /, size: Value = None, dtype: Value = None
) -> Node:
    wanted = o.dtype_argument(b, dtype)
    if wanted == np.float32:
        result = _call(b, owner, f"{name}_f", _FLOAT32, size)
        return result if result.is_array else b.convert(result, FLOAT)
    if wanted != np.float64:
        raise Declined(f"a draw of {wanted} is not compiled")
    return (
        _standard_uniform(b, owner, size)
        if name == _UNIFORM
        else _call(b, owner, name, FLOAT, size)
    )


def _standard_uniform(b: Builder, owner: Value, size: Value) -> Node:
    """Inline for the usual generators, since a call costs a loop its registers."""
    algorithm = algorithm_of(b, owner)
    if algorithm is np.random.MT19937:
        return draw(b, owner, _TWISTER_UNIFORM, FLOAT, [], _shape(b, size))
    if algorithm is np.random.PCG64 and steps_pcg_as_expected():
        return draw(b, owner, _PCG_UNIFORM, FLOAT, [], _shape(b, size))
    return _call(b, owner, _UNIFORM, FLOAT, size)


_UNIFORM = "standard_uniform"
_PCG_UNIFORM, _TWISTER_UNIFORM = (
    distribution(_UNIFORM, source, 400, lambda generator: generator.random())
    for source in ("pcg_double({state})", "twister_double({state}, {position})")
)

defines(Generator.random)(functools.partial(_float_draw, _UNIFORM))
defines(Generator.standard_normal)(functools.partial(_float_draw, "standard_normal"))
defines(Generator.standard_exponential)(functools.partial(_float_draw, "standard_exponential"))


def _parameter(b: Builder, value: Value, default: float) -> Float:
    return Float.of(b, default) if value is None else real_argument(b, value)


def _is_unsigned(x: Float) -> Test:
    return Float.of(x.b, 1).apply(e.COPYSIGN, x) > 0


@defines(Generator.uniform, RandomState.uniform)
def uniform(
    b: Builder, owner: Value, /, low: Value = None, high: Value = None, size: Value = None
) -> Node:
    start = _parameter(b, low, 0)
    width = _parameter(b, high, 1) - start
    (width.is_finite() & (_is_unsigned(width) | _is_legacy(b, owner))).require(_BAD_PARAMETER)
    return _call(b, owner, "uniform", FLOAT, size, start.node, width.node)


def _is_legacy(b: Builder, owner: Value) -> Test:
    return Test(b, literal(getattr(owner, "kind", None) is RandomState))


@defines(Generator.normal)
def normal(
    b: Builder, owner: Value, /, loc: Value = None, scale: Value = None, size: Value = None
) -> Node:
    return _shifted_normal(
        b, owner, functools.partial(_float_draw, "standard_normal"), loc, scale, size
    )


def _known(verdict: bool | None) -> bool:
    if verdict is None:
        raise Declined(_UNKNOWN_ROUNDING)
    return verdict


def _counts(b: Builder, owner: Value, drawn: Node) -> Node:
    """An array of them has the dtype in which its generator counts."""
    is_narrowed = drawn.is_array and drawn.dtype == INT.dtype
    return o.as_dtype(b, drawn, library_draws.counting_dtype(owner)) if is_narrowed else drawn


def _shifted_normal(
    b: Builder, owner: Value, standard: Any, loc: Value, scale: Value, size: Value
) -> Node:
    spread = _parameter(b, scale, 1)
    _is_unsigned(spread).require(_BAD_PARAMETER)
    kind = RandomState if standard is legacy_standard_normal else Generator
    is_contracted = _known(trials.contracts_shifts(kind))
    if is_array(loc) and is_none(size) and len(loc.shape) == 1 and loc.dtype.kind != "c":
        centre, size = o.as_dtype(b, loc, FLOAT.dtype), loc.shape
    else:
        centre = _parameter(b, loc, 0).node
    z = standard(b, owner, size)
    if not z.is_array:
        return Float(b, centre).plus_product(spread, Float(b, z), is_contracted).node
    if is_contracted:
        return o.map_elements(b, e.FMA, FLOAT.dtype, spread.node, z, centre)
    return apply_ufunc(np.add, b, centre, apply_ufunc(np.multiply, b, spread.node, z))


# What each parameter must be, its name, and its default if it has one.
_ANY, _UNSIGNED, _POSITIVE = (lambda x: x.equals(x), _is_unsigned, lambda x: x > 0)
_LOCATED = (("loc", _ANY, 0), ("scale", _UNSIGNED, 1))
_MAX_MEAN = np.iinfo(trials.LEGACY_INTEGER).max / 10
_SHARED_WITH_LEGACY = ("laplace", "logistic", "gumbel", "poisson")
_BY_TABLE: dict[str, tuple[ScalarType, Sequence[tuple[str, Any, float | None]]]] = {
    "beta": (FLOAT, (("a", _POSITIVE, None), ("b", _POSITIVE, None))),
    "chisquare": (FLOAT, (("df", _POSITIVE, None),)),
    "exponential": (FLOAT, (("scale", _UNSIGNED, 1),)),
    "gamma": (FLOAT, (("shape", _UNSIGNED, None), ("scale", _UNSIGNED, 1))),
    "geometric": (INT, (("p", lambda p: (p > 0) & (p <= 1), None),)),
    "gumbel": (FLOAT, _LOCATED),
    "laplace": (FLOAT, _LOCATED),
    "logistic": (FLOAT, _LOCATED),
    "lognormal": (FLOAT, (("mean", _ANY, 0), ("sigma", _UNSIGNED, 1))),
    "pareto": (FLOAT, (("a", _POSITIVE, None),)),
    "poisson": (INT, (("lam", lambda lam: _is_unsigned(lam) & (lam < _MAX_MEAN), 1),)),
    "rayleigh": (FLOAT, (("scale", _UNSIGNED, 1),)),
    "standard_cauchy": (FLOAT, ()),
    "standard_t": (FLOAT, (("df", _POSITIVE, None),)),
    "weibull": (FLOAT, (("a", _UNSIGNED, None),)),
}


def _define_by_table(name: str) -> None:
    type, rules = _BY_TABLE[name]
    either, only = inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.POSITIONAL_ONLY
    defaults = {key: inspect.Parameter.empty if given is None else None for key, _, given in rules}
    signature = inspect.Signature(
        [inspect.Parameter(key, only) for key in ("builder", "owner")]
        + [inspect.Parameter(k, either, default=v) for k, v in (defaults | {"size": None}).items()]
    )

    def definition(b: Builder, owner: Value, /, *args: Value, **keywords: Value) -> Node:
        given, parameters = signature.bind(b, owner, *args, **keywords).arguments, []
        for key, is_valid, default in rules:
            parameters.append(_parameter(b, given.get(key), default or 0))
            is_valid(parameters[-1]).require(_BAD_PARAMETER)
        drawn = _call(b, owner, name, type, given.get("size"), *(one.node for one in parameters))
        return _counts(b, owner, drawn)

    vars(definition)["__signature__"] = signature
    classes = (Generator, RandomState) if name in _SHARED_WITH_LEGACY else (Generator,)
    defines(*(getattr(kind, name) for kind in classes))(definition)


for _name in _BY_TABLE:
    _define_by_table(_name)

_BINOMIAL = distribution(
    "binomial",
    "call_address({0}, ({bit_generator}, {1}, {2}, zeroed_scratch()), int64)",
    800,
    lambda generator, _, p, n: generator.binomial(n, p),
)


@defines(Generator.binomial)
def binomial(b: Builder, owner: Value, /, n: Value, p: Value, size: Value = None) -> Node:
    count, chance = b.integer(n, "the number of trials"), real_argument(b, p)
    ((Float.of(b, count) >= 0) & (chance >= 0) & (chance <= 1)).require(_BAD_PARAMETER)
    if not _address("binomial"):
        raise Declined("this build of NumPy does not export its distributions")
    address = b.entry.load(None, _fetch_address, "binomial", "binomial")
    return draw(b, owner, _BINOMIAL, INT, [address, chance.node, count], _shape(b, size))


def bounded(
    b: Builder, owner: Value, low: Value, high: Value, size: Value, is_closed: bool
) -> Node:
    low, high = (0, low) if is_none(high) else (low, high)
    start, stop = (b.integer(end, "a bound of a random integer") for end in (low, high))
    b.guard(b.test(e.LESS_EQUAL if is_closed else e.LESS, start, stop), _BAD_PARAMETER)
    span = b.index(e.SUBTRACT, b.index(e.SUBTRACT, stop, start), int(not is_closed))
    by_masking = b.convert(_is_legacy(b, owner).node, INT)
    mask = span
    for shift in (1, 2, 4, 8, 16, 32):
        mask = b.index(e.OR, mask, b.index(e.RIGHT_SHIFT, mask, shift))
    return _call(b, owner, "bounded_uint64", INT, size, start, span, mask, by_masking)


@defines(Generator.integers)
def integers(
    b: Builder,
    owner: Value,
    /,
    low: Value,
    high: Value = None,
    size: Value = None,
    dtype: Value = np.int64,
    endpoint: Value = False,
) -> Node:
    """A dtype of 32 bits takes the same draws as one of 64. Narrower ones share a word."""
    wanted, is_closed = o.dtype_argument(b, dtype), o.flag_argument(b, endpoint, "endpoint")
    if wanted.kind not in "iu" or wanted.itemsize < 4:
        raise Declined(f"a draw of {wanted} is not compiled")
    if wanted != INT.dtype:
        for end in (low,) if is_none(high) else (low, high):
            o.fit_scalar(b, b.integer(end, "a bound of a random integer"), wanted)
    result = bounded(b, owner, low, high, size, is_closed)
    if result.is_array:
        return o.as_dtype(b, result, wanted)
    return result if b.static(dtype, "the dtype") is int else b.convert(result, wanted)


@defines(RandomState.randint)
def legacy_integers(
    b: Builder,
    owner: Value,
    /,
    low: Value,
    high: Value = None,
    size: Value = None,
    dtype: Value = int,
) -> Node:
    if b.static(dtype, "the dtype") is not int:
        return integers(b, owner, low, high, size, dtype)
    drawn = integers(b, owner, low, high, size, library_draws.counting_dtype(owner).type)
    return drawn if drawn.is_array else b.convert(drawn, INT)


@defines(random_models.position_up_to)
def _position_up_to(b: Builder, owner: Value, last: Node, /) -> Node:
    if stream_of(b, owner)[1] == "twister":
        b.guard(b.test(e.LESS, last, 2**32), "a huge array is shuffled")
        return draw(b, owner, _TWISTER_INTERVAL, INT, [last])
    return _call(b, owner, "interval", INT, None, last, nanoseconds=_SWAP_NANOSECONDS)


def _interval(generator: Any, last: int) -> Any:
    exported = _exported("interval", 1, INT.dtype, _SWAP_NANOSECONDS).scalar
    assert exported.evaluate
    stream = id(generator), *[0] * (len(Stream._fields) - 1)
    return exported.evaluate(Node(exported, type=INT), *stream, _address("interval"), last)


_SWAP_NANOSECONDS = -300  # NumPy's loop is C, which takes back the estimate for four subscripts
_TWISTER_INTERVAL = distribution(
    "interval", "twister_interval({state}, {position}, {0})", _SWAP_NANOSECONDS, _interval
)


# `RandomState` keeps to older algorithms, and NumPy does not export those.

_LEGACY_NORMAL = distribution(
    "legacy_normal",
    "polar_normal({bit_generator}, {spare}, {0})",
    400,
    lambda generator, _: generator.standard_normal(),
)
_LEGACY_EXPONENTIAL = distribution(
    "legacy_exponential",
    "{0} * -libm('log', (1.0 - next_double({bit_generator}),))",
    600,
    RandomState.exponential,
)


@defines(RandomState.random, RandomState.random_sample)
def legacy_uniform(b: Builder, owner: Value, /, size: Value = None) -> Node:
    return _standard_uniform(b, owner, size)


@defines(RandomState.standard_normal)
def legacy_standard_normal(b: Builder, owner: Value, /, size: Value = None) -> Node:
    is_contracted = literal(_known(trials.contracts_polar_method()))
    return draw(b, owner, _LEGACY_NORMAL, FLOAT, [is_contracted], _shape(b, size))


defines(RandomState.rand)(lambda b, owner, /, *shape: legacy_uniform(b, owner, shape or None))
defines(RandomState.randn)(
    lambda b, owner, /, *shape: legacy_standard_normal(b, owner, shape or None)
)


@defines(RandomState.normal)
def legacy_normal(
    b: Builder, owner: Value, /, loc: Value = None, scale: Value = None, size: Value = None
) -> Node:
    return _shifted_normal(b, owner, legacy_standard_normal, loc, scale, size)


@defines(RandomState.exponential)
def legacy_exponential(
    b: Builder, owner: Value, /, scale: Value = None, size: Value = None
) -> Node:
    mean = _parameter(b, scale, 1)
    _is_unsigned(mean).require(_BAD_PARAMETER)
    return draw(b, owner, _LEGACY_EXPONENTIAL, FLOAT, [mean.node], _shape(b, size))


def _model(model: Any, name: str, *samples: tuple[float, ...]) -> Any:
    if not trials.is_faithful(model, name, *samples):
        raise Declined(_UNKNOWN_ROUNDING)
    return model


@defines(RandomState.binomial)
def legacy_binomial(b: Builder, owner: Value, /, n: Value, p: Value) -> Value:
    """For a mean of up to 30, where NumPy goes by inversion."""
    model = _model(random_models.binomial_by_inversion, "binomial", (20, 0.3), (40, 0.9))
    count, chance = b.integer(n, "the number of trials"), real_argument(b, p).node
    o.fit_scalar(b, count, trials.LEGACY_INTEGER)
    examples = b.example(count), b.example(chance)
    if examples[0] is None or examples[0] * min(p := examples[1] or 0.5, 1 - p) > 30:
        raise Declined("the mean of a binomial draw may be large")
    return b.call(model, owner, count, chance)


@defines(RandomState.standard_exponential)
def legacy_standard_exponential(b: Builder, owner: Value, /, size: Value = None) -> Node:
    return legacy_exponential(b, owner, size=size)


@defines(RandomState.standard_gamma)
def legacy_standard_gamma(b: Builder, owner: Value, /, shape: Value) -> Value:
    model = _model(random_models.legacy_gamma, "standard_gamma", (0.4,), (2.5,))
    return b.call(model, owner, real_argument(b, shape).node)


@defines(RandomState.gamma)
def legacy_gamma(b: Builder, owner: Value, /, shape: Value, scale: Value = None) -> Node:
    factor = _parameter(b, scale, 1)
    _is_unsigned(factor).require(_BAD_PARAMETER)
    return (factor * Float(b, legacy_standard_gamma(b, owner, shape))).node


@defines(RandomState.beta)
def legacy_beta(b_: Builder, owner: Value, /, a: Value, b: Value) -> Value:
    model = _model(random_models.legacy_beta, "beta", (0.4, 0.7), (2.5, 0.7))
    return b_.call(model, owner, *(real_argument(b_, x).node for x in (a, b)))


library_draws.complete_definitions()
