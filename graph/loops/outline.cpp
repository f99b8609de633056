#include "graph/loops/outline.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "graph/generalize.hpp"

namespace weft::graph {
namespace {

Memory row_major(Slot address, std::size_t rank) {
  Memory memory{address, std::vector<Stride>(rank, {.dim = {}, .is_dense = true})};
  if (rank > 0) memory.strides.back() = {.dim = {1}};
  return memory;
}

class StepBuilder {
 public:
  StepBuilder(const Graph& graph, const LoopParts& loop)
      : graph_(graph), loop_(loop), next_slot_(graph.slot_count + LoopStep::counter_count) {
    step_.counters = graph.slot_count;
    step_.state_count = static_cast<int>(loop.states.size());
    step_.has_condition = loop.has_condition;
    for (const NodeId state : loop.states) add_input(graph[state].inputs[1], next_slot_++);
  }

  /// Sets `inputs` to those of the Outlined node.
  LoopStep run(std::vector<NodeId>& inputs) && {
    std::vector<NodeId> roots = loop_.nexts;
    for (const NodeId result : loop_.results) {
      if (!graph_[result].is(LoopRole::Stack)) continue;
      roots.push_back(graph_[result].inputs[1]);
      step_.is_flipped.push_back(graph_[result].as<kind::Loop>().is_flipped);
    }
    for (const NodeId root : roots) want(root, absent);
    // From the last node down. Each adds only earlier ones, so a range could not know its end.
    for (auto use = uses_.end(); use != uses_.begin();) {
      --use;
      want_inputs(use->first, use->second);
    }
    for (auto& [id, use] : uses_) use.copy = copy(id, use);

    std::vector<Result> results;
    for (const NodeId root : roots)
      results.push_back({uses_.at(root).copy, row_major(next_slot_++, graph_[root].shape.size()), {}});
    step_.graph = std::move(builder_).finish(std::move(results), next_slot_, graph_.symbol_count);
    if (graph_.symbol_count == 0) step_.graph = instantiate(std::move(step_.graph), {});
    inputs = std::move(inputs_);
    return std::move(step_);
  }

 private:
  struct Use {
    /// Of a node outside the loop: the axis of which each step reads just one position, if there is one.
    int step_axis = absent;
    bool is_stored = false;
    NodeId copy = absent;
  };

  [[nodiscard]] bool is_inside(NodeId id) const { return std::ranges::binary_search(loop_.inside, id); }
  [[nodiscard]] bool is_own(const Node& node, LoopRole role) const {
    return node.is(role) && node.inputs[0] == loop_.steps;
  }

  void add_input(NodeId id, Slot slot) {
    inputs_.push_back(id);
    step_.inputs.push_back(slot);
  }

  void want(NodeId id, int step_axis) {
    const auto [use, is_new] = uses_.try_emplace(id, Use{step_axis});
    if (use->second.step_axis != step_axis) use->second.step_axis = absent;
  }

  /// Whether computing a node from outside within the steps costs no more than computing it once.
  static bool is_free_to_copy(const Node& node, int step_axis) {
    const NodeKind kind = node.kind();
    if (kind == NodeKind::Elementwise || kind == NodeKind::Gather)
      return step_axis != absent || (kind == NodeKind::Elementwise && node.shape.empty());
    return node.inputs.empty() || kind == NodeKind::View || kind == NodeKind::Reshape;
  }

  void want_inputs(NodeId id, Use& use) {
    const Node& node = graph_[id];
    if (is_own(node, LoopRole::State)) return;
    if (is_own(node, LoopRole::Input)) return want(node.inputs[1], node.axis());
    use.is_stored = !is_inside(id) && !is_free_to_copy(node, use.step_axis);
    if (use.is_stored) return;
    const int axis = is_inside(id) || node.kind() == NodeKind::Reshape ? absent : use.step_axis;
    const std::span reads = node.reads();
    const auto walked = std::ranges::find(reads, axis, &AxisRead::axis);
    for (std::size_t i = 0; i < node.inputs.size(); ++i) {
      const bool is_viewed = i == 0 && node.kind() != NodeKind::Elementwise;
      want(node.inputs[i], !is_viewed                                ? axis
                           : axis != absent && walked != reads.end() ? static_cast<int>(walked - reads.begin())
                                                                     : absent);
    }
  }

