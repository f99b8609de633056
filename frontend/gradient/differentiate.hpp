#pragma once

// Reverse-mode differentiation, from lazy nodes to lazy nodes. What it returns is fused, cached, precompiled and
// profiled as any expression is, and can be differentiated again.

#include <span>
#include <string_view>
#include <vector>

#include "frontend/gradient/algebra.hpp"

namespace weft::autodiff {

struct Seed {
  NodeRef result;
  NodeRef cotangent;  ///< Of the result's shape.
  NodeRef value{};    ///< The result's elements, if they are stored somewhere.
  bool is_dense = true;
};

/// A seed for a user's arguments, of which the cotangent may be null. Throws in the name of `caller` unless they fit.
[[nodiscard]] Seed checked_seed(std::string_view caller, const NodeRef& result, const NodeRef& cotangent);

/// The cotangent of each input, in its cotangent_dtype, or null if the result does not depend on it. The inputs are
/// real floats. Throws TypeError if a gradient would pass through complex numbers. Where `goes_on` says that
/// an input's cotangent will be passed further back, its zeros are marked.
[[nodiscard]] std::vector<NodeRef> differentiate(std::string_view caller, const Seed& seed,
                                                 std::span<const NodeRef> inputs, std::vector<bool> goes_on = {});

/// The stored nodes that a gradient of `result` would reach.
[[nodiscard]] std::vector<NodeRef> differentiable_operands(const NodeRef& result);

}  // namespace weft::autodiff
