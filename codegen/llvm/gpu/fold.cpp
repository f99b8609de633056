// A reduction. Each lane takes its elements in order, the lanes are folded in halves, and the first stores the result.

#include <algorithm>

#include "codegen/ir/gpu_limits.hpp"
#include "codegen/llvm/gpu/iteration.hpp"
#include "codegen/llvm/gpu/statements.hpp"

namespace weft::codegen::gpu {
namespace {

class FoldEmitter {
 public:
  FoldEmitter(KernelContext& context, const Sweep& sweep, const Fold& fold)
      : context_(context), builder_(context.builder), sweep_(sweep), fold_(fold), sets_(std::max(fold.vectors, 1)) {}

  void run(llvm::Value* lane, llvm::Value* is_live) {
    const Values all = fold_.is_held
                           ? take_held(lane, is_live)
                           : context_.branch(is_live, [&] { return take_share(lane); }, [&] { return initial(sets_); });
    if (fold_.states.empty()) return;
    const Values states = join_lanes(join_sets(all));
    context_.when(builder_.CreateAnd(builder_.CreateIsNull(lane), is_live), [&] {
      Iteration finish(context_, fold_.finish, corrected(states));
      for (const Store& store : sweep_.stores) finish.pending(store, builder_.getTrue()).emit(context_);
    });
  }

 private:
  [[nodiscard]] Values initial(int sets) const {
    Values all;
    for (int set = 0; set < sets; ++set) {
      for (const Fold::State& state : fold_.states) all.push_back(context_.constant(state.dtype, state.initial));
    }
    return all;
  }

  [[nodiscard]] Values set_of(const Values& all, int set) const {
    return Values(llvm::ArrayRef(all).slice(set * fold_.states.size(), fold_.states.size()));
  }

  /// Takes in the element at a position, unless there is an `end` and the position is not below it.
  void take_one(Iteration& iteration, llvm::MutableArrayRef<llvm::Value*> states, Int position, llvm::Value* end,
                std::vector<PendingStore>& stores) {
    llvm::Value* const is_within = end != nullptr ? position < context_.of(end) : builder_.getTrue();
    context_.bind(fold_.loop.variable, end != nullptr ? where(is_within, position, context_.of(end) - 1) : position);
    iteration.set_states(Values(states.begin(), states.end()));
    for (std::size_t i = 0; i < states.size(); ++i) {
      llvm::Value* const next = iteration[fold_.states[i].next];
      states[i] = end != nullptr ? builder_.CreateSelect(is_within, next, states[i]) : next;
    }
    for (const Store& store : fold_.stores) stores.push_back(iteration.pending(store, is_within));
  }

  /// Takes in `steps` elements from `first` on, a round of the lanes apart.
  Values take(const Iteration& known, Values all, llvm::Value* first, int steps, llvm::Value* end) {
    std::vector<PendingStore> stores;
    const std::size_t count = fold_.states.size();
    for (int step = 0; step < steps; ++step) {
      Iteration iteration = known;
      take_one(iteration, llvm::MutableArrayRef(all).slice(step % sets_ * count, count),
               context_.of(first) + step * sweep_.lanes, end, stores);
    }
    for (const PendingStore& store : stores) store.emit(context_);
    return all;
  }

  /// What does not change along the fold. The loop's extent may be among that.
  [[nodiscard]] Iteration invariants() const {
    std::vector<ValueId> roots;
    for (const Fold::State& state : fold_.states) roots.push_back(state.next);
    for (const Store& store : fold_.stores) roots.push_back(store.value);
    Iteration iteration(context_, sweep_.body);
    if (fold_.is_held) iteration.hold_as(absent);
    iteration.prepare({.offset = fold_.loop.extent});
    iteration.emit_invariants(fold_.loop.variable, roots);
    return iteration;
  }

