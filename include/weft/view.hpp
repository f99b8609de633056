#pragma once

#include <type_traits>
#include <utility>

#include <weft/detail/nested.hpp>
#include <weft/detail/stored.hpp>
#include <weft/detail/strided_iterator.hpp>

namespace weft {

template <class T>
class Tensor;

/// A strided window that keeps its storage alive. Copying it shares the elements. As with std::span, `View<const T>`
/// forbids writes and `const View<T>` does not.
template <class T>
class View : public detail::Stored<T, const View<T>&>, public detail::Indexable<View<T>> {
  using Base = detail::Stored<T, const View&>;

 public:
  using value_type = std::remove_const_t<T>;
  using iterator = detail::StridedIterator<T>;
  using const_iterator = iterator;

  /// Has shape (0,).
  View() : Base(detail::empty_node(dtype_of<T>)) {}
  View(Tensor<value_type>& tensor) : View(detail::view_of(*node_of(tensor))) {}
  View(Tensor<value_type>&& tensor) : View(capture_node(std::move(tensor))) {}

  View(const Tensor<value_type>& tensor)
    requires std::is_const_v<T>
      : View(detail::view_of(*node_of(tensor))) {}

  template <std::same_as<value_type> Mutable>
    requires std::is_const_v<T>
  View(const View<Mutable>& view) : View(node_of(view)) {}

  explicit View(detail::NodeRef node) : Base(detail::held_by_view(std::move(node))) {}

  View(const View& other) : View(node_of(other)) {}
  View(View&&) noexcept = default;
  ~View() { detail::release_view(this->node_.leak()); }

  /// A named view rebinds to another view, as a name does in Python.
  View& operator=(const View& other) & { return *this = View(other); }  // NOLINT(*unhandled-self-assignment)
  View& operator=(View&& other) & noexcept {
    detail::note_rebinding(this);
    detail::NodeRef held = other.take();
    detail::release_view(std::exchange(this->node_, std::move(held)).leak());
    return *this;
  }

  /// It rebinds to a tensor only where that cannot be taken for a write: if it is empty, or has storage of its own.
  /// Otherwise this throws Error.
  template <class Whole>
    requires(std::is_same_v<std::remove_cvref_t<Whole>, Tensor<value_type>> && std::is_convertible_v<Whole, View>)
  View& operator=(Whole&& tensor) & {
    if constexpr (!std::is_const_v<T>) detail::require_no_write_meant(*this->node_);
    detail::note_rebinding(this);
    detail::replace_view(this->node_, View(std::forward<Whole>(tensor)).take());
    return *this;
  }

  template <Operand X>
    requires(!std::is_convertible_v<X, View>)
  View& operator=(X&& /*operand*/) & {
    static_assert(!Operand<X>, "weft: v = x only rebinds a named view; to write its elements, use v(ellipsis) = x");
    return *this;
  }
  /// A view that was just made, as in `a(slice(1, _)) = x`, is written. The right side broadcasts.
  View& operator=(const detail::Source<T>& source) && {
    detail::evaluate_into(*this->node_, source, source.site);
    return *this;
  }
  View& operator=(std::initializer_list<detail::Nested<value_type>> values) && {
    return std::move(*this) = Tensor<value_type>(detail::as_literal(detail::Nested<value_type>(values).store()));
  }

  /// The first element, which is not the lowest address where a stride is negative.
  [[nodiscard]] T* data() const { return this->elements(); }
  [[nodiscard]] iterator begin() const { return {data(), this->node_->layout, 0}; }
  [[nodiscard]] iterator end() const { return {data(), this->node_->layout, this->size()}; }

  using View::Indexable::operator();
  /// With one integer for each axis, that element, bounds-checked.
  template <detail::Integral... Indices>
  [[gnu::always_inline]] T& operator()(Indices... indices) const {
    return this->template element<false>(indices...);
  }

  [[nodiscard]] View view() const { return *this; }
  /// The same elements in another shape. Throws ShapeError where that would take a copy.
  [[nodiscard]] View view(const Shape& shape) const { return View(detail::reshape_in_place(*node_of(*this), shape)); }
  /// The elements in storage of their own.
  [[nodiscard]] Tensor<value_type> copy(detail::Site site = detail::Site::current()) const {
    return Tensor<value_type>(*this, site);
  }

  /// This part of its tensor's `grad()`.
  [[nodiscard]] View grad() const { return View(detail::gradient_of(*node_of(*this))); }
  /// For all of its tensor.
  void zero_grad() const { detail::zero_grad(*this->node_); }

  void fill(const detail::Source<T>& value) const { detail::evaluate_into(*this->node_, value, value.site); }

 private:
  friend detail::NodeRef capture_node(View&& view) { return detail::freed_from_view(view.take()); }
};

template <class T>
View(Tensor<T>&) -> View<T>;
template <class T>
View(Tensor<T>&&) -> View<T>;
template <class T>
View(const Tensor<T>&) -> View<const T>;

}  // namespace weft
