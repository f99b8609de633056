#include "frontend/loops/batch.hpp"

#include <algorithm>
#include <unordered_set>
#include <utility>

#include <weft/manipulation.hpp>

#include "frontend/expression/along_axis.hpp"
#include "frontend/expression/primitives.hpp"
#include "frontend/expression/walk.hpp"

namespace weft::loops {
namespace {

using runtime::attributes_of;
using runtime::AxisMap;
using runtime::has_role;
using runtime::IndexMap;
using runtime::NodeKind;
using runtime::NodeRecord;
using runtime::record_of;

bool is_call_of(const Node& node, const CallDefinition& builtin) {
  return record_of(node).kind == NodeKind::Call && record_of(node).input_count > 0 &&
         attributes_of<kind::Call>(node).callee == builtin;
}

class Batcher {
 public:
  Batcher(std::span<const NodeRef> roots, const Node& steps, Replacements stacked)
      : count_(steps.layout->size), made_(std::move(stacked)) {
    for (const auto& [node, stack] : made_) batched_.insert(node);
    const std::vector<const Node*> nodes = nodes_to_remake(roots, made_, &steps);
    while (find_batched(nodes)) {
    }
    for (const Node* node : nodes) made_[node] = remake(record_of(*node));
  }

  /// With the new axis, whether or not it varies along it.
  [[nodiscard]] NodeRef lifted(const Node* node) const {
    if (batched_.contains(node)) return made_.at(node);
    const NodeRef plain = now(node);
    return detail::broadcast_node(plain, with_batch(plain->layout->shape));
  }

 private:
  /// Returns whether it found a state that a later step batches, which then calls for another round.
  bool find_batched(const std::vector<const Node*>& nodes) {
    bool has_new_state = false;
    for (const Node* node : nodes) {
      const std::span inputs = record_of(*node).inputs();
      if (has_role(*node, LoopRole::Body)) {
        const BodyView body(*node);
        for (int k = 0; k < body.state_count(); ++k)
          has_new_state |= batched_.contains(&body.next(k)) && batched_.insert(&body.state(k)).second;
      } else if (!is_call_of(*node, calls::check_index) &&
                 std::ranges::any_of(inputs, [this](const Node* input) { return batched_.contains(input); })) {
        batched_.insert(node);
      }
    }
    return has_new_state;
  }

  [[nodiscard]] NodeRef now(const Node* node) const {
    const auto found = made_.find(node);
    return found != made_.end() ? found->second : NodeRef::share(node);
  }

  [[nodiscard]] Shape with_batch(const Shape& shape) const {
    Shape whole = count_;
    for (const std::int64_t extent : shape) whole.push_back(extent);
    return whole;
  }

  /// One view in place of two still shows a product along which axes its factor only repeats. Any other view stays, as
  /// it may be the input of a gradient.
  [[nodiscard]] NodeRef lifted_factor(const Node* node) const {
    const NodeRef plain = now(node);
    if (batched_.contains(node) || record_of(*plain).kind != NodeKind::View) return lifted(node);
    const Node* const source = record_of(*plain).inputs()[0];
    const IndexMap map = runtime::map_of(*plain);
    std::size_t moving = 0;
    for (const AxisMap& read : std::span(map.axes).first(source->layout->shape.size()))
      moving += (read.axis != AxisMap::absent ? 1 : 0) + (read.window != AxisMap::absent ? 1 : 0);
    if (moving == map.shape.size()) return lifted(node);
    return runtime::remap(source, shifted(map, source->layout->shape.size(), false));
  }

  /// So that it broadcasts against that many axes, and the new one.
  [[nodiscard]] NodeRef aligned(const Node* node, std::size_t rank) const {
    Axes added;
    while (batched_.contains(node) && node->layout->shape.size() + added.size() < rank)
      added.push_back(std::ssize(added) + 1);
    return added.empty() ? now(node) : detail::insert_axes(now(node), added);
  }

