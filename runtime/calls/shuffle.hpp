#pragma once

#include <span>

#include "runtime/calls/routine.hpp"

namespace weft::runtime {

/// A permutation of the positions in the row, as int64, chosen by one uniform uint64 for each.
void shuffle(std::span<const Rows> inputs, const Rows& output);
[[nodiscard]] bool accepts_shuffle(std::span<const Rows> inputs, const Rows& output);

}  // namespace weft::runtime
