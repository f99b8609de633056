// Distributions, as formulas over uniform 64-bit words. The generator's state and every bound are scalars, so a new
// draw compiles nothing.

#include "frontend/expression/creating/random.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <span>
#include <string_view>
#include <utility>

#include <fmt/format.h>

#include <weft/error.hpp>
#include <weft/manipulation.hpp>
#include <weft/random.hpp>
#include <weft/reduction.hpp>

#include "core/process/float_mode.hpp"
#include "frontend/expression/along_axis.hpp"
#include "frontend/expression/compose.hpp"
#include "frontend/expression/creating/sequence.hpp"
#include "frontend/expression/primitives.hpp"
#include "graph/math/evaluate.hpp"
#include "graph/math/random_bits.hpp"

namespace weft::detail {
namespace {

thread_local std::string_view refusing_loop;

NodeRef plus(Term a, Term b) { return compose(Op::Add, {std::move(a), std::move(b)}); }
NodeRef times(Term a, Term b) { return compose(Op::Multiply, {std::move(a), std::move(b)}); }
NodeRef high_half(const NodeRef& words) { return compose(Op::RightShift, {words, 32}); }
/// By conversions and not by a mask, which would be a scalar: the compiler must see that the high half is clear.
NodeRef low_half(const NodeRef& words) { return convert(convert(words, DType::UInt32), DType::UInt64); }

std::int64_t size_of_draw(std::string_view caller, const Shape& shape) {
  try {
    return runtime::row_major_layout(shape)->size;
  } catch (const ShapeError& error) {
    throw ShapeError(fmt::format("{}: {}", caller, error.what()));
  }
}

/// In [0, 1), evenly spaced, with as many bits as a float32 or a float64 holds.
NodeRef fractions(const NodeRef& words, DType dtype) {
  if (dtype == DType::Float64) return times(convert(compose(Op::RightShift, {words, 11}), dtype), 0x1p-53);
  // By way of int32, which every CPU converts a vector at a time.
  return times(convert(compose(Op::BitwiseAnd, {convert(words, DType::Int32), 0xFFFFFF}), dtype), 0x1p-24);
}

double rounded_to(DType dtype, double number) {
  return visit_real_dtype(dtype, [=]<class T>(T) { return static_cast<double>(static_cast<T>(number)); });
}

double next_toward(DType dtype, double from, double toward) {
  return visit_real_dtype(dtype, [=]<class T>(T next) {
    const T operands[] = {static_cast<T>(from), static_cast<T>(toward)};
    const void* const addresses[] = {&operands[0], &operands[1]};
    math::evaluate({Op::NextAfter, dtype, dtype}, false, addresses, &next, 1);
    return static_cast<double>(next);
  });
}

/// The low half of `word`, as a scalar whose high half the compiler knows to be clear.
NodeRef digit_scalar(std::uint64_t word) {
  return to_node(Argument(DType::UInt32, static_cast<std::uint32_t>(word), "integers"), DType::UInt64);
}

/// `digit * (span + 1)`, by a product of two digits.
NodeRef times_count(const NodeRef& digit, const NodeRef& span) { return plus(times(digit, span), digit); }

// Both give integers from 0 to `span`. They multiply their count by a random fraction, a 32-bit digit at a time from
// the lowest, and keep the whole part. The fraction has 32 bits to spare, so a probability is off by at most 1 part in
// 2^32.

NodeRef within_short_span(const NodeRef& words, std::uint64_t span) {
  const NodeRef low = digit_scalar(span);
  return high_half(plus(times_count(low_half(high_half(words)), low), high_half(times_count(low_half(words), low))));
}

NodeRef within_long_span(const NodeRef& words, const NodeRef& more_words, std::uint64_t span) {
  const NodeRef high = digit_scalar(span >> 32);
  const NodeRef low = digit_scalar(span);
  const NodeRef lowest = low_half(more_words);
  NodeRef whole = plus(times(lowest, high), high_half(times_count(lowest, low)));
  for (const NodeRef& digit : {low_half(words), low_half(high_half(words))}) {
    const NodeRef carry = high_half(plus(times_count(digit, low), low_half(whole)));
    whole = plus(plus(times(digit, high), high_half(whole)), carry);
  }
  return whole;
}

bool fits(long double integer, DType dtype) {
  return integer >= exact(lowest_integer(dtype)) &&
         integer <= (dtype == DType::Bool ? 1 : exact(highest_integer(dtype)));
}

/// The axes before the last along which the logits are broadcast.
Axes repeated_axes(const Node& logits) {
  const Layout& layout = *logits.layout;
  const bool is_view = runtime::record_of(logits).kind == runtime::NodeKind::View;
  const runtime::IndexMap map = is_view ? runtime::map_of(logits) : runtime::IndexMap();
  Axes axes;
  for (std::int64_t axis = 0; axis + 1 < std::ssize(layout.shape) && layout.size > 0; ++axis) {
    const auto walks = [axis](const runtime::AxisMap& read) { return read.axis == axis || read.window == axis; };
    const bool is_repeated = is_view ? std::ranges::none_of(map.axes, walks) : layout.strides[axis] == 0;
    if (is_repeated && layout.shape[axis] > 1) axes.push_back(axis);
  }
  return axes;
}

/// Adds up the probabilities of each distinct row once, and searches those sums for each draw.
NodeRef draw_by_search(RandomState& state, const NodeRef& logits, const Axes& repeated) {
  const Shape& shape = logits->layout->shape;
  runtime::IndexMap distinct;
  Axes order;  // Of the result's axes in the draws, where the repeated ones come last.
  std::int64_t repeats = 1;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const auto place = std::ranges::find(repeated, static_cast<std::int64_t>(axis)) - repeated.begin();
    const bool is_repeated = place < std::ssize(repeated);
    if (axis + 1 < shape.size())
      order.push_back(is_repeated ? std::ssize(shape) - 1 - std::ssize(repeated) + place : std::ssize(distinct.shape));
    if (is_repeated) {
      distinct.axes[axis].start = 0;
      repeats *= shape[axis];
    } else {
      distinct.keep(shape, axis);
    }
  }
  Shape needles = distinct.shape;
  needles[-1] = repeats;
  Shape draws = std::span(needles.data(), needles.size() - 1);
  for (const std::int64_t axis : repeated) draws.push_back(shape[axis]);

