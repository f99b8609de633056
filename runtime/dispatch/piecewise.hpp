#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "runtime/plan/signature.hpp"

namespace weft::runtime {

/// One evaluation as a series of small ones, whose graphs do not depend on which pieces of a join are empty or alike.
///
/// `sum(stack({pad(a, p), pad(b, q)}))` has another graph for each choice of the widths that are 0. Here each join is
/// filled a piece at a time, each reduction, scan, scatter and border is stored, and the rest reads those.
class Piecewise {
 public:
  using Evaluate = std::function<void(std::span<const Store>)>;

  /// The stores must outlive it. `is_aliased` says whether a target overlaps an operand.
  Piecewise(std::span<const Store> stores, bool is_aliased);

  /// A hash of the arithmetic. Views, joins, extents and the sharing of operands do not change it.
  [[nodiscard]] std::uint64_t outline() const { return outline_; }
  /// What it stores beside the targets.
  [[nodiscard]] double stored_bytes() const { return stored_bytes_; }
  /// False if it would be the same evaluation again, or would take far more memory than the operands and targets.
  [[nodiscard]] bool is_useful() const;

  /// Hands each small evaluation to `evaluate`. Every index is checked before a target is written.
  void run(Device device, const Evaluate& evaluate) const;

 private:
  struct PlannedNode {
    const NodeRecord* node;
    std::vector<std::size_t> inputs{};
    std::uint64_t outline = 0;
    bool reads_an_array = false;  ///< As the border of a pad does not.
    bool is_needed = false;       ///< Nothing is, that only an empty node reads.
    bool is_piece = false;
    bool is_kept = false;  ///< Its values are stored.
    int readers = 0;
  };

  void find_steps();
  void find_outline(PlannedNode& step) const;
  void choose_what_to_keep(bool is_aliased);

  std::span<const Store> stores_;
  std::vector<NodeRef> sources_;
  std::vector<std::size_t> roots_;  ///< The step of each source.
  std::vector<PlannedNode> steps_;  ///< Inputs first.
  std::uint64_t outline_ = 0;
  double stored_bytes_ = 0, given_bytes_ = 0;
  int operand_reads_ = 0;
  bool joins_in_target_ = false;
};

}  // namespace weft::runtime
