"""Joining, splitting, repeating, diagonals, borders, windows and differences."""

from typing import Any

import numpy as np
from cases import Array, Batches, Case, Refusal, all_from_numpy, can_assign, convert, from_numpy, promote
from drawing import Draw, drawn


def promoted(arrays: list[Array]) -> list[Array]:
    return [convert(x, promote(*arrays)) for x in arrays]


def draw_pieces(draw: Draw, shape: list[int], free_axis: int | None) -> list[Array]:
    """Up to four arrays, of one dtype or of several, whose shapes differ along `free_axis`."""
    dtype = draw.dtype() if draw.chance(0.6) else None
    pieces = []
    for _ in range(draw.randint(1, 4)):
        if free_axis is not None and -len(shape) <= free_axis < len(shape):
            shape[free_axis] = draw.extent()
        pieces.append(draw.array(draw.spoiled(shape), dtype))
    return pieces


def concat(draw: Draw) -> Case:
    shape = draw.shape()
    axis = None if draw.chance(0.15) else draw.axis(len(shape))
    pieces = draw_pieces(draw, shape, axis or 0)
    return Case("concat", (draw.operands(pieces), axis), from_numpy(np.concat, promoted(pieces), axis))


def stack(draw: Draw) -> Case:
    shape = draw.shape()
    pieces, axis = draw_pieces(draw, shape, None), draw.axis(len(shape) + 1)
    return Case("stack", (draw.operands(pieces), axis), from_numpy(np.stack, promoted(pieces), axis))


def named_stack(draw: Draw) -> Case:
    name = draw.choice(["hstack", "vstack", "column_stack"])
    pieces = draw_pieces(draw, draw.shape(), draw.choice([None, 0 if name == "vstack" else 1]))
    return Case(name, (draw.operands(pieces),), from_numpy(getattr(np, name), promoted(pieces)))


def split(draw: Draw) -> Case:
    name, x = draw.choice(["split", "array_split"]), draw.array(draw.shape(1))
    axis = draw.randrange(-x.ndim, x.ndim)
    positions = [draw.randint(-6, 6) for _ in range(draw.randint(0, 3))]
    sections = draw.choice([draw.randint(1, 4), positions, sorted(positions), np.array(positions, np.int8)])
    return Case(name, (draw.operand(x), sections, axis), all_from_numpy(getattr(np, name), x, sections, axis))


def unstack(draw: Draw) -> Case:
    x = draw.array(draw.shape())
    axis = draw.axis(x.ndim)
    return Case("unstack", (draw.operand(x), axis), all_from_numpy(lambda: np.moveaxis(x, axis, 0)))


def roll(draw: Draw) -> Case:
    x = draw.array(draw.shape())
    if x.ndim == 0 or draw.chance(0.3):
        shift = draw.randint(-50, 50)
        return Case("roll", (draw.operand(x), shift), from_numpy(np.roll, x, shift))
    axes = [draw.axis(x.ndim) for _ in range(draw.randint(1, 3))]
    shifts = [draw.randint(-12, 12) for _ in range(draw.choice([1, len(axes)]))]
    return Case("roll", (draw.operand(x), shifts, axes), from_numpy(np.roll, x, shifts, axes))


def tile(draw: Draw) -> Case:
    x = draw.array(draw.shape())
    counts = [draw.choice([0, 1, 1, 2, 2, 3]) for _ in range(draw.randint(0, 3))]
    return Case("tile", (draw.operand(x), counts), from_numpy(np.tile, x, counts))


def repeat(draw: Draw) -> Case:
    x = draw.array(draw.shape())
    axis = None if x.ndim == 0 or draw.chance(0.3) else draw.randrange(-x.ndim, x.ndim)
    extent = x.size if axis is None else x.shape[axis]
    each = draw.numpy().integers(-draw.chance(0.05), 4, draw.choice([extent, extent, extent, 1, extent + 2]), np.int16)
    counts: Any = draw.choice([draw.randint(0, 3), each])
    if extent == 0 and np.any(counts < 0):  # NumPy looks at a count only when it uses it.
        return Case("repeat", (x, counts, axis), Refusal("ShapeError"))
    return Case("repeat", (draw.operand(x), counts, axis), from_numpy(np.repeat, x, counts, axis))


def meshgrid(draw: Draw) -> Case:
    vectors = [draw.array([draw.extent()]) for _ in range(draw.randint(1, 3))]
    indexing = draw.choice(["xy", "ij"])
    return Case(
        "meshgrid", (draw.operands(vectors), indexing), all_from_numpy(np.meshgrid, *vectors, indexing=indexing)
    )


def broadcast_arrays(draw: Draw) -> Case:
    shape = draw.shape()
    arrays = [draw.array(draw.spoiled(draw.stretchable(shape))) for _ in range(draw.randint(1, 3))]
    return Case("broadcast_arrays", (draw.operands(arrays),), all_from_numpy(np.broadcast_arrays, *arrays))


