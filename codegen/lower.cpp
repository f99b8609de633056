#include "codegen/lower.hpp"

#include <set>
#include <utility>

#include "codegen/cost/search.hpp"
#include "codegen/finish/align_stores.hpp"
#include "codegen/finish/attach_steps.hpp"
#include "codegen/finish/number_kernels.hpp"
#include "codegen/finish/prefetch_gathered_rows.hpp"
#include "codegen/finish/prefetch_next_tiles.hpp"
#include "codegen/finish/skip_masked_exps.hpp"
#include "codegen/finish/skip_unchanged.hpp"
#include "codegen/finish/stream_stores.hpp"
#include "codegen/fusion/find_groups.hpp"
#include "codegen/fusion/windows.hpp"
#include "codegen/gpu/choose_dots.hpp"
#include "codegen/gpu/condense_checks.hpp"
#include "codegen/gpu/find_attention.hpp"
#include "codegen/gpu/library_product.hpp"
#include "codegen/gpu/needless_stages.hpp"
#include "codegen/gpu/schedule.hpp"
#include "codegen/rewrite/expand_small_matrices.hpp"
#include "codegen/rewrite/lift_concats.hpp"
#include "codegen/rewrite/mask_products.hpp"
#include "codegen/rewrite/merge_product_axes.hpp"
#include "codegen/rewrite/narrow_borders.hpp"
#include "codegen/rewrite/push_gathers.hpp"
#include "codegen/rewrite/register_loops.hpp"
#include "codegen/rewrite/reshape_targets.hpp"
#include "codegen/rewrite/simplify.hpp"
#include "codegen/rewrite/sort_networks.hpp"
#include "codegen/rewrite/split_reductions.hpp"
#include "codegen/rewrite/step_updates.hpp"
#include "codegen/rewrite/widen_fields.hpp"
#include "codegen/schedule/schedule.hpp"
#include "graph/complex/split_complex.hpp"
#include "graph/loops/prune.hpp"
#include "graph/narrow.hpp"

namespace weft::codegen {
namespace {

graph::Assumptions assumptions_for(const graph::Graph& graph, const runtime::Target& target) {
  graph::Assumptions assumed = graph.assumed;
  // A GPU would size its shared memory for a bound, however far the usual extent is below it.
  for (graph::Assumptions::Symbol& symbol : assumed.symbols) symbol.highest = target.is_gpu() ? 0 : symbol.highest;
  return assumed;
}

/// From a graph to a simpler one. Reductions are split last, as condensing a check adds some.
StageOverrides rewrite(SizedGraph& sized, const runtime::Target& target, PassPrinter& print) {
  if (target.is_gpu()) {
    sized.graph = gpu::condense_checks(sized.graph);
    print.after("condense_checks", sized.graph);
  }
  if (!target.is_gpu()) {
    simplify(sized);
    print.after("simplify", sized.graph);
    push_gathers(sized);
    print.after("push_gathers", sized.graph);
    widen_fields(sized);
    print.after("widen_fields", sized.graph);
    narrow_borders(sized);
    print.after("narrow_borders", sized.graph);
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
    overrides.joint_pieces = expand_small_matrices(sized, true, overrides.recomputed);
    overrides.stored_whole = gpu::nodes_for_library(sized, target);
  } else {
    mask_products(sized);
    print.after("mask_products", sized.graph);
    for (const graph::NodeId sorted : use_sort_networks(sized)) overrides.recomputed.insert(sorted);
    print.after("use_sort_networks", sized.graph);
    overrides.joint_pieces = expand_small_matrices(sized, false, overrides.recomputed);
    print.after("expand_small_matrices", sized.graph);
    overrides.stored_whole = factors_to_pack(sized);
    overrides.is_for_cpu = true;
  }
  verify(sized.graph);
  return overrides;
}

/// From loops to better loops.
void finish(LoopPlan& plan, const graph::Graph& graph, const runtime::Target& target, Chooser& chooser,
            PassPrinter& print) {
  skip_unchanged(plan, graph, target, chooser);
  print.after("skip_unchanged", plan);
  skip_masked_exps(plan);
  if (!plan.local_axes.empty()) {  // Windows are in the cache, and stay there.
    align_stores(plan, target);
  } else {
    stream_stores(plan, graph, target, chooser);
    print.after("stream_stores", plan);
    prefetch_next_tiles(plan, target);
    print.after("prefetch_next_tiles", plan);
  }
  prefetch_gathered_rows(plan, target);
  print.after("prefetch_gathered_rows", plan);
}

bool lacks_only_steps(const graph::Graph& graph) {
  std::set<std::int64_t> counts;
  for (const graph::Node& node : graph.nodes) {
    if (node.is(graph::LoopRole::Steps) && node.shape[0].is_symbol) counts.insert(node.shape[0].value);
  }
  return !counts.empty() && std::cmp_equal(counts.size(), graph.symbol_count);
}

/// Lowers a whole evaluation, or one step of a loop within it.
class Lowering {
 public:
  Lowering(const graph::Graph& graph, const runtime::Target& target, const graph::LoopStep* step)
      : graph_(graph), target_(target), step_(step) {}

