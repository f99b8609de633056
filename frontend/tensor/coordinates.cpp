// Counting the elements of a shape, and numbering them.

#include <algorithm>
#include <span>

#include <fmt/format.h>

#include <weft/error.hpp>
#include <weft/shape.hpp>

#include "core/storage/layout.hpp"

namespace weft {
namespace {

std::int64_t product_of(const char* caller, std::span<const std::int64_t> extents, const Shape& shape) {
  std::int64_t product = 1;
  bool overflows = false;
  for (const std::int64_t extent : extents) {
    if (extent < 0) throw ShapeError(fmt::format("{}: shape {} has a negative extent", caller, to_string(shape)));
    overflows = __builtin_mul_overflow(product, extent, &product) || overflows;
  }
  if ((overflows || product == INT64_MAX) && std::ranges::count(extents, 0) == 0) {
    throw ShapeError(fmt::format("{}: the size of shape {} overflows the limit of 63 bits", caller, to_string(shape)));
  }
  return product;
}

/// An axis, or the place after the last one.
const std::int64_t* boundary_at(const char* caller, const Shape& shape, std::int64_t axis) {
  return axis == std::ssize(shape) ? shape.end() : shape.begin() + runtime::resolve_axis(caller, axis, shape);
}

}  // namespace

std::int64_t detail::element_count(const char* caller, const Shape& shape) { return product_of(caller, shape, shape); }

std::int64_t Shape::size_from(detail::Integer axis) const {
  return product_of("size_from", {boundary_at("size_from", *this, axis.value), end()}, *this);
}

std::int64_t Shape::size_to(detail::Integer axis) const {
  return product_of("size_to", {begin(), boundary_at("size_to", *this, axis.value)}, *this);
}

std::int64_t ravel_index(const Coordinates& index, const Shape& shape) {
  detail::element_count("ravel_index", shape);
  const auto is_within = [](std::int64_t position, std::int64_t extent) { return position >= 0 && position < extent; };
  if (!std::ranges::equal(index, shape, is_within)) {
    throw IndexError(
        fmt::format("ravel_index: index {} is out of range for shape {}", to_string(index), to_string(shape)));
  }
  std::int64_t position = 0;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) position = position * shape[axis] + index[axis];
  return position;
}

Coordinates unravel_index(detail::Integer position, const Shape& shape) {
  std::int64_t rest = position.value;
  if (const std::int64_t size = detail::element_count("unravel_index", shape); rest < 0 || rest >= size) {
    throw IndexError(fmt::format("unravel_index: index {} is out of range for shape {}", rest, to_string(shape)));
  }
  Coordinates index = shape;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    index[axis] = rest % shape[axis];
    rest /= shape[axis];
  }
  return index;
}

}  // namespace weft
