#pragma once

#include <weft/detail/argument.hpp>

#include "core/process/settings.hpp"
#include "graph/graph.hpp"

namespace weft::runtime {

[[nodiscard]] bool is_recording();

/// Adds a graph without symbols to the recording, if there is one. Past an expression's first few shapes, only a shape
/// that `is_hot` or has a new order of strides is added, so that the file stays small. If the file cannot be used, it
/// warns once, and the program goes on.
void record(const graph::Graph& exact, const Settings& settings, bool is_hot, detail::Site site);

}  // namespace weft::runtime
