#include "codegen/rewrite/split_reductions.hpp"

#include <algorithm>
#include <utility>

#include "graph/reduction_order.hpp"

namespace weft::codegen {
namespace {

using graph::Node;
using graph::NodeId;
using graph::NodeKind;
using graph::Op;
using graph::ReducePart;
using graph::Reducer;

constexpr std::int64_t longest_unrolled = 8;
/// Unrolling copies all that is inlined into the reduction, so it stops at about this many nodes.
constexpr std::int64_t most_unrolled_nodes = 160;

class Splitter {
 public:
  explicit Splitter(SizedGraph& sized) : sized_(sized) {}

  graph::Graph run() && {
    std::vector<NodeId> renamed;
    for (Node node : sized_.graph.nodes) {
      for (NodeId& input : node.inputs) input = renamed[input];
      renamed.push_back(node.kind() == NodeKind::Reduce ? rewrite(std::move(node)) : builder_.add(std::move(node)));
    }
    std::vector<graph::Result> results = sized_.graph.results;
    for (graph::Result& result : results) result.node = renamed[result.node];
    return std::move(builder_).finish(std::move(results), sized_.graph.slot_count,
                                      static_cast<int>(sized_.symbols.size()));
  }

 private:
  /// The nodes that would be copied with this one. An operand that is also a target counts as too many: a reduction
  /// that is a stage reads it before it is written, and an inlined one would force a temporary.
  std::int64_t inlined_nodes(NodeId id) {
    for (auto next = static_cast<NodeId>(inlined_.size()); next <= id; ++next) {
      const Node& node = builder_[next];
      std::int64_t count = sized_.is_overwritten(node) ? most_unrolled_nodes : node.kind() == NodeKind::View ? 0 : 1;
      for (std::size_t i = 0; i < node.inputs.size() && node.kind() != NodeKind::Reduce; ++i) {
        if (i == 0 || node.inputs[i] != node.inputs[i - 1]) count += inlined_[node.inputs[i]];
      }
      inlined_.push_back(std::min(count, most_unrolled_nodes));
    }
    return inlined_[id];
  }

  /// Whether a view repeats its input along some axis on which the other factor's does not.
  [[nodiscard]] static bool has_axis_apart(const Node& view, const Node& other) {
    const auto walks = [](const Node& node, int axis) {
      return node.kind() != NodeKind::View || std::ranges::count(node.reads(), axis, &graph::AxisRead::axis) > 0;
    };
    for (int axis = 0; axis < std::ssize(view.shape); ++axis) {
      if (!walks(view, axis) && walks(other, axis)) return true;
    }
    return false;
  }

  /// Integers may be added in any order, so their sum of products over all pairs is a matrix product. That of floats
  /// would round otherwise.
  void take_as_product(Node& node) const {
    const Node& input = builder_[node.inputs[0]];
    if (!node.is(Reducer::Sum) || !is_integer(node.dtype) || !input.is(Op::Multiply)) return;
    const Node& a = builder_[input.inputs[0]];
    const Node& b = builder_[input.inputs[1]];
    if (a.shape != b.shape || !has_axis_apart(a, b) || !has_axis_apart(b, a)) return;
    node.as<kind::Reduce>().reducer = Reducer::Dot;
    node.inputs = input.inputs;
  }

  NodeId rewrite(Node node) {
    auto& reduce = node.as<kind::Reduce>();
    // Each block would get a softmax of its own.
    if (reduce.method == graph::DotMethod::Attention) return builder_.add(std::move(node));
    const graph::Dim length = builder_[node.inputs[0]].shape[node.axis()];
    if (length.is_symbol || length.value > longest_unrolled) take_as_product(node);
    const bool is_dot = node.is(Reducer::Dot);
    if (!is_dot && !length.is_symbol && length.value <= longest_unrolled &&
        length.value * inlined_nodes(node.inputs[0]) <= most_unrolled_nodes) {
      return finds_position(reduce.reducer) ? unroll_search(node, length.value) : unroll(node, length.value);
    }
    const std::int64_t block_length = block_length_for(reduce.reducer, builder_[node.inputs[0]].dtype);
    if (reduce.is_large || sized_.index_of(length).upper_bound().value_or(INT64_MAX) <= block_length)
      return add_block(std::move(node));

    Node blocks = node;
    blocks.as<kind::Reduce>().part = ReducePart::Blocks;
    blocks.shape.insert(blocks.shape.begin() + node.axis(),
                        sized_.dim_of(ceil_divide(sized_.index_of(length), block_length)));
    reduce.part = ReducePart::Totals;
    node.inputs = {add_block(blocks)};
    if (is_dot) reduce.reducer = Reducer::Sum;
    reduce.method = graph::DotMethod::Chains;
    if (finds_position(reduce.reducer)) {  // The blocks' extremes compete, with their positions as labels.
      blocks.as<kind::Reduce>().reducer = node.is(Reducer::ArgMin) ? Reducer::Min : Reducer::Max;
      blocks.inputs.resize(1);
      blocks.dtype = builder_[blocks.inputs[0]].dtype;
      node.inputs.insert(node.inputs.begin(), builder_.add(std::move(blocks)));
    }
    return builder_.add(std::move(node));
  }

