#pragma once

#include <weft/profiler.hpp>

namespace weft::profile {

/// Measures them at the first call for each GPU. Its one level is its memory, by the rate of a copy. The rates of
/// arithmetic follow from its clock and its multiprocessors.
[[nodiscard]] MachineLimits gpu_limits(Device device);

}  // namespace weft::profile
