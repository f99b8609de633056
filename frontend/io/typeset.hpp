#pragma once

// Which elements of a tensor are shown, and the brackets and lines around their texts.

#include <cstdint>
#include <string>
#include <vector>

#include <weft/print.hpp>

namespace weft::io {

/// The positions to show along each axis of a shape that is not empty.
class Selection {
 public:
  Selection(const Shape& shape, const PrintOptions& options);

  /// Whether only the two ends of the axis are shown.
  [[nodiscard]] bool has_gap(std::size_t axis) const;
  [[nodiscard]] std::size_t count_gaps() const;
  /// Where the shown elements are, in row-major order.
  [[nodiscard]] std::vector<std::int64_t> offsets(const Strides& strides) const;
  /// `words` are the texts of those elements.
  [[nodiscard]] std::string typeset(const std::vector<std::string>& words) const;

 private:
  std::vector<std::vector<std::int64_t>> positions_;
  std::size_t line_width_;
};

}  // namespace weft::io
