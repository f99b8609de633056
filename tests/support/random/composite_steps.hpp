#pragma once

// The steps of random programs that call functions which are made of many nodes: contractions, selections, random
// numbers, gradients and the like.

#include <algorithm>
#include <string>

#include "tests/support/random/own_call.hpp"
#include "tests/support/random/steps.hpp"

namespace weft::testing {

// Contractions.

/// A matrix product with `x` on either side. Its other factor has the batch axes of `x`, or none.
inline void add_product(Draft& draft, const Value& x) {
  if (x.rank() < 2) return;
  Dice& dice = draft.dice;
  const bool is_left = dice.percent(50);
  const std::int64_t depth = x.shape()[is_left ? -1 : -2];
  const std::int64_t lines = std::max<std::int64_t>(x.size() / std::max<std::int64_t>(depth, 1), 1);
  const std::int64_t most =
      std::min({draft.max_size() / lines, draft.max_size() / (depth + 1), 10 * draft.max_size() / (x.size() + 1)});
  const std::int64_t other_extent = draft.extent(1, std::clamp<std::int64_t>(most, 1, dice.pick({4, 20, 300})));
  Shape shape = dice.percent(50) && x.size() * other_extent < draft.max_size() ? x.shape() : Shape{1, 1};
  shape[is_left ? -2 : -1] = depth;
  shape[is_left ? -1 : -2] = other_extent;
  const Value own = dice.percent(40) ? draft.apply(Op::Cast, {x}, dice.dtype()) : x;
  Value other = draft.new_operand(own.dtype(), shape);
  if (dice.percent(20)) other = draft.apply(Op::Add, {other, other});
  const Value& a = is_left ? own : other;
  const Value& b = is_left ? other : own;
  draft.add(matmul(a.lazy(), b.lazy()), fmt::format("matmul({}, {})", a, b));
}

/// Sums of products with a vector, or with an operand of the same shape.
inline void add_contraction(Draft& draft, const Value& x) {
  if (x.rank() == 0) return;
  Dice& dice = draft.dice;
  const std::int64_t axis = dice.below(x.rank());
  const std::int64_t choice = dice.below(4);
  const Value y = draft.new_operand(draft.operand_dtype(), choice == 0 ? x.shape() : Shape{x.shape()[axis]});
  if (choice == 0) {
    draft.add(vecdot(x.lazy(), y.lazy(), axis), fmt::format("vecdot({}, {}, {})", x, y, axis));
  } else if (choice == 1) {
    draft.add(tensordot(x.lazy(), y.lazy(), Axes{axis}, Axes{0}),
              fmt::format("tensordot({}, {}, Axes{{{}}}, Axes{{0}})", x, y, axis));
  } else if (choice == 2 && x.rank() == 1 && x.size() <= 100) {
    draft.add(outer(x.lazy(), y.lazy()), fmt::format("outer({}, {})", x, y));
  } else {
    const std::string labels = std::string("ijkl").substr(0, x.rank());
    std::string kept;
    for (const std::int64_t position : dice.permutation(x.rank())) {
      if (dice.percent(60)) kept += labels[position];
    }
    const std::string subscripts = fmt::format("{},{}->{}", labels, labels[axis], kept);
    draft.add(einsum(subscripts, x.lazy(), y.lazy()), fmt::format(R"(einsum("{}", {}, {}))", subscripts, x, y));
  }
}

inline void add_convolution(Draft& draft, const Value& x) {
  if (x.rank() != 1 || x.size() == 0) return;
  const Shape width = {draft.extent(1, 12)};
  const Value taps = draft.new_operand(x.dtype(), width);
  constexpr const char* modes[] = {"full", "same", "valid"};
  const std::int64_t mode = draft.dice.below(std::size(modes));
  draft.add(convolve(x.lazy(), taps.lazy(), ConvolveMode(mode)),
            fmt::format("convolve({}, {}, ConvolveMode::{})", x, taps, modes[mode]));
}

// Order.

inline void add_sort(Draft& draft, const Value& x) {
  if (x.rank() == 0) return;
  const std::int64_t axis = draft.dice.below(x.rank());
  const Descending direction(draft.dice.percent(40));
  const std::string arguments = fmt::format("({}, {}{})", x, axis, direction.value ? ", descending" : "");
  if (draft.dice.percent(40)) {
    draft.add(argsort(x.lazy(), axis, direction), "argsort" + arguments);
  } else {
    draft.add(sort(x.lazy(), axis, direction), "sort" + arguments);
  }
}

inline void add_selection(Draft& draft, const Value& x) {
  if (x.rank() == 0) return;
  Dice& dice = draft.dice;
  if (dice.percent(35)) {
    const Axes axes = random_axes(dice, x.rank());
    draft.add(median(x.lazy(), axes), fmt::format("median({}, {})", x, spell(axes)));
    return;
  }
  const std::int64_t axis = dice.below(x.rank());
  const std::int64_t count = std::min(draft.extent(1, 40), x.shape()[axis]);
  const Extreme extreme = dice.pick({largest, smallest});
  const auto top = top_k(x.lazy(), count, axis, extreme);
  const std::string call =
      fmt::format("top_k({}, {}, {}, {})", x, count, axis, extreme == largest ? "largest" : "smallest");
  dice.percent(50) ? draft.add(top.values, call + ".values") : draft.add(top.indices, call + ".indices");
}

inline void add_search(Draft& draft, const Value& x) {
  const Shape length = {draft.extent(1, 70)};
  const Value table = draft.new_operand(x.dtype(), length);
  const Side side = draft.dice.pick({Side::left, Side::right});
  const char* const side_name = side == Side::left ? "Side::left" : "Side::right";
  if (draft.dice.percent(50)) {
    draft.add(searchsorted(sort(table.lazy()), x.lazy(), side),
              fmt::format("searchsorted(sort({}), {}, {})", table, x, side_name));
  } else {
    draft.add(searchsorted(table.lazy(), x.lazy(), side, argsort(table.lazy())),
              fmt::format("searchsorted({0}, {1}, {2}, argsort({0}))", table, x, side_name));
  }
}

// Values that no operand holds.

inline void add_sequence(Draft& draft, const Value& x) {
  Dice& dice = draft.dice;
  const std::int64_t count = x.rank() == 0 ? 5 : x.shape().back();
  const std::int64_t start = dice.between(-5, 5);
  const std::int64_t step = dice.pick({1, 1, 2, -3});
  const std::int64_t stop = start + count * step;
  const DType dtype =
      dice.percent(70) ? dice.pick({DType::Int32, DType::Int64, DType::Float32, DType::Float64}) : dice.dtype();
  const std::string type = spell(dtype);
  if (x.rank() >= 2 && dice.percent(25)) {
    const std::int64_t rows = x.shape()[-2];
    draft.add(eye(rows, count, start, dtype), fmt::format("eye<{}>({}, {}, {})", type, rows, count, start));
  } else if (dtype == DType::Bool || dice.percent(40)) {
    const Endpoint endpoint{dice.percent(50)};
    draft.add(linspace(start, 2.5, count, dtype, endpoint),
              fmt::format("linspace<{}>({}, 2.5, {}, Endpoint{{{}}})", type, start, count, endpoint.value));
  } else {
    draft.add(arange(start, stop, step, dtype), fmt::format("arange<{}>({}, {}, {})", type, start, stop, step));
  }
  combine(draft, x, Value(draft.values.back()));
}

inline void add_random_numbers(Draft& draft, const Value& x) {
  Dice& dice = draft.dice;
  detail::RandomState state{.seed = dice.bits() % 1000};
  const std::string generator = fmt::format("Generator({})", state.seed);
  const std::string shape = spell(x.shape());
  const DType real = dice.pick({DType::Float32, DType::Float64, DType::Float16, DType::BFloat16});
  const std::int64_t choice = dice.below(3);
  if (choice == 0) {
    draft.add(detail::draw_uniform(state, real, x.shape(), -1, 2),
              fmt::format("{}.uniform<{}>({}, -1, 2)", generator, spell(real), shape));
  } else if (choice == 1) {
    draft.add(detail::draw_normal(state, real, x.shape(), 1, 2),
              fmt::format("{}.normal<{}>({}, 1, 2)", generator, spell(real), shape));
  } else {
    const std::int64_t high = dice.pick<std::int64_t>({7, 1000, std::int64_t{3} << 40});
    draft.add(detail::draw_integers(state, DType::Int64, x.shape(), -3, high, false),
              fmt::format("{}.integers({}, -3, {})", generator, shape, high));
  }
  combine(draft, x, Value(draft.values.back()));
}

inline void add_random_choice(Draft& draft, const Value& x) {
  if (x.rank() == 0 || x.size() == 0) return;
  const std::uint64_t seed = draft.dice.bits() % 1000;
  const std::int64_t axis = draft.dice.below(x.rank());
  if (draft.dice.percent(70)) {
    draft.add(Generator(seed).permutation(x.lazy(), axis),
              fmt::format("Generator({}).permutation({}, {})", seed, x, axis));
  } else {
    draft.add(Generator(seed).categorical(x.lazy()), fmt::format("Generator({}).categorical({})", seed, x));
  }
}

// Others.

inline void add_repetition(Draft& draft, const Value& x) {
  if (x.rank() == 0 || x.size() > draft.max_size() / 3) return;
  const std::int64_t axis = draft.dice.below(x.rank());
  const std::int64_t count = draft.dice.between(2, 3);
  if (x.rank() < Draft::max_rank && draft.dice.percent(30)) {
    const Value y = draft.new_operand(draft.operand_dtype(), x.shape());
    draft.add(stack({x.lazy(), y.lazy()}, axis), fmt::format("stack({{{}, {}}}, {})", x, y, axis));
  } else if (draft.dice.percent(50)) {
    draft.add(repeat(x.lazy(), count, axis), fmt::format("repeat({}, {}, {})", x, count, axis));
  } else {
    Shape copies = std::vector<std::int64_t>(x.rank(), 1);
    copies[axis] = count;
    draft.add(tile(x.lazy(), copies), fmt::format("tile({}, {})", x, spell(copies)));
  }
}

/// Either result of another library's Call, or both.
inline void add_own_call(Draft& draft, const Value& x) {
  if (x.rank() == 0 || x.size() == 0) return;
  const std::vector<AnyLazy> results = reversed_and_first(x.lazy());
  const std::int64_t choice = draft.dice.below(4);
  const auto add = [&](std::int64_t number) {
    return draft.add(results[number], fmt::format("testing::reversed_and_first({})[{}]", x, number));
  };
  const Value first = add(choice % 2);
  if (choice < 2) return;
  const Value second = add(1 - choice % 2);
  const Value& element = choice == 2 ? second : first;
  combine(draft, choice == 2 ? first : second,
          draft.add(element.lazy()(ellipsis, newaxis), fmt::format("{}(ellipsis, newaxis)", element)));
}

inline void add_triangle(Draft& draft, const Value& x) {
  if (x.rank() < 2) return;
  const std::int64_t offset = draft.dice.between(-2, 2);
  if (draft.dice.percent(50)) {
    draft.add(tril(x.lazy(), offset), fmt::format("tril({}, {})", x, offset));
  } else {
    draft.add(triu(x.lazy(), offset), fmt::format("triu({}, {})", x, offset));
  }
}

/// The gradient of `x`, or of its running products, by a value that led to it.
inline void add_gradient(Draft& draft, const Value& x) {
  if (!is_float(x.dtype())) return;
  Dice& dice = draft.dice;
  Value result = x;
  if (x.rank() > 0 && dice.percent(25)) {
    const std::int64_t axis = dice.below(x.rank());
    result = draft.add(cumulative_prod(x.lazy(), axis), fmt::format("cumulative_prod({}, {})", x, axis));
  }
  Value input = result;
  for (std::int64_t steps = dice.between(1, 4); steps > 0 && !draft.program.lines[input.id].inputs.empty(); --steps) {
    const Value& earlier = draft.values[dice.pick_from(draft.program.lines[input.id].inputs)];
    if (is_float(earlier.dtype())) input = earlier;
  }
  const auto is_a_while = [](const Program::Line& line) { return line.code.starts_with("testing::counted_down"); };
  if (std::ranges::any_of(draft.program.lines, is_a_while)) return;
  const Value cotangent = draft.new_operand(result.dtype(), result.shape());
  try {
    draft.add(vjp(result.lazy(), cotangent.lazy(), input.lazy(), allow_unused),
              fmt::format("vjp({}, {}, {}, allow_unused)", result, cotangent, input));
  } catch (const ShapeError&) {
    combine(draft, result, cotangent);  // The input is a view whose elements repeat.
  }
}

}  // namespace weft::testing
