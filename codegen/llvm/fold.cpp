#include "codegen/llvm/fold.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include <llvm/Analysis/VectorUtils.h>

#include "codegen/llvm/arithmetic.hpp"
#include "codegen/llvm/vector_loop.hpp"

#include "codegen/llvm/memory.hpp"

namespace weft::codegen {
namespace {

/// Running values travel through loops and branches as one list: those of the first state, then those of the second.
class FoldEmitter {
 public:
  FoldEmitter(FunctionContext& context, const Sweep& sweep, Frame& frame, Vectors across,
              llvm::function_ref<void(Vectors)> store_each_step)
      : context_(context),
        builder_(context.builder),
        sweep_(sweep),
        fold_(*sweep.fold),
        frame_(frame),
        across_(across),
        store_each_step_(store_each_step),
        level_(static_cast<int>(sweep.loops.size()) + 1) {}

  Frame run() {
    if (fold_.has_condition) return finish(while_any_holds(), {});
    if (fold_.exact_up_to > 0) {
      llvm::Value* const is_short =
          builder_.CreateICmpSLE(context_.index(fold_.loop.extent), context_.integer(fold_.exact_up_to));
      return finish(
          context_.branch(is_short, [&] { return in_order(&Fold::State::exact_next); }, [&] { return checked(); }), {});
    }
    return finish(checked(), {});
  }

 private:
  [[nodiscard]] std::vector<Values> by_state(const Values& all) const {
    const std::size_t each = all.size() / std::max<std::size_t>(fold_.states.size(), 1);
    std::vector<Values> states;
    for (const auto* first = all.begin(); first != all.end(); first += each) states.emplace_back(first, first + each);
    return states;
  }

  [[nodiscard]] Values initial(std::size_t count, int lanes) const {
    Values all;
    for (const Fold::State& state : fold_.states) {
      all.append(state.start != absent ? frame_.get(state.start, across_.size())
                                       : Values(count, context_.constant(state.dtype, state.initial, lanes)));
    }
    return all;
  }

  [[nodiscard]] std::vector<ValueId> roots(ValueId Fold::State::* member) const {
    std::vector<ValueId> ids;
    for (const Fold::State& state : fold_.states) ids.push_back(state.*member);
    return ids;
  }

  Frame finish(const Values& states, llvm::ArrayRef<ValueId> only) {
    Frame frame(context_, fold_.finish, {}, across_.empty() ? 1 : sweep_.lanes);
    frame.set_states(by_state(states));
    frame.emit(0, across_, only);
    return frame;
  }

  /// The quick pass, and then the exact one if it turns out to be needed.
  Values checked() {
    Values quick = fold_.vectors > 0 ? merged(along()) : in_order(&Fold::State::next);
    if (fold_.needs_exact == absent) return quick;
    llvm::Value* doubt = nullptr;
    for (llvm::Value* flags : finish(quick, fold_.needs_exact).get(fold_.needs_exact, across_.size())) {
      doubt = doubt != nullptr ? builder_.CreateOr(doubt, flags) : flags;
    }
    const auto exact = [&] {
      Values states = in_order(&Fold::State::exact_next);
      for (std::size_t i = 0; i < fold_.states.size(); ++i) {
        if (fold_.states[i].is_ordered_by_lanes) states[i] = quick[i];
      }
      return states;
    };
    return context_.branch(emit_any(context_, doubt), exact, [&] { return quick; }, true);
  }

  llvm::Value* steps_to_take() {
    llvm::Value* const all = context_.index(fold_.loop.extent);
    if (fold_.guard == absent) return all;
    const Values flags = frame_.get(fold_.guard, frame_.scalar(fold_.guard) != nullptr ? 0 : across_.size());
    return builder_.CreateSelect(emit_any(context_, builder_.CreateOr(flags)), all, context_.integer(0));
  }

  Values in_order(ValueId Fold::State::* next) {
    const std::vector<ValueId> ids = roots(next);
    const Values start = across_.empty() ? initial(1, 1) : initial(across_.size(), sweep_.lanes);
    const auto by_steps = [&](llvm::Value* begin, llvm::Value* end, int steps, const Values& carried) {
      return context_.loop(begin, end, steps, carried, [&](llvm::Value* k, Values current) {
        context_.bind(fold_.loop.variable, k);
        // In the steps' own basic block, a prefetch would have LLVM load all their factors first, and spill them.
        if (const auto& ahead = fold_.prefetch; ahead && steps == fold_.steps_at_once) {
          context_.when(builder_.CreateIsNeg(context_.index(ahead->countdown)),
                        [&] { emit_prefetch(context_, ahead->first, ahead->lines, Cache::Second); });
        }
        for (int step = 0; step < steps; ++step) {
          frame_.look_ahead(fold_.loop.variable, step);
          current = take_one(ids, current);
        }
        frame_.look_ahead(fold_.loop.variable, 0);
        return current;
      });
    };
    llvm::Value* const zero = context_.integer(0);
    llvm::Value* const end = steps_to_take();
    const int steps = fold_.steps_at_once;
    if (steps == 1 || across_.empty() || across_.back().active != nullptr) return by_steps(zero, end, 1, start);
    llvm::Value* const whole_end = builder_.CreateAnd(end, context_.integer(-steps));
    Values states = by_steps(zero, whole_end, steps, start);
    const auto is_whole = [steps](std::int64_t length) { return length % steps == 0; };
    if (!fold_.loop.lengths.empty() && std::ranges::all_of(fold_.loop.lengths, is_whole)) return states;
    return by_steps(whole_end, end, 1, states);
  }

