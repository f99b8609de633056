#pragma once

// The reverse of taking windows: adding each element back where it was read. It is made of reads alone, so it fuses.
// `zero` has rank 0, and fills what no window covers.

#include <cstddef>
#include <cstdint>
#include <span>

#include "frontend/expression/products/contract.hpp"

namespace weft::detail {

/// Replaces the axes of `x` from `axis`, one for each step, by one whose position p has the sum of the elements with
/// `steps[0] * i + steps[1] * j + ... = p`. The steps are positive, and the longest comes first.
[[nodiscard]] NodeRef overlap_add(NodeRef x, std::size_t axis, std::span<const std::int64_t> steps,
                                  const NodeRef& zero);

/// The labels of an axis that counts windows, and of the axis within them.
struct Slide {
  std::int64_t position, tap;
  std::int64_t step, dilation;
};

/// The contraction of `values`, which has the positions, with `weights`, which has the taps, added up that way. In
/// `result`, a position's label stands for the joined axis.
[[nodiscard]] NodeRef spread_product(const Labelled& values, const Labelled& weights, const Labels& result,
                                     std::span<const Slide> slides, const NodeRef& zero);

}  // namespace weft::detail
