#pragma once

#include <array>

#include <weft/detail/argument.hpp>

#include "graph/kinds.hpp"

namespace weft::runtime {

/// Every slice, transpose, flip and broadcast is one of these. The input repeats along axes that no entry names.
struct IndexMap {
  /// Adds an axis to the result, which walks the whole of the input's `axis`.
  void keep(const Shape& input, std::size_t axis) {
    axes[axis] = {.axis = static_cast<std::int64_t>(shape.size())};
    shape.push_back(input[axis]);
  }

  Shape shape;                         ///< Of the result.
  std::array<AxisMap, max_rank> axes;  ///< One for each axis of the input.
};

/// A map of `rank` axes, as a node holds it.
class MapWords {
 public:
  MapWords(const IndexMap& map, std::size_t rank);

  void push_back(std::uint64_t word) { words_[count_++] = word; }
  [[nodiscard]] std::span<const std::uint64_t> all() const { return {words_.data(), count_}; }

 private:
  std::array<std::uint64_t, max_rank * words_in<AxisMap> + 1> words_;
  std::size_t count_ = 0;
};

/// The map of a View, a Gather or a Scatter.
[[nodiscard]] IndexMap map_of(const Node& node);

/// A window on a stored operand, unless the map has edges, or else a lazy view.
[[nodiscard]] NodeRef remap(const detail::Argument& input, const IndexMap& map);

}  // namespace weft::runtime
