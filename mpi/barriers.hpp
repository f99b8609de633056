#pragma once

// The nodes that the processes compute together. Each takes a node with no barrier under it, and returns one of the
// same values and with no barrier in it.

#include <span>
#include <vector>

#include "frontend/loops/substitute.hpp"
#include "mpi/job.hpp"
#include "mpi/spread.hpp"

namespace weft::mpi {

/// A barrier, and the statement around it.
struct Barrier {
  [[nodiscard]] NodeRef input(std::size_t i) const { return NodeRef::share(runtime::record_of(node).inputs()[i]); }
  [[nodiscard]] Nodes inputs_from(std::size_t first) const;
  /// Of the heaviest of those inputs, where they are broadcast to that shape.
  [[nodiscard]] Division division_of(std::span<const NodeRef> inputs, const Shape& shape) const;

  const Job& job;
  const Spreads& spreads;
  const Node& node;
  /// A barrier that is all of the sources may write the targets itself.
  std::span<const Task> statement;
};

[[nodiscard]] NodeRef reduce_across(const Barrier& reduce);
[[nodiscard]] NodeRef scan_across(const Barrier& scan);
[[nodiscard]] NodeRef gather_across(const Barrier& gather);
[[nodiscard]] NodeRef scatter_across(const Barrier& scatter);
/// Throws DeviceError, which names the Call, if it has no distributed form.
[[nodiscard]] NodeRef call_across(const Barrier& call);
[[nodiscard]] NodeRef check_indices(const Barrier& check);
/// Takes a Body, and gives a value for each of those results.
[[nodiscard]] loops::Replacements run_loop(const Barrier& body, std::span<const Node* const> results);

/// A tensor with a row for each process that has elements in the division, in their order.
[[nodiscard]] NodeRef new_partials(const Job& job, DType dtype, const Shape& row, const Division& work);
/// Who joins which columns of such rows.
[[nodiscard]] Division division_for_totals(const Job& job, const Node& partials);
/// The values of a node that joins such rows. They are replicated if they are small.
[[nodiscard]] NodeRef totals_of(const Job& job, const NodeRef& joined, const Node& partials);
[[nodiscard]] NodeRef replicated_if_small(const Job& job, const NodeRef& array);

/// For a target whose parts are no slices of it. Its elements are sent to their holders one by one.
void write_scattered(const Job& job, const Task& task);

}  // namespace weft::mpi
