#pragma once

#include <string_view>

#include <weft/detail/runtime.hpp>

#include "core/storage/node.hpp"
#include "runtime/dispatch/transfer.hpp"

namespace weft::runtime {

inline bool is_stored(const detail::Argument& array) {
  return array.formula == nullptr && is_stored(*array.slots[0].node);
}

/// The argument's elements in the host's memory, with any strides: its own if it has them, and otherwise evaluated.
inline detail::NodeRef stored_elements(const detail::Argument& array, detail::Site site) {
  return brought_to_host(is_stored(array) ? to_node(array) : detail::evaluate_as(array.dtype(), array, site), site);
}

/// The same in row-major order and as `dtype`, for reading only.
inline detail::NodeRef contiguous_elements(const detail::Argument& array, DType dtype, detail::Site site) {
  const bool fits = array.dtype() == dtype && array.layout->is_contiguous;
  return fits ? stored_elements(array, site) : stored_elements(detail::evaluate_as(dtype, array, site), site);
}

/// The memory of a stored node whose elements have no gaps between them.
inline std::string_view bytes_of(const detail::Node& stored) {
  return {static_cast<const char*>(data_of(stored)), bytes_for(stored.dtype, *stored.layout)};
}

}  // namespace weft::runtime
