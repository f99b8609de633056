#pragma once

// One line of a program can yield thousands of families of plans, as its operands coincide, its pieces are empty or
// its extents are 1. Here those families are the line's variants, and only a few of them are compiled.

#include <cstddef>
#include <cstdint>

#include "runtime/dispatch/plan_cache.hpp"

namespace weft::runtime {

/// What may be compiled for a call that has no plan. `line` is a hash of its site and its arithmetic, and `family` of
/// its generic graph.
///
/// Past its first variants, a line gets `Effort::None` for a family until running that without a plan has cost about
/// as much as a compile. `cost` is this call's share of one. Asking counts as a compile, or as such a run.
[[nodiscard]] Effort effort_for_variant(std::uint64_t line, std::uint64_t family, double cost);

/// The `cost` of running a graph of that many nodes piecewise.
[[nodiscard]] double cost_of_piecewise(std::size_t nodes, double stored_bytes);

}  // namespace weft::runtime
