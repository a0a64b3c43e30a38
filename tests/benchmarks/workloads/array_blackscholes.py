# Black-Scholes call and put prices for a large option book, polynomial normal CDF.
# %% setup
import numpy as np
rng = np.random.default_rng(10)
n = 2_500_000
S = rng.uniform(50, 150, n)
K = rng.uniform(50, 150, n)
T = rng.uniform(0.1, 3.0, n)
sigma = rng.uniform(0.1, 0.6, n)
r = 0.03
# %% define
def norm_cdf(x):
    """Abramowitz & Stegun 26.2.17"""
    t = 1.0 / (1.0 + 0.2316419 * np.abs(x))
    poly = t * (0.319381530 + t * (-0.356563782 + t * (1.781477937 + t * (-1.821255978 + t * 1.330274429))))
    tail = np.exp(-0.5 * x**2) / np.sqrt(2 * np.pi) * poly
    return np.where(x > 0, 1.0 - tail, tail)

def black_scholes(S, K, T, r, sigma):
    d1 = (np.log(S / K) + (r + 0.5 * sigma**2) * T) / (sigma * np.sqrt(T))
    d2 = d1 - sigma * np.sqrt(T)
    call = S * norm_cdf(d1) - K * np.exp(-r * T) * norm_cdf(d2)
    put = K * np.exp(-r * T) * norm_cdf(-d2) - S * norm_cdf(-d1)
    return call, put
# %% call
result = black_scholes(S, K, T, r, sigma)
# %% numba
import math
from numba import njit, prange

@njit(inline="always")
def nb_cdf(x, gauss):
    t = 1.0 / (1.0 + 0.2316419 * abs(x))
    poly = t * (0.319381530 + t * (-0.356563782 + t * (1.781477937 + t * (-1.821255978 + t * 1.330274429))))
    tail = gauss * 0.3989422804014327 * poly
    return 1.0 - tail if x > 0 else tail

@njit(parallel=True, fastmath=True, error_model="numpy")
def nb_black_scholes(S, K, T, r, sigma, call, put):
    for i in prange(S.size):
        v = sigma[i] * math.sqrt(T[i])
        d1 = (math.log(S[i] / K[i]) + r * T[i]) / v + 0.5 * v
        pv = K[i] * math.exp(-r * T[i])
        g = math.exp(-0.5 * d1 * d1)
        c = S[i] * nb_cdf(d1, g) - pv * nb_cdf(d1 - v, g * S[i] / pv)  # S pdf(d1) = pv pdf(d2)
        call[i] = c
        put[i] = c - S[i] + pv  # put-call parity

def run():
    call, put = np.empty_like(S), np.empty_like(S)
    nb_black_scholes(S, K, T, r, sigma, call, put)
    return call, put
