"""The draws of NumPy's generators that have no native form, as library calls.

A library call must be pure. So each of these takes its generator from a draw of its own, which
keeps it in its place and has an exit rewind it like any other draw.
"""

import ctypes
import functools
import inspect
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.random import Generator, RandomState

from ...ir.errors import Declined
from ...ir.nodes import Node
from ...ir.types import INT
from ..builder import Builder
from ..containers.conversions import as_operand
from ..numpy.alternatives import or_else
from ..numpy.creation import checked_shape
from ..numpy.library import Extents, call_library
from ..numpy.operands import broadcast_shape, is_sequence, need_array, packed
from ..registry import defines, definition_of
from ..values import Display, ObjectRef, Value, is_array, is_none, is_scalar, refusal
from .streams import HANDING_OVER, draw, past_its_lock
from .trials import LEGACY_INTEGER

# Each gives numbers in the shape `size`, and warns of nothing.
_OF_COUNTS = """
    binomial geometric hypergeometric integers logseries negative_binomial poisson randint zipf
"""
_OF_FLOATS = """
    beta chisquare exponential f gamma gumbel laplace logistic lognormal noncentral_chisquare
    noncentral_f normal pareto power rayleigh standard_cauchy standard_exponential standard_gamma
    standard_t triangular uniform vonmises wald weibull
"""


class _Method:
    """Takes the generator's `id`. The trial call, which comes first, uses a spare generator."""

    def __init__(self, kind: type, name: str, fixed: Mapping[str, object]) -> None:
        self.__name__, self.fixed = name, fixed
        self.spare: object = kind(np.random.PCG64(0))

    def __call__(self, identity: int, /, *args: Any, **keywords: Any) -> Any:
        generator = self.spare or ctypes.cast(identity, ctypes.py_object).value
        with past_its_lock(generator) as usable:
            return getattr(usable, self.__name__)(*args, **self.fixed, **keywords)


def _call(
    b: Builder,
    owner: Value,
    name: str,
    args: Sequence[Value],
    keywords: Mapping[str, Value],
    shape: Extents | None = None,
    like: Any = None,
    **fixed: object,
) -> Value:
    identity = draw(b, owner, HANDING_OVER, INT)
    method, shapes = _Method(owner.kind, name, fixed), [] if shape is None else [shape]
    result = call_library(b, method, (identity, *args), keywords, shapes=shapes, like=like)
    method.spare = None
    return result


def _numbers(name: str, b: Builder, owner: Value, /, *args: Value, **keywords: Value) -> Value:
    if not isinstance(owner, ObjectRef) or owner.kind not in (Generator, RandomState):
        raise refusal(f"`{name}` of", owner)
    try:
        given = inspect.signature(getattr(owner.kind, name)).bind(owner, *args, **keywords)
    except (TypeError, ValueError):
        raise Declined(f"`{name}` is not compiled with these arguments") from None
    size = given.arguments.pop("size", None)
    parameters = (packed(b, one) if is_sequence(one) else one for one in given.arguments.values())
    arrays = list(filter(is_array, parameters))
    shape = broadcast_shape(b, arrays) if is_none(size) and arrays else _leading(b, size)
    number = int if name in _OF_COUNTS.split() else float
    like = (
        _sample(len(shape), counting_dtype(owner) if number is int else float)
        if shape
        else number(0)
    )
    is_by_trial = name == "integers" or "dtype" in given.arguments
    return _call(b, owner, name, args, keywords, shape, None if is_by_trial else like)


def counting_dtype(owner: Value) -> np.dtype[Any]:
    return LEGACY_INTEGER if getattr(owner, "kind", None) is RandomState else INT.dtype


def _sample(rank: int, dtype: Any) -> Any:
    return np.zeros((3,) * rank, dtype)


def positions(b: Builder, owner: Value, count: Node, size: Value, replace: Value, p: Value) -> Node:
    """`choice` from `range(count)`, with a size."""
    shape, args = checked_shape(b, size), (count, size, replace, p)
    if not shape:
        raise Declined("`choice` of a 0-d array is not compiled")
    like = _sample(len(shape), counting_dtype(owner))
    return need_array(_call(b, owner, "choice", args, {}, shape, like))


def _leading(b: Builder, size: Value) -> list[Node]:
    return [] if is_none(size) else checked_shape(b, size)


def _length(b: Builder, vector: Value) -> Node:
    if is_array(vector) and len(vector.shape) != 1:
        raise Declined("this draw is compiled for a vector of parameters")
    return vector.shape[0] if is_array(vector) else b.integer(len(vector), "a length")


def _vector(b: Builder, value: Value) -> Value:
    value = as_operand(b, value)
    if not is_array(value) and not (type(value) in (tuple, Display) and all(map(is_scalar, value))):
        raise refusal("a draw with", value, "make it an array")
    return value


@defines(Generator.multinomial, RandomState.multinomial)
def multinomial(b: Builder, owner: Value, /, n: Value, pvals: Value, size: Value = None) -> Value:
    args = b.integer(n, "the number of trials"), _vector(b, pvals), size
    shape = [*_leading(b, size), _length(b, args[1])]
    like = _sample(len(shape), counting_dtype(owner))
    return _call(b, owner, "multinomial", args, {}, shape, like)


@defines(Generator.dirichlet, RandomState.dirichlet)
def dirichlet(b: Builder, owner: Value, /, alpha: Value, size: Value = None) -> Value:
    args = _vector(b, alpha), size
    return _call(b, owner, "dirichlet", args, {}, [*_leading(b, size), _length(b, args[0])])


@defines(Generator.multivariate_normal, RandomState.multivariate_normal)
def multivariate_normal(
    b: Builder, owner: Value, /, mean: Value, cov: Value, size: Value = None
) -> Value:
    """It raises where it would warn, so that the warning comes from the user's own line."""
    args = _vector(b, mean), cov, size
    shape = [*_leading(b, size), _length(b, args[0])]
    like = _sample(len(shape), np.float64)
    return _call(b, owner, "multivariate_normal", args, {}, shape, like, check_valid="raise")


def complete_definitions() -> None:
    """Have NumPy make each draw that the definitions so far do not."""
    for kind in (Generator, RandomState):
        for name in filter(functools.partial(hasattr, kind), (_OF_COUNTS + _OF_FLOATS).split()):
            method = getattr(kind, name)
            native, by_library = definition_of(method), functools.partial(_numbers, name)
            defines(method)(or_else(native, by_library) if native else by_library)
