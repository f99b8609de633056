#pragma once

// A random program as it is being written. The seed alone decides each step, never a value, so writing it again with
// its inputs nudged gives the same function at another point.
//
// Compilers order the arguments of a call differently, so each draw needs a statement of its own.

#include <algorithm>
#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <weft/weft.hpp>

#include "tests/support/data.hpp"
#include "tests/support/random/dice.hpp"

namespace weft::testing::gradient {

/// It may hold stored elements, whose views are then strided windows.
using Value = Lazy<double>;

enum class Style : std::uint8_t {
  Expression,   ///< One lazy loss, for `grad`.
  Assignments,  ///< Steps are stored and overwritten, for `backward`.
};

/// How far the inputs are moved from the point that the seed chose.
struct Nudge {
  double distance = 0;
  /// The one element that moves, counting through all inputs. Without it, each input moves along its direction.
  std::optional<std::int64_t> element = std::nullopt;
};

struct Input {
  std::string name;
  Value value;
  Tensor<double> direction;
};

template <class List>
List slice_of(const List& list, std::int64_t start, std::int64_t stop) {
  return std::vector(list.begin() + start, list.begin() + stop);
}

inline Shape joined(Shape first, const Shape& second) {
  for (const std::int64_t extent : second) first.push_back(extent);
  return first;
}

class Draft {
 public:
  Draft(std::uint64_t seed, Style style, Nudge nudge = {}, bool is_taped = false)
      : dice(seed), style_(style), nudge_(nudge), is_taped_(is_taped) {}

  /// For draws that the listing need not show.
  Dice dice;

  [[nodiscard]] Style style() const { return style_; }
  [[nodiscard]] const std::vector<Input>& inputs() const { return inputs_; }
  /// With assignments, the tensor of each input.
  [[nodiscard]] const std::deque<Tensor<double>>& leaves() const { return leaves_; }
  [[nodiscard]] std::string listing() const { return listing_ + line_; }

  // Parameters of a step, which the listing shows.

  void note(std::string_view text) { line_ += fmt::format(" {}", text); }
  template <class List>
  List noted(std::string_view name, const List& list) {
    note(fmt::format("{}={}", name, to_string(list)));
    return list;
  }
  std::int64_t integer(std::string_view name, std::int64_t low, std::int64_t high) {
    const std::int64_t value = dice.between(low, high);
    note(fmt::format("{}={}", name, value));
    return value;
  }
  double real(std::string_view name, double low, double high) {
    const double value = dice.real(low, high);
    note(fmt::format("{}={:.3}", name, value));
    return value;
  }
  bool chance(std::string_view name, int percent = 50) {
    const bool happens = dice.percent(percent);
    if (happens) note(name);
    return happens;
  }
  /// A row of a table whose rows have names.
  template <class Table>
  const auto& choose(const Table& table) {
    const auto& row = dice.pick_from(table);
    note(row.name);
    return row;
  }
  std::int64_t axis(int rank) { return integer("axis", 0, rank - 1); }
  /// Distinct axes, in any order.
  Axes axes(int rank, std::int64_t count) { return noted("axes", slice_of(dice.permutation(rank), 0, count)); }

  // Shapes.

  std::int64_t extent() { return dice.percent(2) ? 0 : dice.pick({1, 2, 2, 3, 3, 3, 4, 4, 5}); }
  Shape shape(std::int64_t rank) {
    Shape result;
    while (std::ssize(result) < rank) result.push_back(extent());
    // Short reductions are unrolled and short loops are not vectorised, so some axes must be longer.
    if (rank > 0 && rank < 3 && dice.percent(20)) {
      const std::int64_t long_axis = dice.below(rank);
      result[long_axis] = dice.between(9, 37);
    }
    return result;
  }
  /// One that broadcasts to `full`.
  Shape shape_within(const Shape& full) {
    if (dice.percent(50)) return full;
    Shape result = slice_of(full, dice.below(full.size() + 1), std::ssize(full));
    for (std::int64_t& each : result) each = dice.percent(30) ? 1 : each;
    return result;
  }
  /// One that broadcasts with `other`, and may stretch it.
  Shape shape_beside(Shape other) {
    for (std::int64_t& each : other) each = each == 1 ? extent() : each;
    return shape_within(dice.percent(15) ? joined(extent(), other) : other);
  }

  // Constants.

