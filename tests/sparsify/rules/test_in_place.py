"""What changes an ndarray in place changes a sparse matrix alike, or is refused."""

import numpy as np
import pytest
import scipy.sparse as sp
from dense_oracle import KINDS, check, sparsified, untidy

from jupyter_graphmode.ir.errors import GraphModeError

IN_ROWS = [kind for kind in KINDS if not kind.__name__.startswith("csc")]
RESHAPING = ["A.resize(4, 9)", "A.resize((9, 4))", "A.shape = 3, -1", "A.shape = 5, 5"]
WRITING = """
A.sort(); A.sort(axis=0); A.partition(5); A.put([1, 8], [4, 5]); A.fill(2); A.byteswap(True)
A.setfield(3, float); A.flat = 3; A.flat = B; A.real = B; A.real += 1; A.imag = 1; A[1].flat = 7
A.T.sort(); A[2].sort(); A.clip(0, 1, out=A); A.cumsum(0, out=A); A.round(-1, A); A.resize()
np.copyto(A, B); np.putmask(A, B > 0, 9); np.place(A, B > 0, [1, 2]); [A][0].real *= 2
"""


def matrices(kind):
    rng = np.random.default_rng(0)
    return {name: untidy(rng, (6, 6), kind) for name in "AB"}


@pytest.mark.parametrize("kind", IN_ROWS)
@pytest.mark.parametrize("line", RESHAPING)
def test_a_new_shape(line, kind):
    check(f"{line}\nresult = A.shape, A * 2", **matrices(kind))


@pytest.mark.parametrize("shape", ["2, 5", "7, 8", "0, 3", "-1, 2"])
def test_a_new_size(shape):
    check(f"A.resize({shape}, refcheck=False)\nresult = A.shape", **matrices(sp.csr_array))


@pytest.mark.parametrize("kind", [sp.csr_array, sp.csc_matrix, sp.lil_array])
@pytest.mark.parametrize("line", WRITING.strip().replace("\n", "; ").split("; "))
def test_new_elements(line, kind):
    check(f"{line}\nresult = A * 2", **matrices(kind))


@pytest.mark.parametrize(
    "cell",
    [
        *("A.resize(36)", "A.shape = 2, 3, 6", "A.dtype = np.int64", "A.T.resize(4, 9)"),
        *("row = A[0]\nA.resize(4, 9)", "row = A[0]\nrow.shape = 2, 3", "A[0].resize(2, 3)"),
    ],
)
def test_what_a_matrix_cannot_become_is_refused(cell):
    with pytest.raises(GraphModeError, match="shape or dtype in place"):
        sparsified(cell, matrices(sp.csr_array))


def test_an_object_of_the_users_keeps_such_attributes():
    cell = """
class Box:
    def __init__(self, matrix):
        self.shape, self.real = matrix.shape, matrix
        self.shape += (1,)
result = Box(A).shape, Box(A).real * B
"""
    check(cell, **matrices(sp.csr_matrix))
