# The product of a unit triangular matrix with another, element by element, by dots of slices.
# %% setup
import numpy as np

rng = np.random.default_rng(12)
A, start = rng.random((500, 500)) / 500, rng.random((500, 600))


# %% define
def multiply(A, B):
    B = B.copy()
    for i in range(B.shape[0]):
        for j in range(B.shape[1]):
            B[i, j] += np.dot(A[i + 1 :, i], B[i + 1 :, j])
    return B


# %% call
result = multiply(A, start)
# %% numba
from numba import njit, prange


@njit(parallel=True, fastmath=True)
def nb_multiply(A, B):
    out = B.copy()
    for turn in prange(B.shape[0]):
        i = np.int64(turn) // 2 if turn % 2 == 0 else B.shape[0] - 1 - np.int64(turn) // 2  # long and short rows by turns
        row = out[i]
        for k in range(i + 1, B.shape[0]):
            a, other = A[k, i], B[k]
            for j in range(row.size):
                row[j] += a * other[j]
    return out


def run():
    return nb_multiply(A, start)