  [[nodiscard]] IndexMap shifted(const IndexMap& map, std::size_t rank, bool has_batched_source) const {
    IndexMap moved{with_batch(map.shape), {}};
    if (has_batched_source) moved.axes[0].axis = 0;
    for (std::size_t axis = has_batched_source ? 1 : 0; AxisMap read : std::span(map.axes).first(rank)) {
      read.axis += read.axis != AxisMap::absent ? 1 : 0;
      read.window += read.window != AxisMap::absent ? 1 : 0;
      moved.axes.at(axis++) = read;
    }
    return moved;
  }

  /// The node with the new axis, and with `change` of each input.
  [[nodiscard]] NodeRef copy(const NodeRecord& node, std::span<const std::uint64_t> words, const auto& change) const {
    Nodes inputs;
    std::vector<const Node*> pointers;
    for (const Node* input : node.inputs()) pointers.push_back(inputs.emplace_back(change(input)).get());
    const Shape& shape = node.layout->shape;
    return make_node(node.kind, node.dtype,
                     runtime::row_major_layout(batched_.contains(&node) ? with_batch(shape) : shape), pointers, words);
  }

  template <class Kind>
  [[nodiscard]] NodeRef one_axis_later(const NodeRecord& node) const {
    auto attributes = attributes_of<Kind>(node);
    ++attributes.axis;
    std::array<std::uint64_t, runtime::words_in<Kind>> words{};
    runtime::write_words(attributes, words.data());
    return copy(node, words, [&](const Node* input) {
      if (node.kind == NodeKind::Reduce && node.input_count == 2) return lifted_factor(input);
      const bool has_no_values =
          record_of(*input).is_function || has_role(*input, LoopRole::Steps) || has_role(*input, LoopRole::Body);
      return has_no_values ? now(input) : lifted(input);
    });
  }

  [[nodiscard]] NodeRef remake_picks(const NodeRecord& node) const {
    const std::span inputs = node.inputs();
    const bool is_scatter = node.kind == NodeKind::Scatter;
    const IndexMap map = runtime::map_of(node);
    const IndexMap moved = shifted(map, inputs[0]->layout->shape.size(), is_scatter || batched_.contains(inputs[0]));
    Nodes indices;
    for (const Node* index : inputs.subspan(is_scatter ? 2 : 1)) indices.push_back(aligned(index, map.shape.size()));
    if (node.kind == NodeKind::View) return runtime::remap(now(inputs[0]), moved);
    if (!is_scatter) return detail::make_gather(now(inputs[0]), moved, indices);
    return detail::make_scatter(static_cast<runtime::Update>(node.words().back()), lifted(inputs[0]), moved, indices,
                                lifted(inputs[1]));
  }

  [[nodiscard]] NodeRef remake_call(const NodeRecord& node) const {
    const bool is_search = is_call_of(node, calls::search_left) || is_call_of(node, calls::search_right);
    if (!is_search || batched_.contains(node.inputs()[0]) || node.layout->shape.size() != 1)
      return one_axis_later<kind::Call>(node);
    // One sorted vector serves the needles of all steps.
    const NodeRef inputs[] = {now(node.inputs()[0]), detail::flattened(now(node.inputs()[1]))};
    return detail::reshape_node(detail::make_routine(attributes_of<kind::Call>(node).callee.definition(), inputs,
                                                     node.dtype, inputs[1]->layout->size),
                                with_batch(node.layout->shape));
  }

  [[nodiscard]] NodeRef remake_loop_part(const NodeRecord& node) const {
    if (has_role(node, LoopRole::Input) || has_role(node, LoopRole::Stack)) return one_axis_later<kind::Loop>(node);
    return copy(node, node.words(),
                [&](const Node* input) { return input == node.inputs()[0] ? now(input) : lifted(input); });
  }