  const std::size_t last = needles.size() - 1;
  const Axes along = last;
  const NodeRef rows = convert(runtime::remap(logits, distinct), DType::Float64);
  const NodeRef top = make_statistic(Statistic::Max, rows, {.axes = &along, .keep_dims = true});
  const NodeRef sums = make_scan(runtime::Reducer::Sum, compose(Op::Exp, {compose(Op::Subtract, {rows, top})}), last);
  // The generator moves on as far as it does for logits that are not broadcast.
  RandomState start = state;
  const NodeRef inputs[] = {sums, times(open_fractions(next_words("categorical", start, needles)),
                                        slice_axis(sums, last, shape.back() - 1, 1))};
  state.position += static_cast<std::uint64_t>(logits->layout->size);
  const NodeRef found = make_routine(calls::search_right, inputs, DType::Int64, repeats);
  const NodeRef certain = make_statistic(Statistic::ArgMax, rows, {.axes = &along, .keep_dims = true});
  return permute_axes(reshape_node(compose(Op::Where, {compose(Op::IsFinite, {top}), found, certain}), draws), &order);
}

}  // namespace

DrawsRefused::DrawsRefused(std::string_view caller) : outer_(std::exchange(refusing_loop, caller)) {}
DrawsRefused::~DrawsRefused() { refusing_loop = outer_; }

NodeRef next_words(std::string_view caller, RandomState& state, const Shape& shape) {
  if (!refusing_loop.empty()) {
    throw Error(
        fmt::format("{}: a draw in the body of {} would be the same for every step; draw for all steps before "
                    "the loop, which stores nothing, and make that an input of scan or vmap",
                    caller, refusing_loop));
  }
  const std::int64_t size = size_of_draw(caller, shape);
  NodeRef index = make_iota(size);
  if (shape.size() != 1) index = reshape_node(index, shape);
  // The sequence starts from the seed's own first output, so that those of neighbouring seeds are unrelated.
  const std::uint64_t key = math::scramble(state.seed + math::random_step) + (state.position + 1) * math::random_step;
  state.position += static_cast<std::uint64_t>(size);
  return compose(Op::RandomBits, {convert(index, DType::UInt64), key});
}

NodeRef open_fractions(const NodeRef& words) {
  return times(plus(convert(compose(Op::RightShift, {words, 12}), DType::Float64), 0.5), 0x1p-52);
}

NodeRef draw_uniform(RandomState& state, DType dtype, const Shape& shape, double low, double high) {
  const runtime::StandardFloatMode mode;
  const DType working = working_dtype(dtype);
  const double first = rounded_to(dtype, low);
  const double past_last = rounded_to(dtype, high);
  if (!(low <= high) || !std::isfinite(rounded_to(working, past_last - first))) {
    throw Error(fmt::format("uniform: [{}, {}) is not a finite range of {}", low, high, name_of(dtype)));
  }
  const NodeRef values = plus(times(fractions(next_words("uniform", state, shape), working), past_last - first), first);
  // Rounding can reach `high`.
  return convert(compose(Op::Minimum, {values, next_toward(dtype, past_last, first)}), dtype);
}

