# The mean of the logistic map over many steps, for a million growth rates at once.
# %% setup
import numpy as np

rates = np.linspace(2.5, 4, 1_000_000)


# %% define
def orbit_means(r, steps):
    x = np.full(r.shape, 0.3)
    total = np.zeros(r.shape)
    for _ in range(steps):
        x = r * x * (1 - x)
        total += x
    return total / steps


# %% call
result = orbit_means(rates, 300)
# %% numba
from numba import njit, prange


@njit(parallel=True)
def nb_means(r, steps):
    total = np.zeros(r.size)
    for block in prange(r.size // 500):
        own, sums, x = (
            r[block * 500 : (block + 1) * 500],
            total[block * 500 : (block + 1) * 500],
            np.full(500, 0.3),
        )
        for _ in range(steps):
            for i in range(own.size):
                x[i] = own[i] * x[i] * (1 - x[i])
                sums[i] += x[i]
    return total / steps


def run():
    return nb_means(rates, 300)
