#pragma once

// A random program under construction: its values so far, and the means to add one and to list it.

#include <algorithm>
#include <cctype>
#include <limits>
#include <optional>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <weft/weft.hpp>

#include "frontend/expression/compose.hpp"
#include "tests/support/random/program.hpp"
#include "tests/support/random/spelling.hpp"

namespace weft::testing {

struct Value {
  [[nodiscard]] const Shape& shape() const { return node->layout->shape; }
  [[nodiscard]] std::size_t rank() const { return shape().size(); }
  [[nodiscard]] std::int64_t size() const { return node->layout->size; }
  [[nodiscard]] DType dtype() const { return node->dtype; }
  [[nodiscard]] AnyLazy lazy() const { return AnyLazy(node); }

  detail::NodeRef node;
  std::size_t id = 0;
  std::optional<Window> window;            ///< Present for an operand.
  std::optional<Window> natural_target{};  ///< The operand of which this is a changed copy.
};

}  // namespace weft::testing

/// The name by which later lines refer to a value.
template <>
struct fmt::formatter<weft::testing::Value> : formatter<std::string_view> {
  auto format(const weft::testing::Value& value, format_context& context) const {
    return format_to(context.out(), "v{}", value.id);
  }
};

namespace weft::testing {

using Input = std::variant<Value, bool, std::int64_t, double>;

inline std::optional<Shape> broadcast_shapes(const Shape& a, const Shape& b) {
  if (a.size() < b.size()) return broadcast_shapes(b, a);
  Shape result = a;
  for (std::size_t axis = 0; axis < b.size(); ++axis) {
    std::int64_t& extent = result[a.size() - b.size() + axis];
    if (extent == 1) extent = b[axis];
    if (extent != b[axis] && b[axis] != 1) return std::nullopt;
  }
  return result;
}

/// What a shrinker has asked for. None of it changes the throws of the dice.
struct Simplifications {
  std::set<Key> stored;  ///< Values that are read from a new buffer, and not computed.
  std::set<Key> plain;   ///< Buffers that hold a row-major window and nothing else.
  std::int64_t most_extent = std::numeric_limits<std::int64_t>::max();  ///< Of those that steps choose.
  std::int64_t most_values = std::numeric_limits<std::int64_t>::max();  ///< After which a buffer repeats.
};

class Draft {
 public:
  static constexpr std::size_t max_rank = 4;

  Draft(std::uint64_t seed, bool large, Simplifications simplified = {})
      : dice(seed), is_large(large), simplified_(std::move(simplified)) {
    usual_dtype_ = dice.percent(65) ? dice.pick({DType::Float32, DType::Float32, DType::Float64}) : dice.dtype();
    mixed_percent_ = dice.pick({0, 20, 60});
  }

  [[nodiscard]] std::int64_t max_size() const { return is_large ? 600'000 : 10'000; }
  DType operand_dtype() { return dice.percent(mixed_percent_) ? dice.dtype() : usual_dtype_; }

  /// Makes what follows independent of how often the dice were thrown before.
  void start_step(std::uint64_t seed) {
    dice = Dice(seed);
    next_key_ = seed;
  }

  /// An extent in [low, high] that no operand dictates.
  std::int64_t extent(std::int64_t low, std::int64_t high) {
    return std::max(low, std::min(dice.between(low, high), simplified_.most_extent));
  }

  /// `code` is the C++ that gives `node`.
  Value add(detail::NodeRef node, const std::string& code) {
    const std::vector<std::size_t> inputs = values_named_in(code);
    for (const std::size_t input : inputs) is_used[input] = true;
    if (!simplified_.stored.contains(next_key_)) return push({code, std::move(node), next_key_, inputs, std::nullopt});
    const Window window = window_of(next_key_, node->dtype, node->layout->shape);
    return push({spell(window), window.node(), next_key_, {}, window});
  }
  Value add(const Expression auto& x, const std::string& code) { return add(detail::to_node(x), code); }

  Value add_operand(const Window& window) {
    push({spell(window), window.node(), next_key_, {}, window});
    values.back().window = window;
    return values.back();
  }

  Window new_window(DType dtype, const Shape& shape) { return window_of(dice.bits(), dtype, shape); }
  Value new_operand(DType dtype, const Shape& shape) { return add_operand(new_window(dtype, shape)); }

  void add_result(const Value& source, const std::optional<Window>& target) {
    program.results.push_back({source.node, source.id, target});
  }

