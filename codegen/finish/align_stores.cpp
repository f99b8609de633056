#include "codegen/finish/align_stores.hpp"

namespace weft::codegen {

void align_stores(LoopPlan& plan, const runtime::Target& target) {
  constexpr double fewest_vectors = 16;
  if (target.vector_bytes() < 32) return;  // Few would straddle, and a masked one is slow.
  for (Nest& nest : plan.nests) {
    for (Block& block : nest.blocks) {
      Sweep* const sweep = last_sweep_of(block);
      if (sweep == nullptr || sweep->fold || sweep->lanes == 1) continue;
      const Access& first = sweep->stores[0].access;
      sweep->aligns_stores = first.offset.stride(sweep->loops.back().variable) == Index(1) &&
                             size_of(plan.arrays[first.array].dtype) >= 4 &&
                             typical_length(sweep->loops.back()) >= fewest_vectors * sweep->lanes;
    }
  }
}

}  // namespace weft::codegen
