#pragma once

// Stored nodes on any device.

#include <cstddef>
#include <optional>

#include "core/storage/node.hpp"

namespace weft::runtime {

/// Where the operands live. Nothing if it has none, as `arange` has not, and can run anywhere. Throws DeviceError if
/// they live apart.
[[nodiscard]] std::optional<Device> home_of(const detail::Argument& source);

/// Row-major elements on a device, uninitialised or zero. On a GPU there is room for `capacity`, if that is more.
[[nodiscard]] NodeRef allocate_on(Device device, DType dtype, const Layout& layout, std::int64_t capacity = 0);
[[nodiscard]] NodeRef allocate_zeros_on(Device device, DType dtype, const Shape& shape);
/// See ProcessGroup::allocate.
[[nodiscard]] NodeRef allocate_on_group(Device group, DType dtype, const Shape& shape, std::optional<SplitAxis> split);

/// Copies the first bytes of one stored node's memory to another's, on any devices. They must not overlap. On a group,
/// they must be all of two nodes of one shape.
void copy_bytes(const Node& from, const Node& to, std::size_t bytes);

}  // namespace weft::runtime
