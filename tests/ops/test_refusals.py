"""Whatever a definition is given, it matches Python or declines, and says why."""

import inspect
import math
import random

import numpy as np
import pytest
from ops.sweeps import agrees, reason, roughly

from jupyter_graphmode.ops import definitions, registry  # noqa: F401

VECTOR, MATRIX = np.arange(5.0), np.ones((5, 5))
ARGUMENTS = [VECTOR, MATRIX, np.arange(5), 0, 1] * 3
ARGUMENTS += ["C", "i4,,", None, (), (1, 2), ("a", None), [1], np, float, np.dtype("f4"), range(3)]
ARGUMENTS += [np.array(1.0), VECTOR + 1j, VECTOR.astype("f2"), np.ones(0), np.float32(2), np.True_]
ARGUMENTS += [2**70, -(2**63), -1, 0.5, math.nan, True, 1j]


def call_at_random(choose, callee, definition, **names):
    keywords = [name for name in inspect.signature(definition).parameters if name != "b"]
    for _ in range(20):
        texts = [f"v{k}" for k in range(choose([0, 1, 1, 2, 2, 3]))]
        texts += [f"{choose([*keywords, 'where'])}=v3"] * choose([0, 0, 1])
        values = {f"v{k}": choose(ARGUMENTS) for k in range(4) if f"v{k}" in str(texts)}
        agrees(f"r = {callee}({', '.join(texts)})", roughly, **values, **names)


def test_any_arguments():
    choose = random.Random(0).choice
    for function in registry.defined_functions():
        has_state = isinstance(
            getattr(function, "__self__", 0), random.Random | np.random.RandomState
        )
        is_ours = str(getattr(function, "__module__", "")).startswith("jupyter_graphmode")
        has_state |= function is print or getattr(function, "__module__", "") == "time"
        if function not in (np.empty, np.empty_like, np.ndarray) and not (has_state or is_ours):
            call_at_random(choose, "f", registry.definition_of(function), f=function)
    for name, definition in registry.ARRAY_METHODS.items():
        call_at_random(choose, f"a.{name}", definition, a=MATRIX)


@pytest.mark.parametrize(
    "expression",
    ["abs()", "abs(a, a)", "pow(a, 2, a)", "np.maximum(a, a, a)", "np.sin(a, a, a)", "max(())"],
)
def test_a_wrong_number_of_operands(expression):
    assert not agrees(f"r = {expression}", a=VECTOR)


@pytest.mark.parametrize(
    ("value", "words"),
    [
        (VECTOR.astype("f2"), "an array of float16"),
        (VECTOR.astype(object), "an array of object"),
        (VECTOR.astype(VECTOR.dtype.newbyteorder()), "a byte-swapped array"),
        (np.ndarray((3, 3), float, VECTOR, strides=(8, 8)), "strides overlap"),
        (np.ma.array(VECTOR), "the subclass `MaskedArray`"),
        (2**70, "does not fit int64"),
    ],
)
@pytest.mark.parametrize("source", ["r = x[0]", "r = x + 1", "r = np.sum(x)", "for r in x: pass"])
def test_the_reason_names_what_is_wrong(source, value, words):
    said = reason(source, x=value)
    assert words in said
    assert "a NumPy array" not in said


def test_the_reason_names_the_keyword():
    said = reason("r = np.sum(a, axis=0, where=a > 0)", a=VECTOR)
    assert said == "`np.sum` is not compiled with the keyword `where`"
