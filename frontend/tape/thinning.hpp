#pragma once

// The tape copies what a write reads. A loop that fills a computed tensor row by row, or reads a few of its rows at a
// time, would copy all of it at each step, though no gradient needs the other elements' values:
//
//   scatter(h, ids, v)      ->  scatter(stand-in, ids, v)
//   gather(h, ids)          ->  the picked values, copied + gather(stand-in, ids)
//
// The stand-in is a formula of zeros, which takes the gradient in the place of `h`.

#include <vector>

#include "frontend/tape/history.hpp"

namespace weft::tape {

struct Thinned {
  struct StandIn {
    NodeRef window;  ///< On storage that was computed on the tape.
    NodeRef node;
  };
  NodeRef expression;  ///< It has the same gradients, and the same values unless it is a scatter.
  std::vector<StandIn> stand_ins;
};

[[nodiscard]] Thinned thinned(const NodeRef& expression, detail::Site site);

/// The expression with the result of each `vectorize` stored, or itself if it has none. What the function captures may
/// change or die before `backward`, and the write must see the same results as the tape.
[[nodiscard]] NodeRef with_functions_applied(const NodeRef& expression, detail::Site site);

}  // namespace weft::tape
