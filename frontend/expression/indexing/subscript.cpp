// Basic indexing: integers, slices, newaxis and ellipsis.

#include "frontend/expression/indexing/subscript.hpp"

#include <algorithm>

#include <fmt/format.h>

#include <weft/detail/runtime.hpp>
#include <weft/error.hpp>

#include "graph/index_map.hpp"

namespace weft::detail {
namespace {

using Type = Subscript::Type;

[[noreturn]] void throw_out_of_range(std::int64_t index, const Shape& shape, std::size_t axis) {
  throw IndexError(fmt::format("index {} is out of range for axis {} of shape {}{}", index, axis, to_string(shape),
                               runtime::hint_if_wrapped({&index, 1})));
}

inline std::int64_t resolve_position(std::int64_t index, const Shape& shape, std::size_t axis) {
  if (index < -shape[axis] || index >= shape[axis]) throw_out_of_range(index, shape, axis);
  return index < 0 ? index + shape[axis] : index;
}

void check_index_count(const Shape& shape, std::size_t count) {
  if (count > shape.size()) {
    throw IndexError(fmt::format("too many indices for shape {}: got {}", to_string(shape), count));
  }
}

struct Run {
  std::int64_t start, count, step;
};

/// By Python's rules: bounds count from the end when negative, and clamp.
inline Run resolve_slice(const Slice& slice, const Shape& input, std::size_t axis) {
  const std::int64_t step = slice.step.given ? std::max(slice.step.value, -INT64_MAX) : 1;
  if (step == 0) throw IndexError(fmt::format("slice: the step is 0, on axis {} of shape {}", axis, to_string(input)));
  const std::int64_t extent = input[axis];
  const std::int64_t low = step > 0 ? 0 : -1;
  const std::int64_t high = extent + low;
  const auto resolve = [&](Bound bound, std::int64_t left_out) {
    return bound.given ? std::clamp(bound.value < 0 ? bound.value + extent : bound.value, low, high) : left_out;
  };
  const std::int64_t start = resolve(slice.start, step > 0 ? low : high);
  const std::int64_t stop = resolve(slice.stop, step > 0 ? high : low);
  const std::int64_t distance = step > 0 ? stop - start : start - stop;
  const std::int64_t count = distance <= 0 ? 0 : step == 1 ? distance : (distance - 1) / std::abs(step) + 1;
  // A step that is never taken may be large enough to overflow a stride.
  return {count > 0 ? start : 0, count, count > 1 ? step : 1};
}

void add_slice(runtime::IndexMap& map, const Slice& slice, const Shape& input, std::size_t axis) {
  if (!slice.start.given && !slice.stop.given && !slice.step.given) return map.keep(input, axis);
  const auto [start, count, step] = resolve_slice(slice, input, axis);
  map.axes[axis] = {static_cast<std::int64_t>(map.shape.size()), step, start};
  map.shape.push_back(count);
}

/// What `remap` would give for a stored node. Loops slice at each step, and making the map would be most of the time.
NodeRef window_for(const Node& stored, std::initializer_list<Subscript> indices, std::size_t left_over) {
  const Layout& layout = *stored.layout;
  Shape shape;
  Strides strides;
  std::int64_t offset = 0;
  std::size_t axis = 0;
  const auto add_run = [&](Run run) {
    const std::int64_t stride = layout.strides.data()[axis++];
    offset += run.start * stride;
    shape.push_back(run.count);
    strides.push_back(run.step * stride);
  };
  for (const Subscript& index : indices) {
    if (index.type == Type::Position) {
      offset += resolve_position(index.range.start.value, layout.shape, axis) * layout.strides.data()[axis];
      ++axis;
    } else if (index.type == Type::Range) {
      add_run(resolve_slice(index.range, layout.shape, axis));
    } else if (index.type == Type::NewAxis) {
      shape.push_back(1);
      strides.push_back(0);
    } else {
      while (left_over-- > 0) add_run({0, layout.shape[axis], 1});
    }
  }
  while (axis < layout.shape.size()) add_run({0, layout.shape[axis], 1});
  return runtime::window_on(stored, runtime::strided_layout(shape, strides), offset);
}

[[gnu::noinline]] NodeRef view_for(const Argument& operand, std::initializer_list<Subscript> indices,
                                   std::size_t left_over) {
  const Shape& shape = operand.layout->shape;
  runtime::IndexMap map;
  std::size_t axis = 0;
  for (const Subscript& index : indices) axis = add_basic_index(map, index, shape, axis, left_over);
  while (axis < shape.size()) map.keep(shape, axis++);
  return runtime::remap(operand, map);
}

void check_element_index_count(const Shape& shape, std::size_t count) {
  check_index_count(shape, count);
  if (count < shape.size()) {
    throw IndexError(
        fmt::format("an element of shape {} needs {} indices, and got {}; for a sub-tensor use a[i] or a(i, ellipsis)",
                    to_string(shape), shape.size(), count));
  }
}

}  // namespace

std::size_t axes_left_over(const Shape& shape, std::size_t named, std::size_t ellipses) {
  check_index_count(shape, named);
  if (ellipses > 1)
    throw IndexError(fmt::format("an index into shape {} has more than one ellipsis", to_string(shape)));
  return shape.size() - named;
}

std::size_t add_basic_index(runtime::IndexMap& map, const Subscript& index, const Shape& input, std::size_t axis,
                            std::size_t left_over) {
  switch (index.type) {
    case Type::Position:
      map.axes[axis] = {.start = resolve_position(index.range.start.value, input, axis)};
      return axis + 1;
    case Type::Range: add_slice(map, index.range, input, axis); return axis + 1;
    case Type::NewAxis: map.shape.push_back(1); return axis;
    case Type::Ellipsis: break;
  }
  while (left_over-- > 0) map.keep(input, axis++);
  return axis;
}

void throw_bad_element_index(const Layout& layout, const std::int64_t* indices, std::size_t count) {
  check_element_index_count(layout.shape, count);
  for (std::size_t axis = 0; axis < count; ++axis) resolve_position(indices[axis], layout.shape, axis);
  throw InternalError("an index in range was refused");
}

NodeRef subscript(const Argument& operand, std::initializer_list<Subscript> indices) {
  const Shape& shape = operand.layout->shape;
  const auto count = [&](Type type) {
    return static_cast<std::size_t>(std::ranges::count(indices, type, &Subscript::type));
  };
  const std::size_t left_over =
      axes_left_over(shape, count(Type::Position) + count(Type::Range), count(Type::Ellipsis));
  const bool is_stored = operand.formula == nullptr && runtime::is_stored(*operand.slots[0].node);
  return is_stored ? window_for(*operand.slots[0].node, indices, left_over) : view_for(operand, indices, left_over);
}

NodeRef subscript_element(const Argument& operand, std::initializer_list<Subscript> indices) {
  check_element_index_count(operand.layout->shape, indices.size());
  return subscript(operand, indices);
}

}  // namespace weft::detail
