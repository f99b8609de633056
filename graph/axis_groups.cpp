#include "graph/axis_groups.hpp"

namespace weft::runtime {

AxisGroup next_axis_group(const Shape& input, std::size_t input_axis, const Shape& output, std::size_t output_axis) {
  const bool input_is_one = input_axis < input.size() && input[input_axis] == 1;
  const bool output_is_one = output_axis < output.size() && output[output_axis] == 1;
  if (input_is_one || output_is_one) return {input_is_one ? 1U : 0U, output_is_one ? 1U : 0U};
  AxisGroup group{1, 1};
  for (std::int64_t taken = input[input_axis], given = output[output_axis]; taken != given;) {
    if (taken < given) {
      taken *= input[input_axis + group.inputs++];
    } else {
      given *= output[output_axis + group.outputs++];
    }
  }
  return group;
}

}  // namespace weft::runtime