  NodeId load(const Node& like, Slot slot) {
    return builder_.add({kind::Load{row_major(slot, like.shape.size())}, like.dtype, like.shape});
  }

  NodeId copy(NodeId id, const Use& use) {
    Node node = graph_[id];
    if (is_own(node, LoopRole::State))
      return load(node, step_.inputs[std::ranges::find(loop_.states, id) - loop_.states.begin()]);
    if (use.is_stored) {
      add_input(id, next_slot_++);
      return load(node, step_.inputs.back());
    }
    if (node.kind() == NodeKind::Load) add_input(id, node.slot());
    if (is_own(node, LoopRole::Input)) {
      kind::View view;
      for (int axis = 0; axis < std::ssize(node.shape); ++axis) view.reads.push_back({.axis = axis});
      view.reads.insert(view.reads.begin() + node.axis(),
                        {.start = step_.counters + (node.as<kind::Loop>().is_flipped ? 1 : 0)});
      node = {std::move(view), node.dtype, node.shape, {node.inputs[1]}};
    }
    for (NodeId& input : node.inputs) input = uses_.at(input).copy;
    return builder_.add(std::move(node));
  }

  const Graph& graph_;
  const LoopParts& loop_;
  Slot next_slot_;
  LoopStep step_;
  std::vector<NodeId> inputs_;
  std::map<NodeId, Use> uses_;
  GraphBuilder builder_;
};

/// What stands for a Last or a Stack. The steps of an output lie on its first axis.
NodeId add_output(GraphBuilder& builder, const Graph& graph, const LoopParts& loop, NodeId id, NodeId outlined) {
  const Node& result = graph[id];
  const auto output = [&](std::ptrdiff_t number, Dims shape) {
    return builder.add({kind::Loop{.role = LoopRole::Output, .number = static_cast<int>(number)},
                        result.dtype,
                        std::move(shape),
                        {outlined}});
  };
  if (result.is(LoopRole::Last))
    return output(std::ranges::find(loop.states, result.inputs[1]) - loop.states.begin(), result.shape);
  const auto is_earlier_stack = [&](NodeId other) { return other < id && graph[other].is(LoopRole::Stack); };
  Dims shape = result.shape;
  std::rotate(shape.begin(), shape.begin() + result.axis(), shape.begin() + result.axis() + 1);
  const NodeId stack = output(std::ssize(loop.states) + std::ranges::count_if(loop.results, is_earlier_stack), shape);
  if (result.axis() == 0) return stack;
  kind::View view{{{.axis = result.axis()}}};
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    if (axis != result.axis()) view.reads.push_back({.axis = axis});
  }
  return builder.add({std::move(view), result.dtype, result.shape, {stack}});
}

}  // namespace

OutlinedGraph outline_loops(const Graph& graph, const std::function<bool(const LoopParts&)>& stays) {
  std::map<NodeId, LoopParts> loops;
  for (LoopParts& loop : outer_loops(graph)) {
    if (!stays || !stays(loop)) loops.emplace(loop.body, std::move(loop));
  }
  OutlinedGraph outlined;
  GraphBuilder builder;
  std::vector<NodeId> renamed;
  for (NodeId id = 0; id < graph.size(); ++id) {
    Node node = graph[id];
    if (!node.inputs.empty() && loops.contains(node.inputs[0])) {
      renamed.push_back(add_output(builder, graph, loops.at(node.inputs[0]), id, renamed[node.inputs[0]]));
      continue;
    }
    if (const auto loop = loops.find(id); loop != loops.end()) {
      node = {kind::Loop{.role = LoopRole::Outlined, .number = static_cast<int>(outlined.steps.size())}, DType::Bool,
              graph[loop->second.steps].shape};
      outlined.steps.push_back(StepBuilder(graph, loop->second).run(node.inputs));
    }
    for (NodeId& input : node.inputs) input = renamed[input];
    renamed.push_back(builder.add_apart(std::move(node)));
  }
  std::vector<Result> results = graph.results;
  for (Result& result : results) result.node = renamed[result.node];
  outlined.graph = std::move(builder).finish(std::move(results), graph.slot_count, graph.symbol_count);
  return outlined;
}

}  // namespace weft::graph
