# Jacobi iteration for a 2-D Poisson problem with a `while` convergence test.
# %% setup
import numpy as np
n = 160
h = 1.0 / (n - 1)
x = np.linspace(0, 1, n)
X, Y = np.meshgrid(x, x)
rho = (100 * np.exp(-((X - 0.3)**2 + (Y - 0.35)**2) / 0.004)
       - 80 * np.exp(-((X - 0.7)**2 + (Y - 0.6)**2) / 0.006))
tol = 2e-5
max_iter = 50000
# %% define
def solve_poisson(rho, h, tol=1e-6, max_iter=10000):
    phi = np.zeros_like(rho)
    err = 1.0
    it = 0
    while err > tol and it < max_iter:
        phi_old = phi.copy()
        phi[1:-1, 1:-1] = 0.25 * (phi_old[2:, 1:-1] + phi_old[:-2, 1:-1]
                                  + phi_old[1:-1, 2:] + phi_old[1:-1, :-2]
                                  + h**2 * rho[1:-1, 1:-1])
        err = np.sqrt(np.sum((phi - phi_old)**2) / np.sum(phi**2))
        it += 1
    return phi, it
# %% call
result = solve_poisson(rho, h, tol=tol, max_iter=max_iter)
# %% numba
from numba import njit

@njit(fastmath=True, error_model="numpy")
def nb_poisson(rho, h, tol, max_iter):
    # serial: a sweep takes about ten microseconds
    ny, nx = rho.shape
    f = h * h * rho
    A, B = np.zeros_like(rho), np.zeros_like(rho)
    err, it = 1.0, 0
    while err > tol and it < max_iter:
        num = den = 0.0
        for i in range(ny - 2):
            for j in range(nx - 2):
                v = 0.25 * (A[i + 2, j + 1] + A[i, j + 1] + A[i + 1, j + 2] + A[i + 1, j] + f[i + 1, j + 1])
                d = v - A[i + 1, j + 1]
                B[i + 1, j + 1] = v
                num += d * d
                den += v * v
        err = np.sqrt(num / den)
        A, B = B, A
        it += 1
    return A, it

def run():
    return nb_poisson(rho, h, tol, max_iter)
