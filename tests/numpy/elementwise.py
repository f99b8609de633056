"""Every elementwise op, on every dtype and pair of dtypes, and with weak scalars on either side."""

import functools
import itertools
import math
from collections.abc import Callable
from fractions import Fraction
from typing import Any

import mpmath
import numpy as np
import scipy.special
from cases import (
    ALL_DTYPES,
    FLOAT16,
    HALVES,
    Array,
    Batches,
    Case,
    DType,
    Expected,
    Near,
    Refusal,
    convert,
    from_numpy,
    is_array,
    join_parts,
    kind,
    most_precise,
    narrowed,
    operands,
    promote,
    ulp,
    widened,
)

# With their bounds in ULP.
SPECIAL = {"cbrt": 1, "exp2": 3.5, "erfc": 7, "erfinv": 5, "gamma": 10, "lgamma": 8, "digamma": 8}
EXACT_UNARY = (
    *("negative", "positive", "abs", "sign", "square", "reciprocal", "floor", "ceil", "trunc", "round", "sqrt"),
    *("bitwise_invert", "logical_not", "isfinite", "isinf", "isnan", "signbit", "real", "imag", "conj"),
)
ROUNDED_UNARY = (
    *("rsqrt", "exp", "expm1", "log", "log1p", "log2", "log10", "sigmoid", "erf", "sin", "cos", "tan"),
    *("asin", "acos", "atan", "sinh", "cosh", "tanh", "asinh", "acosh", "atanh"),
    *SPECIAL,
)
COMPARISONS = ("equal", "not_equal", "less", "less_equal", "greater", "greater_equal")
EXACT_BINARY = (
    *("add", "subtract", "multiply", "divide", "floor_divide", "remainder", "maximum", "minimum"),
    *("bitwise_and", "bitwise_or", "bitwise_xor", "bitwise_left_shift", "bitwise_right_shift"),
    *COMPARISONS,
    *("logical_and", "logical_or", "logical_xor", "copysign", "nextafter", "make_complex"),
)
ROUNDED_BINARY = ("pow", "hypot", "logaddexp", "atan2")
UNARY = EXACT_UNARY + ROUNDED_UNARY
BINARY = EXACT_BINARY + ROUNDED_BINARY
EXTREMES = ("maximum", "minimum")
COMPLEX_FUNCTIONS = (*ROUNDED_UNARY, "sqrt", "sign", "pow")
COMPLEX_ROUNDED = (*COMPLEX_FUNCTIONS, "multiply", "square", "divide", "reciprocal", "abs")
ALL_OPS = (*UNARY, *BINARY, "where", "fma", "astype", "saturate")

MAX_ULP = 3.5
# The error of a complex function, in epsilons of the modulus.
MAX_COMPLEX_ERROR = 8

# Complex numbers have no order. The standard leaves these functions of them out, though NumPy has some.
REAL_ONLY = (
    *("floor_divide", "remainder", "maximum", "minimum", "less", "less_equal", "greater", "greater_equal", "fma"),
    *("floor", "ceil", "trunc", "signbit", "copysign", "nextafter", "rsqrt", "sigmoid", "erf", "hypot", "logaddexp"),
    *("atan2", "make_complex", "saturate", *SPECIAL),
)

SCALARS = (
    *(True, 0, 2, 3, -1, 100, 300, -200, 2**31, 2**53 + 1, -(2**63), 2**64 - 1),
    *(0.5, -0.1, 3.0, 1e300, math.nan, 0.1 - 2j),
)


def from_mpmath(name: str, x: Array) -> Array:
    """SciPy's own errors are larger than weft's bounds, so it gives only the poles, the limits and the zeros."""
    rough = getattr(scipy.special, "gammaln" if name == "lgamma" else name)(x.astype(np.float64))
    rough = np.where(np.isinf(x), np.inf, rough) if name == "lgamma" else rough

    @functools.cache
    def precise(value: float) -> Any:
        with mpmath.workdps(30):
            return np.longdouble(str(mpmath.re(getattr(mpmath, "loggamma" if name == "lgamma" else name)(value))))

    rough = np.copysign(rough, x) if name == "erfinv" else rough
    is_plain = np.abs(x) < 30 if name == "erfc" else np.isfinite(x) & np.isfinite(rough) & (rough != 0)
    is_plain |= (name == "lgamma") & (x != 0) & (np.abs(x) < 1e-300)
    result = rough.astype(np.longdouble)
    result[is_plain] = [precise(float(value)) for value in x[is_plain]]
    return result


