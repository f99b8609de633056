// A scan whose lanes lie along its axis. A thread scans a short run by itself, a warp joins those by shuffles, and then
// adds what came before: the earlier warps, and the earlier rounds or tiles.

#include "codegen/ir/gpu_limits.hpp"
#include "codegen/llvm/gpu/look_back.hpp"
#include "codegen/llvm/gpu/runs.hpp"
#include "codegen/llvm/gpu/statements.hpp"

namespace weft::codegen::gpu {
namespace {

using Shuffle = KernelContext::Shuffle;

class ScanEmitter {
 public:
  ScanEmitter(KernelContext& context, const Sweep& sweep, const Fold& fold, llvm::Value* lane, llvm::Value* is_live)
      : context_(context),
        builder_(context.builder),
        sweep_(sweep),
        fold_(fold),
        state_(fold.states[0]),
        run_(std::min(sweep.unroll, scanned_run)),
        runs_(context, sweep.body, {state_.next}, fold.stores, fold.loop, run_),
        identity_(context.constant(state_.dtype, state_.initial)),
        is_live_(is_live),
        warp_(context.of(lane) / warp_threads),
        lane_in_warp_(context.of(lane) & (warp_threads - 1)),
        end_(context.of(fold.loop.extent)) {}

  void run() {
    const std::int64_t round = std::int64_t{sweep_.lanes} * sweep_.unroll;
    if (fold_.loop.extent.upper_bound().value_or(INT64_MAX) <= round) return void(take(context_.of(0), identity_));
    context_.loop(context_.integer(0), end_, round, {identity_}, [&](llvm::Value* done, const Values& carried) {
      return Values{take(context_.of(done), carried[0])};
    });
  }

 private:
  llvm::Value* join(llvm::Value* earlier, llvm::Value* later) {
    return emit_merge(context_, fold_, {earlier}, {later})[0];
  }

  /// One round. Returns the total up to the next.
  llvm::Value* take(Int done, llvm::Value* carried) {
    std::vector<Int> starts;
    for (int step = 0; step < sweep_.unroll; step += run_)
      starts.push_back(done + ((warp_ * sweep_.unroll + step) * warp_threads + lane_in_warp_ * run_));
    Values totals =
        context_.branch(runs_.condition(), [&] { return load(starts, true); }, [&] { return load(starts, false); });

    Values before_run;
    llvm::Value* span_total = identity_;
    for (auto* run = totals.begin(); run != totals.end(); run += run_) {
      for (int i = 1; i < run_; ++i) run[i] = join(run[i - 1], run[i]);
      llvm::Value* const scanned = join(span_total, scanned_in_warp(context_, fold_, run[run_ - 1]));
      before_run.push_back(
          builder_.CreateSelect(lane_in_warp_.equals(0), span_total, context_.shuffle(Shuffle::Up, scanned, 1)));
      span_total = context_.shuffle(Shuffle::From, scanned, warp_threads - 1);
    }
    const auto [before, after] = join_warps(carried, span_total);
    for (llvm::Value*& earlier : before_run) earlier = join(before, earlier);
    for (std::size_t i = 0; i < totals.size(); ++i) totals[i] = join(before_run[i / run_], totals[i]);
    context_.either(runs_.condition(), [&] { store(starts, totals, true); }, [&] { store(starts, totals, false); });
    return after;
  }

  /// Past the end it takes the last elements again, which only changes totals that are not stored.
  Values load(const std::vector<Int>& starts, bool is_wide) {
    Values elements;
    const Iteration fresh(context_, sweep_.body, {identity_});
    const auto add = [&](int /*place*/, Iteration& iteration) { elements.push_back(iteration[state_.next]); };
    for (const Int& start : starts) {
      if (is_wide) runs_.for_each(fresh, lesser(start, end_ - run_), add);
      for (int i = 0; i < run_ && !is_wide; ++i) {
        context_.bind(fold_.loop.variable, lesser(start + i, end_ - 1));
        Iteration iteration = fresh;
        add(i, iteration);
      }
    }
    return elements;
  }

  void store(const std::vector<Int>& starts, const Values& totals, bool is_wide) {
    for (const auto* total = totals.begin(); const Int& start : starts) {
      std::vector<PendingStore> stores;
      for (int i = 0; i < run_; ++i) {
        context_.bind(fold_.loop.variable, start + i);
        Iteration iteration(context_, sweep_.body);
        iteration.set(state_.next, *total++);
        stores.push_back(iteration.pending(fold_.stores[0], context_.both(start + i < end_, is_live_)));
        if (!is_wide) stores.back().emit(context_);
      }
      if (is_wide) runs_.store(stores);
    }
  }

  /// The totals up to this warp's span, and up to the next round.
  std::pair<llvm::Value*, llvm::Value*> join_warps(llvm::Value* carried, llvm::Value* span_total) {
    if (sweep_.lanes == warp_threads) return {carried, join(carried, span_total)};
    const auto post = [&](Int place, llvm::Value* value) {
      context_.when(lane_in_warp_.equals(0),
                    [&] { context_.store_run(exchange_address(context_, fold_, place), state_.dtype, {value}); });
    };
    const auto posted = [&](Int place) {
      return context_.load(exchange_address(context_, fold_, place), state_.dtype);
    };
    const Int warp_in_block = context_.thread() / warp_threads;
    post(warp_in_block, span_total);
    context_.barrier();
    llvm::Value* before = carried;
    for (int warp = 0; warp < sweep_.lanes / warp_threads; ++warp) {
      before = builder_.CreateSelect(warp_.equals(warp), carried, before);
      carried = join(carried, posted(warp_in_block - warp_ + warp));
    }
    const Int spare_place = context_.of(context_.threads() / warp_threads);
    if (fold_.look_back)
      context_.when(warp_.equals(0), [&] { post(spare_place, emit_look_back(context_, fold_, carried)); });
    context_.barrier();
    return {fold_.look_back ? join(posted(spare_place), before) : before, carried};
  }

  KernelContext& context_;
  llvm::IRBuilder<>& builder_;
  const Sweep& sweep_;
  const Fold& fold_;
  const Fold::State& state_;
  int run_;
  Runs runs_;
  llvm::Value* identity_;
  llvm::Value* is_live_;
  Int warp_;  ///< Among those of one row.
  Int lane_in_warp_, end_;
};

}  // namespace

llvm::Value* scanned_in_warp(KernelContext& context, const Fold& fold, llvm::Value* total) {
  for (int distance = 1; distance < warp_threads; distance *= 2) {
    llvm::Value* const joined = emit_merge(context, fold, {context.shuffle(Shuffle::Up, total, distance)}, {total})[0];
    total = context.builder.CreateSelect(context.lane() < distance, total, joined);
  }
  return total;
}

void emit_scan(KernelContext& context, const Sweep& sweep, const Fold& fold) {
  for_each_output(context, sweep, fold, [&](llvm::Value* lane, llvm::Value* is_live) {
    ScanEmitter(context, sweep, fold, lane, is_live).run();
  });
}

}  // namespace weft::codegen::gpu
