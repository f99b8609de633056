"""Slices, operations on axes, broadcasting, and the lazy sequences."""

import itertools
import math
import random
from typing import Any

import numpy as np
from cases import ALL_DTYPES, FLOAT32, FLOAT64, Array, Batches, Case, Near, Refusal, convert, from_numpy, ulp


def random_index(rng: random.Random) -> Any:
    def bound() -> int | None:
        return rng.choice([None, None, rng.randint(-6, 6)])

    window = slice(bound(), bound(), rng.choice([None, 1, 2, -1, -2, 3]))
    return rng.choice([window, window, slice(None), rng.randint(-3, 2), "newaxis", "ellipsis"])


def random_step(rng: random.Random, x: Array) -> tuple[Any, ...]:
    """The name of an operation on `x`, and its other arguments. Now and then they are wrong."""

    def axes(count: int, rank: int = x.ndim) -> list[int]:
        if rng.random() < 0.1:
            return [rng.randint(-rank - 1, rank) for _ in range(count)]
        return [axis - rng.choice([0, rank]) for axis in rng.sample(range(rank), min(count, rank))]

    def factors() -> list[int]:
        shape = [1] * rng.randint(1, 4)
        for extent in x.shape:
            for factor in {4: (2, 2), 6: (2, 3)}.get(extent, (extent,)):
                shape[rng.randrange(len(shape))] *= factor
        shape[0] = rng.choice([-1, -1, shape[0], shape[0], shape[0], 7])
        return rng.sample(shape, len(shape))

    count = rng.randint(1, 2)
    indices = ("index", *(random_index(rng) for _ in range(rng.randint(1, x.ndim + 1))))
    steps: list[tuple[Any, ...]] = [
        *(indices, indices, ("reshape", factors()), ("reshape", factors())),
        *(("transpose",), ("transpose", axes(x.ndim)), ("matrix_transpose",), ("moveaxis", axes(count), axes(count))),
        *(("flip",), ("flip", axes(count)), ("squeeze",), ("squeeze", axes(1))),
        ("expand_dims", axes(count, x.ndim + count)),
        ("broadcast_to", [2] * rng.randint(0, 1) + [3 if n == 1 or rng.random() < 0.05 else n for n in x.shape]),
    ]
    return rng.choice(steps)


def apply(name: str, x: Array, *arguments: Any) -> Any:
    if name == "index":
        words = {"newaxis": np.newaxis, "ellipsis": ...}
        return x[tuple(words[index] if isinstance(index, str) else index for index in arguments)]
    return getattr(np, name)(x, *map(tuple, arguments))


def random_chain(rng: random.Random) -> Case:
    """Up to four operations in a row, on stored elements, an expression or a sequence."""
    shape = [rng.choice([1, 2, 3, 4, 5, 6]) for _ in range(rng.randint(1, 4))]
    x: Array = np.arange(math.prod(shape), dtype=np.int32).reshape(shape)
    sequence = ("reshape", ("arange", x.dtype, 0, x.size, 1), shape)
    row = np.arange(shape[-1], dtype=np.int32) * 1000
    starts: list[tuple[Any, Array]] = [(x, x), (("add", x, row), x + row), (sequence, x)]
    call, x = rng.choice(starts)
    for _ in range(rng.randint(1, 4)):
        name, *arguments = random_step(rng, x)
        call = (name, call, *arguments)
        result = from_numpy(apply, name, x, *arguments)
        # NumPy lets a 0-d array be squeezed along axis 0 or -1, which it does not have.
        if name == "squeeze" and arguments and arguments[0] and x.ndim == 0:
            result = Refusal("ShapeError")
        if isinstance(result, Refusal) or result.ndim > 6:
            break
        x = result
    return Case(call[0], call[1:], result)


def chains() -> Batches:
    rng = random.Random(0)
    for _ in range(80):
        yield [random_chain(rng) for _ in range(10)]


def slices() -> Batches:
    x = np.arange(5, dtype=np.int16)
    bounds = (None, -(2**63), -6, -5, -2, 0, 1, 4, 5, 2**63 - 1)
    for step in (None, 2, 7, -1, -3, 2**63 - 1, -(2**63)):
        windows = [slice(start, stop, step) for start, stop in itertools.product(bounds, repeat=2)]
        # Printing a view evaluates nothing, so all of these cost no compiling.
        yield [Case("print", (("index", x, window),), str(x[window]).encode()) for window in windows]
        yield [Case("index", (("negative", x), window), -x[window]) for window in windows[::7]]


def broadcasting() -> Batches:
    shapes: list[tuple[int, ...]] = [(), (0,), (1,), (3,), (2, 1), (2, 3), (1, 0), (4, 1, 1), (4, 2, 3)]
    arrays = [np.arange(math.prod(shape), dtype=np.float32).reshape(shape) for shape in shapes]
    for a in arrays:
        yield [Case("subtract", (a, np.asarray(b * 100)), from_numpy(np.subtract, a, b * 100)) for b in arrays]


def sequences() -> Batches:
    for dtype in ALL_DTYPES:
        batch = [Case("eye", (dtype, *size), np.eye(*size, dtype=dtype)) for size in ((3, 3, 0), (2, 5, 1), (4, 3, -2))]
        if dtype.kind != "b":
            for bounds in ((0, 37, 1), (3, 100, 7), (100, 2, -9), (5, 5, 1), (5, 2, 1)):
                batch.append(Case("arange", (dtype, *bounds), np.arange(*bounds).astype(dtype)))
            batch.append(Case("linspace", (dtype, 1.0, 100.0, 9, True), convert(np.linspace(1, 100, 9), dtype)))
        yield batch
    int64 = np.dtype(np.int64)
    yield [
        *(Case("eye", (int64, *size), from_numpy(np.eye, *size, int64)) for size in ((0, 2, 0), (2, 2, 9), (-1, 2, 0))),
        Case("arange", (int64, 2**62 + 1, 2**62 + 4, 1), np.arange(2**62 + 1, 2**62 + 4)),
        Case("linspace", (int64, -5.0, 5.0, 8, True), np.linspace(-5, 5, 8, dtype=int64)),
        Case("linspace", (int64, 0.0, 1.0, -1, True), Refusal("ShapeError")),
        Case("linspace", (np.dtype(complex), 1 - 2j, 5 + 6j, 9, True), np.linspace(1 - 2j, 5 + 6j, 9)),
    ]
    for dtype in (FLOAT32, FLOAT64):
        batch = []
        for steps in ((0.0, 1.0, 0.1), (1.0, 1.3, 0.1), (2.5, -7.0, -0.3), (0, 1e-3, 1e-5), (1, 0.5, 0.25)):
            reference = np.arange(*steps)
            # NumPy's own rounding error grows with the position.
            tolerance = (2 + np.arange(reference.size)) * ulp(np.max(np.abs(steps)), dtype)
            batch.append(Case("arange", (dtype, *steps), Near(dtype, reference, tolerance)))
        for ends, count, endpoint in itertools.product(((0.0, 1.0), (7.3, -0.1)), (0, 1, 2, 50), (True, False)):
            batch.append(
                Case("linspace", (dtype, *ends, count, endpoint), np.linspace(*ends, count, endpoint).astype(dtype))
            )
        yield batch
