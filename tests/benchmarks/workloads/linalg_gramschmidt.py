# QR factorisation by modified Gram-Schmidt, with column slices in a double loop.
# %% setup
import numpy as np
rng = np.random.default_rng(52)
A = rng.normal(size=(1000, 450))
# %% define
def gram_schmidt(A):
    m, n = A.shape
    Q = np.zeros((m, n))
    R = np.zeros((n, n))
    for j in range(n):
        v = A[:, j].copy()
        for i in range(j):
            R[i, j] = np.dot(Q[:, i], v)
            v -= R[i, j] * Q[:, i]
        R[j, j] = np.linalg.norm(v)
        Q[:, j] = v / R[j, j]
    return Q, R
# %% call
result = gram_schmidt(A)
# %% numba
from numba import njit, prange

@njit(fastmath=True)
def nb_project(q, v):
    s = 0.0
    for k in range(q.size):
        s += q[k] * v[k]
    for k in range(q.size):
        v[k] -= s * q[k]
    return s

@njit(parallel=True, fastmath=True, error_model="numpy")
def nb_mgs(V):
    # columns are stored as rows; finish a panel of 16, then sweep it over the rest in parallel
    n, m = V.shape
    R = np.zeros((n, n))
    for lo in range(0, n, 16):
        hi = min(lo + 16, n)
        for j in range(lo, hi):
            for i in range(lo, j):
                R[i, j] = nb_project(V[i], V[j])
            s = 0.0
            for k in range(m):
                s += V[j, k] * V[j, k]
            R[j, j] = np.sqrt(s)
            inv = 1 / R[j, j]
            for k in range(m):
                V[j, k] *= inv
        for c in prange(hi, n):
            for i in range(lo, hi):
                R[i, c] = nb_project(V[i], V[c])
    return R

def run():
    V = A.T.copy()
    R = nb_mgs(V)
    return V.T.copy(), R
