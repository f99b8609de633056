#include "frontend/function/trace.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "core/storage/replacement.hpp"
#include "graph/match.hpp"

namespace weft::runtime {

Trace trace_of(Formula formula, std::shared_ptr<const Plan> plan) {
  return {std::make_shared<const FunctionGraph>(FunctionGraph{std::move(formula.graph), std::move(plan)}),
          std::move(formula.interface), formula.sample.captured, formula.sample.sources()};
}

Trace trace_of(const Sample& sample, const std::shared_ptr<const FunctionGraph>& likely) {
  Trace trace{likely, {}, sample.captured, sample.sources()};
  trace.interface.outputs = parameters_of(sample.outputs);
  if (const auto match = likely != nullptr ? graph::match(likely->graph, sample.graph) : std::nullopt) {
    for (const std::int64_t symbol : match->symbols) trace.interface.symbols.push_back(Polynomial::constant(symbol));
    for (const graph::Slot slot : match->slots) trace.interface.slots.push_back(sample.slots[slot]);
  } else {
    trace.code = std::make_shared<const FunctionGraph>(FunctionGraph{sample.graph, nullptr, sample.has_empty_shape});
    trace.interface.slots = sample.slots;
  }
  return trace;
}

bool is_any_replaced(std::span<const NodeRef> sources) {
  return std::ranges::any_of(sources, [](const NodeRef& source) { return is_stale(*source); });
}

}  // namespace weft::runtime
