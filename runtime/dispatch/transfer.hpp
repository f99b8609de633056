#pragma once

// Stored nodes on any device, and copies between them.

#include <cstddef>
#include <optional>
#include <span>

#include <weft/detail/argument.hpp>

#include "core/storage/node.hpp"

namespace weft::runtime {

/// Where the operands live. Nothing if it has none, as `arange` has not, and can run anywhere. Throws DeviceError if
/// they live apart.
[[nodiscard]] std::optional<Device> home_of(const detail::Argument& source);

/// Row-major elements on a device, uninitialised or zero. On a GPU there is room for `capacity`, if that is more.
[[nodiscard]] NodeRef allocate_on(Device device, DType dtype, const Layout& layout, std::int64_t capacity = 0);
[[nodiscard]] NodeRef allocate_zeros_on(Device device, DType dtype, const Shape& shape);

/// Copies the first bytes of one stored node's memory to another's, on any devices. On a GPU, they must not overlap.
void copy_bytes(const Node& from, const Node& to, std::size_t bytes);

/// Copies elements between stored nodes of one shape on one GPU, which do not overlap each other. Throws DeviceError if
/// the target overlaps itself, as its writes would have no order.
void copy_on_gpu(const Node& from, const Node& to, detail::Site site);

/// The stored node itself if it is there already, and otherwise a row-major copy, which the tape does not see.
[[nodiscard]] NodeRef brought_to(Device device, const NodeRef& stored, detail::Site site = {});

/// The same for elements on the host, with their own strides.
[[nodiscard]] NodeRef mirrored(Device device, const Node& stored);

/// The same values. If they could be computed anywhere, they now are on that device.
[[nodiscard]] NodeRef bound_to(Device device, const NodeRef& node);

}  // namespace weft::runtime
