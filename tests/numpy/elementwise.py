"""Every elementwise op, on every dtype and pair of dtypes, and with weak scalars on either side."""

import itertools
import math
from collections.abc import Callable
from fractions import Fraction
from typing import Any

import numpy as np
from cases import DTYPES, Array, Batches, Case, DType, Expected, Near, Refusal, from_numpy, operands, ulp

EXACT_UNARY = (
    *("negative", "positive", "abs", "sign", "square", "reciprocal", "floor", "ceil", "trunc", "round", "sqrt"),
    *("bitwise_invert", "logical_not", "isfinite", "isinf", "isnan", "signbit"),
)
ROUNDED_UNARY = (
    *("rsqrt", "exp", "expm1", "log", "log1p", "log2", "log10", "sigmoid", "erf", "sin", "cos", "tan"),
    *("asin", "acos", "atan", "sinh", "cosh", "tanh", "asinh", "acosh", "atanh"),
)
COMPARISONS = ("equal", "not_equal", "less", "less_equal", "greater", "greater_equal")
EXACT_BINARY = (
    *("add", "subtract", "multiply", "divide", "floor_divide", "remainder", "maximum", "minimum"),
    *("bitwise_and", "bitwise_or", "bitwise_xor", "bitwise_left_shift", "bitwise_right_shift"),
    *COMPARISONS,
    *("logical_and", "logical_or", "logical_xor", "copysign", "nextafter"),
)
ROUNDED_BINARY = ("pow", "hypot", "logaddexp", "atan2")
UNARY = EXACT_UNARY + ROUNDED_UNARY
BINARY = EXACT_BINARY + ROUNDED_BINARY
ALL_OPS = (*UNARY, *BINARY, "where", "fma", "astype", "saturate")

MAX_ULP = 3.5

SCALARS = (True, 0, 2, 3, -1, 100, 300, -200, 2**31, 2**53 + 1, -(2**63), 2**64 - 1, 0.5, -0.1, 3.0, 1e300, math.nan)

NOT_IN_NUMPY: dict[str, Callable[[Array], Any]] = {
    "rsqrt": lambda x: 1 / np.sqrt(x),
    "sigmoid": lambda x: 1 / (1 + np.exp(-x)),
    "erf": lambda x: np.vectorize(math.erf)(x.astype(np.float64)),
}


def is_array(value: Any) -> bool:
    return isinstance(value, np.ndarray)


def expect_rounded(name: str, dtype: DType, arguments: tuple[Any, ...]) -> Near:
    """NumPy's own float32 and float64 functions are a few ULP out themselves, so the reference is long double."""
    wide = [np.asarray(argument).astype(dtype).astype(np.longdouble) for argument in arguments]
    function = NOT_IN_NUMPY.get(name) or getattr(np, name)
    if name == "pow" and not is_array(arguments[1]) and arguments[1] == 0.5:
        reference = np.sqrt(wide[0])  # As in NumPy. It differs from C's pow at -0 and -inf.
    else:
        reference = function(*np.broadcast_arrays(*wide))
        if name == "pow":  # glibc's long double pow(-inf, -2**63) is inf, not 0.
            reference = np.where(np.isinf(wide[0]), np.pow(*np.array(np.broadcast_arrays(*wide), float)), reference)
    tolerance = MAX_ULP * ulp(reference, dtype)
    if name == "logaddexp":
        # It has the errors of both exp and log1p, and adds to its larger operand, against which it can cancel.
        tolerance = 2 * MAX_ULP * ulp(np.fmax(np.abs(reference), np.abs(np.fmax(*wide))), dtype)
    # A true zero must have the right sign, which only an exact match shows.
    return Near(dtype, reference, np.where(reference == 0, -1, tolerance))


def expect_integer_pow(base: Any, exponent: Array) -> Array | Refusal:
    """NumPy raises for a negative exponent. A kernel cannot, and gives the true power, truncated."""
    power = from_numpy(np.pow, base, np.where(exponent < 0, exponent & 1, exponent))
    if isinstance(power, Refusal):
        return power
    return np.where((exponent >= 0) | (base == 1) | (base == -1), power, 0).astype(power.dtype)


