"""The formulas that against_jax.py differentiates.

Each is a call in the driver's language, as a tuple. Every float64 array in it is an input. Finite differences cover the
smooth parts, so these dwell on ties, zeros, tails and dtypes, where the answer is a convention or easily lost.
"""

from typing import Any

import numpy as np
from cases import Array

Formula = tuple[Any, ...]

rng = np.random.default_rng(0)


def reals(values: Any) -> Array:
    """Exact in float32 too, so that both dtypes have the same ties and one reference serves both."""
    return np.asarray(values, np.float32).astype(np.float64)


def uniform(*shape: int, low: float = -0.9, high: float = 0.9) -> Array:
    return reals(rng.uniform(low, high, shape))


def unary() -> list[Formula]:
    x, positive = uniform(7), uniform(7, low=1.2, high=4)
    anywhere = "negative square exp expm1 log1p sigmoid erf sin cos tan asin acos atan sinh cosh tanh asinh atanh"
    above_one = "reciprocal sqrt rsqrt log log2 log10 acosh"
    return [*((name, x) for name in anywhere.split()), *((name, positive) for name in above_one.split())]


def binary() -> list[Formula]:
    x, y = uniform(3, 1, low=0.5, high=3), uniform(4, low=0.3, high=2)
    names = "subtract multiply divide remainder pow hypot atan2 logaddexp"
    return [*((name, x, y) for name in names.split()), ("copysign", uniform(3, 4), uniform(4))]


def special_functions() -> list[Formula]:
    x, beside_poles = uniform(7), reals([-3.4, -0.6, 0.7, 2.5, 9])
    names = {"erfc": x, "erfinv": x, "exp2": x, "cbrt": beside_poles, "lgamma": beside_poles, "digamma": beside_poles}
    return [*names.items(), ("gamma", uniform(7, low=0.5, high=4))]


def complex_numbers() -> list[Formula]:
    z, w = (("make_complex", uniform(3, 4, low=0.3), uniform(4, low=0.2, high=0.7)) for _ in range(2))
    names = "negative square reciprocal sqrt exp expm1 log log1p log2 log10 sin cos tan asin acos atan sinh cosh tanh"
    formulas = [
        *((name, z) for name in [*names.split(), "asinh", "acosh", "atanh", "conj", "sign"]),
        *((name, z, w) for name in ("subtract", "divide")),
        ("pow", z, 0.5 + 0.25j),
        ("pow", 1.5 + 0.5j, w),
        ("multiply", uniform(4), ("pick", z, np.array([2, 0, 2]))),
        ("where", np.array([True, False, False, True]), z, uniform(3, 1)),
        ("matmul", z, ("matrix_transpose", w)),
        ("cumulative_sum", ("index", z, slice(1, None)), 1, False),
    ]
    return [("abs", ("add", formula, 3 - 2j)) for formula in formulas]


def science() -> list[Formula]:
    x, positions = uniform(3, 8), reals([0, 1, 1.5, 3, 4, 6, 6.5, 8])
    return [
        ("quantile", x, 0.3, [1], False, "linear"),
        ("nanmean", reals([[1, np.nan, 3], [np.nan, 5, 6]]), [1], False),
        ("corrcoef", x, None, True, 1),
        ("interp", reals([-1, 0.5, 3.25, 7, 9]), positions, uniform(8)),
        ("gradient", x, 0.5, 1, 1),
        ("trapezoid", x, positions, 1),
        ("polyval", uniform(4), x),
    ]


def tails() -> list[Formula]:
    far = reals([-1000, -100, -20, 0, 20, 100, 1000])
    logits = reals([[1000, 999, -1000], [-np.inf, 0, 1], [-500, -500, -501]])
    return [
        *((name, far) for name in ("sigmoid", "tanh", "erf", "atan", "asinh")),
        ("logaddexp", far, reals([-1000, 0, 5, 0, -np.inf, 101, -1000])),
        ("softmax", logits, [-1]),
        ("logsumexp", logits, [-1], False),
    ]


def elementwise_ties() -> list[Formula]:
    x, y = reals([-1, 0, 0, 1, 2, 0.5]), reals([-1, 0, 1, 0, 2, 1])
    return [
        *((name, x, other) for name in ("maximum", "minimum") for other in (y, x, 0.0)),
        ("minimum", ("maximum", x, 0.0), 1.0),
        ("minimum", ("maximum", x, y), reals(2)),
        ("abs", x),
        *(("multiply", (name, x), y) for name in ("sign", "floor", "round")),
    ]


def reduction_ties() -> list[Formula]:
    # The ties are spread unevenly, so sharing out one axis after another would give other shares.
    x = reals([[[2, 2, 2], [2, 0, 1]], [[0, 0, 1], [1, 2, 0]]])
    long_rows = reals(rng.integers(0, 3, (3, 41)))
    return [
        *((name, x, axes, False) for name in ("max", "min") for axes in ([2], [0], [1, 2], [0, 2], None)),
        ("max", long_rows, [1], True),
        ("min", ("square", long_rows), None, False),
        ("logsumexp", x, [1, 2], False),
        ("softmax", x, [-1]),
        *(("sort", x, -1, descending) for descending in (False, True)),
    ]


def products_with_zeros() -> list[Formula]:
    x = reals([[2, 3, 0.5, -1], [2, 0, 3, -2], [0, 1.5, 0, 2], [0, 0, 0, 3], [1, 2, 3, 0]])
    return [
        *(("prod", x, axes, False) for axes in ([1], [0], None)),
        ("prod", reals([[2, 0], [3, 4]]), None, False),
        *(("cumulative_prod", x, axis, initial) for axis, initial in ((1, False), (0, True))),
    ]


