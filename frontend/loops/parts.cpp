#include "frontend/loops/parts.hpp"

#include <weft/manipulation.hpp>

#include "frontend/expression/along_axis.hpp"

namespace weft::loops {
namespace {

using runtime::make_lazy;
using runtime::record_of;
using runtime::row_major_layout;

kind::Loop along_steps(LoopRole role, StepAxis along) {
  return {.role = role, .is_flipped = along.is_flipped, .axis = static_cast<std::uint8_t>(along.axis)};
}

NodeRef flipped_if(bool is_flipped, const NodeRef& array) {
  const Axes first = 0;
  return is_flipped ? detail::flip_axes(array, &first) : array;
}

}  // namespace

StepAxis step_axis_of(const Node& part) {
  const auto loop = runtime::attributes_of<kind::Loop>(part);
  return {loop.axis, loop.is_flipped};
}

NodeRef steps_first(const NodeRef& array, StepAxis along) {
  return flipped_if(along.is_flipped, along.axis == 0 ? array : detail::move_axes(array, along.axis, 0));
}

NodeRef steps_along(const NodeRef& array, StepAxis along) {
  const NodeRef flipped = flipped_if(along.is_flipped, array);
  return along.axis == 0 ? flipped : detail::move_axes(flipped, 0, along.axis);
}

LoopBuilder::LoopBuilder(std::int64_t count)
    : steps_(make_lazy(kind::Loop{LoopRole::Steps}, DType::Bool, row_major_layout(count), {})) {}

NodeRef LoopBuilder::add_state(const NodeRef& initial) {
  const Node* const inputs[] = {steps_.get(), initial.get()};
  return states_.emplace_back(make_lazy(kind::Loop{.role = LoopRole::State, .number = static_cast<int>(states_.size())},
                                        initial->dtype, row_major_layout(initial->layout->shape), inputs));
}

NodeRef LoopBuilder::input(const NodeRef& array, StepAxis along) const {
  Shape shape;
  for (std::size_t axis = 0; const std::int64_t extent : array->layout->shape) {
    if (axis++ != along.axis) shape.push_back(extent);
  }
  const Node* const inputs[] = {steps_.get(), array.get()};
  return make_lazy(along_steps(LoopRole::Input, along), array->dtype, row_major_layout(shape), inputs);
}

// Its dtype is a float's, so that what looks for the operands of a gradient looks into it.
NodeRef LoopBuilder::body(std::span<const NodeRef> values, bool has_condition) const {
  std::vector<const Node*> inputs = {steps_.get()};
  for (std::size_t k = 0; k < values.size(); ++k) {
    if (k < states_.size()) inputs.push_back(states_[k].get());
    inputs.push_back(values[k].get());
  }
  const kind::Loop body{
      .role = LoopRole::Body, .has_condition = has_condition, .number = static_cast<int>(states_.size())};
  return make_lazy(body, DType::Float32, detail::LayoutRef(&runtime::scalar_layout), inputs);
}

NodeRef last_of(const NodeRef& body, std::size_t state) {
  const Node* const inputs[] = {body.get(), &BodyView(*body).state(static_cast<int>(state))};
  return make_lazy(kind::Loop{LoopRole::Last}, inputs[1]->dtype, detail::LayoutRef::share(inputs[1]->layout), inputs);
}

NodeRef stack_of(const NodeRef& body, const NodeRef& value, StepAxis along) {
  Shape shape = value->layout->shape;
  shape.push_back(BodyView(*body).count());
  std::rotate(shape.begin() + along.axis, shape.end() - 1, shape.end());
  const Node* const inputs[] = {body.get(), value.get()};
  return make_lazy(along_steps(LoopRole::Stack, along), value->dtype, row_major_layout(shape), inputs);
}

Nodes BodyView::values() const {
  Nodes values;
  for (int k = 0; k < state_count(); ++k) values.push_back(NodeRef::share(&next(k)));
  for (const Node* other : body_.inputs().subspan(kind::Loop::state_input(state_count())))
    values.push_back(NodeRef::share(other));
  return values;
}

double BodyView::state_bytes() const {
  double bytes = 0;
  for (int k = 0; k < state_count(); ++k) bytes += static_cast<double>(state(k).layout->size) * size_of(state(k).dtype);
  return bytes;
}

bool is_argument_of(const Node& node, const Node& steps) {
  return (runtime::has_role(node, LoopRole::State) || runtime::has_role(node, LoopRole::Input)) &&
         record_of(node).inputs()[0] == &steps;
}

bool is_result(const Node& node) {
  return runtime::has_role(node, LoopRole::Last) || runtime::has_role(node, LoopRole::Stack);
}

}  // namespace weft::loops
