#pragma once

#include <cstddef>
#include <cstring>
#include <initializer_list>

#include <weft/detail/runtime.hpp>

namespace weft::detail {

/// A scalar as an element of type `T`, for the function named `caller`. Throws TypeError if it does not fit.
template <class T, Scalar X>
T to_element(X scalar, [[maybe_unused]] const char* caller) {
  constexpr Kind kind = kind_of(dtype_of<element_t<X>>);
  static_assert(kind != Kind::Float || kind_of(dtype_of<T>) >= kind,
                "weft: a floating-point value does not convert to integer or bool elements; use astype<T>(x)");
  static_assert(kind != Kind::Complex || ComplexElement<T>,
                "weft: a complex value does not convert to real elements; use real(x), abs(x) or astype<T>(x)");
  if constexpr (std::is_same_v<T, X>) {
    return scalar;
  } else {
    T element{};
    store_scalar(scalar, dtype_of<T>, &element, caller);
    return element;
  }
}

[[noreturn]] void throw_ragged(const Shape& expected, std::size_t axis);

/// A value, or a list in braces. One recursive type serves every rank, so that `{{1}, {2}}` has one meaning.
template <class T>
class Nested {
 public:
  template <Scalar X>
  Nested(X value) : value_(to_element<T>(value, "Tensor")) {}
  /// The braces live until the end of the statement that makes the tensor, which is long enough.
  Nested(const std::initializer_list<Nested>& items) : items_(std::data(items)), count_(items.size()), is_list_(true) {}

  [[nodiscard]] NodeRef store() const {
    Shape shape;
    for (const Nested* level = this; level->is_list_; level = level->items_) {
      shape.push_back(static_cast<std::int64_t>(level->count_));
      if (level->count_ == 0) break;
    }
    NodeRef node = allocate(dtype_of<T>, shape);
    T* next = static_cast<T*>(node->data);
    copy_to(next, shape, 0);
    return node;
  }

 private:
  void copy_to(T*& next, const Shape& shape, std::size_t axis) const {
    if (is_list_ != (axis < shape.size())) throw_ragged(shape, axis);
    if (!is_list_) {
      *next++ = value_;
      return;
    }
    if (static_cast<std::int64_t>(count_) != shape[axis]) throw_ragged(shape, axis);
    for (std::size_t item = 0; item < count_; ++item) items_[item].copy_to(next, shape, axis + 1);
  }

  T value_{};
  const Nested* items_ = nullptr;
  std::size_t count_ = 0;
  bool is_list_ = false;
};

}  // namespace weft::detail
