"""Advanced, mask, mesh and batched-mesh indexing, each as a read, a write, an add and a changed copy."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from cases import Array, Batches, Case, Refusal, all_from_numpy, can_assign, convert, from_numpy, is_array, widened
from drawing import Draw, drawn

WORDS = {"newaxis": np.newaxis, "ellipsis": ...}


@dataclass
class Selection:
    indices: list[Any]
    """As the driver takes them."""
    positions: Array | Refusal
    """The row-major position of each picked element."""


def numbered(x: Array) -> Array:
    return np.arange(x.size).reshape(x.shape)


def spell(draw: Draw, index: Any) -> Any:
    if not is_array(index):
        return index
    return index.tolist() if index.ndim == 1 and index.dtype == np.int64 and draw.chance(0.3) else draw.operand(index)


def check_bounds(x: Array, indices: list[Any]) -> None:
    """NumPy lets some indices be out of range where nothing is picked. weft refuses them all."""
    taken = [0 if isinstance(i, str) else i.ndim if is_array(i) and i.dtype.kind == "b" else 1 for i in indices]
    axis = 0
    for index, count in zip(indices, taken, strict=True):
        if is_array(index) and index.dtype.kind in "iu":
            np.arange(x.shape[axis])[index]
        axis += x.ndim - sum(taken) if isinstance(index, str) and index == "ellipsis" else count


def advanced_positions(x: Array, indices: list[Any]) -> Any:
    positions = numbered(x)[tuple(WORDS[index] if isinstance(index, str) else index for index in indices)]
    check_bounds(x, indices)
    return positions


def draw_slice(draw: Draw) -> slice:
    start, stop = (draw.choice([None, None, draw.randint(-5, 5)]) for _ in range(2))
    return slice(start, stop, draw.choice([None, None, 2, -1, -2]))


def draw_position(draw: Draw, extent: int) -> int:
    return int(draw.positions([], extent))


def advanced(draw: Draw, x: Array) -> Selection:
    """Arrays and masks, among integers, slices, new axes and an ellipsis."""
    common = draw.shape(0, 2)
    indices: list[Any] = []
    axis = 0
    while axis < x.ndim and (not indices or draw.chance(0.85)):
        form = draw.choices(("array", "mask", "slice", "integer", "newaxis", "ellipsis"), (6, 1.5, 3, 1, 1, 1))[0]
        taken = {"mask": draw.choice([0, 1, 1, 1, 2]), "newaxis": 0, "ellipsis": draw.randint(0, 2)}.get(form, 1)
        if form == "array":
            indices.append(draw.positions(draw.spoiled(draw.stretchable(common)), x.shape[axis]))
        elif form == "mask":
            indices.append(draw_mask(draw, x.shape[axis : axis + taken]))
        elif form == "slice":
            indices.append(draw_slice(draw))
        else:
            indices.append(draw_position(draw, x.shape[axis]) if form == "integer" else form)
        axis += taken
    if not any(map(is_array, indices)) or draw.chance(0.02):
        indices.append(draw.positions(common, x.shape[axis]) if axis < x.ndim else draw.mask([]))
    indices = indices[-7:]
    return Selection([spell(draw, index) for index in indices], from_numpy(advanced_positions, x, indices))


def draw_mask(draw: Draw, shape: tuple[int, ...]) -> Array:
    """NumPy does not check the shape of an empty mask, so only others are spoiled."""
    return draw.mask(draw.spoiled(shape) if all(shape) else shape)


def by_mask(draw: Draw, x: Array) -> Selection:
    mask = draw_mask(draw, x.shape[: draw.choice([x.ndim, draw.randint(0, x.ndim)])])
    return Selection([draw.operand(mask)], from_numpy(lambda: numbered(x)[mask]))


def take_each(x: Array, entries: list[Any]) -> Array:
    """Indexes one axis after another, which is what a mesh does."""
    for axis, entry in reversed(list(enumerate(entries))):
        np.arange(x.shape[axis])[entry]
        x = np.asarray(x[(*[slice(None)] * axis, entry)])
    return x


def draw_mesh_entry(draw: Draw, extent: int) -> Any:
    lists = [draw.positions([draw.extent()], extent)] * 4
    return draw.choice([*lists, draw.mask([extent]), draw_slice(draw), draw_slice(draw), draw_position(draw, extent)])


def by_mesh(draw: Draw, x: Array) -> Selection:
    entries = [draw_mesh_entry(draw, extent) for extent in (*x.shape[: draw.randint(1, 4)], 2)[: max(x.ndim, 1)]]
    return Selection([("mesh", *(spell(draw, e) for e in entries))], from_numpy(take_each, numbered(x), entries))


def batched_positions(x: Array, batches: Any, entries: list[Any]) -> Array:
    """Batch `b` takes the mesh of row `b` of each array of two axes."""
    chosen = numbered(x)[batches]
    if any(np.ndim(entry) == 2 and len(entry) != len(chosen) for entry in entries):
        raise IndexError
    return np.stack(
        [take_each(each, [e[b] if np.ndim(e) == 2 else e for e in entries]) for b, each in enumerate(chosen)]
    )


def by_batched_mesh(draw: Draw, x: Array) -> Selection:
    if x.ndim == 0 or len(x) == 0:
        return by_mask(draw, x)
    batches: Any = draw.choice([slice(None), slice(None, None, -2), draw.numpy().integers(-len(x), len(x), 3)])
    count = len(x[batches]) + draw.chance(0.03)
    entries = [
        draw.positions([count, draw.extent()], extent) if draw.chance(0.7) else draw_mesh_entry(draw, extent)
        for extent in x.shape[1 : draw.randint(2, 4)]
    ]
    call = ("batched_mesh", *(spell(draw, entry) for entry in (batches, *entries)))
    return Selection([call], from_numpy(batched_positions, x, batches, entries))


def select(draw: Draw, x: Array) -> Selection:
    forms: list[Callable[[Draw, Array], Selection]] = [advanced, advanced, advanced, by_mask, by_mesh, by_batched_mesh]
    return draw.choice(forms)(draw, x)


def checked(name: str, arguments: tuple[Any, ...], expected: Array | Refusal) -> Case:
    """An index out of range is found on evaluation, where it would fail the whole batch."""
    if isinstance(expected, Refusal) and expected.kind == "IndexError":
        return Case("eval", ((name, *arguments),), expected)
    return Case(name, arguments, expected)


def read(draw: Draw) -> Case:
    x = draw.array(draw.shape(0, 4))
    selection = select(draw, x)
    picked = (
        selection.positions if isinstance(selection.positions, Refusal) else np.asarray(x.ravel()[selection.positions])
    )
    return checked("pick", (draw.operand(x), *selection.indices), picked)


def changed(x: Array, symbol: str, positions: Array, values: Array) -> Array:
    """The last write wins, and an add applies every value in order."""
    if not can_assign(values.dtype, x.dtype):
        raise TypeError
    fitted = np.empty(positions.shape, x.dtype)
    fitted[...] = convert(values, x.dtype)
    result = x.flatten()
    if symbol == "set":
        result[positions.ravel()] = fitted.ravel()
    else:
        getattr(np, symbol).at(result, positions.ravel(), fitted.ravel())
    return result.reshape(x.shape)


def draw_change(draw: Draw, symbols: list[str]) -> tuple[Array, tuple[Any, ...], Array | Refusal]:
    """A target, the arguments that follow it, and what it becomes."""
    x = draw.array(draw.shape(0, 4))
    selection, symbol = select(draw, x), draw.choice(symbols if x.dtype.kind != "b" else ["set", "add"])
    if isinstance(selection.positions, Refusal):
        return x, (symbol, draw.array([], x.dtype), *selection.indices), selection.positions
    shape = draw.stretchable(selection.positions.shape)
    if draw.chance(0.2):
        values = draw.array(shape)
    else:
        values = draw.array([1] * draw.chance(0.1) + draw.spoiled(shape), x.dtype)
    expected = from_numpy(changed, x, symbol, selection.positions, values)
    return x, (symbol, draw.operand(values), *selection.indices), expected


def change_in_place(draw: Draw) -> Case:
    x, arguments, expected = draw_change(draw, ["set", "set", "add", "add", "subtract"])
    # Cases share their files, so the target is a view of a copy.
    flip = draw.chance(0.3)
    target = ("flip", ("eval", np.flip(x).copy())) if flip and x.ndim else ("eval", x)
    if isinstance(expected, Refusal) and draw.chance(0.5):
        return Case("left_by_refused_write", (target, *arguments), x)
    return Case("write", (target, *arguments), expected)


def change_in_copy(draw: Draw) -> Case:
    x, arguments, expected = draw_change(draw, ["set", "add"])
    return checked("at", (draw.operand(x), *arguments), expected)


def change_by_scalar(draw: Draw) -> Case:
    x = draw.array(draw.shape(), draw.dtype("iufc"))
    selection, symbol = select(draw, x), draw.choice(["set", "add"])
    positions = selection.positions
    expected = positions if isinstance(positions, Refusal) else changed(x, symbol, positions, np.array(7))
    return checked("at", (draw.operand(x), symbol, 7, *selection.indices), expected)


def take(draw: Draw) -> Case:
    x = draw.array(draw.shape(1))
    axis = None if draw.chance(0.2) else draw.axis(x.ndim)
    source, along = (x.ravel(), 0) if axis is None else (x, axis)
    is_valid = -source.ndim <= along < source.ndim
    indices = draw.positions(draw.shape(0, 2), min(source.shape[along], 100) if is_valid else 1)
    expected = from_numpy(take_each, source, [*[slice(None)] * (along % source.ndim), indices])
    return checked(
        "take", (draw.operand(x), spell(draw, indices), axis), expected if is_valid else Refusal("ShapeError")
    )


def take_along_axis(draw: Draw) -> Case:
    x = draw.array(draw.shape(1))
    axis = draw.randrange(-x.ndim, x.ndim)
    shape = [draw.extent() if extent == 1 else 1 if draw.chance(0.2) else extent for extent in x.shape]
    shape[axis] = draw.extent()
    indices = draw.positions(shape + [1] * draw.chance(0.03), x.shape[axis])

    def compute() -> Array:
        result = np.take_along_axis(x, indices, axis)
        np.arange(x.shape[axis])[indices]
        return result

    return checked("take_along_axis", (draw.operand(x), draw.operand(indices), axis), from_numpy(compute))


def nonzero(draw: Draw) -> Case:
    x = draw.with_edges(draw.shape(), draw.dtype())
    return Case("nonzero", (draw.operand(x),), all_from_numpy(np.nonzero, widened(x)))


def known_values() -> Batches:
    """MegEngine's examples, and indices that are no integers."""
    a, b = np.arange(16).reshape(4, 4), np.arange(144).reshape(3, 3, 4, 4)
    column, first = np.array([[0], [1]]), slice(None, 2)
    yield [
        Case("pick", (a, ("mesh", [1, 2], [2, 3])), np.array([[6, 7], [10, 11]])),
        Case(
            "pick",
            (b, ("batched_mesh", first, column, np.array([[0, 1], [2, 3]]), column)),
            np.reshape([0, 4, 73, 77], (2, 1, 2, 1)),
        ),
        Case(
            "pick",
            (b, ("batched_mesh", first, column, first, slice(None, 1))),
            np.reshape([0, 4, 64, 68], (2, 1, 2, 1)),
        ),
        Case("pick", (b, ("batched_mesh", slice(0, 0), np.zeros((0, 2), int))), np.zeros((0, 2, 4, 4), int)),
        checked("pick", (a, np.array([2**64 - 1], np.uint64)), Refusal("IndexError")),
        checked("pick", (a, np.array([-(2**63)])), Refusal("IndexError")),
        Case("pick", (a, np.array([1.0])), Refusal("TypeError")),
        Case("take", (a, np.array([1.0]), 0), Refusal("TypeError")),
    ]


def reads() -> Batches:
    yield from drawn(800, read)


def changes() -> Batches:
    yield from drawn(480, change_in_place, change_in_copy)
    yield from drawn(120, change_by_scalar)


def takes() -> Batches:
    yield from drawn(120, take, take_along_axis, nonzero)
