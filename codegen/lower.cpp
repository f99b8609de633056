#include "codegen/lower.hpp"

#include <utility>

#include "codegen/cost/search.hpp"
#include "codegen/finish/number_kernels.hpp"
#include "codegen/finish/prefetch_gathered_rows.hpp"
#include "codegen/finish/prefetch_next_tiles.hpp"
#include "codegen/finish/skip_unchanged.hpp"
#include "codegen/finish/stream_stores.hpp"
#include "codegen/fusion/find_groups.hpp"
#include "codegen/gpu/choose_dots.hpp"
#include "codegen/gpu/condense_checks.hpp"
#include "codegen/gpu/find_attention.hpp"
#include "codegen/gpu/library_product.hpp"
#include "codegen/gpu/needless_stages.hpp"
#include "codegen/gpu/schedule.hpp"
#include "codegen/rewrite/lift_concats.hpp"
#include "codegen/rewrite/merge_product_axes.hpp"
#include "codegen/rewrite/push_gathers.hpp"
#include "codegen/rewrite/reshape_targets.hpp"
#include "codegen/rewrite/simplify.hpp"
#include "codegen/rewrite/sort_networks.hpp"
#include "codegen/rewrite/split_reductions.hpp"
#include "codegen/schedule/schedule.hpp"
#include "graph/complex/split_complex.hpp"
#include "graph/narrow.hpp"

namespace weft::codegen {
namespace {

graph::Assumptions assumptions_for(const graph::Graph& graph, const runtime::Target& target) {
  graph::Assumptions assumed = graph.assumed;
  // A GPU would size its shared memory for a bound, however far the usual extent is below it.
  for (graph::Assumptions::Symbol& symbol : assumed.symbols) symbol.highest = target.is_gpu() ? 0 : symbol.highest;
  return assumed;
}

LoopPlan schedule_groups(Fusion fusion, const graph::Graph& graph, const runtime::Target& target, Chooser& chooser) {
  LoopPlan plan{.arrays = {},
                .nests = {},
                .slot_count = graph.slot_count,
                .symbol_count = graph.symbol_count,
                .is_for_gpu = target.is_gpu()};
  if (target.is_gpu()) {
    plan.nests = gpu::schedule(fusion.groups, fusion.staging, target);
  } else {
    for (Group& group : fusion.groups)
      plan.nests.push_back(schedule(std::move(group), fusion.staging, target, chooser));
  }
  plan.arrays = std::move(fusion.staging.arrays);
  graph::Slot slot = plan.slot_count;
  for (Array& array : plan.arrays) {
    if (array.home == Array::Home::Temporary) array.slot = slot++;
  }
  for (Nest& nest : plan.nests) gpu::give_slots(nest.product, plan.arrays);
  return plan;
}

}  // namespace

LoopPlan lower(const graph::Graph& graph, const runtime::Target& target, Chooser chooser, PassPrinter print) {
  if (print.is_on() && !chooser.is_listing()) chooser = Choices();
  // A GPU's rules also keep a tile within shared memory, so nothing else is known to be valid.
  if (target.is_gpu()) chooser.allow_no_alternatives();

  // From a graph to a graph. Reductions are split last, as condensing a check adds some.
  print.after("capture", graph);
  graph::Graph real = split_complex(graph);
  print.after("split_complex", real);
  SizedGraph sized(narrow(std::move(real), graph::Narrowing::OfReductions), assumptions_for(graph, target));
  print.after("narrow", sized.graph);
  if (target.is_gpu()) {
    sized.graph = gpu::condense_checks(sized.graph);
    print.after("condense_checks", sized.graph);
  }
  if (!target.is_gpu()) {
    simplify(sized);
    print.after("simplify", sized.graph);
    push_gathers(sized);
    print.after("push_gathers", sized.graph);
    merge_product_axes(sized);
    print.after("merge_product_axes", sized.graph);
  }
  reshape_targets(sized);
  print.after("reshape_targets", sized.graph);
  lift_concats(sized);
  print.after("lift_concats", sized.graph);
  if (target.is_gpu()) {
    if (target.has_tensor_cores()) gpu::find_attention(sized);
    gpu::choose_dots(sized, target);
    print.after("choose_dots", sized.graph);
  }
  split_reductions(sized);
  print.after("split_reductions", sized.graph);
  StageOverrides overrides;
  if (target.is_gpu()) {
    overrides.stored_whole = gpu::nodes_for_library(sized, target);
  } else {
    for (const graph::NodeId sorted : use_sort_networks(sized)) overrides.recomputed.insert(sorted);
    print.after("use_sort_networks", sized.graph);
    overrides.stored_whole = factors_to_pack(sized);
    overrides.may_stop_early = true;
  }
  verify(sized.graph);

  // To stages in groups, and from each group to a nest of loops.
  const auto build = [&](Chooser& with) {
    Fusion fusion =
        find_groups(sized, target, with, overrides, target.is_gpu() ? gpu::inline_needless_stages : nullptr);
    return schedule_groups(std::move(fusion), graph, target, with);
  };
  const bool is_free = chooser.is_free();
  LoopPlan plan = build(chooser);
  if (is_free && !target.is_gpu()) search(sized, target, build, plan, chooser);
  print.after("schedule", plan);

  // From loops to loops.
  if (!target.is_gpu()) {
    skip_unchanged(plan, sized.graph, target, chooser);
    print.after("skip_unchanged", plan);
    stream_stores(plan, sized.graph, target, chooser);
    print.after("stream_stores", plan);
    prefetch_next_tiles(plan, target);
    print.after("prefetch_next_tiles", plan);
    prefetch_gathered_rows(plan, target);
    print.after("prefetch_gathered_rows", plan);
  }
  number_kernels(plan);
  plan.choices = chooser.finish();
  print.after("all passes, the choices", plan.choices);
  verify(plan);
  return plan;
}

}  // namespace weft::codegen
