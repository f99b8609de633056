#include "codegen/finish/stream_stores.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "codegen/ir/print.hpp"
#include "codegen/ir/quotients.hpp"

namespace weft::codegen {
namespace {

/// The ends of a run share cache lines with ordinary stores, which is slow, so they must be a small part of it.
constexpr double shortest_run_bytes = 1024;

/// The bytes of the arrays that a nest walks, scratch aside.
Index bytes_walked(const LoopPlan& plan, const Nest& nest) {
  Index bytes;
  for (const ArrayId array : arrays_of(nest)) {
    if (plan.arrays[array].home != Array::Home::Scratch) bytes += plan.arrays[array].bytes();
  }
  return bytes;
}

}  // namespace

void stream_stores(LoopPlan& plan, const graph::Graph& graph, const runtime::Target& target, Chooser& chooser) {
  if (!target.is_x86()) return;  // AArch64 cores notice long runs of stores by themselves.
  const auto is_only_written = [&](const Array& array) {
    return array.home == Array::Home::Target && !array.is_read_back &&
           std::ranges::any_of(graph.results, [&](const graph::Result& result) {
             return result.memory.address == array.slot && result.aliases.empty();
           });
  };
  for (Nest& nest : plan.nests) {
    const Index overflows_cache = bytes_walked(plan, nest) / (target.l3_bytes * 3 / 4);
    for (Block& block : nest.blocks) {
      auto* const sweep = last_sweep_of(block);
      if (sweep == nullptr || sweep->fold || sweep->lanes == 1) continue;
      const Loop& inner = sweep->loops.back();
      for (Store& store : sweep->stores) {
        const Array& array = plan.arrays[store.access.array];
        const int vector_bytes = sweep->lanes * size_of(array.dtype);
        const bool can_stream = array.home != Array::Home::Scratch && !store.update && vector_bytes >= 16 &&
                                store.access.offset.stride(inner.variable) == Index(1);
        if (!can_stream) continue;
        // Aligning the stores would take the vectors off the period of their loads.
        const bool has_long_runs = typical_length(inner) * size_of(array.dtype) >= shortest_run_bytes &&
                                   period_for_spans(sweep->body, inner.variable, sweep->lanes) == 0;
        if (has_long_runs && is_only_written(array))
          store.streams = min(overflows_cache, array.bytes() / (target.l3_bytes / 8));
        // The stack of a loop is read soon, but one that is larger than the cache has left it by then.
        if (has_long_runs && array.is_a_stack && array.home == Array::Home::Temporary && nest.blocks.size() == 1)
          store.streams = array.bytes() / target.l3_bytes;
        if (!chooser.is_listing()) continue;
        const std::string name =
            fmt::format("nest{}.stream_{}", &nest - plan.nests.data() + 1, name_of_array(plan, store.access.array));
        const std::string preferred = store.streams == 0 ? "no" : store.streams.constant() ? "yes" : "if_large";
        const std::string chosen = chooser.choose({name, preferred, {"yes", "no"}});
        if (chosen != preferred) store.streams = chosen == "yes" ? 1 : 0;
      }
    }
  }
}

}  // namespace weft::codegen
