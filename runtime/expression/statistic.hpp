#pragma once

// The steps from which reductions are composed. Callers have resolved the axis.

#include <cstddef>
#include <cstdint>

#include <weft/detail/node.hpp>

#include "runtime/expression/words.hpp"

namespace weft::detail {

/// Drops the axis. Takes no 16-bit floats, and complex numbers only for a sum. With `labels`, argmin and argmax return
/// the label at the position that they find.
[[nodiscard]] NodeRef reduce_axis(runtime::Reducer reducer, const NodeRef& x, std::int64_t axis,
                                  const NodeRef& labels = {});

/// The running products of complex numbers along an axis.
[[nodiscard]] NodeRef complex_products(const NodeRef& x, std::size_t axis);

}  // namespace weft::detail
