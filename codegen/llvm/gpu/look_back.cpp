#include "codegen/llvm/gpu/look_back.hpp"

#include "codegen/ir/gpu_limits.hpp"
#include "codegen/llvm/gpu/statements.hpp"

namespace weft::codegen::gpu {
namespace {

constexpr std::uint64_t is_posted = std::uint64_t{1} << 63;

/// The totals that tiles post for each other. Each word has a bit that says that it has been written, so no fence is
/// needed.
class Board {
 public:
  Board(KernelContext& context, const LookBack& look_back, DType dtype)
      : context_(context), builder_(context.builder), look_back_(look_back), type_(context.type_of(dtype)) {}

  void post(int level, Int place, llvm::Value* total) {
    llvm::Value* const bits = builder_.CreateZExt(builder_.CreateBitCast(total, bits_type()), builder_.getInt64Ty());
    const Values halves = {builder_.CreateAnd(bits, UINT32_MAX), builder_.CreateLShr(bits, 32)};
    for (int half = 0; half < LookBack::words_of_a_total; ++half)
      builder_.CreateStore(builder_.CreateOr(halves[half], is_posted), address_of(level, place, half), true);
  }

  Values look(int level, Int place) {
    Values words;
    for (int half = 0; half < LookBack::words_of_a_total; ++half)
      words.push_back(builder_.CreateLoad(builder_.getInt64Ty(), address_of(level, place, half), true));
    return words;
  }

  /// `seen` is what an earlier look gave.
  llvm::Value* wait_for(int level, Int place, const Values& seen) {
    const auto is_missing = [&](const Values& words) {
      return builder_.CreateIsNotNeg(builder_.CreateAnd(words[0], words[1]));
    };
    const Values words = context_.repeat_while(seen, is_missing, [&](const Values&) { return look(level, place); });
    llvm::Value* const bits =
        builder_.CreateOr(builder_.CreateAnd(words[0], UINT32_MAX), builder_.CreateShl(words[1], 32));
    return builder_.CreateBitCast(builder_.CreateTrunc(bits, bits_type()), type_);
  }

 private:
  [[nodiscard]] llvm::Type* bits_type() const { return builder_.getIntNTy(type_->getScalarSizeInBits()); }

  llvm::Value* address_of(int level, Int place, int half) {
    const Int word = (context_.of(look_back_.tiles.extent * level) + place) * LookBack::words_of_a_total + half;
    return context_.moved(context_.address_of(look_back_.board), word, DType::UInt64);
  }

  KernelContext& context_;
  llvm::IRBuilder<>& builder_;
  const LookBack& look_back_;
  llvm::Type* type_;
};

}  // namespace

llvm::Value* emit_look_back(KernelContext& context, const Fold& fold, llvm::Value* total) {
  static_assert(1 << LookBack::group_bits == warp_threads);
  const LookBack& look_back = *fold.look_back;
  const Fold::State& state = fold.states[0];
  Board board(context, look_back, state.dtype);
  const auto join = [&](llvm::Value* a, llvm::Value* b) { return emit_merge(context, fold, {a}, {b})[0]; };
  const auto group_on = [&](int level) {
    return context.of(Index::variable(look_back.tiles.variable)) >> (LookBack::group_bits * level);
  };
  const auto place_on = [&](int level) { return group_on(level) & (warp_threads - 1); };
  const auto watched_on = [&](int level) {
    return group_on(level) - place_on(level) + lesser(context.lane(), place_on(level));
  };

  // A tile posts on a level before it waits on that one, or each group would have to wait for the one before.
  llvm::Value* const identity = context.constant(state.dtype, state.initial);
  llvm::Value* is_last = context.lane().equals(0);
  llvm::Value* before = identity;
  std::vector<Values> seen;
  for (int level = 0; level < look_back.levels; ++level) {
    context.when(is_last, [&] { board.post(level, group_on(level), total); });
    while (std::ssize(seen) < look_back.levels) {  // Most have long been posted, so all are asked for at once.
      const auto next = static_cast<int>(seen.size());
      seen.push_back(board.look(next, watched_on(next)));
    }
    const Values watched = context.branch(
        context.lane() < place_on(level), [&] { return Values{board.wait_for(level, watched_on(level), seen[level])}; },
        [&] { return Values{identity}; });
    llvm::Value* const earlier =
        context.shuffle(KernelContext::Shuffle::From, scanned_in_warp(context, fold, watched[0]), warp_threads - 1);
    before = join(earlier, before);
    total = join(earlier, total);
    is_last = context.both(is_last, place_on(level).equals(warp_threads - 1));
  }
  return before;
}

}  // namespace weft::codegen::gpu
