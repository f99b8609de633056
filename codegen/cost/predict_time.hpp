#pragma once

// One model of how long a plan takes on a CPU, from its loops alone. It is only used to rank the plans of one graph,
// so it needs the right proportions, and not the machine's speed. `./dev bench choices` shows how well it ranks.

#include "codegen/ir/loops.hpp"
#include "codegen/rewrite/sized_graph.hpp"
#include "core/process/target.hpp"

namespace weft::codegen {

/// What a nest asks of the machine, over all its tiles. Halos and recomputed values count each time.
struct Demand {
  double tiles = 1;
  double arithmetic = 0;  ///< Vector or scalar instructions.
  double accesses = 0;    ///< The instructions that load, store and shuffle.
  double loop_starts = 0;
  double index_steps = 0;   ///< Clamps, quotients, and the addresses at which rows start.
  double column_steps = 0;  ///< Accesses that each take another cache line.
  double l2_bytes = 0;      ///< Of scratch that has outgrown the first cache.
  double l3_bytes = 0, memory_bytes = 0;
  double runs = 0;  ///< Separate pieces of those bytes, at each of which prefetching starts again.
};

[[nodiscard]] Demand demand_of(const LoopPlan& plan, const Nest& nest, const runtime::Target& target);

/// In nanoseconds, on as many of the target's cores as it has tiles for.
[[nodiscard]] double time_of(const Demand& demand, const runtime::Target& target);

/// The time, if each value were computed once and in whole vectors, and only the operands and results were moved.
[[nodiscard]] double ideal_time(const SizedGraph& sized, const LoopPlan& plan, const runtime::Target& target);

[[nodiscard]] double predict_time(const LoopPlan& plan, const runtime::Target& target);

}  // namespace weft::codegen
