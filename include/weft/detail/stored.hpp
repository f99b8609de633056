#pragma once

#include <cstdint>
#include <type_traits>

#include <weft/detail/updatable.hpp>

namespace weft::detail {

/// What tensors and views of `T` share. `Reference` is how the derived class is passed to `+=`.
template <class T, class Reference>
class Stored : public Handle, public Updatable<Reference> {
  static_assert(!std::is_same_v<T, Dynamic>,
                "weft: this dtype is known only at run time; write Tensor<T> or AnyTensor");
  static_assert(Element<T> || std::is_same_v<T, Dynamic>,
                "weft: tensors of a type that has no dtype need <weft/objects.hpp>");

 public:
  /// Without the hook in Handle::size, which would keep a loop up to `size()` from being vectorised.
  [[nodiscard]] std::int64_t size() const { return node_->layout->size; }
  /// In elements.
  [[nodiscard]] Strides strides() const { return node_->layout->strides; }
  [[nodiscard]] std::int64_t nbytes() const { return size() * static_cast<std::int64_t>(sizeof(T)); }
  /// Whether the elements lie in row-major order, with no gaps.
  [[nodiscard]] bool is_contiguous() const { return node_->layout->is_contiguous; }
  /// Whether the tensor was given `set_requires_grad(true)`, or was computed from one that was.
  [[nodiscard]] bool requires_grad() const { return detail::requires_grad(*node_); }
  /// The values, in new storage on a device.
  [[nodiscard]] Tensor<std::remove_const_t<T>> to(Device device, Site site = Site::current()) const {
    return Tensor<std::remove_const_t<T>>(copy_to(device, *this, site));
  }

 protected:
  using Handle::Handle;
  [[nodiscard]] T* elements() const { return static_cast<T*>(data_of(opened(this, *node_))); }
  template <bool is_row_major, class... Indices>
  [[gnu::always_inline]] T& element(Indices... indices) const {
    const auto offset = static_cast<std::uintptr_t>(element_offset<is_row_major>(*node_->layout, indices...));
    // As integers, or g++ would warn of a huge constant index, which it cannot see has been refused.
    const auto first = __builtin_bit_cast(std::uintptr_t, first_element(this, *node_));
    return *__builtin_bit_cast(T*, first + offset * sizeof(T));
  }

 private:
  friend void write_update(const Stored& target, const Source<T>& result) {
    evaluate_into(*node_of(target), result, result.site);
  }
};

}  // namespace weft::detail
