#include "runtime/function/sample.hpp"

#include <algorithm>

#include "runtime/dispatch/call.hpp"

namespace weft::runtime {

Sample take_sample(detail::Traceable function, const std::vector<Spec>& specs, const std::vector<std::int64_t>& open) {
  std::vector<NodeRef> parameters;
  auto next_open = open.begin();
  for (const Spec& spec : specs) {
    Shape shape = spec.shape();
    for (std::int64_t& extent : shape) extent = extent == -1 ? *next_open++ : extent;
    parameters.push_back(make_node(NodeKind::Parameter, spec.dtype(), row_major_layout(shape), {}));
  }
  const std::vector<NodeRef> results = function.call(function.callable, parameters.data());

  Sample sample;
  const std::vector<detail::Argument> sources(results.begin(), results.end());
  std::vector<NodeRef> targets;
  std::vector<Store> stores;
  for (const detail::Argument& source : sources) {
    stores.push_back({&source, targets.emplace_back(unallocated_node(source.dtype(), *source.layout)).get()});
    sample.outputs.emplace_back(source.dtype(), source.layout->shape);
  }
  Call call = Call::for_tracing();
  call.flatten(stores);
  sample.graph = call.to_graph();

  for (const std::uint64_t word : call.arguments()) sample.slots.push_back({.value = word});
  for (const auto& [node, slot] : call.operands()) {
    const auto parameter = std::ranges::find(parameters, node, &NodeRef::get);
    if (parameter != parameters.end()) {
      sample.slots[slot] = {SlotSource::Kind::Input, static_cast<std::uint64_t>(parameter - parameters.begin())};
    } else {
      sample.slots[slot] = {SlotSource::Kind::Captured, sample.captured.size()};
      sample.captured.push_back(NodeRef::share(node));
    }
  }
  const std::size_t first_output = sample.slots.size() - results.size();  // A call's last slots are its targets.
  for (std::size_t i = 0; i < results.size(); ++i) sample.slots[first_output + i] = {SlotSource::Kind::Output, i};
  return sample;
}

}  // namespace weft::runtime
