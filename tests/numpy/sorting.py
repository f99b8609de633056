"""Sorts, searches, distinct elements and histograms."""

from typing import Any

import numpy as np
from cases import (
    FLOAT32,
    FLOAT64,
    Array,
    Batches,
    Case,
    Expected,
    Near,
    Refusal,
    all_from_numpy,
    convert,
    from_numpy,
    is_array,
    most_precise,
    narrowed,
    promote,
    ulp,
    widened,
)
from drawing import Draw, drawn


def draw_lines(draw: Draw) -> Array:
    """Some lines are long enough for each way of sorting."""
    shape = draw.choice([draw.shape(1)] * 6 + [[draw.randint(20, 300)], [2, 70], [70, 3], [3000]])
    return draw.with_edges(shape, draw.dtype("biuf"))


def order_of(x: Array, axis: int, descending: bool) -> Array:
    """In either direction equal elements keep their order, and NaN comes last."""
    keys = widened(x)
    if descending:
        keys = -keys if keys.dtype.kind == "f" else ~keys
    return np.argsort(keys, axis, stable=True)


def sort(draw: Draw) -> Case:
    x, descending = draw_lines(draw), draw.chance(0.5)
    axis = draw.axis(x.ndim)
    expected = from_numpy(lambda: np.take_along_axis(x, order_of(x, axis, descending), axis))
    return Case("sort", (draw.operand(x), axis, descending), expected)


def argsort(draw: Draw) -> Case:
    x, descending = draw_lines(draw), draw.chance(0.5)
    axis = draw.axis(x.ndim)
    return Case("argsort", (draw.operand(x), axis, descending), from_numpy(order_of, x, axis, descending))


def top_k(draw: Draw) -> Case:
    x, largest = draw_lines(draw), draw.chance(0.5)
    axis = draw.randrange(-x.ndim, x.ndim)
    k = draw.choice([draw.randint(0, 5), draw.randint(0, x.shape[axis])])
    if k > x.shape[axis]:
        return Case("top_k", (x, k, axis, largest), Refusal("ShapeError"))
    indices = np.take(order_of(x, axis, largest), np.arange(k), axis)
    return Case("top_k", (draw.operand(x), k, axis, largest), [np.take_along_axis(x, indices, axis), indices])


def median(draw: Draw) -> Case:
    x, keepdims = draw_lines(draw), draw.chance(0.3)
    axes = None if draw.chance(0.2) else draw.axes(x.ndim, draw.choice([1, 1, 2]))
    reduced = tuple(range(x.ndim) if axes is None else axes)
    dtype = np.mean(widened(x)).dtype
    # NumPy cannot reshape an empty array for its median, and its mean of the middle two can overflow.
    reference = np.asarray((np.median if x.size else np.mean)(most_precise(x), reduced, keepdims=keepdims))
    # An integer may be rounded before the middle two are added.
    scale = np.max(np.abs(most_precise(x)), initial=0) if x.itemsize == 8 and x.dtype.kind in "iu" else reference
    tolerance = ulp(scale, dtype) * (1 if x.dtype.kind in "iu" else 0.5)
    return Case("median", (draw.operand(x), axes, keepdims), narrowed(Near(dtype, reference, tolerance), x.dtype))


def refused_sorts() -> list[Case]:
    """The standard gives complex numbers no order, though NumPy does."""
    z = np.array([1j, 2])
    calls: list[tuple[Any, ...]] = [
        ("sort", z, 0, False),
        ("argsort", z, 0, False),
        ("top_k", z, 1, 0, True),
        ("median", z, None, False),
    ]
    calls += [("searchsorted", z, z, "left"), ("histogram", z, 3), ("bincount", z.real, None, 0)]
    return [Case(call[0], call[1:], Refusal("TypeError")) for call in calls]


