#include "codegen/gpu/find_attention.hpp"

#include <algorithm>
#include <map>

#include "codegen/gpu/choose_dots.hpp"
#include "codegen/gpu/node_in_loops.hpp"
#include "codegen/rewrite/rebuild.hpp"
#include "codegen/stages/node_facts.hpp"

namespace weft::codegen::gpu {
namespace {

using graph::absent;
using graph::Node;
using graph::NodeId;
using graph::NodeKind;
using graph::Op;
using graph::Reducer;

/// With fewer rows, a copied key is reused too little. With fewer keys, the scores are small enough to store.
constexpr double fewest_rows = 16, fewest_keys = 32;
constexpr std::size_t most_score_steps = 64;

/// The parts of one attention. Their axes are named by the loops of the second product, and one more for the depth of
/// the first.
struct Match {
  NodeId outer;   ///< The second product.
  NodeId factor;  ///< A scalar that multiplies the softmax, if there is one.
  NodeInLoops score, inner, query, key, value;
  std::map<NodeInLoops, bool> reaches_inner;  ///< For each step of the score.
};

struct Quotient {
  NodeInLoops dividend, divisor;
  NodeId factor = absent;
};

class Matcher {
 public:
  Matcher(const SizedGraph& sized, const std::vector<NodeFacts>& facts)
      : sized_(sized), facts_(facts), tracer_(sized.graph) {}

  /// `id` is the second product, or its quotient by the sum.
  std::optional<Match> at(NodeId id) {
    const NodeInLoops root = tracer_.whole(id);
    const std::optional<Quotient> quotient = as_quotient(root);
    const bool is_quotient = quotient.has_value();
    const NodeInLoops dot = is_quotient ? quotient->dividend : root;
    if (!tracer_.is_reduction(dot, Reducer::Dot) || tracer_[dot].dtype != DType::Float32 || dot.loops != root.loops ||
        tracer_[dot].shape != tracer_[root].shape)
      return std::nullopt;
    keys_ = tracer_[dot].axis();
    for (const std::size_t side : {0, 1}) {
      const NodeInLoops weights = tracer_.bare(tracer_.whole(tracer_[dot].inputs[side]));
      const std::optional<Quotient> softmax =
          is_quotient ? as_quotient(tracer_.whole(id, keys_)) : as_quotient(weights);
      const std::optional<NodeInLoops> score =
          softmax ? score_of(is_quotient ? weights : softmax->dividend, softmax->divisor) : std::nullopt;
      if (!score) continue;
      Match match{dot.node, softmax->factor, *score, {absent, {}}, {}, {}, tracer_.whole(tracer_[dot].inputs[1 - side]),
                  {}};
      if (find_inner(match, *score) && is_sound_ && has_suitable_axes(match)) return match;
    }
    return std::nullopt;
  }

 private:
  [[nodiscard]] NodeInLoops operand(const NodeInLoops& seen, std::size_t number) const {
    return tracer_.bare(tracer_.input(seen, number, keys_));
  }

  /// s, where the weights are exp(s - max(s)), and the total is their sum.
  [[nodiscard]] std::optional<NodeInLoops> score_of(const NodeInLoops& weights, const NodeInLoops& total) const {
    if (!tracer_.is_op(weights, Op::Exp) || !tracer_.is_reduction(total, Reducer::Sum) || operand(total, 0) != weights)
      return std::nullopt;
    const NodeInLoops shifted = operand(weights, 0);
    if (!tracer_.is_op(shifted, Op::Subtract)) return std::nullopt;
    const NodeInLoops top = operand(shifted, 1);
    const bool is_shifted = tracer_.is_reduction(top, Reducer::Max) && operand(top, 0) == operand(shifted, 0);
    return is_shifted ? std::optional(operand(shifted, 0)) : std::nullopt;
  }

  /// a / b, a * reciprocal(b), or a * (c / b) for a scalar c.
  [[nodiscard]] std::optional<Quotient> as_quotient(const NodeInLoops& seen) const {
    if (tracer_.is_op(seen, Op::Divide)) return Quotient{operand(seen, 0), operand(seen, 1)};
    for (std::size_t side = 0; side < 2 && tracer_.is_op(seen, Op::Multiply); ++side) {
      const NodeInLoops share = operand(seen, side);
      if (tracer_.is_op(share, Op::Reciprocal)) return Quotient{operand(seen, 1 - side), operand(share, 0)};
      if (tracer_.is_op(share, Op::Divide) && operand(share, 0).loops.empty())
        return Quotient{operand(seen, 1 - side), operand(share, 1), operand(share, 0).node};
    }
    return std::nullopt;
  }

