#pragma once

#include <span>

#include <weft/dtype.hpp>

namespace weft::math {

/// What the inline functions need for one floating-point dtype, which holds each number exactly. A polynomial's
/// constant term comes first.
struct Constants {
  using Numbers = std::span<const double>;

  Numbers ln2_parts;    ///< Their sum is ln 2, and the first has an exact product with any exponent.
  double ln2_multiple;  ///< An odd integer whose product with `ln2_fraction` is unusually near ln 2.
  double ln2_fraction;
  Numbers exp;       ///< exp(r), for |r| <= ln 2 / 2.
  Numbers coth;      ///< r coth(r), in r^2, for |r| <= ln 2 / 4.
  Numbers log;       ///< float32: (log(1 + f) - f) / f^2. float64: 2 (atanh(s) / s - 1) / s^2, in s^2.
  Numbers sin;       ///< (sin(r) / r - 1) / r^2, in r^2, for |r| <= pi / 2.
  Numbers pi_parts;  ///< Their sum is near enough to pi to reduce any argument below `sin_limit`.
  double sin_limit;
  Numbers unfused_sin;       ///< These three stand in for the last three where there is no FMA.
  Numbers unfused_pi_parts;  ///< All but the last have exact products with the quotient.
  double unfused_sin_limit;
  Numbers tan;      ///< (tan(r) / r - 1) / r^2, in r^2, for |r| <= pi / 4. Only a GPU uses it.
  Numbers erf_odd;  ///< With `erf_even`, in x^2: see `erf`.
  Numbers erf_even;
  double erf_limit;  ///< Where erf rounds to 1.
};

/// The polynomials of portable/single.hpp, which are for float32 alone.
struct SingleConstants {
  using Numbers = Constants::Numbers;

  Numbers log;         ///< (log(1 + f) - f) / f^2, for 1 + f from sqrt(1/2) to sqrt(2).
  Numbers log1p;       ///< The same, for 1 + f from 3/4 to 3/2.
  Numbers log2_ratio;  ///< (log2((1 + s) / (1 - s)) / s - 2 / ln 2) / s^2, in s^2, for ratios up to sqrt(2).
  Numbers expm1;       ///< (expm1(r) - r) / r^2, for |r| <= 0.41.
  Numbers exp2;        ///< 2^r, for |r| <= 1/2.
  Numbers asin;        ///< (asin(x) / x - 1) / x^2, in x^2, for |x| <= 1/2.
  Numbers atan;        ///< (atan(x) / x - 1) / x^2, in x^2, for |x| <= 1.
};

[[nodiscard]] const Constants& constants_of(DType dtype);
[[nodiscard]] const SingleConstants& single_constants();

}  // namespace weft::math
