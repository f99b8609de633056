#pragma once

#include <functional>
#include <span>
#include <weft/detail/node.hpp>

namespace weft::detail {

/// The root of the sum of the squares of all the parts, which have one real dtype and shape, as a double. `add_up` sums
/// along the reduced axes. No square overflows or vanishes, and the operand is read once.
[[nodiscard]] NodeRef root_of_squares(std::span<const NodeRef> parts, const std::function<NodeRef(NodeRef)>& add_up);

/// `sqrt(x)`, with a gradient of zero at zero.
[[nodiscard]] NodeRef root_flat_at_zero(const NodeRef& x);

}  // namespace weft::detail
