// The kinds that have no inputs.

#include "graph/kinds/rules.hpp"

namespace weft::kind {

void Load::spell(Spelling& text) { text.memory(memory); }
void Load::join_axes(const Graph& /*graph*/, NodeId /*self*/, const JoinAxes& /*join*/) const {}

void Load::verify(const Graph& graph, const Node& node) const {
  check(is_below(memory.address, graph.slot_count), "a slot is out of range");
  check(memory.strides.size() == node.shape.size(), "strides and extents differ in number");
  check(node.shape.empty() || !memory.strides.back().is_dense, "the last stride is dense");
  for (const graph::Stride& stride : memory.strides) verify_dim(graph, stride.dim);
}

void Load::verify_exact(const Graph& /*graph*/, const Node& node) const {
  std::int64_t room = most_bytes / size_of(node.dtype) - 1;
  for (std::size_t axis = 0; axis < node.shape.size(); ++axis) {
    require(!memory.strides[axis].is_dense, "a stride is not a number");
    require(memory.strides[axis].dim.value >= -most_bytes, "a size or an offset overflows");
    room -= reach_of(node.shape[axis], memory.strides[axis].dim);
    require(room >= 0, "a size or an offset overflows");
  }
}

void Scalar::spell(Spelling& text) { text.marked(" $", slot); }
void Scalar::join_axes(const Graph& /*graph*/, NodeId /*self*/, const JoinAxes& /*join*/) const {}

void Scalar::verify(const Graph& graph, const Node& node) const {
  check(node.shape.empty(), "a scalar has axes");
  check(is_below(slot, graph.slot_count), "a slot is out of range");
}

void Scalar::verify_exact(const Graph& /*graph*/, const Node& node) const {
  require(!is_complex(node.dtype), "a scalar is complex");
}

void Constant::spell(Spelling& text) { text.hexadecimal(bits); }
void Constant::join_axes(const Graph& /*graph*/, NodeId /*self*/, const JoinAxes& /*join*/) const {}
void Constant::verify(const Graph& /*graph*/, const Node& node) const {
  check(node.shape.empty(), "a constant has axes");
}

void Constant::verify_exact(const Graph& /*graph*/, const Node& node) const {
  // The only complex constant is zero.
  const int width = is_complex(node.dtype) ? 0 : node.dtype == DType::Bool ? 1 : 8 * size_of(node.dtype);
  require(width == 64 || bits >> width == 0, "a constant does not fit its dtype");
}

void Iota::spell(Spelling& /*text*/) {}
void Iota::join_axes(const Graph& /*graph*/, NodeId /*self*/, const JoinAxes& /*join*/) const {}
void Iota::verify_exact(const Graph& /*graph*/, const Node& /*node*/) const {}

void Iota::verify(const Graph& /*graph*/, const Node& node) const {
  check(node.shape.size() == 1 && node.dtype == DType::Int64, "an iota is no int64 vector");
}

}  // namespace weft::kind
