#include "frontend/io/typeset.hpp"

#include <algorithm>
#include <string_view>

#include <fmt/format.h>

#include <weft/error.hpp>

#include "core/process/lifetime.hpp"
#include "core/storage/layout.hpp"

namespace weft {
namespace {

/// Needs Lock::Settings.
constinit PrintOptions process_options;

void check_options(std::string_view caller, const PrintOptions& options) {
  const auto require = [caller](std::string_view name, std::int64_t value, std::int64_t least) {
    if (value < least) throw Error(fmt::format("{}: {} is {}, and must be at least {}", caller, name, value, least));
  };
  require("precision", options.precision, 0);
  require("threshold", options.threshold, 0);
  require("edge_items", options.edge_items, 1);
  require("line_width", options.line_width, 0);
}

/// Stands among the positions for those that a summary leaves out.
constexpr std::int64_t gap = -1;

using Positions = std::vector<std::vector<std::int64_t>>;

/// Sets words in nested brackets.
class Typesetter {
 public:
  Typesetter(const Positions& positions, const std::vector<std::string>& words, std::size_t line_width)
      : positions_(positions), next_word_(words.data()), line_width_(line_width) {}

  std::string run() && {
    set_axis(0);
    return std::move(text_);
  }

 private:
  void set_axis(std::size_t axis) {
    const std::size_t inner_axes = positions_.size() - axis - 1;
    text_ += '[';
    for (const std::int64_t position : positions_[axis]) {
      if (inner_axes == 0) {
        set_word(position == gap ? "..." : std::string_view(*next_word_++), position == 0);
        continue;
      }
      if (position != 0) break_line(inner_axes, axis + 1);
      if (position == gap) {
        text_ += "...";
      } else {
        set_axis(axis + 1);
      }
    }
    text_ += ']';
  }

  void set_word(std::string_view word, bool is_first) {
    const std::size_t rank = positions_.size();
    if (!is_first) {
      text_ += ' ';
      // Every line keeps room for all the closing brackets.
      if (text_.size() - line_start_ + word.size() + rank > line_width_) break_line(1, rank);
    }
    text_ += word;
  }

  void break_line(std::size_t newlines, std::size_t indent) {
    text_.erase(text_.find_last_not_of(' ') + 1);
    text_.append(newlines, '\n');
    line_start_ = text_.size();
    text_.append(indent, ' ');
  }

  const Positions& positions_;
  const std::string* next_word_;
  std::size_t line_width_;
  std::string text_;
  std::size_t line_start_ = 0;
};

}  // namespace

PrintOptions print_options() {
  const auto held = runtime::lock(runtime::Lock::Settings);
  return process_options;
}

void set_print_options(const PrintOptions& options) {
  check_options("set_print_options", options);
  const auto held = runtime::lock(runtime::Lock::Settings);
  process_options = options;
}

namespace io {

Selection::Selection(const Shape& shape, const PrintOptions& options)
    : line_width_(static_cast<std::size_t>(options.line_width)) {
  check_options("to_string", options);
  const bool is_large = runtime::row_major_layout(shape)->size > options.threshold;
  for (const std::int64_t extent : shape) {
    const bool is_summarised = is_large && extent - options.edge_items > options.edge_items;
    std::vector<std::int64_t>& positions = positions_.emplace_back();
    for (std::int64_t position = 0; position < extent; ++position) {
      if (is_summarised && position == options.edge_items) {
        positions.push_back(gap);
        position = extent - options.edge_items;
      }
      positions.push_back(position);
    }
  }
}

bool Selection::has_gap(std::size_t axis) const { return std::ranges::count(positions_[axis], gap) != 0; }

std::size_t Selection::count_gaps() const {
  std::size_t count = 0;
  for (std::size_t axis = 0; axis < positions_.size(); ++axis) count += has_gap(axis) ? 1 : 0;
  return count;
}

std::vector<std::int64_t> Selection::offsets(const Strides& strides) const {
  std::vector<std::int64_t> coarse = {0};
  for (std::size_t axis = 0; axis < positions_.size(); ++axis) {
    std::vector<std::int64_t> finer;
    for (const std::int64_t offset : coarse) {
      for (const std::int64_t position : positions_[axis]) {
        if (position != gap) finer.push_back(offset + position * strides[axis]);
      }
    }
    coarse = std::move(finer);
  }
  return coarse;
}

std::string Selection::typeset(const std::vector<std::string>& words) const {
  return positions_.empty() ? words.front() : Typesetter(positions_, words, line_width_).run();
}

}  // namespace io

std::string detail::lay_out(const Shape& shape, ElementText text_at, const PrintOptions& options) {
  if (std::ranges::count(shape, 0) != 0) return "[]";
  const io::Selection selection(shape, options);
  std::vector<std::string> words;
  for (const std::int64_t position : selection.offsets(runtime::row_major_strides(shape))) {
    words.push_back(text_at.call(text_at.function, position));
  }
  return selection.typeset(words);
}

}  // namespace weft