  llvm::Value* holds_in_any_lane(const Values& states) {
    Values flags = by_state(states)[0];
    if (!across_.empty() && across_.back().active != nullptr) {
      const int size = std::clamp(context_.target.vector_bytes() / sweep_.lanes, 1, 8);
      flags.back() = builder_.CreateAnd(flags.back(), emit_mask(context_, across_.back(), size));
    }
    return emit_any(context_, builder_.CreateOr(flags));
  }

  Values while_any_holds() {
    const std::vector<ValueId> ids = roots(&Fold::State::next);
    llvm::Value* const has_failed = context_.new_flag();
    llvm::Value* const zero = context_.integer(0);
    llvm::Value* const failed_before = builder_.CreateLoad(builder_.getInt1Ty(), has_failed);
    Values states = context_.loop(
        zero, builder_.CreateSelect(failed_before, zero, context_.index(fold_.loop.extent)), 1,
        across_.empty() ? initial(1, 1) : initial(across_.size(), sweep_.lanes),
        [&](llvm::Value* k, const Values& current) {
          context_.bind(fold_.loop.variable, k);
          return take_one(ids, current);
        },
        [this](const Values& current) { return holds_in_any_lane(current); });
    builder_.CreateStore(builder_.CreateOr(failed_before, holds_in_any_lane(states)), has_failed);
    return states;
  }

  void emit_step(std::vector<ValueId> ids, Vectors vectors) {
    for (const Store& store : fold_.stores) ids.push_back(store.value);
    frame_.emit(level_, vectors, ids);
    store_each_step_(vectors);
  }

  Values take_one(const std::vector<ValueId>& ids, const Values& current) {
    frame_.set_states(by_state(current));
    emit_step(ids, across_);
    Values updated;
    for (const ValueId id : ids) updated.append(frame_.get(id, across_.size()));
    return updated;
  }

  /// The loop with the lanes along the reduced axis. Each iteration updates the first vectors of running values and
  /// moves them to the back, so every element meets its logical lane however many vectors an iteration takes. The
  /// rotation that is left at the end does not change the result of folding halves.
  Values along() {
    const std::vector<ValueId> ids = roots(&Fold::State::next);
    const auto round = [&](Vectors vectors, const Values& current) {
      const std::vector<Values> states = by_state(current);
      std::vector<Values> front;
      for (const Values& state : states) front.emplace_back(state.begin(), state.begin() + vectors.size());
      frame_.set_states(front);
      emit_step(ids, vectors);
      Values rotated;
      for (std::size_t i = 0; i < states.size(); ++i) {
        rotated.append(states[i].begin() + vectors.size(), states[i].end());
        rotated.append(frame_.get(ids[i], vectors.size()));
        if (vectors.back().active == nullptr) continue;
        llvm::Value* const mask = emit_mask(context_, vectors.back(), size_of(fold_.states[i].dtype));
        rotated.back() = builder_.CreateSelect(mask, rotated.back(), front[i].back());
      }
      return rotated;
    };
    const auto iteration = [&](Vectors vectors, Values current) {
      for (const auto most = static_cast<std::size_t>(fold_.vectors); !vectors.empty();) {
        llvm::SmallVector<Vector, 4> taken(vectors.take_front(most));
        for (std::size_t i = 0; i < taken.size(); ++i) taken[i].number = i;
        current = round(taken, current);
        vectors = vectors.drop_front(taken.size());
      }
      return current;
    };
    return VectorLoop{context_, fold_.loop, sweep_.lanes, sweep_.unroll}.emit(
        initial(static_cast<std::size_t>(fold_.vectors), sweep_.lanes), iteration);
  }

  /// Folds the upper half onto the lower half, first of the vectors and then of the lanes, down to one scalar a state.
  Values merged(const Values& all) {
    std::vector<Values> states = by_state(all);
    for (int lanes = sweep_.lanes; lanes > 1;) {
      const std::size_t half = states[0].size() / 2;
      if (half == 0) lanes /= 2;
      std::vector<Values> halves;
      for (const unsigned side : {0U, 1U}) {
        for (const Values& state : states) {
          if (half > 0) {
            halves.emplace_back(state.begin() + side * half, state.begin() + (side + 1) * half);
          } else if (const auto count = static_cast<unsigned>(lanes); count > 1) {
            halves.push_back(
                {builder_.CreateShuffleVector(state[0], llvm::createSequentialMask(side * count, count, 0))});
          } else {
            halves.push_back({builder_.CreateExtractElement(state[0], side)});
          }
        }
      }
      Frame frame(context_, fold_.merge, {}, lanes);
      frame.set_states(std::move(halves));
      frame.emit(0, {});
      for (std::size_t i = 0; i < states.size(); ++i)
        states[i] = frame.get(fold_.states[i].merged, std::max<std::size_t>(half, 1));
    }
    Values scalars;
    for (const Values& state : states) scalars.push_back(state[0]);
    return scalars;
  }

  FunctionContext& context_;
  llvm::IRBuilder<>& builder_;
  const Sweep& sweep_;
  const Fold& fold_;
  Frame& frame_;
  Vectors across_;
  llvm::function_ref<void(Vectors)> store_each_step_;
  int level_;
};

}  // namespace

Frame emit_fold(FunctionContext& context, const Sweep& sweep, Frame& frame, Vectors across,
                llvm::function_ref<void(Vectors)> store_each_step) {
  return FoldEmitter(context, sweep, frame, across, store_each_step).run();
}

}  // namespace weft::codegen
