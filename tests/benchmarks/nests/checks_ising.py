# Metropolis sweeps of the Ising model, drawing a number for each site.
# %% setup
import math

import numpy as np

rng = np.random.default_rng(11)
start = rng.choice([-1, 1], (64, 64))


# %% define
def sweep(spins, beta, rng):
    n = len(spins)
    for i in range(n):
        for j in range(n):
            around = (
                spins[(i + 1) % n, j]
                + spins[(i - 1) % n, j]
                + spins[i, (j + 1) % n]
                + spins[i, (j - 1) % n]
            )
            cost = 2 * spins[i, j] * around
            if rng.random() < math.exp(-beta * cost):
                spins[i, j] *= -1


# %% call
spins = start.copy()
for _ in range(120):
    sweep(spins, 0.44, rng)
result = spins
# %% numba
from numba import njit


@njit
def nb_sweeps(spins, chances, rng, count):
    n = len(spins)
    for _ in range(count):
        for i in range(n):
            up, own, down = spins[i - 1], spins[i], spins[i + 1 - n]
            for j in range(n):
                around = up[j] + down[j] + own[j - 1] + own[j + 1 - n]
                own[j] *= 1 - 2 * (rng.random() < chances[own[j] * around + 4])
    return spins


def run():
    return nb_sweeps(
        start.copy(), np.array([math.exp(-0.44 * (2 * k)) for k in range(-4, 5)]), rng, 120
    )