  /// Reduces a row that is held in registers. The code has no loop and no branch, so that later folds can reuse its
  /// loads.
  Values take_held(llvm::Value* lane, llvm::Value* is_live) {
    const Iteration known = invariants();
    const std::int64_t shortest = std::ranges::min(fold_.loop.lengths);
    Values states = initial(1);
    for (int step = 0; step < sweep_.unroll; ++step) {
      Iteration iteration = known;
      iteration.hold_as(step);
      std::vector<PendingStore> stores;
      const bool may_pass_end = std::int64_t{step + 1} * sweep_.lanes > shortest;
      take_one(iteration, states, context_.of(lane) + step * sweep_.lanes,
               may_pass_end ? context_.index(fold_.loop.extent) : nullptr, stores);
      for (PendingStore& store : stores) {
        store.condition = context_.both(store.condition, is_live);
        store.emit(context_);
      }
    }
    return states;
  }

  Values take_share(llvm::Value* lane) {
    Iteration known = invariants();
    Values all = initial(sets_);
    for (std::size_t i = 0; i < fold_.states.size(); ++i) {
      if (fold_.states[i].start != absent) all[i] = known[fold_.states[i].start];
    }
    if (fold_.has_condition) {
      return context_.loop(
          context_.integer(0), context_.index(fold_.loop.extent), 1, all,
          [&](llvm::Value* step, const Values& now) { return take(known, now, step, 1, nullptr); },
          [](const Values& now) { return now[0]; });
    }
    const std::int64_t round = std::int64_t{sweep_.lanes} * sweep_.unroll;
    const std::int64_t longest = fold_.loop.extent.upper_bound().value_or(INT64_MAX);
    llvm::Value* const end = context_.index(fold_.loop.extent);
    llvm::Value* const whole =
        longest < round ? context_.integer(0) : builder_.CreateAnd(end, context_.integer(-round));
    all = context_.loop(context_.integer(0), whole, round, all, [&](llvm::Value* done, const Values& now) {
      return take(known, now, builder_.CreateAdd(done, lane), sweep_.unroll, nullptr);
    });

    std::int64_t left = fold_.loop.lengths.empty() ? std::min(longest, round - 1) : 0;
    for (const std::int64_t length : fold_.loop.lengths) left = std::max(left, length % round);
    if (left == 0) return all;
    const auto take_rest = [&] {
      const auto steps = static_cast<int>((left + sweep_.lanes - 1) / sweep_.lanes);
      return take(known, all, builder_.CreateAdd(whole, lane), steps, end);
    };
    return context_.branch(builder_.CreateICmpSLT(whole, end), take_rest, [&] { return all; });
  }

  Values join_sets(const Values& all) {
    std::vector<Values> sets;
    for (int set = 0; set < sets_; ++set) sets.push_back(set_of(all, set));
    for (int half = sets_ / 2; half > 0; half /= 2) {
      for (int set = 0; set < half; ++set) sets[set] = emit_merge(context_, fold_, sets[set], sets[set + half]);
    }
    return sets[0];
  }

  llvm::Value* from_later_thread(llvm::Value* value, DType dtype, int distance) {
    if (distance < warp_threads) return context_.shuffle(KernelContext::Shuffle::Down, value, distance);
    context_.store_run(exchange_address(context_, fold_, context_.thread()), dtype, {value});
    context_.barrier();
    llvm::Value* const other = builder_.CreateOr(context_.thread(), context_.integer(distance));
    llvm::Value* const received = context_.load(exchange_address(context_, fold_, other), dtype);
    context_.barrier();
    return received;
  }

  Values join_lanes(Values states) {
    for (int half = sweep_.lanes / 2; half > 0; half /= 2) {
      Values upper;
      for (std::size_t i = 0; i < states.size(); ++i)
        upper.push_back(from_later_thread(states[i], fold_.states[i].dtype, half * fold_.spacing));
      states = emit_merge(context_, fold_, states, upper);
    }
    return states;
  }

