#pragma once

#include <cstdint>
#include <initializer_list>
#include <type_traits>
#include <utility>

#include <weft/detail/resize.hpp>
#include <weft/view.hpp>

namespace weft {

/// What `id()` returns.
using TensorId = std::uint64_t;

/// Owns row-major elements. It is a value: copying copies them, and moving is cheap. Views and expressions see every
/// write to it. When it changes shape or is moved into, its views keep the old storage, and its expressions throw.
template <class T>
class Tensor : public detail::Stored<T, Tensor<T>&>, public detail::Indexable<Tensor<T>, View<T>, View<const T>> {
  static_assert(!std::is_const_v<T>, "weft: write const Tensor<T> or View<const T>, not Tensor<const T>");
  using Base = detail::Stored<T, Tensor&>;

 public:
  using value_type = T;
  using iterator = T*;
  using const_iterator = const T*;

  /// Has shape (0,).
  Tensor() : Base(detail::new_empty_node(dtype_of<T>)) {}
  /// Braces are always values, never a shape.
  Tensor(std::initializer_list<detail::Nested<T>> values) : Base(detail::Nested<T>(values).store()) {}
  /// Evaluates, and converts by the rule of assignment.
  template <Expression X>
  Tensor(const X& expression, detail::Site site = detail::Site::current())
      : Base(detail::evaluate_as(dtype_of<T>, expression, site)) {
    static_assert(detail::check_assignable<T, X>());
  }
  explicit Tensor(detail::NodeRef node) : Base(std::move(node)) {}

  Tensor(const Tensor& other) : Base(detail::clone(*node_of(other))) {}
  Tensor(Tensor&& other) noexcept : Base(detail::move_storage(other.node_)), identity_(std::move(other.identity_)) {}
  ~Tensor() = default;

  template <detail::Integral Extent>
  explicit Tensor(Extent extent, ...)
      WEFT_MISTAKE("weft: to make a tensor of a shape, use zeros<T>({3, 4}), empty or full");
  template <int = 0>
  Tensor(detail::SomeContainer shape_or_values, ...)
      WEFT_HINT("weft: make a tensor of a shape with zeros<T>(shape), and one from a container with from_values(v)");

  /// Writes in place when the shape is the same, and otherwise takes the new shape.
  Tensor& operator=(const detail::TensorSource<T>& source) {
    detail::evaluate_into(this->node_, source, source.site);
    return *this;
  }
  Tensor& operator=(std::initializer_list<detail::Nested<T>> values) {
    const Tensor stored(detail::as_literal(detail::Nested<T>(values).store()));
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
    identity_ = std::move(other.identity_);
    detail::replace_storage(this->node_, capture_node(std::forward<Self>(other)));
    return *this;
  }

  [[nodiscard]] T* data() { return this->elements(); }
  [[nodiscard]] const T* data() const { return this->elements(); }
  [[nodiscard]] T* begin() { return data(); }
  [[nodiscard]] T* end() { return data() + this->size(); }
  [[nodiscard]] const T* begin() const { return data(); }
  [[nodiscard]] const T* end() const { return data() + this->size(); }

  using Tensor::Indexable::operator();
  /// With one integer for each axis, that element, bounds-checked.
  template <detail::Integral... Indices>
  [[gnu::always_inline]] T& operator()(Indices... indices) {
    return this->template element<true>(indices...);
  }
  template <detail::Integral... Indices>
  [[gnu::always_inline]] const T& operator()(Indices... indices) const {
    return this->template element<true>(indices...);
  }

  [[nodiscard]] View<T> view() { return *this; }
  [[nodiscard]] View<const T> view() const { return *this; }
  /// The same elements in another shape, of which one extent may be -1.
  [[nodiscard]] View<T> view(const Shape& shape) { return view().view(shape); }
  [[nodiscard]] View<const T> view(const Shape& shape) const { return view().view(shape); }
  [[nodiscard]] Tensor copy() const { return *this; }

  /// A key for maps, which no other tensor ever has. Writes and changes of shape keep it, and a move takes it along.
  [[nodiscard]] TensorId id() const { return identity_.number(); }

  void fill(const detail::Source<T>& value) { detail::evaluate_into(*this->node_, value, value.site); }

  /// Has `backward` add up this tensor's gradient. The setting stays with the storage, so a tensor loses it when it is
  /// moved into or takes another shape. Throws TypeError unless the elements are real floats. See weft/tape.hpp.
  void set_requires_grad(bool is_required = true) { detail::set_requires_grad(this->node_, is_required); }
  /// The sum so far, which starts at zero. A view that is taken before anything has been added follows the sum for as
  /// long as it lives. Any other keeps its values after `backward` or `zero_grad`, and can no longer be written. Throws
  /// Error without `set_requires_grad(true)`.
  [[nodiscard]] View<T> grad() const { return View<T>(detail::gradient_of(*node_of(*this))); }
  void zero_grad() { detail::zero_grad(*this->node_); }

  /// The number of elements that the storage has room for.
  [[nodiscard]] std::int64_t capacity() const { return detail::capacity_of(*this->node_); }
  /// Allocates room for that many elements, or for those of a shape.
  void reserve(const Shape& room) { detail::reserve(this->node_, room); }
  void shrink_to_fit() { detail::shrink_to_fit(this->node_); }

  /// Keeps the first elements in row-major order, and the capacity. New ones are not initialised, and any new storage
  /// is allocated at first use.
  void resize(const Shape& shape) { detail::resize(this->node_, shape); }
  /// Appends one row or several, in amortised constant time for each. A tensor of shape (0,) takes rows of any shape.
  template <Expression X>
  void extend(const X& rows, detail::Site site = detail::Site::current()) {
    detail::extend(this->node_, detail::Source<T>(rows), site);
  }
  void extend(std::initializer_list<detail::Nested<T>> rows, detail::Site site = detail::Site::current()) {
    extend(Tensor(detail::as_literal(detail::Nested<T>(rows).store())), site);
  }
  /// Appends that many rows of zeros. Throws ShapeError for a vector, where it would look like appending a value.
  template <Scalar Count>
  void extend(Count count) {
    static_assert(detail::Integral<Count>,
                  "weft: extend(n) takes a number of rows; to append a value, use extend({x})");
    detail::extend_with_zeros(this->node_, detail::Integer(count).value);
  }
  /// Keeps the first rows, and the capacity.
  void shrink(detail::Integer rows) { detail::shrink(this->node_, rows.value); }
  /// Keeps no rows.
  void clear() { detail::clear(this->node_); }

 private:
  friend detail::NodeRef capture_node(Tensor&& tensor) { return detail::move_storage(tensor.node_); }

  detail::Identity identity_;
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
