"""The benchmark workloads, each written once for NumPy, PyTorch and JAX.

A workload is a function of an array namespace and its inputs, spelled the way a user would spell
it from primitives. `library` is the vendor's ready-made kernel for the same job, where one exists.
weft's version is in the folder workloads/, under the same name.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

Array = Any  # Of whichever peer is running.
Namespace = Any
Inputs = Callable[[np.random.Generator], list[Array]]
Formula = Callable[..., Array]
Shape = int | tuple[int, ...]


@dataclass
class Workload:
    name: str
    group: str
    inputs: Inputs
    run: Formula
    library: Formula | None = None

    def make_inputs(self) -> list[Array]:
        """The same in every process."""
        return self.inputs(np.random.default_rng(0))


WORKLOADS: dict[str, Workload] = {}


def workload(
    group: str, inputs: Inputs, library: Formula | None = None, suite: dict[str, Workload] = WORKLOADS
) -> Callable[[Formula], Formula]:
    def register(run: Formula) -> Formula:
        suite[run.__name__] = Workload(run.__name__, group, inputs, run, library)
        return run

    return register


def normal(*shapes: Shape, dtype: DTypeLike = np.float32) -> Inputs:
    return lambda rng: [rng.standard_normal(s).astype(dtype) for s in shapes]


def uniform(low: float, high: float, *shapes: Shape, dtype: DTypeLike = np.float32) -> Inputs:
    return lambda rng: [rng.uniform(low, high, s).astype(dtype) for s in shapes]


def gelu(xp: Namespace, x: Array) -> Array:
    return 0.5 * x * (1 + xp.tanh(0.7978845608028654 * (x + 0.044715 * x * x * x)))


def row_softmax(xp: Namespace, x: Array) -> Array:
    e = xp.exp(x - xp.amax(x, axis=-1, keepdims=True))
    return e / xp.sum(e, axis=-1, keepdims=True)


def box3(a: Array) -> Array:
    rows = a[:-2] + a[1:-1] + a[2:]
    return rows[:, :-2] + rows[:, 1:-1] + rows[:, 2:]


@workload("elementwise", normal(16, 16, 16))
def triad_16(xp: Namespace, a: Array, b: Array, c: Array) -> Array:
    return 2 * a + b * c


@workload("elementwise", normal(65536, 65536, 65536))
def triad_64k(xp: Namespace, a: Array, b: Array, c: Array) -> Array:
    return 2 * a + b * c


@workload("elementwise", normal(1 << 24, 1 << 24, 1 << 24))
def triad_16m(xp: Namespace, a: Array, b: Array, c: Array) -> Array:
    return 2 * a + b * c


@workload("elementwise", normal((1024, 3072), 3072), lambda F, x, b: F.gelu(x + b, approximate="tanh"))
def bias_gelu(xp: Namespace, x: Array, b: Array) -> Array:
    return gelu(xp, x + b)


@workload(
    "elementwise",
    lambda rng: [rng.uniform(10, 50, 1 << 20), rng.uniform(10, 50, 1 << 20), rng.uniform(1, 2, 1 << 20)],
)
def black_scholes(xp: Namespace, spot: Array, strike: Array, years: Array) -> Array:
    rate, vol = 0.1, 0.2
    spread = vol * xp.sqrt(years)
    d1 = (xp.log(spot / strike) + (rate + 0.5 * vol * vol) * years) / spread
    d2 = d1 - spread
    discounted = strike * xp.exp(-rate * years)
    n1 = 0.5 + 0.5 * xp.erf(d1 * 0.7071067811865476)
    n2 = 0.5 + 0.5 * xp.erf(d2 * 0.7071067811865476)
    call = spot * n1 - discounted * n2
    return call, call - spot + discounted


@workload("elementwise", uniform(-1.5, 1.5, *[1 << 20] * 4, dtype=np.float64))
def haversine(xp: Namespace, lat1: Array, lon1: Array, lat2: Array, lon2: Array) -> Array:
    h = xp.sin((lat2 - lat1) / 2) ** 2 + xp.cos(lat1) * xp.cos(lat2) * xp.sin((lon2 - lon1) / 2) ** 2
    return 2 * xp.atan2(xp.sqrt(h), xp.sqrt(1 - h))


@workload("elementwise", uniform(0.01, 1, *[1 << 22] * 4))
def adam(xp: Namespace, p: Array, g: Array, m: Array, v: Array) -> Array:
    m = 0.9 * m + 0.1 * g
    v = 0.999 * v + 0.001 * g * g
    return p - 0.001 * m / (xp.sqrt(v) + 1e-8), m, v


@workload("layout", normal((2048, 2048), (2048, 2048)))
def transpose_add(xp: Namespace, a: Array, b: Array) -> Array:
    return a + b.T


@workload(
    "layout",
    lambda rng: [rng.integers(0, 256, (1080, 1920, 3), dtype=np.uint8), *uniform(0.2, 0.5, 3, 3)(rng)],
)
def image_to_planes(xp: Namespace, image: Array, mean: Array, std: Array) -> Array:
    return xp.contiguous(xp.moveaxis((xp.to_float32(image) / 255 - mean) / std, 2, 0))


@workload("reduction", normal((4096, 1024)), lambda F, x: F.softmax(x, dim=-1))
def softmax(xp: Namespace, x: Array) -> Array:
    return row_softmax(xp, x)


@workload("reduction", normal((4096, 768), 768, 768), lambda F, x, g, b: F.layer_norm(x, g.shape, g, b))
def layer_norm(xp: Namespace, x: Array, gain: Array, bias: Array) -> Array:
    d = x - xp.mean(x, axis=-1, keepdims=True)
    return d / xp.sqrt(xp.mean(d * d, axis=-1, keepdims=True) + 1e-5) * gain + bias


@workload("reduction", normal((16384, 256)))
def standardize_columns(xp: Namespace, x: Array) -> Array:
    d = x - xp.mean(x, axis=0)
    return d / xp.sqrt(xp.mean(d * d, axis=0))


@workload("reduction", normal((100000, 3), (64, 3)))
def nearest_centroid(xp: Namespace, points: Array, centroids: Array) -> Array:
    d = points[:, None, :] - centroids[None, :, :]
    return xp.argmin(xp.sum(d * d, axis=-1), axis=1)


@workload("reduction", uniform(0.1, 1, (2048, 3), 2048))
def nbody(xp: Namespace, position: Array, mass: Array) -> Array:
    d = position[None, :, :] - position[:, None, :]
    r2 = xp.sum(d * d, axis=-1) + 0.01
    return xp.sum(d * (mass / (r2 * xp.sqrt(r2)))[:, :, None], axis=1)


@workload(
    "reduction",
    lambda rng: [*normal((256, 32000))(rng), rng.integers(0, 32000, (256, 1))],
    lambda F, logits, label: F.cross_entropy(logits, label[:, 0]),
)
def cross_entropy(xp: Namespace, logits: Array, label: Array) -> Array:
    top = xp.amax(logits, axis=-1, keepdims=True)
    log_sum = top + xp.log(xp.sum(xp.exp(logits - top), axis=-1, keepdims=True))
    return xp.mean(log_sum - xp.take_along_axis(logits, label, 1))


@workload("reduction", lambda rng: [*normal((4096, 1024))(rng), rng.random((4096, 1024)) < 0.3])
def masked_mean(xp: Namespace, x: Array, missing: Array) -> Array:
    return xp.sum(xp.where(missing, 0.0, x), axis=0) / xp.to_float32(xp.sum(~missing, axis=0))


@workload("stencil", normal((2048, 2048), dtype=np.float64))
def jacobi_2d(xp: Namespace, a: Array) -> Array:
    return 0.2 * (a[1:-1, 1:-1] + a[1:-1, :-2] + a[1:-1, 2:] + a[:-2, 1:-1] + a[2:, 1:-1])


@workload("stencil", uniform(0, 1, (1536, 2560)))
def harris(xp: Namespace, image: Array) -> Array:
    across = image[:, 2:] - image[:, :-2]
    down = image[2:] - image[:-2]
    gx = (across[:-2] + 2 * across[1:-1] + across[2:]) / 12
    gy = (down[:, :-2] + 2 * down[:, 1:-1] + down[:, 2:]) / 12
    xx, yy, xy = box3(gx * gx), box3(gy * gy), box3(gx * gy)
    return xx * yy - xy * xy - 0.04 * (xx + yy) * (xx + yy)


@workload("indexing", lambda rng: [*normal((50000, 64))(rng), rng.integers(0, 50000, (4096, 32))])
def embedding_mean(xp: Namespace, table: Array, ids: Array) -> Array:
    return xp.mean(table[ids], axis=1)


@workload("indexing", normal((1024, 4096)))
def running_return(xp: Namespace, x: Array) -> Array:
    return xp.exp(xp.cumsum(0.01 * x, 1))


@workload("contraction", normal((1024, 1024), (1024, 1024)))
def matmul_1024(xp: Namespace, a: Array, b: Array) -> Array:
    return a @ b


@workload(
    "contraction",
    normal((256, 768), (768, 3072), 3072),
    lambda F, x, w, b: F.gelu(F.linear(x, w.T, b), approximate="tanh"),
)
def dense_gelu(xp: Namespace, x: Array, w: Array, b: Array) -> Array:
    return gelu(xp, x @ w + b)


@workload("contraction", normal((20000, 6, 6), (20000, 6, 6), (20000, 6, 6)))
def covariance_update(xp: Namespace, f: Array, p: Array, q: Array) -> Array:
    return f @ p @ f.mT + q


@workload(
    "contraction",
    normal(*[(12, 1024, 64)] * 3),
    lambda F, q, k, v: F.scaled_dot_product_attention(q[None], k[None], v[None], scale=0.125).squeeze(0),
)
def attention(xp: Namespace, q: Array, k: Array, v: Array) -> Array:
    return row_softmax(xp, q @ k.mT * 0.125) @ v
