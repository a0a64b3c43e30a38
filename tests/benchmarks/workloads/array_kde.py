# Gaussian kernel density estimate on a grid by broadcasting, Silverman's bandwidth.
# %% setup
import numpy as np
rng = np.random.default_rng(13)
samples = np.concatenate([rng.normal(-1.0, 0.7, 12000), rng.normal(1.2, 0.5, 8000)])
grid = np.linspace(-3, 3, 1000)
# %% define
def gaussian_kde(samples, grid, bandwidth=None):
    n = len(samples)
    if bandwidth is None:
        bandwidth = 1.06 * np.std(samples) * n**(-1 / 5)
    z = (grid[:, np.newaxis] - samples[np.newaxis, :]) / bandwidth
    kernel = np.exp(-0.5 * z**2) / np.sqrt(2 * np.pi)
    return kernel.sum(axis=1) / (n * bandwidth)
# %% call
result = gaussian_kde(samples, grid)
# %% numba
import math
from numba import njit, prange, types
from numba.extending import intrinsic

@intrinsic
def nb_as_float(typingctx, i):
    return types.float64(types.int64), lambda ctx, b, sig, args: b.bitcast(args[0], ctx.get_value_type(types.float64))

@njit(fastmath=True)
def nb_exp(x):
    # exp for x <= 0 to about 1e-13; a polynomial, because libm's exp does not vectorise
    t = max(x * 1.4426950408889634, -900.0)
    k = np.floor(t + 0.5)
    r = (t - k) * 0.6931471805599453
    p = 1 + r * (1 + r * (1/2 + r * (1/6 + r * (1/24 + r * (1/120 + r * (1/720 + r * (1/5040
        + r * (1/40320 + r * (1/362880 + r * (1/3628800))))))))))
    return p * nb_as_float((np.int64(k) + 1023) << 52)

@njit(parallel=True, fastmath=True, error_model="numpy")
def nb_kde(samples, grid):
    n = samples.size
    bw = 1.06 * np.std(samples) * n**-0.2
    a = -0.5 / (bw * bw)
    out = np.empty(grid.size)
    for i in prange(grid.size):
        g, s = grid[i], 0.0
        for j in range(n):
            d = g - samples[j]
            s += nb_exp(a * d * d)
        out[i] = s / (n * bw * math.sqrt(2 * math.pi))
    return out

def run():
    return nb_kde(samples, grid)
