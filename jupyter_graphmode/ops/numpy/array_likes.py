"""Lets the functions that start with `asarray` take lists, tuples, ranges and 0-d arrays."""

import functools
import inspect
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..builder import Builder
from ..registry import ARRAY_METHODS, Definition, defines, definition_of, with_containers
from ..values import Range, Static, Value, is_scalar, refusal
from . import components, diagonals, factorisations, grids, native_forms, products, scans, searching  # noqa: F401  # noqa: F401
from .indexing import WHOLE, get_item
from .operands import is_sequence, packed, readable
from .zero_rank import ZeroRank

# By how many of the first arguments are arrays.
_NAMES = {
    1: """
        all amax amin any argmax argmin argsort argwhere around atleast_1d atleast_2d average
        bincount broadcast_to copy count_nonzero cumprod cumsum delete diag diff empty_like
        expand_dims fft.fft fft.ifft fft.rfft flatnonzero flip full_like histogram linalg.cholesky
        linalg.det linalg.eig linalg.eigh linalg.eigvals linalg.inv linalg.norm max mean median min
        nanmax nanmean nanmin nanstd nansum ndim nonzero ones_like percentile prod ptp quantile
        ravel repeat reshape roll rot90 round shape size sort squeeze std sum tile trace transpose
        unique var zeros_like
    """,
    2: """
        allclose append array_equal convolve corrcoef cov cross digitize dot inner isclose isin
        linalg.solve outer polyfit polyval searchsorted take trapezoid vdot
    """,
    3: "clip interp where",
}
_ARRAY_KEYWORDS = ("weights", "xp", "fp", "a_min", "a_max")
_VIEWING = ("atleast_1d", "atleast_2d", "ravel")
# These do with a number what they do with a vector of it, if it comes with so many arguments.
_OF_ONE_ELEMENT = {
    **dict.fromkeys(
        [
            "all",
            "any",
            "argmax",
            "argmin",
            "atleast_1d",
            "atleast_2d",
            "max",
            "mean",
            "min",
            "ravel",
        ],
        1,
    ),
    **dict.fromkeys(
        ["amax", "amin", "count_nonzero", "cumsum", "norm", "prod", "std", "sum", "var"], 1
    ),
    **dict.fromkeys(("repeat", "tile"), 2),
}


def as_numbers(b: Builder, value: Value) -> Value:
    """Any other value stays as it is, for the definition to refuse."""
    value = readable(value, b)
    is_container = getattr(value, "kind", None) in (list, tuple) or isinstance(value, Range)
    return b.call(Static(np.asarray), value) if is_container or is_sequence(value) else value


def _converting(definition: Definition, name: str, count: int) -> Definition:
    def converted(b: Builder, /, *given: Value, **keywords: Value) -> Value:
        if name in _VIEWING and isinstance(given[0], ZeroRank):
            raise refusal("a view of", given[0])
        args: Sequence[Value] = [*(as_numbers(b, one) for one in given[:count]), *given[count:]]
        if _OF_ONE_ELEMENT.get(name) == len(args) and not keywords and is_scalar(args[0]):
            args = [get_item(b, packed(b, (args[0],)), WHOLE), *args[1:]]
        for key in filter(keywords.__contains__, _ARRAY_KEYWORDS):
            keywords[key] = as_numbers(b, keywords[key])
        return definition(b, *args, **keywords)

    vars(converted)["__signature__"] = inspect.signature(definition)
    return with_containers(converted)


def take_array_likes(function: Any, count: int) -> None:
    definition = definition_of(function)
    assert definition, function
    defines(function)(_converting(definition, function.__name__, count))


for _count, _names in _NAMES.items():
    for _name in _names.split():
        take_array_likes(functools.reduce(getattr, _name.split("."), np), _count)
for _function in {one for one in vars(np).values() if isinstance(one, np.ufunc)}:
    if definition_of(_function):
        take_array_likes(_function, _function.nin)
for _name in ARRAY_METHODS.keys() & _OF_ONE_ELEMENT:
    ARRAY_METHODS[_name] = _converting(ARRAY_METHODS[_name], _name, 0)
for _name, _count in (("dot", 2), ("clip", 3)):
    ARRAY_METHODS[_name] = _converting(ARRAY_METHODS[_name], _name, _count)
