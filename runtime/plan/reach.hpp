#pragma once

#include <cstdint>

#include "runtime/plan/repeat.hpp"

namespace weft::runtime {

/// The furthest that any launch of a step reads what another has written, from the position that it computes. The axis
/// counts as a ring, so its two ends are neighbours. Slices and rolls start where the call says, so only a run can
/// tell.
[[nodiscard]] std::int64_t reach_of(const LocalAxis& axis, const std::uint64_t* arguments, const std::int64_t* sizes);

}  // namespace weft::runtime
