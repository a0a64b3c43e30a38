# The most base pairs that a strand of RNA can form, in a triangular table with a helper call.
# %% setup
import numpy as np

strand = np.random.default_rng(10).integers(0, 4, 260)


# %% define
def pairs(a, b):
    return 1 if a + b == 3 else 0


def fold(s):
    n = len(s)
    best = np.zeros((n, n), dtype=np.int32)
    for i in range(n - 2, -1, -1):
        for j in range(i + 1, n):
            best[i, j] = max(
                best[i, j - 1], best[i + 1, j], best[i + 1, j - 1] + pairs(s[i], s[j]) * (j > i + 1)
            )
            for k in range(i + 1, j):
                best[i, j] = max(best[i, j], best[i, k] + best[k + 1, j])
    return best


# %% call
result = fold(strand)
# %% numba
from numba import njit


@njit
def nb_fold(s):
    n = len(s)
    best, across = np.zeros((n, n), np.int32), np.zeros((n, n), np.int32)  # and its transpose
    for i in range(n - 2, -1, -1):
        for j in range(i + 1, n):
            most = np.int32(
                max(
                    best[i, j - 1],
                    best[i + 1, j],
                    best[i + 1, j - 1] + (s[i] + s[j] == 3) * (j > i + 1),
                )
            )
            left, right = best[i, i + 1 : j], across[j, i + 2 : j + 1]
            for k in range(left.size):
                most = max(most, np.int32(left[k] + right[k]))
            best[i, j] = across[j, i] = most
    return best


def run():
    return nb_fold(strand)
