"""The loops of loops/plain.cpp, for Numba. Each writes its last argument, which is allocated once."""

from collections.abc import Callable

import numpy as np
from numba import njit, prange
from workloads import Array

STEPS = 100
STRIP = 1024


def filter_along_rows(x: Array, y: Array) -> None:
    for i in prange(len(x)):
        h = np.float32(0)
        for j in range(len(x)):
            y[i, j] = h = np.float32(0.9) * h + np.float32(0.1) * x[i, j]


def filter_along_columns(x: Array, y: Array) -> None:
    for strip in prange(len(x) // (2 * STRIP)):
        h = np.zeros(2 * STRIP, np.float32)
        for i in range(len(x)):
            given, result = x[i, strip * 2 * STRIP :], y[i, strip * 2 * STRIP :]
            for j in range(2 * STRIP):
                result[j] = h[j] = np.float32(0.9) * h[j] + np.float32(0.1) * given[j]


def solve_along_rows(diagonal: Array, right: Array, x: Array) -> None:
    for i in prange(len(x)):
        upper, c, d = np.empty(len(x)), 0.0, 0.0
        for j in range(len(x)):
            upper[j] = c = 1 / (diagonal[i, j] - c)
            x[i, j] = d = (right[i, j] + d) * c
        for j in range(len(x) - 2, -1, -1):
            x[i, j] = d = x[i, j] + upper[j] * d


def solve_along_columns(diagonal: Array, right: Array, upper: Array, x: Array) -> None:
    for strip in prange(len(x) // STRIP):
        first, c, d = strip * STRIP, np.zeros(STRIP), np.zeros(STRIP)
        for i in range(len(x)):
            pivots, values, uppers, xs = diagonal[i, first:], right[i, first:], upper[i, first:], x[i, first:]
            for j in range(STRIP):
                uppers[j] = c[j] = 1 / (pivots[j] - c[j])
                xs[j] = d[j] = (values[j] + d[j]) * c[j]
        for i in range(len(x) - 2, -1, -1):
            uppers, xs = upper[i, first:], x[i, first:]
            for j in range(STRIP):
                xs[j] = d[j] = xs[j] + uppers[j] * d[j]


def mandelbrot(c: Array, counts: Array) -> None:
    for i in prange(len(c)):
        for j in range(len(c)):
            z, count = c[i, j], 0
            while z.real * z.real + z.imag * z.imag < 4 and count < 200:
                z, count = z * z + c[i, j], count + 1
            counts[i, j] = count


def newton(a: Array, roots: Array) -> None:
    for i in prange(len(a)):
        x = a[i]
        while abs(x * x * x - a[i]) > 1e-12 * a[i]:
            x -= (x * x * x - a[i]) / (3 * x * x)
        roots[i] = x


def heat_2d(start: Array, v: Array, u: Array) -> None:
    u[:] = start
    for _ in range(STEPS):
        for i in prange(1, len(u) - 1):
            for j in range(1, len(u) - 1):
                v[i, j] = u[i, j] + 0.2 * (u[i - 1, j] + u[i + 1, j] + u[i, j - 1] + u[i, j + 1] - 4 * u[i, j])
        u, v = v, u


def heat_3d(start: Array, v: Array, u: Array) -> None:
    u[:] = start
    for _ in range(STEPS):
        for i in prange(1, len(u) - 1):
            for j in range(1, len(u) - 1):
                for k in range(1, len(u) - 1):
                    across = u[i - 1, j, k] + u[i + 1, j, k] + u[i, j - 1, k] + u[i, j + 1, k]
                    v[i, j, k] = u[i, j, k] + 0.1 * (across + u[i, j, k - 1] + u[i, j, k + 1] - 6 * u[i, j, k])
        u, v = v, u


def fdtd(start: Array, source: Array, fields: Array) -> None:
    fields[:] = start
    ex, ey, hz = fields[0], fields[1], fields[2]
    for value in source:
        for i in prange(len(hz)):
            for j in range(len(hz)):
                ey[i, j] = ey[i, j] - 0.5 * (hz[i, j] - hz[i - 1, j]) if i > 0 else value
            for j in range(1, len(hz)):
                ex[i, j] -= 0.5 * (hz[i, j] - hz[i, j - 1])
        for i in prange(len(hz) - 1):
            for j in range(len(hz) - 1):
                hz[i, j] -= 0.7 * (ex[i, j + 1] - ex[i, j] + ey[i + 1, j] - ey[i, j])


def slope_of(x: float, y: float, z: float) -> tuple[float, float, float]:
    return 10 * (y - x), x * (28 - z) - y, x * y - 8 / 3 * z


slope = njit(slope_of)


def lorenz(start: Array, end: Array) -> None:
    h = 0.005
    for i in prange(start.shape[1]):
        x, y, z = start[0, i], start[1, i], start[2, i]
        for _ in range(STEPS):
            a = slope(x, y, z)
            b = slope(x + h / 2 * a[0], y + h / 2 * a[1], z + h / 2 * a[2])
            c = slope(x + h / 2 * b[0], y + h / 2 * b[1], z + h / 2 * b[2])
            d = slope(x + h * c[0], y + h * c[1], z + h * c[2])
            x = x + h / 6 * (a[0] + 2 * b[0] + 2 * c[0] + d[0])
            y = y + h / 6 * (a[1] + 2 * b[1] + 2 * c[1] + d[1])
            z = z + h / 6 * (a[2] + 2 * b[2] + 2 * c[2] + d[2])
        end[0, i], end[1, i], end[2, i] = x, y, z


def hidden_markov(moves: Array, emits: Array, seen: Array, likelihood: Array) -> None:
    alpha, after, total = np.full(8, 0.125), np.empty(8), 0.0
    for symbol in seen:
        scale = 0.0
        for to in range(8):
            arriving = 0.0
            for source in range(8):
                arriving += alpha[source] * moves[source, to]
            after[to] = arriving * emits[symbol, to]
            scale += after[to]
        for to in range(8):
            alpha[to] = after[to] / scale
        total += np.log(scale)
    likelihood[0] = total


def program(name: str, inputs: tuple[Array, ...]) -> Callable[[], Array] | None:
    if name not in globals():
        return None
    run = njit(globals()[name], parallel=name != "hidden_markov", error_model="numpy")
    work = [inputs[0].copy()] if name in ("solve_along_columns", "heat_2d", "heat_3d") else []
    result = np.zeros(1) if name == "hidden_markov" else np.zeros_like(inputs[0].real)

    def call() -> Array:
        run(*inputs, *work, result)
        return result

    return call
