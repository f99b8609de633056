#pragma once

#include <type_traits>

#include <weft/detail/runtime.hpp>

namespace weft::detail {

/// The indexing that all tensor-like classes share. A slice of a `Self` is a `Window`, and of a const one a
/// `ConstWindow`. Each class adds its own overload for one integer on each axis, as an element is another thing to
/// each.
template <class Self, class Window = Self, class ConstWindow = Window>
class Indexable {
  static constexpr bool has_own_elements = !std::is_same_v<Window, ConstWindow>;

 public:
  /// With slices, `_`, `newaxis` or `ellipsis` among the indices, a view, or for an expression another expression.
  template <class... Indices>
    requires WindowIndices<Indices...>
  ConstWindow operator()(Indices... indices) const {
    return ConstWindow(cut({indices...}));
  }
  /// The sub-tensor along axis 0.
  use_parentheses_to_get_a_number<ConstWindow> operator[](Subscript index) const { return ConstWindow(cut({index})); }

  /// With arrays of integers, masks or a mesh among the indices, the elements that they pick.
  template <class... Indices>
    requires PickingIndices<Indices...>
  auto operator()(const Indices&... indices) const {
    return pick(static_cast<const Self&>(*this), indices...);
  }
  template <ArrayIndex Index>
  auto operator[](const Index& index) const {
    return pick(static_cast<const Self&>(*this), index);
  }

  template <class... Indices>
    requires FloatIndices<Indices...>
  void operator()(const Indices&... indices) const
      WEFT_MISTAKE("weft: an index cannot be a float; cast it to an integer type");

  // The same four, for a class whose elements can be written only if it is not const.
  template <class... Indices>
    requires(has_own_elements && WindowIndices<Indices...>)
  Window operator()(Indices... indices) {
    return Window(cut({indices...}));
  }
  use_parentheses_to_get_a_number<Window> operator[](Subscript index)
    requires has_own_elements
  {
    return Window(cut({index}));
  }
  template <class... Indices>
    requires(has_own_elements && PickingIndices<Indices...>)
  auto operator()(const Indices&... indices) {
    return pick(static_cast<Self&>(*this), indices...);
  }
  template <ArrayIndex Index>
    requires has_own_elements
  auto operator[](const Index& index) {
    return pick(static_cast<Self&>(*this), index);
  }

 private:
  [[nodiscard]] auto cut(std::initializer_list<Subscript> indices) const {
    const auto& self = static_cast<const Self&>(*this);
    if constexpr (MaskedOperand<Self>) {
      return subscript(parts_of(self), indices);
    } else {
      return subscript(self, indices);
    }
  }
};

}  // namespace weft::detail
