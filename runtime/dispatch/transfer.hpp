#pragma once

// Copies that may need a kernel, within a device or to another.

#include "core/storage/placement.hpp"

namespace weft::runtime {

/// Throws DeviceError if a target off the host overlaps itself, as its writes would have no order.
void require_distinct_elements(const Layout& target);

/// Copies between stored nodes of one shape on one device, which do not overlap each other. On the host it goes in
/// row-major order, so that the last write to an element of `to` wins.
void copy_in_order(const Node& from, const Node& to, detail::Site site = {});

/// The stored node itself if it is there already, and otherwise a row-major copy, which the tape does not see.
[[nodiscard]] NodeRef brought_to(Device device, const NodeRef& stored, detail::Site site = {});

/// The same to the host, for code that was not asked to copy. Throws DeviceError if it would gather a large tensor.
[[nodiscard]] NodeRef brought_to_host(const NodeRef& stored, detail::Site site = {});

/// Tells the tape, if it is in use, of a copy from one device to another.
void note_transfer(const Node& values, const Node& copy, detail::Site site);

/// `brought_to` for elements on the host, with their own strides.
[[nodiscard]] NodeRef mirrored(Device device, const Node& stored);

/// The same values. If they could be computed anywhere, they now are on that device.
[[nodiscard]] NodeRef bound_to(Device device, const NodeRef& node);

}  // namespace weft::runtime
