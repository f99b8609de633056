"""The workloads again with odd extents, other axes and double, to show cliffs that the usual sizes hide.

NAME.SUFFIX has the formula of NAME and other inputs.
"""

from dataclasses import replace
from functools import partial

import numpy as np
import workloads
from workloads import Array, Inputs, Namespace, Shape, Workload, normal, uniform

WORKLOADS: dict[str, Workload] = {}


def vary(name: str, inputs: Inputs) -> None:
    WORKLOADS[name] = replace(workloads.WORKLOADS[name.partition(".")[0]], name=name, inputs=inputs)


variant = partial(workloads.workload, suite=WORKLOADS)


def doubles(*shapes: Shape) -> Inputs:
    return normal(*shapes, dtype=np.float64)


vary("bias_gelu.odd", normal((30011, 101), 101))
vary("black_scholes.float", lambda rng: [*uniform(10, 50, 1000003, 1000003)(rng), *uniform(1, 2, 1000003)(rng)])
vary("transpose_add.odd_double", doubles((1501, 1999), (1999, 1501)))
vary("softmax.short_rows", normal((400009, 10)))
vary("softmax.odd_double", doubles((2039, 1021)))
vary("layer_norm.odd", normal((9973, 331), 331, 331))
vary("standardize_columns.narrow_double", doubles((300007, 7)))
vary("nearest_centroid.odd", normal((30011, 13), (37, 13)))
vary("nbody.odd_double", uniform(0.1, 1, (1501, 3), 1501, dtype=np.float64))
vary("harris.odd_double", uniform(0, 1, (1081, 1923), dtype=np.float64))
vary("embedding_mean.odd", lambda rng: [*normal((30011, 50))(rng), rng.integers(0, 30011, (10007, 13))])
vary("matmul_1024.odd_double", doubles((769, 1001), (1001, 643)))
vary("dense_gelu.few_rows", normal((7, 1001), (1001, 3001), 3001))
vary("covariance_update.odd_double", doubles(*[(50021, 3, 3)] * 3))
vary("attention.odd", normal(*[(7, 1001, 80)] * 3))


@variant("layout", normal((3, 1079, 1921)))
def planes_to_image(xp: Namespace, planes: Array) -> Array:
    return xp.contiguous(xp.moveaxis(0.5 * planes + 0.5, 0, 2))


@variant("reduction", normal((1021, 4099)), lambda F, x: F.softmax(x, dim=0))
def softmax_columns(xp: Namespace, x: Array) -> Array:
    e = xp.exp(x - xp.amax(x, axis=0, keepdims=True))
    return e / xp.sum(e, axis=0, keepdims=True)


@variant("reduction", normal((61, 509, 131)))
def center_middle_axis(xp: Namespace, x: Array) -> Array:
    return x - xp.mean(x, axis=1, keepdims=True)


@variant("reduction", normal((4099, 1021)))
def argmin_columns(xp: Namespace, x: Array) -> Array:
    return xp.argmin(x * x, axis=0)


@variant("stencil", normal((131, 157, 201)))
def jacobi_3d(xp: Namespace, a: Array) -> Array:
    planes = a[:-2, 1:-1, 1:-1] + a[2:, 1:-1, 1:-1]
    rows = a[1:-1, :-2, 1:-1] + a[1:-1, 2:, 1:-1]
    return (planes + rows + a[1:-1, 1:-1, :-2] + a[1:-1, 1:-1, 2:]) / 6


@variant("indexing", lambda rng: [*normal((1021, 4099))(rng), rng.integers(0, 4099, 2003)])
def pick_columns(xp: Namespace, table: Array, ids: Array) -> Array:
    return 2 * table[:, ids]


@variant("indexing", doubles((2039, 1021)))
def running_return_columns(xp: Namespace, x: Array) -> Array:
    return xp.exp(xp.cumsum(0.01 * x, 0))


@variant("contraction", normal((4099, 2003), 2003))
def matrix_vector(xp: Namespace, a: Array, x: Array) -> Array:
    return a @ x


@variant("contraction", normal(4099, (4099, 2003)))
def vector_matrix(xp: Namespace, x: Array, a: Array) -> Array:
    return x @ a


@variant("contraction", normal((50021, 67)))
def gram(xp: Namespace, a: Array) -> Array:
    return a.T @ a