NOT_IN_NUMPY: dict[str, Callable[[Array], Any]] = {
    "rsqrt": lambda x: 1 / np.sqrt(x),
    "sigmoid": lambda x: 1 / (1 + np.exp(-x)),
    "erf": lambda x: np.vectorize(math.erf)(x.astype(np.float64)),
    **{name: functools.partial(from_mpmath, name) for name in ("erfc", "erfinv", "gamma", "lgamma", "digamma")},
}


def expect_rounded(name: str, dtype: DType, arguments: tuple[Any, ...]) -> Near:
    """NumPy's own float32 and float64 functions are a few ULP out themselves, so the reference is long double."""
    wide = [np.asarray(argument).astype(dtype).astype(np.longdouble) for argument in arguments]
    function = NOT_IN_NUMPY.get(name) or getattr(np, name)
    if name == "pow" and not is_array(arguments[1]) and arguments[1] == 0.5:
        # NumPy takes the square root here, which differs from the standard at -0 and -inf.
        reference = np.pow(wide[0], np.full_like(wide[0], 0.5))
    else:
        reference = function(*np.broadcast_arrays(*wide))
        if name == "pow":  # glibc's long double pow(-inf, -2**63) is inf, not 0.
            reference = np.where(np.isinf(wide[0]), np.pow(*np.array(np.broadcast_arrays(*wide), float)), reference)
    tolerance = SPECIAL.get(name, MAX_ULP) * ulp(reference, dtype)
    if name in ("lgamma", "digamma"):  # Their terms cancel.
        tolerance = SPECIAL[name] * ulp(np.fmax(np.abs(reference), 4), dtype)
    if name == "logaddexp":
        # It adds a term with the errors of both exp and log1p to its larger operand, against which that can cancel.
        larger = np.fmax(*wide)
        tolerance = 2 * MAX_ULP * ulp(np.fmax.reduce(np.abs([reference, larger, reference - larger])), dtype)
    # A true zero must have the right sign, which only an exact match shows.
    return Near(dtype, reference, np.where(reference == 0, -1, tolerance))


def expect_integer_pow(base: Any, exponent: Array) -> Array | Refusal:
    """NumPy raises for a negative exponent. A kernel cannot, and gives the true power, truncated."""
    power = from_numpy(np.pow, base, np.where(exponent < 0, exponent & 1, exponent))
    if isinstance(power, Refusal):
        return power
    return np.where((exponent >= 0) | (base == 1) | (base == -1), power, 0).astype(power.dtype)


def near_modulus(dtype: DType, reference: Array, condition: Any = 1) -> Near:
    info = np.finfo(dtype)
    modulus = np.hypot(*(np.nan_to_num(part, posinf=0, neginf=0) for part in (reference.real, reference.imag)))
    return Near(dtype, reference, MAX_COMPLEX_ERROR * (info.eps * np.nan_to_num(condition) * modulus + info.tiny))


