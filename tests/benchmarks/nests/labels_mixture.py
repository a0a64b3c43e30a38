# Expectation-maximisation for a mixture of five Gaussians on the line.
# %% setup
import numpy as np

rng = np.random.default_rng(9)
x = rng.normal(size=100_000) + 3 * rng.integers(0, 5, 100_000)


# %% define
def fit(x, k, rounds):
    mean, var, weight = np.linspace(-1, 13, k), np.ones(k), np.full(k, 1 / k)
    for _ in range(rounds):
        p = weight * np.exp(-0.5 * (x[:, None] - mean) ** 2 / var) / np.sqrt(2 * np.pi * var)
        share = p / p.sum(axis=1, keepdims=True)
        n = share.sum(axis=0)
        mean = (share * x[:, None]).sum(axis=0) / n
        var = (share * (x[:, None] - mean) ** 2).sum(axis=0) / n
        weight = n / len(x)
    return mean, var, weight


# %% call
result = fit(x, 5, 40)
# %% numba
from numba import njit, prange


@njit(fastmath=True, error_model="numpy")
def nb_block(x, mean, var, scale, sums):
    p, total, bits = np.empty((mean.size, x.size)), np.zeros(x.size), np.empty(x.size, np.int64)
    for c in range(mean.size):  # a polynomial, because libm's exp does not vectorise
        row, m, a = p[c], mean[c], -0.5 / var[c] * 1.4426950408889634
        for i in range(x.size):
            t = max(a * (x[i] - m) ** 2, -900.0)
            k = np.floor(t + 0.5)
            r = (t - k) * 0.6931471805599453
            row[i] = 1 + r * (
                1
                + r
                * (
                    1 / 2
                    + r
                    * (
                        1 / 6
                        + r
                        * (
                            1 / 24
                            + r
                            * (
                                1 / 120
                                + r
                                * (
                                    1 / 720
                                    + r
                                    * (
                                        1 / 5040
                                        + r * (1 / 40320 + r * (1 / 362880 + r * (1 / 3628800)))
                                    )
                                )
                            )
                        )
                    )
                )
            )
            bits[i] = (np.int64(k) + 1023) << 52
        power = bits.view(np.float64)
        for i in range(x.size):
            row[i] *= power[i] * scale[c]
            total[i] += row[i]
    for i in range(x.size):
        total[i] = 1 / total[i]
    for c in range(mean.size):
        row, n, first, second = p[c], 0.0, 0.0, 0.0
        for i in range(x.size):
            s = row[i] * total[i]
            n, first, second = n + s, first + s * x[i], second + s * x[i] * x[i]
        sums[0, c], sums[1, c], sums[2, c] = n, first, second


@njit(parallel=True)
def nb_pass(blocks, mean, var, scale, sums):
    for b in prange(len(blocks)):
        nb_block(blocks[b], mean, var, scale, sums[b])


def run():
    mean, var, weight, sums = (
        np.linspace(-1, 13, 5),
        np.ones(5),
        np.full(5, 0.2),
        np.empty((200, 3, 5)),
    )
    for _ in range(40):
        nb_pass(x.reshape(200, 500), mean, var, weight / np.sqrt(2 * np.pi * var), sums)
        n, first, second = sums.sum(axis=0)
        mean = first / n
        var, weight = second / n - mean**2, n / len(x)
    return mean, var, weight
