#pragma once

#include <span>
#include <vector>

#include <weft/detail/runtime.hpp>

#include "runtime/plan/signature.hpp"

namespace weft::detail {

/// Where they run. Throws DeviceError if their targets and operands live apart.
[[nodiscard]] Device device_for(std::span<const Assignment> assignments);

/// The line that asked for this thread's last evaluation.
[[nodiscard]] Site last_site();

/// Throws ShapeError unless the source broadcasts to the target, once its leading extents of 1 are dropped.
void check_fits(const Layout& source, const Layout& target, Site site);

/// Whether a tensor's node, which may be null, can take the source in place.
inline bool has_shape_of(const NodeRef& owner, const Argument& source) {
  return owner.get() != nullptr && runtime::same_shape(*owner->layout, *source.layout);
}

}  // namespace weft::detail