def expect_complex(name: str, *arguments: Any) -> Expected:
    """For an op that works in a complex dtype."""
    if name in REAL_ONLY:
        return Refusal("TypeError")
    result = from_numpy(getattr(np, name), *arguments)
    if isinstance(result, Refusal) or name not in COMPLEX_ROUNDED:
        return result
    dtype = promote(*arguments)
    work = np.broadcast_arrays(*(convert(argument, dtype) for argument in arguments))
    if name in ("multiply", "square"):  # NumPy fuses a product and a sum on some CPUs.
        a, b = work[0], work[-1]
        return join_parts(a.real * b.real - a.imag * b.imag, a.real * b.imag + a.imag * b.real)
    if name in ("divide", "reciprocal"):  # Infinities and overflow are those of Smith's algorithm.
        return near_modulus(dtype, most_precise(result))
    wide = [most_precise(x) for x in work]
    if name == "pow":
        return near_modulus(dtype, np.pow(*wide), 1 + np.abs(wide[1]) * (1 + np.abs(np.log(wide[0]))))
    if name == "log1p":  # NumPy adds 1 first, and so loses a small real part.
        z = wide[0]
        log = np.log1p(z)
        small = np.log1p(z.real * (2 + z.real) + z.imag**2) / 2
        return near_modulus(dtype, join_parts(np.where(np.abs(z) < 0.5, small, log.real), log.imag))
    if name == "expm1":  # Where the real part overflows, NumPy multiplies a zero imaginary part by infinity.
        power = np.expm1(wide[0])
        return near_modulus(dtype, join_parts(power.real, np.where(wide[0].imag == 0, wide[0].imag, power.imag)))
    return near_modulus(result.dtype, getattr(np, name)(*wide))


def expect_made_complex(*arguments: Any) -> Array:
    dtype = np.finfo(promote(promote(*arguments), np.dtype(np.complex64))).dtype
    return join_parts(*np.broadcast_arrays(*(convert(argument, dtype) for argument in arguments)))


def expect_half(name: str, dtype: DType, arguments: tuple[Any, ...]) -> Expected:
    """NumPy and ml_dtypes work in float32 too, and round once."""
    work = [convert(argument, dtype) for argument in arguments]
    if name == "nextafter":  # Of 0 and -0 the standard takes the second, as NumPy does for all but float16.
        return np.where(work[0] == work[1], work[1], np.nextafter(*work))
    if dtype == FLOAT16 and name in EXACT_UNARY + EXACT_BINARY and name not in EXTREMES:
        return from_numpy(getattr(np, name), *work)
    wide = (widened(x) if is_array(given) else float(x) for x, given in zip(work, arguments, strict=True))
    return narrowed(expect_real(name, *wide), dtype)


def expect(name: str, *arguments: Any) -> Expected:
    """NumPy's result, with each of weft's departures from it spelled out."""
    if name.startswith("logical_"):
        # Only a scalar's truth counts, so it need not fit any dtype.
        return expect_real(name, *(widened(each) if is_array(each) else bool(each) for each in arguments))
    dtype = promote(*arguments)
    if dtype.kind == "c":
        return expect_complex(name, *map(widened, arguments))
    if name == "make_complex":
        return expect_made_complex(*arguments)
    return expect_half(name, dtype, arguments) if dtype in HALVES else expect_real(name, *map(widened, arguments))


def expect_real(name: str, *arguments: Any) -> Expected:
    first = arguments[0]
    if name in ("positive", "round", "conj") and first.dtype == np.bool_:
        return np.asarray(first)  # NumPy has no positive of a bool, rounds one to float16, and conjugates it to int8.
    if name == "reciprocal" and first.dtype.kind != "f":
        # The reciprocal of 0 is 0, like floor_divide(1, 0). NumPy's depends on the CPU.
        return np.where(first == 0, 0, np.reciprocal(first))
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
        result = np.asarray(function(*(np.asarray(argument, np.float32) for argument in arguments)))
    if result.dtype.kind == "f" and name in ROUNDED_UNARY + ROUNDED_BINARY:
        return expect_rounded(name, result.dtype, arguments)
    if result.dtype.kind == "f" and name in EXTREMES:
        return Near(result.dtype, result, 0)  # Which of 0 and -0 NumPy takes depends on the CPU.
    return result


def expect_where(condition: Any, a: Any, b: Any) -> Array | Refusal:
    """numpy.where wraps a scalar that does not fit. weft refuses it, as NumPy's ufuncs do."""
    dtype = promote(a, b)
    fit = convert if kind(dtype) in "fc" else np.asarray
    return from_numpy(lambda: np.where(widened(condition), fit(a, dtype), fit(b, dtype)))


