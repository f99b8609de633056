"""Convolutions, pools and resampling, beside plain loops with PyTorch's conventions.

The references take the driver's arguments, and use only slices and arithmetic on their operands, so JAX can
differentiate them too.
"""

import itertools
import math
from typing import Any

import numpy as np
from cases import FLOAT32, FLOAT64, Batches, Case, Near, from_numpy
from contractions import draw_operands, expect_sums
from drawing import Draw, drawn


def channels_first(x: Any, rank: int, is_last: bool) -> Any:
    """With one axis of a batch too."""
    x = x.reshape(1, *x.shape) if x.ndim == rank + 1 else x
    return x.transpose(0, rank + 1, *range(1, rank + 1)) if is_last else x


def laid_out_like(y: Any, x: Any, is_last: bool) -> Any:
    y = y.transpose(0, *range(2, y.ndim), 1) if is_last else y
    return y[0] if x.ndim < y.ndim else y


def slides(extents, window, step, padding, dilation, rounds_up=False):
    """For each axis, the padding before it, and a matrix of the positions under each tap of each window."""
    for extent, taps, stride, width, spacing in zip(
        extents, window, step, [0] * len(window) if padding == "same" else padding, dilation, strict=True
    ):
        span = (taps - 1) * spacing + 1
        both = max((math.ceil(extent / stride) - 1) * stride + span - extent, 0) if padding == "same" else 2 * width
        count = (math.ceil if rounds_up else math.floor)((extent + both - span) / stride) + 1
        count -= rounds_up and (count - 1) * stride >= extent + both // 2
        if count < 1 or extent == 0:
            raise ValueError("the window does not fit")
        yield both - both // 2, np.arange(taps)[:, None] * spacing + np.arange(count) * stride - both // 2


def each_tap(x, positions, fill):
    """The tap's index, and what lies under it in every window."""
    for tap in itertools.product(*(range(len(each)) for each in positions)):
        under = x
        for axis, (each, index) in enumerate(zip(positions, tap, strict=True), x.ndim - len(positions)):
            is_inside = (each[index] >= 0) & (each[index] < x.shape[axis])
            taken = under.take(np.clip(each[index], 0, x.shape[axis] - 1), axis)
            under = x.__array_namespace__().where(is_inside.reshape(-1, *[1] * (x.ndim - axis - 1)), taken, fill)
        yield tap, under


