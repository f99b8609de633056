"""Masked tensors, against numpy.ma. The driver gives one as its values, with zeros where masked, and its mask."""

from collections.abc import Callable
from typing import Any

import elementwise
import indexing
import numpy as np
import reductions
from cases import (
    FLOAT64,
    Array,
    Batches,
    Case,
    DType,
    Expected,
    Near,
    Refusal,
    convert,
    float_info,
    kind,
    most_precise,
    narrowed,
    widened,
)
from drawing import Draw, drawn

MaskedArray = np.ma.MaskedArray[Any, Any]


def draw_masked(draw: Draw, shape: list[int], dtype: DType | None = None, largest: int = 100) -> MaskedArray:
    """Some masked floats are NaN, which must not leak."""
    x, mask = draw.array(shape, dtype, largest), draw.mask(shape)
    if kind(x.dtype) in "fc" and draw.chance(0.5):
        x[mask] = np.nan
    return np.ma.MaskedArray(x, mask)


def spell(draw: Draw, x: MaskedArray) -> tuple[Any, ...]:
    return ("masked", draw.operand(np.asarray(x.data)), draw.operand(np.ma.getmaskarray(x)))


def with_mask(values: Expected, mask: Any) -> Expected:
    if isinstance(values, Near):
        reference, tolerance = (np.where(mask, 0, each) for each in (values.reference, values.tolerance))
        return [Near(values.dtype, reference, tolerance), np.asarray(mask)]
    if isinstance(values, np.ndarray):
        return [np.where(mask, np.zeros_like(values), values), np.asarray(mask)]
    return values


def expect_masked(x: MaskedArray) -> Expected:
    return with_mask(np.asarray(x.data), np.ma.getmaskarray(x))


def mask_from_numpy(name: str, *operands: MaskedArray) -> Array:
    """numpy.ma also masks what lies outside a function's domain. weft does not, so ones stand in for the values."""
    ones = [np.ma.MaskedArray(np.ones(x.shape), np.ma.getmaskarray(x)) for x in operands]
    return np.ma.getmaskarray(getattr(np.ma, "conjugate" if name == "conj" else name)(*ones))


def operation(draw: Draw) -> Case:
    unary = ("negative", "abs", "sqrt", "exp", "conj", "logical_not")
    name = draw.choice([*unary, "add", "subtract", "multiply", "divide", "maximum", "less", "logical_and"])
    shape = draw.shape()
    operands = [draw_masked(draw, draw.stretchable(shape), largest=8) for _ in range(1 if name in unary else 2)]
    calls: list[Any] = [spell(draw, x) for x in operands]
    if len(operands) == 2 and draw.chance(0.3):
        plain = draw.randint(0, 1)
        operands[plain].mask = False
        calls[plain] = np.asarray(operands[plain].data)
    values = elementwise.expect(name, *(np.asarray(x.data) for x in operands))
    return Case("ma::" + name, tuple(calls), with_mask(values, mask_from_numpy(name, *operands)))


def where(draw: Draw) -> Case:
    shape, dtype = draw.shape(), draw.dtype("iu")
    operands = [draw_masked(draw, draw.stretchable(shape), each) for each in (np.dtype(bool), dtype, dtype)]
    return Case("ma::where", tuple(spell(draw, x) for x in operands), expect_masked(np.ma.where(*operands)))


def filled(draw: Draw) -> Case:
    x = draw_masked(draw, draw.shape())
    value = draw.array(draw.stretchable(x.shape), x.dtype)
    return Case("filled", (spell(draw, x), draw.operand(value)), np.where(x.mask, value, x.data))


def masked_again(draw: Draw) -> Case:
    x = draw_masked(draw, draw.shape())
    if draw.chance(0.5):
        values = draw.with_edges(x.shape, draw.dtype("fc"))
        return Case("masked_invalid", (draw.operand(values),), with_mask(values, ~np.isfinite(values)))
    more = draw.mask(draw.stretchable(x.shape))
    return Case("masked", (spell(draw, x), more), expect_masked(np.ma.masked_where(np.broadcast_to(more, x.shape), x)))


def reduction(draw: Draw) -> Case:
    name = draw.choice(
        ["sum", "prod", "mean", "var", "stddev", "min", "max", "all", "any", "argmin", "argmax", "count"]
    )
    shape = [max(extent, 1) for extent in draw.shape(1)]
    x = draw_masked(draw, shape, draw.dtype("biuf" if name in reductions.REAL_ONLY else "biufc"), 7)
    is_position = name in ("argmin", "argmax")
    axes = draw.axes(x.ndim, 1 if is_position or name == "prod" else draw.randint(1, 3))
    keepdims, correction = draw.chance(0.3), draw.choice([0, 1, 2])
    arguments = (spell(draw, x), None if len(axes) == x.ndim else axes, keepdims, float(correction))
    # With its axes kept, a result is never the constant numpy.ma.masked.
    options: dict[str, Any] = {"axis": axes[0] if is_position else tuple(axes), "keepdims": True}
    options |= {"ddof": correction} if name in ("var", "stddev") else {}
    plain = np.sum(np.asarray(x.mask), tuple(axes), keepdims=keepdims)
    if name == "count":
        return Case(name, arguments, np.reshape(widened(x).count(**options), plain.shape))
    if is_position:
        # numpy.ma picks a masked element that ties with the extreme of the dtype.
        extreme = getattr(widened(x), name.removeprefix("arg"))(**options)
        is_extreme = (widened(x) == extreme).filled(False)
        return Case(name, arguments, np.asarray(np.argmax(is_extreme, axes[0], keepdims=keepdims)))
    # numpy.ma widens some dtypes. weft keeps those of the plain reductions.
    dtype = np.asarray(reductions.reduce(name, widened(np.asarray(x.data)), None, False, 0)).dtype
    work = np.ma.MaskedArray(most_precise(np.asarray(x.data)), x.mask) if dtype.kind in "fc" else widened(x)
    result = getattr(work, "std" if name == "stddev" else name)(**options).reshape(plain.shape)
    values: Expected = np.asarray(result.data, dtype)
    if dtype.kind in "fc":
        reference = np.asarray(result.data)
        tolerance = 16 * float_info(dtype).eps * (np.abs(reference) + (name in ("var", "stddev")) / 64)
        values = narrowed(Near(dtype, reference, tolerance), x.dtype)
    return Case(name, arguments, with_mask(values, np.ma.getmaskarray(result)))


