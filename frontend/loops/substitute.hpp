#pragma once

#include <span>
#include <unordered_map>
#include <vector>

#include "frontend/loops/parts.hpp"

namespace weft::loops {

using Replacements = std::unordered_map<const Node*, NodeRef>;

/// The States and Inputs of a loop that the roots read, within its step.
[[nodiscard]] std::vector<const Node*> arguments_under(std::span<const NodeRef> roots, const Node& steps);

/// The nodes under `roots` that must be made anew if some are replaced, each after its inputs. A loop whose body
/// changes becomes another loop, so all its parts are among them. If the replaced nodes lie within a step of the loop
/// `steps`, that loop's results stay as they are.
[[nodiscard]] std::vector<const Node*> nodes_to_remake(std::span<const NodeRef> roots, const Replacements& replaced,
                                                       const Node* steps);

/// The roots, with those nodes made anew. Each replacement has the shape and dtype of what it replaces.
[[nodiscard]] Nodes substituted(std::span<const NodeRef> roots, Replacements replacements, const Node* steps = nullptr);

}  // namespace weft::loops
