#pragma once

// Operations on axes. On a tensor or a view they give a view, and on an expression they are lazy and fuse.

#include <cstdint>
#include <type_traits>

#include <weft/detail/reshaped.hpp>
#include <weft/tensor.hpp>

namespace weft {

namespace detail {

/// These take null for "every axis".
NodeRef permute_axes(const Argument& x, const Axes* order);
NodeRef flip_axes(const Argument& x, const Axes* axes);
NodeRef squeeze_axes(const Argument& x, const Axes* axes);
NodeRef swap_last_axes(const Argument& x);
NodeRef move_axes(const Argument& x, const Axes& source, const Axes& destination);
NodeRef insert_axes(const Argument& x, const Axes& axes);
NodeRef broadcast_node(const Argument& x, const Shape& shape);
NodeRef reshape_node(const Argument& x, const Shape& shape);
void check_shape(const Shape& actual, const Shape& expected);

template <class X>
struct Rearranged {
  using Type = lazy_t<X>;
  using ReadOnly = Type;
};
template <StoredOperand X>
struct Rearranged<X> {
  using Type = decltype(std::declval<X&>().view());
  using ReadOnly = std::conditional_t<DynamicOperand<X> || MaskedOperand<X>, lazy_t<X>, View<const element_t<X>>>;
};
template <IsReshaped X>
struct Rearranged<X> {
  using Type = std::remove_cvref_t<X>;
  using ReadOnly = lazy_t<X>;
};

template <class X>
using rearranged_t = typename Rearranged<X>::Type;

/// Whether `x += y` would be expected to write the elements of a tensor.
template <class X>
concept LooksWritable =
    IsReshaped<X> || (StoredOperand<X> && !std::is_same_v<rearranged_t<X>, View<const element_t<X>>> &&
                      !std::is_same_v<rearranged_t<X>, lazy_t<X>>);

/// `function(x, arguments...)`, for a function that only moves elements, so that a mask moves along with them.
template <class Result, class X, class Function, class... Arguments>
Result rearrange(const X& x, Function function, const Arguments&... arguments) {
  if constexpr (MaskedOperand<X>) {
    const MaskedNodes& parts = parts_of(x);
    return Result(MaskedNodes{function(parts.values, arguments...), function(parts.mask, arguments...), parts.is_hard});
  } else {
    return Result(function(x, arguments...));
  }
}

}  // namespace detail

/// Reverses the axes.
template <Expression X>
auto transpose(X&& x) {
  return detail::rearrange<detail::rearranged_t<X>>(x, detail::permute_axes, nullptr);
}

/// Axis `i` of the result is axis `axes[i]` of `x`.
template <Expression X>
auto permute_dims(X&& x, const Axes& axes) {
  return detail::rearrange<detail::rearranged_t<X>>(x, detail::permute_axes, &axes);
}

/// The same as permute_dims.
template <Expression X>
auto transpose(X&& x, const Axes& axes) {
  return permute_dims(x, axes);
}

/// Swaps the last two axes.
template <Expression X>
auto matrix_transpose(X&& x) {
  return detail::rearrange<detail::rearranged_t<X>>(x, detail::swap_last_axes);
}

/// Moves axes to new positions. The others keep their order.
template <Expression X>
auto moveaxis(X&& x, const Axes& source, const Axes& destination) {
  return detail::rearrange<detail::rearranged_t<X>>(x, detail::move_axes, source, destination);
}

/// Reverses the order of the elements along every axis.
template <Expression X>
auto flip(X&& x) {
  return detail::rearrange<detail::rearranged_t<X>>(x, detail::flip_axes, nullptr);
}

template <Expression X>
auto flip(X&& x, const Axes& axes) {
  return detail::rearrange<detail::rearranged_t<X>>(x, detail::flip_axes, &axes);
}

/// Adds axes of extent 1, at these positions of the result.
template <Expression X>
auto expand_dims(X&& x, const Axes& axes = 0) {
  return detail::rearrange<detail::rearranged_t<X>>(x, detail::insert_axes, axes);
}

/// Removes every axis of extent 1.
template <Expression X>
auto squeeze(X&& x) {
  return detail::rearrange<detail::rearranged_t<X>>(x, detail::squeeze_axes, nullptr);
}

template <Expression X>
auto squeeze(X&& x, const Axes& axes) {
  return detail::rearrange<detail::rearranged_t<X>>(x, detail::squeeze_axes, &axes);
}

/// Repeats `x` along new axes and axes of extent 1. Elements repeat, so a view of them is read-only.
template <Expression X>
auto broadcast_to(X&& x, const Shape& shape) {
  return detail::rearrange<typename detail::Rearranged<X>::ReadOnly>(x, detail::broadcast_node, shape);
}

/// The same elements in row-major order, in a shape of which one extent may be -1. A tensor gives a view. Strides
/// cannot express every reshape of a view, so that is lazy; `v.view(shape)` insists on a view.
template <Expression X>
auto reshape(X&& x, const Shape& shape) {
  if constexpr (std::is_same_v<std::remove_cvref_t<X>, Tensor<element_t<X>>> ||
                std::is_same_v<std::remove_cvref_t<X>, Masked<element_t<X>>>) {
    return x.view(shape);
  } else if constexpr (detail::LooksWritable<X>) {
    return detail::rearrange<detail::Reshaped<detail::lazy_t<X>>>(x, detail::reshape_node, shape);
  } else {
    return detail::rearrange<detail::lazy_t<X>>(x, detail::reshape_node, shape);
  }
}

template <int = 0>
void reshape(detail::SomeExpression x, detail::Integer rows, detail::Integer columns, ...)
    WEFT_MISTAKE("weft: a shape goes in braces, as in reshape(x, {3, 4})");

/// Throws ShapeError unless `x` has this shape, in which -1 stands for any extent.
template <class X>
  requires requires(const X& x) { x.ndim(); }
void require_shape(const X& x, const Shape& shape) {
  if constexpr (detail::IsHandle<X>) {
    detail::check_shape(node_of(x)->layout->shape, shape);  // `compile` would take `shape()` for a use of the extents.
  } else {
    detail::check_shape(x.shape(), shape);
  }
}

}  // namespace weft
