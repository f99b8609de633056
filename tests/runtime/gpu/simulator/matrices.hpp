#pragma once

#include <span>

#include "tests/runtime/gpu/simulator/arithmetic.hpp"

namespace weft::simulator {

/// mma.sync, for a whole warp. Floats are added in double and rounded once, which is within what a GPU may do.
void multiply_matrices(const Instruction& instruction, std::span<Lanes> registers);

}  // namespace weft::simulator
