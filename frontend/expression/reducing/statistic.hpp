#pragma once

#include <cstddef>

#include <weft/detail/node.hpp>

namespace weft::detail {

/// The running products of complex numbers along an axis, which the caller has resolved.
[[nodiscard]] NodeRef complex_products(const NodeRef& x, std::size_t axis);

}  // namespace weft::detail
