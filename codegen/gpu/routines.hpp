#pragma once

// The routines that do not sort, as loops. A GPU cannot call the runtime's.

#include <vector>

#include "codegen/stages/stage.hpp"

namespace weft::codegen::gpu {

/// A stage for each piece of a concat.
[[nodiscard]] std::vector<Stage> copy_pieces(const Stage& concat, Staging& staging);

/// A routine in which each element depends on the one before, with a thread for each row.
[[nodiscard]] Nest walk_rows(const Stage& routine, Staging& staging);

/// The nest of a check of one index, as condense_checks leaves it. It reports to the host, and its result is 0 if the
/// index is bad.
[[nodiscard]] Nest report_index(const Stage& check, Staging& staging);

[[nodiscard]] Access element_of(const RoutineCall::Argument& argument, const Index& row, const Index& position);
ValueId read(Body& body, const RoutineCall::Argument& argument, const Index& row, const Index& position);

}  // namespace weft::codegen::gpu
