#pragma once

// A random program under construction: its values so far, and the means to add one and to list it.

#include <algorithm>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <weft/weft.hpp>

#include "runtime/expression/compose.hpp"
#include "tests/support/random/program.hpp"

namespace weft::testing {

struct Value {
  [[nodiscard]] const Shape& shape() const { return node->layout->shape; }
  [[nodiscard]] std::size_t rank() const { return shape().size(); }
  [[nodiscard]] std::int64_t size() const { return node->layout->size; }
  [[nodiscard]] DType dtype() const { return node->dtype; }

  detail::NodeRef node;
  std::size_t id = 0;
  std::optional<Window> window;            ///< Present for an operand.
  std::optional<Window> natural_target{};  ///< The operand of which this is a changed copy.
};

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

class Draft {
 public:
  static constexpr std::size_t max_rank = 4;

  Draft(std::uint64_t seed, bool large) : dice(seed), is_large(large) {
    usual_dtype_ = dice.percent(65) ? dice.pick({DType::Float32, DType::Float32, DType::Float64}) : dice.dtype();
    mixed_percent_ = dice.pick({0, 20, 60});
  }

  [[nodiscard]] std::int64_t max_size() const { return is_large ? 600'000 : 10'000; }
  DType operand_dtype() { return dice.percent(mixed_percent_) ? dice.dtype() : usual_dtype_; }

  /// The name by which later lines of the listing refer to `value`, which now counts as used.
  std::string use(const Value& value) {
    is_used[value.id] = true;
    return fmt::format("v{}", value.id);
  }

  Value add(detail::NodeRef node, const std::string& text) {
    program.listing += fmt::format("  v{} = {:<48} # {} {}\n", values.size(), text, name_of(node->dtype),
                                   to_string(node->layout->shape));
    return push({std::move(node), values.size(), std::nullopt});
  }

  Value add_operand(const Window& window) {
    program.listing += fmt::format("  v{} = {}\n", values.size(), window.describe());
    return push({window.node(), values.size(), window});
  }

  /// A window on a new buffer. Those without a margin lie flush against a guard page.
  Window new_window(DType dtype, const Shape& shape) {
    Window window = random_layout(shape, dice);
    std::int64_t margin = dice.between(2, 9);
    if (dice.percent(50) && !shape.empty()) margin += std::abs(window.strides[0]);
    if (dice.percent(35)) margin = 0;
    const std::int64_t size = window.range().second + 2 * margin;
    const int id = static_cast<int>(program.buffers.size());
    window.buffer = &program.buffers.emplace_back(id, dtype, size, Dice(dice.bits()));
    window.offset += margin;
    return window;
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
    for (const Input& input : inputs) names.push_back(std::visit([&](const auto& x) { return spell(x); }, input));
    return add(std::move(node), fmt::format("{}({})", name_of(op), fmt::join(names, ", ")));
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
    if (avoid.window && dice.percent(15)) return add_operand(overlapping(*avoid.window, dice));
    const Shape related = related_shape(shape);
    return add_operand(new_window(operand_dtype(), related));
  }

  /// `shape` with axes of extent 1 grown, as far as the size allows.
  Shape grown(Shape shape) {
    for (std::int64_t& extent : shape) {
      const std::int64_t wanted = dice.pick({1, 2, 3, 4, 7, 17, 33});
      if (extent == 1 && count_elements(shape) * wanted <= max_size()) extent = wanted;
    }
    return shape;
  }

  Dice dice;
  const bool is_large;
  Program program;
  std::vector<Value> values;
  std::vector<bool> is_used;

 private:
  Value push(Value value) {
    is_used.push_back(false);
    return values.emplace_back(std::move(value));
  }

  std::string spell(const Value& value) { return use(value); }
  static std::string spell(double scalar) { return fmt::format("{:#}", scalar); }
  static std::string spell(std::integral auto scalar) { return fmt::to_string(scalar); }

  Shape related_shape(const Shape& shape) {
    const Shape full = grown(shape);
    if (dice.percent(55)) return full;
    Shape related;
    for (auto axis = static_cast<std::size_t>(dice.below(full.size() / 2 + 1)); axis < full.size(); ++axis) {
      related.push_back(dice.percent(35) ? 1 : full[axis]);
    }
    return related;
  }

  DType usual_dtype_;
  int mixed_percent_;
};

}  // namespace weft::testing
