#include "codegen/finish/attach_steps.hpp"

#include <algorithm>
#include <memory>
#include <utility>

#include "codegen/ir/strides.hpp"

namespace weft::codegen {
namespace {

void attach(Nest& nest, std::vector<Array>& arrays, const graph::LoopStep& step, const LoweredStep& lowered) {
  std::vector<RoutineCall::Argument>& arguments = nest.call->arguments;
  const auto add_temporary = [&](Array array) {
    array.home = Array::Home::Temporary;
    arguments.push_back({array.dtype, static_cast<ArrayId>(arrays.size()), absent, {}, {}, {INT32_MAX}});
    arrays.push_back(std::move(array));
    return arguments.back().array;
  };
  Repetition loop{lowered.plan, lowered.count, step.counters, step.has_condition};
  for (int k = 0; const graph::Result& result : step.graph.results) {
    const auto output = std::ranges::find(arguments, k, [](const auto& argument) { return argument.role.result; });
    if (k >= step.state_count) {
      loop.stacks.push_back({result.memory.address, output->array, step.is_flipped[k++ - step.state_count]});
      continue;
    }
    const ArrayId initial = arguments[k].array;
    const Array buffer{.dtype = arrays[initial].dtype,
                       .extents = arrays[initial].extents,
                       .strides = dense_strides(arrays[initial].extents),
                       .reason = "holds a state of a loop between two steps"};
    const ArrayId last = output != arguments.end() ? output->array : add_temporary(buffer);
    loop.states.push_back({step.inputs[k++], result.memory.address, initial, last,
                           result.aliases.empty() ? add_temporary(buffer) : absent});
  }
  for (auto i = static_cast<std::size_t>(step.state_count); i < step.inputs.size(); ++i) {
    if (step.inputs[i] >= step.counters) loop.fixed.emplace_back(step.inputs[i], arguments[i].array);
  }
  for (const Array& array : lowered.plan.arrays) {
    if (array.home == Array::Home::Temporary) loop.fixed.emplace_back(array.slot, add_temporary(array));
  }
  const Index usual = step.has_condition ? min(lowered.count, usual_steps_of_a_while) : lowered.count;
  for (const Nest& inner : lowered.plan.nests) {
    nest.work += inner.work * usual;
    nest.flops += inner.flops * usual;
    nest.operations += inner.operations * usual;
  }
  nest.repetition = std::make_shared<const Repetition>(std::move(loop));
}

}  // namespace

void attach_steps(LoopPlan& plan, std::span<const graph::LoopStep> steps, std::span<const LoweredStep> lowered) {
  for (Nest& nest : plan.nests) {
    if (nest.call && nest.call->loop != absent)
      attach(nest, plan.arrays, steps[nest.call->loop], lowered[nest.call->loop]);
  }
}

}  // namespace weft::codegen
