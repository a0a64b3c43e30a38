# float32 layer norm followed by log-sum-exp and softmax over the last axis, for several temperatures.
# %% setup
import numpy as np
rng = np.random.default_rng(12)
x = rng.random((64, 384, 1024), dtype=np.float32) * 8 - 3
gamma = rng.uniform(0.5, 1.5, 1024).astype(np.float32)
beta = rng.normal(0, 0.1, 1024).astype(np.float32)
temperatures = [0.25, 0.5, 1.0, 2.0, 4.0]
# %% define
def layer_norm(x, gamma, beta, eps=1e-5):
    mu = x.mean(axis=-1, keepdims=True)
    var = x.var(axis=-1, keepdims=True)
    return gamma * (x - mu) / np.sqrt(var + eps) + beta

def logsumexp(x, axis=-1):
    m = np.max(x, axis=axis, keepdims=True)
    return m + np.log(np.sum(np.exp(x - m), axis=axis, keepdims=True))

def softmax(x, axis=-1):
    e = np.exp(x - np.max(x, axis=axis, keepdims=True))
    return e / e.sum(axis=axis, keepdims=True)
# %% call
h = layer_norm(x, gamma, beta)
probs = np.zeros_like(h)
for temp in temperatures:
    probs += softmax(h / temp)
probs /= len(temperatures)
result = (probs, logsumexp(h))
# %% numba
from numba import njit, prange

@njit(fastmath=True, error_model="numpy")
def nb_exp_row(h, shift, scale, e, bits):
    # e = exp((h - shift) * scale) for h <= shift; a polynomial, because libm's expf does not vectorise
    f = np.float32
    for j in range(h.size):
        t = max((h[j] - shift) * scale * f(1.4426950408889634), f(-126))
        k = np.floor(t + f(0.5))
        r = (t - k) * f(0.6931471805599453)
        e[j] = f(1) + r * (f(1) + r * (f(1/2) + r * (f(1/6) + r * (f(1/24) + r * (f(1/120) + r * f(1/720))))))
        bits[j] = (np.int32(k) + 127) << 23
    two_k = bits.view(np.float32)
    s = f(0)
    for j in range(h.size):
        e[j] *= two_k[j]
        s += e[j]
    return s

@njit(fastmath=True, error_model="numpy")
def nb_rows(x, gamma, beta, temps, probs, lse):
    f = np.float32
    d = x.shape[1]
    h, e, bits = np.empty(d, f), np.empty(d, f), np.empty(d, np.int32)
    for i in range(x.shape[0]):
        row, p = x[i], probs[i]
        mu = var = f(0)
        for j in range(d):
            mu += row[j]
        mu /= f(d)
        for j in range(d):
            var += (row[j] - mu) * (row[j] - mu)
        inv = f(1) / np.sqrt(var / f(d) + f(1e-5))
        for j in range(d):
            h[j] = gamma[j] * (row[j] - mu) * inv + beta[j]
            p[j] = 0
        m = h[0]
        for j in range(d):
            m = h[j] if h[j] > m else m
        lse[i] = m + np.log(nb_exp_row(h, m, f(1), e, bits))
        for t in temps:
            w = f(1) / (nb_exp_row(h, m, f(1) / t, e, bits) * f(temps.size))
            for j in range(d):
                p[j] += w * e[j]

@njit(parallel=True)
def nb_all(x, gamma, beta, temps, probs, lse):
    for b in prange(x.shape[0]):
        nb_rows(x[b], gamma, beta, temps, probs[b], lse[b])

def run():
    probs, lse = np.empty_like(x), np.empty(x.shape[:2], np.float32)
    nb_all(x, gamma, beta, np.array(temperatures, np.float32), probs, lse)
    return probs, lse[..., None]
