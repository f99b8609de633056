""".npy files in both directions."""

import itertools
import math
from typing import Literal

import numpy as np
from cases import DTYPES, Array, Batches, Case, DType, Refusal, edge_values, npy_bytes

ORDERS: tuple[Literal["C", "F"], ...] = ("C", "F")
SHAPES = [(), (0,), (7,), (1, 5), (3, 0, 2), (2, 3, 4)]


def expect_assigned(x: Array, dtype: DType) -> Array | Refusal:
    """Assignment converts within a kind, and upwards. Unlike for NumPy, signed and unsigned are one kind."""
    rank = {"b": 0, "i": 1, "u": 1, "f": 2, "c": 3}
    if x.dtype.kind in "iu" and dtype.kind in "iu" and x.astype(dtype).tolist() != x.tolist():
        return Refusal("TypeError", "does not fit")
    return x.astype(dtype) if rank[x.dtype.kind] <= rank[dtype.kind] else Refusal("TypeError", dtype.name)


def loading() -> Batches:
    for dtype in DTYPES:
        batch = []
        for shape, byte_order, order, major in itertools.product(SHAPES, "<>", ORDERS, (1, 2, 3)):
            x = np.resize(edge_values(dtype), shape)
            contents = npy_bytes(np.asarray(x, byte_order + dtype.char, order), (major, 0))
            # Saving it again shows every bit, and needs no kernel.
            batch.append(Case("saved_bytes", (("load_as", contents, dtype),), npy_bytes(x)))
        yield batch[:: 1 if dtype.itemsize == 4 else 5]
        x = edge_values(dtype)
        yield [Case("load_as", (npy_bytes(x), to), expect_assigned(x, to)) for to in DTYPES]

    halves = np.arange(2**16, dtype=np.uint16).view(np.float16)
    yield [
        Case("load_as", (npy_bytes(halves.astype(code)), to), halves.astype(to))
        for code in ("<f2", ">f2")
        for to in (np.dtype("f4"), np.dtype("f8"))
    ]
    foreign = {
        "g": "long double",
        "O": "pickled",
        "U2": "string",
        "M8[s]": "datetime",
        "i4,f4": "structured",
    }
    yield [
        Case("load_as", (npy_bytes(np.zeros(2, code)), "float64"), Refusal("IoError", name))
        for code, name in foreign.items()
    ]


def saving() -> Batches:
    yield [Case("saved_bytes", (x,), npy_bytes(x)) for x in map(edge_values, DTYPES)]
    # Headers of every length, to each side of a multiple of 64.
    shapes = [(first, *[1] * ones, last) for ones in range(31) for first, last in ((0, 1), (12, 30), (0, 100))]
    arrays = [
        np.arange(math.prod(shape), dtype=np.int16).reshape(shape) for shape in [*SHAPES, *shapes[::2], (0, 10**15)]
    ]
    yield [Case("saved_bytes", (x,), npy_bytes(x)) for x in arrays]
    yield [Case("saved_bytes", (("transpose", x),), npy_bytes(x.T)) for x in arrays]
    x = np.arange(24.0).reshape(2, 3, 4)
    yield [
        Case("saved_bytes", (("flip", x),), npy_bytes(np.flip(x))),
        Case("saved_bytes", (("matrix_transpose", x),), npy_bytes(x.mT)),
        Case("saved_bytes", (("index", x, "ellipsis", slice(None, None, 2)),), npy_bytes(x[..., ::2])),
        Case("saved_bytes", (("less", x, 5),), npy_bytes(x < 5)),
    ]
