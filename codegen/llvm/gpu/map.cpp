// A sweep without a fold. Where memory is aligned, a thread takes neighbouring elements with one wide load. Otherwise
// its elements lie a block's threads apart, so that each load of a warp is still one run.

#include <algorithm>
#include <bit>

#include "codegen/llvm/gpu/runs.hpp"
#include "codegen/llvm/gpu/statements.hpp"

namespace weft::codegen::gpu {
namespace {

class MapEmitter {
 public:
  MapEmitter(KernelContext& context, const Sweep& sweep)
      : context_(context), builder_(context.builder), sweep_(sweep) {}

  void run() {
    const llvm::ArrayRef<Loop> loops = sweep_.loops;
    const llvm::ArrayRef<Loop> shared = loops.take_until([](const Loop& loop) { return loop.is_ordered; });
    if (shared.size() < loops.size()) return in_order(shared, loops.drop_front(shared.size()));
    const auto is_update = [](const Store& store) { return store.update.has_value(); };
    if (sweep_.unroll == 1 || std::ranges::any_of(sweep_.stores, is_update)) return interleaved();
    const int length = std::min(static_cast<int>(std::bit_floor(static_cast<unsigned>(sweep_.unroll))),
                                Runs::natural_length(context_, sweep_.body, sweep_.stores, loops.back().variable));
    if (length == 1) return interleaved();
    const Runs runs(context_, sweep_.body, {}, sweep_.stores, loops.back(), length);
    context_.either(runs.condition(), [&] { in_runs(runs, length); }, [&] { interleaved(); });
  }

 private:
  void in_order(llvm::ArrayRef<Loop> shared, llvm::ArrayRef<Loop> ordered) {
    context_.strided_loop(context_.thread(), iterations_of(shared), context_.threads(), [&](llvm::Value* number) {
      context_.bind_iteration(shared, number, is_narrow(shared));
      context_.loops(ordered, [&] {
        std::vector<PendingStore> stores;
        compute(builder_.getTrue(), stores);
        for (const PendingStore& store : stores) store.emit(context_);
      });
    });
  }

  void compute(llvm::Value* is_live, std::vector<PendingStore>& stores) {
    Iteration iteration(context_, sweep_.body);
    for (const Store& store : sweep_.stores) stores.push_back(iteration.pending(store, is_live));
  }

  /// Each thread takes `copies` groups of `length` iterations before it waits. `take` gets them with the loops'
  /// variables bound to their first, and `finish` follows.
  void share_out(int length, int copies, llvm::function_ref<void(llvm::Value* is_live)> take,
                 llvm::function_ref<void()> finish) {
    const Index count = iterations_of(sweep_.loops);
    const std::int64_t apart = std::int64_t{context_.threads()} * length;
    const bool is_whole = count.constant().value_or(1) % (apart * copies) == 0;
    // Where the copies lie whole rows apart, their addresses differ by constants.
    const std::int64_t row = sweep_.loops.size() == 2 ? sweep_.loops[1].extent.constant().value_or(0) : 0;
    const bool are_in_one_column = is_whole && row > 0 && apart % row == 0;
    context_.strided_loop(context_.thread() * length, count, apart * copies, [&](llvm::Value* first) {
      for (int copy = 0; copy < copies; ++copy) {
        const Int number = context_.of(first) + apart * copy;
        llvm::Value* const is_live = copy == 0 || is_whole ? builder_.getTrue() : number < context_.of(count);
        llvm::Value* const taken = are_in_one_column               ? first
                                   : is_live == builder_.getTrue() ? number
                                                                   : where(is_live, number, context_.of(first));
        context_.bind_iteration(sweep_.loops, taken, is_narrow(sweep_.loops));
        if (are_in_one_column) {
          const Variable rows = sweep_.loops[0].variable;
          context_.bind(rows, context_.of(Index::variable(rows) + apart / row * copy));
        }
        take(is_live);
      }
      finish();
    });
  }

  void interleaved() {
    std::vector<PendingStore> stores;
    const auto emit_all = [&] {
      for (const PendingStore& store : stores) store.emit(context_);
    };
    share_out(1, sweep_.unroll, [&](llvm::Value* is_live) { compute(is_live, stores); }, emit_all);
  }

  void in_runs(const Runs& runs, int length) {
    std::vector<std::vector<PendingStore>> pending;
    const auto take_run = [&](llvm::Value* is_live) {
      const std::size_t first = pending.size();
      pending.resize(first + sweep_.stores.size());
      runs.for_each(Iteration(context_, sweep_.body), context_.of(Index::variable(sweep_.loops.back().variable)),
                    [&](int /*place*/, Iteration& iteration) {
                      for (std::size_t i = 0; i < sweep_.stores.size(); ++i)
                        pending[first + i].push_back(iteration.pending(sweep_.stores[i], is_live));
                    });
    };
    const auto emit_all = [&] {
      for (const std::vector<PendingStore>& stores : pending) runs.store(stores);
    };
    share_out(length, sweep_.unroll / length, take_run, emit_all);
  }

  KernelContext& context_;
  llvm::IRBuilder<>& builder_;
  const Sweep& sweep_;
};

}  // namespace

void emit_map(KernelContext& context, const Sweep& sweep) { MapEmitter(context, sweep).run(); }

}  // namespace weft::codegen::gpu
