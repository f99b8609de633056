"""The programs of loops/programs.cpp, with lax.scan, fori_loop and while_loop."""

from collections.abc import Callable
from functools import partial

import jax
import jax.numpy as jnp
from jax import lax
from workloads import Array

jax.config.update("jax_enable_x64", True)
STEPS = 100
Parts = tuple[Array, ...]


def states(step: Callable[[Array, Array], Array], first: Array, inputs: Array, reverse: bool = False) -> Array:
    return lax.scan(lambda state, x: (step(state, x),) * 2, first, inputs, reverse=reverse)[1]


def along(axis: int, function: Callable[..., Array], *inputs: Array) -> Array:
    return function(*(x.swapaxes(0, axis) for x in inputs)).swapaxes(0, axis)


def smooth(x: Array) -> Array:
    return states(lambda h, v: 0.9 * h + 0.1 * v, jnp.zeros_like(x[0]), x)


def solve(diagonal: Array, right: Array) -> Array:
    def eliminate(state: Parts, row: Parts) -> Parts:
        c = 1 / (row[0] - state[0])
        return c, (row[1] + state[1]) * c

    zero = jnp.zeros_like(right[0])
    return states(lambda x, row: row[1] + row[0] * x, zero, states(eliminate, (zero, zero), (diagonal, right)), True)


def mandelbrot(c: Array) -> Array:
    def point(c: Array) -> Array:
        return lax.while_loop(
            lambda s: (s[0].real ** 2 + s[0].imag ** 2 < 4) & (s[1] < 200),
            lambda s: (s[0] * s[0] + c, s[1] + 1),
            (c, jnp.int32(0)),
        )[1]

    return jax.vmap(jax.vmap(point))(c)


def newton(a: Array) -> Array:
    def root(a: Array) -> Array:
        return lax.while_loop(lambda x: abs(x * x * x - a) > 1e-12 * a, lambda x: x - (x * x * x - a) / (3 * x * x), a)

    return jax.vmap(root)(a)


def heat(rate: float, start: Array) -> Array:
    inner = (slice(1, -1),) * start.ndim
    sides = [(*inner[:k], side, *inner[k + 1 :]) for k in range(start.ndim) for side in (slice(-2), slice(2, None))]
    return lax.fori_loop(
        0, STEPS, lambda _, u: u.at[inner].add(rate * (sum(u[side] for side in sides) - len(sides) * u[inner])), start
    )


def fdtd(start: Array, source: Array) -> Array:
    def step(fields: Parts, value: Array) -> tuple[Parts, None]:
        ex, ey, hz = fields
        ey = ey.at[0].set(value).at[1:].add(-0.5 * (hz[1:] - hz[:-1]))
        ex = ex.at[:, 1:].add(-0.5 * (hz[:, 1:] - hz[:, :-1]))
        return (ex, ey, hz.at[:-1, :-1].add(-0.7 * (ex[:-1, 1:] - ex[:-1, :-1] + ey[1:, :-1] - ey[:-1, :-1]))), None

    return lax.scan(step, tuple(start), source)[0]


def lorenz(start: Array) -> Array:
    h = 0.005

    def slope(p: Parts, by: float, k: Parts) -> Parts:
        x, y, z = (part + by * change for part, change in zip(p, k, strict=True)) if by else p
        return 10 * (y - x), x * (28 - z) - y, x * y - 8 / 3 * z

    def step(_: int, p: Parts) -> Parts:
        a = slope(p, 0, p)
        b = slope(p, h / 2, a)
        c = slope(p, h / 2, b)
        d = slope(p, h, c)
        return tuple(p[k] + h / 6 * (a[k] + 2 * b[k] + 2 * c[k] + d[k]) for k in range(3))

    return lax.fori_loop(0, STEPS, step, tuple(start))


def hidden_markov(moves: Array, emits: Array, seen: Array) -> Array:
    def step(state: Parts, symbol: Array) -> tuple[Parts, None]:
        alpha = state[0] @ moves * emits[symbol]
        return (alpha / alpha.sum(), state[1] + jnp.log(alpha.sum())), None

    return lax.scan(step, (jnp.full(8, 0.125), 0.0), seen)[0][1]


def lstm(xs: Array, *weights: Array) -> Array:
    def loss(wx: Array, wh: Array, bias: Array) -> Array:
        def cell(state: Parts, x: Array) -> tuple[Parts, Array]:
            i, f, g, o = jnp.split(x + state[0] @ wh, 4, 1)
            c = jax.nn.sigmoid(f) * state[1] + jax.nn.sigmoid(i) * jnp.tanh(g)
            h = jax.nn.sigmoid(o) * jnp.tanh(c)
            return (h, c), h

        return jnp.square(lax.scan(cell, (jnp.zeros_like(xs[0]),) * 2, xs @ wx + bias)[1]).sum()

    return jax.grad(loss, (0, 1, 2))(*weights)


PROGRAMS: dict[str, Callable[..., Array]] = {
    "filter_along_rows": partial(along, 1, smooth),
    "filter_along_columns": smooth,
    "solve_along_rows": partial(along, 1, solve),
    "solve_along_columns": solve,
    "heat_2d": partial(heat, 0.2),
    "heat_3d": partial(heat, 0.1),
    **{function.__name__: function for function in (mandelbrot, newton, fdtd, lorenz, hidden_markov, lstm)},
}


def program(name: str, inputs: Parts) -> Callable[[], Array]:
    run, arguments = jax.jit(PROGRAMS[name]), [jnp.asarray(x) for x in inputs]
    if name == "lstm":
        return lambda: jax.block_until_ready(run(*arguments))[1]
    return lambda: jax.block_until_ready(run(*arguments))
