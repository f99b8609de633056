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

}  // namespace

NodeRef remap(const detail::Argument& input, const IndexMap& map) {
  const std::size_t rank = input.layout->shape.size();
  const auto has_edge = [](const AxisMap& read) { return read.edge != Edge::None; };
  if (input.formula == nullptr && is_stored(*input.slots[0].node) &&
      std::none_of(map.axes.begin(), map.axes.begin() + rank, has_edge)) {
    return remap_stored(*input.slots[0].node, map);
  }
  const NodeRef node = to_node(input);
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
