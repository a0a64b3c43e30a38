# Gray-Scott reaction-diffusion on a periodic grid, Laplacian by np.roll.
# %% setup
import numpy as np
rng = np.random.default_rng(1)
n = 256
nsteps = 600
Du, Dv, F, k = 0.16, 0.08, 0.035, 0.065
U = np.ones((n, n))
V = np.zeros((n, n))
U[n//2 - 20:n//2 + 20, n//2 - 20:n//2 + 20] = 0.5
V[n//2 - 20:n//2 + 20, n//2 - 20:n//2 + 20] = 0.25
U += 0.02 * rng.random((n, n))
V += 0.02 * rng.random((n, n))
# %% define
def laplacian(Z):
    return (np.roll(Z, 1, axis=0) + np.roll(Z, -1, axis=0)
            + np.roll(Z, 1, axis=1) + np.roll(Z, -1, axis=1) - 4 * Z)

def gray_scott(U, V, Du, Dv, F, k, nsteps, dt=1.0):
    for _ in range(nsteps):
        uvv = U * V**2
        U += dt * (Du * laplacian(U) - uvv + F * (1 - U))
        V += dt * (Dv * laplacian(V) + uvv - (F + k) * V)
    return U, V
# %% call
result = gray_scott(U, V, Du, Dv, F, k, nsteps)
# %% numba
from numba import njit, prange

@njit(inline="always")
def nb_cell(u, v, su, sv, Du, Dv, F, k):
    uvv = u * v * v
    return (u + (Du * (su - 4 * u) - uvv + F * (1 - u)),
            v + (Dv * (sv - 4 * v) + uvv - (F + k) * v))

@njit(parallel=True, fastmath=True)
def nb_step(U, V, U2, V2, Du, Dv, F, k):
    ny, nx = U.shape
    for ii in prange(ny):
        i = np.int64(ii)
        a = i - 1 if i > 0 else ny - 1
        b = i + 1 if i < ny - 1 else 0
        ua, u, ub, va, v, vb = U[a], U[i], U[b], V[a], V[i], V[b]
        uo = U2[i]  # bound one by one: unpacked from a tuple, parallel=True loses some stores to them
        vo = V2[i]
        for j in range(nx - 2):
            uo[j + 1], vo[j + 1] = nb_cell(u[j + 1], v[j + 1], ua[j + 1] + ub[j + 1] + u[j] + u[j + 2],
                                           va[j + 1] + vb[j + 1] + v[j] + v[j + 2], Du, Dv, F, k)
        e = nx - 1
        uo[0], vo[0] = nb_cell(u[0], v[0], ua[0] + ub[0] + u[e] + u[1], va[0] + vb[0] + v[e] + v[1], Du, Dv, F, k)
        uo[e], vo[e] = nb_cell(u[e], v[e], ua[e] + ub[e] + u[e - 1] + u[0], va[e] + vb[e] + v[e - 1] + v[0], Du, Dv, F, k)

@njit
def nb_gray_scott(U, V, Du, Dv, F, k, nsteps):
    U, V = U.copy(), V.copy()
    U2, V2 = np.empty_like(U), np.empty_like(V)
    for _ in range(nsteps):
        nb_step(U, V, U2, V2, Du, Dv, F, k)
        U, U2, V, V2 = U2, U, V2, V
    return U, V

def run():
    return nb_gray_scott(U, V, Du, Dv, F, k, nsteps)
