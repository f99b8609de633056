"""Derives the constants of the inline math functions.

    python derive_coefficients.py | clang-format --assume-filename=coefficients.hpp > coefficients.hpp

Needs mpmath. Each approximation is a minimax fit, weighted so that its error counts in ULPs of the final result.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from mpmath import mp  # type: ignore[import-untyped]

Real: TypeAlias = Any  # mpmath's numbers have no type annotations.
Function: TypeAlias = Callable[[Real], Real]
Constants: TypeAlias = Iterator[tuple[str, Real | list[Real]]]

GRID_POINTS = 400


@dataclass(frozen=True)
class Format:
    """A floating-point dtype, and the choices made for it."""

    name: str
    precision: int
    exponent_bias: int
    exp_terms: int
    tanh_terms: int
    log_terms: int
    sin_terms: int
    tan_terms: int
    erf_terms: tuple[int, int]
    erf_limit: float
    sin_limit_bits: int
    unfused_sin_limit_bits: int

    def round(self, x: Real) -> Real:
        with mp.workprec(self.precision):
            return +x

    def ulp(self, x: Real) -> Real:
        return mp.ldexp(1, mp.frexp(x)[1] - self.precision)

    def multiply_add(self, a: Real, b: Real, c: Real, has_fma: bool) -> Real:
        return self.round((a * b if has_fma else self.round(a * b)) + c)

    def polynomial(self, coefficients: Sequence[Real], x: Real, has_fma: bool) -> Real:
        """Horner's rule, with the roundings of a recipe."""
        total = mp.zero
        for coefficient in reversed(coefficients):
            total = self.multiply_add(total, x, coefficient, has_fma)
        return total


FLOAT32 = Format(
    name="float32",
    precision=24,
    exponent_bias=127,
    exp_terms=5,
    tanh_terms=2,
    log_terms=7,
    sin_terms=4,
    tan_terms=6,
    erf_terms=(3, 6),
    erf_limit=3.9375,
    sin_limit_bits=17,
    unfused_sin_limit_bits=12,
)
FLOAT64 = Format(
    name="float64",
    precision=53,
    exponent_bias=1023,
    exp_terms=10,
    tanh_terms=5,
    log_terms=6,
    sin_terms=8,
    tan_terms=14,
    erf_terms=(10, 14),
    erf_limit=5.9375,
    sin_limit_bits=40,
    unfused_sin_limit_bits=20,
)


@dataclass(frozen=True)
class Sample:
    x: Real
    value: Real
    weight: Real


def sample(function: Function, weight: Function, low: Real, high: Real) -> list[Sample]:
    """Samples at Chebyshev points, which leave out the ends and so any removable singularity there."""
    angles = (mp.pi * (i + 0.5) / GRID_POINTS for i in range(GRID_POINTS))
    points = ((low + high) / 2 - (high - low) / 2 * mp.cos(angle) for angle in angles)
    return [Sample(x, function(x), weight(x)) for x in points]


def horner(coefficients: Sequence[Real], x: Real) -> Real:
    return mp.fdot(coefficients, (x**k for k in range(len(coefficients))))


def alternating_extrema(errors: Sequence[Real], count: int) -> list[int]:
    """The indices of at most `count` peaks of alternating sign, the largest among them."""
    peaks = [0]
    for i, error in enumerate(errors):
        if (error < 0) != (errors[peaks[-1]] < 0):
            peaks.append(i)
        elif abs(error) > abs(errors[peaks[-1]]):
            peaks[-1] = i
    while len(peaks) > count:
        # To keep the signs alternating, drop one peak at an end or two neighbours within.
        heights = [abs(errors[i]) for i in peaks]
        lowest = heights.index(min(heights))
        if len(peaks) == count + 1 or lowest in (0, len(peaks) - 1):
            del peaks[0 if heights[0] < heights[-1] else -1]
        else:
            first = lowest - 1 if heights[lowest - 1] < heights[lowest + 1] else lowest
            del peaks[first : first + 2]
    return peaks


