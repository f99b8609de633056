#pragma once

// Writing targets from sources that have no barrier left in them. Each process computes the part that it holds.

#include <optional>
#include <vector>

#include "mpi/job.hpp"

namespace weft::mpi {

/// Who holds which part of a stored node that is not empty. Every process holds one that is on the host.
[[nodiscard]] std::optional<Division> division_of(const Node& target);

/// Each source has its target's shape, and each target a division. All sources are read before any target is written.
void write(const Job& job, std::vector<Task> tasks);

/// The same into a new tensor.
[[nodiscard]] NodeRef written(const Job& job, const NodeRef& source, Division division);
[[nodiscard]] NodeRef replicated_copy(const Job& job, const NodeRef& source);
/// The node itself if it is all of an array that is split along that axis, and otherwise such a copy.
[[nodiscard]] NodeRef split_along(const Job& job, const NodeRef& source, int axis);

/// This process's elements of a whole array, of which it holds some.
[[nodiscard]] inline const NodeRef& own_elements(const NodeRef& array) { return array_of(*array).own->node; }

/// For tasks in which every tensor of the group is whole on this process. They may have any nodes.
void write_without_others(const Job& job, std::vector<Task> tasks);

}  // namespace weft::mpi