  /// The states, from a second pass in order where the lanes cannot give them.
  Values corrected(const Values& joined) {
    if (fold_.exact_up_to == 0 && fold_.needs_exact == absent) return joined;
    llvm::Value* const end = context_.index(fold_.loop.extent);
    llvm::Value* const is_short = builder_.CreateICmpSLE(end, context_.integer(fold_.exact_up_to));
    llvm::Value* const doubt = fold_.needs_exact != absent
                                   ? Iteration(context_, fold_.finish, joined)[fold_.needs_exact]
                                   : builder_.getFalse();
    const auto in_order = [&] {
      Values states = context_.loop(context_.integer(0), end, 1, initial(1), [&](llvm::Value* k, const Values& now) {
        context_.bind(fold_.loop.variable, k);
        Iteration iteration(context_, sweep_.body, now);
        Values next;
        for (const Fold::State& state : fold_.states) next.push_back(iteration[state.next]);
        return next;
      });
      for (std::size_t i = 0; i < states.size(); ++i) {
        if (fold_.states[i].is_ordered_by_lanes) states[i] = builder_.CreateSelect(is_short, states[i], joined[i]);
      }
      return states;
    };
    return context_.branch(builder_.CreateOr(is_short, doubt), in_order, [&] { return joined; }, true);
  }

  KernelContext& context_;
  llvm::IRBuilder<>& builder_;
  const Sweep& sweep_;
  const Fold& fold_;
  int sets_;  ///< Of running values in each thread.
};

}  // namespace

void for_each_output(KernelContext& context, const Sweep& sweep, const Fold& fold,
                     llvm::function_ref<void(llvm::Value* lane, llvm::Value* is_live)> body) {
  llvm::IRBuilder<>& builder = context.builder;
  const auto spacing = static_cast<std::int64_t>(fold.spacing);
  llvm::Value* const row = builder.CreateUDiv(context.thread(), context.integer(spacing));
  llvm::Value* const lane = builder.CreateAnd(row, context.integer(sweep.lanes - 1));
  llvm::Value* const place = builder.CreateOr(
      builder.CreateMul(builder.CreateUDiv(row, context.integer(sweep.lanes)), context.integer(spacing)),
      builder.CreateAnd(context.thread(), context.integer(spacing - 1)));
  const Index count = iterations_of(sweep.loops);
  const std::int64_t round = context.threads() / sweep.lanes;
  const bool is_whole = round == 1 || count.constant().value_or(1) % round == 0;
  const auto take_round = [&](llvm::Value* first) {
    llvm::Value* const number = builder.CreateAdd(first, place);
    llvm::Value* const is_live = is_whole ? builder.getTrue() : builder.CreateICmpSLT(number, context.index(count));
    context.bind_iteration(sweep.loops, builder.CreateSelect(is_live, number, first), is_narrow(sweep.loops));
    body(lane, is_live);
  };
  if (fold.is_held) return take_round(context.integer(0));
  context.strided_loop(context.integer(0), count, round, take_round);
}

Values emit_merge(KernelContext& context, const Fold& fold, const Values& lower, const Values& upper) {
  Values both = lower;
  both.append(upper);
  Iteration merge(context, fold.merge, both);
  Values merged;
  for (const Fold::State& state : fold.states) merged.push_back(merge[state.merged]);
  return merged;
}

llvm::Value* exchange_address(KernelContext& context, const Fold& fold, llvm::Value* thread) {
  return context.builder.CreateGEP(context.builder.getInt64Ty(), context.address_of({fold.exchange}), thread);
}

void emit_fold(KernelContext& context, const Sweep& sweep, const Fold& fold) {
  for_each_output(context, sweep, fold, [&](llvm::Value* lane, llvm::Value* is_live) {
    FoldEmitter(context, sweep, fold).run(lane, is_live);
  });
}

}  // namespace weft::codegen::gpu
