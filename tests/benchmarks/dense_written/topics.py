# Non-negative factorisation by multiplicative updates, for the Kullback-Leibler loss.
# %% setup
import numpy as np
import scipy.sparse as sp

n = 100_000
rng = np.random.default_rng(0)
places = rng.integers(0, n, (2, 10 * n))
A = sp.csr_array((rng.integers(1, 6, 10 * n).astype(float), places), shape=(n, n))
W, H = rng.random((n, 8)), rng.random((8, n))
# %% cell
for _ in range(5):
    H *= W.T @ (A / (W @ H + 1e-9)) / W.sum(axis=0)[:, None]
    W *= (A / (W @ H + 1e-9)) @ H.T / H.sum(axis=1)
result = W, H
# %% scipy
rows, columns = A.nonzero()
Q = A.copy()
for _ in range(5):
    Q.data = A.data / (np.einsum("ek,ek->e", W[rows], H.T.copy()[columns]) + 1e-9)
    H *= (Q.T @ W).T / W.sum(axis=0)[:, None]
    Q.data = A.data / (np.einsum("ek,ek->e", W[rows], H.T.copy()[columns]) + 1e-9)
    W *= Q @ H.T / H.sum(axis=1)
result = W, H
