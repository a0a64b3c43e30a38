# 1-D periodic advection (Lax-Wendroff) on 100 points for many steps, as a top-level loop.
# %% setup
import numpy as np
nx = 100
nt = 150000
c = 1.0
dx = 1.0 / nx
dt = 0.02 * dx / c
x = np.arange(nx) * dx
u = np.exp(-100 * (x - 0.3)**2)
# %% define
# %% call
nu = c * dt / dx
for n in range(nt):
    un = u.copy()
    u[1:-1] = un[1:-1] - 0.5 * nu * (un[2:] - un[:-2]) + 0.5 * nu**2 * (un[2:] - 2 * un[1:-1] + un[:-2])
    # periodic boundaries
    u[0] = u[-2]
    u[-1] = u[1]
result = u
# %% numba
from numba import njit

@njit(fastmath=True)
def nb_advect(u, nu, nt):
    a, b = u.copy(), u.copy()
    m = a.size
    wl, wc, wr = 0.5 * nu * (nu + 1), 1 - nu * nu, 0.5 * nu * (nu - 1)
    for _ in range(nt):
        for i in range(m - 2):
            b[i + 1] = wl * a[i] + wc * a[i + 1] + wr * a[i + 2]
        b[0] = b[m - 2]
        b[m - 1] = b[1]
        a, b = b, a
    return a

def run():
    return nb_advect(u, c * dt / dx, nt)
