"""Quantiles, sets, samples and the reductions that leave out NaNs."""

import itertools

import numpy as np
from cases import FLOAT32, FLOAT64, Array, Batches, Case, Near, Refusal

rng = np.random.default_rng(0)
COMPLEX64, COMPLEX128 = np.dtype("c8"), np.dtype("c16")


def normal(*shape, dtype=FLOAT64):
    values = rng.normal(size=shape)
    return np.asarray(values + 1j * rng.normal(size=shape) if dtype.kind == "c" else values).astype(dtype)


def near(reference, dtype=None, factor=16) -> Near:
    """Within some epsilons of the largest element."""
    reference = np.asarray(reference)
    dtype = np.dtype(dtype or reference.dtype)
    largest = np.max(np.abs(reference), where=np.isfinite(reference), initial=0)
    return Near(dtype, reference, float(factor * np.finfo(dtype).eps * largest))


def with_nans(x: Array) -> Array:
    return np.where(rng.random(x.shape) < 0.3, np.nan, x).astype(x.dtype)


def quantiles() -> Batches:
    fractions = [0.0, 0.3, 0.5, 1.0, np.array([0.9, 0.1, 0.625]), np.linspace(0, 1, 12).reshape(3, 4)]
    operands = [normal(4, 5, 9), normal(2, 3, 1000, dtype=FLOAT32), rng.integers(-9, 9, (3, 1, 300), np.int16)]
    for x, axes in itertools.product(operands, [None, [2], [0], [0, 2]]):
        dtype = x.dtype if x.dtype.kind == "f" else FLOAT64
        gaps = with_nans(x.astype(dtype))
        gaps[0, 0] = np.nan
        batch = []
        for q, method in zip(fractions * 2, itertools.cycle(["linear", "lower", "higher", "nearest", "midpoint"])):
            keeps = method == "lower"
            options = {"axis": axes and tuple(axes), "keepdims": keeps, "method": method}
            for name, data in [("quantile", x), ("quantile", gaps), ("nanquantile", gaps)]:
                if name == "quantile" or np.ndim(q) < 2:
                    expected = getattr(np, name)(data.astype(float), q, **options)
                    batch.append(Case(name, (data, q, axes, keeps, method), near(expected, dtype)))
        yield batch
    long, ends = normal(100_000), np.array([-np.inf, 1, 2, np.inf, np.inf])
    plain = (None, False, "linear")
    yield [
        Case("percentile", (long, np.arange(101.0), *plain), near(np.percentile(long, range(101)))),
        Case("nanpercentile", (long, 99.9, *plain), near(np.percentile(long, 99.9))),
        Case(
            "quantile",
            (ends, np.array([0, 0.1, 0.5, 0.6, 0.9]), *plain),
            np.array([-np.inf, -np.inf, 2, np.inf, np.inf]),
        ),
        Case("quantile", (np.zeros((0, 2)), 0.5, [0], False, "linear"), np.full(2, np.nan)),
        Case("quantile", (long, np.zeros(0), *plain), np.zeros(0)),
        Case("quantile", (long, 1.5, *plain), Refusal("exception", "from 0 to 1, and is 1.5")),
        Case("quantile", (long + 0j, 0.5, *plain), Refusal("TypeError", "no order")),
    ]
    yield [Case("quantile", (long, np.array([0.5, np.nan]), *plain), Refusal("exception", "from 0 to 1"))]