def remez(samples: Sequence[Sample], terms: int, divisor_terms: int = 1) -> tuple[list[Real], list[Real]]:
    """The ratio of two polynomials, the second starting with 1, that has the least largest weighted error."""
    count = terms + divisor_terms
    reference = [round((i + 0.5) * len(samples) / count) for i in range(count)]
    divisor = [mp.one]
    for _ in range(40):
        # The error's term uses the previous divisor, which keeps the equations linear.
        rows = [
            [s.x**k for k in range(terms)]
            + [-s.value * s.x**k for k in range(1, divisor_terms)]
            + [(-1) ** i * horner(divisor, s.x) / s.weight]
            for i, s in enumerate(samples[index] for index in reference)
        ]
        *solution, level = mp.lu_solve(rows, [samples[index].value for index in reference])
        dividend, divisor = solution[:terms], [mp.one, *solution[terms:]]
        errors = [(horner(dividend, s.x) / horner(divisor, s.x) - s.value) * s.weight for s in samples]
        worst = max(map(abs, errors))
        if abs(worst - abs(level)) < worst / 1000:
            return dividend, divisor
        peaks = alternating_extrema(errors, count)
        if len(peaks) == count:
            reference = peaks
    raise ArithmeticError("the Remez exchange did not converge")


def fit_polynomial(samples: Sequence[Sample], terms: int, dtype: Format) -> list[Real]:
    """Rounds one coefficient at a time, and moves the later ones to make up for it."""
    coefficients = remez(samples, terms)[0]
    for k in range(terms):
        change = dtype.round(coefficients[k]) - coefficients[k]
        coefficients[k] = dtype.round(coefficients[k])
        later = range(k + 1, terms)
        if later:
            powers = mp.matrix([[s.weight * s.x**j for j in later] for s in samples])
            corrections = mp.lu_solve(powers, [-change * s.weight * s.x**k for s in samples])  # Least squares.
            for j, correction in zip(later, corrections, strict=True):
                coefficients[j] += correction
    return coefficients


def split(x: Real, widths: Sequence[int]) -> list[Real]:
    """Parts of the given widths in bits that sum to nearly `x`. All are positive, which keeps a zero's sign."""
    parts: list[Real] = []
    for width in widths:
        parts.append(mp.fadd(x - sum(parts), 0, prec=width, rounding="d"))
    return parts


def ln2_constants(dtype: Format) -> Constants:
    exponent_bits = dtype.exponent_bias.bit_length() + 1
    yield "ln2_parts", split(mp.ln2, [dtype.precision - exponent_bits - 1, dtype.precision])
    # The larger multiples would not leave an exact product with the rounder that `exp` uses.
    multiples = range(1, 2 ** (exponent_bits + 1), 2)
    multiple = min(multiples, key=lambda k: abs(k * dtype.round(mp.ln2 / k) - mp.ln2))
    yield "ln2_multiple", mp.mpf(multiple)
    yield "ln2_fraction", dtype.round(mp.ln2 / multiple)


def exp_constants(dtype: Format) -> Constants:
    bound = mp.ln2 / 2 * 1.0001
    samples = sample(lambda r: mp.expm1(r) / r, lambda r: abs(r) / dtype.ulp(mp.exp(r)), -bound, bound)
    yield "exp", [mp.one, *fit_polynomial(samples, dtype.exp_terms, dtype)]


def tanh_constants(dtype: Format) -> Constants:
    bound = mp.ln2 / 4 * 1.0001
    samples = sample(lambda z: (mp.sqrt(z) * mp.coth(mp.sqrt(z)) - 1) / z, lambda z: z, mp.zero, bound**2)
    yield "coth", [mp.one, *fit_polynomial(samples, dtype.tanh_terms, dtype)]


def log_constants(dtype: Format) -> Constants:
    if dtype is FLOAT32:
        samples = sample(
            lambda f: (mp.log1p(f) - f) / f**2,
            lambda f: f**2 / min(dtype.ulp(mp.log1p(f)), dtype.ulp(mp.ln2 - abs(mp.log1p(f)))),
            mp.mpf(-1) / 3,
            mp.mpf(1) / 3,
        )
    else:
        samples = sample(
            lambda z: 2 * (mp.atanh(mp.sqrt(z)) / mp.sqrt(z) - 1) / z, lambda z: z, mp.zero, (3 - mp.sqrt(8)) ** 2
        )
    yield "log", fit_polynomial(samples, dtype.log_terms, dtype)


