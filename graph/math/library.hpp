#pragma once

// The functions that recipes call rather than spell out.

#include <cstdint>
#include <string>

#include <weft/dtype.hpp>

#include "core/process/target.hpp"

namespace weft::math {

enum class Routine : std::uint8_t {
  Sin,
  Cos,
  Tan,
  Asin,
  Acos,
  Atan,
  Atan2,
  Sinh,
  Cosh,
  Asinh,
  Acosh,
  Atanh,
  Expm1,
  Log,
  Log1p,
  Log2,
  Log10,
  Pow,
  Hypot,
  Fmod,
};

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