def partitions() -> Batches:
    for x, axis in itertools.product([with_nans(normal(7, 200)), rng.integers(0, 5, (30, 9), np.uint8)], [0, 1]):
        ordered, batch = np.sort(x, axis), []
        for k in [0, 3, x.shape[axis] - 1, -2]:
            before, own = ((slice(None),) * axis + (part,) for part in (slice(None, k), k))
            by_positions = ("take_along_axis", x, ("argpartition", x, [k], axis), axis)
            for parted in [("partition", x, [k], axis), by_positions]:
                batch.append(Case("index", (parted, *own), ordered[own]))
                batch.append(Case("sort", (("index", parted, *before), axis, False), ordered[before]))
                batch.append(Case("sort", (parted, axis, False), ordered))
        yield [
            *batch,
            Case("partition", (x, [1, 4], axis), ordered),
            Case("partition", (x, [200], axis), Refusal("IndexError")),
        ]
    keys, other = rng.integers(0, 3, (3, 4, 50)), with_nans(normal(4, 50).round())
    yield [
        *(Case("lexsort", (keys, axis), np.lexsort(keys, axis)) for axis in (-1, 0)),
        Case("lexsort", (("list", keys[0], other), -1), np.lexsort((keys[0], other))),
        Case("lexsort", (("list", keys[0], other[0]), -1), Refusal("ShapeError")),
    ]


def sets() -> Batches:
    integers, reals = rng.integers(-20, 20, (6, 7)), with_nans(normal(40, dtype=FLOAT32).round(1))
    pairs = [
        (integers, integers[0].astype(np.int8)),
        (reals, reals[:9]),
        (integers, reals),
        (reals, np.zeros(0)),
        (np.zeros(0), reals),
    ]
    for a, b in pairs:
        names = ("intersect1d", "union1d", "setdiff1d", "setxor1d")
        # Adding 0 hides which zero was kept.
        yield [
            Case("isin", (a, b), np.isin(a, b)),
            *(Case("add", ((name, a, b), 0), getattr(np, name)(a, b) + 0) for name in names),
        ]
    large = np.array([2**63 + 1, 2**63, 2**53 + 1, 2**64 - 1], np.uint64)
    yield [Case("isin", (large, np.array([2**53, -1, 2**63 - 1, 2**53 + 1])), np.array([False, False, True, False]))]


def without_nans() -> Batches:
    for dtype, axes in itertools.product([FLOAT32, FLOAT64, COMPLEX128], [None, [1], [0, 2]]):
        x = with_nans(normal(3, 6, 5, dtype=dtype))
        x[0, :, 0] = np.nan
        options = {"axis": axes and tuple(axes), "keepdims": axes == [1]}
        names = ["nansum", "nanprod", "nanmean", *(("nanmin", "nanmax", "nanmedian") if dtype.kind == "f" else ())]
        batch = [
            Case(name, (x, axes, axes == [1]), near(getattr(np, name)(x, **options), factor=32))
            for name in names
            if dtype.kind == "f" or axes != [1]
        ]
        for name, ddof in [("nanvar", 0), ("nanstd", 1)]:
            batch.append(Case(name, (x, axes, axes == [1], ddof), near(getattr(np, name)(x, ddof=ddof, **options))))
        yield [*batch, *(Case(name, (x, 1), near(getattr(np, name)(x, 1))) for name in ("nancumsum", "nancumprod"))]
    x = np.array([[np.nan, np.inf, np.inf], [3, np.nan, 1], [np.nan, -np.inf, -np.inf]])
    yield [
        Case("nanargmin", (x, [1], False), np.array([1, 2, 1])),
        Case("nanargmax", (x, [1], False), np.array([1, 0, 1])),
        Case("nansum", (np.arange(5, dtype=np.int8), None, False), np.array(10)),
    ]
    yield [Case("nanargmax", (np.full((2, 2), np.nan), [0], False), Refusal("exception", "only NaNs"))]


