#include <algorithm>
#include <bit>
#include <optional>
#include <utility>

#include <fmt/format.h>

#include <weft/error.hpp>
#include <weft/eval.hpp>
#include <weft/function.hpp>

#include "core/storage/lineage_hook.hpp"
#include "frontend/function/compiled_function.hpp"
#include "frontend/gradient/lineage.hpp"
#include "frontend/tape/tape.hpp"
#include "runtime/dispatch/dispatch.hpp"
#include "runtime/dispatch/transfer.hpp"

namespace weft {
namespace detail {

Function compile_function(const Traceable& function, const std::vector<Spec>& specs) {
  for (const Spec& spec : specs) {
    if (spec.is_row_major()) continue;
    throw ShapeError(fmt::format(
        "compile: spec {} is not row-major; give its extents in memory order, and use permute_dims in the function",
        to_string(spec)));
  }
  return Function(Ref(new CompiledFunction(function, specs)));
}

}  // namespace detail

namespace {

using detail::Node;
using detail::NodeRef;

/// Strided elements are copied here rather than by a kernel, which would have to be compiled.
NodeRef row_major(const NodeRef& node, Device device, detail::Site site) {
  if (!runtime::is_stored(*node)) return detail::copy_to(device, node, site);
  if (node->layout->is_contiguous) return node;
  NodeRef copy = runtime::allocate_on(device, node->dtype, *node->layout);
  runtime::copy_in_order(*node, *copy, site);
  return copy;
}

/// No gradient can pass through the results, so `grad` and `backward` must be able to tell when one would have to.
void note_results(std::initializer_list<detail::FunctionArgument> arguments, std::vector<NodeRef> operands,
                  const std::vector<AnyTensor>& results) {
  for (const detail::FunctionArgument& argument : arguments) operands.push_back(argument.node);
  std::vector<NodeRef> nodes(results.size());
  std::ranges::transform(results, nodes.begin(), [](const AnyTensor& result) { return node_of(result); });
  for (const NodeRef& node : nodes) autodiff::note_result(*node, operands);
  if (tape::is_in_use()) tape::note_opaque("a compiled Function", operands, nodes);
}

[[gnu::cold]] std::vector<AnyTensor> call_on_group(const detail::CompiledFunction& function,
                                                   std::span<const detail::FunctionArgument> arguments) {
  const std::vector<NodeRef> formulas = function.applied_to(arguments);
  std::vector<AnyTensor> results;
  for (NodeRef& node : detail::evaluate_all(formulas, arguments[0].site)) results.emplace_back(std::move(node));
  return results;
}

}  // namespace

std::vector<AnyTensor> Function::call(std::initializer_list<detail::FunctionArgument> arguments) const {
  std::optional<Device> home;
  for (const auto& [node, site] : arguments) home = runtime::common_home(home, runtime::home_of(*node));
  if (home && home->is_group()) return call_on_group(*compiled_, arguments);
  const auto [trace, unknowns] = compiled_->trace_for(arguments, home.value_or(Device::cpu()));
  trace->dependencies.require_apart(arguments);
  const runtime::Interface& interface = trace->interface;
  for (const NodeRef& captured : trace->captured) home = runtime::common_home(home, runtime::home_of(*captured));
  const Device device = home.value_or(Device::cpu());
  if (device.is_group()) return call_on_group(*compiled_, arguments);
  const auto address_of = [](const NodeRef& node) { return std::bit_cast<void*>(runtime::address_of(*node)); };

  runtime::Addresses addresses;
  std::vector<AnyTensor> results;
  for (const runtime::Parameter& output : interface.outputs) {
    const NodeRef result =
        runtime::allocate_on(device, output.dtype, *runtime::row_major_layout(output.shape_at(unknowns)));
    addresses.outputs.push_back(address_of(node_of(results.emplace_back(result))));
  }
  if (!interface.has_work(unknowns)) return results;
  std::vector<NodeRef> inputs;
  inputs.reserve(arguments.size() + trace->captured.size());
  addresses.inputs.reserve(arguments.size());
  addresses.captured.reserve(trace->captured.size());
  for (const auto& [node, site] : arguments)
    addresses.inputs.push_back(address_of(inputs.emplace_back(row_major(node, device, site))));
  for (const NodeRef& captured : trace->captured)
    addresses.captured.push_back(address_of(inputs.emplace_back(runtime::mirrored(device, *captured))));
  runtime::dispatch(*trace->code, interface.symbols_at(unknowns), interface.arguments_at(unknowns, addresses),
                    arguments.begin()->site, device);
  if (detail::is_any_traced()) {
    for (const auto& [node, site] : arguments) detail::report_read(*node);
    for (const NodeRef& captured : trace->captured) detail::report_read(*captured);
  }
  if (tape::is_in_use() || runtime::keeps_lineage()) note_results(arguments, trace->captured, results);
  return results;
}

AnyTensor Function::only_result(const std::vector<AnyTensor>& results) {
  if (results.size() != 1)
    throw TypeError(fmt::format("Function: it has {} results; call f.results(...)", results.size()));
  return results[0];
}

std::vector<Spec> Function::input_specs() const { return compiled_->input_specs(); }
std::vector<Spec> Function::output_specs() const { return compiled_->output_specs(); }

}  // namespace weft
