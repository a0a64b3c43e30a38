"""An operation's record says what its GPU code is. That needs no GPU and no extra."""

import ast

import numpy as np
import pytest

from jupyter_graphmode.backend.cuda import kernel_prelude
from jupyter_graphmode.backend.emit.writer import operation
from jupyter_graphmode.ir.errors import Declined
from jupyter_graphmode.ir.types import NATIVE_DTYPES
from jupyter_graphmode.ops.primitives import elementwise as e

OPERATIONS = {*e.UFUNCS.values(), *(op for op in vars(e).values() if type(op) is e.Elementwise)}
NAMES = {*vars(kernel_prelude), "abs", "complex", "x"}


@pytest.mark.parametrize("dtype", sorted(set(NATIVE_DTYPES), key=str), ids=str)
def test_gpu_code_has_only_known_names_and_no_inexact_operator(dtype):
    for op in (op for op in OPERATIONS if op.source(dtype, dtype, on_gpu=True)):
        nodes = list(ast.walk(ast.parse(operation(op, "xxx", dtype, dtype, on_gpu=True))))
        assert {node.id for node in nodes if isinstance(node, ast.Name)} <= NAMES, op
        if dtype.kind in "fc":
            assert not {ast.Mult, ast.Mod, ast.FloorDiv} & set(map(type, nodes)), op


def test_an_operation_with_no_gpu_code_is_declined():
    dtype = np.dtype(np.complex128)
    with pytest.raises(Declined, match="`sqrt` of complex128 has no GPU kernel"):
        operation(e.SQRT, "x", dtype, dtype, on_gpu=True)
