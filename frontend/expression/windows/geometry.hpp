#pragma once

// Where the windows of a convolution or a pool lie.

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include <weft/convolution.hpp>

namespace weft::detail {

struct WindowAxis {
  [[nodiscard]] std::int64_t span() const { return (taps - 1) * dilation + 1; }

  std::size_t axis;  ///< Of the operand.
  std::int64_t taps, step, dilation;
  std::int64_t before, after;  ///< The padding.
};

using Geometry = std::vector<WindowAxis>;

/// An option's entry for one axis of the window. Throws ShapeError, in the name of `caller`, for a list of another
/// length or an entry below `least`.
[[nodiscard]] std::int64_t option_entry(std::string_view caller, std::string_view name, const Shape& list,
                                        const Shape& window, std::size_t axis, std::int64_t least);

/// Checks the options for a window over the last axes of `shape`, the channels aside.
[[nodiscard]] Geometry geometry_of(std::string_view caller, const Shape& shape, const Shape& window,
                                   const WindowOptions& options);

/// Throws ShapeError unless each padded axis holds a window.
void require_room(std::string_view caller, const Shape& shape, const Geometry& geometry);

[[nodiscard]] NodeRef padded_for(NodeRef x, const Geometry& geometry, const NodeRef& border);

/// The windows of an operand that has been padded, with their own axes last.
[[nodiscard]] NodeRef windows_in(const NodeRef& padded, const Geometry& geometry);

}  // namespace weft::detail
