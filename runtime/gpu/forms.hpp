#pragma once

#include <weft/detail/node.hpp>

namespace weft::runtime::gpu {

/// Throws DeviceError if a target overlaps itself, as its writes would have no order.
void require_distinct_elements(const detail::Layout& target);

}  // namespace weft::runtime::gpu
