#include <algorithm>
#include <utility>
#include <vector>

#include "codegen/llvm/fold.hpp"
#include "codegen/llvm/statements.hpp"
#include "codegen/llvm/vector_loop.hpp"
#include "core/storage/memory.hpp"

namespace weft::codegen {
namespace {

std::vector<Variable> variables_of(const Sweep& sweep) {
  std::vector<Variable> variables;
  for (const Loop& loop : sweep.loops) variables.push_back(loop.variable);
  if (sweep.fold) variables.push_back(sweep.fold->loop.variable);
  return variables;
}

class SweepEmitter {
 public:
  SweepEmitter(FunctionContext& context, const Sweep& sweep)
      : context_(context),
        builder_(context.builder),
        sweep_(sweep),
        frame_(context, sweep.body, variables_of(sweep), sweep.lanes) {}

  /// Emits what is inside the first `level` loops.
  void emit(std::size_t level = 0, Vectors vectors = {}) {
    const ValueId guard = sweep_.stores.size() == 1 ? sweep_.stores[0].guard : absent;
    if (guard == absent || std::cmp_not_equal(frame_.level_of(guard), level)) return emit_unguarded(level, vectors);
    frame_.emit(static_cast<int>(level), vectors, guard);
    const Values lanes = frame_.get(guard, frame_.scalar(guard) != nullptr ? 0 : vectors.size());
    llvm::Value* const any = builder_.CreateOr(lanes);
    context_.when(any->getType()->isVectorTy() ? builder_.CreateOrReduce(any) : any,
                  [&] { emit_unguarded(level, vectors); });
  }

 private:
  void emit_unguarded(std::size_t level, Vectors vectors) {
    frame_.emit(static_cast<int>(level), vectors);
    if (level == sweep_.loops.size()) return emit_innermost(vectors);
    const bool has_lanes = level + 1 == sweep_.loops.size() && sweep_.lanes > 1 && !sweep_.has_lanes_along_fold();
    if (!has_lanes) return context_.loop(sweep_.loops[level], [&] { emit(level + 1); });

    const VectorLoop loop{context_, sweep_.loops[level], sweep_.lanes, sweep_.unroll};
    const auto iteration = [&](Vectors inner, const Values&) {
      emit(level + 1, inner);
      return Values();
    };
    const auto streamed = std::ranges::find_if(sweep_.stores, [](const Store& store) { return store.streams != 0; });
    if (streamed != sweep_.stores.end()) return emit_aligned(loop, *streamed, iteration);
    if (sweep_.aligns_stores) return emit_aligned(loop, sweep_.stores[0], iteration);
    loop.emit({}, iteration);
  }

  void emit_innermost(Vectors vectors) {
    if (!sweep_.fold) return store(frame_, sweep_.stores, vectors);
    const auto store_step = [this](Vectors of_step) { store(frame_, sweep_.fold->stores, of_step); };
    store(emit_fold(context_, sweep_, frame_, vectors, store_step), sweep_.stores, vectors);
  }

  llvm::Value* is_enabled(const Store& store) {
    return builder_.CreateICmpSGT(context_.index(store.streams), context_.integer(0));
  }

  llvm::Value* address_at(const Store& store, llvm::Value* counter) {
    context_.bind(sweep_.loops.back().variable, counter);
    return builder_.CreatePtrToInt(context_.address_of(store.access), builder_.getInt64Ty());
  }

  [[nodiscard]] std::int64_t element_bytes(const Store& store) const {
    return size_of(context_.plan.arrays[store.access.array].dtype);
  }

