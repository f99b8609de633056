#pragma once

// The steps of random programs that networks are made of: convolutions, pools, narrow weights and masked products.

#include <algorithm>
#include <string>

#include "tests/support/random/steps.hpp"

namespace weft::testing {

inline Value add_reshaped(Draft& draft, const Value& x, const Shape& shape) {
  return draft.add(reshape(x.lazy(), shape), fmt::format("reshape({}, {})", x, spell(shape)));
}

/// With `x` as the picture, or a new one if `x` has too few axes. Half are followed by a gradient.
inline void add_conv(Draft& draft, const Value& given) {
  Dice& dice = draft.dice;
  const bool is_last = dice.percent(50), is_transposed = dice.percent(20);
  const auto new_picture = [&] {
    const std::int64_t channels = draft.extent(1, 20), height = draft.extent(1, 12), width = draft.extent(1, 40);
    return draft.new_operand(dice.pick({DType::Float32, DType::Float32, DType::Float32, DType::UInt8, given.dtype()}),
                             is_last ? Shape{1, height, width, channels} : Shape{2, channels, height, width});
  };
  const auto widened = [&](const Value& narrow) {
    const bool widens = is_integer(narrow.dtype()) && size_of(narrow.dtype()) < 4 && dice.percent(80);
    return widens ? draft.apply(Op::Cast, {narrow}, DType::Int32) : narrow;
  };
  const Value picture = given.rank() >= 3 && given.size() > 0 && given.size() < 30'000 ? given : new_picture();
  const Value x = widened(picture);
  const std::int64_t channels = x.shape()[is_last ? -1 : 1];
  const std::int64_t groups = dice.percent(15) ? channels : channels % 2 == 0 && dice.percent(25) ? 2 : 1;
  const std::int64_t outputs =
      groups > 2 ? dice.between(1, 2) : draft.extent(1, dice.pick({4, 20, 70}) * 2000 / (x.size() + 2000) + 1);
  const std::int64_t step = dice.pick({1, 1, 1, 2, 2, 3}), dilation = dice.pick({1, 1, 1, 2}),
                     padding = dice.between(0, 2);
  const std::int64_t first = is_transposed ? channels : outputs * groups;
  const std::int64_t second = is_transposed ? outputs : channels / groups;
  Shape kernel = is_last ? Shape() : Shape{first, second};
  while (kernel.size() < x.rank() - (is_last ? 2 : 0)) kernel.push_back(dice.pick({1, 2, 3, 3}));
  for (const std::int64_t extent : is_last ? Shape{second, first} : Shape()) kernel.push_back(extent);
  const Value w = widened(draft.new_operand(picture.dtype(), kernel));
  const auto apply = [&](auto... layout) {
    return is_transposed
               ? conv_transpose(x.lazy(), w.lazy(), Step{step}, Padding{padding}, Dilation{dilation}, Groups{groups},
                                layout...)
               : conv(x.lazy(), w.lazy(), Step{step}, Padding{padding}, Dilation{dilation}, Groups{groups}, layout...);
  };
  try {
    const Value y = draft.add(is_last ? apply(channels_last) : apply(),
                              fmt::format("conv{}({}, {}, Step{{{}}}, Padding{{{}}}, Dilation{{{}}}, Groups{{{}}}{})",
                                          is_transposed ? "_transpose" : "", x, w, step, padding, dilation, groups,
                                          is_last ? ", channels_last" : ""));
    if (!is_float(y.dtype()) || dice.percent(50)) return;
    const Value cotangent = draft.new_operand(y.dtype(), y.shape());
    const Value& input = dice.percent(50) && x.id != given.id ? x : w;
    draft.add(vjp(y.lazy(), cotangent.lazy(), input.lazy(), allow_unused),
              fmt::format("vjp({}, {}, {}, allow_unused)", y, cotangent, input));
  } catch (const ShapeError&) {
    return;  // The window does not fit, or the input is a view whose elements repeat.
  }
}

inline void add_pool(Draft& draft, const Value& x) {
  if (x.rank() == 0 || x.size() == 0) return;
  Dice& dice = draft.dice;
  const Shape window =
      x.rank() > 1 && dice.percent(70) ? Shape{dice.between(2, 3), dice.between(2, 3)} : Shape{dice.between(2, 5)};
  const std::int64_t step = dice.between(1, 3);
  const std::string arguments = fmt::format("({}, {}, Step{{{}}}, same_padding)", x, spell(window), step);
  if (dice.percent(60)) {
    draft.add(max_pool(x.lazy(), window, Step{step}, same_padding), "max_pool" + arguments);
  } else {
    draft.add(avg_pool(x.lazy(), window, Step{step}, same_padding), "avg_pool" + arguments);
  }
}

inline void add_resample(Draft& draft, const Value& x) {
  if (x.rank() == 0 || x.size() == 0) return;
  Dice& dice = draft.dice;
  constexpr const char* modes[] = {"nearest", "linear", "cubic", "area"};
  const std::int64_t mode = dice.below(std::size(modes));
  Shape extents;
  Axes axes;
  for (std::int64_t axis = dice.below(x.rank()); axis < std::ssize(x.shape()) && axes.size() < 2; ++axis) {
    axes.push_back(axis);
    extents.push_back(dice.between(x.shape()[axis] / 3 + 1, x.shape()[axis] + 3));
  }
  draft.add(resample(x.lazy(), extents, axes, Interpolation(mode)),
            fmt::format("resample({}, {}, {}, Interpolation::{})", x, spell(extents), spell(axes), modes[mode]));
}

/// Of bytes or 16-bit integers, in a wider dtype.
inline void add_narrow_product(Draft& draft, const Value& /*x*/) {
  Dice& dice = draft.dice;
  const DType wide = dice.pick({DType::Int32, DType::Int32, DType::Int64, DType::UInt32, DType::Int16});
  const std::int64_t rows = draft.extent(1, 30), columns = draft.extent(1, 80);
  const std::int64_t depth = draft.extent(1, dice.pick({40, 600}));
  const auto factor = [&](const Shape& shape) {
    const DType narrow = dice.pick({DType::Int8, DType::Int8, DType::UInt8, DType::UInt8, DType::Int16});
    return draft.apply(Op::Cast, {draft.new_operand(narrow, shape)}, wide);
  };
  const bool is_transposed = dice.percent(50);
  const Value a = factor({rows, depth}), b = factor(is_transposed ? Shape{columns, depth} : Shape{depth, columns});
  const char* const subscripts = is_transposed ? "ik,jk->ij" : "ik,kj->ij";
  draft.add(einsum(subscripts, a.lazy(), b.lazy()), fmt::format(R"(einsum("{}", {}, {}))", subscripts, a, b));
}

/// Weights that lie two in a byte, in blocks with a scale each.
inline void add_packed_weights(Draft& draft, const Value& /*x*/) {
  Dice& dice = draft.dice;
  const std::int64_t rows = draft.extent(1, 40), blocks = draft.extent(1, 9), half = dice.pick({4, 12, 16, 16, 32, 64});
  const Value bytes = draft.new_operand(DType::UInt8, {rows, blocks, half});
  const Value low = draft.apply(Op::BitwiseAnd, {bytes, std::int64_t{15}});
  const Value high = draft.apply(Op::RightShift, {bytes, std::int64_t{4}});
  const std::int64_t axis = dice.pick({-1, -2});
  const Value both =
      draft.add(stack({low.lazy(), high.lazy()}, axis), fmt::format("stack({{{}, {}}}, {})", low, high, axis));
  const Value scaled = draft.apply(Op::Multiply, {both, draft.new_operand(DType::Float32, {rows, blocks, 1, 1})});
  const Value weights = add_reshaped(draft, scaled, {rows, 2 * blocks * half});
  const std::int64_t depth = weights.shape()[1];
  const Value x =
      draft.new_operand(DType::Float32, dice.percent(50) ? Shape{depth} : Shape{draft.extent(1, 30), depth});
  draft.add(inner(x.lazy(), weights.lazy()), fmt::format("inner({}, {})", x, weights));
}

/// A product under a triangular mask, and another of what that leaves.
inline void add_masked_products(Draft& draft, const Value& /*x*/) {
  Dice& dice = draft.dice;
  if (!dice.percent(25)) return;  // It takes the interpreter long.
  const DType dtype = dice.pick({DType::Float32, DType::Float64});
  const std::int64_t rows = draft.extent(130, 150), keys = draft.extent(256, 300), offset = dice.between(-20, 140);
  const Value q = draft.new_operand(dtype, {rows, 16}), k = draft.new_operand(dtype, {keys, 16});
  const Value scores = draft.add(inner(q.lazy(), k.lazy()), fmt::format("inner({}, {})", q, k));
  const Value masked = dice.percent(50)
                           ? draft.add(tril(scores.lazy(), offset), fmt::format("tril({}, {})", scores, offset))
                           : draft.add(triu(scores.lazy(), offset), fmt::format("triu({}, {})", scores, offset));
  const Value v = draft.new_operand(dtype, {keys, draft.extent(64, 70)});
  draft.add(matmul(masked.lazy(), v.lazy()), fmt::format("matmul({}, {})", masked, v));
}

}  // namespace weft::testing
