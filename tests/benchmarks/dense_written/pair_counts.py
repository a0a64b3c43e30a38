# Counting pairs of neighbouring words in a DOK matrix.
# %% setup
import numpy as np
import scipy.sparse as sp

n = 100_000
rng = np.random.default_rng(0)
words = (n * rng.random(n) ** 4).astype(int).tolist()
C = sp.dok_array((n, n))
# %% cell
for a, b in zip(words, words[1:]):
    C[a, b] += 1
result = C.sum(axis=1)
# %% scipy
for a, b in zip(words, words[1:]):
    C[a, b] += 1
result = C.sum(axis=1)
