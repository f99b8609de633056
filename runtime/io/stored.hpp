#pragma once

#include <weft/detail/runtime.hpp>

#include "runtime/storage/node.hpp"

namespace weft::io {

/// The argument's elements in memory, with any strides: its own if it has them, and otherwise evaluated.
inline detail::NodeRef stored_elements(const detail::Argument& array, detail::Site site) {
  const bool is_stored = array.formula == nullptr && runtime::is_stored(*array.slots[0].node);
  return is_stored ? detail::NodeRef::share(array.slots[0].node) : detail::evaluate_as(array.dtype(), array, site);
}

}  // namespace weft::io
