#pragma once

// Any statement on a group. Its barriers are computed into new tensors, from the operands upwards, and what is left is
// written.

#include <vector>

#include "mpi/job.hpp"

namespace weft::mpi {

/// Every array that the sources read has been placed. A target that has not is placed to suit its source.
void evaluate(const Job& job, std::vector<Task> tasks);

/// The same into new tensors. A node that is a whole array stays as it is.
[[nodiscard]] Nodes evaluated(const Job& job, Nodes sources);

}  // namespace weft::mpi