def covariances() -> Batches:
    for dtype, name in itertools.product([FLOAT32, FLOAT64, COMPLEX128], ["cov", "corrcoef"]):
        x, y, many = normal(3, 20, dtype=dtype) + 10, normal(20, dtype=dtype), normal(2, 9, 4, dtype=dtype)
        function = getattr(np, name)
        yield [
            Case(name, (x, None, True, 1), near(function(x), dtype, 64)),
            Case(name, (x, y, True, 1), near(function(x, y), dtype, 64)),
            Case(name, (y, None, True, 1), near(function(y), dtype)),
            Case(name, (x.T, y, False, 1), near(function(x.T, y, rowvar=False), dtype, 64)),
            Case(name, (many, None, False, 1), near([function(each.T) for each in many], dtype)),
        ]
    counts = np.arange(6).reshape(2, 3) ** 2
    yield [
        Case("cov", (counts, None, True, 0), near(np.cov(counts, ddof=0))),
        Case("cov", (counts, counts[0, :2], True, 1), Refusal("ShapeError")),
    ]


def samples() -> Batches:
    xp, fp = np.sort(normal(9)), normal(9)
    x = np.concatenate([2 * normal(30), xp, [np.nan, np.inf, -np.inf]]).reshape(6, 7)
    steps, jumps = np.array([0.0, 1, 1, 2, 3, 4]), np.array([0, 1, 5, np.inf, np.inf, 2])
    times = 10**15 + np.arange(4)
    yield [
        Case("interp", (x, xp, fp), near(np.interp(x, xp, fp))),
        Case("interp", (x, xp, fp, -5.0, 7.0), near(np.interp(x, xp, fp, -5, 7))),
        Case("interp", (x[:4], xp[::-1], fp, None, None, 1.5), near(np.interp(x[:4], xp[::-1], fp, period=1.5))),
        Case("interp", (x[:4], xp, fp + 1j * xp), near(np.interp(x[:4], xp, fp + 1j * xp))),
        Case("interp", (x, xp, np.stack([fp, xp])), near([np.interp(x, xp, fp), np.interp(x, xp, xp)])),
        Case("interp", (x[0], xp[:1], fp[:1]), np.full(7, fp[0])),
        Case("interp", (np.arange(9) / 2, steps, jumps), np.interp(np.arange(9) / 2, steps, jumps)),
        Case("interp", (x, xp, fp[1:]), Refusal("ShapeError")),
    ]
    yield [Case("interp", (x, xp[::-1], fp), Refusal("exception", "xp decreases"))]
    for y, axis in itertools.product(
        [normal(3, 9), normal(9, 4, dtype=FLOAT32), rng.integers(0, 99, (3, 3), np.uint8)], [0, 1]
    ):
        dtype = y.dtype if y.dtype.kind == "f" else FLOAT64
        positions, wide = np.cumsum(rng.uniform(0.5, 2, y.shape[axis])).astype(dtype), y.astype(float)
        yield [
            *(
                Case(
                    "gradient",
                    (y, spacing, axis, order),
                    near(np.gradient(wide, np.float64(spacing), axis=axis, edge_order=order), dtype, 64),
                )
                for spacing, order in itertools.product([0.25, positions], [1, 2])
            ),
            Case("trapezoid", (y, 0.25, axis), near(np.trapezoid(wide, dx=0.25, axis=axis), dtype)),
            Case("trapezoid", (y, positions, axis), near(np.trapezoid(wide, positions, axis=axis), dtype)),
            Case("trapezoid", (y, y, axis), near(np.trapezoid(wide, wide, axis=axis), dtype, 256)),
        ]
    yield [
        Case("gradient", (fp[:2], 1.0, None, 1), near(np.gradient(fp[:2]))),
        Case("gradient", (fp[:4], times, None, 1), near(np.gradient(fp[:4]))),
        Case("gradient", (x, 1.0, None, 1), Refusal("ShapeError", "needs an axis")),
        Case("gradient", (fp, 0.0, None, 1), Refusal("exception", "spacing is 0")),
        *(Case("trapezoid", (fp[:count], xp[:count], -1), np.array(0.0)) for count in (0, 1)),
        *(Case("polyval", (p, fp / 3), np.polyval(p, fp / 3)) for p in (fp, normal(50), normal(3, 9), fp[:0])),
        Case("polyval", (np.array([3, 0, 1]), np.arange(4)), np.array([1, 4, 13, 28])),
    ]
