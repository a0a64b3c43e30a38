"""Drives everything in the registry against its own library, whatever has been registered.

A call that is declined, or that fails a guard, is left to Python and so is right. Any other must
give what the library gives. GRAPHMODE_TEST_SEEDS runs that many more samples of the arguments.
"""

import functools
import inspect
import itertools
import os
import random

import numpy as np
import pytest
from ops.sweeps import DTYPES, agrees, edges, layouts
from oracle import assert_same

from jupyter_graphmode.ops import registry
from jupyter_graphmode.ops.models import builtin_models

_CALLS = 12 * int(os.environ.get("GRAPHMODE_TEST_SEEDS", "1"))
_WITH_STATE = (
    "python_random",
    "lists",
    "tables",
    "registry",
    "distributions",
    "sets",
    "formatting",
)
_UNINITIALISED = ("empty", "empty_like")


def _is_numerical(function):
    """Draws and containers have tests of their own, which also compare the state left behind."""
    definition = registry.definition_of(function)
    home = getattr(definition, "func", definition).__module__.rpartition(".")[2]
    is_model = getattr(function, "__module__", None) == builtin_models.__name__
    is_draw = getattr(function, "__qualname__", "").startswith(("Generator.", "RandomState."))
    return not (is_model or is_draw) and home not in _WITH_STATE and function not in (tuple, sorted)


def _cases():
    for function in filter(_is_numerical, registry.defined_functions()):
        name = getattr(function, "__qualname__", None) or function.__name__
        module = getattr(function, "__module__", None)
        yield pytest.param(name, function, id=f"{module}.{name}")
    for name in sorted(registry.ARRAY_METHODS.keys() - {"tolist"}):
        yield pytest.param(name, None, id=f"ndarray.{name}")


@functools.cache
def _arrays(dtype):
    """Ordinary numbers in every layout, and the edge values."""
    rng = np.random.default_rng(0)
    arrays = [edges(dtype), edges(dtype)[::-1], np.zeros(0, dtype)]
    for shape in ((5,), (5, 5), (2, 5, 5)):
        for layout in layouts(shape):
            array = layout.base.astype(dtype, "K")
            strides = np.array(layout.strides) // layout.itemsize * array.itemsize
            offset = (layout.ctypes.data - layout.base.ctypes.data) // 8 * array.itemsize
            array = np.ndarray(shape, dtype, array.ravel("K").copy(), offset, strides)
            values = rng.uniform(0, 4, shape)
            array[...] = values + 1j * values[::-1] if array.dtype.kind == "c" else values
            arrays.append(array)
    return arrays


def _argument(rng, dtype, like):
    """`like` is an earlier argument: operands of one shape are likelier to make sense together."""
    roll, arrays = rng.random(), _arrays(dtype)
    if roll < 0.6 and isinstance(like, np.ndarray):
        return rng.choice([one for one in arrays if one.shape == like.shape] or arrays)
    if roll < 0.6 and like is None:
        return rng.choice(arrays)
    if roll < 0.7:
        return rng.choice(list(edges(dtype)))
    return rng.choice(edges(rng.choice([int, float, complex])) if roll < 0.85 else [0, 1, 2, 0.75])


def _arities(function, definition):
    if isinstance(function, np.ufunc):
        return [function.nin]
    _, *parameters = inspect.signature(definition).parameters.values()
    positional = [one for one in parameters if one.kind <= one.POSITIONAL_OR_KEYWORD]
    least = max(sum(one.default is one.empty for one in positional), 1)
    is_open = any(one.kind is one.VAR_POSITIONAL for one in parameters)
    return [least] * 2 + [least + 1] * (is_open or least < len(positional))


def _same_but_for_rounding(want, got, where):
    assert_same(want, got, False, where)


@pytest.mark.parametrize("name, function", sorted(_cases(), key=lambda case: case.id))
def test_agrees_with_the_library(name, function):
    rng = random.Random(name)
    definition = registry.definition_of(function) or registry.ARRAY_METHODS[name]
    arities = _arities(function, definition)
    dtypes = itertools.cycle(["float64", "complex128", "int64", "float32", "float64", None])
    same = (lambda *_, where: None) if name in _UNINITIALISED else _same_but_for_rounding
    for _ in range(_CALLS):
        dtype, values = next(dtypes) or rng.choice(DTYPES), []
        for _ in range(rng.choice(arities)):
            values.append(_argument(rng, dtype, values[0] if values else None))
            dtype = dtype if rng.random() < 0.7 else rng.choice(DTYPES)
        names = dict(zip("abcdefg", values, strict=False))
        first, *others = names
        call = f"f_({', '.join(names)})" if function else f"{first}.{name}({', '.join(others)})"
        agrees(f"result = {call}", same, f_=function, **names)
