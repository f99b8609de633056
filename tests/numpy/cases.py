"""What a case is, how its answer is judged, and the operands that cases share."""

import functools
import io
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
DType = np.dtype[Any]

FLOAT16, FLOAT32, FLOAT64 = (np.dtype(code) for code in ("f2", "f4", "f8"))
BFLOAT16: DType = np.dtype(ml_dtypes.bfloat16)
HALVES = (FLOAT16, BFLOAT16)
INTEGERS: list[DType] = [np.dtype(sign + size) for sign in "iu" for size in "1248"]
# Those that NumPy has itself.
DTYPES: list[DType] = [np.dtype(bool), *INTEGERS, FLOAT16, FLOAT32, FLOAT64, np.dtype("c8"), np.dtype("c16")]
ALL_DTYPES = [*DTYPES, BFLOAT16]


@dataclass
class Refusal:
    """An exception of this type, whose message has this text in it."""

    kind: str
    message: str = ""


@dataclass
class Near:
    """An array of `dtype`, each part within `tolerance` of a more precise `reference`. Inf and NaN must match."""

    dtype: DType
    reference: Array
    tolerance: Array | float


# An array must match in dtype, shape and bits, NaN payloads aside. Bytes are text, or the contents of a file.
Expected = Array | Near | Refusal | bytes | Sequence["Expected"]
Answer = Array | Refusal | bytes | list[Array]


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
        if isinstance(value, complex):
            return self.spell(("complex", value.real, value.imag))
        if isinstance(value, slice):
            return self.spell(("slice", value.start, value.stop, value.step))
        return "_" if value is None else str(value)


def npy_bytes(array: Array, version: tuple[int, int] | None = None) -> bytes:
    file = io.BytesIO()
    np.lib.format.write_array(file, array, version)
    return file.getvalue()


def from_numpy(compute: Callable[..., Any], *arguments: Any, **options: Any) -> Array | Refusal:
    """NumPy's result, or the exception that stands for NumPy's."""
    result = all_from_numpy(lambda: [compute(*arguments, **options)])
    return result if isinstance(result, Refusal) else result[0]


def all_from_numpy(compute: Callable[..., Any], *arguments: Any, **options: Any) -> list[Array] | Refusal:
    """The same for a function with several results."""
    try:
        return [np.asarray(result) for result in compute(*arguments, **options)]
    except (TypeError, OverflowError):
        return Refusal("TypeError")
    except ValueError:
        return Refusal("ShapeError")
    except IndexError:
        return Refusal("IndexError")


def is_array(value: Any) -> bool:
    return isinstance(value, np.ndarray)


def kind(dtype: DType) -> str:
    return "f" if dtype == BFLOAT16 else dtype.kind


def can_assign(source: DType, target: DType) -> bool:
    """Assignment converts within a kind, and upwards. Unlike for NumPy, signed and unsigned are one kind."""
    return "bifc".index(kind(source).replace("u", "i")) <= "bifc".index(kind(target).replace("u", "i"))


def promote(*arguments: Any) -> DType:
    """numpy.result_type, with bfloat16 promoted as float16 is. The two together give float32."""
    types = [argument.dtype if is_array(argument) else argument for argument in arguments]
    halves = {each for each in types if isinstance(each, np.dtype) and each in HALVES}
    dtype = np.result_type(*(FLOAT16 if isinstance(each, np.dtype) and each in HALVES else each for each in types))
    return dtype if dtype != FLOAT16 else halves.pop() if len(halves) == 1 else FLOAT32


def float_info(dtype: DType) -> Any:
    return ml_dtypes.finfo(dtype) if dtype == BFLOAT16 else np.finfo(dtype)


def ulp(values: Array, dtype: DType) -> Array:
    """The spacing of `dtype` at each value."""
    info = float_info(dtype)
    exponent = np.frexp(np.clip(np.abs(values), float(info.smallest_normal), float(info.max)))[1]
    return np.asarray(np.ldexp(np.longdouble(float(info.eps)), exponent - 1))


def widened(value: Any) -> Any:
    """An array of 16-bit floats as float32, and anything else as it is."""
    return value.astype(FLOAT32) if is_array(value) and value.dtype in HALVES else value


def most_precise(x: Array) -> Array:
    return np.asarray(widened(x).astype(np.clongdouble if x.dtype.kind == "c" else np.longdouble))


def convert(value: Any, dtype: DType) -> Array:
    """astype, with a single rounding. NumPy and ml_dtypes take some dtypes to 16 bits by way of float32."""
    x: Array = widened(np.asarray(value))
    if dtype not in HALVES:
        return x.astype(dtype)
    wide = most_precise(x).real
    spacing = ulp(wide, dtype)
    return np.asarray(np.rint(wide / spacing) * spacing).astype(FLOAT32).astype(dtype)


def narrowed(expected: Expected, dtype: DType) -> Expected:
    """For a 16-bit `dtype`, what becomes of results that are worked in float32 and then rounded once."""
    if dtype not in HALVES or isinstance(expected, Refusal | bytes):
        return expected
    if not isinstance(expected, Near | np.ndarray):
        return [narrowed(each, dtype) for each in expected]
    if expected.dtype != FLOAT32:
        return expected
    if isinstance(expected, np.ndarray):
        return convert(expected, dtype)
    return Near(dtype, expected.reference, expected.tolerance + ulp(expected.reference, dtype) / 2)


