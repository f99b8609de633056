#include "codegen/llvm/vector_loop.hpp"

#include <algorithm>
#include <bit>
#include <set>
#include <utility>

namespace weft::codegen {
namespace {

/// The vectors that hold `count` elements from `first` on.
llvm::SmallVector<Vector, 4> vectors_for(const VectorLoop& of, llvm::Value* first, std::int64_t count,
                                         std::int64_t period) {
  llvm::SmallVector<Vector, 4> vectors;
  for (std::int64_t start = 0; start < count; start += of.lanes) {
    vectors.push_back({of.loop.variable, of.lanes, first, start,
                       count - start < of.lanes ? of.context.integer(count - start) : nullptr, period, vectors.size()});
  }
  return vectors;
}

}  // namespace

llvm::Value* VectorLoop::whole_part_of(llvm::Value* count) const {
  const std::int64_t step = std::int64_t{lanes} * unroll;
  llvm::IRBuilder<>& builder = context.builder;
  if (std::has_single_bit(static_cast<unsigned>(unroll))) return builder.CreateAnd(count, context.integer(-step));
  return builder.CreateSub(count, builder.CreateSRem(count, context.integer(step)));
}

Values VectorLoop::emit_whole(llvm::Value* begin, llvm::Value* end, Values carried, Iteration iteration) const {
  const std::int64_t step = std::int64_t{lanes} * unroll;
  return context.loop(begin, end, step, std::move(carried), [&](llvm::Value* first, const Values& current) {
    return iteration(vectors_for(*this, first, step, begin == context.integer(0) ? step : 1), current);
  });
}

Values VectorLoop::emit_masked(llvm::Value* begin, llvm::Value* end, Values carried, Iteration iteration) const {
  return context.loop(begin, end, lanes, std::move(carried), [&](llvm::Value* first, const Values& current) {
    llvm::Value* const active = context.min(context.builder.CreateSub(end, first), context.integer(lanes));
    return iteration(Vector{loop.variable, lanes, first, 0, active}, current);
  });
}

Values VectorLoop::emit(Values carried, Iteration iteration) const {
  llvm::Value* const end = context.index(loop.extent);
  llvm::Value* const whole_end = whole_part_of(end);
  carried = emit_whole(context.integer(0), whole_end, std::move(carried), iteration);

  std::set<std::int64_t> tails;
  for (const std::int64_t length : loop.lengths) tails.insert(length % (std::int64_t{lanes} * unroll));
  tails.erase(0);
  if (loop.lengths.empty() || tails.size() > 1) return emit_masked(whole_end, end, std::move(carried), iteration);
  if (tails.empty()) return carried;
  return context.branch(
      context.builder.CreateICmpSLT(whole_end, end),
      [&] { return iteration(vectors_for(*this, whole_end, *tails.begin(), std::int64_t{lanes} * unroll), carried); },
      [&] { return carried; });
}

}  // namespace weft::codegen
