"""Constants fold to what running the operation gives."""

import itertools

import numpy as np
import pytest
from ops.sweeps import BINARY, COMPARISONS, agrees

from jupyter_graphmode.ir.nodes import PARAMETER, Node, constant
from jupyter_graphmode.ir.types import BOOL, FLOAT, INT, ScalarType
from jupyter_graphmode.ops.primitives import elementwise as e
from jupyter_graphmode.ops.primitives.folding import folded, known

LITERALS = ["True", "0", "(-7)", "(-0.0)", "2.5", "np.int8(-128)", "np.float32(3)"]


@pytest.mark.parametrize("symbol", BINARY + COMPARISONS[::2])
def test_literals(symbol):
    sources = (f"r = {x} {symbol} {y}" for x, y in itertools.product(LITERALS, LITERALS))
    assert sum(map(agrees, sources)) >= 8


@pytest.mark.parametrize("x", [True, 5, -0.0, np.True_, np.int8(5), np.int64(5), np.float32("nan")])
def test_a_neutral_operand_still_promotes(x):
    assert agrees("r = x + 0, 0 + x, x * 1, x // 1, x + np.int64(0), x == x, x + 1 + -1", x=x)


def test_offsets_merge_even_where_they_wrap():
    assert agrees("r = x + 100 + 100", x=np.int8(5))


def test_rules_fire():
    n, x = Node(PARAMETER, type=INT), Node(PARAMETER, type=FLOAT)
    assert folded(Node(e.ADD, [n, constant(0, INT)], type=INT)) is n
    assert folded(Node(e.ADD, [x, constant(0.0, FLOAT)], type=FLOAT)) is not x
    assert folded(Node(e.ADD, [n, constant(0, INT)], type=ScalarType(INT.dtype))) is not n
    assert known(folded(Node(e.EQUAL, [n, n], type=BOOL))) is True
    assert known(folded(Node(e.EQUAL, [x, x], type=BOOL))) is None
    inner = Node(e.ADD, [n, constant(-2, INT)], type=INT)
    assert folded(Node(e.ADD, [inner, constant(2, INT)], type=INT)) is n
