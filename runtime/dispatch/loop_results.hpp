#pragma once

// The results of a loop are formulas, so after `x = a` in
//
//     auto [a, b] = iterate(body, std::tie(x, u), count);  x = a;  u = b;
//
// `b` would run the loop again from the new `x`. Nobody means that, and `std::tie(x, u) = iterate(...)` hides it. So
// the body keeps a bit for each state that such an assignment has read.

#include <span>

#include "runtime/plan/signature.hpp"

namespace weft::runtime {

/// `parts` are the Loop nodes under the sources. Throws Error if one is a last state that was left out when another was
/// assigned to its loop's initial state, and notes whether these stores do that.
void check_loop_results(std::span<const Node* const> parts, std::span<const Store> stores);

}  // namespace weft::runtime
