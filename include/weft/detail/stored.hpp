#pragma once

#include <cstdint>

#include <weft/detail/capture.hpp>

namespace weft::detail {

/// The left side of a compound assignment. The conversion to it learns the caller's line.
template <class Reference>
struct Updated {
  Updated(Reference updated, Site caller = Site::current()) : target(updated), site(caller) {}
  Reference target;
  Site site;
};

/// What tensors and views of `T` share. `Reference` is how the derived class is passed to `+=`.
template <class T, class Reference>
class Stored : public Handle {
  static_assert(Element<T>, "weft: tensors of a type that has no dtype need <weft/objects.hpp>");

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

  // A compound assignment writes in place and never changes the shape.
#define WEFT_COMPOUND(symbol, op)                                                      \
  template <Operand X>                                                                 \
  friend Reference operator symbol(Updated<Reference> left, X&& right) {               \
    const auto result = make_expression<Op::op>(left.target, static_cast<X&&>(right)); \
    evaluate_into(*node_of(left.target), Source<T>(result), left.site);                \
    return left.target;                                                                \
  }
  WEFT_COMPOUND(+=, Add)
  WEFT_COMPOUND(-=, Subtract)
  WEFT_COMPOUND(*=, Multiply)
  WEFT_COMPOUND(/=, Divide)
  WEFT_COMPOUND(%=, Remainder)
  WEFT_COMPOUND(<<=, LeftShift)
  WEFT_COMPOUND(>>=, RightShift)
  WEFT_COMPOUND(&=, BitwiseAnd)
  WEFT_COMPOUND(|=, BitwiseOr)
  WEFT_COMPOUND(^=, BitwiseXor)
#undef WEFT_COMPOUND

 protected:
  using Handle::Handle;
  [[nodiscard]] T* elements() const { return static_cast<T*>(data_of(opened(this, *node_))); }
};

}  // namespace weft::detail
