"""What is timed on a GPU: the workloads and their variants with ten times the work, and jobs that are a GPU's own."""

from dataclasses import replace

import numpy as np
import scaling
import variants
import workloads
from workloads import Array, Formula, Inputs, Namespace, Workload, normal, uniform

# These two time a launch, at any size.
SMALL = {"triad_16", "triad_64k"}


def tenfold(load: Workload) -> Workload:
    return replace(load, inputs=lambda rng: scaling.grow(load.name.partition(".")[0], load.inputs(rng), 10)[0])


USUAL = {name: load if name in SMALL else tenfold(load) for name, load in workloads.WORKLOADS.items()}
VARIANTS = {name: tenfold(load) for name, load in variants.WORKLOADS.items()}
OWN: dict[str, Workload] = {}


def is_in_bfloat16(name: str) -> bool:
    """Its files hold float32, which weft and each peer narrow before they start."""
    return name.endswith(".bfloat16")


def resized(name: str, inputs: Inputs) -> None:
    OWN[name] = replace(workloads.WORKLOADS[name.partition(".")[0]], name=name, inputs=inputs)


def own(name: str, group: str, inputs: Inputs, run: Formula) -> None:
    OWN[name] = Workload(name, group, inputs, run)


def product(xp: Namespace, a: Array, b: Array) -> Array:
    return a @ b


def updates(count: int, targets: int, *row: int) -> Inputs:
    return lambda rng: [*normal((targets, *row), (count, *row))(rng), rng.integers(0, targets, count)]


own("product.bfloat16", "contraction", normal((4096, 4096), (4096, 4096)), product)
own("product_by_rows.bfloat16", "contraction", normal((8200, 520), (3000, 520)), lambda xp, a, b: a @ b.T)
resized("dense_gelu.bfloat16", normal((8192, 768), (768, 3072), 3072))
resized("attention.long", normal(*[(48, 2048, 64)] * 3))
resized("attention.bfloat16", normal(*[(48, 2048, 64)] * 3))
resized("attention.wide.bfloat16", normal(*[(32, 3000, 128)] * 3))
resized("softmax.wide", normal((2048, 32768)))
resized("softmax.bfloat16", normal((16384, 4096)))
resized("layer_norm.wide", normal((8192, 8192), 8192, 8192))
own("running_total", "indexing", uniform(0, 1, 1 << 25), lambda xp, x: xp.cumsum(x, 0))
own("total", "reduction", uniform(0, 1, 1 << 26), lambda xp, x: xp.sum(x))
own("powers", "elementwise", uniform(0.5, 2, 1 << 25, 1 << 25), lambda xp, x, y: xp.log1p(x) + x**y)
own("add_at.rows", "indexing", updates(65536, 50000, 768), lambda xp, x, y, ids: xp.add_at(x, ids, y))
own("add_at.elements", "indexing", updates(1 << 22, 1000), lambda xp, x, y, ids: xp.add_at(x, ids, y))
own("sorted.long", "indexing", normal(1 << 24), lambda xp, x: xp.sort(x))
own("sorted.rows", "indexing", normal((16384, 1000), dtype=np.float32), lambda xp, x: xp.sort(x))

WORKLOADS = USUAL | OWN | VARIANTS
