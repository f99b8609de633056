"""The workloads with a tenth and with ten times the work, to show whether time and memory grow in step with it."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np
from report import milliseconds, table
from worker import Row
from workloads import Array, Workload

FACTORS = {"tenth": 0.1, "usual": 1.0, "tenfold": 10.0}
# The inputs are held by weft and by NumPy, beside results and NumPy's temporaries.
MEMORY_PER_INPUT_BYTE = 8


@dataclass
class Growth:
    """The axes of each input that grow together, and the power of their extent that the work follows."""

    axes: list[list[int]]
    power: int = 1


# In the others, the first axis of every input grows.
GROWTHS = {
    "bias_gelu": Growth([[0], []]),
    "transpose_add": Growth([[0, 1], [0, 1]], power=2),
    "image_to_planes": Growth([[0], [], []]),
    "layer_norm": Growth([[0], [], []]),
    "nearest_centroid": Growth([[0], []]),
    "nbody": Growth([[0], [0]], power=2),
    "embedding_mean": Growth([[], [0]]),
    "matmul_1024": Growth([[0, 1], [0, 1]], power=3),
    "dense_gelu": Growth([[0], [], []]),
    "attention": Growth([[1], [1], [1]], power=2),
    "planes_to_image": Growth([[1]]),
    "pick_columns": Growth([[0], []]),
    "blur": Growth([[0, 1], []], power=2),
    "convolution": Growth([[2, 3], []], power=2),
    "matrix_vector": Growth([[0], []]),
}


def resize(array: Array, axes: list[int], extent: int) -> Array:
    for axis in axes:
        array = np.take(array, np.arange(extent), axis, mode="wrap")
    return array


def growth_of(name: str, inputs: list[Array]) -> Growth:
    return GROWTHS.get(name, Growth([[0]] * len(inputs)))


def stretch(name: str, inputs: list[Array], factor: float) -> tuple[list[Array], float]:
    """A workload's inputs with its growing axes about that many times as long, and their work over the usual."""
    growth = growth_of(name, inputs)
    usual = next(array.shape[axes[0]] for array, axes in zip(inputs, growth.axes, strict=True) if axes)
    extent = round(usual * factor)
    grown = [resize(array, axes, extent) for array, axes in zip(inputs, growth.axes, strict=True)]
    return grown, (extent / usual) ** growth.power


def grow(name: str, inputs: list[Array], factor: float) -> tuple[list[Array], float]:
    """The same, for about that many times its work."""
    return stretch(name, inputs, factor ** (1 / growth_of(name, inputs).power))


def sizes(load: Workload) -> Iterator[tuple[Workload, float]]:
    """The workload at each size that memory allows, and its work there over the usual."""
    inputs = load.make_inputs()
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    for suffix, factor in FACTORS.items():
        if factor * sum(array.nbytes for array in inputs) * MEMORY_PER_INPUT_BYTE > memory:
            continue
        grown, work = grow(load.name, inputs, factor)

        def resized(_: np.random.Generator, grown: list[Array] = grown) -> list[Array]:
            return grown

        yield replace(load, name=f"{load.name}.{suffix}", inputs=resized), work


def report(workloads: Iterable[tuple[str, dict[str, Row]]]) -> str:
    """Takes each workload's rows by suffix."""

    def cells(name: str, rows: dict[str, Row]) -> list[str]:
        found = [rows.get(suffix) for suffix in FACTORS]
        times = [milliseconds(row["seconds"] / row["work"]) if row else "" for row in found]
        temporaries = [f"{row['temporary_bytes'] / row['work']:,.0f}" if row else "" for row in found]
        return [f"`{name}`", *times, *temporaries]

    header = ["workload", *(f"{unit}, {suffix}" for unit in ("ms", "bytes") for suffix in FACTORS)]
    caption = (
        "weft's time and temporary bytes for each unit of work, where the usual size is one unit. What grows in step "
        "with the work is the same at each size."
    )
    return f"{caption}\n\n{table(header, (cells(name, rows) for name, rows in workloads))}"
