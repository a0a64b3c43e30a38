"""Inputs for the workloads at the size of a GPU.

Each function is named after its workload. Its largest array has about `size` elements, and its loop
takes `steps` steps.
"""

import math

import numpy as np


def _grid(size):
    n = math.isqrt(size)
    return n, 1 / (n - 1), *np.meshgrid(*[np.linspace(0, 1, n)] * 2)


def stencil_heat(size, steps, rng):
    u = rng.random((math.isqrt(size),) * 2)
    return {"u": u, "new": u.copy(), "nsteps": steps}


def stencil_grayscott(size, steps, rng):
    noise = 0.02 * rng.random((2, *[math.isqrt(size)] * 2))
    rates = {"Du": 0.16, "Dv": 0.08, "F": 0.035, "k": 0.065}
    return {"U": 0.5 + noise[0], "V": 0.25 + noise[1], "nsteps": steps, **rates}


def stencil_jacobi(size, steps, rng):
    _, h, x, y = _grid(size)
    return {"rho": np.sin(7 * x) * np.cos(5 * y), "h": h, "tol": 1e-12, "max_iter": steps}


def stencil_wave2d(size, steps, rng):
    _, dx, x, y = _grid(size)
    u0 = np.sin(np.pi * x) * np.sin(3 * np.pi * y)
    return {"u0": u0, "c": 1 + 0.25 * y, "dx": dx, "dt": 0.3 * dx, "nsteps": steps}


def array_blackscholes(size, steps, rng):
    ranges = {"S": (50, 150), "K": (50, 150), "T": (0.1, 3), "sigma": (0.1, 0.6)}
    return {name: rng.uniform(*ends, size) for name, ends in ranges.items()} | {"r": 0.03}


def array_kde(size, steps, rng):
    n = math.isqrt(size)
    return {"samples": rng.standard_normal(n), "grid": np.linspace(-3, 3, n)}


def array_softmax_layernorm(size, steps, rng):
    width = min(1024, math.isqrt(size))
    gamma, beta = rng.random((2, width), np.float32)
    x = rng.random((size // width, width), np.float32)
    return {"x": x, "gamma": gamma, "beta": beta, "temperatures": [0.25, 0.5, 1.0, 2.0, 4.0]}


def broadcast_nbody(size, steps, rng):
    n = math.isqrt(size // 3)
    bodies = {"pos": rng.normal(size=(n, 3)), "vel": rng.normal(size=(n, 3))}
    return bodies | {"mass": rng.random(n) / n, "dt": 0.005, "nsteps": steps, "softening": 0.1}
