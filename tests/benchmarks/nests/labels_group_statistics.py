# The count, mean and spread of readings for each of twenty stations, by masks.
# %% setup
import numpy as np

rng = np.random.default_rng(8)
station, reading = rng.integers(0, 20, 2_000_000), rng.normal(10, 3, 2_000_000)


# %% define
def by_station(station, reading, count):
    table = np.zeros((count, 3))
    for s in range(count):
        own = reading[station == s]
        table[s] = own.size, own.mean(), (own**2).sum()
    return table


# %% call
result = by_station(station, reading, 20)
# %% numba
from numba import njit, prange


@njit(parallel=True, fastmath=True)
def nb_sums(station, reading, count):
    parts, each = np.zeros((8, count, 3)), station.size // 8
    for part in prange(8):
        own = parts[part]
        for i in range(part * each, (part + 1) * each):
            s, x = station[i], reading[i]
            own[s, 0] += 1
            own[s, 1] += x
            own[s, 2] += x * x
    return parts


def run():
    table = nb_sums(station, reading, 20).sum(axis=0)
    table[:, 1] /= table[:, 0]
    return table