  /// Masked vectors lead up to a cache line of one store, as streaming needs. The others stream if they happen to be
  /// aligned there too.
  void emit_aligned(const VectorLoop& loop, const Store& leader, Iteration iteration) {
    llvm::Value* const zero = context_.integer(0);
    llvm::Value* const end = context_.index(loop.loop.extent);
    llvm::Value* const gap = builder_.CreateAnd(builder_.CreateNeg(address_at(leader, zero)), runtime::cache_line - 1);
    llvm::Value* const lead = builder_.CreateUDiv(gap, context_.integer(element_bytes(leader)));
    llvm::Value* const begin = builder_.CreateSelect(leader.streams != 0 ? is_enabled(leader) : builder_.getTrue(),
                                                     context_.min(lead, end), zero);
    llvm::Value* const whole_end = builder_.CreateAdd(begin, loop.whole_part_of(builder_.CreateSub(end, begin)));
    for (const Store& store : sweep_.stores) {
      llvm::Value* streams = is_enabled(store);
      if (&store != &leader && store.streams != 0) {
        const auto misalignment = static_cast<std::uint64_t>(element_bytes(store) * sweep_.lanes - 1);
        streams = builder_.CreateAnd(streams,
                                     builder_.CreateIsNull(builder_.CreateAnd(address_at(store, begin), misalignment)));
      }
      streams_.push_back(streams);
    }
    // Two rounds, so that the head and the tail share their code.
    context_.loop(zero, context_.integer(2), 1, {}, [&](llvm::Value* round, const Values&) {
      llvm::Value* const is_head = builder_.CreateIsNull(round);
      loop.emit_masked(builder_.CreateSelect(is_head, zero, whole_end), builder_.CreateSelect(is_head, begin, end), {},
                       iteration);
      return loop.emit_whole(begin, builder_.CreateSelect(is_head, whole_end, begin), {}, iteration);
    });
    streams_.clear();
  }

  /// The leading stores, if they fill each other's gaps in that order. Otherwise none.
  static llvm::ArrayRef<Store> interleaved(llvm::ArrayRef<Store> stores, Variable lanes) {
    const Store& leader = stores[0];
    const std::int64_t step = leader.access.offset.stride(lanes).value_or(0).constant().value_or(0);
    if (step < 2 || step > std::min<std::int64_t>(widest_shuffled_stride, std::ssize(stores))) return {};
    const auto group = stores.take_front(static_cast<std::size_t>(step));
    for (std::int64_t place = 0; const Store& store : group) {
      if (store.update || store.access.array != leader.access.array ||
          store.access.offset != leader.access.offset + place++)
        return {};
    }
    return group;
  }

  void store_interleaved(const Frame& frame, llvm::ArrayRef<Store> group, Vectors vectors) {
    for (std::size_t vector = 0; vector < vectors.size(); ++vector) {
      Values parts;
      for (const Store& store : group) parts.push_back(frame.get(store.value, vectors.size())[vector]);
      emit_interleaved_store(context_, group[0].access, vectors[vector], parts);
    }
  }

  void update(const Store& store, const Values& values, Vectors vectors) {
    if (vectors.empty()) emit_update(context_, store.access, *store.update, values[0]);
    for (std::size_t vector = 0; vector < vectors.size(); ++vector)
      emit_update(context_, store.access, *store.update, vectors[vector], values[vector]);
  }

  void store(const Frame& frame, llvm::ArrayRef<Store> stores, Vectors vectors) {
    const bool is_whole = !vectors.empty() && vectors.back().active == nullptr;
    for (std::size_t i = 0; i < stores.size(); ++i) {
      if (const auto group =
              is_whole ? interleaved(stores.drop_front(i), vectors[0].variable) : llvm::ArrayRef<Store>();
          !group.empty()) {
        store_interleaved(frame, group, vectors);
        i += group.size() - 1;
        continue;
      }
      const Store& store = stores[i];
      const Values values = frame.get(store.value, vectors.size());
      if (store.update) {
        update(store, values, vectors);
        continue;
      }
      if (vectors.empty()) {
        emit_store(context_, store.access, values[0]);
        continue;
      }
      const auto store_each = [&](void (*emit_one)(FunctionContext&, const Access&, const Vector&, llvm::Value*)) {
        for (std::size_t vector = 0; vector < vectors.size(); ++vector)
          emit_one(context_, store.access, vectors[vector], values[vector]);
      };
      const bool may_stream = !streams_.empty() && is_whole;
      context_.either(
          may_stream ? streams_[i] : builder_.getFalse(), [&] { store_each(emit_streaming_store); },
          [&] { store_each(emit_store); });
    }
  }

  FunctionContext& context_;
  llvm::IRBuilder<>& builder_;
  const Sweep& sweep_;
  Frame frame_;
  Values streams_;  ///< For each store, whether it streams in the loop that is being emitted.
};

}  // namespace

void emit_statement(FunctionContext& context, const Sweep& sweep) { SweepEmitter(context, sweep).emit(); }

}  // namespace weft::codegen
