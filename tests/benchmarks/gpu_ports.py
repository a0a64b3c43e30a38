"""The workloads in JAX. Each takes the inputs of `gpu_inputs`, and is compiled as a whole."""

import jax
import jax.numpy as jnp
from jax import lax

jax.config.update("jax_enable_x64", True)

INSIDE = slice(1, -1), slice(1, -1)


def _repeat(steps, step, state):
    return lax.fori_loop(0, steps, lambda _, state: step(*state), state)


def _neighbours(u):
    return u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2]


def stencil_heat(u, new, nsteps):
    return _repeat(nsteps, lambda u: (u.at[INSIDE].set(0.25 * _neighbours(u)),), (u,))[0]


def stencil_grayscott(U, V, Du, Dv, F, k, nsteps):
    def spread(z):
        return sum(jnp.roll(z, shift, axis) for axis in (0, 1) for shift in (1, -1)) - 4 * z

    def step(u, v):
        made = u * v**2
        return u + (Du * spread(u) - made + F * (1 - u)), v + (Dv * spread(v) + made - (F + k) * v)

    return _repeat(nsteps, step, (U, V))


def stencil_jacobi(rho, h, tol, max_iter):
    def step(state):
        old, _, count = state
        new = jnp.pad(0.25 * (_neighbours(old) + h**2 * rho[INSIDE]), 1)
        return new, jnp.sqrt(((new - old) ** 2).sum() / (new**2).sum()), count + 1

    start = jnp.zeros_like(rho), 1.0, 0
    return lax.while_loop(lambda state: (state[1] > tol) & (state[2] < max_iter), step, start)[::2]


def stencil_wave2d(u0, c, dx, dt, nsteps):
    speed = (c * dt / dx)[INSIDE] ** 2

    def step(old, u):
        curve = _neighbours(u) - 4 * u[INSIDE]
        return u, jnp.pad(2 * u[INSIDE] - old[INSIDE] + speed * curve, 1)

    return _repeat(nsteps, step, (u0, u0))[1]


def array_blackscholes(S, K, T, sigma, r):
    def cdf(x):
        weights = jnp.array([1.330274429, -1.821255978, 1.781477937, -0.356563782, 0.319381530, 0])
        tail = jax.scipy.stats.norm.pdf(x) * jnp.polyval(weights, 1 / (1 + 0.2316419 * abs(x)))
        return jnp.where(x > 0, 1 - tail, tail)

    width, strike = sigma * jnp.sqrt(T), K * jnp.exp(-r * T)
    upper = (jnp.log(S / K) + (r + sigma**2 / 2) * T) / width
    lower = upper - width
    return S * cdf(upper) - strike * cdf(lower), strike * cdf(-lower) - S * cdf(-upper)


def array_kde(samples, grid):
    width = 1.06 * samples.std() * len(samples) ** -0.2
    z = (grid[:, None] - samples) / width
    return jnp.exp(-0.5 * z**2).mean(axis=1) / (width * (2 * jnp.pi) ** 0.5)


def array_softmax_layernorm(x, gamma, beta, temperatures):
    h = gamma * (x - x.mean(-1, keepdims=True)) / jnp.sqrt(x.var(-1, keepdims=True) + 1e-5) + beta
    total = sum(jax.nn.softmax(h / temperature) for temperature in temperatures)
    return total / len(temperatures), jax.nn.logsumexp(h, -1, keepdims=True)


def broadcast_nbody(pos, vel, mass, dt, nsteps, softening):
    def pull(pos):
        apart = pos - pos[:, None]
        weights = mass * lax.rsqrt((apart**2).sum(-1) + softening**2) ** 3
        return (apart * weights[..., None]).sum(1)

    def step(pos, vel, acceleration):
        vel += dt / 2 * acceleration
        pos += dt * vel
        acceleration = pull(pos)
        return pos, vel + dt / 2 * acceleration, acceleration

    return _repeat(nsteps, step, (pos, vel, pull(pos)))[:2]
