#include "graph/generalize.hpp"

#include <cstdlib>
#include <numeric>

namespace weft::graph {
namespace {

/// The sets of axes, over all nodes, whose extents must be equal.
class EqualExtents {
 public:
  explicit EqualExtents(const Graph& graph) {
    for (const Node& node : graph.nodes) {
      first_axis_.push_back(parent_.size());
      parent_.resize(parent_.size() + node.shape.size());
    }
    std::iota(parent_.begin(), parent_.end(), 0);
    const JoinAxes join_axes = std::bind_front(&EqualExtents::join, this);
    for (NodeId id = 0; id < graph.size(); ++id)
      std::visit([&](const auto& kind) { kind.join_axes(graph, id, join_axes); }, graph[id].attributes);
  }

  [[nodiscard]] std::size_t size() const { return parent_.size(); }

  std::size_t set_of(NodeId node, std::size_t axis) {
    std::size_t member = first_axis_[node] + axis;
    while (parent_[member] != member) member = parent_[member] = parent_[parent_[member]];
    return member;
  }

 private:
  void join(NodeId a, std::size_t a_axis, NodeId b, std::size_t b_axis) {
    const std::size_t root = set_of(b, b_axis);
    parent_[set_of(a, a_axis)] = root;
  }

  std::vector<std::size_t> first_axis_;
  std::vector<std::size_t> parent_;
};

class Generalizer {
 public:
  Generalizer(const Graph& exact, Assume assume) : exact_(exact), assume_(assume), sets_(exact), dims_(sets_.size()) {}

  Generic run() {
    Graph graph = exact_;
    find_broadcast_axes();
    for (NodeId id = 0; id < graph.size(); ++id) {
      Node& node = graph[id];
      if (node.kind() == NodeKind::Load) generalize_strides(node.as<kind::Load>().memory, exact_[id].shape);
      for (AxisRead& read : node.reads()) {
        if (read.axis == absent || read.start == absent) continue;
        if (std::abs(read.step.value) != 1 || assume_ == Assume::Nothing) read.step = new_symbol(read.step);
      }
      for (std::size_t axis = 0; axis < node.shape.size(); ++axis) {
        Dim& dim = dims_[sets_.set_of(id, axis)];
        if (dim == Dim{}) dim = new_symbol(node.shape[axis]);
        node.shape[axis] = dim;
      }
    }
    for (Result& result : graph.results) generalize_strides(result.memory, exact_[result.node].shape);
    graph.symbol_count = static_cast<int>(symbols_.size());
    return {std::move(graph), std::move(symbols_)};
  }

 private:
  Dim new_symbol(Dim constant) {
    symbols_.push_back(constant.value);
    return Dim::symbol(static_cast<int>(symbols_.size()) - 1);
  }

  /// An axis that is stretched or squeezed keeps its extent of 1: a symbol never broadcasts.
  void find_broadcast_axes() {
    for (const Node& node : exact_.nodes) {
      for (std::size_t axis = 0; axis < node.reads().size(); ++axis) {
        if (node.reads()[axis].is_dropped()) dims_[sets_.set_of(node.inputs[0], axis)] = Dim{1};
      }
    }
  }

  void generalize_strides(Memory& memory, const Dims& shape) {
    std::int64_t dense = 0;
    for (std::size_t axis = shape.size(); axis-- > 0;) {
      Stride& stride = memory.strides[axis];
      const std::int64_t value = stride.dim.value;
      if (assume_ == Assume::Order && value == dense && value != 0) {
        stride = {.dim = {}, .is_dense = true};
      } else if (assume_ == Assume::Nothing || std::abs(value) > 1) {
        stride.dim = new_symbol(stride.dim);
      }
      if (__builtin_mul_overflow(value, shape[axis].value, &dense)) dense = 0;
    }
  }

  const Graph& exact_;
  Assume assume_;
  EqualExtents sets_;
  Dims dims_;  ///< By set. An extent of 0 marks one that has no symbol yet.
  std::vector<std::int64_t> symbols_;
};

}  // namespace

Generic generalize(const Graph& exact, Assume assume) { return Generalizer(exact, assume).run(); }

void for_each_dim(Graph& graph, const std::function<void(Dim&)>& visit) {
  for (Node& node : graph.nodes) {
    for (Dim& extent : node.shape) visit(extent);
    for (Stride& stride : node.strides()) visit(stride.dim);
    for (AxisRead& read : node.reads()) visit(read.step);
  }
  for (Result& result : graph.results) {
    for (Stride& stride : result.memory.strides) visit(stride.dim);
  }
}

Graph instantiate(Graph graph, const std::vector<std::int64_t>& symbols) {
  for_each_dim(graph, [&](Dim& dim) { dim = {dim.is_symbol ? symbols[dim.value] : dim.value}; });
  const auto spell_out = [](std::span<Stride> strides, const Dims& shape) {
    for (std::size_t axis = strides.size(); axis-- > 0;) {
      if (strides[axis].is_dense) strides[axis] = {{strides[axis + 1].dim.value * shape[axis + 1].value}};
    }
  };
  for (Node& node : graph.nodes) spell_out(node.strides(), node.shape);
  for (Result& result : graph.results) spell_out(result.memory.strides, graph[result.node].shape);
  graph.symbol_count = 0;
  graph.assumed = {};
  return graph;
}

}  // namespace weft::graph