def level_peak(coefficients: Sequence[Real], dtype: Format, has_fma: bool) -> list[Real]:
    """Nudges the first and last coefficients until the recipe for sin gives exactly 1 at pi / 2."""
    peak = dtype.round(mp.pi / 2)

    def is_level(candidate: Sequence[Real]) -> bool:
        def sin_at(ulps_from_peak: int) -> Real:
            r = peak + ulps_from_peak * dtype.ulp(peak)
            square = dtype.round(r * r)
            return dtype.multiply_add(dtype.round(r * square), dtype.polynomial(candidate, square, has_fma), r, has_fma)

        if dtype is FLOAT32 and has_fma:  # This recipe has no clamp.
            return sin_at(0) == 1 and all(sin_at(i) <= 1 and sin_at(-i) <= 1 for i in range(6000))
        return all(sin_at(i) >= 1 for i in (-1, 0, 1))

    first, *middle, last = coefficients
    leverage = peak ** (2 * len(coefficients) - 2)  # Of the last coefficient, compared with the first.
    candidates = (
        [first + i * dtype.ulp(first), *middle, dtype.round(last + (j / 200 - i) * dtype.ulp(first) / leverage)]
        for j in sorted(range(-400, 400), key=abs)
        for i in (0, -1, 1)
    )
    return next(filter(is_level, candidates))


def sin_constants(dtype: Format) -> Constants:
    # The quotient by pi is rounded, so near the limit a reduced argument can be a little more than pi / 2.
    bound = mp.pi * (0.5 + mp.ldexp(1, dtype.sin_limit_bits - dtype.precision))
    samples = sample(lambda z: (mp.sinc(mp.sqrt(z)) - 1) / z, lambda z: z / mp.sinc(mp.sqrt(z)), mp.zero, bound**2)
    coefficients = fit_polynomial(samples, dtype.sin_terms, dtype)
    yield "sin", level_peak(coefficients, dtype, has_fma=True)
    yield "pi_parts", split(mp.pi, [dtype.precision] * 3)
    yield "sin_limit", mp.ldexp(1, dtype.sin_limit_bits)
    narrow = dtype.precision - dtype.unfused_sin_limit_bits
    yield "unfused_sin", level_peak(coefficients, dtype, has_fma=False)
    yield "unfused_pi_parts", split(mp.pi, [narrow] * 3 + [dtype.precision])
    yield "unfused_sin_limit", mp.ldexp(1, dtype.unfused_sin_limit_bits)


def fit_odd(function: Function, slope: Real, bound: Real, terms: int, dtype: Format) -> list[Real]:
    """Fits p in function(x) = slope x + x^3 p(x^2), for |x| <= bound."""

    def ratio(z: Real) -> Real:
        return function(mp.sqrt(z)) / mp.sqrt(z)

    samples = sample(lambda z: (ratio(z) - slope) / z, lambda z: z / ratio(z), mp.zero, mp.mpf(bound) ** 2)
    return fit_polynomial(samples, terms, dtype)


def tan_constants(dtype: Format) -> Constants:
    bound = mp.pi * (0.25 + mp.ldexp(1, dtype.sin_limit_bits - dtype.precision - 2))
    yield "tan", fit_odd(mp.tan, 1, bound, dtype.tan_terms, dtype)