def powers_of_zero() -> list[Formula]:
    x = reals([0, 1.5, 2])
    return [
        *(("pow", x, exponent) for exponent in (0, 1, 2, 3, 4, 2.5, 0.5)),
        ("pow", reals([0, 0, 0, 2]), reals([1, 2, 3.5, 0])),
        ("pow", 0.0, reals([0, 0.5, 2])),
        ("pow", reals([-2, 0, -0.5]), np.array([3, 2, -2], np.int8)),
    ]


def repeated_indices() -> list[Formula]:
    x, ids = uniform(4, 3), np.array([1, 3, 1, -3, 0])
    columns = np.array([2, 0, 2, 1, 2])
    return [
        ("pick", x, ids),
        ("pick", x, ids, columns),
        ("take_along_axis", x, rng.integers(0, 3, (4, 5)), 1),
        *(("at", x, change, uniform(*shape), ids) for change in ("set", "add") for shape in ((5, 3), (3,))),
        *(("at", x, change, uniform(5), ids, columns) for change in ("set", "add")),
    ]


def statistics_and_shapes() -> list[Formula]:
    x = uniform(3, 4)
    return [
        *((name, x, [1], False) for name in ("mean", "norm", "median")),
        *((name, x, [0], True, 1.0) for name in ("var", "stddev")),
        ("cumulative_sum", x, 1, True),
        *(("pad", x, [1, 5], [4, 2], mode) for mode in ("constant", "edge", "reflect", "symmetric", "wrap")),
        ("reshape", ("transpose", ("index", x, slice(None, None, -1), slice(1, None, 2))), [-1]),
        ("matmul", uniform(2, 1, 2, 3), uniform(3, 3, 4)),
        ("convolve", uniform(6), uniform(3), "same"),
    ]


def constants_and_casts() -> list[Formula]:
    x = uniform(5, low=-3, high=3)
    return [
        ("multiply", x, ("detach", ("sin", x))),
        ("multiply", x, ("astype", x, "int8")),
        # The cotangent of a 16-bit float is a float32, so only one that fits comes through to float64's precision.
        *(("add", ("astype", x, dtype), ("square", x)) for dtype in ("float16", "bfloat16")),
    ]


def networks() -> list[Formula]:
    x, weights = uniform(6, 20), uniform(20, 9)
    hidden = ("maximum", ("add", ("matmul", x, weights), uniform(9)), 0.0)
    labels = rng.integers(0, 9, (6, 1))
    cross_entropy = ("subtract", ("logsumexp", hidden, [1], True), ("take_along_axis", hidden, labels, 1))
    centred = ("subtract", x, ("mean", x, [1], True))
    layer_norm = ("multiply", centred, ("rsqrt", ("add", ("var", x, [1], True, 0.0), 1e-5)))
    attention = ("matmul", ("softmax", ("matmul", x, ("transpose", uniform(5, 20))), [-1]), uniform(5, 4))
    return [("mean", cross_entropy, None, False), ("multiply", layer_norm, uniform(20)), attention]


def convolutions() -> list[Formula]:
    # The arguments are those of windows.py. Each result is squared, so that its gradient depends on its values.
    formulas = [
        ("conv", uniform(2, 3, 6, 5), uniform(4, 3, 3, 3), [1, 1], [1, 1], False, [1, 1], 1),
        ("conv", uniform(2, 7, 6, 4), uniform(3, 2, 2, 6), [2, 3], "same", True, [1, 2], 2),
        ("conv", uniform(3, 11), uniform(3, 1, 3), [2], [0], False, [2], 3),
        ("conv_transpose", uniform(2, 4, 3, 4), uniform(4, 2, 3, 2), [2, 1], [1, 0], False, [1, 2], 2, [1, 0]),
    ]
    return [("square", formula) for formula in formulas]


def pools() -> list[Formula]:
    ties = reals(rng.integers(0, 3, (2, 7, 6, 3)))
    return [
        ("max_pool", ties, [2, 2], [2, 2], [0, 0], False, False, [1, 1]),
        ("max_pool", ties, [3, 3], [2, 2], [1, 1], True, True, [1, 1]),
        ("max_pool", ties[0, 0], [2], [1], "same", False, False, [2]),
        ("avg_pool", uniform(2, 6, 7), [3, 2], [2, 3], [1, 1], False, True, True),
        ("resample", uniform(5, 4, 2), [8, 3], [0, 1], "linear", False),
        ("resample", uniform(2, 9), [4], None, "cubic", True),
        ("resample", uniform(3, 7), [5, 3], None, "area", False),
        ("resample", uniform(3, 4), [6, 3], None, "nearest", False),
    ]


def loops() -> list[Formula]:
    # A loop is squared, so that its gradient depends on its values.
    formulas = [
        ("recurrent", uniform(4, 4), uniform(3, 4), uniform(6, 3, 4)),
        ("gated", uniform(5), uniform(5, 7), uniform(5, 7)),
        ("wave", uniform(9), uniform(9, low=0.1, high=0.2), 4),
        ("mapped", uniform(3, 4, 5), uniform(3, 5)),
    ]
    return [("square", formula) for formula in formulas]


# For each suite, the highest order that is compared.
SUITES = {
    unary: 2,
    binary: 2,
    special_functions: 2,
    complex_numbers: 1,
    science: 1,
    tails: 1,
    elementwise_ties: 1,
    reduction_ties: 1,
    products_with_zeros: 2,
    powers_of_zero: 1,
    repeated_indices: 1,
    statistics_and_shapes: 1,
    constants_and_casts: 1,
    networks: 2,
    convolutions: 2,
    pools: 1,
    loops: 2,
}