def parts(x: Array) -> Array:
    """With a last axis for the real and the imaginary part, or for a real number alone."""
    return np.stack([x.real, x.imag], -1) if x.dtype.kind == "c" else widened(x)[..., np.newaxis]


def find_fault(expected: Array | Near | Refusal | bytes, answer: Answer) -> str | tuple[int, ...] | None:
    """What is wrong: a description, the position of the first wrong element, or nothing."""
    if isinstance(expected, Refusal | bytes) and isinstance(answer, np.ndarray):
        return f"expected {expected!r}, got {answer.dtype} {answer.shape}"
    if isinstance(expected, Refusal):
        is_right = isinstance(answer, Refusal) and answer.kind == expected.kind and expected.message in answer.message
        return None if is_right else f"expected {expected}, got {answer!r}"
    if isinstance(expected, bytes):
        return None if isinstance(answer, bytes) and answer == expected else f"expected {expected!r},\ngot {answer!r}"
    rounded = convert(expected.reference, expected.dtype) if isinstance(expected, Near) else expected
    if not isinstance(answer, np.ndarray):
        return f"expected {rounded.dtype} {rounded.shape}, got {answer!r}"
    if (answer.dtype, answer.shape) != (rounded.dtype, rounded.shape):
        return f"expected {rounded.dtype} {rounded.shape}, got {answer.dtype} {answer.shape}"
    if answer.tobytes() == rounded.tobytes():
        return None
    got, wanted = parts(answer), parts(rounded)
    bits = f"u{got.itemsize}"
    matches = (got.view(bits) == wanted.view(bits)) | (np.isnan(got) & np.isnan(wanted))
    if isinstance(expected, Near):
        error = np.abs(got - parts(np.asarray(expected.reference)))
        matches |= np.isfinite(got) & (error <= np.asarray(expected.tolerance)[..., np.newaxis])
    return None if matches.all() else tuple(int(i) for i in np.argwhere(~matches)[0][:-1])


def join_parts(real: Array, imaginary: Array) -> Array:
    """`real + 1j * imaginary` would spread NaNs and lose the signs of zeros."""
    z = np.empty(real.shape, np.result_type(real, np.complex64))
    z.real, z.imag = real, imaginary
    return z


@functools.cache
def edge_values(dtype: DType) -> Array:
    if dtype.kind == "b":
        return np.array([False, True])
    if dtype.kind == "c":
        part = np.array([0, -0.0, 1e-20, -0.5, 1, -1, 2.5, -30, 1e30, np.inf, -np.inf, np.nan], np.finfo(dtype).dtype)
        return join_parts(*np.meshgrid(part, part)).ravel()
    if kind(dtype) == "f":
        real = float_info(dtype)
        sizes = [
            0,
            float(real.smallest_subnormal),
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
            float(real.max),
            np.inf,
        ]
        return convert([*sizes, *np.negative(sizes), float(real.smallest_normal), 2**24, 2**53, 2.0**64, np.nan], dtype)
    info = np.iinfo(dtype)
    sizes = [1, 2, 3, 7, info.bits - 1, info.bits, 100, 300, 2**24 + 1, 2**53 + 1]
    values = {0, info.min, info.min + 1, info.max // 2 + 1, info.max - 1, info.max, *sizes, *(-size for size in sizes)}
    return np.array(sorted(value for value in values if info.min <= value <= info.max), dtype)


def random_values(rng: np.random.Generator, dtype: DType, shape: int | tuple[int, ...]) -> Array:
    """Values of every magnitude that the dtype has, for integers, and of everyday magnitudes for floats."""
    if dtype.kind == "b":
        return np.asarray(rng.random(shape) < 0.5)
    if dtype.kind == "c":
        return join_parts(*(random_values(rng, np.finfo(dtype).dtype, shape) for _ in range(2)))
    if kind(dtype) == "f":
        return np.asarray(rng.normal(size=shape) * 10.0 ** rng.integers(-2, 3, shape), dtype)
    info = np.iinfo(dtype)
    return np.asarray(rng.integers(info.min, info.max, shape, dtype, True) >> rng.integers(0, info.bits, shape, dtype))


@functools.cache
def operands(*dtypes: DType) -> tuple[Array, ...]:
    """Vectors of one length: every combination of edge values, or a sample of those, and then random values."""
    rng = np.random.default_rng(0)
    columns = [grid.ravel() for grid in np.meshgrid(*map(edge_values, dtypes))]
    if len(dtypes) > 2 or len(columns[0]) > 1500:
        sample = rng.integers(0, len(columns[0]), 200 if len(dtypes) > 2 else 700)
        columns = [column[sample] for column in columns]
    extra = 301 if len(dtypes) == 1 else 101
    return tuple(np.concatenate([column, random_values(rng, column.dtype, extra)]) for column in columns)
