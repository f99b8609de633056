#pragma once

// Sums, products and dots of floats along the split axis, in the order of graph/reduction_order.hpp.
//
// Each process reduces the blocks that lie within its part. A block that lies across parts is passed along as its
// lanes, and belongs to the process where it ends. Whoever gets the result then joins the results of all blocks.

#include "graph/attributes.hpp"
#include "mpi/job.hpp"

namespace weft::mpi {

/// `work` divides the inputs along the axis that is reduced.
[[nodiscard]] NodeRef reduce_in_order(const Job& job, runtime::Reducer reducer, const Nodes& inputs, Division work);

}  // namespace weft::mpi
