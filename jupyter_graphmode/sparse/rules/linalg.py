"""Linear systems, by SciPy's sparse factorisation."""

from typing import Any

import numpy as np
import scipy.linalg
import scipy.sparse as sp
from scipy.sparse.linalg import splu

from ..values import storage
from ..values.storage import Matrix, is_sparse
from ..values.structure import linear
from ..values.structure.structured import is_structured
from .products import is_finite, require_square
from .table import rule


def _result_dtype(*values: Any) -> np.dtype[Any]:
    return np.result_type(*(one.dtype if one.dtype.kind in "fc" else float for one in values))


@rule(np.linalg.solve, dense=True, structured=True)
def solve(a: Matrix, b: Any) -> Any:
    require_square(a)
    b = storage.densified(b, "the solution of a system is dense") if is_sparse(b) else np.asarray(b)
    if not is_structured(a):
        matrix = storage.canonical(a, "csc")
    elif (form := linear.linear(a.overlay)) and not len(form.cancelling):
        matrix = linear.bordered(form)
    else:
        return NotImplemented
    if b.ndim not in (1, 2) or b.dtype.char not in "?bBhHiIlLfdFD" or not is_finite(matrix):
        return NotImplemented
    if len(b) != a.shape[0]:
        raise ValueError(f"solve: shapes {a.shape} and {b.shape} are not aligned")
    dtype = _result_dtype(a, b)
    wide = np.result_type(dtype, float)  # NumPy too works in double precision
    try:
        factors = splu(matrix.astype(wide))
    except RuntimeError as error:
        if "singular" not in str(error) and "failed to factorize" not in str(error):
            raise
        raise np.linalg.LinAlgError("Singular matrix") from None
    padded = np.zeros((matrix.shape[0], *b.shape[1:]), wide)
    padded[: len(b)] = b
    return factors.solve(padded)[: len(b)].astype(dtype, order="C")


@rule(scipy.linalg.solve, dense=True, structured=True)
def _scipy_solve(a: Matrix, b: Any) -> Any:
    is_plain = a.shape[0] == a.shape[1] and a.dtype.kind in "fc" and type(b) is np.ndarray
    return solve(a, b) if is_plain and b.dtype.kind in "fc" and is_finite(b) else NotImplemented


@rule(np.linalg.inv)
def inverse(a: Matrix) -> Any:
    """Only a diagonal matrix has an inverse that is sure to be sparse."""
    require_square(a)
    matrix = storage.canonical(a)
    diagonal = matrix.diagonal()
    if np.count_nonzero(matrix.data) != np.count_nonzero(diagonal) or not is_finite(diagonal):
        return NotImplemented
    if not diagonal.all():
        raise np.linalg.LinAlgError("Singular matrix")
    return sp.diags_array(1 / diagonal.astype(_result_dtype(a)), format="csr")
