#include "frontend/expression/products/einsum_subscripts.hpp"

#include <algorithm>
#include <optional>
#include <string>

#include <fmt/format.h>

#include <weft/error.hpp>

namespace weft::detail {
namespace {

constexpr bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }

/// A NUL would end the message early, and one byte of a longer character is not valid text.
std::string describe_character(char c) {
  return c >= ' ' && c <= '~' ? fmt::format("'{}'", c) : fmt::format("the byte {:#04x}", static_cast<unsigned char>(c));
}

/// The subscripts of one operand, or of the output.
struct Letters {
  /// With that many axes in place of the ellipsis.
  [[nodiscard]] Labels expand(std::size_t axes) const {
    Labels labels;
    for (std::size_t position = 0; position <= named.size(); ++position) {
      if (position == ellipsis) {
        for (auto back = static_cast<std::int64_t>(axes); back > 0; --back) labels.push_back(max_rank - back);
      }
      if (position < named.size()) labels.push_back(named[position]);
    }
    return labels;
  }

  Labels named;
  std::optional<std::size_t> ellipsis;  ///< How many letters come before it.
};

class Reader {
 public:
  explicit Reader(std::string_view text) : text_(text) { result_.extents.fill(1); }

  Subscripts read(std::span<const NodeRef> operands) && {
    const std::size_t arrow = text_.find("->");
    std::string_view inputs = text_.substr(0, arrow);
    if (const std::int64_t count = std::ranges::count(inputs, ',') + 1; count != std::ssize(operands)) {
      fail(fmt::format("these are subscripts for {} operands, and {} came", count, operands.size()));
    }
    result_.inputs.reserve(operands.size());
    for (const NodeRef& operand : operands) {
      const std::size_t comma = inputs.find(',');
      read_input(inputs.substr(0, comma), operand->layout->shape);
      inputs.remove_prefix(comma == std::string_view::npos ? inputs.size() : comma + 1);
    }
    result_.output = arrow == std::string_view::npos ? implied_output() : read_output(text_.substr(arrow + 2));
    return std::move(result_);
  }

 private:
  [[noreturn]] void fail(const std::string& fault) const {
    throw ShapeError(fmt::format("einsum: in {:?}, {}", text_, fault));
  }

  static std::string describe(std::int64_t label) {
    return label < max_rank ? "an axis of \"...\"" : fmt::format("'{}'", static_cast<char>(label));
  }

  [[nodiscard]] Letters read_letters(std::string_view term) const {
    Letters letters;
    for (std::size_t position = 0; position < term.size(); ++position) {
      const char c = term[position];
      if (is_letter(c)) {
        letters.named.push_back(c);
      } else if (term.substr(position, 3) == "...") {
        if (letters.ellipsis) fail(fmt::format("{:?} has more than one ellipsis", term));
        letters.ellipsis = letters.named.size();
        position += 2;
      } else if (c != ' ') {
        fail(fmt::format("{} is out of place: a subscript is an ASCII letter or \"...\"", describe_character(c)));
      }
    }
    return letters;
  }

  void read_input(std::string_view term, const Shape& shape) {
    const Letters letters = read_letters(term);
    if (letters.ellipsis ? letters.named.size() > shape.size() : letters.named.size() != shape.size()) {
      fail(fmt::format("\"{}\" names {} axes, and its operand has shape {}", term, letters.named.size(),
                       to_string(shape)));
    }
    const std::size_t unnamed = shape.size() - letters.named.size();
    ellipsis_axes_ = std::max(ellipsis_axes_, unnamed);
    const Labels& labels = result_.inputs.emplace_back(letters.expand(unnamed));
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      const std::int64_t label = labels[axis];
      std::int64_t& extent = result_.extents[label];
      if (shape[labels.position_of(label)] != shape[axis]) {
        fail(fmt::format("{} repeats on unequal axes of shape {}", describe(label), to_string(shape)));
      }
      if (extent != shape[axis] && extent != 1 && shape[axis] != 1) {
        fail(fmt::format("{} has extent {} in shape {}, and {} in an earlier operand", describe(label), shape[axis],
                         to_string(shape), extent));
      }
      if (extent == 1) extent = shape[axis];
      ++uses_[label];
    }
  }

  /// The ellipsis, and then the letters that stand once, in the order of their codes.
  [[nodiscard]] Labels implied_output() const {
    Letters letters{{}, 0};
    for (std::int64_t label = 'A'; label <= 'z'; ++label) {
      if (uses_[label] == 1) letters.named.push_back(label);
    }
    return letters.expand(ellipsis_axes_);
  }

  [[nodiscard]] Labels read_output(std::string_view term) const {
    const Letters letters = read_letters(term);
    for (std::size_t position = 0; const std::int64_t label : letters.named) {
      if (uses_[label] == 0) fail(fmt::format("the output has {}, which no operand has", describe(label)));
      if (letters.named.position_of(label) != position++) fail(fmt::format("the output has {} twice", describe(label)));
    }
    if (ellipsis_axes_ > 0 && !letters.ellipsis) {
      fail(fmt::format("the output needs \"...\" for the {} axes that it stands for in the operands", ellipsis_axes_));
    }
    return letters.expand(ellipsis_axes_);
  }

  std::string_view text_;
  Subscripts result_;
  PerLabel<int> uses_{};
  std::size_t ellipsis_axes_ = 0;  ///< The most in any operand.
};

}  // namespace

Subscripts read_subscripts(std::string_view text, std::span<const NodeRef> operands) {
  return Reader(text).read(operands);
}

}  // namespace weft::detail
