"""Text, against NumPy's print()."""

import math

import numpy as np
from cases import DTYPES, Array, Batches, Case, DType, edge_values, random_values

SHAPES = [
    *[(), (0,), (2, 0), (1,), (3,), (40,), (1000,), (1001,), (2, 2), (3, 30), (1, 1001), (6, 200), (7, 200), (500, 3)],
    *[(2, 3, 12), (11, 10, 10), (2, 1, 2, 9), (7, 2, 8, 9), (*[1] * 30, 2, 9)],
]


def cases(arrays: list[Array]) -> list[Case]:
    if np.lib.NumpyVersion(np.__version__) < "2.3.0":
        # Since then float32 turns to scientific notation at 1e6, and so does weft.
        arrays = [x for x in arrays if x.dtype != np.float32 or not np.any((np.abs(x) >= 1e6) & (np.abs(x) < 1e16))]
    return [Case("print", (x,), str(x).encode()) for x in arrays]


def random_floats(rng: np.random.Generator, dtype: DType) -> Array:
    """A few values of like size and few digits, so that both notations and all the paddings come up."""
    size = rng.choice([1, 2, 3, 12])
    exponent = (
        rng.integers(-6, 10) if rng.random() < 0.8 else rng.integers(-320, 308) // (8 if dtype.itemsize == 4 else 1)
    )
    mantissas = np.round(rng.uniform(rng.choice([-10, 1]), 10, size), rng.integers(0, 12))
    values = np.array([float(f"{mantissa:.12f}e{exponent + rng.integers(0, 3)}") for mantissa in mantissas])
    if rng.random() < 0.3:
        values[rng.integers(size)] = rng.choice([0.0, -0.0, math.nan, math.inf, -math.inf])
    return values.astype(dtype)


def printing() -> Batches:
    rng = np.random.default_rng(0)
    for dtype in DTYPES:
        edges = edge_values(dtype)
        yield cases([edges, *map(np.array, edges), *(random_values(rng, dtype, shape) for shape in SHAPES)])
    for dtype in (np.dtype("f4"), np.dtype("f8")):
        powers = np.array(
            [10.0**exponent for exponent in range(-6, 18)] + [2.0**exponent for exponent in range(-60, 60)], dtype
        )
        limits = np.concatenate([powers, np.nextafter(powers[:24], 0), np.nextafter(powers[:24], math.inf)])
        yield cases([np.array(value, ndmin=rank) for value in limits for rank in (0, 1)])
        yield cases([np.array([1, ratio], dtype) for ratio in (999.99, 1000, 1000.01, 0.999999996, 2**-9 + 2)])
        yield cases([random_floats(rng, dtype) for _ in range(600)])
        yield cases([random_floats(rng, dtype)[:1].reshape(()) for _ in range(100)])
        yield cases([rng.uniform(1, 9, shape).round(3).astype(dtype) for shape in SHAPES if shape])
    # A value that the summary leaves out has no say in the format.
    hidden = np.ones(2000)
    hidden[1000] = 1e-9
    yield cases([hidden])
