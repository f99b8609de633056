#include <algorithm>
#include <cstdint>
#include <ostream>
#include <string>
#include <vector>

#include <fmt/format.h>

#include <weft/print.hpp>

#include "runtime/io/float_text.hpp"
#include "runtime/io/stored.hpp"

namespace weft::detail {
namespace {

// NumPy's default print options.
constexpr std::int64_t threshold = 1000;
constexpr std::int64_t edge_items = 3;
constexpr std::size_t line_width = 75;

/// Stands among the positions for those that a summary leaves out.
constexpr std::int64_t gap = -1;

/// The positions to show along each axis.
using Selection = std::vector<std::vector<std::int64_t>>;

Selection select_positions(const Layout& layout) {
  Selection selection;
  for (const std::int64_t extent : layout.shape) {
    const bool is_summarised = layout.size > threshold && extent > 2 * edge_items;
    std::vector<std::int64_t>& positions = selection.emplace_back();
    for (std::int64_t position = 0; position < extent; ++position) {
      if (is_summarised && position == edge_items) {
        positions.push_back(gap);
        position = extent - edge_items;
      }
      positions.push_back(position);
    }
  }
  return selection;
}

/// Where the selected elements are, in row-major order.
std::vector<std::int64_t> offsets_of(const Selection& selection, const Strides& strides) {
  std::vector<std::int64_t> offsets = {0};
  for (std::size_t axis = 0; axis < selection.size(); ++axis) {
    std::vector<std::int64_t> finer;
    for (const std::int64_t offset : offsets) {
      for (const std::int64_t position : selection[axis]) {
        if (position != gap) finer.push_back(offset + position * strides[axis]);
      }
    }
    offsets = std::move(finer);
  }
  return offsets;
}

template <class T>
std::string format_alone(T value) {
  if constexpr (std::is_same_v<T, bool>) {
    return value ? "True" : "False";
  } else if constexpr (std::is_integral_v<T>) {
    return fmt::to_string(+value);
  } else {
    return io::format_float(value);
  }
}

/// All in one width.
template <class T>
std::vector<std::string> format_together(const T* data, const std::vector<std::int64_t>& offsets) {
  if constexpr (std::is_floating_point_v<T>) {
    std::vector<T> values(offsets.size());
    std::ranges::transform(offsets, values.begin(), [data](std::int64_t offset) { return data[offset]; });
    return io::format_floats(values);
  } else {
    std::vector<std::string> words;
    std::size_t width = std::is_same_v<T, bool> ? format_alone(false).size() : 0;
    for (const std::int64_t offset : offsets) {
      words.push_back(format_alone(data[offset]));
      width = std::max(width, words.back().size());
    }
    for (std::string& word : words) word.insert(0, width - word.size(), ' ');
    return words;
  }
}

/// Sets words in nested brackets.
class Typesetter {
 public:
  Typesetter(const Selection& selection, const std::vector<std::string>& words)
      : selection_(selection), next_word_(words.data()) {}

  std::string run() && {
    set_axis(0);
    return std::move(text_);
  }

 private:
  void set_axis(std::size_t axis) {
    const std::size_t inner_axes = selection_.size() - axis - 1;
    text_ += '[';
    for (const std::int64_t position : selection_[axis]) {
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
    const std::size_t rank = selection_.size();
    if (!is_first) {
      text_ += ' ';
      // Every line keeps room for all the closing brackets.
      if (text_.size() - line_start_ + word.size() + rank > line_width) break_line(1, rank);
    }
    text_ += word;
  }

  void break_line(std::size_t newlines, std::size_t indent) {
    text_.erase(text_.find_last_not_of(' ') + 1);
    text_.append(newlines, '\n');
    line_start_ = text_.size();
    text_.append(indent, ' ');
  }

  const Selection& selection_;
  const std::string* next_word_;
  std::string text_;
  std::size_t line_start_ = 0;
};

}  // namespace

std::string format_array(const Argument& array, Site site) {
  if (array.layout->size == 0) return "[]";
  const NodeRef stored = io::stored_elements(array, site);
  const Selection selection = select_positions(*stored->layout);
  const std::vector<std::int64_t> offsets = offsets_of(selection, stored->layout->strides);
  return visit_dtype(stored->dtype, [&]<class T>(T /*zero*/) {
    const T* const data = static_cast<const T*>(stored->data);
    return selection.empty() ? format_alone(*data) : Typesetter(selection, format_together(data, offsets)).run();
  });
}

std::ostream& print_array(Printer printer, const Argument& array) {
  return printer.out << format_array(array, printer.site);
}

}  // namespace weft::detail
