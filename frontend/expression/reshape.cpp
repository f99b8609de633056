#include <optional>

#include <fmt/format.h>

#include <weft/creation.hpp>
#include <weft/error.hpp>
#include <weft/manipulation.hpp>

#include "core/storage/node.hpp"
#include "graph/axis_groups.hpp"
#include "graph/kinds.hpp"

namespace weft::detail {
namespace {

/// Strides can express a reshape if the input axes of each group form one evenly spaced run.
std::optional<Strides> reshaped_strides(const Layout& layout, const Shape& shape) {
  Strides strides = runtime::row_major_strides(shape);
  if (layout.is_contiguous) return strides;
  for (std::size_t input = 0, output = 0; input < layout.shape.size() || output < shape.size();) {
    const runtime::AxisGroup group = runtime::next_axis_group(layout.shape, input, shape, output);
    const std::int64_t innermost = group.inputs > 0 ? layout.strides[input + group.inputs - 1] : 0;
    std::int64_t stride = innermost;
    for (std::size_t axis = input + group.inputs; axis-- > input;) {
      if (layout.shape[axis] != 1 && layout.strides[axis] != stride) return std::nullopt;
      stride *= layout.shape[axis];
    }
    stride = innermost;
    for (std::size_t axis = output + group.outputs; axis-- > output;) {
      strides[axis] = stride;
      stride *= shape[axis];
    }
    input += group.inputs;
    output += group.outputs;
  }
  return strides;
}

}  // namespace

NodeRef reshape_in_place(const Node& node, const Shape& shape) {
  const Shape resolved = resolve_shape("reshape", shape, node.layout->size);
  const std::optional<Strides> strides = reshaped_strides(*node.layout, resolved);
  if (!strides) {
    throw ShapeError(fmt::format("view: shape {} with strides {} cannot be seen as {} without a copy; use reshape",
                                 to_string(node.layout->shape), to_string(node.layout->strides), to_string(resolved)));
  }
  return runtime::window_on(node, runtime::strided_layout(resolved, *strides), 0);
}

NodeRef reshape_node(const Argument& x, const Shape& shape) {
  const Shape resolved = resolve_shape("reshape", shape, x.layout->size);
  NodeRef node = to_node(x);
  if (runtime::is_stored(*node) && reshaped_strides(*node->layout, resolved)) return reshape_in_place(*node, resolved);
  const Node* const inputs[] = {node.get()};
  return runtime::make_node(runtime::NodeKind::Reshape, node->dtype, runtime::row_major_layout(resolved), inputs);
}

}  // namespace weft::detail