def erf_constants(dtype: Format) -> Constants:
    """Fits h(x^2) in erf(x) = x / sqrt(x^2 + h^2)."""

    def h(z: Real) -> Real:
        return mp.sqrt(z / mp.erf(mp.sqrt(z)) ** 2 - z)

    def weight(z: Real) -> Real:
        # Where h is as small as its error, the square of that error is what counts.
        value = h(z)
        sensitivity = (value + mp.sqrt(mp.ldexp(z, -dtype.precision - 2))) / (z + value**2)
        # Rounding errors are largest near 0, so the fit is made tighter there.
        return sensitivity * (1 + 2 * mp.erfc(mp.sqrt(z) / 2))

    samples = sample(h, weight, mp.zero, mp.mpf(dtype.erf_limit) ** 2)
    even_terms, odd_terms = dtype.erf_terms
    divisor = [dtype.round(c) for c in remez(samples, even_terms, odd_terms)[1]]
    products = [Sample(s.x, s.value * horner(divisor, s.x), s.weight / horner(divisor, s.x)) for s in samples]
    dividend = fit_polynomial(products, even_terms, dtype)

    def gives_one(x: Real, has_fma: bool) -> bool:
        square = dtype.round(x * x)
        odd = dtype.multiply_add(x, dtype.round(square * dtype.polynomial(divisor[1:], square, has_fma)), x, has_fma)
        even = dtype.polynomial(dividend, square, has_fma)
        return bool(dtype.round(mp.sqrt(dtype.multiply_add(even, even, dtype.round(odd * odd), has_fma))) == odd)

    limits = (dtype.erf_limit + mp.ldexp(i, -10) for i in range(200))
    yield "erf_odd", divisor
    yield "erf_even", dividend
    yield "erf_limit", next(x for x in limits if gives_one(x, has_fma=True) and gives_one(x, has_fma=False))


def single_constants() -> Constants:
    """For the float32 routines in portable/."""

    def fit_quadratic_on(function: Function, low: Real, high: Real, terms: int) -> list[Real]:
        """Fits p in function(x) = x + x^2 p(x)."""
        samples = sample(lambda x: (function(x) - x) / x**2, lambda x: x**2 / abs(function(x)), low, high)
        return fit_polynomial(samples, terms, FLOAT32)

    yield "log", fit_quadratic_on(mp.log1p, mp.sqrt(0.5) - 1, mp.sqrt(2) - 1, 9)
    yield "log1p", fit_quadratic_on(mp.log1p, mp.mpf(-0.25), mp.mpf(0.5), 9)
    yield "log2_ratio", fit_odd(lambda s: 2 * mp.atanh(s) / mp.ln2, 2 / mp.ln2, 3 - mp.sqrt(8), 4, FLOAT32)
    yield "expm1", fit_quadratic_on(mp.expm1, mp.mpf(-0.41), mp.mpf(0.41), 6)
    samples = sample(lambda r: (2**r - 1) / r, lambda r: abs(r) / FLOAT32.ulp(2**r), mp.mpf(-0.5001), mp.mpf(0.5001))
    yield "exp2", [mp.one, *fit_polynomial(samples, 6, FLOAT32)]
    yield "asin", fit_odd(mp.asin, 1, 0.5, 5, FLOAT32)
    yield "atan", fit_odd(mp.atan, 1, 1, 8, FLOAT32)


def literal(x: Real) -> str:
    fraction, exponent = float(x).hex().split("p")
    return f"{fraction.rstrip('0').rstrip('.')}p{exponent}"


def constants_of(dtype: Format) -> Constants:
    yield from ln2_constants(dtype)
    for derive in (exp_constants, tanh_constants, log_constants, sin_constants, tan_constants, erf_constants):
        yield from derive(dtype)


def print_constants(namespace: str, struct: str, constants: Constants) -> None:
    print(f"\nnamespace {namespace} {{")
    fields = []
    for name, value in constants:
        if isinstance(value, list):
            print(f"inline constexpr double {name}[] = {{{', '.join(map(literal, value))}}};")
        fields.append(f".{name} = {name if isinstance(value, list) else literal(value)},")
    print(f"inline constexpr {struct} constants{{{' '.join(fields)}}};")
    print(f"}}  // namespace {namespace}")


def main() -> None:
    mp.dps = 80
    print("#pragma once\n\n// Written by derive_coefficients.py. Change that script, not this file.\n")
    print('#include "graph/math/constants.hpp"\n\nnamespace weft::math {')
    for dtype in (FLOAT32, FLOAT64):
        print_constants(dtype.name, "Constants", constants_of(dtype))
    print_constants("portable_float32", "SingleConstants", single_constants())
    print("\n}  // namespace weft::math")


if __name__ == "__main__":
    main()
