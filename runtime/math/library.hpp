#pragma once

// The functions that recipes call rather than spell out.

#include <cstdint>
#include <string>

#include <weft/dtype.hpp>

namespace weft::math {

enum class Routine : std::uint8_t { Sin, Cos };

/// A C function that takes and returns `lanes` elements at once, by value.
struct Symbol {
  std::string name;
  int lanes = 1;
};

/// The form of the routine for x86-64 vectors of `vector_bytes` (16 has no FMA; 32 and 64 do).
[[nodiscard]] Symbol symbol_of(Routine routine, DType dtype, int vector_bytes);

}  // namespace weft::math
