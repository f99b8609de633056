#include "mpi/reading.hpp"

#include <algorithm>
#include <utility>

#include <weft/manipulation.hpp>

#include "frontend/expression/along_axis.hpp"
#include "frontend/expression/primitives.hpp"
#include "graph/axis_groups.hpp"

namespace weft::mpi {
namespace {

using runtime::attributes_of;
using runtime::AxisMap;
using runtime::Edge;
using runtime::IndexMap;
using runtime::NodeKind;
using runtime::NodeRecord;
using runtime::record_of;

const Shape& shape_of_input(const NodeRecord& node, std::size_t input) { return node.inputs()[input]->layout->shape; }

std::int64_t start_of(const AxisMap& read) { return std::max<std::int64_t>(read.start, 0); }

/// A start may stay out only where the read still walks all of an axis.
void set_start(AxisMap& read, std::int64_t start, const Shape& result, std::int64_t extent) {
  const bool is_whole = start == 0 && (read.axis != AxisMap::absent ? result[read.axis] : 1) == extent;
  if (!is_whole || read.start != AxisMap::absent) read.start = start;
}

/// The position that a read with no edge has at the first index of a box.
std::int64_t first_position(const AxisMap& read, const Box& box) {
  return start_of(read) + (read.axis != AxisMap::absent ? read.step * box.start[read.axis] : 0) +
         (read.window != AxisMap::absent ? box.start[read.window] : 0);
}

Range positions_read(const AxisMap& read, const Box& box) {
  const std::int64_t first = first_position(read, box);
  const std::int64_t distance = read.axis != AxisMap::absent ? read.step * (box.shape[read.axis] - 1) : 0;
  const std::int64_t window = read.window != AxisMap::absent ? box.shape[read.window] : 1;
  return {first + std::min<std::int64_t>(distance, 0), first + std::max<std::int64_t>(distance, 0) + window};
}

/// Whether a read with an edge only shifts its axis, as those of pad and roll do, and the box has just some of that.
bool is_part_of_shift(const IndexMap& map, const AxisMap& read, const Box& box) {
  const auto shares_axis = [&](const AxisMap& other) { return other.axis == read.axis || other.window == read.axis; };
  return read.axis != AxisMap::absent && read.step == 1 && read.window == AxisMap::absent &&
         box.shape[read.axis] < map.shape[read.axis] && std::ranges::count_if(map.axes, shares_axis) == 1;
}

std::int64_t phase_of(const AxisMap& read, const Box& box, std::int64_t period) {
  return ((box.start[read.axis] - read.start) % period + period) % period;
}

/// Returns the positions that a part of a pad reads, and makes it a pad of just those. It may then compute more.
Range read_padded(AxisMap& read, std::int64_t extent, Box& computed) {
  const Range wanted{computed[read.axis].first - read.start, computed[read.axis].end - read.start};
  const std::int64_t before = std::max<std::int64_t>(-wanted.first, 0);
  const std::int64_t after = std::max<std::int64_t>(wanted.end - extent, 0);
  const auto mirrored = [&](std::int64_t width) {
    return read.edge == Edge::Nearest ? 0 : std::min(width, extent - 1);
  };
  const Range held{std::min(std::max<std::int64_t>(wanted.first, 0), extent - 1 - mirrored(after)),
                   std::max(std::min(wanted.end, extent), 1 + mirrored(before))};
  computed.set(read.axis, {held.first - before + read.start, held.end + after + read.start});
  read.start = before;
  if (before == 0 && after == 0) read = {.axis = read.axis};
  return held;
}

/// A View, or a Gather's source.
Reading read_view(const NodeRecord& node, const Box& box) {
  const Shape& extents = shape_of_input(node, 0);
  const IndexMap whole = map_of(node);
  Reading reading{box, {Box::whole(extents)}, whole};
  Box& computed = reading.computed;
  Box& input = reading.inputs[0];
  const std::span reads = std::span(reading.map->axes).first(extents.size());
  for (std::size_t axis = 0; axis < reads.size(); ++axis) {
    AxisMap& read = reads[axis];
    if (read.edge == Edge::None) continue;
    const bool is_part = is_part_of_shift(whole, read, box);
    if (is_part && read.edge != Edge::Wrap) {
      input.set(axis, read_padded(read, extents[axis], computed));
    } else if (is_part && box.shape[read.axis] < extents[axis]) {
      const std::int64_t phase = phase_of(read, box, extents[axis]);
      input.set(axis, {phase, phase + box.shape[read.axis]});
      read = {.axis = read.axis};
    } else {
      for (const std::int64_t named : {read.axis, std::int64_t{read.window}}) {
        if (named != AxisMap::absent) computed.set(named, {0, whole.shape[named]});
      }
    }
  }
  for (std::size_t axis = 0; axis < reads.size(); ++axis) {
    if (whole.axes[axis].edge != Edge::None || reads[axis].is_indexed) continue;
    input.set(axis, positions_read(reads[axis], computed));
    set_start(reads[axis], first_position(reads[axis], computed) - input.start[axis], computed.shape,
              input.shape[axis]);
  }
  reading.map->shape = computed.shape;
  for (const Node* index : node.inputs().subspan(1))
    reading.inputs.push_back(computed.broadcast_from(index->layout->shape));
  return reading;
}

Reading read_scatter(const NodeRecord& node, const Box& box) {
  Reading reading{box, {}, map_of(node)};
  const std::span reads = std::span(reading.map->axes).first(box.rank());
  Box domain = Box::whole(reading.map->shape);
  bool is_hit = true;
  for (std::size_t axis = 0; axis < reads.size(); ++axis) {
    const AxisMap& read = reads[axis];
    runtime::check(read.edge == Edge::None, "a scatter has an edge");
    if (read.is_indexed || read.window != AxisMap::absent) {
      reading.computed.set(axis, {0, node.layout->shape[axis]});
    } else if (read.axis == AxisMap::absent) {
      is_hit &= box[axis].contains(start_of(read));
    } else {
      domain.set(read.axis, meet(domain[read.axis], indices_into(box[axis], start_of(read), read.step)));
    }
  }
  if (!is_hit || domain.is_empty()) return {box, {box}};
  for (std::size_t axis = 0; axis < reads.size(); ++axis) {
    if (reads[axis].is_indexed) continue;
    set_start(reads[axis], first_position(reads[axis], domain) - reading.computed.start[axis], domain.shape,
              reading.computed.shape[axis]);
  }
  reading.map->shape = domain.shape;
  reading.inputs = {reading.computed};
  for (const Node* input : node.inputs().subspan(1))
    reading.inputs.push_back(domain.broadcast_from(input->layout->shape));
  return reading;
}

/// Calls `visit` with each group's first axis and its elements for each position on that, in the input and the result.
void for_each_axis_group(const NodeRecord& reshape, const auto& visit) {
  const Shape& from = shape_of_input(reshape, 0);
  const Shape& to = reshape.layout->shape;
  const auto inner = [](const Shape& shape, std::size_t first, std::size_t count) {
    return Box::whole(std::span(shape).subspan(first + 1, count - 1)).size();
  };
  for (std::size_t input = 0, output = 0; input < from.size() || output < to.size();) {
    const runtime::AxisGroup group = runtime::next_axis_group(from, input, to, output);
    if (group.inputs > 0 && group.outputs > 0)
      visit(input, inner(from, input, group.inputs), output, inner(to, output, group.outputs));
    input += group.inputs;
    output += group.outputs;
  }
}

/// Of each group of axes, it takes whole rows of the first on both sides.
Reading read_reshape(const NodeRecord& node, const Box& box) {
  Reading reading{Box::whole(node.layout->shape), {Box::whole(shape_of_input(node, 0))}};
  for_each_axis_group(
      node, [&](std::size_t input, std::int64_t input_row, std::size_t output, std::int64_t output_row) {
        reading.computed.set(output, box[output]);
        reading.inputs[0].set(
            input, {box[output].first * output_row / input_row, (box[output].end * output_row - 1) / input_row + 1});
      });
  return reading;
}

NodeRef reshaped_part(const NodeRecord& node, const Reading& reading, NodeRef input) {
  Box held, wanted;  // With one axis for each group.
  for_each_axis_group(node, [&](std::size_t from, std::int64_t input_row, std::size_t to, std::int64_t output_row) {
    const Range rows = reading.inputs[0][from], result_rows = reading.computed[to];
    held = held.with_new(held.rank(), {rows.first * input_row, rows.end * input_row});
    wanted = wanted.with_new(wanted.rank(), {result_rows.first * output_row, result_rows.end * output_row});
  });
  if (held != wanted) input = Part{detail::reshape_node(input, held.shape), held}[wanted];
  return detail::reshape_node(input, reading.computed.shape);
}

Reading read_concat(const NodeRecord& node, const Box& box) {
  const int axis = attributes_of<kind::Concat>(node).axis;
  Reading reading{box, {}};
  std::int64_t start = 0;
  for (const Node* piece : node.inputs()) {
    const std::int64_t extent = piece->layout->shape[axis];
    reading.inputs.push_back(box.with(axis, meet(Range{0, extent}, {box[axis].first - start, box[axis].end - start})));
    start += extent;
  }
  return reading;
}

Reading read_call(const NodeRecord& node, const Box& box) {
  const std::size_t batch = attributes_of<kind::Call>(node).axis;
  const auto in_batch = [&](const Shape& shape) {
    Box part = Box::whole(shape);
    for (std::size_t axis = 0; axis < std::min(batch, shape.size()); ++axis) part.set(axis, box[axis]);
    return part;
  };
  if (is_search(node)) return {box, {in_batch(shape_of_input(node, 0)), box}};
  Reading reading{in_batch(node.layout->shape), {}};
  for (const Node* input : node.inputs()) reading.inputs.push_back(in_batch(input->layout->shape));
  return reading;
}

Reading read_broadcast(const NodeRecord& node, const Box& computed, const Box& domain) {
  Reading reading{computed, {}};
  for (const Node* input : node.inputs()) reading.inputs.push_back(domain.broadcast_from(input->layout->shape));
  return reading;
}

}  // namespace

bool is_call_of(const Node& node, std::initializer_list<const CallDefinition*> builtins) {
  return record_of(node).kind == NodeKind::Call && record_of(node).input_count > 0 &&
         std::ranges::count(builtins, attributes_of<kind::Call>(node).callee.entry) > 0;
}

bool is_search(const Node& node) { return is_call_of(node, {&calls::search_left, &calls::search_right}); }

std::optional<Seam> seam_in(const Node& node, const Box& box) {
  const NodeRecord& record = record_of(node);
  if (record.kind != NodeKind::View && record.kind != NodeKind::Gather) return std::nullopt;
  const IndexMap map = runtime::map_of(node);
  for (std::size_t axis = 0; const std::int64_t extent : shape_of_input(record, 0)) {
    const AxisMap& read = map.axes[axis++];
    if (read.edge != Edge::Wrap || !is_part_of_shift(map, read, box) || box.shape[read.axis] >= extent) continue;
    const auto along = static_cast<std::size_t>(read.axis);
    const auto [first, end] = box[along];
    if (const std::int64_t cut = first + extent - phase_of(read, box, extent); cut < end)
      return Seam{along, box.with(along, {first, cut}), box.with(along, {cut, end})};
  }
  return std::nullopt;
}

Reading reading_of(const Node& node, const Box& box) {
  const NodeRecord& record = record_of(node);
  switch (record.kind) {
    case NodeKind::Constant:
    case NodeKind::Iota: return {Box::whole(node.layout->shape), {}};
    case NodeKind::Elementwise: return read_broadcast(record, box, box);
    case NodeKind::View:
    case NodeKind::Gather: return read_view(record, box);
    case NodeKind::Scatter: return read_scatter(record, box);
    case NodeKind::Reshape: return read_reshape(record, box);
    case NodeKind::Concat: return read_concat(record, box);
    case NodeKind::Call: return read_call(record, box);
    case NodeKind::Reduce: {
      const int axis = attributes_of<kind::Reduce>(node).axis;
      return read_broadcast(record, box, box.with_new(axis, {0, shape_of_input(record, 0)[axis]}));
    }
    case NodeKind::Scan: {
      const int axis = attributes_of<kind::Scan>(node).axis;
      const Box computed = box.with(axis, {0, node.layout->shape[axis]});
      return {computed, {computed}};
    }
    case NodeKind::Load:
    case NodeKind::Scalar:
    case NodeKind::Loop: break;
  }
  runtime::fail("a node has no rule for a part of it");
}

NodeRef node_for(const Node& node, const Reading& reading, Nodes inputs) {
  const NodeRecord& record = record_of(node);
  switch (record.kind) {
    case NodeKind::View: return runtime::remap(inputs[0], *reading.map);
    case NodeKind::Gather: return detail::make_gather(inputs[0], *reading.map, std::span(inputs).subspan(1));
    case NodeKind::Scatter:
      if (!reading.map) return inputs[0];
      return detail::make_scatter(static_cast<runtime::Update>(record.words().back()), inputs[0], *reading.map,
                                  std::span(inputs).subspan(2), inputs[1]);
    case NodeKind::Reshape: return reshaped_part(record, reading, inputs[0]);
    case NodeKind::Concat:
      std::erase_if(inputs, [](const NodeRef& piece) { return piece->layout->size == 0; });
      return inputs.size() == 1 ? inputs[0] : detail::make_concat(inputs, attributes_of<kind::Concat>(node).axis);
    case NodeKind::Load:
    case NodeKind::Scalar:
    case NodeKind::Constant:
    case NodeKind::Iota:
    case NodeKind::Elementwise:
    case NodeKind::Reduce:
    case NodeKind::Scan:
    case NodeKind::Call:
    case NodeKind::Loop: break;
  }
  std::vector<const Node*> pointers(inputs.size());
  std::ranges::transform(inputs, pointers.begin(), &NodeRef::get);
  return make_node(record.kind, node.dtype, runtime::row_major_layout(reading.computed.shape), pointers,
                   record.words());
}

}  // namespace weft::mpi
