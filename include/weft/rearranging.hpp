#pragma once

// The same elements in another order or shape.

#include <cstdint>

#include <weft/detail/lazy_types.hpp>
#include <weft/manipulation.hpp>

namespace weft {

namespace detail {

class Shifts : public AxisList<Shifts> {
 public:
  constexpr Shifts(std::initializer_list<Offset> shifts) {
    for (const Offset shift : shifts) push_back(shift.value);
  }
  constexpr Shifts(Integral auto shift) { push_back(Offset(shift).value); }

  template <class Range>
    requires Integral<range_element_t<const Range>> && (!requires { typename Range::is_axis_list; })
  constexpr Shifts(const Range& shifts) {
    for (const Offset shift : shifts) push_back(shift.value);
  }
};

NodeRef swap_axes(const Argument& x, std::int64_t first, std::int64_t second);
NodeRef roll_axes(const Argument& x, const Shifts& shifts, const Axes& axes);
NodeRef roll_flat(const Argument& x, std::int64_t shift);

}  // namespace detail

/// `reshape(x, -1)`, so a tensor gives a view.
template <Expression X>
auto ravel(X&& x) {
  return reshape(x, -1);
}

/// As ravel, but always lazy, so nothing can be written through it.
template <Expression X>
auto flatten(const X& x) {
  return detail::rearrange<detail::lazy_t<X>>(x, detail::reshape_node, -1);
}

template <Expression X>
auto swapaxes(X&& x, detail::Integer first, detail::Integer second) {
  return detail::rearrange<detail::rearranged_t<X>>(x, detail::swap_axes, first.value, second.value);
}

/// Moves the elements towards the end of each axis, and those that fall off come in at its start. One shift serves
/// every axis that is named.
template <Expression X>
auto roll(const X& x, const detail::Shifts& shifts, const Axes& axes) {
  return detail::rearrange<detail::lazy_t<X>>(x, detail::roll_axes, shifts, axes);
}

/// Rolls through all the elements in row-major order, and keeps the shape.
template <Expression X>
auto roll(const X& x, detail::Offset shift) {
  return detail::rearrange<detail::lazy_t<X>>(x, detail::roll_flat, shift.value);
}

}  // namespace weft
