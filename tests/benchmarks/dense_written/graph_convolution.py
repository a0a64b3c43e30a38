# Training a graph convolution of two layers.
# %% setup
import numpy as np
import scipy.sparse as sp

n = 100_000
rng = np.random.default_rng(0)
places = rng.integers(0, n, (2, 5 * n))
A = sp.csr_array((np.ones(5 * n), places), shape=(n, n))
A = ((A + A.T) > 0).astype(float)
X, Y = rng.normal(size=(n, 16)), np.eye(4)[rng.integers(0, 4, n)]
W1, W2 = 0.1 * rng.normal(size=(16, 8)), 0.1 * rng.normal(size=(8, 4))
# %% cell
B = A + np.eye(n)
D = np.diag(B.sum(axis=1) ** -0.5)
S = D @ B @ D
for epoch in range(10):
    H = np.maximum(S @ (X @ W1), 0)
    Z = np.exp(S @ (H @ W2))
    G2 = S.T @ (Z / Z.sum(axis=1, keepdims=True) - Y) / n
    G1 = S.T @ ((G2 @ W2.T) * (H > 0))
    W2 -= 0.5 * H.T @ G2
    W1 -= 0.5 * X.T @ G1
result = W1, W2
# %% scipy
B = A + sp.eye_array(n)
D = sp.diags_array(B.sum(axis=1) ** -0.5)
S = D @ B @ D
for epoch in range(10):
    H = np.maximum(S @ (X @ W1), 0)
    Z = np.exp(S @ (H @ W2))
    G2 = S.T @ (Z / Z.sum(axis=1, keepdims=True) - Y) / n
    G1 = S.T @ ((G2 @ W2.T) * (H > 0))
    W2 -= 0.5 * H.T @ G2
    W1 -= 0.5 * X.T @ G1
result = W1, W2
