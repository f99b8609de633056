#pragma once

// Views that take over memory that weft did not allocate.

#include <concepts>
#include <type_traits>
#include <utility>

#include <weft/wrap.hpp>

namespace weft {

namespace detail {

/// A std::unique_ptr, a std::shared_ptr or the like.
template <class Owner>
concept SmartPointer = Element<typename Owner::element_type> && requires(const Owner& owner) {
  { owner.get() } -> std::same_as<typename Owner::element_type*>;
};

/// Lighter to include than std::unique_ptr, and calls its deleter for a null pointer too.
template <class T, class Deleter>
class Owned {
 public:
  using element_type = T;

  Owned(T* data, Deleter deleter) : data_(data), deleter_(std::move(deleter)) {}
  Owned(Owned&& other) noexcept
      : data_(other.data_), deleter_(std::move(other.deleter_)), is_owner_(std::exchange(other.is_owner_, false)) {}
  ~Owned() {
    if (is_owner_) deleter_(data_);
  }

  [[nodiscard]] T* get() const { return data_; }

 private:
  T* data_;
  Deleter deleter_;
  bool is_owner_ = true;
};

template <class Owner>
auto adopt_owner(Owner& owner, const Shape& shape, const Strides* strides) {
  using T = typename Owner::element_type;
  auto* const data = const_cast<std::remove_const_t<T>*>(owner.get());
  const auto destroy = [](void* kept) { delete static_cast<Owner*>(kept); };
  return View<T>(adopt_node(dtype_of<T>, data, shape, strides, destroy, new Owner(std::move(owner))));
}

}  // namespace detail

/// Keeps a smart pointer until the last view or expression of its elements is gone.
template <detail::SmartPointer Owner>
auto adopt(Owner owner, const Shape& shape) {
  return detail::adopt_owner(owner, shape, nullptr);
}

template <detail::SmartPointer Owner>
auto adopt(Owner owner, const Shape& shape, const Strides& strides) {
  return detail::adopt_owner(owner, shape, &strides);
}

template <detail::SmartPointer Owner, std::same_as<ByteStrides> InBytes>
auto adopt(Owner owner, const Shape& shape, const InBytes& strides) {
  constexpr DType dtype = dtype_of<typename Owner::element_type>;
  return adopt(std::move(owner), shape, detail::strides_in_elements("adopt", strides, dtype));
}

/// `deleter(data)` runs exactly once: when the last view or expression of the elements is gone or, as with
/// std::shared_ptr, before this throws. It must not throw.
template <Element T, std::invocable<T*> Deleter>
View<T> adopt(T* data, const Shape& shape, Deleter deleter) {
  return adopt(detail::Owned(data, std::move(deleter)), shape);
}

template <Element T, std::invocable<T*> Deleter>
View<T> adopt(T* data, const Shape& shape, const Strides& strides, Deleter deleter) {
  return adopt(detail::Owned(data, std::move(deleter)), shape, strides);
}

template <Element T, std::same_as<ByteStrides> InBytes, std::invocable<T*> Deleter>
View<T> adopt(T* data, const Shape& shape, const InBytes& strides, Deleter deleter) {
  return adopt(detail::Owned(data, std::move(deleter)), shape, strides);
}

}  // namespace weft
