#pragma once

// Changing the size of a picture or a signal.

#include <cstdint>

#include <weft/detail/capture.hpp>

namespace weft {

/// The modes of PyTorch's `interpolate`, without `align_corners`.
enum class Interpolation : std::uint8_t {
  nearest,  ///< The element at `floor(i * old extent / new extent)`.
  linear,
  cubic,
  area,  ///< The mean of the elements that a result touches.
};

namespace detail {

enum class Antialias : std::uint8_t {};

/// Takes null for the last axes.
NodeRef resample_node(const Argument& x, const Shape& extents, const Axes* axes, Interpolation mode, bool is_filtered);

}  // namespace detail

/// Widens a linear or cubic filter as an axis shrinks, so that every element counts, as Pillow does.
inline constexpr detail::Antialias antialias{};

/// `x` with these extents along `axes`, and in its own dtype: integers are rounded and saturate. Lazy.
template <Expression X, std::same_as<detail::Antialias>... Options>
auto resample(const X& x, const Shape& extents, const Axes& axes, Interpolation mode = Interpolation::linear,
              Options... /*antialias*/) {
  return detail::lazy_of<element_t<X>>(detail::resample_node(x, extents, &axes, mode, sizeof...(Options) > 0));
}

/// Along the last axes.
template <Expression X, std::same_as<detail::Antialias>... Options>
auto resample(const X& x, const Shape& extents, Interpolation mode = Interpolation::linear, Options... /*antialias*/) {
  return detail::lazy_of<element_t<X>>(detail::resample_node(x, extents, nullptr, mode, sizeof...(Options) > 0));
}

}  // namespace weft
