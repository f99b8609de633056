#pragma once

// Indices with quotients, as reshapes and merged loops make them. Between two steps of its quotients, such an index
// walks a plain *run*. And if they step with a short period, the lanes of a vector that starts on a multiple of it lie
// at distances that are known when the code is compiled.

#include <cstdint>
#include <optional>
#include <vector>

#include "codegen/ir/sweep.hpp"

namespace weft::codegen {

/// The quotient in an index that steps most often as a variable counts up by ones, or null.
[[nodiscard]] std::shared_ptr<const Atom> quickest_quotient(const Index& index, Variable variable);

/// About how an offset moves along a loop, in elements.
struct Walk {
  double step;  ///< Within a run. It is infinite for a gathered position.
  double run;
};

[[nodiscard]] Walk walk_of(const Index& offset, const Loop& loop);

/// The index in each lane of a vector that starts at `period * variable + shift`.
[[nodiscard]] std::vector<Index> lane_indices(const Index& index, Variable variable, std::int64_t period,
                                              std::int64_t shift, int lanes);

/// Neighbouring elements, from which some lanes take theirs.
struct LaneSpan {
  Index first;
  int length;
  std::vector<int> places;  ///< By lane. Absent for those of other spans.
};

/// Nothing if the lanes are too scattered for a few loads and shuffles.
[[nodiscard]] std::optional<std::vector<LaneSpan>> spans_of(const std::vector<Index>& offsets);

/// The elements that an iteration must take so that a load with quotients becomes such spans, or 0 if none will do.
[[nodiscard]] std::int64_t period_for_spans(const Index& offset, Variable variable, int lanes);

/// The most of those among a body's loads.
[[nodiscard]] std::int64_t period_for_spans(const Body& body, Variable variable, int lanes);

}  // namespace weft::codegen
