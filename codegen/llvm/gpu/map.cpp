// A sweep without a fold. Where memory is aligned, a thread takes neighbouring elements with one wide load. Otherwise
// its elements lie a block's threads apart, so that each load of a warp is still one run.

#include <algorithm>
#include <bit>

#include "codegen/gpu/limits.hpp"
#include "codegen/llvm/gpu/iteration.hpp"
#include "codegen/llvm/gpu/steps.hpp"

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
    const auto step = [](auto emit) {
      return [emit] {
        emit();
        return Values();
      };
    };
    context_.branch(plan_runs(), step([this] { in_runs(); }), step([this] { interleaved(); }));
  }

 private:
  void in_order(llvm::ArrayRef<Loop> shared, llvm::ArrayRef<Loop> ordered) {
    context_.strided_loop(context_.thread(), iterations_of(shared), block_threads, [&](llvm::Value* number) {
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

  void interleaved() {
    const Index count = iterations_of(sweep_.loops);
    const std::int64_t step = std::int64_t{block_threads} * sweep_.unroll;
    const bool is_whole = count.constant().value_or(1) % step == 0;
    context_.strided_loop(context_.thread(), count, step, [&](llvm::Value* first) {
      std::vector<PendingStore> stores;
      for (std::int64_t offset = 0; offset < step; offset += block_threads) {
        llvm::Value* number = builder_.CreateAdd(first, context_.integer(offset));
        llvm::Value* is_live = builder_.getTrue();
        if (offset > 0 && !is_whole) {
          is_live = builder_.CreateICmpSLT(number, context_.index(count));
          number = builder_.CreateSelect(is_live, number, first);
        }
        context_.bind_iteration(sweep_.loops, number, is_narrow(sweep_.loops));
        compute(is_live, stores);
      }
      for (const PendingStore& store : stores) store.emit(context_);
    });
  }

  [[nodiscard]] bool is_scratch(const Access& access) const {
    return context_.plan.arrays[access.array].home == Array::Home::Scratch;
  }

  /// Chooses the accesses that take runs, and returns the condition for that.
  llvm::Value* plan_runs() {
    const auto is_update = [](const Store& store) { return store.update.has_value(); };
    if (sweep_.unroll == 1 || std::ranges::any_of(sweep_.stores, is_update)) return builder_.getFalse();
    const Loop& along = sweep_.loops.back();
    const auto needs_a_run = [&](const Access& access) {
      const std::optional<Index> stride = access.offset.usual_stride(along.variable);
      return is_scratch(access) ? stride == Index(1) : stride != Index(0);
    };
    std::vector<Access> walked;
    for (const Value& value : sweep_.body) {
      if (value.kind == Value::Kind::Load && needs_a_run(value.access)) walked.push_back(value.access);
    }
    for (const Store& store : sweep_.stores) {
      if (needs_a_run(store.access)) walked.push_back(store.access);
    }
    run_ = static_cast<int>(std::bit_floor(static_cast<unsigned>(sweep_.unroll)));
    for (const Access& access : walked)
      run_ = std::min(run_, widest_load_bytes / size_of(context_.plan.arrays[access.array].dtype));

    // Other threads' elements lie between those of an access that takes no run, which wastes sectors or banks.
    int tolerated = 2;
    llvm::Value* condition = context_.is_multiple(along.extent, run_);
    if (condition == builder_.getFalse() || walked.empty()) return builder_.getFalse();
    for (const Access& access : walked) {
      llvm::Value* const is_aligned = context_.is_aligned(access, along.variable, run_);
      if (is_aligned == builder_.getFalse()) {
        if (!is_scratch(access) || tolerated-- == 0) return is_aligned;
        continue;
      }
      runs_.push_back(access);
      condition = builder_.CreateAnd(condition, is_aligned);
    }
    return condition;
  }

  void in_runs() {
    const Variable along = sweep_.loops.back().variable;
    const Index count = iterations_of(sweep_.loops);
    llvm::Value* const start = builder_.CreateMul(context_.thread(), context_.integer(run_));
    context_.strided_loop(start, count, std::int64_t{block_threads} * run_, [&](llvm::Value* number) {
      context_.bind_iteration(sweep_.loops, number, is_narrow(sweep_.loops));
      llvm::Value* const first = context_.index(Index::variable(along));
      std::vector<Iteration> iterations(static_cast<std::size_t>(run_), Iteration(context_, sweep_.body));
      for (ValueId id = 0; id < sweep_.body.size(); ++id) {
        const Value& value = sweep_.body[id];
        if (value.kind != Value::Kind::Load || std::ranges::count(runs_, value.access) == 0) continue;
        iterations[0].prepare(value.access);
        const Values loaded = context_.load_run(value.access, run_);
        for (int i = 0; i < run_; ++i) iterations[i].set(id, loaded[i]);
      }
      std::vector<std::vector<PendingStore>> pending(sweep_.stores.size());
      for (int i = 0; i < run_; ++i) {
        context_.bind(along, builder_.CreateAdd(first, context_.integer(i)));
        for (std::size_t store = 0; store < pending.size(); ++store)
          pending[store].push_back(iterations[i].pending(sweep_.stores[store], builder_.getTrue()));
      }
      for (const std::vector<PendingStore>& stores : pending) store_together(stores);
    });
  }

  void store_together(const std::vector<PendingStore>& stores) {
    const Access& access = stores[0].store->access;
    if (std::ranges::count(runs_, access) == 0) {
      for (const PendingStore& store : stores) store.emit(context_);
      return;
    }
    Values values;
    for (const PendingStore& store : stores) values.push_back(store.value);
    context_.store_run(stores[0].address, context_.plan.arrays[access.array].dtype, values);
  }

  KernelContext& context_;
  llvm::IRBuilder<>& builder_;
  const Sweep& sweep_;
  int run_ = 1;
  std::vector<Access> runs_;
};

}  // namespace

void emit_map(KernelContext& context, const Sweep& sweep) { MapEmitter(context, sweep).run(); }

}  // namespace weft::codegen::gpu
