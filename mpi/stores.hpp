#pragma once

// Which nodes to store before the next barriers. Each barrier is an evaluation of its own on every process, and so
// would compute again what it shares with the rest of the statement, as the gradients of a network share its layers.

#include <vector>

#include "mpi/spread.hpp"

namespace weft::mpi {

/// The node that is to be stored before a barrier, or in its place, in one pass with all such. Otherwise null.
[[nodiscard]] const Node* stored_for(const Node& barrier, const Spreads& spreads);

/// The costly nodes that a first barrier shares with something that another pass will compute.
[[nodiscard]] std::vector<const Node*> shared_work(const NodeList& expression, const Spreads& spreads);

}  // namespace weft::mpi
