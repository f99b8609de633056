"""Every reduction, on every dtype, over each choice of axes."""

import itertools
import math
from typing import Any

import numpy as np
from cases import (
    ALL_DTYPES,
    HALVES,
    Array,
    Batches,
    Case,
    Expected,
    Near,
    Refusal,
    convert,
    edge_values,
    from_numpy,
    kind,
    most_precise,
    narrowed,
    random_values,
    widened,
)

REDUCTIONS = (
    *("sum", "prod", "mean", "var", "stddev", "min", "max", "argmin", "argmax", "all", "any", "count_nonzero"),
    *("norm", "logsumexp", "softmax"),
)
REAL_ONLY = ("min", "max", "argmin", "argmax", "logsumexp", "softmax")

Axes = tuple[int, ...] | None


def arg_extreme(name: str, x: Array, axes: Axes, keepdims: bool) -> Any:
    """NumPy takes one axis. Over several, weft counts through them in row-major order."""
    reduced = sorted(np.lib.array_utils.normalize_axis_tuple(range(x.ndim) if axes is None else axes, x.ndim))
    kept = [axis for axis in range(x.ndim) if axis not in reduced]
    rows = x.transpose(kept + reduced).reshape(*(x.shape[a] for a in kept), math.prod(x.shape[a] for a in reduced))
    result = getattr(np, name)(rows, -1)
    return np.expand_dims(result, reduced) if keepdims else result


def reduce(name: str, x: Array, axes: Axes, keepdims: bool, correction: float) -> Any:
    if name in ("argmin", "argmax"):
        return arg_extreme(name, x, axes, keepdims)
    if name in ("var", "stddev"):
        spread = (np.var if name == "var" else np.std)(x, axes, keepdims=keepdims, ddof=correction)
        # With no degree of freedom left, NumPy divides by zero, and the array API standard says NaN.
        return np.full_like(spread, np.nan) if x.size <= correction * np.size(spread) else spread
    if name == "norm":
        return np.sqrt(
            np.sum(np.square(np.abs(x if x.dtype.kind in "fc" else x.astype(float))), axes, keepdims=keepdims)
        )
    if name in ("softmax", "logsumexp"):
        x = x.astype(np.result_type(x, np.float32))
        if name == "logsumexp":
            return np.log(np.sum(np.exp(x), axes, keepdims=keepdims))
        exponentials = np.exp(x - np.max(x, axes, keepdims=True))
        return exponentials / np.sum(exponentials, axes, keepdims=True)
    return getattr(np, name)(x, axis=axes, keepdims=keepdims)


def expect(name: str, x: Array, axes: Axes, keepdims: bool, correction: float = 0) -> Expected:
    if x.dtype in HALVES:
        return narrowed(expect(name, widened(x), axes, keepdims, correction), x.dtype)
    if x.dtype.kind == "c" and name in REAL_ONLY:
        return Refusal("TypeError")
    result = from_numpy(reduce, name, x, axes, keepdims, correction)
    if isinstance(result, Refusal) or result.dtype.kind not in "fc":
        return result
    if name in ("min", "max"):
        return Near(result.dtype, result, 0)
    # The order of a sum is weft's own, so the bound is on the error from the true value.
    wide = most_precise(x if x.dtype.kind == "c" else x.astype(result.dtype))
    reference = np.asarray(reduce(name, wide, axes, keepdims, correction))
    scale = reduce(name, np.abs(wide), axes, keepdims, 0) if name in ("sum", "mean") else np.abs(reference)
    roundings = 16 + (x.size // max(result.size, 1) if name == "prod" else 0)
    tolerance = roundings * np.finfo(result.dtype).eps * (scale + (1 if name == "logsumexp" else 0))
    return Near(result.dtype, reference, np.where(np.isfinite(tolerance), tolerance, 0))


def case(name: str, x: Array, axes: Axes, keepdims: bool = False, correction: float = 0) -> Case:
    keepdims = keepdims and name != "softmax"
    arguments = (x, None if axes is None else list(axes), keepdims, float(correction))
    return Case(name, arguments, expect(name, x, axes, keepdims, correction))


def tame(name: str, x: Array) -> Array:
    """Keeps products and exponentials in range, where their error has a simple bound."""
    if x.dtype.kind == "c":
        return np.asarray(np.exp(np.sin(x.real) / 4 + 1j * x.imag)) if name == "prod" else x
    if name == "prod" and kind(x.dtype) == "f":
        return convert(np.copysign(np.exp(np.sin(widened(x)) / 4), widened(x)), x.dtype)
    return np.asarray(x % 7, x.dtype) if name in ("softmax", "logsumexp") else x


def each_reduction(x: Array, axes: Axes, keepdims: bool = False) -> list[Case]:
    return [case(name, tame(name, x), axes, keepdims) for name in REDUCTIONS]


def over_dtypes() -> Batches:
    rng = np.random.default_rng(0)
    for dtype in ALL_DTYPES:
        x = random_values(rng, dtype, (5, 37))
        yield each_reduction(x, (0,))
        yield each_reduction(x, (-1,), True)
        # Pairs of edge values: ties, wrapping, infinities, and NaN first or last.
        edges = edge_values(dtype)[:: 5 if dtype.kind == "c" else 1]
        pairs = np.array(list(itertools.product(edges, repeat=2)), dtype)
        exact = ("min", "max", "argmin", "argmax", "all", "any", "count_nonzero", "sum", "prod")
        # Whether a complex product starts from 1 decides which parts an infinity turns to NaN.
        yield [case(name, pairs, (1,)) for name in exact if name != "prod" or dtype.kind != "c"]


def over_axes() -> Batches:
    rng = np.random.default_rng(1)
    x = random_values(rng, np.dtype(np.float32), (3, 20, 4))
    choices: list[Axes] = [None, (), (0,), (1,), (2,), (0, 1), (-1, 0), (1, 2), (2, 0, 1)]
    for number, axes in enumerate(choices):
        yield each_reduction(x, axes, number % 2 == 0)
    for axes in ((3,), (-4,), (1, 1), (2, -1)):
        yield each_reduction(x, axes)
    yield each_reduction(np.array(1.5), None)
    yield each_reduction(random_values(rng, np.dtype(np.float64), 20_011), None)
    for axes in (None, (0,), (1,)):
        yield [each for each in each_reduction(np.zeros((0, 3)), axes) if each.function != "softmax"]
    yield [case(name, x, (0,), False, correction) for name in ("var", "stddev") for correction in (1, 1.5, 3, 4)]


def over_nonfinite_values() -> Batches:
    x = np.random.default_rng(2).uniform(1, 2, (6, 50)).astype(np.float32)
    x[0, [17, 40]] = x[1, -1] = np.nan
    x[2, 3] = x[3, 5] = np.inf
    x[3, 30] = x[4, 0] = x[5] = -np.inf
    yield [case(name, x, (1,)) for name in REDUCTIONS]
    yield [case(name, np.array([-1000.0, 1000, 999]), (0,)) for name in ("logsumexp", "norm")]
