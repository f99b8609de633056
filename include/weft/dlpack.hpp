#pragma once

// Exchanging tensors with NumPy, PyTorch and other libraries, without a copy.

#include <weft/any_tensor.hpp>

struct DLManagedTensor;  // In <dlpack/dlpack.h>, which only programs that look inside need.

namespace weft {

namespace detail {
DLManagedTensor* export_node(NodeRef node, Site site);
}  // namespace detail

/// Shares the elements of a tensor or a view, and evaluates an expression. The receiver must call the deleter.
template <Expression X>
[[nodiscard]] DLManagedTensor* to_dlpack(const X& x, detail::Site site = detail::Site::current()) {
  return detail::export_node(detail::to_node(x), site);
}

/// Takes the tensor over, and calls its deleter when the last view or expression of it is gone. If this throws, the
/// tensor is still the caller's.
AnyTensor from_dlpack(DLManagedTensor* managed);

}  // namespace weft