def searchsorted(draw: Draw) -> Case:
    x = draw.with_edges([draw.choice([draw.extent(), 200])], draw.dtype("biuf"))
    sorter, side = order_of(x, 0, False), draw.choice(["left", "right"])
    needles: Any = draw.with_edges(draw.shape(), x.dtype if draw.chance(0.7) else draw.dtype("biuf"))
    if draw.chance(0.15):
        needles = draw.choice([0, 1, -3, 300, 0.5, -1.25, np.inf, np.nan])
    # Integers compare exactly. NumPy's search, unlike its comparisons, takes int64 with uint64 to float64.
    are_integers = x.dtype.kind in "iu" and np.asarray(needles).dtype.kind in "iu"
    dtype = np.dtype(np.longdouble) if are_integers else promote(x, needles)
    expected = from_numpy(np.searchsorted, *(widened(convert(each, dtype)) for each in (x[sorter], needles)), side)
    if not is_array(needles):
        return Case("searchsorted", (draw.operand(x[sorter]), needles, side), expected)
    if draw.chance(0.3):
        return Case("searchsorted", (draw.operand(x), draw.operand(needles), side, draw.operand(sorter)), expected)
    return Case("searchsorted", (draw.operand(x[sorter]), draw.operand(needles), side), expected)


def unique(draw: Draw) -> Case:
    x = draw.choice([draw_lines(draw), draw.array(draw.shape(), largest=2)])
    _, indices, inverse, counts = np.unique_all(widened(x))
    values = x.ravel()[indices]  # Of 0 and -0, the first stands for both.
    results: dict[str, Expected] = {
        "unique_values": values,
        "unique_counts": [values, counts],
        "unique_inverse": [values, np.asarray(inverse)],
        "unique_all": [values, indices, np.asarray(inverse), counts],
    }
    name = draw.choice(list(results))
    return Case(name, (draw.operand(x),), results[name])


def bincount(draw: Draw) -> Case:
    x = np.abs(draw.array([draw.choice([draw.extent(), 200])], draw.dtype("iu"), draw.choice([3, 100])))
    length = draw.choice([0, 0, 10])
    if x.size and x.dtype.kind == "i" and draw.chance(0.1):
        x[-1] = -1
        return Case("bincount", (draw.operand(x), None, length), Refusal("IndexError"))
    if draw.chance(0.5):
        return Case("bincount", (draw.operand(x), None, length), np.bincount(x.astype(int), None, length))
    weights = draw.array(draw.spoiled(x.shape) if x.size else x.shape, draw.dtype("biuf"))
    # NumPy's result is int64 if there are no elements.
    expected = from_numpy(lambda: np.bincount(x.astype(int), convert(weights, FLOAT64), length).astype(float))
    return Case("bincount", (draw.operand(x), draw.operand(weights), length), expected)


def histogram(draw: Draw) -> Case:
    """The values are few, so that many lie on an edge."""
    x = draw.array(draw.choice([draw.shape(), [300]]), draw.dtype("iuf"), draw.choice([4, 30]))
    if x.dtype in (FLOAT32, FLOAT64) and draw.chance(0.5):
        x = np.asarray(x * 0.4)
    weights = draw.array(x.shape, draw.choice([np.dtype(np.int64), FLOAT32, FLOAT64])) if draw.chance(0.3) else None
    bins: Any = draw.choice([1, 2, 3, 7, 10, 10, 20, 0, np.sort(draw.array([5], FLOAT64, 20)), np.arange(-2, 4)])
    ends = draw.choice([(), (), (-1.0, 1.0), (0.0, 7.0), (0.1, 0.7), (2.0, 2.0)]) if not is_array(bins) else ()
    if ends and x.size and x.dtype in (FLOAT32, FLOAT64):
        x.flat[0] = draw.choice([np.nan, np.inf, -np.inf, ends[1]])
    expected = all_from_numpy(np.histogram, widened(x), bins, ends or None, weights=weights)
    return Case("histogram", (draw.operand(x), bins, weights, *ends), expected)


def sorts() -> Batches:
    yield from drawn(160, sort, argsort, top_k, median)
    yield refused_sorts()


def searches() -> Batches:
    yield from drawn(160, searchsorted, unique, histogram)
    yield from drawn(80, bincount)
    nothing = np.zeros(0, FLOAT32)
    yield [Case("histogram", (nothing, 7), all_from_numpy(np.histogram, nothing, 7))]
