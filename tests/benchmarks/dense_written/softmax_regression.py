# Softmax regression on sparse features.
# %% setup
import numpy as np
import scipy.sparse as sp

n = 100_000
rng = np.random.default_rng(0)
places = rng.integers(0, n, (2, 10 * n))
A = sp.csr_array((rng.integers(1, 6, 10 * n).astype(float), places), shape=(n, n))
Y, W = np.eye(5)[rng.integers(0, 5, n)], np.zeros((n, 5))
# %% cell
for _ in range(20):
    Z = A @ W
    P = np.exp(Z - Z.max(axis=1, keepdims=True))
    P /= P.sum(axis=1, keepdims=True)
    W -= 0.01 * (A.T @ (P - Y) + 0.1 * W)
result = W
# %% scipy
for _ in range(20):
    Z = A @ W
    P = np.exp(Z - Z.max(axis=1, keepdims=True))
    P /= P.sum(axis=1, keepdims=True)
    W -= 0.01 * (A.T @ (P - Y) + 0.1 * W)
result = W