  Tensor<double> constant(const Shape& shape) { return noise<double>(shape, dice.bits()); }
  Tensor<bool> mask(const Shape& shape) {
    const int percent = dice.pick({0, 30, 30, 50, 50, 70, 100});
    return tabulate<bool>(shape, [&](std::int64_t /*position*/) { return dice.percent(percent); });
  }
  /// In [low, end). The range is small, so they repeat.
  Tensor<std::int64_t> integers(const Shape& shape, std::int64_t low, std::int64_t end) {
    auto result = tabulate<std::int64_t>(shape, [&](std::int64_t /*position*/) { return dice.between(low, end - 1); });
    note(fmt::format("{}[{}]", to_string(shape), fmt::join(result.begin(), result.end(), ",")));
    return result;
  }

  // Operands. Each is an earlier value if one fits, and otherwise a new input.

  Value operand(int lowest_rank = 0, int highest_rank = highest_operand_rank) {
    const bool may_be_empty = dice.percent(30);
    const auto earlier = find([&](const Entry& entry) {
      return has_rank(entry.value, lowest_rank, highest_rank) && (may_be_empty || entry.value.size() > 0);
    });
    return use(earlier ? *earlier : add_input(input_shape(lowest_rank, highest_rank)));
  }
  Value nonempty_operand(int lowest_rank = 0, int highest_rank = highest_operand_rank) {
    const auto earlier = find(
        [&](const Entry& entry) { return has_rank(entry.value, lowest_rank, highest_rank) && entry.value.size() > 0; });
    if (earlier) return use(*earlier);
    Shape extents = input_shape(lowest_rank, highest_rank);
    for (std::int64_t& each : extents) each = std::max<std::int64_t>(each, 1);
    return use(add_input(extents));
  }
  Value stored_operand() {
    const auto earlier = find([](const Entry& entry) { return entry.is_stored; });
    return use(earlier ? *earlier : add_tensor(constant(input_shape(1, 3))));
  }
  Value operand_of(const Shape& shape) {
    if (chance("constant", 10)) return constant(shape);
    const auto earlier = find([&](const Entry& entry) { return entry.value.shape() == shape; });
    return use(earlier && dice.percent(75) ? *earlier : add_input(shape));
  }
  Value operand_within(const Shape& full) { return operand_of(shape_within(full)); }
  Value operand_beside(const Shape& other) { return operand_of(shape_beside(other)); }

  /// An input that no other step reads, since its exact zeros would sit on their kinks.
  Value input_with_zeros(const Shape& shape) {
    Tensor<double> values = constant(shape);
    for (double& value : values) value = dice.percent(25) ? 0 : 1 + value / 2;
    const std::size_t position = add_tensor(std::move(values));
    entries_[position].is_private = true;
    return use(position);
  }

  /// A tensor that may be written: an earlier result, or a new one that does not yet depend on any input.
  View<double> target() {
    if (targets_.empty() || dice.percent(15)) store(constant(input_shape(0, 3)), " constant");
    const auto& [position, view] = dice.pick_from(targets_);
    note(name_of(position));
    return view;
  }

  /// Ends a step, and makes its result an operand for later ones.
  void finish_step(const Value& result) {
    if (style_ == Style::Assignments && result.size() <= largest_operand && dice.percent(60)) {
      store(result, line_ + ", stored");
    } else {
      add_entry({.value = result}, line_);
    }
    line_.clear();
  }

  /// The values that no step has read, and a few that one has.
  std::vector<Value> results() {
    std::vector<Value> chosen;
    note("loss of");
    for (std::size_t position = 0; position < entries_.size(); ++position) {
      if (!entries_[position].is_read || dice.percent(10)) chosen.push_back(use(position));
    }
    return chosen;
  }

 private:
  static constexpr int highest_operand_rank = 4;
  static constexpr std::int64_t largest_operand = 250;

  struct Entry {
    Value value;
    bool is_stored = false;
    bool is_read = false;
    bool is_private = false;
  };

  static std::string name_of(std::size_t position) { return fmt::format("v{}", position); }
  static bool has_rank(const Value& x, int lowest, int highest) { return x.ndim() >= lowest && x.ndim() <= highest; }

  Shape input_shape(int lowest_rank, int highest_rank) {
    return shape(std::clamp(dice.pick({0, 1, 1, 2, 2, 2, 2, 3, 3, 3}), lowest_rank, highest_rank));
  }

  /// Favours the latest value that fits, so that steps form chains.
  template <class Fits>
  std::optional<std::size_t> find(Fits fits) {
    std::vector<std::size_t> positions;
    for (std::size_t position = 0; position < entries_.size(); ++position) {
      const Entry& entry = entries_[position];
      const bool is_small = entry.value.size() <= largest_operand && entry.value.ndim() <= highest_operand_rank;
      if (is_small && !entry.is_private && fits(entry)) positions.push_back(position);
    }
    if (positions.empty()) return std::nullopt;
    return dice.percent(60) ? positions.back() : dice.pick_from(positions);
  }

