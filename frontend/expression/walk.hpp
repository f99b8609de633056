#pragma once

// Walking and copying lazy nodes.

#include <functional>
#include <span>
#include <unordered_map>
#include <vector>

#include "core/storage/node.hpp"

namespace weft::detail {

/// The nodes under `root`, each once and after its inputs. Those of `known` and under them are left out, and the others
/// are added to it. It does not look under a node that `is_leaf` accepts.
[[nodiscard]] std::vector<const Node*> nodes_under(const Node& root, std::unordered_map<const Node*, int>& known,
                                                   const std::function<bool(const Node&)>& is_leaf = nullptr);

/// A lazy node, with other inputs of the same shapes.
[[nodiscard]] NodeRef with_inputs(const Node& node, std::span<const Node* const> inputs);

}  // namespace weft::detail
