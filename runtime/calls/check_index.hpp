#pragma once

#include "runtime/calls/routine.hpp"

namespace weft::runtime {

/// The inputs are indices, the extent of the axis that they index, and that axis's number. Throws IndexError for the
/// first index outside [-extent, extent). The output is the extent.
void check_index(std::span<const Rows> inputs, const Rows& output);
void check_indices(const Rows& indices, std::int64_t extent, std::int64_t axis);
[[nodiscard]] bool accepts_check_index(std::span<const Rows> inputs, const Rows& output);

}  // namespace weft::runtime
