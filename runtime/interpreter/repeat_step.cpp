#include "runtime/interpreter/repeat_step.hpp"

#include <bit>
#include <cstring>

namespace weft::runtime {

std::vector<Array> repeat_step(const graph::LoopStep& step, std::int64_t count, std::vector<Array> inputs,
                               std::span<const std::uint64_t> arguments,
                               const std::function<void(std::span<const std::uint64_t>)>& evaluate) {
  const auto states = static_cast<std::size_t>(step.state_count);
  std::vector<std::uint64_t> words(arguments.begin(), arguments.begin() + step.counters);
  words.resize(static_cast<std::size_t>(step.graph.slot_count));
  const auto bind = [&](graph::Slot slot, const std::byte* data) { words[slot] = std::bit_cast<std::uint64_t>(data); };
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (step.inputs[i] < step.counters) continue;
    inputs[i] = i < states ? inputs[i].copy() : inputs[i].dense();
    bind(step.inputs[i], inputs[i].data);
  }
  // The interpreter reads all operands before it writes, so each state can be replaced where it is.
  std::vector<Array> outputs(inputs.begin(), inputs.begin() + step.state_count);
  for (std::size_t k = 0; k < states; ++k) bind(step.graph.results[k].memory.address, outputs[k].data);
  for (const graph::Result& stacked : std::span(step.graph.results).subspan(states)) {
    Shape shape = count;
    for (const graph::Dim extent : step.graph[stacked.node].shape) shape.push_back(extent.value);
    outputs.push_back(Array::allocate(step.graph[stacked.node].dtype, shape));
  }
  for (std::int64_t number = 0; number < count; ++number) {
    if (step.has_condition && std::memchr(outputs[0].data, 1, static_cast<std::size_t>(outputs[0].size())) == nullptr)
      break;
    words[step.counters] = static_cast<std::uint64_t>(number);
    words[step.counters + 1] = static_cast<std::uint64_t>(count - 1 - number);
    for (std::size_t k = states; k < outputs.size(); ++k) {
      const std::int64_t position = step.is_flipped[k - states] ? count - 1 - number : number;
      bind(step.graph.results[k].memory.address, outputs[k].element(position * outputs[k].strides[0]));
    }
    evaluate(words);
  }
  return outputs;
}

}  // namespace weft::runtime
