#include "codegen/rewrite/sort_networks.hpp"

#include <algorithm>
#include <limits>
#include <numeric>
#include <utility>

#include "codegen/rewrite/rebuild.hpp"
#include "runtime/calls/calls.hpp"

namespace weft::codegen {
namespace {

using graph::NodeId;
using graph::Op;

/// A stable sort compares every pair. A median need not be stable, and needs only some of a network's comparisons.
constexpr std::int64_t longest_sorted = 12, longest_ranked = 8, longest_median = 64;

bool gives_values(const graph::Node& node) { return node.is(calls::sort) || node.is(calls::sort_descending); }

bool is_descending(const graph::Node& node) {
  return node.is(calls::sort_descending) || node.is(calls::argsort_descending) || node.is(calls::arg_largest);
}

bool has_short_rows(const graph::Graph& graph, const graph::Node& node) {
  const bool ranks = node.is(calls::argsort) || node.is(calls::arg_smallest) || is_descending(node);
  const std::int64_t longest = gives_values(node)       ? longest_sorted
                               : node.is(calls::middle) ? longest_median
                               : ranks                  ? longest_ranked
                                                        : 0;
  if (longest == 0) return false;
  const graph::Dims& shape = graph[node.inputs[0]].shape;
  return std::ssize(shape) == node.axis() + 1 && shape.size() == node.shape.size() && !shape.back().is_symbol &&
         shape.back().value <= longest;
}

/// One row, as a node for each of its elements.
class Network {
 public:
  Network(graph::GraphBuilder& builder, graph::Node call)
      : builder_(builder), call_(std::move(call)), dtype_(builder[call_.inputs[0]].dtype) {
    graph::Node element{kind::View(), dtype_, {call_.shape.begin(), call_.shape.end() - 1}, {call_.inputs[0]}};
    std::vector<graph::AxisRead>& reads = element.as<kind::View>().reads;
    for (int axis = 0; axis < call_.axis(); ++axis) reads.push_back({.axis = axis});
    reads.emplace_back();
    const std::int64_t length = builder[call_.inputs[0]].shape.back().value;
    for (; reads.back().offset < length; ++reads.back().offset) values_.push_back(builder.add(element));
  }

  NodeId median() && {
    NodeId has_nan = builder_.constant(DType::Bool, 0);
    for (const NodeId value : is_float(dtype_) ? values_ : std::vector<NodeId>())
      has_nan = test(Op::LogicalOr, has_nan, test(Op::NotEqual, value, value));
    merge_exchange(false);
    std::vector<NodeId> middle = {values_[(values_.size() - 1) / 2], values_[values_.size() / 2]};
    if (!is_float(dtype_)) return as_row(middle);
    const NodeId nan = builder_.constant(dtype_, dtype_ == DType::Float32
                                                     ? runtime::bits_of(std::numeric_limits<float>::quiet_NaN())
                                                     : runtime::bits_of(std::numeric_limits<double>::quiet_NaN()));
    for (NodeId& value : middle)  // The Call gives +0 for either zero.
      value = select(has_nan, nan, builder_.apply(Op::Add, dtype_, {value, builder_.constant(dtype_, 0)}));
    return as_row(middle);
  }

  NodeId sorted() && {
    if (gives_values(call_) && !is_float(dtype_)) {
      merge_exchange(is_descending(call_));
      return as_row(values_);
    }
    std::vector<NodeId> positions;
    while (positions.size() < values_.size()) positions.push_back(builder_.constant(DType::Int64, positions.size()));
    // Only neighbours change places, so equal elements keep their order.
    for (std::size_t round = 0; round < values_.size(); ++round) {
      for (std::size_t i = round % 2; i + 1 < values_.size(); i += 2) {
        const NodeId swaps = is_out_of_order(values_[i], values_[i + 1]);
        for (std::vector<NodeId>* const row : {&values_, &positions}) {
          const NodeId first = std::exchange((*row)[i], select(swaps, (*row)[i + 1], (*row)[i]));
          (*row)[i + 1] = select(swaps, first, (*row)[i + 1]);
        }
      }
    }
    return as_row(gives_values(call_) ? values_ : positions);
  }

