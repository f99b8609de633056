#pragma once

#include <cstddef>
#include <tuple>

#include <weft/shape.hpp>

namespace weft::runtime {

/// A run of a reshape's input axes that holds the same elements as a run of its output axes.
struct AxisGroup {
  std::size_t inputs = 0, outputs = 0;  ///< How many of each.

  static auto fields(auto& self) { return std::tie(self.inputs, self.outputs); }
};

/// The shortest such runs that start at these axes. The shapes hold the same number of elements, and not zero. An axis
/// of extent 1 that has no partner is a group of its own.
[[nodiscard]] AxisGroup next_axis_group(const Shape& input, std::size_t input_axis, const Shape& output,
                                        std::size_t output_axis);

}  // namespace weft::runtime
