#pragma once

#include <initializer_list>
#include <type_traits>
#include <utility>

#include <weft/view.hpp>

namespace weft {

/// Owns row-major elements. It is a value: copying copies them, and moving is cheap. Views and expressions see every
/// write to it, and keep the old storage when it changes shape or is moved into.
template <class T>
class Tensor : public detail::Stored<T, Tensor<T>&> {
  static_assert(!std::is_const_v<T>, "weft: write const Tensor<T> or View<const T>, not Tensor<const T>");
  using Base = detail::Stored<T, Tensor&>;

 public:
  using value_type = T;
  using iterator = T*;
  using const_iterator = const T*;

  /// Has shape (0,).
  Tensor() : Base(detail::empty_node(dtype_of<T>)) {}
  /// Braces are always values, never a shape.
  Tensor(std::initializer_list<detail::Nested<T>> values) : Base(detail::Nested<T>(values).store()) {}
  /// Evaluates, and converts by the rule of assignment.
  template <Expression X>
  Tensor(const X& expression, detail::Site site = detail::Site::current())
      : Base(detail::evaluate_as(dtype_of<T>, expression, site)) {
    static_assert(detail::check_assignable<T, X>());
  }
  explicit Tensor(detail::NodeRef node) : Base(std::move(node)) {}

  Tensor(const Tensor& other) : Base(detail::clone(*other.node_)) {}
  Tensor(Tensor&&) noexcept = default;
  ~Tensor() = default;

  /// Writes in place when the shape is the same, and otherwise takes the new shape.
  Tensor& operator=(const detail::TensorSource<T>& source) {
    detail::evaluate_into(this->node_, source, source.site);
    return *this;
  }
  Tensor& operator=(std::initializer_list<detail::Nested<T>> values) {
    const Tensor stored(values);
    return *this = stored;
  }
  // An expression converts to a Tensor as well, so plain copy and move assignment would make `t = a + b` ambiguous.
  // These templates take their place.
  Tensor& operator=(const volatile Tensor&) = delete;
  template <std::same_as<Tensor> Self>
  Tensor& operator=(const Self& other) {
    detail::evaluate_into(this->node_, other, detail::Site::current());
    return *this;
  }
  template <std::same_as<Tensor> Self>
  Tensor& operator=(Self&& other) noexcept {
    this->node_ = capture_node(std::forward<Self>(other));
    return *this;
  }

  [[nodiscard]] T* data() { return this->elements(); }
  [[nodiscard]] const T* data() const { return this->elements(); }
  [[nodiscard]] T* begin() { return data(); }
  [[nodiscard]] T* end() { return data() + this->size(); }
  [[nodiscard]] const T* begin() const { return data(); }
  [[nodiscard]] const T* end() const { return data() + this->size(); }

  /// With one integer for each axis, that element, bounds-checked.
  template <detail::Integral... Indices>
  T& operator()(Indices... indices) {
    return data()[detail::element_offset(*this->node_->layout, indices...)];
  }
  template <detail::Integral... Indices>
  const T& operator()(Indices... indices) const {
    return data()[detail::element_offset(*this->node_->layout, indices...)];
  }
  /// With slices, `_`, `newaxis` or `ellipsis` among the indices, a view.
  template <class... Indices>
    requires detail::WindowIndices<Indices...>
  View<T> operator()(Indices... indices) {
    return View<T>(detail::subscript(*this, {indices...}));
  }
  template <class... Indices>
    requires detail::WindowIndices<Indices...>
  View<const T> operator()(Indices... indices) const {
    return View<const T>(detail::subscript(*this, {indices...}));
  }
  /// With arrays of integers, masks or a mesh among the indices, the elements that they pick.
  template <class... Indices>
    requires detail::PickingIndices<Indices...>
  auto operator()(const Indices&... indices) {
    return pick(*this, indices...);
  }
  template <detail::ArrayIndex Index>
  auto operator[](const Index& index) {
    return pick(*this, index);
  }
  template <class... Indices>
    requires detail::PickingIndices<Indices...>
  auto operator()(const Indices&... indices) const {
    return pick(*this, indices...);
  }
  template <detail::ArrayIndex Index>
  auto operator[](const Index& index) const {
    return pick(*this, index);
  }

  /// The sub-tensor along axis 0.
  View<T> operator[](detail::Subscript index) { return View<T>(detail::subscript(*this, {index})); }
  View<const T> operator[](detail::Subscript index) const { return View<const T>(detail::subscript(*this, {index})); }

  [[nodiscard]] View<T> view() { return *this; }
  [[nodiscard]] View<const T> view() const { return *this; }
  /// The same elements in another shape, of which one extent may be -1.
  [[nodiscard]] View<T> view(const Shape& shape) { return view().view(shape); }
  [[nodiscard]] View<const T> view(const Shape& shape) const { return view().view(shape); }

  void fill(const detail::Source<T>& value) { detail::evaluate_into(*this->node_, value, value.site); }
};

template <Expression X>
Tensor(const X&) -> Tensor<element_t<X>>;
template <Element T>
Tensor(std::initializer_list<T>) -> Tensor<T>;
template <Element T>
Tensor(std::initializer_list<std::initializer_list<T>>) -> Tensor<T>;
template <Element T>
Tensor(std::initializer_list<std::initializer_list<std::initializer_list<T>>>) -> Tensor<T>;

}  // namespace weft
