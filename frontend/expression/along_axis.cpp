#include "frontend/expression/along_axis.hpp"

#include <array>

#include <fmt/format.h>

#include <weft/detail/options.hpp>
#include <weft/error.hpp>
#include <weft/manipulation.hpp>

#include "frontend/expression/primitives.hpp"

namespace weft::detail {
namespace {

bool agree_off_axis(const Shape& a, Shape b, std::size_t axis) {
  if (a.size() != b.size()) return false;
  b[axis] = a[axis];
  return a == b;
}

}  // namespace

runtime::IndexMap whole_map(const Shape& shape) {
  runtime::IndexMap map;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) map.keep(shape, axis);
  return map;
}

runtime::IndexMap map_along(const Shape& indices, std::size_t axis) {
  runtime::IndexMap map = whole_map(indices);
  map.axes[axis] = {.is_indexed = true};
  return map;
}

runtime::IndexMap map_into_vector(const Shape& indices) {
  runtime::IndexMap map{indices, {}};
  map.axes[0].is_indexed = true;
  return map;
}

NodeRef read_at(const NodeRef& vector, const NodeRef& positions) {
  return make_gather(vector, map_into_vector(positions->layout->shape), {&positions, 1});
}

NodeRef slice_axis(const Argument& x, std::size_t axis, std::int64_t start, std::int64_t count) {
  runtime::IndexMap map = whole_map(x.layout->shape);
  map.shape[axis] = count;
  map.axes[axis].start = count > 0 ? start : 0;
  return runtime::remap(x, map);
}

NodeRef flattened(const Argument& x) { return x.layout->shape.size() == 1 ? to_node(x) : reshape_node(x, -1); }

NodeRef regrouped(const NodeRef& x, std::size_t axis, std::size_t count, const Shape& extents) {
  const std::span<const std::int64_t> old(x->layout->shape.begin(), x->layout->shape.end());
  Shape shape = old.first(axis);
  for (const std::int64_t extent : extents) shape.push_back(extent);
  for (const std::int64_t extent : old.subspan(axis + count)) shape.push_back(extent);
  return reshape_node(x, shape);
}

NodeRef lying_along(const NodeRef& x, std::size_t axis, std::size_t rank) {
  runtime::IndexMap map = whole_map(x->layout->shape);
  if (axis + map.shape.size() == rank) return x;
  while (axis + map.shape.size() < rank) map.shape.push_back(1);
  return runtime::remap(x, map);
}

NodeRef slab_beside(const NodeRef& x, std::size_t axis, std::int64_t extent, const NodeRef& value) {
  Shape shape = x->layout->shape;
  shape[axis] = extent;
  return broadcast_node(value, shape);
}

NodeRef pad_axis(const NodeRef& x, std::size_t axis, std::int64_t before, std::int64_t after, const NodeRef& value) {
  // An empty piece would make each new length build its graph.
  const auto slab = [&](std::int64_t width) { return slab_beside(x, axis, width, value); };
  if (before == 0) return make_concat(std::array{x, slab(after)}, axis);
  if (after == 0) return make_concat(std::array{slab(before), x}, axis);
  return make_concat(std::array{slab(before), x, slab(after)}, axis);
}

NodeRef zero_of(DType dtype) { return Filler(false).as(dtype, ""); }

NodeRef one_of(DType dtype) { return Filler(true).as(dtype, ""); }

NodeRef broadcast_zero(DType dtype, const Shape& shape) { return broadcast_node(zero_of(dtype), shape); }

std::int64_t add_extents(std::string_view caller, std::int64_t a, std::int64_t b) {
  std::int64_t total = 0;
  if (__builtin_add_overflow(a, b, &total)) {
    throw ShapeError(fmt::format("{}: the extent {} + {} overflows the limit of 63 bits", caller, a, b));
  }
  return total;
}

std::int64_t periodic_start(std::int64_t shift, std::int64_t period) {
  if (period == 0) return 0;
  // A remainder is no polynomial of the extent, which `compile` needs a start to be. So a small shift stays as it
  // is, or gains a period for each step that it lies below zero.
  constexpr std::int64_t small = 1 << 10;
  if (shift > -small && shift < small && period < INT64_MAX / (2 * small)) {
    return shift >= 0 ? shift : shift - shift * period;
  }
  const std::int64_t remainder = shift % period;
  return remainder < 0 ? remainder + period : remainder;
}

NodeRef join(std::string_view caller, std::span<const NodeRef> pieces, std::size_t axis) {
  const Shape& first = pieces.front()->layout->shape;
  std::int64_t extent = 0;
  for (const NodeRef& piece : pieces) {
    const Shape& shape = piece->layout->shape;
    if (!agree_off_axis(first, shape, axis)) {
      throw ShapeError(fmt::format("{}: cannot join {} with {}: the shapes may differ only along axis {}", caller,
                                   to_string(first), to_string(shape), axis));
    }
    extent = add_extents(caller, extent, shape[axis]);
  }
  return make_concat(pieces, axis);
}

}  // namespace weft::detail