NodeRef draw_normal(RandomState& state, DType dtype, const Shape& shape, double mean, double stddev) {
  const runtime::StandardFloatMode mode;
  if (!(stddev >= 0) || !std::isfinite(rounded_to(dtype, stddev)) || !std::isfinite(rounded_to(dtype, mean))) {
    throw Error(
        fmt::format("normal: the mean {} and the standard deviation {} must be finite in {}, and the latter "
                    "not negative",
                    mean, stddev, name_of(dtype)));
  }
  // Box and Muller. The radius comes from a word's high bits, which reach 8.5 deviations. A float32 angle needs so few
  // that the low bits of the same word will do.
  const DType working = working_dtype(dtype);
  const NodeRef words = next_words("normal", state, shape);
  const NodeRef turns = fractions(working == DType::Float64 ? next_words("normal", state, shape) : words, working);
  const NodeRef radius = compose(Op::Sqrt, {times(compose(Op::Log, {convert(open_fractions(words), working)}), -2)});
  const NodeRef standard = times(radius, compose(Op::Sin, {times(turns, 2 * std::numbers::pi)}));
  return convert(plus(times(standard, stddev), mean), dtype);
}

NodeRef draw_integers(RandomState& state, DType dtype, const Shape& shape, Number low, Number high, bool endpoint) {
  const long double first = exact(low);
  const long double last = exact(high) - (endpoint ? 0 : 1);
  const auto range = [&] { return fmt::format("[{:.0f}, {:.0f}{}", first, exact(high), endpoint ? ']' : ')'); };
  if (last < first) throw Error(fmt::format("integers: the range {} is empty", range()));
  if (!fits(first, dtype) || !fits(last, dtype)) {
    throw TypeError(fmt::format("integers: the range {} does not fit {}", range(), name_of(dtype)));
  }
  const auto span = static_cast<std::uint64_t>(last - first);
  const NodeRef words = next_words("integers", state, shape);
  const NodeRef offsets = span <= UINT32_MAX ? within_short_span(words, span)
                                             : within_long_span(words, next_words("integers", state, shape), span);
  return convert(plus(offsets, low.bits), dtype);
}

NodeRef draw_permutation(RandomState& state, std::int64_t count) {
  const NodeRef words = next_words("permutation", state, count);
  return make_routine(calls::shuffle, std::span(&words, 1), DType::Int64, count);
}

NodeRef draw_shuffled(RandomState& state, const Argument& x, std::int64_t axis) {
  const Shape& shape = x.layout->shape;
  const std::size_t shuffled = runtime::resolve_axis("permutation", axis, shape);
  Axes later;
  while (shuffled + later.size() + 1 < shape.size()) later.push_back(std::ssize(later) + 1);
  const NodeRef order = insert_axes(draw_permutation(state, shape[shuffled]), later);
  return make_gather(to_node(x), map_along(shape, shuffled), std::span(&order, 1));
}

NodeRef draw_categories(RandomState& state, const Argument& logits) {
  const Shape& shape = logits.layout->shape;
  if (shape.empty() || shape[shape.size() - 1] == 0) {
    throw ShapeError(fmt::format("categorical: logits of shape {} have no categories", to_string(shape)));
  }
  const NodeRef node = to_node(logits);
  if (const Axes repeated = repeated_axes(*node); !repeated.empty()) return draw_by_search(state, node, repeated);
  // The largest of the logits plus Gumbel noise. In float32 the noise would stop short of rare categories.
  const NodeRef fraction = open_fractions(next_words("categorical", state, shape));
  const NodeRef waiting_time = compose(Op::Negative, {compose(Op::Log, {fraction})});
  // Beside huge logits the noise would be lost in the rounding, so only their differences meet it.
  const Axes last = -1;
  const NodeRef wide = convert(node, DType::Float64);
  const NodeRef top = make_statistic(Statistic::Max, wide, {.axes = &last, .keep_dims = true});
  const NodeRef shift = compose(Op::Where, {compose(Op::IsNan, {top}), 0, top});  // Or every score would be NaN.
  const NodeRef scores =
      compose(Op::Subtract, {compose(Op::Subtract, {wide, shift}), compose(Op::Log, {waiting_time})});
  return make_statistic(Statistic::ArgMax, scores, {.axes = &last});
}

}  // namespace weft::detail