def expect(name: str, *arguments: Any) -> Expected:
    """NumPy's result, with each of weft's departures from it spelled out."""
    first = arguments[0]
    if name in ("positive", "round") and first.dtype == np.bool_:
        return np.asarray(first)  # NumPy has no positive of a bool, and rounds one to float16.
    if name == "reciprocal" and first.dtype.kind != "f":
        # The reciprocal of 0 is 0, like floor_divide(1, 0). NumPy's depends on the CPU.
        return np.where(first == 0, 0, np.reciprocal(first))
    if name.startswith("logical_"):
        # Only a scalar's truth counts, so it need not fit any dtype.
        arguments = tuple(argument if is_array(argument) else bool(argument) for argument in arguments)
    if name in COMPARISONS and any(isinstance(argument, int) and argument >= 2**63 for argument in arguments):
        # NumPy compares integers with any scalar, but bools only with an int64. weft compares both.
        arguments = tuple(argument * 1 for argument in arguments)
    if name == "pow" and np.result_type(*arguments).kind == "i" and np.any(arguments[1] < 0):
        return expect_integer_pow(*arguments) if is_array(arguments[1]) else Refusal("TypeError")
    if name == "pow" and np.result_type(*arguments).kind == "u" and np.any(arguments[1] < 0):
        return Refusal("TypeError")

    function = np.exp if name in NOT_IN_NUMPY else getattr(np, name)
    result = from_numpy(function, *arguments)
    if isinstance(result, Refusal):
        return result
    if result.dtype == np.float16:  # exp and its kin give float32 on bools and 8-bit integers.
        result = function(*(np.asarray(argument, np.float32) for argument in arguments))
    if result.dtype.kind == "f" and name in ROUNDED_UNARY + ROUNDED_BINARY:
        return expect_rounded(name, result.dtype, arguments)
    if result.dtype.kind == "f" and name in ("maximum", "minimum"):
        return Near(result.dtype, result, 0)  # Which of 0 and -0 NumPy takes depends on the CPU.
    return result


def expect_where(condition: Any, a: Any, b: Any) -> Array | Refusal:
    """numpy.where wraps a scalar that does not fit. weft refuses it, as NumPy's ufuncs do."""
    dtype = np.result_type(a, b)
    return from_numpy(lambda: np.where(condition, np.asarray(a, dtype), np.asarray(b, dtype)))


def fused_multiply_add(a: float, b: float, c: float, dtype: DType) -> Any:
    if not all(map(math.isfinite, (a, b, c))) or (exact := Fraction(a) * Fraction(b) + Fraction(c)) == 0:
        return dtype.type(np.longdouble(a) * b + c)
    if abs(exact) >= 2**1024 - 2**970:
        return math.inf if exact > 0 else -math.inf
    nearest = float(exact)
    if dtype == np.float32 and nearest != exact and np.float64(nearest).view(np.int64) % 2 == 0:
        # An odd last bit keeps the second rounding from seeing a tie that is not there.
        nearest = math.nextafter(nearest, math.inf if exact > nearest else -math.inf)
    return nearest


def expect_fma(*arguments: Any) -> Array:
    dtype = np.result_type(*arguments)
    dtype = np.dtype(np.int8) if dtype == np.bool_ else dtype
    a, b, c = np.broadcast_arrays(*(np.asarray(argument).astype(dtype) for argument in arguments))
    if dtype.kind != "f":
        return np.asarray(a * b + c)
    return np.array(
        [fused_multiply_add(float(x), float(y), float(z), dtype) for x, y, z in zip(a, b, c, strict=True)], dtype
    )


def expect_conversion(name: str, x: Array, dtype: DType) -> Array:
    """astype wraps integers, as NumPy does. A float saturates and NaN gives 0, where NumPy leaves it undefined."""
    if dtype.kind in "bf" or (name == "astype" and x.dtype.kind != "f"):
        return x.astype(dtype)
    whole = np.nan_to_num(np.rint(x) if name == "saturate" else x) if x.dtype.kind == "f" else x
    info = np.iinfo(dtype)
    return np.array([min(max(int(value), info.min), info.max) for value in whole], dtype)


def case(name: str, *arguments: Any) -> Case:
    return Case(name, arguments, expect(name, *arguments))


def unary() -> Batches:
    for dtype in DTYPES:
        (x,) = operands(dtype)
        yield [case(name, x) for name in UNARY]
        yield [Case(name, (x, to), expect_conversion(name, x, to)) for name in ("astype", "saturate") for to in DTYPES]


def binary() -> Batches:
    for pair in itertools.product(DTYPES, repeat=2):
        yield [case(name, *operands(*pair)) for name in BINARY]


def ternary() -> Batches:
    for row, first in enumerate(DTYPES):
        batch = []
        for column, second in enumerate(DTYPES):
            a, b, c = operands(first, second, DTYPES[(row + 2 * column) % len(DTYPES)])
            batch.append(Case("where", (c, a, b), expect_where(c, a, b)))
            batch.append(Case("fma", (a, b, a), expect_fma(a, b, a)))
        a, b, c = operands(first, first, first)
        yield [*batch, Case("fma", (a, b, c), expect_fma(a, b, c)), Case("fma", (a, 2, 0.1), expect_fma(a, 2, 0.1))]


def weak_scalars() -> Batches:
    for dtype, scalar in itertools.product(DTYPES, SCALARS):
        (x,) = operands(dtype)
        for pair in ((x, scalar), (scalar, x)):
            yield [*(case(name, *pair) for name in BINARY), Case("where", (x, *pair), expect_where(x, *pair))]
    (mask,) = operands(np.dtype(bool))
    yield [Case("where", (mask, a, b), np.where(mask, a, b)) for a, b in itertools.product((True, 2, 0.1), repeat=2)]
