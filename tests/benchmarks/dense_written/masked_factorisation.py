# Matrix factorisation by gradient descent on the observed ratings.
# %% setup
import numpy as np
import scipy.sparse as sp

n = 100_000
rng = np.random.default_rng(0)
places = rng.integers(0, n, (2, 10 * n))
A = sp.csr_array((rng.integers(1, 6, 10 * n).astype(float), places), shape=(n, n))
U, V = 0.1 * rng.normal(size=(2, n, 8))
# %% cell
mask = A > 0
for epoch in range(10):
    pred = U @ V.T
    E = mask * (A - pred)
    U += 0.01 * (E @ V - 0.1 * U)
    V += 0.01 * (E.T @ U - 0.1 * V)
result = U, V
# %% scipy
rows, columns = A.nonzero()
E = A.copy()
for epoch in range(10):
    E.data = A.data - np.einsum("ek,ek->e", U[rows], V[columns])
    U += 0.01 * (E @ V - 0.1 * U)
    V += 0.01 * (E.T @ U - 0.1 * V)
result = U, V
