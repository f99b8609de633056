#pragma once

// The loops of a stage that reduces. A scan is one that stores its running value at every step. With the
// lanes across j, "for j: y[j] = sum over k of x[k, j]" becomes one of these:
//
//   in registers:  for j, in vectors: { s = 0; for k: s += x[k, j]; y[j] = s }
//   in memory:     s[:, :] = 0; for k: { for j, in vectors: s[k % lanes, j] += x[k, j] }; y = sum(s, 0)
//   as a tree:     for j, in vectors: y[j] = (x[0, j] + x[2, j]) + (x[1, j] + x[3, j])

#include "codegen/schedule/choose_lanes.hpp"
#include "codegen/schedule/fold_rule.hpp"
#include "codegen/stages/stage.hpp"

namespace weft::codegen {

/// Makes the ordered axis the reduced one. If it had one element it is gone, and the values are their own totals.
void reduce_along_scan(Stage& stage);

/// What a scan stores at each step.
[[nodiscard]] Store running_value(Body& body, const Output& output, ValueId value, const Staging& staging);

/// Whether the reduction may be so short that it is taken in order, and not in logical lanes.
[[nodiscard]] bool may_be_a_sequence(const Loop& loop);

/// A sweep of one lane, whose fold carries the stage's reductions. With quick steps, a search also gives the extreme
/// beside it. If `is_merged`, lanes may be put along the fold, as it has the code that joins them.
[[nodiscard]] Sweep fold_of(const Stage& stage, Steps steps, bool is_merged, const Staging& staging);

/// One sweep, with the running values in registers. Expects any vector axis to be the stage's last.
[[nodiscard]] Sweep reduce_in_registers(const Stage& stage, const LaneChoice& choice, const Staging& staging);

/// A sum with one or two elements in each logical lane would spend most of its time on clearing and joining those. As
/// straight-line code it needs no running values.
[[nodiscard]] bool is_worth_a_tree(const Stage& stage, const LaneChoice& choice, const std::vector<Array>& arrays);
[[nodiscard]] Sweep reduce_as_tree(const Stage& stage, const LaneChoice& choice);

/// For each strip of the last axis, sweeps over running values in scratch: they clear them, take in the
/// input row by row, and join the logical lanes. Adds the scratch arrays to `staging`.
[[nodiscard]] Block reduce_in_memory(Stage stage, const LaneChoice& choice, Staging& staging);

}  // namespace weft::codegen
