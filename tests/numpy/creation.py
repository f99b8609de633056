"""New arrays, and the functions on dtypes."""

import itertools

import numpy as np
from cases import ALL_DTYPES, BFLOAT16, DTYPES, FLOAT16, Batches, Case, Refusal, convert, float_info, kind, promote
from drawing import Draw

KINDS = ("bool", "signed integer", "unsigned integer", "integral", "real floating", "complex floating", "numeric")


def new_arrays() -> Batches:
    draw = Draw(0)
    for dtype, shape in itertools.product(ALL_DTYPES, ([], [0, 2], [2, 3])):
        x = draw.array(shape, dtype)
        zeros, ones = np.zeros_like(x), np.ones_like(x)
        wider = promote(dtype, draw.dtype())
        value = True if dtype.kind == "b" else 7
        yield [
            # The driver fills what is empty with zeros.
            *(Case(name, (shape, dtype), zeros) for name in ("empty", "zeros")),
            *(Case(name, (draw.operand(x),), zeros) for name in ("empty_like", "zeros_like")),
            Case("ones", (shape, dtype), ones),
            Case("ones_like", (draw.operand(x),), ones),
            Case("full", (shape, value, dtype), np.full_like(x, value)),
            Case("full_like", (draw.operand(x), 7), Refusal("TypeError") if value is True else np.full_like(x, 7)),
            Case("asarray", (draw.operand(x), wider), convert(x, wider)),
            Case("from_dlpack", (draw.stored(x),), x),
        ]
    yield [Case(name, ([2, -1], FLOAT16), Refusal("ShapeError")) for name in ("empty", "zeros", "ones")]


def text(value: object) -> bytes:
    return str(value).lower().encode()


def dtype_functions() -> Batches:
    yield [Case("result_type", pair, text(promote(*pair))) for pair in itertools.product(ALL_DTYPES, repeat=2)]
    yield [Case("can_cast", (a, b), text(np.can_cast(a, b))) for a, b in itertools.product(DTYPES, repeat=2)]
    for dtype in ALL_DTYPES:
        batch = [
            Case("isdtype", (dtype, f"'{name}'"), text(np.isdtype(FLOAT16 if dtype == BFLOAT16 else dtype, name)))
            for name in KINDS
        ]
        if kind(dtype) in "fc":
            real = float_info(dtype)
            limits = np.array([float(each) for each in (real.bits, real.eps, real.max, real.min, real.smallest_normal)])
            batch += [Case("finfo", (dtype,), limits), Case("iinfo", (dtype,), Refusal("TypeError"))]
        elif kind(dtype) in "iu":
            info = np.iinfo(dtype)
            batch.append(Case("iinfo", (dtype,), text(f"{info.bits} {info.min} {info.max}")))
            batch.append(Case("finfo", (dtype,), Refusal("TypeError")))
        yield batch
