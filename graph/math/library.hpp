#pragma once

// The functions that recipes call rather than spell out.

#include <cstdint>
#include <string>

#include <weft/dtype.hpp>

#include "core/process/target.hpp"

namespace weft::math {

// Each routine that SLEEF supplies: its enumerator, its name, its bound in tenths of an ULP, and its operands.
// clang-format off
#define WEFT_SLEEF_ROUTINES(ROW) \
  ROW(Sin, sin, u35, Unary) \
  ROW(Cos, cos, u35, Unary) \
  ROW(Tan, tan, u35, Unary) \
  ROW(Asin, asin, u35, Unary) \
  ROW(Acos, acos, u35, Unary) \
  ROW(Atan, atan, u35, Unary) \
  ROW(Atan2, atan2, u35, Binary) \
  ROW(Sinh, sinh, u10, Unary) \
  ROW(Cosh, cosh, u10, Unary) \
  ROW(Asinh, asinh, u10, Unary) \
  ROW(Acosh, acosh, u10, Unary) \
  ROW(Atanh, atanh, u10, Unary) \
  ROW(Expm1, expm1, u10, Unary) \
  ROW(Log, log, u35, Unary) \
  ROW(Log1p, log1p, u10, Unary) \
  ROW(Log2, log2, u10, Unary) \
  ROW(Log10, log10, u10, Unary) \
  ROW(Pow, pow, u10, Binary) \
  ROW(Hypot, hypot, u05, Binary)
// clang-format on

#define WEFT_ENUMERATOR(routine, ...) routine,
enum class Routine : std::uint8_t { WEFT_SLEEF_ROUTINES(WEFT_ENUMERATOR) Fmod };
#undef WEFT_ENUMERATOR

/// A C function that takes and returns `lanes` elements at once, by value.
struct Symbol {
  std::string name;
  int lanes = 1;
};

/// The form of the routine for the target's vectors.
[[nodiscard]] Symbol symbol_of(Routine routine, DType dtype, const runtime::Target& target);

/// The routine of one element, with the same bits as its vector forms. A routine of one operand ignores `y`.
[[nodiscard]] float call_routine(Routine routine, bool has_fma, float x, float y);
[[nodiscard]] double call_routine(Routine routine, bool has_fma, double x, double y);

}  // namespace weft::math
