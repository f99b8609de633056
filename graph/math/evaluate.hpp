#pragma once

#include <cstdint>
#include <span>

#include "graph/math/recipe.hpp"

namespace weft::math {

/// Applies an op to `count` contiguous, aligned elements of each operand, by the rules that a kernel follows. Bools are
/// bytes that hold 0 or 1. `result` overlaps no operand.
void evaluate(Signature signature, bool has_fma, std::span<const void* const> operands, void* result,
              std::int64_t count);

}  // namespace weft::math