  /// Whether a step of the score depends on the first product, which is the first dot along the keys that it meets.
  bool find_inner(Match& match, const NodeInLoops& step) {
    if (const auto known = match.reaches_inner.find(step); known != match.reaches_inner.end()) return known->second;
    const Node& node = tracer_[step];
    bool& reaches = match.reaches_inner[step];
    is_sound_ = is_sound_ && match.reaches_inner.size() <= most_score_steps;
    if (tracer_.is_reduction(step, Reducer::Dot) && node.dtype == DType::Float32 && match.inner.node == absent &&
        std::ranges::count(step.loops, keys_) == 1) {
      match.inner = step;
      reaches = true;
    }
    for (std::size_t i = 0; is_sound_ && node.kind() == NodeKind::Elementwise && i < node.inputs.size(); ++i)
      reaches = find_inner(match, operand(step, i)) || reaches;
    // The score will be computed in float32, where these ops would give other results than in 16 bits.
    if (reaches &&
        (tracer_.is_op(step, Op::Bitcast) || tracer_.is_op(step, Op::NextAfter) || tracer_.is_op(step, Op::Saturate)))
      is_sound_ = false;
    return reaches;
  }

  [[nodiscard]] bool varies(const NodeInLoops& seen, int loop) const {
    for (std::size_t axis = 0; axis < seen.loops.size(); ++axis) {
      if (seen.loops[axis] == loop && (facts_[seen.node].varying_axes >> axis & 1) != 0) return true;
    }
    return false;
  }

  bool has_suitable_axes(Match& match) const {
    const graph::Dims& domain = tracer_[match.value].shape;
    const auto depth = static_cast<int>(domain.size());
    match.query = tracer_.input(match.inner, 0, depth);
    match.key = tracer_.input(match.inner, 1, depth);
    if (varies(match.query, keys_)) std::swap(match.query, match.key);
    const auto is_short = [](graph::Dim extent) { return !extent.is_symbol && extent.value <= widest_head; };
    const auto length_of = [&](int loop) { return sized_.index_of(domain[loop]).estimate(); };
    double rows = 1;
    std::vector<graph::Dim> columns;
    for (int loop = 0; loop < depth; ++loop) {
      if (loop == keys_ || length_of(loop) == 1) continue;
      if (std::ranges::count(match.score.loops, loop) == 0) columns.push_back(domain[loop]);
      if (varies(match.query, loop) && !varies(match.key, loop) && !varies(match.value, loop))
        rows = std::max(rows, length_of(loop));
    }
    return !varies(match.query, keys_) && is_short(tracer_[match.key].shape[tracer_[match.inner].axis()]) &&
           columns.size() == 1 && is_short(columns[0]) && rows >= fewest_rows && length_of(keys_) >= fewest_keys;
  }

  const SizedGraph& sized_;
  const std::vector<NodeFacts>& facts_;
  LoopTracer tracer_;
  int keys_ = absent;  ///< The loop along them.
  bool is_sound_ = true;
};

/// Builds the nodes that replace one match.
class Replacer {
 public:
  Replacer(const graph::Graph& graph, const Match& match, graph::GraphBuilder& builder,
           const std::vector<NodeId>& renamed)
      : graph_(graph),
        tracer_(graph),
        match_(match),
        builder_(builder),
        renamed_(renamed),
        domain_(tracer_[match.value].shape) {}

  NodeId run() {
    const std::optional<DType> half = narrow_dtype(graph_, match_.value.node);
    const bool is_narrow =
        half && narrow_dtype(graph_, match_.query.node) == half && narrow_dtype(graph_, match_.key.node) == half;
    const auto factor = [&](const NodeInLoops& seen, const graph::Dims& shape) {
      return spread(is_narrow ? narrowed(builder_, renamed_[seen.node], *half) : renamed_[seen.node], seen.loops,
                    shape);
    };
    graph::Dims deeper = domain_;
    deeper.push_back(tracer_[match_.key].shape[tracer_[match_.inner].axis()]);
    NodeId score = builder_.cast(step_of(match_.score), DType::Float32);
    if (builder_[score].shape.empty()) score = spread(score, {}, domain_);
    Node dot = graph_[match_.outer];
    dot.as<kind::Reduce>().method = graph::DotMethod::Attention;
    dot.inputs = {score, factor(match_.value, domain_), factor(match_.query, deeper), factor(match_.key, deeper)};
    const NodeId result = builder_.add(std::move(dot));
    if (match_.factor == absent) return result;
    return builder_.apply(Op::Multiply, DType::Float32,
                          {result, builder_.cast(renamed_[match_.factor], DType::Float32)});
  }

