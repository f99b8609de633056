#include "frontend/expression/walk.hpp"

#include <utility>

namespace weft::detail {

using runtime::record_of;

std::vector<const Node*> nodes_under(const Node& root, std::unordered_map<const Node*, int>& known,
                                     const std::function<bool(const Node&)>& is_leaf) {
  std::vector<const Node*> order;
  // The stack is on the heap, since a chain may be a million long.
  std::vector<std::pair<const Node*, std::size_t>> pending;
  const auto reach = [&](const Node* node) {
    if (known.try_emplace(node).second) pending.emplace_back(node, 0);
  };
  reach(&root);
  while (!pending.empty()) {
    const auto [node, next] = pending.back();
    if (!runtime::is_stored(*node) && next < record_of(*node).input_count &&
        !(next == 0 && is_leaf && is_leaf(*node))) {
      ++pending.back().second;
      reach(record_of(*node).inputs()[next]);
    } else {
      order.push_back(node);
      pending.pop_back();
    }
  }
  return order;
}

NodeRef with_inputs(const Node& node, std::span<const Node* const> inputs) {
  return make_node(record_of(node).kind, node.dtype, LayoutRef::share(node.layout), inputs, record_of(node).words());
}

}  // namespace weft::detail
