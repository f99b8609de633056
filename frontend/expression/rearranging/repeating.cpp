#include <algorithm>
#include <array>
#include <span>

#include <fmt/format.h>

#include <weft/detail/runtime.hpp>
#include <weft/error.hpp>
#include <weft/repeating.hpp>
#include <weft/sorting.hpp>

#include "frontend/expression/along_axis.hpp"
#include "frontend/expression/creating/sequence.hpp"
#include "frontend/expression/primitives.hpp"
#include "runtime/dispatch/transfer.hpp"

namespace weft::detail {
namespace {

using runtime::IndexMap;
using runtime::remap;

/// A new axis of `count` copies follows `axis`, and the two are merged.
NodeRef repeat_evenly(const NodeRef& x, std::size_t axis, std::int64_t count) {
  Shape shape = x->layout->shape;
  IndexMap map;
  for (std::size_t kept = 0; kept < shape.size(); ++kept) {
    map.keep(shape, kept);
    if (kept == axis) map.shape.push_back(count);
  }
  const NodeRef copies = remap(x, map);  // Refuses a size that overflows.
  shape[axis] *= count;
  return reshape_node(copies, shape);
}

std::int64_t total_of(std::span<const std::int64_t> counts) {
  std::int64_t total = 0;
  for (const std::int64_t count : counts) {
    if (__builtin_add_overflow(total, count, &total)) {
      throw ShapeError("repeat: the sum of the counts overflows the limit of 63 bits");
    }
  }
  return total;
}

/// A vector in which each position of `counts` stands that many times.
NodeRef repeated_positions(std::span<const std::int64_t> counts, std::int64_t total) {
  NodeRef positions = allocate(DType::Int64, total);
  auto* next = static_cast<std::int64_t*>(runtime::data_of(*positions));
  const std::int64_t* const end = next + total;
  for (std::int64_t position = 0; const std::int64_t count : counts) {
    // Writing too many, which later ones overwrite, saves a mispredicted loop for each small count.
    constexpr std::int64_t few = 4;
    if (count <= few && end - next >= few) {
      std::fill_n(next, few, position);
    } else {
      std::fill_n(next, count, position);
    }
    next += count;
    ++position;
  }
  return positions;
}

/// The same for counts on a GPU. It is found at once, as the counts may change later.
NodeRef repeated_positions_on_gpu(const NodeRef& counts, std::int64_t total) {
  const NodeRef ends = make_scan(runtime::Reducer::Sum, counts, 0);
  return copy_to(device_of(*counts), make_search(ends, make_iota(total), Side::right, nullptr), Site());
}

NodeRef repeat_unevenly(const NodeRef& x, std::size_t axis, const NodeRef& positions) {
  IndexMap map = whole_map(x->layout->shape);
  map.shape[axis] = positions->layout->size;
  map.axes[axis] = {.is_indexed = true};
  IndexMap along{map.shape, {}};
  along.axes[0].axis = static_cast<std::int64_t>(axis);
  return make_gather(x, map, std::array{remap(positions, along)});
}

}  // namespace

NodeRef tile_node(const Argument& x, const Shape& repetitions) {
  if (std::ranges::any_of(repetitions, [](std::int64_t count) { return count < 0; })) {
    throw ShapeError(fmt::format("tile: the repetitions {} have a negative count", to_string(repetitions)));
  }
  const Shape& shape = x.layout->shape;
  const std::size_t rank = std::max(shape.size(), repetitions.size());
  const bool is_crowded = shape.size() + repetitions.size() > max_rank;
  // An axis of copies goes before each axis, and the two are merged. Both lists end with the last axis.
  IndexMap map;
  for (std::size_t back = rank; back > 0; --back) {
    if (back <= repetitions.size()) {
      const std::int64_t count = repetitions[repetitions.size() - back];
      if (count != 1 || !is_crowded) map.shape.push_back(count);
    }
    if (back <= shape.size()) map.keep(shape, shape.size() - back);
  }
  const NodeRef copies = remap(x, map);  // Refuses a size that overflows.
  const auto from_end = [](const Shape& list, std::size_t back) {
    return back <= list.size() ? list[list.size() - back] : 1;
  };
  Shape tiled;
  for (std::size_t back = rank; back > 0; --back) tiled.push_back(from_end(shape, back) * from_end(repetitions, back));
  return reshape_node(copies, tiled);
}

NodeRef repeat_node(const Argument& x, const CountOrList& counts, Bound axis) {
  const NodeRef source = axis.given ? to_node(x) : flattened(x);
  const Shape& shape = source->layout->shape;
  const std::size_t position = runtime::resolve_axis("repeat", axis.value, shape);
  const NodeRef stored = counts.read("repeat");
  const Device device = device_of(*stored);
  const NodeRef on_host = runtime::brought_to_host(stored);
  const std::span<const std::int64_t> values = integers_in(on_host);
  for (const std::int64_t count : values) {
    if (count < 0) throw ShapeError(fmt::format("repeat: the count {} is negative", count));
  }
  if (values.size() == 1) return repeat_evenly(runtime::bound_to(device, source), position, values.front());
  if (std::ssize(values) != shape[position]) {
    throw ShapeError(
        fmt::format("repeat: {} counts do not fit axis {} of shape {}", values.size(), position, to_string(shape)));
  }
  const std::int64_t total = total_of(values);
  const bool stays_on_gpu = !device.is_cpu() && runtime::home_of(*source).value_or(device) == device;
  return repeat_unevenly(
      source, position,
      stays_on_gpu ? repeated_positions_on_gpu(stored, total) : as_literal(repeated_positions(values, total)));
}

Shape common_shape(std::initializer_list<const Shape*> shapes) {
  Shape common;
  for (const Shape* shape : shapes) {
    if (std::ranges::any_of(*shape, [](std::int64_t extent) { return extent < 0; })) {
      throw ShapeError(fmt::format("broadcast_shapes: shape {} has a negative extent", to_string(*shape)));
    }
    common = runtime::broadcast_shapes("broadcast_shapes", common, *shape);
  }
  return common;
}

Nodes broadcast_nodes(Nodes arrays) {
  Shape common;
  for (const NodeRef& array : arrays) {
    common = runtime::broadcast_shapes("broadcast_arrays", common, array->layout->shape);
  }
  for (NodeRef& array : arrays) array = broadcast_node(array, common);
  return arrays;
}

Nodes grid_nodes(Nodes vectors, Indexing indexing) {
  IndexMap map;
  for (const NodeRef& vector : vectors) {
    const Shape& shape = vector->layout->shape;
    if (shape.size() != 1) throw ShapeError(fmt::format("meshgrid: expected vectors, got shape {}", to_string(shape)));
    map.shape.push_back(shape.front());
  }
  const bool is_swapped = indexing == Indexing::xy && vectors.size() > 1;
  if (is_swapped) std::swap(map.shape[0], map.shape[1]);
  for (std::int64_t axis = 0; NodeRef & vector : vectors) {
    map.axes[0].axis = is_swapped && axis < 2 ? 1 - axis : axis;
    vector = remap(vector, map);
    ++axis;
  }
  return vectors;
}

}  // namespace weft::detail