  [[nodiscard]] NodeRef remake_body(const NodeRecord& node) const {
    std::size_t position = 0;
    return copy(node, node.words(), [&](const Node* input) {
      const std::size_t own = position++;
      const bool is_next = own > 0 && own % 2 == 0 && own < kind::Loop::state_input(BodyView(node).state_count());
      return is_next && batched_.contains(node.inputs()[own - 1]) ? lifted(input) : now(input);
    });
  }

  [[nodiscard]] NodeRef remake(const NodeRecord& node) const {
    if (has_role(node, LoopRole::Body)) return remake_body(node);
    if (!batched_.contains(&node)) return copy(node, node.words(), [this](const Node* input) { return now(input); });
    switch (node.kind) {
      case NodeKind::Elementwise:
        return copy(node, node.words(), [&](const Node* input) { return aligned(input, node.layout->shape.size()); });
      case NodeKind::View:
      case NodeKind::Gather:
      case NodeKind::Scatter: return remake_picks(node);
      case NodeKind::Reshape: return detail::reshape_node(now(node.inputs()[0]), with_batch(node.layout->shape));
      case NodeKind::Reduce: return one_axis_later<kind::Reduce>(node);
      case NodeKind::Concat: return one_axis_later<kind::Concat>(node);
      case NodeKind::Scan: return one_axis_later<kind::Scan>(node);
      case NodeKind::Call: return remake_call(node);
      case NodeKind::Loop: return remake_loop_part(node);
      case NodeKind::Load:
      case NodeKind::Scalar:
      case NodeKind::Constant:
      case NodeKind::Iota: break;
    }
    runtime::fail("a node with no inputs depends on a loop's step");
  }

  std::int64_t count_;
  Replacements made_;
  std::unordered_set<const Node*> batched_;
};

}  // namespace

Nodes for_all_steps(std::span<const NodeRef> roots, const Node& steps, Replacements stacked) {
  const Batcher batcher(roots, steps, std::move(stacked));
  Nodes all;
  for (const NodeRef& root : roots) all.push_back(batcher.lifted(root.get()));
  return all;
}

Nodes with_work_hoisted(std::span<const NodeRef> roots, const LoopBuilder& loop) {
  constexpr std::int64_t most_growth = 4;
  const Node& steps = *loop.steps();
  // For each node, the elements of the largest input that it reads, or -1 if it must stay in the step.
  std::unordered_map<const Node*, std::int64_t> reads;
  std::unordered_map<const Node*, int> known;
  Replacements inputs;
  Nodes hoisted;
  for (const NodeRef& root : roots) {
    for (const Node* node :
         detail::nodes_under(*root, known, [](const Node& of) { return record_of(of).kind == NodeKind::Loop; })) {
      std::int64_t& largest = reads[node];
      if (record_of(*node).kind == NodeKind::Loop) {
        largest = is_argument_of(*node, steps) && has_role(*node, LoopRole::Input) ? node->layout->size : -1;
        if (largest > 0) inputs[node] = steps_first(NodeRef::share(record_of(*node).inputs()[1]), step_axis_of(*node));
      } else if (!runtime::is_stored(*node)) {
        for (const Node* input : record_of(*node).inputs())
          largest = largest < 0 || reads[input] < 0 ? -1 : std::max(largest, reads[input]);
      }
      const bool is_work = record_of(*node).kind == NodeKind::Reduce || is_call_of(*node, calls::check_index);
      if (is_work && largest > 0 && node->layout->size > 0 && node->layout->size / most_growth <= largest)
        hoisted.push_back(NodeRef::share(node));
    }
  }
  if (hoisted.empty()) return {roots.begin(), roots.end()};
  const Nodes stacks = for_all_steps(hoisted, steps, std::move(inputs));
  Replacements replacements;
  for (std::size_t i = 0; i < hoisted.size(); ++i) replacements[hoisted[i].get()] = loop.input(stacks[i], {});
  return substituted(roots, std::move(replacements), &steps);
}

}  // namespace weft::loops