  LoopPlan run(Chooser chooser, PassPrinter print) && {
    // A GPU's rules also keep a tile within shared memory, so nothing else is known to be valid.
    if (target_.is_gpu()) chooser.allow_no_alternatives();
    print.after("capture", graph_);
    graph::Graph real = split_complex(graph_);
    print.after("split_complex", real);
    if (has_loops(real)) {
      real = lower_steps(prune_loops(std::move(real)));
      print.after("outline_loops", real);
    }
    SizedGraph sized(narrow(std::move(real), graph::Narrowing::OfReductions), assumptions_for(graph_, target_));
    print.after("narrow", sized.graph);
    StageOverrides overrides = rewrite(sized, target_, print);
    overrides.steps = steps_;
    if (step_ != nullptr) {
      overrides.is_a_step = true;
      overrides.inlined_scatters = slices_to_inline(*step_, sized);
      overrides.chained_scatters = scatters_to_chain(sized, overrides.inlined_scatters);
      overrides.stored = results_to_read_back(sized.graph);
    }

    const auto build = [&](Chooser& with) { return schedule_groups(sized, overrides, with); };
    const bool is_free = chooser.is_free();
    LoopPlan plan = build(chooser);
    if (is_free && !target_.is_gpu() && plan.local_axes.empty()) search(sized, target_, build, plan, chooser);
    print.after("schedule", plan);

    if (!target_.is_gpu()) finish(plan, sized.graph, target_, chooser, print);
    number_kernels(plan);
    plan.lacks_only_steps = lacks_only_steps(graph_);
    plan.choices = chooser.finish();
    print.after("all passes, the choices", plan.choices);
    verify(plan);
    return plan;
  }

 private:
  /// Gives each loop that does not fit registers a plan of its own. Returns the graph that is left.
  graph::Graph lower_steps(const graph::Graph& graph) {
    graph::OutlinedGraph outlined =
        outline_loops(graph, [&](const graph::LoopParts& loop) { return fits_registers(graph, loop); });
    steps_ = std::move(outlined.steps);
    const SizedGraph sized(std::move(outlined.graph), assumptions_for(graph_, target_));
    for (const graph::Node& node : sized.graph.nodes) {
      if (!node.is(graph::LoopRole::Outlined)) continue;
      graph::LoopStep& step = steps_[lowered_.size()];
      step.graph.assumed = graph_.assumed;
      update_small_parts_in_place(step);
      lowered_.push_back(
          {Lowering(step.graph, target_, &step).run(Chooser(), PassPrinter()), sized.index_of(node.shape[0])});
    }
    return sized.graph;
  }

  /// To stages in groups, and from each group to a nest of loops.
  LoopPlan schedule_groups(const SizedGraph& sized, const StageOverrides& overrides, Chooser& chooser) const {
    Fusion fusion =
        find_groups(sized, target_, chooser, overrides, target_.is_gpu() ? gpu::inline_needless_stages : nullptr);
    LoopPlan plan{.arrays = {},
                  .nests = {},
                  .slot_count = graph_.slot_count,
                  .symbol_count = graph_.symbol_count,
                  .is_for_gpu = target_.is_gpu()};
    if (target_.is_gpu()) {
      plan.nests = gpu::schedule(fusion.groups, fusion.staging, target_);
    } else {
      Windows windows = step_ != nullptr ? find_windows(*step_, sized, overrides.inlined_scatters, fusion) : Windows();
      windows.of_groups.resize(fusion.groups.size());
      plan.local_axes = std::move(windows.axes);
      for (Group& group : fusion.groups) {
        plan.nests.push_back(
            schedule(std::move(group), fusion.staging, target_, chooser, windows.of_groups[plan.nests.size()]));
      }
    }
    plan.arrays = std::move(fusion.staging.arrays);
    attach_steps(plan, steps_, lowered_);
    graph::Slot slot = plan.slot_count;
    for (Array& array : plan.arrays) {
      if (array.home == Array::Home::Temporary) array.slot = slot++;
    }
    for (Nest& nest : plan.nests) gpu::give_slots(nest.product, plan.arrays);
    return plan;
  }

  const graph::Graph& graph_;
  const runtime::Target& target_;
  const graph::LoopStep* step_;
  std::vector<graph::LoopStep> steps_;  ///< Of the loops within.
  std::vector<LoweredStep> lowered_;
};

}  // namespace

LoopPlan lower(const graph::Graph& graph, const runtime::Target& target, Chooser chooser, PassPrinter print) {
  if (print.is_on() && !chooser.is_listing()) chooser = Choices();
  return Lowering(graph, target, nullptr).run(std::move(chooser), std::move(print));
}

}  // namespace weft::codegen
