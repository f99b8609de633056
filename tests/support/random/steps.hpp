#pragma once

// The elementwise steps, views and reductions of random programs.

#include <algorithm>
#include <string>
#include <vector>

#include "tests/support/random/draft.hpp"

namespace weft::testing {

using detail::Op;

// Elementwise steps.

inline Input random_scalar(Dice& dice, DType beside) {
  if (dice.percent(5)) return dice.percent(50);
  if (!dice.percent(is_float(beside) ? 70 : 15)) return dice.between(is_signed(beside) ? -3 : 0, 9);
  return dice.percent(5) ? dice.edge_value<double>() : dice.real(-3, 3);
}

/// An operation that keeps the information in both operands, and that takes every dtype.
inline Value combine(Draft& draft, const Value& a, const Value& b) {
  const Op op = draft.dice.pick({Op::Add, Op::Add, Op::Multiply, Op::Subtract, Op::Subtract, Op::Maximum});
  const bool is_missing = (op == Op::Subtract && a.dtype() == DType::Bool) ||
                          (op == Op::Maximum && (is_complex(a.dtype()) || is_complex(b.dtype())));
  return draft.apply(is_missing ? Op::Add : op, {a, b});
}

/// Usually moves `x` to where `op` is finite.
inline Value within_domain(Draft& draft, Op op, const Value& x) {
  if (draft.dice.percent(15)) return x;
  switch (op) {
    case Op::Sqrt:
    case Op::Rsqrt:
    case Op::Log:
    case Op::Log1p:
    case Op::Log2:
    case Op::Log10:
    case Op::Pow: return draft.apply(Op::Abs, {x});
    case Op::Asin:
    case Op::Acos:
    case Op::Atanh: return draft.apply(Op::Sin, {x});
    case Op::Acosh: return draft.apply(Op::Add, {draft.apply(Op::Abs, {x}), 1.0});
    default: return x;
  }
}

/// The sign of a computed NaN is not defined, so no program may look at it.
inline Value with_defined_sign(Draft& draft, const Value& x) {
  if (x.window || kind_of(x.dtype()) < Kind::Float) return x;
  return draft.apply(Op::Where, {draft.apply(Op::IsNan, {x}), -1.0, x});
}

/// Any op that has a public name. The others come with the steps whose functions use them.
inline Op random_op(Dice& dice) {
  for (;;) {
    const detail::OpInfo& info = dice.pick_from(detail::op_table);
    if (info.reach == detail::Reach::Public) return info.op;
  }
}

inline void add_elementwise(Draft& draft, const Value& operand) {
  Value x = operand;
  Dice& dice = draft.dice;
  const Op op = random_op(dice);
  const detail::OpInfo& info = info_of(op);
  if (info.accepts == detail::Accepts::Bits && is_float(x.dtype())) {
    const auto integers = static_cast<DType>(dice.between(1, 8));
    x = draft.apply(Op::Saturate, {draft.apply(Op::Multiply, {x, 20.0})}, integers);
  }
  x = op == Op::SignBit ? with_defined_sign(draft, x) : within_domain(draft, op, x);
  std::vector<Input> inputs = {x};
  Shape shape = x.shape();
  while (std::cmp_less(inputs.size(), info.arity)) {
    if (dice.percent(25) && op != Op::Pow) {
      inputs.push_back(random_scalar(dice, x.dtype()));
      continue;
    }
    Value other = dice.percent(5) ? x : draft.partner(shape, x);
    if (info.accepts == detail::Accepts::Bits && is_float(other.dtype()))
      other = draft.apply(Op::Cast, {other}, x.dtype());
    if (op == Op::CopySign) other = with_defined_sign(draft, other);
    shape = broadcast_shapes(shape, other.shape()).value();
    inputs.emplace_back(other);
  }
  if (op != Op::CopySign && dice.percent(30)) std::swap(inputs.front(), inputs.back());
  const Value result = draft.apply(op, inputs, dice.dtype());
  // A bool or a rounded value hides faults in the values that led to it, so those are often brought back.
  if (result.dtype() == DType::Bool && dice.percent(70)) {
    draft.apply(Op::Where, {result, x, random_scalar(dice, x.dtype())});
  } else if (dice.percent(30)) {
    combine(draft, result, operand);
  }
}

inline void add_arithmetic(Draft& draft, const Value& x) {
  if (draft.dice.percent(30)) {
    const Op op = draft.dice.pick({Op::Add, Op::Multiply});
    draft.apply(op, {random_scalar(draft.dice, x.dtype()), x});
  } else {
    combine(draft, x, draft.partner(x.shape(), x));
  }
}

inline void add_conversion(Draft& draft, const Value& x) {
  const Op op = draft.dice.pick({Op::Cast, Op::Cast, Op::Saturate});
  draft.apply(op, {x}, draft.dice.dtype());
}

inline void add_scalar_power(Draft& draft, const Value& x) {
  const double exponent = draft.dice.pick({2.0, 3.0, 0.5, -1.0, 1.5, 4.0});
  const Value base = within_domain(draft, Op::Pow, x);
  draft.add(pow(base.lazy(), exponent), fmt::format("pow({}, {})", base, spell(exponent)));
}

// Steps on axes.

inline std::string spell(detail::Subscript index) {
  using Type = detail::Subscript::Type;
  const auto bound = [](detail::Bound given) { return given.given ? fmt::to_string(given.value) : "_"; };
  if (index.type != Type::Range) return index.type == Type::NewAxis ? "newaxis" : bound(index.range.start);
  return fmt::format("slice({}, {}, {})", bound(index.range.start), bound(index.range.stop), bound(index.range.step));
}

/// Applies `index` to one axis.
inline Value index_axis(Draft& draft, const Value& x, std::int64_t axis, detail::Subscript index) {
  switch (axis) {
    case 0: return draft.add(x.lazy()(index, ellipsis), fmt::format("{}({}, ellipsis)", x, spell(index)));
    case 1: return draft.add(x.lazy()(_, index), fmt::format("{}(_, {})", x, spell(index)));
    case 2: return draft.add(x.lazy()(_, _, index), fmt::format("{}(_, _, {})", x, spell(index)));
    default: return draft.add(x.lazy()(_, _, _, index), fmt::format("{}(_, _, _, {})", x, spell(index)));
  }
}

inline void add_slice(Draft& draft, const Value& x) {
  if (x.rank() == 0) return;
  Dice& dice = draft.dice;
  const std::int64_t axis = dice.below(x.rank());
  const std::int64_t extent = x.shape()[axis];
  if (dice.percent(draft.is_large ? 5 : 20) && extent > 0) {
    index_axis(draft, x, axis, dice.between(-extent, extent - 1));
    return;
  }
  const std::int64_t step = dice.pick({1, 1, 1, 2, 3, -1, -2});
  const std::int64_t most_trimmed = dice.percent(5) ? 9 : std::min<std::int64_t>(extent / 3, 3);
  const std::int64_t head = dice.between(0, most_trimmed);
  const std::int64_t tail = dice.between(0, most_trimmed);
  const detail::Bound start = head == 0 ? detail::Bound() : detail::Bound(step > 0 ? head : -1 - head);
  const detail::Bound stop = tail == 0 ? detail::Bound() : detail::Bound(step > 0 ? -tail : tail - 1);
  index_axis(draft, x, axis, slice(start, stop, step));
}

/// Shifted slices of one value, combined.
inline void add_stencil(Draft& draft, const Value& x) {
  if (x.rank() == 0) return;
  const std::int64_t axis = draft.dice.below(x.rank());
  const std::int64_t width = draft.dice.pick({1, 2, 2, 5});
  if (x.shape()[axis] <= width) return;
  const std::int64_t step = draft.dice.pick({1, 1, 1, 2});
  const Value low = index_axis(draft, x, axis, slice(_, -width, step));
  const Value high = index_axis(draft, x, axis, slice(width, _, step));
  const Value ends = combine(draft, low, high);
  if (width > 1) combine(draft, ends, index_axis(draft, x, axis, slice(1, 1 - width, step)));
}

/// A new axis, along which a partner usually varies, as in pairwise differences.
inline void add_new_axis(Draft& draft, const Value& x) {
  if (x.rank() == Draft::max_rank) return;
  const Value expanded = index_axis(draft, x, draft.dice.below(x.rank() + 1), newaxis);
  if (draft.dice.percent(70)) combine(draft, expanded, draft.partner(expanded.shape(), expanded));
}

/// Now and then combines `rearranged` with its source, which is then read at two different indices.
inline void rejoin(Draft& draft, const Value& x, const Value& rearranged) {
  if (x.shape() == rearranged.shape() && draft.dice.percent(50)) combine(draft, x, rearranged);
}

inline void add_permutation(Draft& draft, const Value& x) {
  if (x.rank() < 2) return;
  Axes order = draft.dice.permutation(x.rank());
  if (std::is_sorted(order.begin(), order.end())) std::reverse(order.begin(), order.end());
  rejoin(draft, x, draft.add(permute_dims(x.lazy(), order), fmt::format("permute_dims({}, {})", x, spell(order))));
}

/// Some of the axes, in any order, and some of them counted from the end.
inline Axes random_axes(Dice& dice, std::size_t rank) {
  const std::int64_t count = dice.percent(65) ? 1 : dice.below(rank + 1);
  Axes axes;
  for (const std::int64_t axis : dice.permutation(rank)) {
    if (std::cmp_less(axes.size(), count)) axes.push_back(dice.percent(30) ? axis - std::int64_t(rank) : axis);
  }
  return axes;
}

inline void add_flip(Draft& draft, const Value& x) {
  const Axes axes = random_axes(draft.dice, x.rank());
  rejoin(draft, x, draft.add(flip(x.lazy(), axes), fmt::format("flip({}, {})", x, spell(axes))));
}

inline void add_reshape(Draft& draft, const Value& x) {
  std::vector<std::int64_t> extents(x.shape().begin(), x.shape().end());
  const auto axis = extents.begin() + draft.dice.below(std::max<std::size_t>(x.rank(), 1));
  const std::int64_t factor = draft.dice.pick({2, 2, 3, 4, 5});
  if (draft.dice.percent(20)) {
    extents = {x.size()};
  } else if (x.rank() > 0 && x.rank() < Draft::max_rank && *axis % factor == 0) {
    *axis /= factor;
    extents.insert(axis + draft.dice.below(2), factor);
  } else if (axis != extents.begin() && draft.dice.percent(70)) {
    axis[-1] *= *axis;
    extents.erase(axis);
  } else {
    std::reverse(extents.begin(), extents.end());  // Neither a split nor a merge: it needs a division.
  }
  draft.add(reshape(x.lazy(), extents), fmt::format("reshape({}, {})", x, spell(Shape(extents))));
}

inline Shape random_broadcast(Draft& draft, const Shape& shape) {
  Shape padded;
  if (shape.size() < Draft::max_rank && draft.dice.percent(60)) padded.push_back(1);
  for (const std::int64_t extent : shape) padded.push_back(extent);
  return draft.grown(padded);
}

inline void add_broadcast(Draft& draft, const Value& x) {
  const Shape shape = random_broadcast(draft, x.shape());
  draft.add(broadcast_to(x.lazy(), shape), fmt::format("broadcast_to({}, {})", x, spell(shape)));
}

// Reductions.

inline Value reduce(Draft& draft, Value x, bool keep_dims) {
  using enum detail::Statistic;
  constexpr const char* names[] = {"sum",    "prod", "mean", "var",           "stddev", "min",       "max",    "argmin",
                                   "argmax", "all",  "any",  "count_nonzero", "norm",   "logsumexp", "softmax"};
  Dice& dice = draft.dice;
  auto statistic = dice.percent(30) ? dice.pick({Sum, Sum, Max}) : detail::Statistic(dice.below(std::size(names)));
  // The compiler looks through a conversion under a reduction, and may work in another width.
  if (!is_complex(x.dtype()) && dice.percent(25)) {
    const DType wide = dice.pick({DType::Int32, DType::Int64, DType::UInt64, DType::Float64});
    x = draft.apply(Op::Cast, {dice.percent(50) ? draft.new_operand(dice.dtype(), x.shape()) : x}, wide);
  }
  const bool needs_elements = (statistic >= Min && statistic <= ArgMax) || statistic >= LogSumExp;
  if (needs_elements && x.size() == 0) statistic = Sum;
  if (statistic == Prod && is_float(x.dtype())) {  // Factors near 1 keep a long product finite.
    x = draft.apply(Op::Fma, {draft.apply(Op::Sin, {x}), draft.is_large ? 0.001 : 0.1, 1.0});
  }
  const Axes axes = random_axes(dice, x.rank());
  detail::ReductionOptions options{.axes = statistic != Softmax && dice.percent(12) ? nullptr : &axes};
  options.keep_dims = keep_dims && statistic != Softmax;
  if ((statistic == Var || statistic == StdDev) && dice.percent(30)) options.correction = 1;
  const std::string text =
      fmt::format("{}({}{}{}{})", names[static_cast<int>(statistic)], x, options.axes ? ", " + spell(axes) : "",
                  options.keep_dims ? ", keepdims" : "", options.correction != 0 ? ", Correction{1}" : "");
  return draft.add(detail::make_statistic(statistic, x.node, options), text);
}

inline void add_reduction(Draft& draft, const Value& x) { reduce(draft, x, draft.dice.percent(35)); }

inline void add_reduction_broadcast_back(Draft& draft, const Value& x) { combine(draft, x, reduce(draft, x, true)); }

}  // namespace weft::testing
