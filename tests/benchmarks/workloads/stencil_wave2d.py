# 2-D wave equation in a layered medium, leapfrog with three swapped buffers.
# %% setup
import numpy as np
n = 600
nsteps = 160
dx = 1.0 / (n - 1)
dt = 0.3 * dx
x = np.linspace(0, 1, n)
X, Y = np.meshgrid(x, x)
c = 1.0 + 0.25 * np.tanh(40 * (Y - 0.6))
u0 = np.exp(-((X - 0.4)**2 + (Y - 0.5)**2) / 0.005)
u0[0, :] = u0[-1, :] = u0[:, 0] = u0[:, -1] = 0.0
# %% define
def solve_wave(u0, c, dx, dt, nsteps):
    C2 = (c * dt / dx)**2
    u_old = u0.copy()
    u = u0.copy()
    u_new = np.zeros_like(u0)
    for step in range(nsteps):
        lap = u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2] - 4 * u[1:-1, 1:-1]
        u_new[1:-1, 1:-1] = 2 * u[1:-1, 1:-1] - u_old[1:-1, 1:-1] + C2[1:-1, 1:-1] * lap
        u_old, u, u_new = u, u_new, u_old
    return u
# %% call
result = solve_wave(u0, c, dx, dt, nsteps)
# %% numba
from numba import njit, prange

@njit(parallel=True, fastmath=True)
def nb_step(old, u, C2):
    ny, nx = u.shape
    for i in prange(ny - 2):
        up, mid, dn, o, k = u[i], u[i + 1], u[i + 2], old[i + 1], C2[i + 1]
        for j in range(nx - 2):
            m = mid[j + 1]
            o[j + 1] = 2 * m - o[j + 1] + k[j + 1] * (dn[j + 1] + up[j + 1] + mid[j + 2] + mid[j] - 4 * m)

@njit(fastmath=True)
def nb_wave(u0, c, dx, dt, nsteps):
    C2 = (c * (dt / dx))**2
    old, u = u0.copy(), u0.copy()
    for _ in range(nsteps):
        nb_step(old, u, C2)  # the new level overwrites the oldest
        old, u = u, old
    return u

def run():
    return nb_wave(u0, c, dx, dt, nsteps)
