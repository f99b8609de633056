// A patch takes no steps if none of its results is needed. Nor does it if its block of the broadcast factor is all
// zeros and that of the vector factor is finite: every chain would be zero. A NaN under a zero weight still shows.

#include <algorithm>
#include <cmath>
#include <utility>

#include "codegen/schedule/products/product_loops.hpp"

namespace weft::codegen {
namespace {

DType bits_dtype(DType dtype) { return detail::integer_dtype(size_of(dtype), true); }

}  // namespace

// Bits compare as magnitudes do, with infinity and then NaN above all. Each panel or strip of the inner loop is reduced
// along the outer one, and then along itself.
Access ProductLoops::largest_bits(const Factor& factor, const Loop& outer, std::vector<Loop> inner, Block& block) {
  constexpr std::int64_t strip = 128;
  const DType bits = bits_dtype(rest_.dtype);
  const auto add_scratch = [&](std::int64_t length) {
    const ArrayId array = staging_.add({Array::Home::Scratch, bits, {length}, {1}});
    staging_.arrays[array].reason = "holds the largest magnitudes in a block of a factor";
    return array;
  };
  const Access largest{add_scratch(1)};
  Sweep clear;
  clear.stores.push_back({largest, clear.body.constant(bits, 0)});
  block.statements.emplace_back(std::move(clear));

  const Variable piece = staging_.new_variable();
  const Loop whole = std::exchange(inner.back(), pieces_of(piece, inner.back().extent, strip));
  const Loop along = piece_of(whole, piece, strip);
  const Access column{add_scratch(strip), Index::variable(along.variable)};
  Sweep down{{along}, {}, {}, Fold{outer}, rest_.lanes, 4};
  const ValueId value = down.body.append(factor.body, [&](Access& access) {
    substitute(access, along.variable, Index::variable(piece) * strip + column.offset);
  })[factor.value];
  const ValueId magnitude = down.body.cast(down.body.apply(Op::Abs, value), bits, Op::Bitcast);
  const ValueId next = down.body.apply(Op::Maximum, down.body.state(bits, 0), magnitude);
  down.fold->states.push_back({bits, 0, next, next, absent, false});
  down.stores.push_back({column, down.fold->finish.state(bits, 0)});

  Sweep across{{}, {}, {}, Fold{along}, rest_.lanes};
  Fold& fold = *across.fold;
  fold.vectors = 1;
  const ValueId joined = across.body.apply(Op::Maximum, across.body.state(bits, 0), across.body.load(bits, column));
  const ValueId lower = fold.merge.state(bits, 0);
  fold.states.push_back(
      {bits, 0, joined, joined, fold.merge.apply(Op::Maximum, lower, fold.merge.state(bits, 1)), false});
  const ValueId total = fold.finish.state(bits, 0);
  across.stores.push_back({largest, fold.finish.apply(Op::Maximum, total, fold.finish.load(bits, largest))});
  block.statements.emplace_back(Block{std::move(inner), {std::move(down), std::move(across)}});
  return largest;
}

ValueId ProductLoops::guard_of_patch(Body& body, Variable patch) {
  ValueId guard = absent;
  const auto is_quick = [&](const Value& value) {
    const std::optional<Index> stride = value.access.offset.stride(rest_.columns.variable);
    return stride && (value.kind != Value::Kind::Load || *stride == 0 || *stride == 1);
  };
  const bool is_masked = rest_.needed && rest_.lanes > 1 && std::ranges::all_of(rest_.needed->body, is_quick);
  for (int row = 0; is_masked && row < blocking_.patch_rows; ++row) {
    const ValueId is_needed = body.append(rest_.needed->body, [&](Access& access) {
      substitute(access, rest_.rows.variable, row_of(patch, row));
    })[rest_.needed->value];
    guard = row == 0 ? is_needed : body.apply(Op::BitwiseOr, guard, is_needed);
  }
  if (!largest_broadcast_ || !largest_vector_) return guard;
  const DType bits = bits_dtype(rest_.dtype);
  const std::uint64_t infinity =
      rest_.dtype == DType::Float32 ? runtime::bits_of(INFINITY) : runtime::bits_of(static_cast<double>(INFINITY));
  const ValueId is_not_zero = body.apply(Op::NotEqual, body.load(bits, *largest_broadcast_), body.constant(bits, 0));
  const ValueId matters =
      body.apply(Op::BitwiseOr, is_not_zero,
                 body.apply(Op::LessEqual, body.constant(bits, infinity), body.load(bits, *largest_vector_)));
  return guard != absent ? body.apply(Op::BitwiseAnd, guard, matters) : matters;
}

}  // namespace weft::codegen