 private:
  NodeId spread(NodeId input, const std::vector<int>& loops, const graph::Dims& shape) {
    Node view{.attributes = kind::View(), .dtype = builder_[input].dtype, .shape = shape, .inputs = {input}};
    for (const int loop : loops) view.as<kind::View>().reads.push_back({.axis = loop});
    return builder_.add(std::move(view));
  }

  static DType widened(DType dtype) { return is_half(dtype) ? DType::Float32 : dtype; }

  NodeId step_of(const NodeInLoops& step) {
    if (step == match_.inner) return builder_.add({kind::Constant{.is_score = 1}, DType::Float32});
    if (const auto known = steps_.find(step); known != steps_.end()) return known->second;
    std::vector<NodeId> inputs;
    for (std::size_t i = 0; i < tracer_[step].inputs.size(); ++i) {
      const NodeInLoops input = tracer_.input(step, i);
      const NodeId value = match_.reaches_inner.at(tracer_.bare(input)) ? step_of(tracer_.bare(input))
                           : input.loops.empty()                        ? renamed_[input.node]
                                                 : spread(renamed_[input.node], input.loops, domain_);
      inputs.push_back(builder_.cast(value, widened(tracer_[input].dtype)));
    }
    return steps_[step] = builder_.apply(tracer_[step].as<kind::Elementwise>().op, widened(tracer_[step].dtype),
                                         std::move(inputs));
  }

  const graph::Graph& graph_;
  LoopTracer tracer_;
  const Match& match_;
  graph::GraphBuilder& builder_;
  const std::vector<NodeId>& renamed_;
  const graph::Dims& domain_;
  std::map<NodeInLoops, NodeId> steps_;
};

/// Drops the matches whose first product something else would still read. Returns whether there were any.
bool drop_needless(const graph::Graph& graph, std::map<NodeId, Match>& matches) {
  std::vector<bool> is_read(graph.nodes.size());
  for (const graph::Result& result : graph.results) is_read[result.node] = true;
  for (NodeId id = graph.size(); id-- > 0;) {
    if (!is_read[id]) continue;
    const auto found = matches.find(id);
    if (found == matches.end()) {
      for (const NodeId input : graph[id].inputs) is_read[input] = true;
      continue;
    }
    const Match& match = found->second;
    for (const NodeInLoops* const factor : {&match.query, &match.key, &match.value}) is_read[factor->node] = true;
    if (match.factor != absent) is_read[match.factor] = true;
    for (const auto& [step, reaches] : match.reaches_inner) is_read[step.node] = is_read[step.node] || !reaches;
  }
  return std::erase_if(matches, [&](const auto& entry) { return is_read[entry.second.inner.node]; }) > 0;
}

}  // namespace

void find_attention(SizedGraph& sized) {
  const graph::Graph& graph = sized.graph;
  if (std::ranges::count_if(graph.nodes, [](const Node& node) { return node.is(Reducer::Dot); }) < 2) return;
  // A score that is spelled twice must be one node.
  sized.graph =
      rebuilt(graph, [](auto& builder, NodeId, Node node, const auto&) { return builder.add(std::move(node)); });
  const std::vector<NodeFacts> facts = find_node_facts(sized);
  std::map<NodeId, Match> matches;
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (std::optional<Match> match = Matcher(sized, facts).at(id)) matches.emplace(id, std::move(*match));
  }
  while (drop_needless(graph, matches)) {
  }
  sized.graph =
      rebuilt(graph, [&](graph::GraphBuilder& builder, NodeId id, Node node, const std::vector<NodeId>& renamed) {
        const auto found = matches.find(id);
        if (found == matches.end()) return builder.add(std::move(node));
        return builder.cast(Replacer(graph, found->second, builder, renamed).run(), node.dtype);
      });
}

}  // namespace weft::codegen::gpu