 private:
  NodeId test(Op op, NodeId a, NodeId b) { return builder_.apply(op, DType::Bool, {a, b}); }
  NodeId select(NodeId condition, NodeId a, NodeId b) {
    return builder_.apply(Op::Where, builder_[a].dtype, {condition, a, b});
  }

  /// NaN comes last in either direction.
  NodeId is_out_of_order(NodeId first, NodeId second) {
    const auto [low, high] = is_descending(call_) ? std::pair(second, first) : std::pair(first, second);
    if (!is_float(dtype_)) return test(Op::Less, high, low);
    return test(Op::LogicalAnd, builder_.apply(Op::LogicalNot, DType::Bool, {test(Op::LessEqual, low, high)}),
                test(Op::Equal, second, second));
  }

  /// Batcher's sort, for any length. It is not stable, and a NaN spoils it.
  void merge_exchange(bool descending) {
    std::pair ops = is_float(dtype_) ? std::pair(Op::PickLess, Op::PickGreater) : std::pair(Op::Minimum, Op::Maximum);
    if (descending) std::swap(ops.first, ops.second);
    const std::size_t count = values_.size();
    for (std::size_t run = 1; run < count; run *= 2) {
      for (std::size_t gap = run; gap > 0; gap /= 2) {
        for (std::size_t i = gap % run; i + gap < count; ++i) {
          const bool is_lower_of_pair = (i - gap % run) / gap % 2 == 0;
          if (!is_lower_of_pair || i / (2 * run) != (i + gap) / (2 * run)) continue;
          const std::vector<NodeId> pair = {values_[i], values_[i + gap]};
          values_[i] = builder_.apply(ops.first, dtype_, pair);
          values_[i + gap] = builder_.apply(ops.second, dtype_, pair);
        }
      }
    }
  }

  /// The Call's result, whose rows hold the first of these.
  NodeId as_row(std::vector<NodeId> items) {
    const graph::Dim length = call_.shape.back();
    if (!length.is_symbol) items.resize(static_cast<std::size_t>(length.value));
    const auto stretched = [&](NodeId item) {
      std::vector<int> axes(builder_[item].shape.size());
      std::iota(axes.begin(), axes.end(), 0);
      return add_view(builder_, item, axes, call_.shape);
    };
    const NodeId iota = builder_.cast(builder_.add({kind::Iota(), DType::Int64, {length}}), DType::UInt8);
    const NodeId position = add_view(builder_, iota, {call_.axis()}, call_.shape);
    NodeId row = stretched(items[0]);
    for (std::size_t i = 1; i < items.size(); ++i) {
      if (items[i] != items[i - 1])
        row = select(test(Op::Less, position, builder_.constant(DType::UInt8, i)), row, stretched(items[i]));
    }
    return row;
  }

  graph::GraphBuilder& builder_;
  graph::Node call_;
  DType dtype_;
  std::vector<NodeId> values_;
};

}  // namespace

std::vector<NodeId> use_sort_networks(SizedGraph& sized) {
  const graph::Graph& graph = sized.graph;
  std::vector<NodeId> rows;
  if (std::ranges::none_of(graph.nodes, [&](const graph::Node& node) { return has_short_rows(graph, node); }))
    return rows;
  const auto replace = [&](graph::GraphBuilder& builder, NodeId id, graph::Node node, const auto&) {
    if (!has_short_rows(graph, graph[id])) return builder.add(std::move(node));
    if (node.is(calls::middle)) return Network(builder, std::move(node)).median();
    return rows.emplace_back(Network(builder, std::move(node)).sorted());
  };
  sized.graph = rebuilt(graph, replace, &rows);
  return rows;
}

}  // namespace weft::codegen