  Value apply(detail::Op op, const std::vector<Input>& inputs, DType requested = DType::Bool) {
    const auto term = [&](std::size_t i) {
      const auto convert = []<class T>(const T& input) {
        if constexpr (std::is_same_v<T, Value>) {
          return detail::Term(input.node);
        } else {
          return detail::Term(input);
        }
      };
      return std::visit(convert, inputs[i]);
    };
    detail::NodeRef node = inputs.size() == 1   ? detail::compose(op, {term(0)}, requested)
                           : inputs.size() == 2 ? detail::compose(op, {term(0), term(1)})
                                                : detail::compose(op, {term(0), term(1), term(2)});
    std::vector<std::string> names;
    names.reserve(inputs.size());
    for (const Input& input : inputs) names.push_back(std::visit([](const auto& x) { return name_for(x); }, input));
    const std::string type = info_of(op).rule == detail::TypeRule::Conversion ? "<" + spell(requested) + ">" : "";
    return add(std::move(node), fmt::format("{}{}({})", name_of(op), type, fmt::join(names, ", ")));
  }

  /// Usually the newest value, so that programs are deep and little of them is dead.
  Value recent() { return dice.percent(75) ? values.back() : dice.pick_from(values); }

  /// A value that broadcasts with `shape`: an earlier one other than `avoid`, or else a new operand.
  Value partner(const Shape& shape, const Value& avoid) {
    std::vector<std::size_t> candidates;
    for (const Value& value : values) {
      const std::optional<Shape> joint = broadcast_shapes(shape, value.shape());
      if (value.id == avoid.id || !joint || count_elements(*joint) > max_size()) continue;
      candidates.insert(candidates.end(), is_used[value.id] ? 1 : 6, value.id);
    }
    if (!candidates.empty() && dice.percent(60)) return values[static_cast<std::size_t>(dice.pick_from(candidates))];
    if (avoid.window && dice.percent(15)) return add_operand(oddly_overlapping(*avoid.window, dice));
    const Shape related = related_shape(shape);
    return new_operand(operand_dtype(), related);
  }

  /// `shape` with axes of extent 1 grown, as far as the size allows.
  Shape grown(Shape shape) {
    for (std::int64_t& length : shape) {
      const auto wanted = std::min(dice.pick<std::int64_t>({1, 2, 3, 4, 7, 17, 33}), simplified_.most_extent);
      if (length == 1 && count_elements(shape) * wanted <= max_size()) length = wanted;
    }
    return shape;
  }

  Dice dice;
  const bool is_large;
  Program program;
  std::vector<Value> values;
  std::vector<bool> is_used;

 private:
  Value push(Program::Line line) {
    ++next_key_;
    is_used.push_back(false);
    values.push_back({line.node, values.size(), std::nullopt});
    program.lines.push_back(std::move(line));
    return values.back();
  }

  /// A window on a new buffer. Those without a margin lie flush against a guard page.
  Window window_of(Key key, DType dtype, const Shape& shape) {
    Dice own(key);
    const bool is_plain = simplified_.plain.contains(key);
    Window window = is_plain ? plain_layout(dtype, shape) : random_layout(dtype, shape, own);
    std::int64_t margin = own.between(2, 9);
    if (own.percent(50) && !shape.empty()) margin += std::abs(window.strides[0]);
    if (is_plain || own.percent(35)) margin = 0;
    const std::int64_t size = window.range().second + 2 * margin;
    const int id = static_cast<int>(program.buffers.size());
    window.buffer = &program.buffers.emplace_back(id, dtype, size, key, simplified_.most_values);
    window.offset += margin;
    return window;
  }

  static std::vector<std::size_t> values_named_in(const std::string& code) {
    std::vector<std::size_t> ids;
    for (std::size_t at = code.find('v'); at != std::string::npos; at = code.find('v', at + 1)) {
      if (std::isdigit(code[at + 1]) != 0) ids.push_back(std::stoul(code.substr(at + 1)));
    }
    return ids;
  }

  static std::string name_for(const Value& value) { return fmt::format("{}", value); }
  static std::string name_for(auto scalar) { return spell(scalar); }

  Shape related_shape(const Shape& shape) {
    Shape full = grown(shape);
    if (dice.percent(55)) return full;
    Shape related;
    for (auto axis = static_cast<std::size_t>(dice.below(full.size() / 2 + 1)); axis < full.size(); ++axis) {
      related.push_back(dice.percent(35) ? 1 : full[axis]);
    }
    return related;
  }

  Simplifications simplified_;
  Key next_key_ = 0;
  DType usual_dtype_;
  int mixed_percent_;
};

}  // namespace weft::testing
