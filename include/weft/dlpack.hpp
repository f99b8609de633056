#pragma once

// Exchanging tensors with NumPy, PyTorch and other libraries, without a copy.

#include <concepts>
#include <type_traits>

#include <weft/any_tensor.hpp>

// In <dlpack/dlpack.h>, which only programs that look inside need. The second came with DLPack 1.
struct DLManagedTensor;
struct DLManagedTensorVersioned;

namespace weft {

namespace detail {

template <class X>
concept HasConstElements = requires(X& x) { requires std::is_const_v<std::remove_pointer_t<decltype(x.data())>>; };

DLManagedTensor* export_node(NodeRef node, Site site);
DLManagedTensorVersioned* export_versioned(NodeRef node, bool is_read_only, Site site);
/// Requires `dtype`, unless it is null. Read-only elements are copied if the result can be written to.
NodeRef import_versioned(DLManagedTensorVersioned* managed, const DType* dtype, bool is_writable, Site site);

}  // namespace detail

/// Shares the elements of a tensor or a view, and evaluates an expression. The receiver must call the deleter.
template <Expression X>
[[nodiscard]] DLManagedTensor* to_dlpack(const X& x, detail::Site site = detail::Site::current()) {
  return detail::export_node(detail::to_node(x), site);
}

/// The same as the struct of DLPack 1, which says whether the receiver may write: it may unless the elements are const.
template <class X>
  requires Expression<std::remove_cvref_t<X>>
[[nodiscard]] DLManagedTensorVersioned* to_dlpack_versioned(X&& x, detail::Site site = detail::Site::current()) {
  return detail::export_versioned(detail::to_node(x), detail::HasConstElements<X>, site);
}

/// Takes the tensor over, and calls its deleter when the last view or expression of it is gone. If this throws, the
/// tensor is still the caller's.
AnyTensor from_dlpack(DLManagedTensor* managed);

/// The same. An AnyTensor can be written to, so a read-only tensor is copied, and its deleter called at once.
template <std::same_as<DLManagedTensorVersioned> Versioned>
AnyTensor from_dlpack(Versioned* managed, detail::Site site = detail::Site::current()) {
  return AnyTensor(detail::import_versioned(managed, nullptr, true, site));
}

/// As a view, which throws TypeError if the dtype is another. `from_dlpack<const float>` shares a read-only tensor too.
template <Element T>
View<T> from_dlpack(DLManagedTensorVersioned* managed, detail::Site site = detail::Site::current()) {
  return View<T>(detail::import_versioned(managed, &dtype_of<T>, !std::is_const_v<T>, site));
}

}  // namespace weft
