# An ensemble of rods with different conductivities, each cooled by array statements.
# %% setup
import numpy as np

rates = np.linspace(0.05, 0.45, 120)
profile = np.sin(np.linspace(0, np.pi, 400)) ** 8


# %% define
def cool(profile, rate, steps):
    u = profile.copy()
    for _ in range(steps):
        u[1:-1] += rate * (u[2:] - 2 * u[1:-1] + u[:-2])
    return u.max()


# %% call
hottest = np.zeros(len(rates))
for k in range(len(rates)):
    hottest[k] = cool(profile, rates[k], 2000)
result = hottest
# %% numba
from numba import njit, prange


@njit(fastmath=True)
def nb_cool(profile, rate, steps):
    u, v = profile.copy(), profile.copy()
    for _ in range(steps):
        for i in range(u.size - 2):
            v[i + 1] = u[i + 1] + rate * (u[i + 2] - 2 * u[i + 1] + u[i])
        u, v = v, u
    return u.max()


@njit(parallel=True)
def nb_all(profile, rates):
    hottest = np.zeros(len(rates))
    for k in prange(len(rates)):
        hottest[k] = nb_cool(profile, rates[k], 2000)
    return hottest


def run():
    return nb_all(profile, rates)