  /// One block of narrow integers cannot overflow a narrow sum, and more of those fit a vector.
  NodeId add_block(Node node) {
    const Node& input = builder_[node.inputs[0]];
    const bool is_widened = input.is(Op::Cast) && size_of(input.dtype) == 8 && is_integer(input.dtype) &&
                            !is_float(builder_[input.inputs[0]].dtype) && size_of(builder_[input.inputs[0]].dtype) <= 2;
    if (!node.is(Reducer::Sum) || !is_widened) return builder_.add(std::move(node));
    const NodeId narrow = input.inputs[0];
    const DType wide = std::exchange(node.dtype, builder_[narrow].dtype == DType::Bool ? DType::Int16 : DType::Int32);
    node.inputs = {builder_.cast(narrow, node.dtype)};
    return builder_.cast(builder_.add(std::move(node)), wide);
  }

  /// The input at position `k` of the reduced axis.
  NodeId element(const Node& reduction, NodeId input, std::int64_t k) {
    Node view{.attributes = kind::View(), .dtype = builder_[input].dtype, .shape = reduction.shape, .inputs = {input}};
    for (int axis = 0; axis < std::ssize(view.shape); ++axis) view.as<kind::View>().reads.push_back({.axis = axis});
    view.as<kind::View>().reads.insert(view.as<kind::View>().reads.begin() + reduction.axis(), {.offset = k});
    return builder_.add(std::move(view));
  }

  [[nodiscard]] bool is_square(const Node& node) const {
    return node.is(Op::Square) || (node.is(Op::Multiply) && node.inputs[0] == node.inputs[1]);
  }

  NodeId unroll(const Node& node, std::int64_t length) {
    NodeId total = element(node, node.inputs[0], 0);
    // A sum starts from +0, which changes only a first element of -0. No square is that.
    if (node.is(Reducer::Sum) && is_float(node.dtype) && !is_square(builder_[node.inputs[0]])) {
      total = builder_.apply(Op::Add, node.dtype, {builder_.constant(node.dtype, 0), total});
    }
    for (std::int64_t k = 1; k < length; ++k) {
      total = builder_.apply(combining_op(node.as<kind::Reduce>().reducer), node.dtype,
                             {total, element(node, node.inputs[0], k)});
    }
    return total;
  }

  NodeId unroll_search(const Node& node, std::int64_t length) {
    const auto label = [&](std::int64_t k) {
      if (node.inputs.size() > 1) return element(node, node.inputs[1], k);
      const NodeId position = builder_.constant(DType::Int64, static_cast<std::uint64_t>(k));
      return builder_.add(
          {.attributes = kind::View(), .dtype = DType::Int64, .shape = node.shape, .inputs = {position}});
    };
    NodeId best = element(node, node.inputs[0], 0);
    NodeId found = label(0);
    const DType dtype = builder_[best].dtype;
    for (std::int64_t k = 1; k < length; ++k) {
      const NodeId next = element(node, node.inputs[0], k);
      NodeId stays =
          builder_.apply(node.is(Reducer::ArgMin) ? Op::LessEqual : Op::GreaterEqual, DType::Bool, {best, next});
      if (is_float(dtype)) {
        stays = builder_.apply(Op::LogicalOr, DType::Bool, {stays, builder_.apply(Op::IsNan, DType::Bool, {best})});
      }
      found = builder_.apply(Op::Where, DType::Int64, {stays, found, label(k)});
      best = builder_.apply(Op::Where, dtype, {stays, best, next});
    }
    return found;
  }

  SizedGraph& sized_;
  graph::GraphBuilder builder_;
  std::vector<std::int64_t> inlined_;
};

}  // namespace

void split_reductions(SizedGraph& sized) { sized.graph = Splitter(sized).run(); }

// Integers may be reduced in any order, so they take the blocks of float32, and can share a loop with such a reduction.
std::int64_t block_length_for(Reducer reducer, DType dtype) {
  return reducer == Reducer::Dot ? graph::dot_block_length
                                 : graph::block_length(is_float(dtype) ? dtype : DType::Float32);
}

Op combining_op(Reducer reducer) {
  return reducer == Reducer::Sum    ? Op::Add
         : reducer == Reducer::Prod ? Op::Multiply
         : reducer == Reducer::Min  ? Op::Minimum
                                    : Op::Maximum;
}

}  // namespace weft::codegen
