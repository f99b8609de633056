#include "frontend/loops/substitute.hpp"

#include <algorithm>
#include <unordered_set>

#include "frontend/expression/walk.hpp"

namespace weft::loops {
namespace {

using runtime::record_of;

bool is_result_of(const Node& node, const Node* steps) {
  return is_result(node) && &BodyView(*record_of(node).inputs()[0]).steps() == steps;
}

std::vector<const Node*> nodes_under_all(std::span<const NodeRef> roots, std::unordered_map<const Node*, int> known,
                                         const std::function<bool(const Node&)>& is_leaf) {
  std::vector<const Node*> all;
  for (const NodeRef& root : roots) {
    const std::vector<const Node*> nodes = detail::nodes_under(*root, known, is_leaf);
    all.insert(all.end(), nodes.begin(), nodes.end());
  }
  return all;
}

}  // namespace

std::vector<const Node*> arguments_under(std::span<const NodeRef> roots, const Node& steps) {
  std::vector<const Node*> nodes = nodes_under_all(
      roots, {}, [&](const Node& node) { return is_argument_of(node, steps) || is_result_of(node, &steps); });
  std::erase_if(nodes, [&](const Node* node) { return !is_argument_of(*node, steps); });
  return nodes;
}

std::vector<const Node*> nodes_to_remake(std::span<const NodeRef> roots, const Replacements& replaced,
                                         const Node* steps) {
  std::unordered_map<const Node*, int> known;
  std::unordered_set<const Node*> changed;
  for (const auto& [node, replacement] : replaced) known.emplace(*changed.insert(node).first, 0);
  const auto stays = [&](const Node& node) { return runtime::is_stored(node) || is_result_of(node, steps); };
  std::vector<const Node*> nodes = nodes_under_all(roots, std::move(known), stays);
  const auto has_changed = [&](const Node* node) { return changed.contains(node); };
  for (bool has_new_loop = true; std::exchange(has_new_loop, false);) {
    for (const Node* node : nodes) {
      if (stays(*node) || std::ranges::none_of(record_of(*node).inputs(), has_changed)) continue;
      changed.insert(node);
      if (runtime::has_role(*node, LoopRole::Body)) has_new_loop |= changed.insert(&BodyView(*node).steps()).second;
    }
  }
  std::erase_if(nodes, std::not_fn(has_changed));
  return nodes;
}

Nodes substituted(std::span<const NodeRef> roots, Replacements replacements, const Node* steps) {
  const auto now = [&](const Node* node) {
    const auto found = replacements.find(node);
    return found != replacements.end() ? found->second.get() : node;
  };
  for (const Node* node : nodes_to_remake(roots, replacements, steps)) {
    std::vector<const Node*> inputs;
    for (const Node* input : record_of(*node).inputs()) inputs.push_back(now(input));
    replacements[node] = detail::with_inputs(*node, inputs);
  }
  Nodes made;
  for (const NodeRef& root : roots) made.push_back(NodeRef::share(now(root.get())));
  return made;
}

}  // namespace weft::loops
