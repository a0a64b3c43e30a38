"""What is predicted of library calls' results, audited with generated arguments.

Set GRAPHMODE_TEST_SEEDS=N for N times as many calls.
"""

import inspect
import os
import random
import warnings

import numpy as np
import pytest
import scipy.fft
import scipy.linalg
import scipy.ndimage
import scipy.signal
import scipy.spatial.distance  # noqa: F401
from ops.sweeps import agrees, interpreted, roughly

from jupyter_graphmode.ir.errors import Declined
from jupyter_graphmode.ir.executor import GuardFailed
from jupyter_graphmode.ops import registry

_CALLS = 15 * int(os.environ.get("GRAPHMODE_TEST_SEEDS", "1"))
_SHAPES = (
    [(5,)] * 4 + [(5, 5)] * 3 + [(6, 5), (5, 1), (1, 5), (1,), (2, 5, 5), (0,), (0, 5), (5, 0)]
)
_SEQUENCES = ["[1.0, 2.0, 0.5]", "(0, 1)", "[1, 3]", "[[1.0], [2.0]]", "(6, 4)", "[v, v]", "(v,)"]
_NUMBERS = ["0", "1", "2", "-1", "0.5", "k"]
_OPTIONS = {
    "axis": ["0", "1", "-1", "None", "(0, 1)"],
    "axes": ["(0,)", "(1, 0)", "(0, 0)", "-1", "None"],
    "s": ["(4, 6)", "(7,)", "None"],
    "n": ["1", "4", "k", "None"],
    "mode": ["'same'", "'valid'", "'wrap'"],
    "bins": ["3", "v", "[0.0, 1.0, 2.0]"],
}
_FLAGS = ("keepdims", "copy", "overwrite", "return_", "full_matrices", "density", "upper")


def _is_library_call(function):
    """Its definition may stand behind a native one for the common cases."""
    definition = registry.definition_of(function)
    home = getattr(definition, "func", definition).__module__.rpartition(".")[2]
    is_draw = function.__qualname__.startswith(("Generator.", "RandomState."))
    return home in ("library", "library_functions", "alternatives") and not is_draw


def _functions():
    named = (one for one in registry.defined_functions() if hasattr(one, "__qualname__"))
    return {f"{one.__module__}.{one.__name__}": one for one in filter(_is_library_call, named)}


def _array(rng):
    shape = rng.choice(_SHAPES)
    array = np.random.default_rng(rng.randrange(99)).uniform(0.1, 1, shape)
    if shape[-2:] == (5, 5):
        array = array + array.mT + 5 * np.eye(5)
    array = np.sort(array) if len(shape) == 1 else array
    dtype = rng.choice([float] * 5 + [int, complex, np.float32, bool])
    return array.astype(dtype, order=rng.choice("CCF"))


def _call(rng, function):
    """The text of a call, and the variables in it."""
    names, arguments = {"v": np.arange(5.0), "k": 3}, []
    for name, parameter in inspect.signature(function).parameters.items():
        if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            continue
        is_needed = parameter.default is parameter.empty
        if not is_needed and rng.random() > (0.45 if name in _OPTIONS else 0.12):
            continue
        if name in _OPTIONS:
            value = rng.choice(_OPTIONS[name])
        elif name.startswith(_FLAGS):
            value = rng.choice(["True", "False"])
        elif rng.random() < (0.6 if arguments else 0.85):
            names[value := f"x_{name}"] = _array(rng)
        else:
            value = rng.choice(rng.choice([_SEQUENCES, _NUMBERS]))
        arguments.append(value if is_needed else f"{name}={value}")
    return f"r = f({', '.join(arguments)})", names | {"f": function}


@pytest.mark.parametrize("name", sorted(_functions()))
def test_predictions_hold(name):
    rng, function = random.Random(name), _functions()[name]
    try:
        inspect.signature(function)
    except ValueError:
        pytest.skip("this NumPy does not say which parameters it has")
    for _ in range(_CALLS):
        source, names = _call(rng, function)
        if "irfft" in name and not all(map(np.size, names.values())):
            continue  # NumPy reads memory that it has not set
        try:
            with warnings.catch_warnings(record=True, action="always") as given:
                interpreted(source, **names)
        except GuardFailed as failure:
            assert "another shape" not in str(failure), f"{source} with {names}"
        except Declined:
            continue
        else:
            assert not given, f"{source} with {names}"
            assert agrees(source, roughly, **names), f"{source} with {names}"
