"""Running sums and products, and sums of products."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from cases import (
    HALVES,
    Array,
    Batches,
    Case,
    DType,
    Expected,
    Near,
    Refusal,
    convert,
    from_numpy,
    most_precise,
    narrowed,
    promote,
    random_values,
    widened,
)
from drawing import Draw, drawn
from reductions import tame

MAX_ROUNDINGS = 16


def expect_sums(compute: Callable[..., Any], *arrays: Array, roundings: int = MAX_ROUNDINGS) -> Expected:
    """The order of a sum of floats is weft's own, so the bound is on the error from the true value."""
    dtype = promote(*arrays)
    work = [widened(convert(x, dtype)) for x in arrays]
    result = from_numpy(compute, *work)
    if isinstance(result, Refusal) or result.dtype.kind not in "fc":
        return result
    if any(x.size == 0 for x in work):
        # Nothing is rounded. Besides, NumPy's einsum of complex long doubles corrupts the heap if its result is empty.
        return narrowed(Near(result.dtype, result, 0), dtype)
    wide = [most_precise(x) for x in work]
    tolerance = roundings * np.finfo(result.dtype).eps * np.asarray(compute(*map(np.abs, wide)))
    return narrowed(Near(result.dtype, np.asarray(compute(*wide)), tolerance), dtype)


def draw_values(draw: Draw, shape: list[int], dtype: DType) -> Array:
    """Integers are large enough to wrap, and 16-bit floats small enough not to overflow."""
    return draw.array(shape, dtype, 12) if dtype in HALVES else random_values(draw.numpy(), dtype, tuple(shape))


def draw_operands(draw: Draw, *shapes: list[int]) -> list[Array]:
    dtype = draw.dtype()
    return [draw_values(draw, shape, dtype if draw.chance(0.8) else draw.dtype()) for shape in shapes]


def scan(draw: Draw) -> Case:
    name = draw.choice(["cumulative_sum", "cumulative_prod"])
    x = draw_values(draw, draw.choice([draw.shape(1)] * 5 + [[150], [2, 70], [70, 3]]), draw.dtype())
    x = tame(name.removeprefix("cumulative_"), x)
    axis, initial = None if draw.chance(0.1) else draw.axis(x.ndim), draw.chance(0.3)
    roundings = MAX_ROUNDINGS + (max(x.shape) if name == "cumulative_prod" else 0)
    expected = expect_sums(lambda x: getattr(np, name)(x, axis=axis, include_initial=initial), x, roundings=roundings)
    return Case(name, (draw.operand(x), axis, initial), expected)


def scan_of_nonfinite_values(draw: Draw) -> Case:
    name = draw.choice(["cumulative_sum", "cumulative_prod"])
    x = convert(draw.numpy().choice([1, 1, 1, -1, 2, 0.5, 0, np.inf, -np.inf, np.nan], (4, 6)), draw.dtype("f"))
    axis = draw.randint(0, 1)
    exact = np.asarray(getattr(np, name)(widened(x), axis=axis))
    return Case(name, (draw.operand(x), axis, False), narrowed(Near(exact.dtype, exact, 0), x.dtype))


def contraction(draw: Draw, name: str, shapes: list[list[int]], *options: Any, compute: Any = None) -> Case:
    a, b = draw_operands(draw, *shapes)
    expected = expect_sums(compute or (lambda a, b: getattr(np, name)(a, b, *options)), a, b)
    return Case(name, (draw.operand(a), draw.operand(b), *options), expected)


def matmul(draw: Draw) -> Case:
    batches = draw.shape(0, draw.choice([0, 1, 2]))
    rows, inner, columns = (
        draw.randint(17, 70) if not batches and draw.chance(0.2) else draw.extent() for _ in range(3)
    )
    left = draw.choices([[*draw.stretchable(batches), rows, inner], [inner], []], (20, 4, 0.5))[0]
    right = draw.choices([[*draw.stretchable(batches), inner, columns], [inner]], (5, 1))[0]
    return contraction(draw, "matmul", [left, draw.spoiled(right)])


