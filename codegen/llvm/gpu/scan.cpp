// A scan whose lanes lie along its axis. In each round, a warp scans a span of its own by shuffles, and then adds what
// came before: the earlier rounds, and the earlier warps of this one.

#include "codegen/gpu/limits.hpp"
#include "codegen/llvm/gpu/iteration.hpp"
#include "codegen/llvm/gpu/steps.hpp"

namespace weft::codegen::gpu {
namespace {

using Shuffle = KernelContext::Shuffle;

class ScanEmitter {
 public:
  ScanEmitter(KernelContext& context, const Sweep& sweep, const Fold& fold, llvm::Value* lane)
      : context_(context),
        builder_(context.builder),
        sweep_(sweep),
        fold_(fold),
        state_(fold.states[0]),
        identity_(context.constant(state_.dtype, state_.initial)),
        warp_(builder_.CreateUDiv(lane, context.integer(warp_threads))),
        lane_in_warp_(builder_.CreateAnd(lane, context.integer(warp_threads - 1))) {}

  void run(llvm::Value* is_live) {
    const std::int64_t span = std::int64_t{warp_threads} * sweep_.unroll;
    llvm::Value* const end = context_.index(fold_.loop.extent);
    llvm::Value* const offset = builder_.CreateAdd(builder_.CreateMul(warp_, context_.integer(span)), lane_in_warp_);
    const auto round = [&](llvm::Value* done, const Values& carried) {
      Values positions;
      Values totals;
      for (std::int64_t step = 0; step < span; step += warp_threads) {
        positions.push_back(builder_.CreateAdd(builder_.CreateAdd(done, offset), context_.integer(step)));
        totals.push_back(element_at(positions.back(), end));
      }
      llvm::Value* span_total = identity_;
      for (llvm::Value*& total : totals) {
        total = join(span_total, scanned_in_warp(total));
        span_total = context_.shuffle(Shuffle::From, total, warp_threads - 1);
      }
      const auto [before, after] = join_warps(carried[0], span_total);
      for (std::size_t i = 0; i < totals.size(); ++i) {
        context_.bind(fold_.loop.variable, positions[i]);
        Iteration iteration(context_, sweep_.body);
        iteration.set(state_.next, join(before, totals[i]));
        iteration.pending(fold_.stores[0], builder_.CreateAnd(builder_.CreateICmpSLT(positions[i], end), is_live))
            .emit(context_);
      }
      return Values{after};
    };
    context_.loop(context_.integer(0), end, std::int64_t{sweep_.lanes} * sweep_.unroll, {identity_}, round);
  }

 private:
  llvm::Value* join(llvm::Value* earlier, llvm::Value* later) {
    return emit_merge(context_, fold_, {earlier}, {later})[0];
  }

  /// Past the end it is the last element again, which only changes totals that are not stored.
  llvm::Value* element_at(llvm::Value* position, llvm::Value* end) {
    context_.bind(fold_.loop.variable, context_.min(position, builder_.CreateSub(end, context_.integer(1))));
    return Iteration(context_, sweep_.body, {identity_})[state_.next];
  }

  llvm::Value* scanned_in_warp(llvm::Value* total) {
    for (int distance = 1; distance < warp_threads; distance *= 2) {
      llvm::Value* const joined = join(context_.shuffle(Shuffle::Up, total, distance), total);
      total = builder_.CreateSelect(builder_.CreateICmpSLT(lane_in_warp_, context_.integer(distance)), total, joined);
    }
    return total;
  }

  /// The totals up to this warp's span, and up to the next round.
  std::pair<llvm::Value*, llvm::Value*> join_warps(llvm::Value* carried, llvm::Value* span_total) {
    if (sweep_.lanes == warp_threads) return {carried, join(carried, span_total)};
    context_.store_run(exchange_address(context_, fold_, context_.thread()), state_.dtype, {span_total});
    context_.barrier();
    llvm::Value* const first_thread = builder_.CreateAnd(context_.thread(), context_.integer(-sweep_.lanes));
    llvm::Value* before = carried;
    for (std::int64_t warp = 0; warp < sweep_.lanes / warp_threads; ++warp) {
      before = builder_.CreateSelect(builder_.CreateICmpEQ(warp_, context_.integer(warp)), carried, before);
      llvm::Value* const thread = builder_.CreateAdd(first_thread, context_.integer(warp * warp_threads));
      carried = join(carried, context_.load(exchange_address(context_, fold_, thread), state_.dtype));
    }
    context_.barrier();
    return {before, carried};
  }

  KernelContext& context_;
  llvm::IRBuilder<>& builder_;
  const Sweep& sweep_;
  const Fold& fold_;
  const Fold::State& state_;
  llvm::Value* identity_;
  llvm::Value* warp_;  ///< Among those of one row.
  llvm::Value* lane_in_warp_;
};

}  // namespace

void emit_scan(KernelContext& context, const Sweep& sweep, const Fold& fold) {
  for_each_output(context, sweep, fold, [&](llvm::Value* lane, llvm::Value* is_live) {
    ScanEmitter(context, sweep, fold, lane).run(is_live);
  });
}

}  // namespace weft::codegen::gpu
