"""What a case is, how its answer is judged, and the operands that cases share."""

import functools
import io
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
DType = np.dtype[Any]

DTYPES: list[DType] = [np.dtype(code) for code in ("?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f4", "f8")]


@dataclass
class Refusal:
    """An exception of this type, whose message has this text in it."""

    kind: str
    message: str = ""


@dataclass
class Near:
    """An array of `dtype`, within `tolerance` of a more precise `reference`. Infinities and NaNs must match."""

    dtype: DType
    reference: Array
    tolerance: Array | float


# An array must match in dtype, shape and bits, NaN payloads aside. Bytes are text, or the contents of a file.
Expected = Array | Near | Refusal | bytes
Answer = Array | Refusal | bytes


@dataclass
class Case:
    function: str
    arguments: tuple[Any, ...]
    expected: Expected


# The cases of one batch are evaluated together, which saves most of the cost of compiling.
Batches = Iterator[list[Case]]


class Files:
    """The .npy files that the driver will find in its folder."""

    def __init__(self) -> None:
        self.names: dict[bytes, str] = {}

    def add(self, contents: bytes) -> str:
        return self.names.setdefault(contents, f"a{len(self.names)}")

    def spell(self, value: Any) -> str:
        """A value in the driver's language. A tuple is a call, and bytes become the name of a file."""
        if isinstance(value, np.ndarray):
            return "$" + self.add(npy_bytes(value))
        if isinstance(value, bytes):
            return self.add(value)
        if isinstance(value, tuple):
            return f"{value[0]}({', '.join(map(self.spell, value[1:]))})"
        if isinstance(value, slice):
            return self.spell(("slice", value.start, value.stop, value.step))
        return "_" if value is None else str(value)


def npy_bytes(array: Array, version: tuple[int, int] | None = None) -> bytes:
    file = io.BytesIO()
    np.lib.format.write_array(file, array, version)
    return file.getvalue()


def from_numpy(compute: Callable[..., Any], *arguments: Any, **options: Any) -> Array | Refusal:
    """NumPy's result, or the exception that stands for NumPy's."""
    try:
        return np.asarray(compute(*arguments, **options))
    except (TypeError, OverflowError):
        return Refusal("TypeError")
    except ValueError:
        return Refusal("ShapeError")
    except IndexError:
        return Refusal("IndexError")


def ulp(values: Array, dtype: DType) -> Array:
    """The spacing of `dtype` at each value."""
    info = np.finfo(dtype)
    exponent = np.frexp(np.clip(np.abs(values), info.smallest_normal, info.max))[1]
    return np.asarray(np.ldexp(np.longdouble(info.eps), exponent - 1))


def find_fault(expected: Expected, answer: Answer) -> str | tuple[int, ...] | None:
    """What is wrong: a description, the position of the first wrong element, or nothing."""
    if isinstance(expected, Refusal | bytes) and isinstance(answer, np.ndarray):
        return f"expected {expected!r}, got {answer.dtype} {answer.shape}"
    if isinstance(expected, Refusal):
        is_right = isinstance(answer, Refusal) and answer.kind == expected.kind and expected.message in answer.message
        return None if is_right else f"expected {expected}, got {answer!r}"
    if isinstance(expected, bytes):
        return None if isinstance(answer, bytes) and answer == expected else f"expected {expected!r},\ngot {answer!r}"
    rounded = expected.reference.astype(expected.dtype) if isinstance(expected, Near) else expected
    if not isinstance(answer, np.ndarray):
        return f"expected {rounded.dtype} {rounded.shape}, got {answer!r}"
    if (answer.dtype, answer.shape) != (rounded.dtype, rounded.shape):
        return f"expected {rounded.dtype} {rounded.shape}, got {answer.dtype} {answer.shape}"
    bits = f"u{answer.itemsize}"
    matches = (answer.view(bits) == rounded.view(bits)) | (np.isnan(answer) & np.isnan(rounded))
    if isinstance(expected, Near):
        matches |= np.isfinite(answer) & (np.abs(answer - expected.reference) <= expected.tolerance)
    return None if matches.all() else tuple(int(i) for i in np.argwhere(~matches)[0])


@functools.cache
def edge_values(dtype: DType) -> Array:
    if dtype.kind == "b":
        return np.array([False, True])
    if dtype.kind == "f":
        real = np.finfo(dtype)
        sizes = [
            0,
            real.smallest_subnormal,
            1e-20,
            0.1,
            0.5,
            1,
            1.5,
            2,
            2.5,
            3,
            89,
            255.5,
            2**31,
            2**63,
            real.max,
            np.inf,
        ]
        return np.array([*sizes, *np.negative(sizes), real.smallest_normal, 2**24, 2**53, 2**64, np.nan], dtype)
    info = np.iinfo(dtype)
    sizes = [1, 2, 3, 7, info.bits - 1, info.bits, 100, 300, 2**24 + 1, 2**53 + 1]
    values = {0, info.min, info.min + 1, info.max // 2 + 1, info.max - 1, info.max, *sizes, *(-size for size in sizes)}
    return np.array(sorted(value for value in values if info.min <= value <= info.max), dtype)


def random_values(rng: np.random.Generator, dtype: DType, shape: int | tuple[int, ...]) -> Array:
    """Values of every magnitude that the dtype has, for integers, and of everyday magnitudes for floats."""
    if dtype.kind == "b":
        return np.asarray(rng.random(shape) < 0.5)
    if dtype.kind == "f":
        return np.asarray(rng.normal(size=shape) * 10.0 ** rng.integers(-2, 3, shape), dtype)
    info = np.iinfo(dtype)
    return np.asarray(rng.integers(info.min, info.max, shape, dtype, True) >> rng.integers(0, info.bits, shape, dtype))


@functools.cache
def operands(*dtypes: DType) -> tuple[Array, ...]:
    """Vectors of one length: every combination of edge values, or a sample of those, and then random values."""
    rng = np.random.default_rng(0)
    columns = [grid.ravel() for grid in np.meshgrid(*map(edge_values, dtypes))]
    if len(dtypes) > 2:
        sample = rng.integers(0, len(columns[0]), 200)
        columns = [column[sample] for column in columns]
    extra = 301 if len(dtypes) == 1 else 101
    return tuple(np.concatenate([column, random_values(rng, column.dtype, extra)]) for column in columns)
