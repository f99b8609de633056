"""Derives the polynomials of special.cpp.

    python derive_special.py | clang-format --assume-filename=special_coefficients.hpp > special_coefficients.hpp

Needs mpmath. Each is a Chebyshev interpolant, of the lowest degree whose error is a small part of an ULP.
"""

from collections.abc import Iterator

from derive_coefficients import FLOAT32, FLOAT64, Format, Function, Real, horner, literal
from mpmath import mp  # type: ignore[import-untyped]

Polynomials = Iterator[tuple[str, list[Real]]]


def fit(function: Function, low: Real, high: Real, dtype: Format, error: Real = None) -> list[Real]:
    """With at most that relative error."""
    allowed = error or mp.ldexp(1, -dtype.precision - 2)
    points = [(x, function(x)) for x in (low + (high - low) * (i + mp.mpf(0.37)) / 97 for i in range(97))]
    for terms in range(4, 40, 2):  # An odd number would sample the middle, where some have a removable singularity.
        coefficients = mp.chebyfit(function, [low, high], terms)[::-1]
        if all(abs(horner(coefficients, x) - value) <= allowed * abs(value) for x, value in points):
            return [dtype.round(c) for c in coefficients]
    raise ArithmeticError("the interpolants did not converge")


def fit_in_ratio(function: Function, centre: Real, low: Real, high: Real, dtype: Format) -> list[Real]:
    """In (x - centre) / (x + centre), which takes a long range of x to a short one."""

    def ratio(x: Real) -> Real:
        return (x - centre) / mp.mpf(x + centre)

    return fit(lambda t: function(centre * (1 + t) / (1 - t)), ratio(low), ratio(high), dtype)


def erfinv_over_x(w: Real) -> Real:
    x = mp.sqrt(-mp.expm1(-w))
    return mp.erfinv(x) / x


def for_either_dtype(dtype: Format) -> Polynomials:
    is_single = dtype is FLOAT32
    yield "cbrt", fit(lambda m: mp.cbrt(m + 4), mp.mpf(-3), mp.mpf(4), dtype, 3e-3)
    yield "erfc", fit_in_ratio(lambda x: (1 + 2 * x) * mp.exp(x * x) * mp.erfc(x), 3, 0, 11 if is_single else 28, dtype)
    yield "erfinv_middle", fit(lambda v: erfinv_over_x(v + 2), mp.mpf(-2), mp.mpf(2), dtype)
    yield "erfinv_tail", fit(lambda v: erfinv_over_x((v + 3) ** 2), mp.mpf(-1), mp.mpf(1), dtype)
    if not is_single:
        yield "erfinv_far", fit(lambda v: erfinv_over_x((v + 5) ** 2), mp.mpf(-1), mp.mpf(1.01), dtype)


def stirling_rest(x: Real) -> Real:
    return mp.loggamma(x) - (x - 0.5) * mp.log(x) + x


def for_gamma() -> Polynomials:
    yield "sinc", fit(lambda z: (mp.sincpi(mp.sqrt(z)) - 1) / z, mp.zero, mp.mpf(0.25), FLOAT64)
    yield "lgamma_small", fit_in_ratio(lambda x: mp.loggamma(x) / ((x - 1) * (x - 2)) * (x + 3), 3, 1, 8, FLOAT64)
    yield (
        "lgamma_large",
        fit(
            lambda z: (stirling_rest(z**-0.5) - mp.log(2 * mp.pi) / 2) * z**-0.5,
            mp.zero,
            mp.mpf(1) / 64,
            FLOAT64,
            1e-15,
        ),
    )
    yield "gamma", fit_in_ratio(lambda x: mp.exp(stirling_rest(x)), 4, 1, 200, FLOAT64)
    yield "digamma", fit_in_ratio(lambda x: (mp.log(x) - mp.digamma(x)) * x, 4, 1, 10**12, FLOAT64)


def main() -> None:
    mp.dps = 60
    print("#pragma once\n\n// Written by derive_special.py. Change that script, not this file.\n")
    print("namespace weft::math::special {")
    for dtype in (FLOAT32, FLOAT64):
        print(f"\nnamespace {dtype.name} {{")
        for name, coefficients in [*for_either_dtype(dtype), *(for_gamma() if dtype is FLOAT64 else ())]:
            print(f"inline constexpr double {name}[] = {{{', '.join(map(literal, coefficients))}}};")
        print(f"}}  // namespace {dtype.name}")
    print("\n}  // namespace weft::math::special")


if __name__ == "__main__":
    main()
