#include "graph/index_map.hpp"

#include <algorithm>

namespace weft::runtime {
namespace {

NodeRef remap_stored(const Node& input, const IndexMap& map) {
  const Layout& layout = *input.layout;
  Strides strides;
  for (std::size_t axis = 0; axis < map.shape.size(); ++axis) strides.push_back(0);
  std::int64_t offset = 0;
  for (std::size_t axis = 0; axis < layout.shape.size(); ++axis) {
    const AxisMap& read = map.axes[axis];
    if (read.axis != AxisMap::absent) strides[read.axis] += read.step * layout.strides[axis];
    if (read.window != AxisMap::absent) strides[read.window] += layout.strides[axis];
    if (read.start != AxisMap::absent) offset += read.start * layout.strides[axis];
  }
  return window_on(input, strided_layout(map.shape, strides), offset);
}

bool is_identity(const IndexMap& map, const Shape& input) {
  for (std::int64_t axis = 0; const AxisMap& read : std::span(map.axes).first(input.size())) {
    if (read.axis != axis++ || read.step != 1 || read.edge != Edge::None || read.window != AxisMap::absent)
      return false;
  }
  return map.shape == input;
}

/// The last step's slice of a loop's states needs no stack, and a flip along the steps needs no pass. Otherwise null.
NodeRef remap_stack(const NodeRecord& stack, IndexMap map) {
  auto loop = attributes_of<kind::Loop>(stack);
  const Shape& shape = stack.layout->shape;
  const AxisMap read = map.axes[loop.axis];
  const std::int64_t count = shape[loop.axis];
  if (read.edge != Edge::None || read.window != AxisMap::absent) return {};
  if (read.axis != AxisMap::absent) {
    if (read.step != -1 || map.shape[read.axis] != count) return {};
    loop.is_flipped = !loop.is_flipped;
    map.axes[loop.axis] = {.axis = read.axis};
    const NodeRef flipped = make_lazy(loop, stack.dtype, LayoutRef::share(stack.layout), stack.inputs());
    return is_identity(map, shape) ? flipped : remap(flipped, map);
  }
  if (std::max<std::int64_t>(read.start, 0) != (loop.is_flipped ? 0 : count - 1)) return {};
  const NodeRecord& body = record_of(*stack.inputs()[0]);
  for (int k = 0; k < attributes_of<kind::Loop>(body).number; ++k) {
    if (body.inputs()[kind::Loop::next_input(k)] != stack.inputs()[1]) continue;
    const Node* const inputs[] = {&body, body.inputs()[kind::Loop::state_input(k)]};
    const NodeRef last =
        make_lazy(kind::Loop{graph::LoopRole::Last}, stack.dtype, LayoutRef::share(inputs[1]->layout), inputs);
    std::shift_left(map.axes.begin() + loop.axis, map.axes.end(), 1);
    return is_identity(map, last->layout->shape) ? last : remap(last, map);
  }
  return {};
}

}  // namespace

NodeRef remap(const detail::Argument& input, const IndexMap& map) {
  const std::size_t rank = input.layout->shape.size();
  const auto has_edge = [](const AxisMap& read) { return read.edge != Edge::None; };
  if (input.formula == nullptr && is_stored(*input.slots[0].node) &&
      std::none_of(map.axes.begin(), map.axes.begin() + rank, has_edge)) {
    return remap_stored(*input.slots[0].node, map);
  }
  const NodeRef node = to_node(input);
  if (has_role(*node, graph::LoopRole::Stack)) {
    if (NodeRef direct = remap_stack(record_of(*node), map); direct.get() != nullptr) return direct;
  }
  const Node* const inputs[] = {node.get()};
  return make_node(NodeKind::View, node->dtype, row_major_layout(map.shape), inputs, MapWords(map, rank).all());
}

IndexMap map_of(const Node& node) {
  const NodeRecord& record = record_of(node);
  IndexMap map{(record.kind == NodeKind::Scatter ? *record.inputs()[1] : node).layout->shape, {}};
  for (std::size_t axis = 0; axis < record.inputs()[0]->layout->shape.size(); ++axis)
    map.axes[axis] = read_words<AxisMap>(&record.words()[axis * words_in<AxisMap>]);
  return map;
}

MapWords::MapWords(const IndexMap& map, std::size_t rank) {
  for (AxisMap read : std::span(map.axes).first(rank)) {
    if (read.window != AxisMap::absent || read.edge != Edge::None) read.start = std::max<std::int64_t>(read.start, 0);
    write_words(read, &words_[count_]);
    count_ += words_in<AxisMap>;
  }
}

}  // namespace weft::runtime