  Value use(std::size_t position) {
    note(name_of(position));
    entries_[position].is_read = true;
    return entries_[position].value;
  }

  std::size_t add_entry(Entry entry, std::string_view origin) {
    listing_ += fmt::format(" {} {} ={}\n", name_of(entries_.size()), to_string(entry.value.shape()), origin);
    entries_.push_back(std::move(entry));
    return entries_.size() - 1;
  }

  void store(const Value& value, std::string_view origin) {
    Tensor<double> tensor = value;
    targets_.emplace_back(add_entry({.value = tensor, .is_stored = true}, origin), tensor);
  }

  std::size_t add_input(const Shape& shape) {
    if (dice.percent(25)) return add_strided_view(shape);
    if (style_ == Style::Expression && dice.percent(25)) return add_expression(shape);
    return add_tensor(constant(shape));
  }

  /// Makes the next entry an input, whose elements move when `elements` do.
  void declare_input(const Value& value, const View<double>& elements) {
    Tensor<double> direction = constant(elements.shape());
    const double* along = direction.data();
    for (double& element : elements) {
      const double share = nudge_.element ? static_cast<double>(*nudge_.element == element_count_) : *along++;
      element += nudge_.distance * share;
      ++element_count_;
    }
    inputs_.push_back({name_of(entries_.size()), value, std::move(direction)});
  }

  std::size_t add_tensor(Tensor<double> values) {
    Tensor<double>& leaf = leaves_.emplace_back(std::move(values));
    if (is_taped_) leaf.set_requires_grad(true);
    declare_input(leaf, leaf);
    return add_entry({.value = leaf, .is_stored = true}, " input");
  }

  /// Part of a larger tensor, which steps may read too. Only a whole tensor can be an input of the tape.
  std::size_t add_strided_view(const Shape& shape) {
    const std::int64_t step = dice.pick({1, 2, -1, -2});
    const bool is_transposed = dice.percent(50);
    Shape whole_shape = shape;
    if (is_transposed) std::reverse(whole_shape.begin(), whole_shape.end());
    if (!shape.empty()) whole_shape[-1] *= std::abs(step);
    Tensor<double> values = constant(joined(2, whole_shape));
    View<double> part = values[1];
    if (!shape.empty()) part = part(ellipsis, slice(_, _, step));
    if (is_transposed) part = transpose(part);

    const bool is_input = style_ == Style::Expression;
    const std::size_t whole =
        is_input ? add_entry({.value = values, .is_stored = true}, " tensor") : add_tensor(std::move(values));
    entries_[whole].is_read = true;
    if (is_input) declare_input(part, part);
    return add_entry({.value = part, .is_stored = true}, fmt::format(" {}{}[1, ..., ::{}]{}", is_input ? "input " : "",
                                                                     name_of(whole), step, is_transposed ? ".T" : ""));
  }

  /// An expression with a term of its own to nudge. The other term may depend on other inputs.
  std::size_t add_expression(const Shape& shape) {
    const auto earlier = find([&](const Entry& entry) { return entry.value.shape() == shape; });
    const Value other = earlier ? entries_[*earlier].value : Value(constant(shape));
    Tensor<double> term = constant(shape);
    const bool is_flipped = dice.percent(30);
    const Value total = sin(other) + term;
    const Value value = is_flipped ? flip(total) : total;
    declare_input(value, is_flipped ? flip(term) : term.view());
    return add_entry({.value = value}, fmt::format(" input {}(sin({}) + constant)", is_flipped ? "flip" : "",
                                                   earlier ? name_of(*earlier) : "constant"));
  }

  Style style_;
  Nudge nudge_;
  bool is_taped_;
  std::vector<Entry> entries_;
  std::vector<std::pair<std::size_t, View<double>>> targets_;
  std::vector<Input> inputs_;
  std::deque<Tensor<double>> leaves_;
  std::int64_t element_count_ = 0;
  std::string listing_;
  std::string line_;
};

/// One kind of step. It draws its operands and parameters, and returns its result.
struct StepKind {
  const char* name;
  Value (*write)(Draft&);
};

/// A smooth function of `x` whose values lie in [low, high].
inline Value squeezed_into(const Value& x, double low, double high) {
  return (low + high) / 2 + (high - low) / 2 * sin(x);
}

}  // namespace weft::testing::gradient