def vecdot(draw: Draw) -> Case:
    shape = draw.shape(1)
    axis = draw.randrange(-len(shape), 0)
    other = [1 if draw.chance(0.2) else extent for extent in shape]
    shapes = draw.sample([shape, draw.spoiled(other[draw.randint(0, len(shape) + axis) :])], 2)
    return contraction(draw, "vecdot", shapes, axis, compute=functools.partial(np.vecdot, axis=axis))


def tensordot(draw: Draw) -> Case:
    left, shared, right = (draw.shape(0, draw.randint(0, 2)) for _ in range(3))
    if draw.chance(0.4):
        return contraction(draw, "tensordot", [left + shared, draw.spoiled(shared + right)], len(shared))
    shapes, axes = [], []
    for own in (left, right):
        order = draw.sample(range(len(shared + own)), len(shared + own))
        shapes.append([(shared + own)[place] for place in order])
        axes.append([order.index(place) - draw.choice([0, len(order)]) for place in range(len(shared))])
    return contraction(draw, "tensordot", shapes, *axes, compute=lambda a, b: np.tensordot(a, b, (axes[0], axes[1])))


def dot_inner_or_outer(draw: Draw) -> Case:
    name, left, right = draw.choice(["dot", "inner", "outer"]), draw.shape(0, 2), draw.shape(0, 3)
    if name != "outer" and left and right and draw.chance(0.95):
        right[-2 if name == "dot" and len(right) > 1 else -1] = left[-1]
    return contraction(draw, name, [left, right])


def convolve(draw: Draw) -> Case:
    shapes = [[draw.choice([draw.extent(), draw.randint(1, 40)])] for _ in range(2)]
    return contraction(draw, "convolve", shapes, draw.choice(["full", "same", "valid"]))


def trace(draw: Draw) -> Case:
    (x,) = draw_operands(draw, draw.shape(2, 4))
    options = (draw.randint(-3, 3), *draw.axes(x.ndim, 2))
    return Case("trace", (draw.operand(x), *options), expect_sums(lambda x: x.trace(*options), x))


def einsum(draw: Draw) -> Case:
    """Repeated letters, an ellipsis, an implicit output and extents of 1, and now and then a mistake."""
    extents = {letter: min(draw.extent(), 5) for letter in "ijkA"}
    batches = draw.shape(0, 2) if draw.chance(0.3) else None
    terms, shapes = [], []
    for _ in range(draw.randint(1, 3)):
        letters = draw.choices("ijkA", k=draw.choice([0, 1, 2, 2, 2, 3, 3]))
        shape = [1 if letters.count(letter) == 1 and draw.chance(0.05) else extents[letter] for letter in letters]
        if batches is not None and draw.chance(0.7):
            place = draw.randint(0, len(letters))
            letters.insert(place, "...")
            shape[place:place] = draw.stretchable(batches)
        terms.append("".join(letters))
        shapes.append(draw.spoiled(shape) if draw.chance(0.3) and all(shape) else shape)
    subscripts = ",".join(terms)
    if draw.chance(0.7):
        output = [letter for letter in extents if draw.chance(0.5 if letter in subscripts else 0.01)]
        output += ["..."] * ("..." in subscripts and draw.chance(0.95))
        subscripts += "->" + "".join(draw.sample(output, len(output)))
    arrays = draw_operands(draw, *shapes)
    expected = expect_sums(lambda *work: np.einsum(subscripts, *work), *arrays)
    return Case("einsum", (f"'{subscripts}'", draw.operands(arrays)), expected)


def scans() -> Batches:
    yield from drawn(280, scan)
    yield from drawn(24, scan_of_nonfinite_values)


def products() -> Batches:
    yield from drawn(320, matmul, einsum)
    yield from drawn(96, vecdot, tensordot, dot_inner_or_outer, convolve, trace)
