#include "runtime/interpreter/rearrange.hpp"

#include <algorithm>
#include <cstring>

#include "core/storage/strided_copy.hpp"
#include "graph/math/evaluate.hpp"

namespace weft::runtime {
namespace {

using graph::absent;
using graph::AxisRead;

std::int64_t start_of(const AxisRead& read, std::span<const std::uint64_t> arguments) {
  return read.offset + (read.start != absent ? static_cast<std::int64_t>(arguments[read.start]) : 0);
}

std::int64_t within(std::int64_t extent, Edge edge, std::int64_t start, std::int64_t steps) {
  const auto phase_in = [&](std::int64_t period) {
    const std::int64_t phase = (steps - start) % period;
    return phase < 0 ? phase + period : phase;
  };
  const auto mirrored = [&](std::int64_t period, std::int64_t twice_the_mirror) {
    return std::min(phase_in(period), twice_the_mirror - phase_in(period));
  };
  switch (edge) {
    case Edge::None: return start + steps;
    case Edge::Nearest: return std::clamp<std::int64_t>(steps - start, 0, extent - 1);
    case Edge::Reflect: return mirrored(2 * extent - 2, 2 * extent - 2);
    case Edge::Symmetric: return mirrored(2 * extent, 2 * extent - 1);
    case Edge::Wrap: break;
  }
  return phase_in(extent);
}

/// The element of `array` that the node's reads name at a position of its domain.
std::byte* element_read(const graph::Node& node, const Array& array, std::span<const Array> indices,
                        std::span<const std::uint64_t> arguments, const Shape& position) {
  std::int64_t offset = 0;
  auto next_indices = indices.begin();
  for (std::size_t axis = 0; axis < node.reads().size(); ++axis) {
    const AxisRead& read = node.reads()[axis];
    const std::int64_t extent = array.shape[axis];
    std::int64_t index = 0;
    if (read.is_indexed) {
      std::memcpy(&index, next_indices->element(next_indices->offset_of(position)), sizeof index);
      if (index < 0 || index >= extent) index = extent - 1;
      ++next_indices;
    } else {
      const std::int64_t steps = (read.axis != absent ? read.step.value * position[read.axis] : 0) +
                                 (read.window != absent ? position[read.window] : 0);
      index = within(extent, read.edge, start_of(read, arguments), steps);
    }
    offset += index * array.strides[axis];
  }
  return array.element(offset);
}

Array window_on(const Array& input, const graph::Node& node, std::span<const std::uint64_t> arguments) {
  Array view = input;
  view.shape = shape_of(node.shape);
  view.strides = zero_strides(view.shape);
  for (std::size_t axis = 0; axis < node.reads().size(); ++axis) {
    const AxisRead& read = node.reads()[axis];
    if (read.axis != absent) view.strides[read.axis] += read.step.value * input.strides[axis];
    if (read.window != absent) view.strides[read.window] += input.strides[axis];
    view.data = view.element(start_of(read, arguments) * input.strides[axis]);
  }
  return view;
}

}  // namespace

Array gather(const graph::Node& node, std::span<const Array> inputs, std::span<const std::uint64_t> arguments) {
  const auto is_strided = [](const AxisRead& read) { return !read.is_indexed && read.edge == Edge::None; };
  if (std::ranges::all_of(node.reads(), is_strided)) return window_on(inputs[0], node, arguments);
  Array result = Array::allocate(node.dtype, shape_of(node.shape));
  std::byte* next = result.data;
  for_each_position(result.shape, [&](const Shape& position) {
    next =
        std::copy_n(element_read(node, inputs[0], inputs.subspan(1), arguments, position), size_of(node.dtype), next);
  });
  return result;
}

Array scatter(const graph::Node& node, std::span<const Array> inputs, std::span<const std::uint64_t> arguments,
              bool has_fma) {
  Array result = inputs[0].copy();
  const Array& values = inputs[1];
  for_each_position(values.shape, [&](const Shape& position) {
    std::byte* const updated = element_read(node, result, inputs.subspan(2), arguments, position);
    const void* value = values.element(values.offset_of(position));
    alignas(double) std::byte sum[sizeof(double)];
    if (node.as<kind::Scatter>().update == Update::Add) {
      const void* const terms[] = {updated, value};
      math::evaluate({graph::Op::Add, node.dtype, node.dtype}, has_fma, terms, sum, 1);
      value = sum;
    }
    std::memcpy(updated, value, static_cast<std::size_t>(size_of(node.dtype)));
  });
  return result;
}

Array concat(const graph::Node& node, std::span<const Array> inputs) {
  Array result = Array::allocate(node.dtype, shape_of(node.shape));
  std::int64_t start = 0;
  for (const Array& piece : inputs) {
    strided_copy(piece.shape, size_of(node.dtype), piece.data, piece.strides,
                 result.element(start * result.strides[node.axis()]), result.strides);
    start += piece.shape[node.axis()];
  }
  return result;
}

}  // namespace weft::runtime