def grouped_weights(w, is_last, groups):
    w = w.transpose(w.ndim - 1, w.ndim - 2, *range(w.ndim - 2)) if is_last else w
    return w.reshape(groups, len(w) // groups, *w.shape[1:])


def conv(x, w, step, padding, is_last, dilation, groups):
    source, w = channels_first(x, w.ndim - 2, is_last), grouped_weights(w, is_last, groups)
    positions = [each for _, each in slides(source.shape[2:], w.shape[3:], step, padding, dilation)]
    source = source.reshape(len(source), groups, w.shape[2], *source.shape[2:])
    einsum, zero = x.__array_namespace__().einsum, np.zeros((), x.dtype)
    terms = [einsum("ngc...,goc->ngo...", under, w[..., *tap]) for tap, under in each_tap(source, positions, zero)]
    y = sum(terms[1:], terms[0])
    return laid_out_like(y.reshape(len(y), groups * w.shape[1], *y.shape[3:]), x, is_last)


def conv_transpose(x, w, step, padding, is_last, dilation, groups, added):
    source, w = channels_first(x, w.ndim - 2, is_last), grouped_weights(w, is_last, groups)
    positions = []
    for extent, taps, stride, width, spacing, extra in zip(
        source.shape[2:], w.shape[3:], step, padding, dilation, added, strict=True
    ):
        count = (extent - 1) * stride - 2 * width + (taps - 1) * spacing + extra + 1
        if count < 1 or extent == 0 or extra >= max(stride, spacing):
            raise ValueError("no result")
        shifted = np.arange(count) + width - np.arange(taps)[:, None] * spacing
        positions.append(np.where(shifted % stride == 0, shifted // stride, -1))
    source = source.reshape(len(source), groups, w.shape[1], *source.shape[2:])
    einsum, zero = x.__array_namespace__().einsum, np.zeros((), x.dtype)
    terms = [einsum("ngc...,gco->ngo...", under, w[..., *tap]) for tap, under in each_tap(source, positions, zero)]
    y = sum(terms[1:], terms[0])
    return laid_out_like(y.reshape(len(y), groups * w.shape[2], *y.shape[3:]), x, is_last)


def pool_slides(source, window, step, padding, dilation, rounds_up):
    if padding != "same" and any(2 * width > taps for width, taps in zip(padding, window, strict=True)):
        raise ValueError("too much padding")
    return list(slides(source.shape[2:], window, step, padding, dilation, rounds_up))


def max_pool(x, window, step, padding, is_last, rounds_up, dilation):
    source = channels_first(x, len(window), is_last)
    positions = [each for _, each in pool_slides(source, window, step, padding, dilation, rounds_up)]
    lowest = np.array(np.iinfo(x.dtype).min if x.dtype.kind in "iu" else -np.inf, x.dtype)
    best, *others = (under for _, under in each_tap(source, positions, lowest))
    for under in others:
        best = x.__array_namespace__().where((under > best) | (under != under), under, best)
    return laid_out_like(best, x, is_last)


def avg_pool(x, window, step, padding, is_last, rounds_up, excludes):
    source = channels_first(x, len(window), is_last)
    found = pool_slides(source, window, step, padding, [1] * len(window), rounds_up)
    count = np.ones(())
    for extent, (after, each) in zip(source.shape[2:], found, strict=True):
        count = count[..., None] * ((each >= 0) & (each < extent) if excludes else each < extent + after).sum(0)
    total = sum(under for _, under in each_tap(source, [each for _, each in found], 0))
    return laid_out_like(total / count.astype(x.dtype), x, is_last)


def filter_weight(distance, mode, slope):
    d = np.abs(distance)
    if mode == "linear":
        return np.maximum(1 - d, 0)
    return np.where(d <= 1, (slope + 2) * d**3 - (slope + 3) * d**2 + 1, (d < 2) * slope * (d - 1) * (d - 2) ** 2)


def resampling_matrix(old, new, mode, is_filtered):
    matrix, scale = np.zeros((new, old)), old / new
    for i, row in enumerate(matrix):
        centre = (i + 0.5) * scale - 0.5
        if mode == "nearest":
            row[min(int(np.float32(i) * (np.float32(old) / np.float32(new))), old - 1)] = 1
        elif mode == "area":
            row[i * old // new : -(-(i + 1) * old // new)] = 1
        elif is_filtered:
            row[:] = filter_weight((np.arange(old) - centre) / max(scale, 1), mode, -0.5)
        else:
            for j in range(math.floor(centre) - 1, math.floor(centre) + 3):
                row[min(max(j, 0), old - 1)] += filter_weight(j - centre, mode, -0.75)
    return matrix / matrix.sum(1, keepdims=True)


def resample(x, extents, axes, mode, is_filtered):
    xp = x.__array_namespace__()
    for new, axis in zip(extents, range(-len(extents), 0) if axes is None else axes, strict=True):
        matrix = resampling_matrix(x.shape[axis], new, mode, is_filtered)
        x = xp.moveaxis(xp.moveaxis(x, axis, -1) @ matrix.T, -1, axis)
    return x


class Geometry:
    """Now and then the window does not fit."""

    def __init__(self, draw: Draw) -> None:
        self.rank = draw.choice([1, 2, 2, 2, 3])
        self.extents = [draw.choice([1, 3, 4, 5, 6, 7, 9, 19 if self.rank < 3 else 8]) for _ in range(self.rank)]
        self.window, self.step, self.dilation = (
            draw.choices(values, k=self.rank) for values in ([1, 2, 3, 3, 4], [1, 1, 2, 3], [1, 1, 1, 2])
        )
        self.padding = [draw.randint(0, taps // 2 + draw.chance(0.1)) for taps in self.window]
        self.is_last = draw.chance(0.5)
        self.batch = draw.choice([[], [1], [2], [3], [3], [0]])
        self.common = (self.step, "same" if draw.chance(0.2) else self.padding, self.is_last)

    def operand(self, channels: int) -> list[int]:
        return self.batch + ([*self.extents, channels] if self.is_last else [channels, *self.extents])

    def weights(self, first: int, second: int) -> list[int]:
        return [*self.window, second, first] if self.is_last else [first, second, *self.window]


def draw_channels(draw: Draw) -> tuple[int, int, int]:
    """The groups, and the channels of each on both sides."""
    return draw.choice([1, 1, 2, 5]), draw.choice([1, 1, 3, 9]), draw.choice([1, 1, 2, 18])


def convolution(draw: Draw) -> Case:
    where, (groups, first, second) = Geometry(draw), draw_channels(draw)
    arrays = draw_operands(draw, where.operand(groups * second), where.weights(groups * first, second))
    options = (*where.common, where.dilation, groups)
    expected = expect_sums(lambda *work: conv(*work, *options), *arrays)
    return Case("conv", (*map(draw.operand, arrays), *options), expected)


def transposed_convolution(draw: Draw) -> Case:
    where, (groups, first, second) = Geometry(draw), draw_channels(draw)
    arrays = draw_operands(draw, where.operand(groups * first), where.weights(groups * first, second))
    added = [draw.randrange(step + draw.chance(0.05)) for step in where.step]
    options = (where.step, where.padding, where.is_last, where.dilation, groups, added)
    expected = expect_sums(lambda *work: conv_transpose(*work, *options), *arrays)
    return Case("conv_transpose", (*map(draw.operand, arrays), *options), expected)


def largest(draw: Draw) -> Case:
    where = Geometry(draw)
    x = draw.array(where.operand(draw.choice([1, 3, 17])), draw.choice([FLOAT32, FLOAT64, draw.dtype("iu")]))
    if x.dtype.kind == "f" and x.size and draw.chance(0.3):
        x.flat[draw.randrange(x.size)] = np.nan
    options = (where.window, *where.common, draw.chance(0.4), where.dilation)
    return Case("max_pool", (draw.operand(x), *options), from_numpy(max_pool, x, *options))


def averaged(draw: Draw) -> Case:
    where = Geometry(draw)
    x = draw.array(where.operand(draw.choice([1, 3, 17])), draw.choice([FLOAT32, FLOAT64]))
    options = (where.window, *where.common, draw.chance(0.4), draw.chance(0.4))
    return Case("avg_pool", (draw.operand(x), *options), expect_sums(lambda work: avg_pool(work, *options), x))


def resampled(draw: Draw) -> Case:
    shape = [draw.choice([1, 2, 3, 7, 12, 33]) for _ in range(draw.randint(1, 3))]
    x = draw.array(shape, draw.choice([FLOAT32, FLOAT64, np.dtype(np.uint8), np.dtype(np.int8)]), 127)
    extents = [draw.choice([1, 2, 5, 6, 24, 41]) for _ in range(draw.randint(1, x.ndim))]
    mode = draw.choice(["nearest", "linear", "cubic", "area"])
    axes = draw.axes(x.ndim, len(extents)) if draw.chance(0.6) else None
    options = (extents, axes, mode, mode in ("linear", "cubic") and draw.chance(0.5))
    exact = resample(x.astype(np.float64), *options)
    # A position is rounded in the working precision, and moves the result by that times the slope.
    tolerance = 256 * 2 * max(shape) * np.finfo(FLOAT64 if x.dtype == FLOAT64 else FLOAT32).eps
    if x.dtype.kind != "f":
        exact, tolerance = np.clip(exact, np.iinfo(x.dtype).min, np.iinfo(x.dtype).max), tolerance + 0.5
    return Case("resample", (draw.operand(x), *options), Near(x.dtype, exact, float(tolerance)))


def convolutions() -> Batches:
    yield from drawn(160, convolution, transposed_convolution)


def pools() -> Batches:
    yield from drawn(120, largest, averaged, resampled)