def fused_multiply_add(a: float, b: float, c: float, dtype: DType) -> float:
    if not all(map(math.isfinite, (a, b, c))) or (exact := Fraction(a) * Fraction(b) + Fraction(c)) == 0:
        return float(np.longdouble(a) * b + c)
    if abs(exact) >= 2**1024 - 2**970:
        return math.inf if exact > 0 else -math.inf
    nearest = float(exact)
    if dtype != np.float64 and nearest != exact and np.float64(nearest).view(np.int64) % 2 == 0:
        # An odd last bit keeps the second rounding from seeing a tie that is not there.
        nearest = math.nextafter(nearest, math.inf if exact > nearest else -math.inf)
    return nearest


def expect_fma(*arguments: Any) -> Array | Refusal:
    dtype = promote(*arguments)
    if dtype.kind == "c":
        return Refusal("TypeError")
    dtype = np.dtype(np.int8) if dtype == np.bool_ else dtype
    a, b, c = np.broadcast_arrays(*(convert(argument, dtype) for argument in arguments))
    if kind(dtype) != "f":
        return np.asarray(a * b + c)
    return convert(
        [fused_multiply_add(float(x), float(y), float(z), dtype) for x, y, z in zip(a, b, c, strict=True)], dtype
    )


def expect_conversion(name: str, x: Array, dtype: DType) -> Array | Refusal:
    """astype wraps integers, as NumPy does. A float saturates and NaN gives 0, where NumPy leaves it undefined."""
    if name == "saturate" and "c" in (x.dtype.kind, dtype.kind):
        return Refusal("TypeError")
    x = widened(x if dtype.kind in "bc" else x.real)
    if kind(dtype) in "bfc" or (name == "astype" and x.dtype.kind != "f"):
        return convert(x, dtype)
    whole = np.nan_to_num(np.rint(x) if name == "saturate" else x) if x.dtype.kind == "f" else x
    info = np.iinfo(dtype)
    return np.array([min(max(int(value), info.min), info.max) for value in whole], dtype)


def tame(name: str, value: Any) -> Any:
    """Keeps to the operands for which NumPy's complex functions are a reference. tests/graph/math/ has the others."""
    if not is_array(value):
        return value if abs(value) <= 4 else 3
    size = np.abs(most_precise(value))
    is_tame = (size <= 4) & ((size == 0) | (size > 1e-3)) if name == "pow" else np.isfinite(size)
    return np.where(is_tame, value, np.ones_like(value))


def case(name: str, *arguments: Any) -> Case:
    if name in COMPLEX_FUNCTIONS and promote(*arguments).kind == "c":
        arguments = tuple(tame(name, argument) for argument in arguments)
    return Case(name, arguments, expect(name, *arguments))


def unary() -> Batches:
    for dtype in ALL_DTYPES:
        (x,) = operands(dtype)
        yield [case(name, x) for name in UNARY]
        yield [
            Case(name, (x, to), expect_conversion(name, x, to)) for name in ("astype", "saturate") for to in ALL_DTYPES
        ]


def binary() -> Batches:
    for pair in itertools.product(ALL_DTYPES, repeat=2):
        yield [case(name, *operands(*pair)) for name in BINARY]


def ternary() -> Batches:
    for row, first in enumerate(ALL_DTYPES):
        batch = []
        for column, second in enumerate(ALL_DTYPES):
            a, b, c = operands(first, second, ALL_DTYPES[(row + 2 * column) % len(ALL_DTYPES)])
            batch.append(Case("where", (c, a, b), expect_where(c, a, b)))
            batch.append(Case("fma", (a, b, a), expect_fma(a, b, a)))
        a, b, c = operands(first, first, first)
        yield [*batch, Case("fma", (a, b, c), expect_fma(a, b, c)), Case("fma", (a, 2, 0.1), expect_fma(a, 2, 0.1))]


def weak_scalars() -> Batches:
    for dtype, scalar in itertools.product(ALL_DTYPES, SCALARS):
        (x,) = operands(dtype)
        for pair in ((x, scalar), (scalar, x)):
            yield [*(case(name, *pair) for name in BINARY), Case("where", (x, *pair), expect_where(x, *pair))]
    (mask,) = operands(np.dtype(bool))
    yield [Case("where", (mask, a, b), np.where(mask, a, b)) for a, b in itertools.product((True, 2, 0.1), repeat=2)]
