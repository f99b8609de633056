#include "frontend/expression/windows/geometry.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include <weft/error.hpp>

#include "frontend/expression/along_axis.hpp"

namespace weft::detail {
namespace {

/// Products of two such numbers, and sums of those, cannot overflow.
constexpr std::int64_t largest_entry = std::int64_t{1} << 30;

}  // namespace

std::int64_t option_entry(std::string_view caller, std::string_view name, const Shape& list, const Shape& window,
                          std::size_t axis, std::int64_t least) {
  if (list.size() != 1 && list.size() != window.size()) {
    throw ShapeError(fmt::format("{}: the {} {} needs one entry for all the axes of the window {}, or one for each",
                                 caller, name, to_string(list), to_string(window)));
  }
  const std::int64_t entry = list[list.size() == 1 ? 0 : axis];
  if (entry < least || entry > largest_entry) {
    throw ShapeError(
        fmt::format("{}: each entry of the {} {} must be from {} to 2^30", caller, name, to_string(list), least));
  }
  return entry;
}

Geometry geometry_of(std::string_view caller, const Shape& shape, const Shape& window, const WindowOptions& options) {
  const std::size_t trailing = window.size() + (options.has_channels_last ? 1 : 0);
  if (window.empty() || trailing > shape.size()) {
    throw ShapeError(fmt::format("{}: the window {} does not fit shape {}{}", caller, to_string(window),
                                 to_string(shape), options.has_channels_last ? " with the channels last" : ""));
  }
  if (options.keeps_size && options.padding != nullptr)
    throw ShapeError(fmt::format("{}: give either Padding or same_padding", caller));
  Geometry geometry;
  for (std::size_t i = 0; i < window.size(); ++i) {
    const auto entry = [&](std::string_view name, const Shape* list, std::int64_t least) {
      return list != nullptr ? option_entry(caller, name, *list, window, i, least) : least;
    };
    const std::int64_t padding = entry("Padding", options.padding, 0);
    WindowAxis along{shape.size() - trailing + i,
                     entry("window", &window, 1),
                     entry("Step", options.step, 1),
                     entry("Dilation", options.dilation, 1),
                     padding,
                     padding};
    if (options.keeps_size) {
      const std::int64_t under_last = (shape[along.axis] - 1) % along.step + 1;
      const std::int64_t both = std::max<std::int64_t>(along.span() - under_last, 0);
      along.before = both / 2;
      along.after = both - along.before;
    }
    geometry.push_back(along);
  }
  return geometry;
}

void require_room(std::string_view caller, const Shape& shape, const Geometry& geometry) {
  for (const WindowAxis& along : geometry) {
    const std::int64_t padded = add_extents(caller, shape[along.axis], along.before + along.after);
    if (shape[along.axis] > 0 && along.span() <= padded) continue;
    throw ShapeError(fmt::format("{}: a window spans {} elements, but axis {} of shape {} has {}{}", caller,
                                 along.span(), along.axis, to_string(shape), shape[along.axis] > 0 ? padded : 0,
                                 shape[along.axis] > 0 && padded > shape[along.axis] ? " with its padding" : ""));
  }
}

NodeRef padded_for(NodeRef x, const Geometry& geometry, const NodeRef& border) {
  for (const WindowAxis& along : geometry) {
    if (along.before + along.after > 0) x = pad_axis(x, along.axis, along.before, along.after, border);
  }
  return x;
}

NodeRef windows_in(const NodeRef& padded, const Geometry& geometry) {
  Shape window, steps, dilations;
  Axes axes;
  for (const WindowAxis& along : geometry) {
    window.push_back(along.taps);
    steps.push_back(along.step);
    dilations.push_back(along.dilation);
    axes.push_back(static_cast<std::int64_t>(along.axis));
  }
  return window_node(padded, window, &axes, Step(steps), Dilation(dilations));
}

}  // namespace weft::detail
