#include "frontend/function/sample.hpp"

#include <algorithm>
#include <cstring>
#include <exception>
#include <new>
#include <optional>
#include <set>
#include <utility>

#include <fmt/format.h>

#include <weft/detail/resize.hpp>
#include <weft/error.hpp>

#include "core/storage/overlap.hpp"
#include "frontend/gradient/terms.hpp"
#include "graph/kinds.hpp"
#include "runtime/dispatch/transfer.hpp"
#include "runtime/plan/signature.hpp"

namespace weft::runtime {
namespace {

/// 48 has many divisors, 1 broadcasts, and everything divides 0.
constexpr std::int64_t small_extents[] = {5, 48, 1, 0};
/// These are tried last, since a function may make a tensor of that size.
constexpr std::int64_t large_extents[] = {1031, 65539, 4'194'319};

std::vector<NodeRef> parameter_nodes(const std::vector<Spec>& specs, const Inputs& inputs) {
  std::vector<NodeRef> parameters;
  auto next_open = inputs.open.begin();
  for (const Spec& spec : specs) {
    Shape shape = spec.shape();
    for (std::int64_t& extent : shape) extent = extent == -1 ? *next_open++ : extent;
    const NodeRef parameter = make_node(NodeKind::Call, spec.dtype(), row_major_layout(shape), {});
    parameters.push_back(bound_to(inputs.device, parameter));
  }
  return parameters;
}

/// The extents of the inputs and the tensors that a function has used by the time that it throws. Where only one value
/// fits an open extent, as beside a matrix of weights, it is usually one of them.
std::set<std::int64_t> extents_met(const Callable& function, const std::vector<Spec>& specs, const Inputs& inputs) {
  std::vector<NodeRef> nodes = parameter_nodes(specs, inputs);
  Observer observer;  // NOLINT(misc-const-correctness): the hooks write to it.
  try {
    function(nodes.data());
  } catch (const Error&) {
    for (const HandleUse& use : observer.observed().handles) nodes.push_back(use.node);
  }
  std::set<std::int64_t> extents;
  for (const NodeRef& node : nodes) extents.insert(node->layout->shape.begin(), node->layout->shape.end());
  return extents;
}

NodeRef span_on_host(const Node& node) { return brought_to(Device::cpu(), span_of(node)); }

/// The stored nodes under `reads`, without the function's temporaries, and without borrowed memory, which may be gone.
std::vector<NodeRef> lasting_leaves(std::vector<NodeRef> reads) {
  std::unordered_map<const Node*, int> seen;
  std::vector<NodeRef> leaves;
  for (const NodeRef& read : reads) {
    for (const Node* node : detail::nodes_under(*read, seen)) {
      if (owner_of(*node) != nullptr) leaves.push_back(NodeRef::share(node));
    }
  }
  reads.clear();
  std::erase_if(leaves, [](const NodeRef& leaf) { return detail::is_unshared(*leaf); });
  return leaves;
}

}  // namespace

std::vector<const Node*> leaves_under(const Node& root) {
  std::unordered_map<const Node*, int> seen;
  std::vector<const Node*> nodes = detail::nodes_under(root, seen);
  std::erase_if(nodes, [](const Node* node) { return !is_stored(*node) && !is_parameter(record_of(*node)); });
  return nodes;
}

NodeRef span_of(const Node& stored) {
  const LayoutRecord& layout = record_of(*stored.layout);
  return window_on(stored, row_major_layout(layout.highest - layout.lowest + 1), layout.lowest);
}

std::int64_t Sample::captured_bytes() const {
  std::int64_t bytes = 0;
  for (const NodeRef& node : captured) {
    const AddressRange range(*node);
    bytes += range.end - range.begin;
  }
  return bytes;
}

Sample take_sample(const Callable& function, const std::vector<Spec>& specs, const Inputs& inputs) {
  Sample sample;
  const std::vector<NodeRef>& parameters = sample.parameters = parameter_nodes(specs, inputs);
  sample.inputs = inputs;
  sample.places = function.places();
  sample.is_lasting = function.is_lasting();
  std::vector<NodeRef> results;
  {
    Observer observer;  // NOLINT(misc-const-correctness): the hooks write to it.
    results = function(parameters.data());
    sample.observed = observer.observed();
  }
  sample.observed.reads = lasting_leaves(std::move(sample.observed.reads));

  const std::vector<detail::Argument> sources(results.begin(), results.end());
  std::vector<NodeRef> targets;
  std::vector<Store> stores;
  for (const detail::Argument& source : sources) {
    stores.push_back({&source, targets.emplace_back(unallocated_node(source.dtype(), *source.layout)).get()});
    sample.outputs.emplace_back(source.dtype(), source.layout->shape);
  }
  FlatCall call = FlatCall::for_tracing();
  call.flatten(stores);
  sample.graph = call.to_graph();
  sample.has_empty_shape = call.has_empty_shape();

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

std::optional<Sample> try_to_sample(const Callable& function, const std::vector<Spec>& specs,
                                    const Inputs& inputs) try {
  return take_sample(function, specs, inputs);
} catch (const std::bad_alloc&) {
  throw;
} catch (const std::exception&) {
  return std::nullopt;
}

Sample take_first_sample(const Callable& function, const std::vector<Spec>& specs) {
  std::size_t open_count = 0;
  for (const Spec& spec : specs) open_count += static_cast<std::size_t>(std::ranges::count(spec.shape(), -1));
  if (open_count == 0) return take_sample(function, specs, {});
  const auto first_of = [&](const auto& extents) {
    std::optional<Sample> sample;
    for (const std::int64_t extent : extents) {
      if (!sample) sample = try_to_sample(function, specs, {std::vector(open_count, extent)});
    }
    return sample;
  };
  const Inputs usual{std::vector(open_count, small_extents[0])};
  try {
    return take_sample(function, specs, usual);
  } catch (const Error& error) {
    const bool may_depend_on_extents =
        dynamic_cast<const ShapeError*>(&error) != nullptr || dynamic_cast<const IndexError*>(&error) != nullptr;
    if (!may_depend_on_extents) throw;
    std::optional<Sample> sample = first_of(small_extents);
    if (!sample) sample = first_of(extents_met(function, specs, usual));
    if (!sample) sample = first_of(large_extents);
    if (!sample) throw ShapeError(fmt::format("compile: with each -1 as {}, {}", small_extents[0], error.what()));
    return std::move(*sample);
  } catch (const std::exception&) {  // The function's own check of its arguments.
    std::optional<Sample> sample = first_of(small_extents);
    if (!sample) throw;
    return std::move(*sample);
  }
}

bool span_same_elements(const Node& a, const Node& b) {
  if (a.dtype != b.dtype) return false;
  if (a.layout->size == 0 || b.layout->size == 0) return a.layout->size == b.layout->size;
  const LayoutRecord& first = record_of(*a.layout);
  const LayoutRecord& second = record_of(*b.layout);
  if (first.lowest != second.lowest || first.highest != second.highest) return false;
  if (address_of(a) == address_of(b)) return true;
  // Each sample holds its own copy of a vectorized function, whose captures cannot be compared.
  if (record_of(a).is_function && record_of(b).is_function) return true;
  // A call on a group runs the function itself, and no trace.
  if (device_of(a).is_group() || device_of(b).is_group()) return device_of(a) == device_of(b);
  const NodeRef span = span_on_host(a);
  return std::memcmp(data_of(*span), data_of(*span_on_host(b)), bytes_for(a.dtype, *span->layout)) == 0;
}

bool are_alike(const Sample& a, const Sample& b) {
  const auto is_same_slot = [](const SlotSource& x, const SlotSource& y) {
    return x.kind == y.kind && x.value == y.value;
  };
  const auto is_same_tensor = [](const NodeRef& x, const NodeRef& y) { return span_same_elements(*x, *y); };
  return encode(a.graph) == encode(b.graph) && a.outputs == b.outputs &&
         std::ranges::equal(a.slots, b.slots, is_same_slot) &&
         std::ranges::equal(a.captured, b.captured, is_same_tensor);
}

}  // namespace weft::runtime