def scan(draw: Draw) -> Case:
    x = draw_masked(draw, draw.shape(1), np.dtype(draw.choice(["i2", "u1", "f8"])), 4)
    axis = draw.randrange(-x.ndim, x.ndim)
    name, function = draw.choice([("cumulative_sum", np.ma.cumsum), ("cumulative_prod", np.ma.cumprod)])
    return Case(name, (spell(draw, x), axis, False), expect_masked(function(x, axis)))


def rearranged(draw: Draw) -> Case:
    x = draw_masked(draw, draw.shape(2), draw.choice([np.dtype(code) for code in ("?", "i2", "f2", "f4", "c16")]))
    other = draw_masked(draw, [2, *x.shape[1:]], x.dtype)
    window, rows = indexing.draw_slice(draw), np.array([-1, 0, -1][: len(x)], int)
    forms: list[tuple[tuple[Any, ...], Callable[[], Any]]] = [
        (("transpose",), lambda: x.T),
        (("ravel",), lambda: x.ravel()),
        (("flip", [-1]), lambda: x[..., ::-1]),
        (("swapaxes", 0, -1), lambda: x.swapaxes(0, -1)),
        (("expand_dims", [1]), lambda: np.ma.expand_dims(x, 1)),
        (("index", "newaxis", window), lambda: x[np.newaxis, window]),
        (("diagonal", 1, 0, 1), lambda: x.diagonal(1)),
        (("repeat", 2, 1), lambda: x.repeat(2, 1)),
        (("tile", [2, 1]), lambda: np.tile(x, (2, 1))),
        (("roll", [2], [0]), lambda: np.roll(x, 2, 0)),
        (("take", rows, 0), lambda: x[rows]),
        (("diff", 1, 1), lambda: np.ma.diff(x, 1, 1)),
        (("concat_pair", spell(draw, other), 0), lambda: np.ma.concatenate([x, other])),
    ]
    (name, *arguments), compute = draw.choice(forms)
    return Case(name, (spell(draw, x), *arguments), expect_masked(compute()))


def select(draw: Draw, x: MaskedArray, distinct: bool = False) -> tuple[list[Any], Array]:
    """Indices that fit, and the positions that they pick. numpy.ma has no add.at to say what repeats do to a mask."""
    while True:
        selection = indexing.select(draw, np.asarray(x.data))
        positions = selection.positions
        if not isinstance(positions, Refusal) and not (distinct and np.unique(positions).size < positions.size):
            return selection.indices, positions


def picked(draw: Draw) -> Case:
    x = draw_masked(draw, draw.shape(), draw.dtype("iu"))
    indices, positions = select(draw, x)
    result = x.ravel()[positions.ravel()].reshape(positions.shape)
    return Case("pick", (spell(draw, x), *indices), expect_masked(result))


def write(draw: Draw) -> Case:
    """Here the answer has the values under the mask too."""
    x, is_hard = draw_masked(draw, draw.shape(1), FLOAT64), draw.chance(0.5)
    symbol = draw.choice(["set", "set", "mask", "add", "multiply"])
    indices: list[Any] = [indexing.draw_slice(draw) for _ in range(draw.randint(1, x.ndim))]
    positions = indexing.numbered(x)[tuple(indices)]
    if draw.chance(0.5):
        indices, positions = select(draw, x, distinct=symbol in ("add", "multiply") or is_hard)
    source = draw_masked(draw, draw.stretchable(positions.shape), draw.choice([FLOAT64, np.dtype(np.int8)]))
    if draw.chance(0.4):
        source.mask = False
    arguments = (spell(draw, x), is_hard, symbol, spell(draw, source), *indices)
    values, mask = (np.broadcast_to(part, positions.shape).flatten() for part in (source.data, source.mask))
    flat_source = np.ma.MaskedArray(convert(values, FLOAT64), mask)
    target = np.ma.MaskedArray(x.flatten(), hard_mask=is_hard)
    flat = positions.ravel()
    if symbol == "add":
        target[flat] += flat_source
    elif symbol == "multiply":
        target[flat] *= flat_source
    else:
        target[flat] = np.ma.masked if symbol == "mask" else flat_source
    return Case(
        "write_masked",
        arguments,
        [np.reshape(part, x.shape) for part in (np.asarray(target.data), np.ma.getmaskarray(target))],
    )


def masked_elementwise() -> Batches:
    yield from drawn(240, operation)
    yield from drawn(40, where, filled, masked_again)


def masked_reductions() -> Batches:
    yield from drawn(400, reduction)
    yield from drawn(40, scan)


def masked_shapes() -> Batches:
    yield from drawn(120, rearranged, picked)


def masked_writes() -> Batches:
    yield from drawn(240, write)
