#pragma once

#include <string>
#include <vector>

#include "frontend/function/sample.hpp"

namespace weft::runtime {

/// Why a function that does not read its extents is no one formula for them all, in words that name the operation.
[[nodiscard]] std::string obstacle_in(const Callable& function, const std::vector<Spec>& specs, std::size_t open_count);

}  // namespace weft::runtime