def triangle(draw: Draw) -> Case:
    name, offset = draw.choice(["tril", "triu"]), draw.randint(-6, 6)
    x = draw.with_edges(draw.shape(1, 4), draw.dtype())
    # The standard asks for two axes. NumPy makes a matrix of a vector.
    return Case(name, (draw.operand(x), offset), getattr(np, name)(x, offset) if x.ndim > 1 else Refusal("ShapeError"))


def diagonal(draw: Draw) -> Case:
    x = draw.array(draw.shape(1, 4))
    arguments = (draw.randint(-4, 4), *(draw.axes(x.ndim, 2) if x.ndim > 1 else [0, 0]))
    return Case("diagonal", (draw.operand(x), *arguments), from_numpy(np.diagonal, x, *arguments))


def diag(draw: Draw) -> Case:
    x, offset = draw.array(draw.shape(0, draw.choice([1, 2, 2, 3]))), draw.randint(-4, 4)
    return Case("diag", (draw.operand(x), offset), from_numpy(np.diag, x, offset))


def swapaxes(draw: Draw) -> Case:
    x = draw.array(draw.shape(1))
    axes = (draw.axis(x.ndim), draw.axis(x.ndim))
    return Case("swapaxes", (draw.operand(x), *axes), from_numpy(np.swapaxes, x, *axes))


def pad(draw: Draw) -> Case:
    x = draw.array(draw.shape(1))
    before, after = ([draw.choice([0, 0, 1, 2, 3, 11]) - draw.chance(0.01) for _ in x.shape] for _ in range(2))
    widths = list(zip(before, after, strict=True))
    border: Any = draw.choice(["constant", "edge", "reflect", "symmetric", "wrap", "value"])
    if border != "value":
        return Case("pad", (draw.operand(x), before, after, border), from_numpy(np.pad, x, widths, border))
    border = draw.choice([9, draw.array([], x.dtype), draw.array([])])
    expected = from_numpy(np.pad, x, widths, constant_values=convert(border, x.dtype))
    if not can_assign(np.asarray(border).dtype, x.dtype):
        return Case("pad", (x, [1] * x.ndim, [1] * x.ndim, border), Refusal("TypeError"))
    return Case("pad", (draw.operand(x), before, after, border), expected)


def windows(x: Array, window: list[int], axes: list[int] | None, steps: list[int], dilations: list[int]) -> Array:
    spans = [(taps - 1) * dilation + 1 for taps, dilation in zip(window, dilations, strict=True)]
    result = np.lib.stride_tricks.sliding_window_view(x, spans, None if axes is None else tuple(axes))
    result = result[(..., *(slice(None, None, dilation) for dilation in dilations))]
    for axis, step in zip(range(x.ndim) if axes is None else axes, np.broadcast_to(steps, len(window)), strict=True):
        result = result[(*[slice(None)] * (axis % x.ndim), slice(None, None, step))]
    return np.asarray(result)


def sliding_window(draw: Draw) -> Case:
    x = draw.array(draw.shape(1))
    axes = None if draw.chance(0.3) else draw.axes(x.ndim, draw.randint(1, 3))
    extents = x.shape if axes is None else [x.shape[axis] for axis in axes]
    window = [draw.randint(min(extent, 1), extent + draw.chance(0.05)) for extent in extents]
    steps = [draw.randint(1, 3) for _ in range(draw.choice([1, len(window)]))]
    options = (window, axes, steps, [draw.choice([1, 1, 2]) if taps > 1 else 1 for taps in window])
    return Case("sliding_window", (draw.operand(x), *options), from_numpy(windows, x, *options))


def diff(draw: Draw) -> Case:
    x, order = draw.array(draw.shape(1)), draw.choice([1, 1, 1, 2, 3, 6])
    axis = draw.randrange(-x.ndim, x.ndim)
    ends = {}
    for name in ("prepend", "append"):
        shape = list(x.shape)
        shape[axis] = draw.extent()
        if draw.chance(0.3):
            ends[name] = draw.array(draw.choice([[], draw.spoiled(shape)]), x.dtype)
    arguments = (draw.operand(x), axis, order, ends.get("prepend"), ends.get("append"))
    return Case("diff", arguments, from_numpy(np.diff, x, order, axis, **ends))


def joins() -> Batches:
    yield from drawn(200, concat)
    yield from drawn(80, stack, named_stack, split, unstack)


def repeats() -> Batches:
    yield from drawn(120, roll, tile, repeat)
    yield from drawn(48, meshgrid, broadcast_arrays)


def diagonals() -> Batches:
    yield from drawn(80, triangle, diagonal, diag, swapaxes)


def stencils() -> Batches:
    yield from drawn(320, pad)
    yield from drawn(120, sliding_window, diff)
