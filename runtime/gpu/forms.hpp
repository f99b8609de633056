#pragma once

#include <string_view>

#include <weft/detail/node.hpp>

namespace weft::runtime::gpu {

[[noreturn]] void throw_no_gpu_form(std::string_view op);

/// Throws DeviceError if a target overlaps itself, as its writes would have no order.
void require_distinct_elements(const detail::Layout& target);

}  // namespace weft::runtime::gpu
